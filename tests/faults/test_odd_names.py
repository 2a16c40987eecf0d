"""Object ids, designations and file names stay text from a packet to every output."""

import json
import sqlite3
import unicodedata
from contextlib import closing
from xml.etree import ElementTree

import long_inputs
import pytest
from packets import alert, container, point

NAMES = [
    "=cmd|' /C calc'!A0",
    "'=1",
    "@a; +1",
    '"a",\r\n"b"',
    " padded ",
    "#1",
    "{brace",
    "</script>]]>&",
    "../../x",
    ".",
    "x'); DROP TABLE objects; --",
    "%s%n\\",
    "\x1b[2J\x9b2J\x7f",
    "星" * 21,
]
ENGINE = ("--no-classify", "--device", "cpu")


@pytest.fixture(scope="module")
def folder(starling, tmp_path_factory):
    folder = tmp_path_factory.mktemp("names")
    points = [*long_inputs.history(12)[:-1]]
    alerts = [
        alert(i, [*points, point(100, 20, ssnamenr=name)], name) for i, name in enumerate(NAMES, 1)
    ]
    (folder / "a.avro").write_bytes(container(alerts))
    for name in ("a.sqlite", "a.csv", "a.jsonl"):
        starling("enrich", "a.avro", *ENGINE, "--history", "history.db", "-o", name, cwd=folder)
    return folder


def controls(text):
    return {c for c in text if unicodedata.category(c) == "Cc" or c == "\ufffd"} - {"\n"}


def test_every_format_reads_back_as_it_was_written(starling, folder):
    with closing(sqlite3.connect(folder / "a.sqlite")) as results:
        stored = results.execute("SELECT object_id, sso_designation FROM alerts").fetchall()
    assert stored == [(name, name) for name in NAMES]
    for name in ("a.csv", "a.jsonl"):
        said = starling("compare", "a.sqlite", name, cwd=folder).stdout
        assert f"{len(NAMES)} alerts in both" in said and "object_id" not in said
        assert "sso_designation" not in said
        before = (folder / name).read_bytes()
        starling("enrich", "a.avro", *ENGINE, "-o", name, "--resume", cwd=folder)
        assert (folder / name).read_bytes() == before


def test_a_history_gives_each_object_one_fit_and_one_plot(starling, folder):
    done = starling("fit", "history.db", "--device", "cpu", "-o", "-", "--plot", "p", cwd=folder)
    assert [json.loads(line)["object_id"] for line in done.stdout.splitlines()] == sorted(NAMES)
    plots = list((folder / "p").iterdir())
    assert len(plots) == len(NAMES) and not any(plot.name[0] in ".-" for plot in plots)
    titles = {ElementTree.parse(plot).find(".//*[@class='title']").text for plot in plots}
    assert titles >= {name for name in NAMES if not controls(name)}


def test_nothing_steers_the_terminal(starling, folder, generated_models):
    name = "\x1b[2J\x9b2J\nstarling: \udce9"
    (folder / name).write_bytes((folder / "a.csv").read_bytes())
    (folder / f"{name}-models").symlink_to(generated_models)
    for done in (
        starling("models", "list", "--models", f"{name}-models", "--device", "cpu", cwd=folder),
        starling("explain", NAMES.index("\x1b[2J\x9b2J\x7f") + 1, "a.avro", *ENGINE, cwd=folder),
        starling("compare", name, "a.csv", cwd=folder),
        starling("fit", name + "-absent", cwd=folder, code=1),
    ):
        said = done.stdout + done.stderr
        assert "?[2J??2J?" in said and not controls(said)


def test_files_whose_names_are_not_utf8_stay_apart(starling, tmp_path):
    text = long_inputs.table(20).replace("object_id", "note")
    for name in ("caf\udce9.csv", "caf\udce8.csv"):
        (tmp_path / name).write_text(text)
    done = starling("fit", *tmp_path.iterdir(), "--device", "cpu", "-o", "-")
    assert [json.loads(row)["object_id"] for row in done.stdout.splitlines()] == ["caf?", "caf?-2"]
