"""Cuts curves short, and pairs the library's inputs for each cut with the right answers."""

from dataclasses import dataclass

import numpy as np
from curves import OTHER_TYPE, Curve, Floats, Indices
from library import Library
from numpy.typing import NDArray

Singles = NDArray[np.float32]

BRIGHT = 18.5
EARLY_CUTS, LATER_CUTS = 10, 5
BALANCE = 0.15


@dataclass(frozen=True)
class Examples:
    inputs: Singles
    owner: Indices  # of the curve
    kind: Indices
    quantities: Singles  # the four that are forecast, as the network gives them; NaN if unknown
    bright: Singles  # 1, 0 or NaN
    weight: Singles  # of the forecasts
    type_weight: Singles

    def take(self, rows: Indices) -> "Examples":
        return Examples(*(values[rows] for values in vars(self).values()))


def choose_cuts(curve: Curve, random: np.random.Generator) -> Floats:
    jd = curve.rows["jd"][curve.detections()]
    later = random.permutation(jd[EARLY_CUTS:-1])[:LATER_CUTS]
    return np.concatenate([jd[:-1][:EARLY_CUTS], later, jd[-1:]])


def balance(kind: Indices, age: Floats) -> Floats:
    """Favours rare types a little in curves over 10 days old, and fully from 40 days: that finds
    more of them. In young curves it would only spoil the chances."""
    shares = np.bincount(kind[kind >= 0]) / np.sum(kind >= 0)
    weights = shares ** (-BALANCE * np.interp(np.log1p(age), np.log1p([10, 40]), [0, 1])[:, None])
    return np.where(kind >= 0, weights[np.arange(len(kind)), kind] / (weights @ shares), 0)


def make_examples(library: Library, curves: list[Curve], random: np.random.Generator) -> Examples:
    cuts = [choose_cuts(curve, random) for curve in curves]
    made = library.prepare(curves, cuts)
    owner = np.repeat(np.arange(len(curves)), [len(jd) for jd in cuts])
    kind = np.array([curve.kind for curve in curves])[owner]
    weight, peak_jd, peak_mag = np.array([(c.weight, c.peak_jd, c.peak_mag) for c in curves])[
        owner
    ].T

    def true_mag(jd: Floats) -> Floats:
        parts = np.split(jd, np.cumsum([len(part) for part in cuts[:-1]]))
        return np.concatenate([c.true_mag_at(part) for c, part in zip(curves, parts, strict=True)])

    # The peak counts from the first detection, which an altered curve may have after the true one.
    missed = made["first_jd"] > peak_jd
    peak_jd = np.where(missed, made["first_jd"], peak_jd)
    peak_mag = np.where(missed, true_mag(made["first_jd"]), peak_mag)
    inputs = made["inputs"]
    r_now = made["brightest_mag"] + inputs[:, library.r_now_input]
    quantities = np.column_stack(
        [
            np.arcsinh((peak_jd - made["brightest_jd"]) / 10),
            peak_mag - made["brightest_mag"],
            true_mag(made["last_jd"] + 3) - r_now,
            true_mag(made["last_jd"] + 7) - r_now,
        ]
    )
    quantities[kind == OTHER_TYPE] = np.nan
    bright = np.where(np.isfinite(quantities[:, 1]), peak_mag < BRIGHT, np.nan)

    # Most curves of other things came without limits, which the network must not learn.
    answered = np.isfinite(made["first_jd"])
    limits = inputs[:, library.first_limit_input :]
    donors = np.flatnonzero(answered & (kind != OTHER_TYPE))
    limits[kind == OTHER_TYPE] = limits[random.choice(donors, np.sum(kind == OTHER_TYPE))]
    type_weight = balance(kind, made["last_jd"] - made["first_jd"])
    singles = (values.astype(np.float32) for values in (quantities, bright, weight, type_weight))
    return Examples(inputs, owner, kind, *singles).take(np.flatnonzero(answered))
