"""Processor time and peak memory of each job at a usual size, and at 10 and 100 times that."""

import argparse
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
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
