"""`compare` and `report` on a result CSV that a spreadsheet has saved again."""

import csv
import re

import pytest


@pytest.fixture(scope="module")
def original(starling, night, tmp_path_factory):
    path = tmp_path_factory.mktemp("results") / "night.csv"
    starling("enrich", night, "--no-classify", "--device", "cpu", "-o", path)
    return path


@pytest.fixture
def resave(original, tmp_path):
    def save(cell=str, encoding="utf-8-sig", **dialect):
        with original.open(newline="") as file:
            rows = [[cell(text) for text in row] for row in csv.reader(file)]
        empty = [""] * len(rows[0])
        with open(tmp_path / "saved.csv", "w", newline="", encoding=encoding) as file:
            csv.writer(file, **dialect).writerows([*rows[:5], empty, *rows[5:], empty])
        return tmp_path / "saved.csv"

    return save


FORMS = {
    "commas": {},
    "tabs": {"delimiter": "\t"},
    "Unicode text": {"delimiter": "\t", "encoding": "utf-16"},
    "capitals": {"cell": lambda v: v.upper() if v in ("candid", "btsbot", "object_id") else v},
    "aligned": {"cell": "{:^12}".format},
    "CR": {"lineterminator": "\r"},
    "decimal commas": {"delimiter": ";", "cell": lambda v: re.sub(r"^(-?\d+)\.(?=\d)", r"\1,", v)},
}


@pytest.mark.parametrize("form", FORMS)
def test_the_rows_are_the_same(starling, original, resave, form):
    saved = resave(**FORMS[form])
    said = starling("compare", original, saved).stdout
    assert said.replace(str(saved), str(original)) == starling("compare", original, original).stdout
    assert "among 120 alerts" in starling("report", saved, "-o", saved.with_suffix(".html")).stderr


@pytest.mark.parametrize(
    ("form", "cause"),
    [
        ({"cell": lambda v: f"{int(v):.5E}" if re.fullmatch(r"\d{16,}", v) else v}, "been rounded"),
        ({"cell": lambda v: re.sub(r"^\d{16,}$", "", v)}, "line 2: no candid"),
        ({"encoding": "utf-16-le"}, "not UTF-8"),
    ],
)
def test_what_cannot_be_read_is_named(starling, original, resave, form, cause):
    assert cause in starling("compare", original, resave(**form), code=1).stderr
