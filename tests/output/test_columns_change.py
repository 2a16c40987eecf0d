"""A file keeps all that it holds when later runs have other columns."""

import csv
import json

import pytest
from result_files import FORMATS, documented_fields, query, rows_of

every_format = pytest.mark.parametrize("extension", FORMATS)


@pytest.fixture(scope="module")
def other_night(starling, tmp_path_factory):
    path = tmp_path_factory.mktemp("other") / "other.tar"
    starling("simulate", "--alerts", 20, "--seed", 77, "-o", path)
    return path


def header(path):
    return path.read_text().splitlines()[0].split(",")


def compared(starling, a, b):
    return json.loads(starling("compare", a, b, "--json").stdout)["comparison"]


@every_format
def test_resume_onto_the_first_releases_file(
    starling, write, first_release, other_night, tmp_path, extension
):
    path, alone = first_release / f"night.{extension}", tmp_path / f"alone.{extension}"
    original = tmp_path / path.name
    original.write_bytes(path.read_bytes())
    write(path, "--resume", source=other_night)
    write(alone, source=other_night)
    by_candid = {row["candid"]: row for row in rows_of(alone) + rows_of(original)}
    assert len(by_candid) > 16 and rows_of(path) == [by_candid[key] for key in sorted(by_candid)]
    fields = compared(starling, original, path)["fields"]
    assert fields["mine"]["both"] == 16
    assert not any(field["differing"] + field["only_a"] for field in fields.values())
    assert "20  skipped" in write(path, "--resume", source=other_night).stderr


@every_format
def test_runs_with_other_groups_share_a_file(starling, write, other_night, tmp_path, extension):
    path, whole = tmp_path / f"a.{extension}", tmp_path / f"whole.{extension}"
    write(path, "--fields", "flags", source=other_night)
    write(path, "--fields", "detections", "--resume")
    rows = rows_of(path)
    assert sum(row["rock"] is not None for row in rows) == 20
    assert all((row["rock"] is None) != (row["n_det"] is None) for row in rows)
    write(whole)
    counts = compared(starling, path, whole)["fields"]["n_det"]
    assert counts["both"] == len(rows) - 20 and counts["differing"] == 0
    assert compared(starling, path, path)["fields"]["rock"]["both"] == 20


def test_groups_are_chosen_or_changed(write, other_night, tmp_path):
    def columns(groups):
        write(tmp_path / "a.csv", "--fields", groups, source=other_night)
        return header(tmp_path / "a.csv")

    default = [column for column, _, _ in documented_fields()]
    assert columns("default") == default
    assert columns("ALL") == [column for column, _, _ in documented_fields(everything=True)]
    assert columns("-fit") == [column for column in default if not column.startswith("fit_")]
    few = columns("scores, fit")
    assert {"candid", "btsbot", "fit_cost", "reasons"} <= set(few) and "rock" not in few
    assert "photstats" in write(tmp_path / "b.csv", "--fields", "phot", code=2).stderr
    assert not (tmp_path / "b.csv").exists()


@pytest.mark.parametrize("extension", ["csv", "jsonl"])
@pytest.mark.parametrize("kept", [0, 0.001, 0.5, 1])
def test_a_file_that_ends_in_zeros_is_resumed(write, tmp_path, extension, kept):
    path = tmp_path / f"a.{extension}"
    write(path)
    whole = path.read_bytes()
    path.write_bytes(whole[: int(kept * len(whole))] + bytes(3 << 20))
    write(path, "--resume")
    assert path.read_bytes() == whole


def resave(path, change):
    with path.open(newline="") as file:
        rows = list(csv.reader(file))
    with path.open("w", newline="") as file:
        csv.writer(file).writerows(change(rows))


@pytest.mark.parametrize("old", ["btsbot", "mag", "fit_cost"])
def test_a_renamed_column_is_named(starling, first_release, tmp_path, old):
    paths = [first_release / f"night.{extension}" for extension in ("csv", "sqlite")]
    assert "was renamed" not in starling("compare", *paths).stderr
    resave(paths[0], lambda rows: [["my_own" if v == old else v for v in rows[0]], *rows[1:]])
    query(paths[1], f"ALTER TABLE alerts RENAME {old} TO my_own")
    for path in paths:
        for command in (["compare", path, path], ["report", path, "-o", tmp_path / "a.html"]):
            said = starling(*command).stderr
            assert f"lacks {old}" in said and "my_own" in said and "was renamed" in said


def test_rs_na_is_an_empty_cell(starling, first_release):
    path = first_release / "night.csv"
    resave(path, lambda rows: [[i or "", *(v or "NA" for v in row)] for i, row in enumerate(rows)])
    fields = compared(starling, path, first_release / "night.sqlite")["fields"]
    assert len(fields) == 137
    assert not any(f["differing"] + f["only_a"] + f["only_b"] for f in fields.values())
