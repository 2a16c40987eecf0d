"""The labelled light curves, what truly became of each, and altered copies of them."""

import csv
import gzip
from collections import defaultdict
from dataclasses import dataclass, replace
from pathlib import Path
from types import ModuleType
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]

G, R, I = range(3)  # noqa: E741 (the bands, as starling numbers them)
Time = TypeVar("Time", float, Floats)
ROW = np.dtype([("jd", "f8"), ("mag", "f8"), ("mag_err", "f8"), ("band", "i8")])
UNKNOWN_TYPE, OTHER_TYPE = -1, 5


@dataclass(frozen=True)
class Curve:
    name: str
    kind: int  # among the judge's classes, or UNKNOWN_TYPE
    rows: NDArray[np.void]  # in time order; a limit's mag_err is NaN
    start_jd: float  # of the main episode
    end_jd: float
    peak_jd: float  # NaN, as is peak_mag, if the peak was not seen
    peak_mag: float
    weight: float  # the stream weight
    true_jd: Floats  # the true r curve, NaN where the nights are too sparse
    true_mag: Floats
    truths: dict[str, dict[str, str]]  # for each of the judge's cuts, its row of a truth file

    def is_supernova(self) -> bool:
        return self.kind != OTHER_TYPE

    def true_mag_at(self, jd: Floats) -> Floats:
        if len(self.true_jd) == 0:
            return np.full(len(jd), np.nan)
        return np.interp(jd, self.true_jd, self.true_mag, left=np.nan, right=np.nan)

    def detections(self) -> Indices:
        """The rows of the main episode's."""
        jd = self.rows["jd"]
        inside = (jd >= self.start_jd) & (jd <= self.end_jd)
        return np.flatnonzero(inside & np.isfinite(self.rows["mag_err"]))


def judged_cuts(
    name: str, label: str, episode: list[dict[str, str]], truth: Any, judge: ModuleType
) -> dict[str, dict[str, str]]:
    jd, mag = judge.column(episode, "jd"), judge.column(episode, "mag")
    return {
        cut: {
            "class": label,
            "cut_jd": str(end),
            "brightest_so_far": str(mag[jd <= end].min()),
            "peak_jd": str(truth.peak_jd),
            "peak_mag": str(truth.peak_mag),
            "mag_3d": str(truth.mag_at(end + 3)),
            "mag_7d": str(truth.mag_at(end + 7)),
        }
        for cut, end in judge.cut_times(name, episode, truth.peak_jd).items()
    }


def describe(name: str, label: str, texts: list[dict[str, str]], judge: ModuleType) -> Curve:
    texts.sort(key=lambda row: float(row["jd"]))
    rows = np.zeros(len(texts), ROW)
    for column in ("jd", "mag", "mag_err"):
        rows[column] = judge.column(texts, column)
    rows["band"] = ["gri".index(row["band"]) for row in texts]
    episode = judge.main_episode(texts)
    truth = judge.Truth(episode)
    after = np.searchsorted(truth.nights, truth.grid).clip(1, max(len(truth.nights) - 1, 1))
    dense = truth.nights[after] - truth.nights[after - 1] <= 10
    # Noise makes the brightest point about 0.1 mag brighter than the peak.
    likely_peak = np.nan_to_num(truth.peak_mag, nan=judge.column(episode, "mag").min() + 0.1)
    return Curve(
        name=name,
        kind=judge.CLASSES.index(label) if label else UNKNOWN_TYPE,
        rows=rows,
        start_jd=float(episode[0]["jd"]),
        end_jd=float(episode[-1]["jd"]),
        peak_jd=truth.peak_jd,
        peak_mag=truth.peak_mag,
        weight=float(judge.stream_weight(likely_peak)),
        true_jd=truth.grid,
        true_mag=np.where(dense, truth.mags, np.nan),
        truths=judged_cuts(name, label, episode, truth, judge),
    )


def read_curves(folder: Path, judge: ModuleType) -> list[Curve]:
    with (folder / "labels.csv").open(newline="") as file:
        classes = {row["object_id"]: row["class"] for row in csv.DictReader(file)}
    objects: dict[str, list[dict[str, str]]] = defaultdict(list)
    with gzip.open(folder / "curves.csv.gz", "rt", newline="") as file:
        for row in csv.DictReader(file):
            objects[row["object_id"]].append(row)
    return [describe(name, classes[name], texts, judge) for name, texts in objects.items()]


def thinned(curve: Curve, random: np.random.Generator) -> Curve:
    """Seen on fewer nights, and with more noise."""
    night = np.cumsum(np.diff(curve.rows["jd"], prepend=-np.inf) > 0.4)
    kept = random.random(night[-1] + 1) > random.uniform(0.1, 0.4)
    rows = curve.rows[kept[night]]
    noise = random.uniform(0, 0.6)
    rows["mag"] += noise * np.nan_to_num(rows["mag_err"]) * random.normal(size=len(rows))
    rows["mag_err"] *= np.hypot(1, noise)
    return replace(curve, rows=rows)


def moved(curve: Curve, random: np.random.Generator) -> Curve:
    """A little slower or faster, brighter or fainter, and redder or bluer."""
    stretch, shift, colour = random.normal((1, 0, 0), (0.04, 0.08, 0.03))

    def stretched(jd: Time) -> Time:
        return curve.start_jd + (jd - curve.start_jd) * float(stretch)

    rows = curve.rows.copy()
    rows["jd"] = stretched(rows["jd"])
    rows["mag"] += shift + colour * (rows["band"] == G)
    return replace(
        curve,
        rows=rows,
        end_jd=stretched(curve.end_jd),
        peak_jd=stretched(curve.peak_jd),
        peak_mag=curve.peak_mag + shift,
        true_jd=stretched(curve.true_jd),
        true_mag=curve.true_mag + shift,
    )


def in_other_bands(curve: Curve, random: np.random.Generator) -> Curve:
    """In one band only, or with some of r as i. The data have no i, so it is r plus a colour that
    wanders at random: the network learns only how far to trust it."""
    rows = curve.rows.copy()
    only = (G, R, I, None, None, None)[random.integers(6)]
    to_i = (rows["band"] == R) & (
        random.random(len(rows)) < (random.uniform(0.1, 0.6) if only is None else only == I)
    )
    wander = np.sin((rows["jd"] - curve.start_jd) / random.uniform(6, 20) + random.uniform(0, 7))
    rows["mag"] += to_i * (random.normal(0.15, 0.2) + random.normal(0, 0.25) * wander)
    rows["band"][to_i] = I
    return replace(curve, rows=rows if only is None else rows[rows["band"] == only])


def begun_late(curve: Curve, random: np.random.Generator) -> Curve:
    """Without its start, as in a packet that holds only the last 30 days."""
    start = random.uniform(curve.start_jd, (curve.start_jd + curve.end_jd) / 2)
    return replace(curve, rows=curve.rows[curve.rows["jd"] >= start])


def altered(curve: Curve, random: np.random.Generator) -> Curve:
    curve = moved(thinned(curve, random), random)
    if random.random() < 0.15:
        curve = in_other_bands(curve, random)
    return begun_late(curve, random) if random.random() < 0.04 else curve
