"""The public Kafka stream, decoded with fastavro."""

import math
import signal

import pytest
from admin_broker import admin_broker
from deployment import FILTER_QUEUE, PROPERTIES_ONLY, published_records
from histories import detection, leaves, with_history
from ingest import CANDIDATE_FIELDS, f32
from waiting import wait_for

NO_STAR = {"sgscore1": 0.6, "sgscore2": 0.6, "sgscore3": -999.0, "neargaiabright": -999.0}
NO_STAR |= {"distpsnr1": 25.0, "distpsnr2": 25.0}
PRODUCE = 0
TIMED_OUT, TOO_LARGE, NOT_AUTHORISED, ALREADY_EXISTS = 7, 10, 29, 36


def publish(boom, kafka, alerts):
    boom.load(alerts)
    boom.drain(*PROPERTIES_ONLY)
    assert boom.forwarded() == sorted(one.candid for one in alerts)
    records = published_records(kafka)
    assert len({record["candid"] for record in records}) == len(records)
    return {record["candid"]: record for record in records}


def test_which_alerts_go_to_which_topic(boom, babamul, alerts):
    cases = [
        ({}, "hostless"),
        ({"sgscore2": 0.5}, "hosted"),
        ({"sgscore3": 0.0}, "hosted"),
        ({"sgscore1": 0.9, "distpsnr1": 1.0, "sgscore2": 0.1}, "stellar"),
        ({"neargaiabright": 5.0, "maggaiabright": 9.0}, "stellar"),
        ({"drb": float(f32(0.2))}, "hostless"),
        ({"drb": 0.19}, None),
        ({"drb": None}, None),
        ({"programid": 2}, None),
        ({"ssdistnr": 1.0, "ssmagnr": 18.0}, None),
        ({"pid": None}, None),  # the schema requires it
    ]
    alerts = alerts[: len(cases)]
    for alert, (change, _) in zip(alerts, cases, strict=True):
        alert.alert["candidate"] |= NO_STAR | change
    records = publish(boom, babamul, alerts)
    assert [records.get(one.candid, {}).get("topic") for one in alerts] == [
        category and f"babamul.ztf.no-lsst-match.{category}" for _, category in cases
    ]


def test_a_record_holds_what_is_stored(boom, babamul, alerts):
    alerts = alerts[:40]
    for one in alerts:
        for point in one.aux["prv_candidates"] + one.aux["prv_nondetections"] + one.aux["fp_hists"]:
            point["programid"] = 1
    records = publish(boom, babamul, alerts)
    assert any(record["fp_hists"] and record["prv_nondetections"] for record in records.values())

    for one in alerts:
        record = records[one.candid]
        assert record["objectId"] == one.alert["objectId"]
        assert list(record["candidate"]) == CANDIDATE_FIELDS
        assert record["candidate"] == dict.fromkeys(CANDIDATE_FIELDS) | one.alert["candidate"]
        for array, keys in {
            "prv_candidates": ["jd", "psfFlux", "psfFluxErr", "band", "ra", "dec"],
            "prv_nondetections": ["jd", "psfFluxErr", "band"],
        }.items():
            assert record[array] == [{key: point[key] for key in keys} for point in one.aux[array]]
        forced = [point for point in one.aux["fp_hists"] if point["procstatus"] == "0"]
        assert record["fp_hists"] == [
            pytest.approx({key: point.get(key) for key in ["jd", "psfFlux", "psfFluxErr", "band"]})
            for point in forced
        ]
        sent, stored = leaves(record["properties"]), leaves(boom.document(one)["properties"])
        assert sent.items() <= stored.items()
        newer = {"chi2", "dof", "detection_history", "activity"}
        assert all(newer & set(path.split(".")) for path in stored.keys() - sent.keys())
        assert record["survey_matches"] == {"ztf": None, "lsst": None}

    schema = record["schema"]
    assert schema["name"] == "BabamulZtfAlert"
    assert [field["name"] for field in schema["fields"]] == list(record)[:-2]
    assert list(record)[:3] == ["candid", "objectId", "candidate"]


def test_nothing_reveals_a_point_that_is_not_public(boom, babamul, alerts):
    public = with_history(alerts[0], (0, 19.0))
    twin = public.renumbered(public.candid + 1, "ZTF00twin")
    jd = public.alert["candidate"]["jd"]
    forced = {
        "procstatus": "0",
        "magzpsci": 26.0,
        "forcediffimflux": 9.0,
        "forcediffimfluxunc": 1.0,
    }
    unlabelled = {k: v for k, v in detection(jd - 3, 17.2).items() if k != "programid"}
    twin.aux |= {
        "prv_candidates": [unlabelled, detection(jd - 2, 17.0, "g", 2), detection(jd, 19.0)],
        "fp_hists": [
            detection(jd - 1, 17.5, "r", 3) | forced,
            detection(jd - 4, 18.0, "i", 257) | forced,
        ],
        "prv_nondetections": [*twin.aux["prv_nondetections"], detection(jd - 5, 0.0, "g", 2)],
    }
    records = publish(boom, babamul, [public, twin])

    def without_names(record):
        return leaves(record | {"candid": 0, "objectId": "", "candidate": None})

    assert without_names(records[twin.candid]) == without_names(records[public.candid])
    assert not records[twin.candid]["properties"]["stationary"]
    stored = boom.document(twin)["properties"]
    assert stored["stationary"] and stored["photstats"]["g"]["peak_mag"] == 17


def test_an_lsst_match(boom, babamul, alerts):
    alert = with_history(alerts[0], (1, 20.0), (0, 19.0))
    alert.alert["candidate"] |= NO_STAR
    alert.aux["aliases"]["LSST"] = ["31"]
    jd = alert.alert["candidate"]["jd"]
    boom.db.LSST_alerts_aux.insert_one(
        {
            "_id": "31",
            "coordinates": {"radec_geojson": {"type": "Point", "coordinates": [-30.0, 2.0]}},
            "prv_candidates": [detection(jd - 10, 22.0, "u")],
            "fp_hists": [{"jd": jd + 1, "band": "z", "psfFluxErr": 3.0}],
        }
    )
    record = publish(boom, babamul, [alert])[alert.candid]
    assert record["topic"] == "babamul.ztf.lsst-match.hostless"
    point = {"jd": jd - 10, "psfFlux": 1e10, "psfFluxErr": 1e9, "band": "u", "ra": 1.0, "dec": 2.0}
    assert record["survey_matches"]["lsst"] == {
        "objectId": "31",
        "ra": 150.0,
        "dec": 2.0,
        "prv_candidates": [point],
        "prv_nondetections": [],
        "fp_hists": [{"jd": jd + 1, "psfFlux": None, "psfFluxErr": 3.0, "band": "z"}],
    }
    assert record["properties"]["multisurvey_photstats"]["u"]["peak_mag"] == 22
    assert math.isnan(record["properties"]["photstats"]["g"]["rising"]["red_chi2"])


def test_undelivered_messages_are_sent_again_before_anything_is_forwarded(boom, babamul, alerts):
    boom.load(alerts[:20])
    babamul.command("down")
    worker = boom.start(*PROPERTIES_ONLY)
    worker.wait_to_say("kafka_produce failed")
    assert boom.forwarded() == boom.dead_letters() == []
    babamul.command(f"fail {PRODUCE} {NOT_AUTHORISED} 1")
    babamul.command("up")
    wait_for(lambda: boom.valkey.llen(FILTER_QUEUE) == 20, "recovery")
    worker.finish(signal.SIGTERM)
    assert sorted(record["candid"] for record in published_records(babamul)) == boom.forwarded()


def test_a_message_too_large_for_kafka_holds_nothing_up(boom, babamul, alerts):
    with_history(alerts[0], *[(ago / 10, 19.0) for ago in range(30000, -1, -1)])
    babamul.command(f"fail {PRODUCE} {TOO_LARGE} 1")  # as for a batch of sound messages
    assert list(publish(boom, babamul, alerts[:2])) == [alerts[1].candid]
    assert boom.document(alerts[0])["properties"]["detection_history"]["n_det"] == 30001


def test_a_topic_gets_booms_partitions_and_retention_even_if_it_exists(boom, alerts):
    alerts[0].alert["candidate"] |= NO_STAR
    boom.load(alerts[:1])
    with admin_broker([TIMED_OUT, ALREADY_EXISTS]) as (address, heard):
        boom.use_babamul(address)
        boom.config["babamul"]["retention_days"] = 30
        boom.environment["KAFKA_NUM_PARTITIONS"] = "4"
        worker = boom.start(*PROPERTIES_ONLY)
        wait_for(lambda: len(heard) >= 3 or "cannot set" in worker.log, "the set-up")
    topic = "babamul.ztf.no-lsst-match.hostless"
    retention = [("retention.ms", 0, "2592000000"), ("cleanup.policy", 0, "delete")]
    assert heard[:3] == [(topic, 4, 1), (topic, 4, 1), (topic, retention)], worker.log
