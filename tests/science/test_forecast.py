"""The forecast and the summary in every band, as the commands give them."""

import json
import math
import random

import pytest
from packets import FIRST_JD, alert, container, point

TYPES = ["p_sn_ia", "p_sn_ii", "p_sn_ibc", "p_sn_iin", "p_slsn", "p_other"]
RISE = [(0, "g", 19.6), (1, "r", 19.2), (3, "g", 18.6), (3.1, "r", 18.65)]


@pytest.fixture
def fit(starling, tmp_path):
    def run(rows, *flags, header="jd,band,mag,mag_err,is_limit"):
        lines = [",".join(map(str, [FIRST_JD + day, *rest])) for day, *rest in rows]
        (tmp_path / "sn.csv").write_text("\n".join([header, *lines]))
        done = starling("fit", tmp_path / "sn.csv", "--device", "cpu", "-o", "-", *flags)
        return json.loads(done.stdout)

    return run


def detected(points):
    return [(*one, 0.08, 0) for one in points]


def test_a_rising_supernova_is_forecast_to_rise(fit):
    forecast = fit(detected(RISE))["forecast"]
    for name in ("peak_jd", "peak_mag", "mag_3d", "mag_7d"):
        assert forecast[f"{name}_p16"] < forecast[f"{name}_p50"] < forecast[f"{name}_p84"]
    assert 8 < forecast["peak_jd_p50"] - FIRST_JD < 25
    assert 16 < forecast["peak_mag_p50"] < forecast["mag_3d_p50"] < 18.5
    assert forecast["p_bright"] > 0.8 and sum(forecast[name] for name in TYPES) == pytest.approx(1)
    assert set(fit(detected(RISE), "--no-forecast")["forecast"].values()) == {None}


@pytest.mark.parametrize("band", "gri")
def test_two_detections_in_one_band_are_enough(fit, band):
    assert fit(detected([(0, band, 19.5), (2, band, 19.0)]))["forecast"]["peak_mag_p50"] < 19
    assert "too_few_detections" in " ".join(fit(detected([(0, band, 19.5)]))["reasons"])


def test_faint_sources_get_a_reason(fit):
    row = fit(detected([(0, "r", 23.5), (2, "r", 23.0)]))
    assert "outside_training" in " ".join(row["reasons"])
    assert (row["forecast"] or {}).get("p_bright") is None


def test_an_alert_and_its_table_agree_and_both_use_limits(fit, enrich, tmp_path):
    points = [point(day, mag, "gr".index(band) + 1, 0.08) for day, band, mag in RISE]
    limit = point(-1, None, sigmapsf=None, isdiffpos=None)
    (tmp_path / "one.avro").write_bytes(container([alert(1, [limit, *points])]))
    (row,) = enrich(tmp_path / "one.avro", "--no-classify")
    limited = fit([(-1, "g", 20.5, "", 1), *detected(RISE)])["forecast"]
    assert row["forecast"] == pytest.approx(limited, abs=1e-3)
    assert fit(detected(RISE))["forecast"] != pytest.approx(limited, abs=0.01)


def test_the_summary_keeps_the_sign_and_rejects_outliers(fit):
    def flux(day, band):
        return 100 * math.exp(-(((day - 30) / 15) ** 2) / 2) * (0.5 if band in "uc" else 1)

    noise = random.Random(1)
    days = [(day + i / 50, band) for day in range(0, 46, 2) for i, band in enumerate("ugrizyco")]
    rows = [(day, band, noise.gauss(flux(day, band), 1.5), 1.5) for day, band in days]
    rows += [(11, "z", -900, 2), (17, "y", 800, 2)]
    summary = fit(rows, header="jd,band,flux_uJy,flux_err")["summary"]
    for band in "ugrizyco":
        one = summary[band]
        assert one["peak_mag"] == pytest.approx(23.9 - 2.5 * math.log10(flux(30, band)), abs=0.06)
        assert one["peak_jd"] - FIRST_JD == pytest.approx(30, abs=3)
        assert abs(one["rate"] - 1.0857 * 14 / 15**2) < 2 * one["rate_err"] < 0.2
    assert summary["u_minus_g"]["mag"] == pytest.approx(0.753, abs=0.12)
