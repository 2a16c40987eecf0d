"""Result files of every format as rows by column name, read without starling."""

import contextlib
import csv
import json
import re
import sqlite3

from locations import ROOT

FORMATS = ("sqlite", "csv", "jsonl")
PAGE = ROOT / "docs" / "fields.md"


def documented_fields(everything=False):
    """(column, JSON path, type) from the reference page, of the groups that are on by default."""
    page = PAGE.read_text()
    off = [] if everything else re.findall(r"^\| (\w+) \| off \|", page, re.MULTILINE)
    rows = re.findall(r"^\| `(\w+)` \| `([\w.]+)` \| (\w+) \|.*\| (\w*) \|$", page, re.MULTILINE)
    return [row[:3] for row in rows if row[3] not in off]


def query(path, sql):
    with contextlib.closing(sqlite3.connect(path)) as database, database:
        database.row_factory = sqlite3.Row
        return [dict(row) for row in database.execute(sql)]


def json_rows(path):
    def refuse(word):
        raise AssertionError(f"{word} is not JSON")

    return [json.loads(line, parse_constant=refuse) for line in path.read_text().splitlines()]


def _at(row, path):
    for key in path.split("."):
        row = None if row is None else row.get(key)
    return "; ".join(row) or None if isinstance(row, list) else row


def _cell(text, kind):
    return {"b": int, "i": int, "f": float}.get(kind[0], str)(text) if text else None


def rows_of(path):
    """The documented columns of each alert, in the order of their candids."""
    fields = documented_fields()
    if path.suffix == ".sqlite":
        rows = [
            {c: row.get(c) for c, _, _ in fields} for row in query(path, "SELECT * FROM alerts")
        ]
    elif path.suffix == ".csv":
        with path.open(newline="") as file:
            rows = [{c: _cell(row.get(c), k) for c, _, k in fields} for row in csv.DictReader(file)]
    else:
        rows = [{c: _at(row, at) for c, at, _ in fields} for row in json_rows(path)]
    return sorted(rows, key=lambda row: row["candid"])
