"""No single point steers the Villar fit, and a fit says what it did not see."""

import csv
import json
import math
import random

import pytest
from packets import alert, container, point

JD = 2460000.5


def model(day):
    """Microjansky; it peaks at 345, on day 0."""
    t = day + 8
    return (
        400 * (1 - 0.012 * min(t, 15)) * math.exp(-max(t - 15, 0) / 25) / (1 + math.exp(-t / 2.5))
    )


def supernova(days=range(-14, 60, 3), seed=1):
    noise = random.Random(seed)
    return [(day, band, noise.gauss(model(day), 6), 6, "t") for day in days for band in "gr"]


@pytest.fixture
def fit(starling, tmp_path):
    """The rows for curves of (day, band, flux, error, isdiffpos), in their order."""

    def run(*curves, objective="likelihood"):
        lines = [
            ",".join(map(str, [f"o{number}", JD + day, *rest]))
            for number, curve in enumerate(curves)
            for day, *rest in curve
        ]
        table = tmp_path / "curves.csv"
        table.write_text("\n".join(["object_id,jd,band,flux_uJy,flux_err,isdiffpos", *lines]))
        done = starling("fit", table, "--device", "cpu", "--objective", objective, "-o", "-")
        return [json.loads(line) for line in done.stdout.splitlines()]

    return run


BAD_POINTS = {
    "too noisy to tell": [(5.5, "g", 3000, 4000, "t")],
    "noise long before": [(-170, "r", 400, 420, "t")],
    "a lone detection long before": [(-900, "r", 700, 100, "t")],
    "a spike at the peak": [(2.5, "r", 1000, 20, "t")],
    "a spike in the tail": [(44.5, "r", 420, 10, "t")],
    "a spike before the rise": [(-30, "r", 600, 20, "t")],
    "a spike at the end": [(61, "g", 900, 20, "t")],
    "a spike beside a sound point": [(1.01, "r", 1500, 10, "t")],
    "a bad night": [(5.5, "r", 1500, 30, "t"), (5.51, "r", 1400, 30, "t")],
    "a dropout": [(2.5, "r", 10, 6, "t")],
    "a negative flux": [(11.5, "g", -4000, 30, "t")],
    "a negative subtraction": [(11.5, "r", 450, 10, "f")],
}


def test_no_bad_point_steers_the_fit(fit):
    rows = fit(supernova(), *(supernova() + bad for bad in BAD_POINTS.values()))
    clean, *others = (row["villar_fit"] for row in rows)
    flags = ["on_bound", "negative_flux", "peak_not_seen", "breaks_limits", "n_rejected"]
    assert not any(clean[flag] for flag in flags)
    for (why, bad), got in zip(BAD_POINTS.items(), others, strict=True):
        for key in ("reference_jd", "peak_flux", "peak_mag_ZTF_r", "peak_jd_ZTF_r", "cost"):
            assert got[key] == clean[key], (why, key)
        assert got["n_rejected"] == sum(day > -50 for day, *_ in bad), why
        assert got["negative_flux"] == why.startswith("a negative"), why


def test_boom_s_objective_still_believes_every_point(fit):
    bad = BAD_POINTS["too noisy to tell"], BAD_POINTS["a negative subtraction"]
    rows = fit(*(supernova() + points for points in bad), objective="boom")
    assert [row["villar_fit"]["peak_flux"] for row in rows] == [3000, 450]


def test_noise_has_no_detection_and_a_faint_supernova_has(fit):
    noise = random.Random(2)
    days = [(day, band) for day in range(-14, 76, 3) for band in "gr"]
    curves = [[(*at, noise.gauss(0, 5), 5, "t") for at in days] for _ in range(200)]
    curves[0][7] = (*days[7], 500, 5, "t")
    faint = [(day, band, noise.gauss(model(day) / 20, 5), 5, "t") for day, band in days]
    *rows, seen = fit(*curves, faint)
    assert all("no_detection: " in str(row["reasons"]) for row in rows)
    assert all(row["villar_fit"]["cost"] is None for row in rows)
    assert seen["villar_fit"]["peak_jd_ZTF_r"] == pytest.approx(JD, abs=6)


def test_a_peak_that_was_missed_is_flagged(fit):
    late = [supernova(range(20, 70, 3), seed) for seed in range(10)]
    in_a_gap = supernova([-22, -20, -18, 25, 28, 31, 40, 50])
    whole = [supernova(seed=seed) for seed in range(10)]
    flags = [row["villar_fit"]["peak_not_seen"] for row in fit(*late, in_a_gap, *whole)]
    assert flags == [True] * 11 + [False] * 10


def test_limits_are_checked_and_do_not_steer(enrich, tmp_path):
    def limit(day):
        return point(day, None, 2, None, isdiffpos=None)  # 23 microjansky

    seen = [
        point(day + fid / 10, 23.9 - 2.5 * math.log10(model(day)), fid, 0.02)
        for day in range(-8, 20, 3)
        for fid in (1, 2)
    ]
    limits = [[], [limit(-25)], [limit(2.5)], [limit(-8.6)]]  # none, kept, false, broken
    (tmp_path / "in.avro").write_bytes(
        container(alert(i, [*x, *seen]) for i, x in enumerate(limits))
    )
    fits = [row["villar_fit"] for row in enrich(tmp_path / "in.avro", "--no-classify")]
    assert [fit["breaks_limits"] for fit in fits] == [False, False, False, True]
    assert len({fit["cost"] for fit in fits}) == 1


def test_chi2_per_dof_is_of_order_1_for_short_curves_and_long(fit):
    noise = random.Random(3)

    def curve(nights):
        days = [(-12 + 55 * i / nights, band) for i in range(nights) for band in "gr"]
        return [(day, band, noise.gauss(model(day), 25), 25, "t") for day, band in days]

    for nights in (5, 7, 30):
        rows = fit(*(curve(nights) for _ in range(61)))
        assert 0.5 < sorted(row["villar_fit"]["chi2_per_dof"] for row in rows)[30] < 1.3, nights


def test_real_supernovae_keep_their_points(starling, shared):
    def table(name):
        return {r["object_id"]: r for r in csv.DictReader((shared / name).read_text().splitlines())}

    labels, best = table("curves/labels.csv"), table("curves/best_known.csv")
    done = starling("fit", shared / "curves/ztf_1000.csv", "--device", "cpu", "-o", "-")
    fits = {r["object_id"]: r["villar_fit"] for r in map(json.loads, done.stdout.splitlines())}
    kept = [
        fits[name]["reference_jd"] == pytest.approx(float(want["reference_jd"]), abs=1e-5)
        and fits[name]["peak_flux"] == pytest.approx(float(want["peak_flux"]), rel=1e-6)
        and fits[name]["cost"] <= float(want["best_likelihood_cost"]) + 0.1
        for name, want in best.items()
        if "SN" in labels[name]["class"]
    ]
    assert len(kept) > 700 and sum(kept) >= 0.97 * len(kept)
