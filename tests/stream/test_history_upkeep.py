"""A history file over the years: earlier formats, the upgrade, and damaged pages."""

import contextlib
import gzip
import json
import sqlite3
import struct
import subprocess
import time

import pytest
from locations import PROGRAM, ROOT
from packets import FIRST_JD, alert, container, point

QUICK = ["--no-classify", "--device", "cpu"]
PAGE = 4096


def query(path, sql, *values):
    with contextlib.closing(sqlite3.connect(path)) as database, database:
        return database.execute(sql, values).fetchall()


def rows_of(path):
    return query(path, "SELECT object_id, substr(points, 1, 20 * n_points) FROM objects")


def format_of(path):
    return query(path, "PRAGMA user_version")[0][0]


def unpack(version, path):
    """Files that a release wrote. Never write them anew."""
    packed = ROOT / f"tests/stream/format_{version}/history.sqlite.gz"
    path.write_bytes(gzip.decompress(packed.read_bytes()))
    return path


def write(path, *records):
    path.write_bytes(container(records))
    return path


@pytest.fixture
def old(tmp_path):
    return unpack(1, tmp_path / "history.sqlite")


@pytest.fixture
def packet(tmp_path):
    return write(tmp_path / "in.avro", alert(1, [point(0, 19)], "new"))


def test_only_a_run_that_writes_upgrades_the_file(starling, enrich, old, packet):
    before, fit = rows_of(old), ["fit", old, "--device", "cpu", "-o", "-"]
    fits = starling(*fit).stdout
    starling("explain", 1, packet, *QUICK, "--history", old)
    assert format_of(old) == 1
    enrich(packet, "--no-classify", "--history", old)
    assert format_of(old) == 2 and rows_of(old)[:-1] == before
    assert starling(*fit).stdout.startswith(fits)


def test_an_upgrade_that_stops_halfway_changes_nothing(starling, old, packet):
    query(old, "CREATE TABLE places (in_the_way)")  # of its last statement
    before = query(old, "SELECT * FROM objects")
    starling("enrich", packet, *QUICK, "--history", old, "-o", "-", code=1)
    assert format_of(old) == 1 and query(old, "SELECT * FROM objects") == before


def test_a_kill_cannot_spoil_the_upgrade(enrich, packet, tmp_path):
    for round_ in range(8):
        old = unpack(1, tmp_path / f"{round_}.sqlite")
        before, log = rows_of(old), tmp_path / f"{round_}.sqlite-wal"
        command = [PROGRAM, "enrich", packet, *QUICK, "--history", old, "-o", "-"]
        with subprocess.Popen(command, stdout=subprocess.DEVNULL) as run:
            while not log.exists() and run.poll() is None:  # it appears as the file is opened
                time.sleep(1e-4)
            time.sleep(round_ * 2e-4)
            run.kill()
        enrich(packet, "--no-classify", "--history", old)
        assert format_of(old) == 2 and rows_of(old)[:-1] == before


def test_a_faint_flux_is_kept_and_fills_the_gap_that_format_1_left(enrich, tmp_path):
    forced = {"jd": FIRST_JD, "fid": 2, "programid": 1, "procstatus": "0", "magzpsci": 26.4}
    forced |= {"forcediffimflux": -20, "forcediffimfluxunc": 10}
    packet = write(tmp_path / "in.avro", alert(1, [point(1, 19)], forced=[forced]))
    history = tmp_path / "history.sqlite"
    enrich(packet, "--no-classify", "--history", history)
    ((_, points),) = rows_of(history)
    faint = (FIRST_JD, pytest.approx(-2, 1e-5), pytest.approx(1, 1e-5), 1, 1, 1, 2 + 64 + 128)
    assert struct.unpack("<dffBBBB", points[:20]) == faint

    gap = struct.pack("<dffBBBB", FIRST_JD, float("nan"), float("nan"), 1, 1, 1, 2 + 128)
    query(history, "UPDATE objects SET points = ?", gap + points[20:])
    enrich(packet, "--no-classify", "--history", history)
    assert rows_of(history)[0][1] == points


def damaged_history(enrich, tmp_path, victim):
    """Of 200 objects, with zeros over the page that holds the row of one."""
    history = tmp_path / "history.sqlite"
    first = [alert(i, [point(i / 1000, 19)], f"o{i}") for i in range(200)]
    enrich(write(tmp_path / "first.avro", *first), "--no-classify", "--history", history)
    data = bytearray(history.read_bytes())
    page = data.rindex(struct.pack("<d", FIRST_JD + victim / 1000)) // PAGE
    data[page * PAGE : (page + 1) * PAGE] = bytes(PAGE)
    history.write_bytes(data)
    return history


def test_a_damaged_page_costs_only_its_objects(starling, enrich, tmp_path):
    history = damaged_history(enrich, tmp_path, 100)
    later = write(tmp_path / "b.avro", *(alert(i, [point(1, 19)], f"o{i}") for i in range(200)))
    done = starling("enrich", later, *QUICK, "--history", history, "-o", "-", code=3)
    rows = [json.loads(line) for line in done.stdout.splitlines()]
    lost = {row["candid"] for row in rows if "on a damaged page" in str(row["reasons"])}
    assert len(rows) == 200 and 100 in lost and len(lost) < 25
    for row in rows:
        assert row["properties"]["detection_history"]["n_det"] == 2 - (row["candid"] in lost)
    assert done.stderr.count("starling salvage") == 1
    fits = starling("fit", history, "--device", "cpu", "-o", "-", code=3)
    assert len(fits.stdout.splitlines()) == 200 - len(lost) and "starling salvage" in fits.stderr


def test_damage_that_stops_a_run_has_a_remedy_that_works(starling, enrich, packet, tmp_path):
    history = damaged_history(enrich, tmp_path, 199)  # the page that new objects go to
    said = starling("enrich", packet, *QUICK, "--history", history, "-o", "-", code=1).stderr
    assert "`starling salvage FILE -o NEW`" in said
    starling("salvage", history, "-o", tmp_path / "new.sqlite", code=3)
    enrich(packet, "--no-classify", "--history", tmp_path / "new.sqlite")
    assert 175 < len(rows_of(tmp_path / "new.sqlite")) < 201


def test_salvage_needs_no_index(starling, old, tmp_path):
    before, new = rows_of(old), tmp_path / "new.sqlite"
    ((root,),) = query(old, "SELECT rootpage FROM sqlite_master WHERE type = 'index'")
    with old.open("r+b") as file:
        file.seek((root - 1) * PAGE)
        file.write(bytes(PAGE))
    assert "starling salvage" in starling("fit", old, "-o", "-", code=1).stderr
    assert "saved 16 objects" in starling("salvage", old, "-o", new).stderr
    assert rows_of(new) == before


def test_the_second_format_opens_whole(starling, packet, tmp_path):
    """It holds 8 simulated ZTF alerts and 40 of Rubin's."""
    path = unpack(2, tmp_path / "history.sqlite")
    before = rows_of(path)
    assert format_of(path) == 2 and sum(not name.startswith("ZTF") for name, _ in before) == 40
    fits = starling("fit", path, "--device", "cpu", "-o", "-").stdout.splitlines()
    assert sorted(json.loads(line)["object_id"] for line in fits) == sorted(dict(before))
    starling("enrich", packet, *QUICK, "--history", path, "-o", "-")
    assert rows_of(path)[: len(before)] == before
