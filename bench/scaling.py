"""Processor time and peak memory of each job at a usual size, and at 10 and 100 times that."""

import argparse
import io
import os
import random
import subprocess
import sys
import tempfile
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "tests"))

import long_inputs

ENRICH = "enrich input --no-classify --device cpu --threads 1 -o results.sqlite"
FIT = "fit input --device cpu --threads 1 -o fits.sqlite"


def long_histories(points: int) -> bytes:
    return bytes(long_inputs.night(points, alerts=100))


def many_alerts(alerts: int) -> bytes:
    return bytes(long_inputs.night(10, alerts))


def long_curves(points: int) -> bytes:
    return str(long_inputs.table(points, objects=100)).encode()


def many_objects(objects: int) -> bytes:
    return str(long_inputs.table(20, objects)).encode()


def saved_as(form: str, objects: int) -> bytes:
    import pandas as pd
    from astropy.table import Table

    frame, saved = pd.read_csv(io.BytesIO(many_objects(objects))), io.BytesIO()
    if form == "fits":
        Table.from_pandas(frame).write(saved, format="fits")
    elif form == "parquet":
        frame.to_parquet(saved)
    else:
        saved.write(frame.to_json(orient="records").encode())
    return saved.getvalue()


def places(rows: int) -> bytes:
    """Results to select from, which also serve as a catalogue."""
    draw = random.Random(1).uniform
    lines = (f"{i},o{i},2460000.5,{draw(0, 360):.6f},{draw(-90, 90):.6f}\n" for i in range(rows))
    return ("candid,object_id,jd,ra,dec\n" + "".join(lines)).encode()


# What grows, its usual size, and the commands that run in turn on the input.
JOBS: list[tuple[str, Callable[[int], bytes], int, dict[str, str]]] = [
    (
        "Points in each of 100 alerts",
        long_histories,
        100,
        {
            "enrich --history": f"{ENRICH} --history history.sqlite",
            "report": "report results.sqlite",
        },
    ),
    ("Points in each of 100 curves", long_curves, 100, {"fit --plot": f"{FIT} --plot plots"}),
    ("Objects of 20 points in a table", many_objects, 200, {"fit": FIT}),
    *(
        (f"The same in {form}", partial(saved_as, form.lower()), 200, {"fit": FIT})
        for form in ("JSON", "FITS", "Parquet")
    ),
    (
        "Alerts, and a catalogue's rows",
        places,
        100_000,
        {"select --match --where": "select input --match c=input --where c_sep<1 -o out.parquet"},
    ),
    (
        "Alerts of 10 points",
        many_alerts,
        1000,
        {
            "enrich --no-fit --history": f"{ENRICH} --no-fit --history history.sqlite",
            "report": "report results.sqlite",
            "compare": "compare results.sqlite results.sqlite",
        },
    ),
]


def write_input(make: Callable[[int], bytes], size: int, folder: str) -> None:
    Path(folder, "input").write_bytes(make(size))


def cost(program: Path, command: str, folder: str) -> str:
    quiet = subprocess.DEVNULL
    with subprocess.Popen(
        [program, *command.split()], cwd=folder, stdout=quiet, stderr=quiet
    ) as run:
        _, status, usage = os.wait4(run.pid, 0)
    if status:
        sys.exit(f"starling {command} failed")
    return f"{usage.ru_utime + usage.ru_stime:.2f} s, {usage.ru_maxrss / 1024:.0f} MiB"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path)
    program = parser.parse_args().program.resolve()
    # A child's peak memory starts from its parent's, so another process makes the inputs.
    with ProcessPoolExecutor(1) as maker:
        for what, make, usual, commands in JOBS:
            costs: dict[str, list[str]] = {name: [] for name in commands}
            for size in (usual, 10 * usual, 100 * usual):
                with tempfile.TemporaryDirectory() as folder:
                    maker.submit(write_input, make, size, folder).result()
                    for name, command in commands.items():
                        costs[name].append(cost(program, command, folder))
            for name, cells in costs.items():
                print(f"| {what} | {usual:,} | `{name}` | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
