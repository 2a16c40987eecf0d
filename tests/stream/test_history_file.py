"""`--history`: what it remembers, and what that does for the fit."""

import contextlib
import gzip
import io
import json
import math
import random
import sqlite3
import statistics
import struct
import subprocess

import fastavro
import numpy as np
import pytest
from hardships import capped
from locations import PROGRAM, ROOT
from packets import FIRST_JD, alert, container, point

QUICK = ["--no-classify", "--device", "cpu"]


@pytest.fixture
def history(tmp_path):
    return tmp_path / "history.sqlite"


@pytest.fixture
def feed(enrich, history, tmp_path):
    """One run over these records."""

    def run(*records, remember=True, **options):
        (tmp_path / "in.avro").write_bytes(container(records))
        flags = ["--history", history] if remember else []
        return enrich(tmp_path / "in.avro", "--no-classify", *flags, **options)

    return run


def query(path, sql, *values):
    with contextlib.closing(sqlite3.connect(path)) as database, database:
        return database.execute(sql, values).fetchall()


def stored(path):
    """Each object's points, read by the documented layout."""
    rows = query(path, "SELECT object_id, substr(points, 1, 20 * n_points) FROM objects")
    return {name: list(struct.iter_unpack("<dffBBBB", points)) for name, points in rows}


def detections(row):
    return row["properties"]["detection_history"]["n_det"]


def test_an_alert_sees_all_that_is_known_up_to_its_time_and_nothing_later(feed):
    feed(alert(1, [point(0, 20), point(1, 19)]), alert(2, [point(60, 15), point(61, 16)]))
    between = alert(3, [point(40, 18)])
    (row,) = feed(between)
    (alone,) = feed(alert(3, [point(0, 20), point(1, 19), point(40, 18)]), remember=False)
    assert detections(row) == 3 and row == alone


def test_a_stored_point_beats_a_later_copy(feed, history):
    first, second = alert(1, [point(0, 19)]), alert(2, [point(0, 12), point(1, 20, isdiffpos="f")])
    for runs in ([[first, second]], [[first], [second]]):
        history.unlink(missing_ok=True)
        rows = [feed(*records) for records in runs][-1]
        assert rows[-1]["properties"]["photstats"]["g"]["peak_mag"] == 19
        err = pytest.approx(0.05)
        assert stored(history)["ZTF99aaaaaaa"] == [
            (FIRST_JD, 19, err, 0, 0, 1, 0),
            (FIRST_JD + 1, 20, err, 0, 0, 1, 128),
        ]


def test_reading_a_night_twice_changes_nothing(enrich, night, history):
    first = enrich(night, "--no-classify", "--history", history)
    before = history.read_bytes()
    assert enrich(night, "--no-classify", "--history", history) == first
    assert history.read_bytes() == before
    assert stored(history).keys() == {row["object_id"] for row in first}


def test_processes_share_one_file(history, tmp_path):
    objects, runs = 5000, []  # more than wait in memory at once
    for day in range(3):
        records = [alert(i, [point(day, 19)], f"ZTF99o{i}") for i in range(objects)]
        (tmp_path / f"{day}.avro").write_bytes(container(records))
    for day in range(3):
        output = ["--no-fit", "--history", history, "-o", tmp_path / f"{day}.sqlite"]
        runs.append(
            subprocess.Popen([PROGRAM, "enrich", tmp_path / f"{day}.avro", *QUICK, *output])
        )
    assert [run.wait(120) for run in runs] == [0, 0, 0]
    days = [[values[0] - FIRST_JD for values in points] for points in stored(history).values()]
    assert days == [[0, 1, 2]] * objects


def test_no_result_is_stored_ahead_of_its_points(history, tmp_path):
    records = [alert(i, [point(0, 19)], f"ZTF99o{i}") for i in range(3000)]
    (tmp_path / "in.avro").write_bytes(container(records))
    command = [PROGRAM, "enrich", tmp_path / "in.avro", *QUICK, "--history", history, "-o", "-"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as run:
        seen = {json.loads(run.stdout.readline())["object_id"] for _ in range(500)}
        run.kill()
    assert seen <= stored(history).keys()


def supernova(tau_fall, seed):
    """Alerts of 120 days, in g and r every other night, each with the last 30 days' detections."""
    noise, points, alerts = random.Random(seed), [], []
    for day in range(0, 121, 2):
        for fid in (1, 2):
            t = day - 8
            flux = 300 * (1 - 0.004 * min(t, 20)) / (1 + math.exp(-t / 2.5))
            flux *= math.exp(-max(t - 20, 0) / (tau_fall * (0.8 if fid == 1 else 1)))
            error = math.hypot(4.6, 0.02 * flux)  # microjansky: a limit of 20.5 at 5 sigma
            flux = noise.gauss(flux, error)
            if flux > 5 * error:
                mag, mag_err = 23.9 - 2.5 * math.log10(flux), 1.0857 * error / flux
                points.append(point(day + 0.1 * fid, mag, fid, mag_err))
                recent = [p for p in points if p["jd"] >= points[-1]["jd"] - 30]
                alerts.append(alert(1000 * seed + len(points), recent, f"ZTF99s{seed}"))
    return alerts


def test_a_supernova_s_fall_time_is_recovered_only_with_its_history(feed):
    sequences = [supernova(60, seed) for seed in range(9)]
    lasts = [alerts[-1] for alerts in sequences]
    assert all(last["candidate"]["jd"] > FIRST_JD + 120 for last in lasts)
    feed(*(record for alerts in sequences for record in alerts[:-1:10]))

    def errors(remember):
        rows = feed(*lasts, remember=remember)
        return [abs(row["villar_fit"]["tau_fall_ZTF_r"] / 60 - 1) for row in rows]

    assert all(error < 0.1 for error in errors(remember=True))
    assert statistics.median(errors(remember=False)) > 0.1


def records_of(shared, object_id):
    """The object's real alerts in time order, each with its schema."""
    found = {}
    for path in (shared / "alerts/ztf").rglob(f"{object_id}/*.avro"):
        reader = fastavro.reader(io.BytesIO(path.read_bytes()))
        for record in reader:
            found[record["candidate"]["jd"]] = (record, reader.writer_schema)
    return [found[jd] for jd in sorted(found)]


@pytest.mark.parametrize("object_id", ["ZTF20aaelulu", "ZTF21abiuvdk"])
def test_a_real_sequence_gives_the_fit_of_its_merged_photometry(
    shared, starling, enrich, history, tmp_path, object_id
):
    sequence, merged = records_of(shared, object_id), {}
    for record, schema in sequence:
        (tmp_path / "in.avro").write_bytes(container([record], schema))
        (last,) = enrich(tmp_path / "in.avro", "--no-classify", "--history", history)
        assert not record.get("fp_hists")
        for p in [*(record["prv_candidates"] or []), record["candidate"]]:
            if p["magpsf"] is not None and p["fid"] != 3:
                merged.setdefault(p["jd"], f"{' gr'[p['fid']]},{p['magpsf']},{p['sigmapsf']}")
    lines = [f"{object_id},{jd},{rest}\n" for jd, rest in merged.items()]
    (tmp_path / "merged.csv").write_text("".join(["object_id,jd,band,mag,mag_err\n", *lines]))

    def fit(path):
        return json.loads(starling("fit", path, "--device", "cpu", "-o", "-").stdout)["villar_fit"]

    assert len(sequence) > 10 and last["villar_fit"]["tau_fall_ZTF_r"] > 0
    assert last["villar_fit"] == fit(history)
    without_limits = last["villar_fit"] | {"breaks_limits": False}
    assert without_limits == fit(tmp_path / "merged.csv")
    (alone,) = enrich(tmp_path / "in.avro", "--no-classify")
    assert detections(alone) < detections(last)


def test_the_first_releases_file_opens_whole_and_can_be_added_to(starling, feed, history):
    """Two simulated nights, 25 days apart, in format 1. Never write the file anew."""
    packed = ROOT / "tests/stream/format_1/history.sqlite.gz"
    history.write_bytes(gzip.decompress(packed.read_bytes()))
    before = stored(history)
    assert (len(before), sum(map(len, before.values()))) == (16, 1037)
    said = starling("fit", history, "--device", "cpu", "-o", "-").stderr
    assert "fitted 8 of 16 light curves (336 points)" in said

    name = "ZTF99hmynfpt"
    detections = [jd for jd, _, _, _, origin, _, _ in before[name] if origin == 0]
    (row,) = feed(alert(1, [point(before[name][-1][0] + 1 - FIRST_JD, 21)], name))
    assert row["properties"]["detection_history"]["n_det"] == len(detections) + 1 > 10
    after = stored(history)
    assert repr(after) == repr(before | {name: [*before[name], after[name][-1]]})  # they hold NaN


def test_other_files_are_refused_and_left_alone(starling, feed, history, night, tmp_path):
    def refusal(path):
        before = path.read_bytes()
        done = starling("enrich", night, *QUICK, "--history", path, "-o", "-", code=1)
        assert path.read_bytes() == before
        return done.stderr

    (tmp_path / "notes.txt").write_text("mine\n" * 200)
    query(tmp_path / "mine.sqlite", "CREATE TABLE objects (x)")
    starling("enrich", night, *QUICK, "--no-fit", "-o", tmp_path / "results.sqlite")
    for name in ("notes.txt", "mine.sqlite", "results.sqlite"):
        assert "is not a starling history file" in refusal(tmp_path / name)
    feed(alert(1, [point(0, 19)]))
    assert (
        "not a starling result" in starling("enrich", night, *QUICK, "-o", history, code=1).stderr
    )
    query(history, "PRAGMA user_version = 3")
    assert "history format version 3, from a newer starling" in refusal(history)


def test_a_reader_does_not_hold_up_a_run(feed, history):
    feed(alert(1, [point(0, 19)]))
    with contextlib.closing(sqlite3.connect(history)) as reader:
        reader.execute("BEGIN")
        reader.execute("SELECT * FROM objects").fetchall()
        (row,) = feed(alert(2, [point(1, 19)]), timeout=30)
    assert detections(row) == len(stored(history)["ZTF99aaaaaaa"]) == 2


def history_faults(row):
    return [reason for reason in row["reasons"] if reason.startswith("bad_history: ")]


@pytest.mark.parametrize("damage", ["points = x'00'", f"points = x'{'ff' * 20}'", "n_points = 'x'"])
def test_a_damaged_row_costs_only_its_own_object(starling, feed, history, tmp_path, damage):
    feed(alert(1, [point(0, 19)], "bad"), alert(2, [point(0, 19)], "good"))
    query(history, f"UPDATE objects SET {damage} WHERE object_id = 'bad'")
    before = query(history, "SELECT * FROM objects WHERE object_id = 'bad'")
    later = [point(1, 19), point(2, 19)]
    bad, good = feed(alert(3, later, "bad"), alert(4, later, "good"), code=3)
    assert (detections(bad), detections(good)) == (2, 3)
    assert "damaged" in history_faults(bad)[0] and not history_faults(good)
    assert query(history, "SELECT * FROM objects WHERE object_id = 'bad'") == before

    fitted = starling("fit", history, "--device", "cpu", "-o", "-", code=3)
    assert json.loads(fitted.stdout)["object_id"] == "good"
    explained = starling("explain", 3, tmp_path / "in.avro", *QUICK, "--history", history, code=3)
    for done in (fitted, explained):
        assert "history.sqlite: bad: its stored points are damaged" in done.stderr


def test_an_object_over_the_limit_costs_only_its_own_alerts(starling, feed, history, tmp_path):
    limit = 1_000_000
    feed(alert(1, [point(0, 19)], "busy"))
    points = np.zeros(limit, "<f8,<f4,<f4,u1,u1,u1,u1")
    points[:] = (0, 19, 0.1, 2, 0, 1, 0)
    points["f0"] = FIRST_JD - np.arange(limit)[::-1] / 1000
    query(history, "UPDATE objects SET points = ?, n_points = ?", points.tobytes(), limit)
    caps = {"preexec_fn": capped(mebibytes=512), "code": 3}

    passes, refused, other = feed(
        *(
            alert(2 + day, [point(1 + day, 19)], name)
            for day, name in enumerate(["busy"] * 2 + ["a"])
        ),
        **caps,
    )
    assert detections(passes) == limit + 1 and not history_faults(passes) + history_faults(other)
    (again,) = feed(alert(3, [point(2, 19)], "busy"), **caps)
    assert again == refused and detections(refused) == 1
    assert f"over the limit of {limit}" in history_faults(refused)[0]
    said = starling("fit", history, "--device", "cpu", "-o", "-", **caps).stderr
    assert f"busy: its stored points are over the limit of {limit}" in said
