"""What the worker writes to MongoDB."""

import math
import time

import pytest
from bson import Int64
from deployment import FILTER_QUEUE, PROPERTIES_ONLY, QUEUE
from histories import detection, leaves, leaves_of_ztf, with_history
from ingest import ingest, read_packets

SCORES = ["acai_h", "acai_n", "acai_v", "acai_o", "acai_b", "btsbot"]
PARAMETERS = ["A", "beta", "gamma", "t_0", "tau_rise", "tau_fall", "extra_sigma"]
BOOMS_FIT = ["reduced_chi2", *(f"{name}_ZTF_{band}" for name in PARAMETERS for band in "rg")]


def assert_equals_enrich(boom, alerts, rows):
    assert boom.forwarded() == sorted(one.candid for one in alerts)
    for one in alerts:
        stored, row = boom.document(one), rows[one.candid]
        groups = ["properties"]
        if None in row["classifications"].values():
            assert "classifications" not in stored
        else:
            groups.append("classifications")
        if row["villar_fit"]["reduced_chi2"] is None:
            assert all(math.isnan(stored["villar_fit"][key]) for key in BOOMS_FIT)
        else:
            groups.append("villar_fit")
        for group in groups:
            assert leaves(stored[group]) == leaves_of_ztf(row[group]), (one.candid, group)
        forecast = stored["starling"]["forecast"] or {"p_bright": None}
        assert forecast["p_bright"] == pytest.approx(row["forecast"]["p_bright"], abs=1e-4)
        assert stored["starling"]["reasons"] == row["reasons"] or not one.cutouts


@pytest.fixture(scope="module", params=["simulated", "real"])
def reference(request, enrich):
    """Alerts, a folder of models, and the rows that `enrich` gives with the worker's defaults."""
    if request.param == "real":
        shared = request.getfixturevalue("shared")
        path, models = shared / "alerts" / "ztf", shared / "models"
    else:
        path, models = map(request.getfixturevalue, ("night", "unmarked_models"))
    rows = enrich(path, "--models", models, "--objective", "boom", "--edge-stamps", "centre")
    stored = [ingest(packet, f"ZTF00own{i}") for i, packet in enumerate(read_packets(path))]
    assert len(stored) == len(rows) >= 120
    return stored, models, {row["candid"]: row for row in rows}


@pytest.mark.parametrize("store", ["boom", "boom_on_s3"])
def test_alerts_get_the_values_that_enrich_gives(request, store, reference):
    boom = request.getfixturevalue(store)
    alerts, models, rows = reference
    boom.load(alerts)
    log = boom.drain("--models", models)
    assert "choosing cpu, as gpu.enabled is false" in log
    assert_equals_enrich(boom, alerts, rows)


def test_names_and_types_are_booms(boom, alerts, unmarked_models):
    alert = with_history(alerts[0], (1, 20.0), (0, 19.0))
    alert.alert["candidate"] |= {
        "programid": 2,
        "ssnamenr": "433",
        "ssdistnr": 1.5,
        "ssmagnr": -9.0,
    }
    alert.alert |= {"untouched": 7}
    boom.load([alert])
    boom.drain("--models", unmarked_models)

    assert boom.valkey.lrange(FILTER_QUEUE, 0, -1) == [f"2,{alert.candid}".encode()]
    stored = boom.document(alert)
    assert stored["untouched"] == 7 and stored["candidate"] == alert.alert["candidate"]
    assert abs(stored["updated_at"] - (time.time() / 86400 + 2440587.5)) < 0.01
    assert {name: type(score) for name, score in stored["classifications"].items()} == {
        name: float for name in SCORES
    }
    properties = stored["properties"]
    flags = ["rock", "star", "near_brightstar", "stationary"]
    groups = ["photstats", "multisurvey_photstats", "sso", "detection_history", "activity"]
    assert list(properties) == flags + groups
    assert all(type(properties[flag]) is bool for flag in flags)
    assert list(properties["photstats"]) == list("grizyujhk")
    assert properties["photstats"]["r"] is None
    g = properties["photstats"]["g"]
    assert list(g) == ["peak_jd", "peak_mag", "peak_mag_err", "dt", "rising", "fading"]
    assert g["fading"] is None
    rising = g["rising"]
    assert list(rising) == ["rate", "rate_error", "chi2", "dof", "red_chi2", "nb_data", "dt"]
    assert (rising["rate"], rising["dof"], rising["nb_data"], rising["dt"]) == (-1, 0, 2, 1)
    assert math.isnan(rising["red_chi2"])
    assert type(rising["nb_data"]) is int and type(rising["dt"]) is float  # Int64 is a subclass
    assert properties["sso"] == {
        "is_sso": True,
        "designation": "433",
        "separation_arcsec": 1.5,
        "predicted_mag": None,
        "source": "ipac",
    }
    assert all(math.isnan(stored["villar_fit"][key]) for key in BOOMS_FIT)
    assert [line.split(":")[0] for line in stored["starling"]["reasons"]] == ["too_few_points"]


def test_a_missing_cutout_or_feature_costs_one_alerts_scores(boom, alerts, unmarked_models):
    alerts = alerts[:20]
    alerts[3].cutouts = None
    del alerts[4].alert["candidate"]["drb"]
    alerts[5].cutouts["cutoutTemplate"] = b"not gzip"
    alerts[5].alert["classifications"] = {"acai_h": 0.25}
    boom.load(alerts)
    boom.drain("--models", unmarked_models, "--no-fit")

    assert boom.forwarded() == sorted(one.candid for one in alerts)
    stored = [boom.document(one) for one in alerts]
    assert all("properties" in one and "villar_fit" not in one for one in stored)
    assert [i for i, one in enumerate(stored) if len(one.get("classifications", {})) < 6] == [
        3,
        4,
        5,
    ]
    assert stored[5]["classifications"] == {"acai_h": 0.25}
    for i, word in {3: "missing_stamp", 4: "needs drb", 5: "bad_stamp"}.items():
        assert word in " ".join(stored[i]["starling"]["reasons"])


def test_stored_history_is_read_as_boom_reads_it(boom, alerts):
    alert = with_history(alerts[0], (400, 20.0, "g", 3), (2, 18.0), (0, 19.0), (-1, 12.0))
    jd = alert.alert["candidate"]["jd"]
    detections = alert.aux["prv_candidates"]
    detections[0]["snr"] = detections[0].pop("snr_psf")
    detections[1]["psfFlux"] = -1e10
    detections += [
        None,
        {"jd": jd - 3},
        {k: v for k, v in detection(jd - 4, 10.0).items() if k != "snr_psf"},
    ]
    forced = {
        "procstatus": "0",
        "magzpsci": 26.0,
        "forcediffimflux": 1.0,
        "forcediffimfluxunc": 1.0,
    }
    alert.aux["fp_hists"] = [
        detection(jd - 2, 11.0) | forced,
        detection(jd - 5, 11.0) | forced | {"procstatus": "56"},
        detection(jd - 6, 11.0) | forced | {"snr_psf": 2.9},
        detection(jd - 7, 11.0) | forced | {"forcediffimfluxunc": -99999.0},
        detection(jd - 8, 17.5, "i") | forced | {"snr_psf": -3.0},
    ]
    del alert.aux["prv_nondetections"]
    boom.load([alert])
    boom.drain(*PROPERTIES_ONLY)

    properties = boom.document(alert)["properties"]
    g, i = properties["photstats"]["g"], properties["photstats"]["i"]
    assert (g["peak_mag"], g["dt"], g["rising"]["nb_data"], g["fading"]["nb_data"]) == (
        18,
        400,
        2,
        2,
    )
    assert (i["peak_mag"], i["dt"], i["rising"], i["fading"]) == (17.5, 0, None, None)
    history = properties["detection_history"]
    assert (history["n_det"], history["n_neg"], history["last_neg_jd"]) == (3, 1, jd - 2)


def test_lsst_points_join_the_multisurvey_curve_in_time_order(boom, alerts):
    matched, dangling = (with_history(one, (2, 19.5), (0, 19.0)) for one in alerts[:2])
    matched.aux["aliases"]["LSST"], dangling.aux["aliases"]["LSST"] = ["31"], ["32"]
    jd = matched.alert["candidate"]["jd"]
    boom.db.LSST_alerts_aux.insert_one(
        {
            "_id": "31",
            "prv_candidates": [detection(jd - 10, 22.0), detection(jd + 1, 15.0)],
            "fp_hists": [detection(jd - 9, 21.0, "y"), detection(jd - 8, 9.0) | {"snr_psf": 1.0}],
        }
    )
    boom.load([matched, dangling])
    boom.drain(*PROPERTIES_ONLY)

    properties = boom.document(matched)["properties"]
    ztf, both = properties["photstats"], properties["multisurvey_photstats"]
    assert (ztf["g"]["dt"], ztf["y"]) == (2, None)
    assert (both["g"]["dt"], both["g"]["rising"]["nb_data"], both["y"]["peak_mag"]) == (10, 3, 21)
    alone = boom.document(dangling)["properties"]
    assert leaves(alone["photstats"]) == leaves(alone["multisurvey_photstats"])


def test_what_cannot_be_enriched_is_a_dead_letter_and_can_be_replayed(boom, alerts):
    good, unknown, orphan, empty, timeless, refused = alerts = alerts[:6]
    missing_aux = orphan.aux
    unknown.alert = orphan.aux = None
    with_history(empty)
    del timeless.alert["candidate"]["jd"]
    boom.load(alerts)
    boom.valkey.lpush(QUEUE, good.candid, b'12 "\xff\n', "99999999999999999999", "")
    rule = {"$nor": [{"_id": Int64(refused.candid), "properties": {"$exists": True}}]}
    boom.db.command("collMod", "ZTF_alerts", validator=rule)
    boom.drain(*PROPERTIES_ONLY)

    assert boom.forwarded() == [good.candid]
    assert {candid: reason.split(":")[0] for candid, reason in boom.dead_letters()} == {
        str(unknown.candid): "unknown_candid",
        str(orphan.candid): "unknown_object",
        str(empty.candid): "no_photometry",
        str(timeless.candid): "bad_alert",
        str(refused.candid): "write_refused",
        '12 "??': "bad_candid",
        "99999999999999999999": "bad_candid",
        "": "bad_candid",
    }
    assert boom.db.ZTF_alerts.count_documents({"properties": {"$exists": True}}) == 1
    shown = boom.run("queue").stdout
    assert (
        f"8  {QUEUE}:dead" in shown and f"1  {FILTER_QUEUE}" in shown and "no_photometry" in shown
    )

    boom.db.ZTF_alerts_aux.insert_one(missing_aux)
    boom.valkey.lpush(f"{QUEUE}:dead", '{"format":2,"candid":"5"}')
    assert "Replayed 8 dead letters" in boom.run("queue", "--replay").stdout
    assert boom.valkey.lpop(f"{QUEUE}:dead", 9) == [b'{"format":2,"candid":"5"}']
    boom.drain(*PROPERTIES_ONLY)
    assert boom.forwarded() == sorted([good.candid, orphan.candid])
    assert len(boom.dead_letters()) == 7


def test_a_claim_longer_than_luas_stack(boom):
    boom.set_batch_size(12000)
    boom.config["starling"]["readers"] = 1
    boom.valkey.lpush(QUEUE, *range(12000))
    boom.drain(*PROPERTIES_ONLY)
    assert boom.valkey.llen(f"{QUEUE}:dead") == 12000
