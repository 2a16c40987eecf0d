"""Times `starling enrich` from start to exit on a night, and on ten, in uncompressed archives.

The night is made of the given alerts, each in its own schema, repeated under new candids.
"""

import argparse
import io
import os
import re
import subprocess
import tarfile
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from multiprocessing import Pool
from pathlib import Path

import fastavro

BOOM_TEST_NIGHT = 29_142
PLACEHOLDER = 3 * 10**18  # every candid near this takes nine bytes in Avro


def avro_long(value: int) -> bytes:
    encoded = io.BytesIO()
    fastavro.schemaless_writer(encoded, "long", value)
    return encoded.getvalue()


def containers(folder: Path) -> Iterator[bytes]:
    for path in sorted(folder.rglob("*")):
        if path.suffix == ".avro":
            yield path.read_bytes()
        elif ".tar" in path.suffixes:
            with tarfile.open(path) as archive:
                for member in archive:
                    if member.name.endswith(".avro") and (file := archive.extractfile(member)):
                        yield file.read()


def templates(folder: Path) -> list[bytes]:
    """Each alert as a packet of its own, with PLACEHOLDER as its candid."""
    packets = []
    for container in containers(folder):
        reader = fastavro.reader(io.BytesIO(container))
        schema = reader.writer_schema
        assert schema is not None
        for alert in reader:
            assert isinstance(alert, dict)
            alert["candid"] = alert["candidate"]["candid"] = PLACEHOLDER
            packet = io.BytesIO()
            fastavro.writer(packet, schema, [alert])
            packets.append(packet.getvalue())
    return packets


def write_archive(path: Path, packets: list[bytes], numbers: range) -> None:
    # Splitting once keeps the search for the candid out of the loop.
    pieces = [packet.split(avro_long(PLACEHOLDER)) for packet in packets]
    with tarfile.open(path, "w|", format=tarfile.GNU_FORMAT, bufsize=1 << 16) as archive:
        for number in numbers:
            candid = PLACEHOLDER + number * 2_654_435_761 % 2**32  # distinct, and in no order
            packet = avro_long(candid).join(pieces[number % len(pieces)])
            member = tarfile.TarInfo(f"{candid}.avro")
            member.size = len(packet)
            archive.addfile(member, io.BytesIO(packet))


@contextmanager
def night(packets: list[bytes], alerts: int, archives: int, piped: bool) -> Iterator[list[Path]]:
    """The archives' paths, in a temporary folder. Pipes are written while they are read."""
    with tempfile.TemporaryDirectory() as folder, Pool(archives) as pool:
        paths = [Path(folder, f"{part}.tar") for part in range(archives)]
        jobs = [(path, packets, range(part, alerts, archives)) for part, path in enumerate(paths)]
        if piped:
            for path in paths:
                os.mkfifo(path)
        written = pool.starmap_async(write_archive, jobs, chunksize=1)
        if not piped:
            written.get()
        yield paths
        written.get()


def time_run(command: list[str], output: Path, alerts: int) -> tuple[float, float, float]:
    """Seconds from start to exit, seconds of the pipeline alone, and the peak memory in MiB."""
    output.unlink(missing_ok=True)
    began = time.perf_counter()
    run = subprocess.Popen([*command, "-o", output], stderr=subprocess.PIPE, text=True)
    assert run.stderr is not None
    summary = run.stderr.read()
    _, status, usage = os.wait4(run.pid, 0)
    seconds = time.perf_counter() - began
    pipeline = re.search(rf"enriched {alerts} alerts in ([\d.]+) s", summary)
    if status != 0 or not pipeline:
        raise SystemExit(summary)
    return seconds, float(pipeline[1]), usage.ru_maxrss / 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other options go to `enrich`.")
    parser.add_argument("folder", type=Path, help="of alerts to repeat")
    parser.add_argument("--program", default="build/starling")
    parser.add_argument("--alerts", type=int, nargs="+", default=[BOOM_TEST_NIGHT])
    parser.add_argument("--archives", type=int, nargs="+", default=[8])
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--piped", action="store_true", help="one run, with no archive on disk")
    options, passed_on = parser.parse_known_args()
    repeats = 1 if options.piped else options.repeats

    packets = templates(options.folder)
    print(f"{len(packets)} alerts of {sum(map(len, packets)) / len(packets) / 1e3:.0f} kB")
    print("  alerts  archives  start to exit, s  pipeline, s  alerts/s  peak MiB")
    for alerts in options.alerts:
        for archives in options.archives:
            with night(packets, alerts, archives, options.piped) as paths:
                command = [options.program, "enrich", *map(str, paths), *passed_on]
                output = paths[0].with_name("night.sqlite")
                runs = sorted(time_run(command, output, alerts) for _ in range(repeats))
            whole, pipeline, mebibytes = runs[len(runs) // 2]
            print(
                f"{alerts:8} {archives:9} {whole:17.2f} {pipeline:12.2f}"
                f" {alerts / pipeline:9.0f} {mebibytes:9.0f}",
                flush=True,
            )


if __name__ == "__main__":
    main()
