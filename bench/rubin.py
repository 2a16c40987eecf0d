"""Times `starling enrich` on a simulated Rubin night, beside fastavro merely decoding it."""

import argparse
import io
import json
import statistics
import subprocess
import tarfile
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from itertools import islice
from pathlib import Path

import fastavro
import pyarrow as pa
import pyarrow.parquet as pq
from night import time_run

ROWS_IN_A_FILE = 1000


def packets(archive: Path) -> Iterator[bytes]:
    with tarfile.open(archive) as members:
        for member in members:
            if file := members.extractfile(member):
                yield file.read()


def time_fastavro(night: Path, schemas: Path, transfer: Path, alerts: int) -> float:
    """Alerts a second on one core. Also writes what it decoded as a data transfer."""
    schema = fastavro.parse_schema(json.loads(next(schemas.glob("*.json")).read_text()))
    sample = list(islice(packets(night), ROWS_IN_A_FILE))
    began = time.perf_counter()
    records = [fastavro.schemaless_reader(io.BytesIO(one[5:]), schema, None) for one in sample]
    rate = len(sample) / (time.perf_counter() - began)

    transfer.mkdir()
    table = pa.Table.from_pylist(records)
    source = table["diaSource"].combine_chunks()
    ids, *others = source.flatten()

    def write(part: int) -> None:
        """Snappy and dictionary pages, as Fink's, with the same rows under new ids."""
        renumbered = [pa.array(ids.to_numpy() + part * ROWS_IN_A_FILE), *others]
        column = pa.StructArray.from_arrays(renumbered, fields=list(source.type))
        renamed = table.set_column(1, "diaSource", column)
        pq.write_table(renamed, transfer / f"{part:05}.parquet")  # type: ignore[no-untyped-call]

    with ThreadPoolExecutor() as pool:
        list(pool.map(write, range(alerts // ROWS_IN_A_FILE)))
    return rate


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other options go to `enrich`.")
    parser.add_argument("--program", default="build/starling")
    parser.add_argument("--alerts", type=int, default=100_000, help="a multiple of 1000")
    parser.add_argument("--repeats", type=int, default=5)
    options, passed_on = parser.parse_known_args()
    with tempfile.TemporaryDirectory() as name:
        folder, alerts = Path(name), options.alerts
        night, transfer = folder / "night.tar", folder / "transfer"
        simulate = ["simulate", "--survey", "rubin", "--alerts", str(alerts), "--schemas", name]
        subprocess.run([options.program, *simulate, "-o", night], check=True)
        with ProcessPoolExecutor(1) as apart:  # a child's peak memory starts at its parent's
            peer = apart.submit(time_fastavro, night, folder, transfer, alerts).result()
        print(f"fastavro, decoding on one core: {peer:.0f} alerts/s")

        print("from      options               alerts/s  x fastavro  start to exit, s  peak MiB")
        for source, flags in [
            (night, "--no-fit"),
            (night, ""),
            (transfer, "--no-fit"),
        ]:
            command = [options.program, "enrich", str(source), *flags.split(), *passed_on]
            output = folder / "results.parquet"
            runs = [time_run(command, output, alerts) for _ in range(options.repeats)]
            whole, running, mebibytes = map(statistics.median, zip(*runs, strict=True))
            rate = alerts / running
            print(
                f"{'framed' if source == night else 'Parquet':9} {flags:20} {rate:9.0f}"
                f" {rate / peer:11.0f} {whole:17.2f} {mebibytes:9.0f}",
                flush=True,
            )


if __name__ == "__main__":
    main()
