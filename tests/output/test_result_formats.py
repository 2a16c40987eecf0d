"""What the three formats hold, and what is promised of them."""

import hashlib
import json
import os

import fastavro
import packets
import pytest
from result_files import FORMATS, PAGE, documented_fields, json_rows, query, rows_of


@pytest.fixture(scope="module")
def few(starling, tmp_path_factory):
    path = tmp_path_factory.mktemp("few") / "few.tar"
    starling("simulate", "--alerts", 8, "-o", path)
    return path


def test_the_reference_page_is_current(starling):
    assert starling("fields", "--markdown").stdout == PAGE.read_text()
    listed = [line.split()[0] for line in starling("fields").stdout.splitlines()]
    assert listed == [column for column, _, _ in documented_fields(everything=True)]


def test_every_format_holds_the_same_values_and_the_warning(
    starling, few, generated_models, tmp_path
):
    paths = [tmp_path / f"night.{extension}" for extension in FORMATS]
    for path in paths:
        starling("enrich", few, "--models", generated_models, "--device", "cpu", "-o", path)
    rows = rows_of(paths[0])
    assert len(rows) == 8 and any(row["fit_cost"] for row in rows)
    assert rows == rows_of(paths[1]) == rows_of(paths[2])
    assert all("mean nothing" in row["warning"] for row in rows)
    assert sorted(tmp_path.iterdir()) == sorted(paths)


def test_no_column_needs_quoting(write, few, tmp_path):
    columns = ", ".join(column for column, _, _ in documented_fields(everything=True))
    assert columns == columns.lower()
    write(tmp_path / "a.sqlite", "--fields", "all", source=few)
    assert len(query(tmp_path / "a.sqlite", f"SELECT {columns} FROM alerts")) == 8


def test_sqlite_records_each_run_and_replaces_by_candid(starling, few, generated_models, tmp_path):
    path = tmp_path / "night.sqlite"
    own = next(generated_models.glob("acai_h*"))
    common = ("--models", generated_models, "--device", "cpu", "--no-fit", "-o", path)
    starling("enrich", os.path.relpath(few, tmp_path), *common, cwd=tmp_path)
    starling("enrich", few, *common, "--objective", "boom", "--model", f"mine={own}")

    alerts = query(path, "SELECT run, mine, acai_h FROM alerts")
    assert len(alerts) == 8 and any(row["mine"] for row in alerts)
    assert all(row["run"] == 2 and row["mine"] == row["acai_h"] for row in alerts)
    runs = query(path, "SELECT * FROM runs")
    assert [json.loads(run["options"])["objective"] for run in runs] == ["likelihood", "boom"]
    assert all(run["device"].startswith("cpu") and run["closed_at"] for run in runs)
    assert query(path, "SELECT path FROM inputs") == [{"path": str(few.resolve())}] * 2
    assert query(path, "SELECT run, sha256 FROM models WHERE name = 'mine'") == [
        {"run": 2, "sha256": hashlib.sha256(own.read_bytes()).hexdigest()}
    ]


def test_the_gpu_margin_is_64_mib_unless_given(write, few, tmp_path):
    for flags in ((), ("--gpu-margin", 0), ("--gpu-margin", 5)):
        write(tmp_path / "a.sqlite", *flags, source=few)
    runs = query(tmp_path / "a.sqlite", "SELECT options FROM runs")
    assert [json.loads(run["options"])["gpu_margin_mib"] for run in runs] == [64, 0, 5]


def keys_of(value, prefix=""):
    members = value.items() if isinstance(value, dict) else ()
    return {prefix} | {key for name, inner in members for key in keys_of(inner, f"{prefix}.{name}")}


def test_the_first_releases_names_are_kept(write, first_release, tmp_path):
    header = (first_release / "night.csv").read_text().splitlines()[0].split(",")
    assert set(header) - {"mine"} <= {column for column, _, _ in documented_fields()}
    write(tmp_path / "now.jsonl")
    then, now = (
        set().union(*map(keys_of, json_rows(path)))
        for path in (first_release / "night.jsonl", tmp_path / "now.jsonl")
    )
    assert then - now == {".classifications.mine"}


@pytest.mark.parametrize("extension", FORMATS)
@pytest.mark.parametrize(
    ("name", "rows", "key"), [("night", "alerts", "candid"), ("fits", "fits", "object_id")]
)
def test_the_first_releases_files_open_whole(starling, first_release, extension, name, rows, key):
    files = (first_release / f"{name}.sqlite", first_release / f"{name}.{extension}")
    table = query(files[0], f"SELECT * FROM {rows}")
    found = json.loads(starling("compare", *files, "--json").stdout)["comparison"]["fields"]
    for column in table[0].keys() - {key, "run"}:
        values = sum(row[column] is not None for row in table)
        counts = [found[column][count] for count in ("both", "only_a", "only_b", "differing")]
        assert counts == [values, 0, 0, 0], column


def test_the_first_releases_paths_types_and_units_are_kept(first_release):
    def promises(page):
        rows = (line for line in page.read_text().splitlines() if line.startswith("| `"))
        return {tuple(row.split("|")[1:5]) for row in rows}

    then = promises(first_release / "fields.md")
    assert len(then) == 137 and then <= promises(PAGE)


def test_the_first_releases_file_can_be_added_to(write, first_release):
    path = first_release / "night.sqlite"
    before = query(path, "SELECT candid, mine FROM alerts")
    for table in ("alerts", "runs", "models", "inputs"):  # as a user or a later release may
        query(path, f"ALTER TABLE {table} ADD COLUMN note TEXT")
    write(path, "--resume")
    assert query(path, "SELECT candid, mine FROM alerts WHERE run = 1") == before
    assert len(rows_of(path)) >= 120


def test_a_newer_format_is_refused_by_name(starling, write, first_release):
    path = first_release / "night.sqlite"
    query(path, "PRAGMA user_version = 2")
    before = path.read_bytes()
    for done in (write(path, code=1), starling("compare", path, path, code=1)):
        assert "format version 2" in done.stderr
    assert path.read_bytes() == before


def test_text_from_a_packet_stays_text(write, tmp_path):
    names = ["=1+1", 'a,"b"\nc', "x'); DROP TABLE alerts; --", "星", "caf~"]
    source = tmp_path / "odd.avro"
    alerts = [packets.alert(i + 1, [packets.point(0, 19)], name) for i, name in enumerate(names)]
    with source.open("wb") as file:
        fastavro.writer(file, packets.SCHEMA, alerts)
    source.write_bytes(source.read_bytes().replace(b"caf~", b"caf\xe9"))
    for extension in FORMATS:
        write(tmp_path / f"odd.{extension}", source=source)
        first = "'=1+1" if extension == "csv" else "=1+1"
        found = [row["object_id"] for row in rows_of(tmp_path / f"odd.{extension}")]
        assert found == [first, *names[1:-1], "caf?"]
