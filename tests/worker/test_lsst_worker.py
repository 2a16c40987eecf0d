"""The worker in the place of BOOM's LSST enrichment worker."""

import gzip
import importlib
import json
import random
import re
import signal
import time

import pytest
from deployment import published_records
from histories import detection
from ingest import candids
from ingest_lsst import ingest_lsst
from rubin_packets import alert, assert_booms_properties, jd_of, mag_of, point
from waiting import wait_for

CURVE = [point(0, 2000.0), point(1, 4000.0)]
OUTSIDE = {"dec": -80.0}


@pytest.fixture
def lsst(boom):
    boom.use_lsst()
    return boom


def source(score, distance, mag=20.0):
    return {"score": score, "distance_arcsec": distance, "mag_white": mag}


def test_real_alerts_get_the_references_properties_and_topics(lsst, babamul, shared, monkeypatch):
    folder = shared / "rubin" / "alerts"
    monkeypatch.syspath_prepend(shared / "tools")
    monkeypatch.setattr("sys.dont_write_bytecode", True)
    read_alerts = importlib.import_module("rubin_reference").read_alerts
    footprint = gzip.decompress((folder / "ls_footprint_moc.fits.gz").read_bytes())
    (lsst.folder / "data" / "ls_footprint_moc.fits").write_bytes(footprint)
    rows = [json.loads(line) for line in (folder / "expected.jsonl").open()]
    names = dict.fromkeys(row["file"] for row in rows)
    packets = [packet for name in names for packet in read_alerts(folder / name, folder)]
    pairs = {row["candid"]: (row, packet) for row, packet in zip(rows, packets, strict=True)}
    stored = [ingest_lsst(packet, f"o{candid}") for candid, (_, packet) in pairs.items()]
    lsst.load(stored)
    lsst.drain()

    assert lsst.forwarded() == sorted(pairs) and len(pairs) > 150
    topics = {record["candid"]: record["topic"] for record in published_records(babamul)}
    for one in stored:
        row, document = pairs[one.candid][0], lsst.document(one)
        del row["properties"]["detection_history"]
        assert_booms_properties(document["properties"], row["properties"], (one.candid,))
        assert set(document["properties"]) == set(row["properties"])
        assert "classifications" not in document and "villar_fit" not in document
        assert topics.get(one.candid) == row["babamul_topic"]


def test_star_flags_and_topics(lsst, babamul):
    cases = [
        ({}, [], (False, False), "hostless"),
        (OUTSIDE, [], (None, None), "unknown"),
        (OUTSIDE, [source(0.9, 1.5)], (False, False), "hostless"),
        ({}, [source(0.9, 1.0)], (True, False), "stellar"),
        ({}, [source(0.2, 3.0), source(0.9, 20.0, 15.0)], (False, True), "stellar"),
        ({}, [source(0.5, 0.5, 10.0)], (False, False), "hosted"),
        ({"pixelFlags": True}, [], (False, False), None),
        ({"reliability": -1.0}, [], (False, False), None),
        ({"ssObjectId": 5, "diaObjectId": 0}, [], (False, False), None),
    ]
    stored = [ingest_lsst(alert(i, CURVE, **case[0])) for i, case in enumerate(cases)]
    for one, case in zip(stored, cases, strict=True):
        one.aux["cross_matches"]["LSPSC"] = case[1]
    lsst.load(stored)
    lsst.drain()
    assert lsst.forwarded() == candids(stored)
    topics = {record["candid"]: record["topic"] for record in published_records(babamul)}
    for one, (_, _, flags, category) in zip(stored, cases, strict=True):
        properties = lsst.document(one)["properties"]
        assert (properties["star"], properties["near_brightstar"]) == flags
        assert topics.get(one.candid) == (category and f"babamul.lsst.no-ztf-match.{category}")


def test_a_ztf_match_shows_only_its_public_points(lsst, babamul, read_back):
    public, private = (ingest_lsst(alert(i, CURVE)) for i in range(2))
    public.aux["aliases"]["ZTF"], private.aux["aliases"]["ZTF"] = ["ZTFa"], ["ZTFb"]
    secret = detection(jd_of(-4), 17.0, "g", 2)
    for name, points in {"ZTFa": [detection(jd_of(-5), 19.0), secret], "ZTFb": [secret]}.items():
        match = {"_id": name, "prv_candidates": points, "fp_hists": [], "prv_nondetections": []}
        lsst.db.ZTF_alerts_aux.insert_one(match | {"coordinates": public.aux["coordinates"]})
    lsst.load([public, private])
    lsst.drain()

    assert lsst.document(public)["properties"]["multisurvey_photstats"]["g"]["peak_mag"] == 17
    first, second = sorted(published_records(babamul), key=lambda record: record["candid"])
    assert (first["topic"], first["schema"]["name"]) == (
        "babamul.lsst.ztf-match.hostless",
        "BabamulLsstAlert",
    )
    assert [p["jd"] for p in first["survey_matches"]["ztf"]["prv_candidates"]] == [jd_of(-5)]
    assert first["properties"]["multisurvey_photstats"]["g"]["peak_mag"] == 19
    assert [p["psfFlux"] for p in first["prv_candidates"]] == [2000, 4000]
    assert second["topic"] == "babamul.lsst.no-ztf-match.hostless"
    assert (
        second["survey_matches"]["ztf"]
        is second["properties"]["multisurvey_photstats"]["g"]
        is None
    )

    (row,) = read_back(babamul.messages(second["topic"])[0].value())
    assert (row["survey"], row["candid"]) == ("rubin", private.candid)
    assert row["properties"]["photstats"]["r"]["peak_mag"] == pytest.approx(mag_of(4000))


@pytest.fixture
def read_back(enrich, tmp_path):
    def run(message):
        (tmp_path / "message.avro").write_bytes(message)
        return enrich(tmp_path / "message.avro")

    return run


def test_doctor_notices_the_misspelt_magnitude_and_a_missing_footprint(lsst):
    one = ingest_lsst(alert(0, CURVE))
    one.aux["cross_matches"]["LSPSC"] = [source(0.9, 5.0)]
    lsst.store([one])
    catalogue = {"catalog": "LSPSC", "projection": {"score": 1, "mag_white": 1}}
    lsst.config["crossmatch"] = {"lsst": [catalogue]}
    assert {line.split()[0] for line in lsst.run("doctor").stdout.splitlines()} == {"ok"}
    catalogue["projection"] = {"score": 1, "magwhite": 1}
    assert "near_brightstar is never true" in lsst.run("doctor").stdout
    (lsst.folder / "data" / "ls_footprint_moc.fits").unlink()
    assert "starling.footprint" in lsst.run("doctor", code=1).stdout
    assert "ls_footprint_moc.fits" in lsst.run("worker", "--until-empty", code=1).stderr


def test_shadow_finds_a_difference(lsst):
    stored = [ingest_lsst(alert(i, CURVE)) for i in range(3)]
    lsst.load(stored)
    lsst.drain()
    lsst.db.LSST_alerts.update_one({}, {"$set": {"properties.star": True}})
    report = lsst.run("worker", "--shadow", 3).stdout
    assert re.findall(r"^(\S+) +3 +0 +0 +(\d+) ", report, re.M) == [("star", "1")], report
    assert "would not write: none" in report


def test_50_kills_and_a_restart_of_each_server(lsst, babamul, valkey, mongo):
    chance = random.Random(1)
    lsst.config["starling"] |= {"lease_seconds": 1, "readers": 2}
    lsst.set_batch_size(7)
    night = [ingest_lsst(alert(i, CURVE)) for i in range(1000)]
    for one in night[1::97]:
        one.aux = None
    lsst.store(night)
    lsst.db.client.admin.command("fsync")
    workers, caught_at_work = [lsst.start() for _ in range(3)], 0

    def holds_alerts(worker):
        return bool(lsst.valkey.keys(f"{lsst.queue}:in_flight:*-{worker.process.pid}-*"))

    for kill in range(50):
        lsst.enqueue(night[20 * kill : 20 * kill + 20])
        wait_for(
            lambda: any(map(holds_alerts, workers)) or not lsst.valkey.llen(lsst.queue), "work"
        )
        if server := {10: valkey, 30: mongo}.get(kill):
            server.stop(signal.SIGKILL)
            server.start()
        time.sleep(chance.uniform(0, 0.05) * chance.randrange(2))
        victim = chance.choice(list(filter(holds_alerts, workers)) or workers)
        victim.process.kill()
        victim.process.wait()
        caught_at_work += holds_alerts(victim)
        workers[workers.index(victim)] = lsst.start()
    lsst.drain()
    for worker in workers:
        worker.finish(signal.SIGTERM)

    sound = candids(one for one in night if one.aux)
    assert caught_at_work > 0 and lsst.forwarded() == sound
    assert [int(candid) for candid, _ in lsst.dead_letters()] == candids(night[1::97])
    assert {record["candid"] for record in published_records(babamul)} == set(sound)
