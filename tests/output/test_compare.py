"""`starling compare` against the same statistics from pandas."""

import json

import numpy as np
import pandas as pd
import pytest


@pytest.fixture
def table(first_release):
    path = first_release / "night.csv"
    return pd.read_csv(path, dtype={"sso_designation": str}, float_precision="round_trip")


@pytest.fixture
def compare(starling, tmp_path):
    def run(a, b, *flags, **options):
        a.to_csv(tmp_path / "a.csv", index=False)
        b.to_csv(tmp_path / "b.csv", index=False, encoding="utf-8-sig", lineterminator="\r\n")
        return starling("compare", tmp_path / "a.csv", tmp_path / "b.csv", *flags, **options)

    return run


def test_statistics_of_rows_paired_by_candid(table, compare):
    random = np.random.default_rng(1)
    a = table.sample(301, replace=True, random_state=1).reset_index(drop=True)
    a["candid"] = 2**62 + a.index  # a float64 could not tell them apart
    a["btsbot"] = random.integers(0, 33, len(a)) / 32  # with ties
    b = a.copy()
    b["btsbot"] = (a["btsbot"] + random.integers(-6, 7, len(a)) / 32).clip(0, 1)
    b["jd"] += np.where(a.index % 3 > 0, random.normal(0, 1, len(a)), 0)
    b.loc[10:12, "btsbot"] = np.nan
    b.loc[20:24, "rock"] = 1 - b["rock"]
    a, b = a[2:], b[:-3].sample(frac=1, random_state=2)

    repeated = pd.concat([b, b[b["candid"].isin(a["candid"])][:5]])
    answer = json.loads(compare(a, repeated, "--json", "--threshold", 0.25).stdout)
    both = a.merge(b, on="candid", suffixes=("_a", "_b")).set_index("candid")
    fields = answer["comparison"]["fields"]
    assert (answer["only_a"], answer["only_b"], answer["comparison"]["matched"]) == (3, 2, 296)
    for name in ("btsbot", "jd", "ra"):
        differences = (both[f"{name}_a"] - both[f"{name}_b"]).abs()
        assert fields[name]["largest"] == differences.max()
        assert fields[name]["median"] == pytest.approx(differences.median(), rel=1e-6)
    assert fields["jd"]["largest_at"] == str((both["jd_a"] - both["jd_b"]).abs().idxmax())
    assert (fields["btsbot"]["only_a"], fields["rock"]["differing"]) == (3, 5)

    scores = both[["btsbot_a", "btsbot_b"]].dropna()
    spearman = scores.rank().corr().iloc[0, 1]
    assert fields["btsbot"]["rank_correlation"] == pytest.approx(spearman, abs=1e-12)
    crossing = scores.index[(scores["btsbot_a"] >= 0.25) != (scores["btsbot_b"] >= 0.25)]
    assert sorted(row["candid"] for row in fields["btsbot"]["crossings"]) == sorted(crossing)

    words = compare(a, b, "--threshold", 0.25, "--list", 1000)
    assert f"{spearman:.6g}" in words.stdout and "mean nothing" in words.stderr
    assert len(crossing) > 5 and all(str(candid) in words.stdout for candid in crossing)


def test_fits_are_paired_by_object(table, compare):
    fits = table.drop_duplicates("object_id").filter(regex="^(object_id|fit_)")
    changed = fits[::-1].assign(fit_cost=lambda rows: rows["fit_cost"] + 2)
    fields = json.loads(compare(fits, changed, "--json").stdout)["comparison"]["fields"]
    assert fields["fit_cost"]["median"] == pytest.approx(2)
    assert fields["fit_a_r"]["largest"] == 0
    assert "holds fits" in compare(table, fits, code=1).stderr


def test_a_score_is_paired_in_any_letter_case(table, compare):
    fields = json.loads(compare(table, table.rename(columns=str.upper), "--json").stdout)
    assert fields["comparison"]["fields"]["mine"]["both"] == table["mine"].count() > 0


def test_what_cannot_be_compared_is_named(starling, table, compare, night):
    assert "no row in common" in compare(table[:4], table[4:], code=1).stderr
    assert "line 2: ra" in compare(table, table.assign(ra="north"), code=1).stderr
    assert "only" in compare(table, table.drop(columns="mine")).stderr
    assert "not a starling result file" in starling("compare", night, night, code=1).stderr
    assert "No such file" in starling("compare", "absent.csv", night, code=1).stderr
