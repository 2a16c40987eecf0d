"""`enrich` on real alerts and weights, against a second implementation and published values."""

import json
import math

import numpy as np
import pytest

SCORE_LIMITS = {"cpu": {}, "cuda": {"btsbot": 1e-3}}  # 1e-4 unless named


@pytest.fixture(scope="module", params=["cpu", "cuda"])
def device(request):
    if request.param == "cuda":
        request.getfixturevalue("gpu")
    return request.param


@pytest.fixture(scope="module")
def rows(enrich, shared, device):
    options = ("--models", shared / "models", "--objective", "boom")  # the expected fit's scaling
    found = enrich(shared / "alerts/ztf", *options, device=device)
    assert len(found) == 202
    return {row["candid"]: row for row in found}


def leaves(expected, got, path=()):
    """Each expected value beside the one in the same place."""
    if isinstance(expected, dict):
        assert isinstance(got, dict), path
        for key, value in expected.items():
            yield from leaves(value, got[key], (*path, key))
    else:
        yield path, expected, got


def test_every_alert_matches_the_independent_implementation(rows, shared, device):
    lines = (shared / "alerts/expected.jsonl").read_text().splitlines()
    expected_rows = [json.loads(line) for line in lines]
    assert {row["candid"] for row in expected_rows} == set(rows)
    for expected in expected_rows:
        for path, want, got in leaves(expected, rows[expected["candid"]]):
            where = f"{expected['candid']} {'.'.join(path)}"
            if not isinstance(want, float):
                assert got == want, where
            elif path[0] == "classifications":
                assert abs(got - want) <= SCORE_LIMITS[device].get(path[1], 1e-4), where
            elif path[-1].endswith("_jd"):
                assert abs(got - want) <= 1e-6, where
            else:
                assert math.isclose(got, want, rel_tol=1e-3 if "rate" in path[-1] else 1e-5), where


def test_every_missing_value_has_a_reason(rows):
    for row in rows.values():
        kinds = {reason.split(":")[0] for reason in row["reasons"]}
        unscored = None in row["classifications"].values()
        assert unscored == bool(kinds & {"missing_stamp", "missing_feature"})
        assert (row["villar_fit"]["cost"] is None) == ("too_few_points" in kinds)


def test_the_values_that_booms_own_test_asserts(rows, shared):
    (published,) = json.loads((shared / "alerts/published.json").read_text())["boom"]
    row = rows[published["candid"]]
    for name, bound in published["classifications"].items():
        assert bound.get("gt", -1) < row["classifications"][name] < bound.get("lt", 2), name
    assert published["properties"].items() <= row["properties"].items()
    for path, want, got in leaves(published["photstats"], row["properties"]["photstats"]):
        if want == "NaN":
            assert got is None, path
        else:  # BOOM's test compares float32 values, but for the date
            stored = want if path[-1] == "peak_jd" else float(np.float32(want))
            assert abs(got - stored) <= published["photstats_abs_tolerance"], path


def test_the_scores_that_kowalski_stored(rows, shared):
    (published,) = json.loads((shared / "alerts/published.json").read_text())["kowalski_production"]
    for kind in "hnvob":
        got = rows[published["candid"]]["classifications"][f"acai_{kind}"]
        assert abs(got - published["classifications"][f"acai_{kind}"]) <= 1e-4
