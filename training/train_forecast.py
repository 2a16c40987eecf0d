"""Trains the forecast's networks, or judges the method by cross-validation over objects.

`train` rewrites the weights in src/fit/forecast/. `validate` prints the scores and draws the
calibration plot of docs/forecast.md. Each needs the build's `training_inputs` target.
"""

import os

# One thread is fastest at this size, and makes a seed give the same weights every time.
os.environ["OPENBLAS_NUM_THREADS"] = os.environ["OMP_NUM_THREADS"] = "1"

import argparse
import hashlib
import importlib
import sys
from pathlib import Path

import numpy as np
from curves import Curve, altered, read_curves
from library import Library
from network import train_ensemble
from validation import Row, report

from examples import Examples, make_examples

ROOT = Path(__file__).resolve().parent.parent
WEIGHTS = ROOT / "src/fit/forecast"
SEED = 1
COPIES = 11
FOLDS = 5


def make_copies(library: Library, curves: list[Curve]) -> list[Examples]:
    """Examples from the curves as they are, then from each altered copy of them."""
    random = np.random.default_rng(SEED)
    copies = [make_examples(library, curves, random)]
    for _ in range(COPIES):
        copies.append(make_examples(library, [altered(c, random) for c in curves], random))
    return copies


def save(weights: bytes) -> None:
    version = f"ztf-{hashlib.sha256(weights).hexdigest()[:8]}"
    (WEIGHTS / "weights.bin").write_bytes(weights)
    (WEIGHTS / "version.h").write_text(
        "/* Written by training/train_forecast.py: the start of the SHA-256 of weights.bin. */\n"
        f'#pragma once\n\n#define SL_FORECAST_VERSION "{version}"\n'
    )
    print(f"wrote {version}, {len(weights)} bytes")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("action", choices=["train", "validate"])
    parser.add_argument(
        "--shared",
        type=Path,
        default=os.environ.get("STARLING_SHARED", ROOT.parent / "shared"),
        help="the folder that holds forecast/ and tools/forecast_judge.py",
    )
    parser.add_argument("--build", type=Path, default=ROOT / "build", help="the build folder")
    args = parser.parse_args()

    sys.path.append(str(args.shared / "tools"))
    judge = importlib.import_module("forecast_judge")  # it defines the truth and the scores
    library = Library(args.build / "libtraining_inputs.so")
    curves = read_curves(args.shared / "forecast", judge)
    copies = make_copies(library, curves)
    if args.action == "train":
        save(train_ensemble(library, copies, np.full(len(curves), True), SEED))
        return

    fold_of = np.random.default_rng(SEED).permutation(len(curves)) % FOLDS
    results: dict[str, Row] = {}
    for fold in range(FOLDS):
        weights = train_ensemble(library, copies, fold_of != fold, SEED + 1 + fold)
        unseen = [curves[i] for i in np.flatnonzero(fold_of == fold)]
        results |= library.forecast_cuts(weights, unseen)
    report(judge, curves, results, ROOT / "docs/forecast.png")


if __name__ == "__main__":
    main()
