"""Times `starling.fit` on a DataFrame beside `starling fit` on the same table's file.

python bench/python_fit.py CURVES.csv [DEVICE]
"""

import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import pandas as pd

ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("STARLING_BUILD", ROOT / "build"))
ROUNDS = 3


def cpu_seconds() -> float:
    uses = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return sum(use.ru_utime + use.ru_stime for use in uses)


def timed(job: Callable[[], object]) -> tuple[float, float]:
    wall, cpu = time.perf_counter(), cpu_seconds()
    job()
    return time.perf_counter() - wall, cpu_seconds() - cpu


def main(path: str, device: str = "auto") -> None:
    os.environ["STARLING_LIBRARY"] = str(BUILD / "libstarling.so.0")
    sys.path.insert(0, str(ROOT / "python"))
    import starling

    table = pd.read_csv(path)
    with tempfile.TemporaryDirectory() as folder:
        command = [f"{BUILD}/starling", "fit", path, "--device", device, "-o", f"{folder}/fits.csv"]
        jobs: dict[str, Callable[[], object]] = {
            "command": lambda: subprocess.run(command, check=True, capture_output=True),
            "python": lambda: starling.fit(table, device=device),
        }
        rounds = [{name: timed(job) for name, job in jobs.items()} for _ in range(ROUNDS)]
    best = {
        f"{name}_{clock}_s": round(min(times[name][i] for times in rounds), 3)
        for name in jobs
        for i, clock in enumerate(("wall", "cpu"))
    }
    print(json.dumps(best))


if __name__ == "__main__":
    main(*sys.argv[1:])
