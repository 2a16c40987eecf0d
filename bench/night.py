"""Times `starling enrich` from start to exit on a night, or on several.

The night is made of the given alerts, each in its own schema, repeated under new candids.
"""

import argparse
import importlib.util
import io
import itertools
import os
import re
import statistics
import struct
import subprocess
import tarfile
import tempfile
import time
import zlib
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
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


def compress(path: Path) -> Path:
    """As `gzip -6` does, but on every core: one member, whose pieces each know the one before."""
    window, step, size = 1 << 15, 1 << 24, path.stat().st_size

    def piece(start: int) -> bytes:
        before = os.pread(source.fileno(), min(window, start), max(0, start - window))
        packer = zlib.compressobj(6, wbits=-15, memLevel=9, zdict=before)
        ending = zlib.Z_FINISH if start + step >= size else zlib.Z_SYNC_FLUSH
        return packer.compress(os.pread(source.fileno(), step, start)) + packer.flush(ending)

    packed, crc = path.with_suffix(".tar.gz"), 0
    with path.open("rb") as source, packed.open("wb") as out, ThreadPoolExecutor() as pool:
        pieces = pool.map(piece, range(0, size, step))
        while data := source.read(step):
            crc = zlib.crc32(data, crc)
        out.write(b"\x1f\x8b\x08" + bytes(7))
        out.writelines(pieces)
        out.write(struct.pack("<II", crc, size % 2**32))
    return packed


def time_rapidgzip(paths: list[Path]) -> float:
    """Seconds to inflate the files on every core, and to throw the bytes away."""
    rapidgzip = importlib.import_module("rapidgzip")
    buffer = bytearray(1 << 22)
    began = time.perf_counter()
    for path in paths:
        with rapidgzip.open(str(path), parallelization=len(os.sched_getaffinity(0))) as file:
            while file.readinto(buffer):
                pass
    return time.perf_counter() - began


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
    parser.add_argument("--archives", type=int, nargs="+", default=[1])
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--piped", action="store_true", help="one run, with no archive on disk")
    parser.add_argument("--gzip", action="store_true", help="also times rapidgzip, if installed")
    parser.add_argument("--formats", nargs="+", default=["sqlite"], help="of the results")
    options, passed_on = parser.parse_known_args()
    if options.piped and (options.gzip or len(options.formats) > 1):
        parser.error("a pipe is read once, and is not compressed")
    repeats = 1 if options.piped else options.repeats

    packets = templates(options.folder)
    print(f"{len(packets)} alerts of {sum(map(len, packets)) / len(packets) / 1e3:.0f} kB")
    print("  alerts  archives     into  start to exit, s  after start-up, s  alerts/s  peak MiB")
    for alerts, archives in itertools.product(options.alerts, options.archives):
        with night(packets, alerts, archives, options.piped) as plain:
            paths = [compress(path) for path in plain] if options.gzip else plain
            command = [options.program, "enrich", *map(str, paths), *passed_on]
            for suffix in options.formats:
                output = paths[0].with_name(f"night.{suffix}")
                runs = [time_run(command, output, alerts) for _ in range(repeats)]
                whole, running, mebibytes = map(statistics.median, zip(*runs, strict=True))
                print(
                    f"{alerts:8} {archives:9} {suffix:>8} {whole:17.2f} {running:18.2f}"
                    f" {alerts / running:9.0f} {mebibytes:9.0f}",
                    flush=True,
                )
            if options.gzip and importlib.util.find_spec("rapidgzip"):
                seconds = statistics.median(time_rapidgzip(paths) for _ in range(repeats))
                print(f"{'rapidgzip, only inflating':>45} {seconds:18.2f} {alerts / seconds:9.0f}")


if __name__ == "__main__":
    main()
