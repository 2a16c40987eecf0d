"""Past a limit comes a quick refusal that names it, and below one nothing is cut short.

Avro's own limits are tested with the packets, and a graph's with the models.
"""

import gzip
import json

import long_inputs
import pytest
from astropy.table import Table
from hardships import capped
from packets import SCHEMA, alert, container, maybe, point, record_type

ENGINE = ("--device", "cpu", "--threads", 1)
HEADER = "mjd,band,mag,mag_err"
RESULTS = "candid,btsbot,rock"


@pytest.fixture
def run(starling, tmp_path):
    def under_caps(*arguments, **options):
        return starling(*arguments, cwd=tmp_path, preexec_fn=capped(), **options)

    return under_caps


@pytest.mark.parametrize(
    ("command", "limit"),
    [
        ("models list --models {models} --model mine=big", "512 MiB"),
        ("queue --config big", "1 MiB"),
    ],
)
def test_a_file_over_its_limit_is_refused_unread(run, generated_models, tmp_path, command, limit):
    with open(tmp_path / "big", "wb") as sparse:
        sparse.truncate(5 << 30)
    words = [word.format(models=generated_models) for word in command.split()]
    assert f"big: larger than the limit of {limit}" in run(*words, code=1).stderr


def test_a_huge_file_that_is_no_table_is_refused_unread(run, tmp_path):
    with open(tmp_path / "big", "wb") as sparse:
        sparse.truncate(5 << 30)
    assert "big: holds NUL bytes" in run("fit", "big", code=1).stderr


def test_an_endless_file_is_refused_at_its_limit(run):
    said = run("queue", "--config", "/dev/zero", code=1).stderr
    assert "larger than the limit of 1 MiB" in said


TABLES = {
    "within its first 2000": lambda: "a note\n" * 2000 + HEADER,
    "limit of 1048576 bytes or 16384 cells": lambda: "x " * 20_000,
    "limit of 64 columns": lambda: HEADER + ",mag" * 64,
}
RESULT_FILES = {
    "limit of 1 MiB for a row": lambda: RESULTS + "\n" + " " * 500_000 + '"' + "\n" * 600_000,
    "limit of 4096 columns": lambda: RESULTS + ",x" * 4096,
    "depth": lambda: '{"candid":' + "[" * 100_000,
}


@pytest.mark.parametrize("limit", TABLES)
def test_a_table_over_a_limit(run, tmp_path, limit):
    (tmp_path / "a.csv").write_text(TABLES[limit]())
    assert limit in run("fit", "a.csv", *ENGINE, code=1).stderr


@pytest.mark.parametrize("limit", RESULT_FILES)
def test_results_over_a_limit(run, tmp_path, limit):
    (tmp_path / "a.csv").write_text(RESULT_FILES[limit]())
    assert limit in run("report", "a.csv", code=1).stderr


def test_a_flood_of_bad_rows_is_counted_and_not_listed(run):
    said = run("fit", "-", *ENGINE, input=HEADER + "\n" + '6e4,g,"19,\n' * 100_000, code=3).stderr
    assert "bad rows: 100000" in said and len(said.splitlines()) < 210


def test_a_history_over_the_limit(run, tmp_path):
    (tmp_path / "a.avro").write_bytes(long_inputs.alert_with_one_point_repeated(1_000_001))
    (tmp_path / "b.avro").write_bytes(container([alert(2, [point(0, 19)])]))
    done = run("enrich", "a.avro", "b.avro", "--no-classify", *ENGINE, "-o", "-", code=3)
    assert "longer than the limit of 1000000 points" in done.stderr
    assert json.loads(done.stdout)["candid"] == 2


@pytest.mark.parametrize(
    ("stamp", "cause"),
    [
        (lambda: gzip.compress(bytes(2 << 20)), "inflates to more than the limit of 1 MiB"),
        (lambda: bytes(2 << 20), "is larger than the limit of 1 MiB"),
    ],
)
def test_a_stamp_over_the_limit(run, generated_models, tmp_path, stamp, cause):
    cutout = {"name": "cutoutScience", "type": maybe(record_type("cutout", stampData="bytes"))}
    record = alert(1, [point(0, 19)]) | {"cutoutScience": {"stampData": stamp()}}
    schema = SCHEMA | {"fields": [*SCHEMA["fields"], cutout]}
    (tmp_path / "a.avro").write_bytes(container([record], schema, codec="deflate"))
    done = run("enrich", "a.avro", "--models", generated_models, *ENGINE, "-o", "-")
    assert any(cause in reason for reason in json.loads(done.stdout)["reasons"])


def test_every_point_of_a_long_history_counts(run, tmp_path):
    (tmp_path / "a.avro").write_bytes(long_inputs.night(50_000))
    flags = ("--no-classify", *ENGINE, "--history", "history.sqlite")
    run("enrich", "a.avro", *flags, "-o", "a.jsonl")
    row = json.loads((tmp_path / "a.jsonl").read_text())
    assert row["properties"]["detection_history"]["n_det"] == 50_000
    assert "(50000 points)" in run("fit", "history.sqlite", *ENGINE, "--plot", "plots").stderr
    assert run("explain", 1, "a.avro", *flags).stdout.count(" detection ") >= 50_000
    run("report", "a.jsonl", "a.avro")


def test_a_long_curve_and_a_table_of_many_objects(run):
    done = run("fit", "-", *ENGINE, "-o", "-", input=long_inputs.table(200_000))
    assert "(200000 points)" in done.stderr
    assert json.loads(done.stdout)["villar_fit"]["tau_fall_ZTF_r"] == pytest.approx(30, rel=0.05)
    done = run("fit", "-", *ENGINE, input=long_inputs.table(2, objects=50_000))
    assert "of 50000 light curves (100000 points)" in done.stderr


def test_json_over_its_limit_is_refused_while_it_inflates(starling, tmp_path):
    (tmp_path / "a.json.gz").write_bytes(
        gzip.compress(b'[{"a":1},') + gzip.compress(b" " * 2**24) * 99
    )
    said = starling("fit", tmp_path / "a.json.gz", *ENGINE, preexec_fn=capped(1280), code=1).stderr
    assert "limit of 512 MiB" in said


FIELDS = "".join(f"<FIELD name='{name}'/>" for name in HEADER.split(","))
ENTITIES = "".join(f'<!ENTITY e{i + 1} "{f"&e{i};" * 10}">' for i in range(9))
VOTABLES = {
    "limit of 1 MiB": lambda: f"<VOTABLE><FIELD name='mjd'/><TABLEDATA><TR><TD>{'1' * 2**21}",
    "limit of 16 MiB": lambda: f"<VOTABLE><!-- {' ' * 2**25}",
    "nested too deeply": lambda: "<VOTABLE>" * 100,
    "amplification": lambda: f'<!DOCTYPE VOTABLE [<!ENTITY e0 "x">{ENTITIES}]><VOTABLE>&e9;',
    "binary VOTable": lambda: "<VOTABLE><FIELD name='mjd'/><DATA><BINARY2><STREAM>",
}


@pytest.mark.parametrize("limit", VOTABLES)
def test_a_votable_over_a_limit(run, tmp_path, limit):
    (tmp_path / "a.vot").write_text(VOTABLES[limit]().replace("<FIELD name='mjd'/>", FIELDS))
    assert limit in run("fit", "a.vot", *ENGINE, code=1).stderr


def test_a_fits_table_that_claims_a_trillion_rows(run, tmp_path):
    Table(rows=[(6e4, "g", 19.0, 0.1)], names=HEADER.split(",")).write(tmp_path / "a.fits")
    claim = b"NAXIS2  = %20d"
    saved = (tmp_path / "a.fits").read_bytes()
    (tmp_path / "a.fits").write_bytes(saved.replace(claim % 1, claim % 10**12))
    assert "ends early" in run("fit", "a.fits", *ENGINE, code=1).stderr


def test_a_condition_and_catalogues_over_their_limits(run, tmp_path):
    (tmp_path / "a.csv").write_text("candid,object_id,jd,ra,dec\n1,a,2460000,10,5\n")
    assert "limit of 4 MiB" in run("select", "a.csv", "--where", "@/dev/zero", code=None).stderr
    matches = [f"--match=c{i}=a.csv" for i in range(17)]
    assert "limit of 16 catalogues" in run("select", "a.csv", *matches, code=2).stderr
