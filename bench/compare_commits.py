"""Builds a baseline commit, runs it and this tree alternately, and prints both times.

Usage: make bench-compare [BASE=COMMIT]. The default is the commit named in bench/baseline.
"""

import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("STARLING_BUILD", ROOT / "build"))
ROUNDS = int(os.environ.get("ROUNDS", "3"))

Workload = Callable[[Path], float]  # given a program, the seconds that it takes


def run(*command: str | Path) -> str:
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    if done.returncode != 0:
        raise SystemExit(f"{' '.join(map(str, command))}\n{done.stdout}{done.stderr}")
    return done.stdout


def build_baseline(commit: str) -> Path:
    """Builds the commit with this build's choice of CUDA, once."""
    source = BUILD / "baselines" / commit
    if not source.exists():
        source.mkdir(parents=True)
        run("git", "archive", "--output", source / "source.tar", commit)
        run("tar", "-xf", source / "source.tar", "-C", source)
    cuda = re.search(r"STARLING_CUDA:BOOL=(\w+)", (BUILD / "CMakeCache.txt").read_text())
    flags = f"CMAKE_FLAGS=-DSTARLING_CUDA={cuda[1] if cuda else 'OFF'}"
    run("make", "-C", source, "--assume-old=env", "BUILD=build", flags)
    return source / "build/starling"


def enrich(folder: Path, alerts: int, *options: str | Path) -> Workload:
    night = folder / f"{alerts}.tar"
    if not night.exists():
        run(BUILD / "starling", "simulate", "--alerts", str(alerts), "-o", night)

    def seconds(program: Path) -> float:
        with tempfile.TemporaryDirectory(dir=folder) as scratch:
            began = time.perf_counter()
            run(program, "enrich", night, *options, "-o", f"{scratch}/night.sqlite")
            return time.perf_counter() - began

    return seconds


def worker(store: str) -> Workload:
    def seconds_per_thousand(program: Path) -> float:
        printed = run(sys.executable, "bench/worker_rate.py", program, store)
        return 1000 / float(printed.split()[-1])

    return seconds_per_thousand


def main() -> None:
    named = sys.argv[1] if len(sys.argv) > 1 else (ROOT / "bench/baseline").read_text().strip()
    commit = run("git", "rev-parse", "--short=12", "--verify", f"{named}^{{commit}}").strip()
    programs = (BUILD / "starling", build_baseline(commit))
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        models = os.environ.get("STARLING_MODELS") or folder / "models"
        if isinstance(models, Path):
            run(programs[0], "models", "generate", models)
        workloads = {
            "read and write, 3000 alerts": enrich(folder, 3000, "--no-classify", "--no-fit"),
            "fit, 3000 alerts": enrich(folder, 3000, "--no-classify"),
            "everything, 200 alerts": enrich(folder, 200, "--models", models),
            "mongo, per 1000 alerts": worker("mongo"),
            "s3, per 1000 alerts": worker("s3"),
        }
        print(f"Medians of {ROUNDS} rounds; the baseline is {commit}")
        print(f"{'':30} {'new, s':>9} {'baseline, s':>12} {'difference':>11}")
        for name, workload in workloads.items():
            rounds = [[workload(program) for program in programs] for _ in range(ROUNDS)]
            new, old = map(statistics.median, zip(*rounds, strict=True))
            print(f"{name:30} {new:9.3f} {old:12.3f} {new / old - 1:+11.1%}", flush=True)


if __name__ == "__main__":
    main()
