"""Cuts on results, and the same cuts during a run."""

import csv
import io
import json
import re
import sqlite3

import fastavro
import pytest
from astropy.coordinates import SkyCoord
from hardships import capped
from locations import ROOT
from mock_kafka import MockKafka
from packets import FIRST_JD, alert, container, packet, point, read_tar

QUICK = ("--no-classify", "--no-fit", "--device", "cpu")


@pytest.fixture(scope="module")
def results(starling, night, generated_models, tmp_path_factory):
    path = tmp_path_factory.mktemp("results") / "night.sqlite"
    starling("enrich", night, "--models", generated_models, "--device", "cpu", "-o", path)
    return path


@pytest.fixture
def select(starling, results):
    def run(*flags, source=results):
        lines = starling("select", source, *flags, "-o", "-").stdout.splitlines()
        return [json.loads(line) for line in lines]

    return run


def candids(rows):
    return [row["candid"] for row in rows]


def ask(results, sql):
    return [row[0] for row in sqlite3.connect(results).execute(sql)]


def test_where_sort_and_limit_are_sqlites(select, results):
    found = select("--where", "mag < 19 AND band = 'r'", "--sort", "-age,mag", "--limit", 9)
    cut = "SELECT candid FROM alerts WHERE mag < 19 AND band = 'r' ORDER BY age DESC, mag LIMIT 9"
    assert candids(found) == ask(results, cut) and len(found) == 9
    assert list(select("--columns", "candid,acai_*")[0]) == ["candid", "classifications"]


def test_latest_keeps_each_objects_newest_alert(select, results):
    newest = ask(results, "SELECT candid, max(jd) FROM alerts GROUP BY object_id")
    assert sorted(candids(select("--latest"))) == sorted(newest) and len(newest) < 120


def test_a_cone_in_degrees_or_sexagesimal(select):
    rows = select()
    places = SkyCoord([row["ra"] for row in rows], [row["dec"] for row in rows], unit="deg")
    near = [
        row for row, gap in zip(rows, places.separation(places[0]).deg, strict=True) if gap < 20
    ]
    for centre in (places[0].to_string(precision=6), places[0].to_string("hmsdms", sep=":")):
        assert candids(select("--cone", centre.replace(" ", ",") + ",72000")) == candids(near)
    assert 1 < len(near) < len(rows)


def test_it_prints_a_table(starling, results):
    lines = starling("select", results, "--limit", 3).stdout.splitlines()
    assert "object_id" in lines[0] and sum("ZTF99" in line for line in lines) == 3


@pytest.mark.parametrize(
    ("condition", "words"),
    [
        ("btsbott > 0.5", "btsbot?"),
        ("1); DELETE FROM alerts; --", "--where"),
        ("load_extension('x')", "--where"),
        ("mag <", "--where"),
        (
            "(WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i FROM n) SELECT max(i) FROM n)",
            "--where",
        ),
        ("length(zeroblob(1e9) || 'x')", "--where"),
    ],
)
def test_a_condition_changes_nothing_and_its_faults_are_named(starling, results, condition, words):
    before = results.read_bytes()
    done = starling("select", results, "--where", condition, code=None, preexec_fn=capped())
    assert done.returncode in (1, 2) and words in done.stderr.replace("'", "").replace("`", "")
    assert results.read_bytes() == before


@pytest.mark.parametrize("example", sorted((ROOT / "examples").glob("*.sql")), ids=lambda p: p.stem)
def test_the_examples_are_conditions(starling, night, generated_models, tmp_path, example):
    kept = re.findall(r"--keep [\\\s-]*([\w,]+)", example.read_text())
    flags = ["--models", generated_models, "--device", "cpu", *(f"--keep={one}" for one in kept)]
    starling("enrich", night, *flags, "-o", tmp_path / "all.sqlite")
    passed = starling("enrich", night, *flags, "--where", f"@{example}", "-o", "-").stdout
    wanted = ask(
        tmp_path / "all.sqlite", f"SELECT candid FROM alerts WHERE (\n{example.read_text()}\n)"
    )
    assert sorted(candids(map(json.loads, passed.splitlines()))) == sorted(wanted)


def test_a_live_cut_counts_both_and_the_history_sees_all(starling, night, select, tmp_path):
    bright = candids(select("--where", "mag < 18.5"))
    with MockKafka() as kafka:
        cut = ["--where", "mag < 18.5", "--history", tmp_path / "h", "-o", kafka.url("out")]
        said = starling("enrich", night, *QUICK, *cut).stderr
        sent = [json.loads(message.value()) for message in kafka.messages("out")]
    assert sorted(candids(sent)) == sorted(bright) and 0 < len(bright) < 120
    assert "enriched 120 alerts" in said and f" {len(bright)} " in said
    stored = starling("fit", tmp_path / "h", "--device", "cpu", "-o", "-").stdout.splitlines()
    assert len(stored) == len(select("--latest"))


def test_the_columns_that_a_cut_needs(enrich, tmp_path):
    limit = {"magpsf": None, "sigmapsf": None, "isdiffpos": None}
    curve = [point(-3, 0, diffmaglim=20.25) | limit, point(0, 19.5), point(1, 0) | limit]
    curve += [point(4, 19.0), point(4.05, 18.75, 2)]
    (tmp_path / "one.avro").write_bytes(container([alert(1, curve)]))
    (row,) = enrich(tmp_path / "one.avro", "--no-classify")
    assert (row["age"], row["g_minus_r"]) == pytest.approx((4.05, 0.25), abs=1e-5)
    assert (row["last_limit"]["jd"], row["last_limit"]["mag"]) == (FIRST_JD - 3, 20.25)
    assert row["gal_lat"] == pytest.approx(SkyCoord(150, 2, unit="deg").galactic.b.deg, abs=1e-3)


def test_any_candidate_field_can_be_kept(starling, night, tmp_path):
    starling("enrich", night, *QUICK, "--keep", "fwhm,pid,rbversion", "-o", tmp_path / "kept.csv")
    rows = csv.DictReader((tmp_path / "kept.csv").open())
    for row, content in zip(rows, read_tar(night), strict=True):
        (record,) = fastavro.reader(io.BytesIO(content))
        own = record["candidate"]
        assert (int(row["pid"]), row["rbversion"]) == (own["pid"], own["rbversion"])
        assert float(row["fwhm"]) == pytest.approx(own["fwhm"])
    assert "fwhm" in starling("enrich", night, *QUICK, "--keep", "fwhmm", "-o", "-", code=2).stderr


def test_public_only(enrich, tmp_path):
    curve = [point(0, 19.5, 2), point(1, 17.0, 2, programid=2), point(2, 19.0, 2)]
    private = alert(3, [point(0, 18.0, programid=3)], "ZTF99private")
    public = alert(1, [curve[0], curve[2]])
    for name, records in {"mixed": [alert(1, curve), private], "public": [public]}.items():
        (tmp_path / f"{name}.avro").write_bytes(container(records))
    assert enrich(tmp_path / "mixed.avro", "--no-classify")[0]["forecast"]["n_detections"] == 3
    hidden = enrich(tmp_path / "mixed.avro", "--no-classify", "--public-only")
    assert hidden == enrich(tmp_path / "public.avro", "--no-classify")


def test_a_stream_goes_into_a_whole_file_only_with_an_end(starling, select, tmp_path):
    path = tmp_path / "out.parquet"
    with MockKafka() as kafka:
        kafka.produce("in", [packet(i) for i in range(1, 6)])
        run = ["enrich", kafka.url("in"), *QUICK, "--group", "g", "-o", path]
        assert "--until-end" in starling(*run, code=2).stderr
        starling(*run, "--until-end")
        assert kafka.committed("g", "in")[0] == 5
        starling(*run, "--until-end", code=None)
    assert candids(select(source=path)) == [1, 2, 3, 4, 5]
