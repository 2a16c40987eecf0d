"""Times nvCOMP's inflate and starling's whole stamp kernel on the same 2,250 stamps."""

import argparse
import importlib
import io
import itertools
import json
import statistics
import subprocess
import zlib
from pathlib import Path

import fastavro
from night import containers

STAMPS = 2250
RUNS = 21


def gzipped_stamps(folder: Path) -> list[bytes]:
    stamps = []
    for container in containers(folder):
        for alert in fastavro.reader(io.BytesIO(container)):
            assert isinstance(alert, dict)
            cutouts = (alert.get(f"cutout{name}") for name in ("Science", "Template", "Difference"))
            stamps += [cutout["stampData"] for cutout in cutouts if cutout]
    return list(itertools.islice(itertools.cycle(stamps), STAMPS))


def time_nvcomp(stamps: list[bytes]) -> float:
    """Milliseconds of its longest kernel, by the profiler, which leaves out the time in Python."""
    torch, nvcomp = importlib.import_module("torch"), importlib.import_module("nvidia.nvcomp")
    codec = nvcomp.Codec(algorithm="Gzip", bitstream_kind=nvcomp.BitstreamKind.RAW)
    on_device = [torch.frombuffer(bytearray(one), dtype=torch.uint8).cuda() for one in stamps]
    packed = nvcomp.as_arrays(on_device)
    settings = codec.decompression_config(packed)
    inflated = codec.decode(packed, decompression_config=settings)
    assert bytes(inflated[-1].cpu()) == zlib.decompress(stamps[-1], wbits=31)
    times = []
    for _ in range(RUNS):
        with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as profile:
            codec.decode(packed, decompression_config=settings)
            torch.cuda.synchronize()
        times.append(max(event.device_time for event in profile.events()) / 1000)
    return float(statistics.median(times))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="of ZTF alerts")
    parser.add_argument("--program", default="build/bench/stamps")
    options = parser.parse_args()
    output = subprocess.check_output([options.program, options.folder], text=True)
    ours = json.loads(output.splitlines()[0])
    theirs = time_nvcomp(gzipped_stamps(options.folder))
    print(f"{ours['device']}, {STAMPS} stamps")
    print(f"starling {ours['ms']:.3f} ms, nvCOMP {theirs:.3f} ms: {theirs / ours['ms']:.1f} times")


if __name__ == "__main__":
    main()
