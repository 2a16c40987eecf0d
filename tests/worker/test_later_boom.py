"""The worker on a BOOM of October 2026. The figures are those that BOOM's own tests assert."""

import hashlib
import json
import math

import pytest
from bson import Int64
from deployment import PROPERTIES_ONLY, QUEUE, published_records
from histories import detection, leaves, with_history
from ingest import ingest, read_packets

LATER = ("--boom", "2026-10")
FORCED = {"procstatus": "0", "magzpsci": 26.0, "forcediffimfluxunc": 10.0}
CERES = {"_id": "1", "epoch_jd": 2461200.5, "a": 2.7655526, "e": 0.0796923, "incl": 10.58803}
CERES |= {"node": 80.24863, "peri": 73.29420, "mean_anomaly": 274.41935}


def properties_of(boom, *alerts):
    boom.load(alerts)
    boom.drain(*LATER, *PROPERTIES_ONLY)
    return [boom.document(one)["properties"] for one in alerts]


def in_nanojansky(alert):
    arrays = [alert.aux[name] for name in ("prv_candidates", "prv_nondetections", "fp_hists")]
    for point in [alert.alert["candidate"], *(point for array in arrays for point in array)]:
        for name in {"psfFlux", "psfFluxErr", "apFlux", "apFluxErr"} & set(point):
            point[name] /= 1e6
    return alert


def as_asteroid(alert, jd, mag, **more):
    alert.alert["candidate"] |= {"jd": jd, "magpsf": mag, "sigmapsf": 0.1, "fid": 1, "band": "g"}
    alert.alert["candidate"] |= {"ssnamenr": "1", "ssdistnr": 0.5, "ssmagnr": 18.0} | more
    return with_history(alert, (0, mag))


def test_real_alerts(boom, shared, enrich):
    path = shared / "alerts" / "ztf"
    stored = [ingest(packet, f"ZTF00own{i}") for i, packet in enumerate(read_packets(path))]
    boom.load(list(map(in_nanojansky, stored)))
    assert "as BOOM of 2026-10 does" in boom.drain("--no-classify")
    assert boom.db.ZTF_alerts.count_documents({"villar_fit.A_ZTF_r": {"$gt": 0}}) == 123
    assert boom.db.ZTF_alerts.count_documents({"villar_fit.A_ZTF_r": {"$lt": 18.5}}) == 75

    rows = {row["candid"]: row for row in enrich(path, "--no-classify", "--no-fit", *LATER)}
    for one in stored:
        ours, offered = boom.document(one)["properties"], rows[one.candid]["properties"]
        for group in ("photstats", "detection_history", "episode_history", "variability"):
            assert leaves(ours[group]) == pytest.approx(leaves(offered[group]), rel=1e-4), group

    found = boom.db.ZTF_alerts.find_one({"_id": 2695378462115010012})["properties"]
    for band, peak in {
        "g": (20.801506, 2460420.9637616),
        "r": (17.040075, 2460423.9562384),
    }.items():
        stats = found["photstats"][band]
        assert (stats["peak_mag"], stats["peak_jd"]) == pytest.approx(peak, abs=2e-6)
        assert (stats["nb_data"], stats["rising"], stats["fading"]) == (1, None, None)
    history = {
        "first_activity_jd": 2460420.9637616,
        "last_detection_jd": 2460449.8784606,
        "n_forced_detections": 10,
        "first_pos_jd": 2460423.9562384,
        "first_forced_jd": 2460423.9562384,
        "n_nights": 1,
        "last_nondet_jd": 2460434.9655324,
        "last_nondet_maglim": 20.5077,
        "prediscovery_nondet_jd": 2460420.9637616,
        "prediscovery_nondet_maglim": 19.7873,
    }
    assert {key: found["detection_history"][key] for key in history} == pytest.approx(
        history, abs=1e-4
    )


def test_rates_and_their_windows(boom, alerts):
    line = [(5 - x, y) for x, y in enumerate([2, 4.1, 6, 8.1, 10.2], 1)]
    fading, old = (
        with_history(alerts[0], *line),
        with_history(alerts[1], (40, 17), (9, 18), (0, 19)),
    )
    first, second = (one["photstats"]["g"] for one in properties_of(boom, fading, old))
    rate = [first["fading"][key] for key in ("rate", "rate_error", "red_chi2")]
    assert rate == pytest.approx([2.04, 0.031623, 0.400001], abs=2e-5)
    assert list(first)[-3:] == ["recent", "last_day", "nb_data"]
    recent, last_day = second["recent"], second["last_day"]
    assert (second["peak_mag"], recent["peak_mag"], last_day["peak_mag"]) == (17, 18, 19)
    assert (recent["window_days"], recent["nb_data"], recent["fading"]["red_chi2"]) == (30, 2, None)


def test_episodes(boom, alerts):
    days = [(30, 29, 0), (400, 399, 0), (800, 500, 0)]
    stored = [
        with_history(one, *((d, 19) for d in ago)) for one, ago in zip(alerts, days, strict=False)
    ]
    found = [one["episode_history"] for one in properties_of(boom, *stored)]
    gaps = [(one["n_episodes"], one["prev_gap_days"], one["last_gap_days"]) for one in found]
    assert gaps == [(1, None, None), (2, None, 399), (3, 300, 500)]
    assert found[0]["first_episode_jd"] == found[0]["last_episode_jd"]


def test_histories_over_the_surveys(boom, alerts):
    alert = with_history(alerts[0], (0, 19.0, "r"))
    jd = alert.alert["candidate"]["jd"]
    alert.aux["fp_hists"] = [
        detection(jd - ago, 20.0)
        | FORCED
        | {"forcediffimflux": flux, "snr_psf": 6.0, "psfFlux": flux}
        for ago, flux in ((13.55, 60.0), (5.63, -60.0))
    ]
    limit = {"band": "r", "programid": 1, "diffmaglim": 20.0, "psfFluxErr": 1e9}
    alert.aux["prv_nondetections"] = [limit | {"jd": jd - ago} for ago in (5, 1)]
    alert.aux["aliases"] = {"LSST": ["31"], "DECAM": ["d"]}
    unknown = {"jd": jd - 2.5, "band": "g", "psfFluxErr": 100.0, "diffmaglim": math.nan}
    lsst = {"_id": "31", "prv_candidates": [detection(jd - 2, 22.0)], "fp_hists": [unknown]}
    boom.db.LSST_alerts_aux.insert_one(lsst)
    faint = {
        "jd": jd - 3,
        "band": "i",
        "magap": 25.0,
        "sigmagap": 1.0,
        "snr": 1.0,
        "diffmaglim": 24.0,
    }
    boom.db.DECAM_alerts_aux.insert_one({"_id": "d", "prv_candidates": [], "fp_hists": [faint]})
    (found,) = properties_of(boom, alert)
    own = found["detection_history"]
    assert (own["first_activity_jd"], own["last_detection_jd"]) == (jd - 13.55, jd)
    assert (own["n_forced_detections"], own["n_det"]) == (2, 1)
    first_and_limit = [jd - 2, "LSST", "g", jd - 3, 24.0, "DECAM", "i"]
    assert list(found["multisurvey_detection_history"].values()) == first_and_limit


def test_variability(boom, alerts):
    alert = with_history(alerts[0], (0, 19.0))
    jd, counts = alert.alert["candidate"]["jd"], [10.0, -20.0, 5.0, 25.0]
    point = FORCED | {"band": "g", "programid": 1, "diffmaglim": 20.0, "psfFluxErr": 1.0}
    alert.aux["fp_hists"] = [
        point | {"jd": jd - 4 + i, "forcediffimflux": f} for i, f in enumerate(counts)
    ]
    found = properties_of(boom, alert)[0]["variability"]
    pulls, scale = [0.5, -2.5, 0, 2], 10 ** ((31.4 - 26) / 2.5)
    assert found["r"] is None and found["g"] == pytest.approx(
        {
            "n": 4,
            "chi2red": 10.5 / 3,
            "inv_vonneumannratio": 10.5 * 25 * 3 / (900 + 625 + 400),
            "stetson_j": -math.sqrt(1.25 * 4 / 3),
            "stetson_k": 1.25 / math.sqrt(10.5 / 4),
            "skew": sum(z**3 for z in pulls) * 4 / 6,
            "median_abs_dev": 10 * scale,
        },
        rel=1e-5,
    )


def test_an_asteroids_geometry_and_outburst(boom, alerts):
    boom.db.MPC_orbits.insert_one(CERES)
    (quiet,) = properties_of(boom, as_asteroid(alerts[0], 2461272.5, 18.0))
    seen = quiet["sso"]
    assert (seen["helio_dist"], seen["topo_dist"]) == pytest.approx((2.706853, 3.168905), abs=1e-3)
    assert seen["phase_angle"] == pytest.approx(17.6824, abs=0.01)
    assert quiet["activity"]["outburst"] is None and quiet["rock"]

    (bright,) = properties_of(boom, as_asteroid(alerts[1], 2461272.50001, 17.0))
    outburst = bright["activity"]["outburst"]
    assert [outburst[key] for key in ("d7", "d14", "d30")] == pytest.approx([7.0711] * 3, abs=1e-3)
    assert outburst["points"] == [{"jd": 2461272.5, "sigma": pytest.approx(7.0711, abs=1e-3)}]

    star = as_asteroid(alerts[2], 2461273.5, 14.0, ssdistnr=5.0, ndethist=9)
    (interloper,) = properties_of(boom, star)
    assert not interloper["rock"] and interloper["activity"]["outburst"] is None


def test_the_phase_function(boom, alerts):
    boom.db.MPC_orbits.insert_one(CERES)
    darkening = {1: 0.1740956, 10: 0.6519206, 30: 1.2737341, 90: 3.1380201}
    for one, (angle, mags) in zip(alerts, darkening.items(), strict=False):
        as_asteroid(one, 2461260.5 + angle / 10, 15 + mags)
        one.alert["properties"] = {
            "sso": {"helio_dist": 2.0, "topo_dist": 1.0, "phase_angle": angle}
        }
    boom.store(alerts[:4])
    (found,) = properties_of(boom, as_asteroid(alerts[4], 2461272.5, 17.0))
    sigmas = [point["sigma"] for point in found["activity"]["outburst"]["points"]]
    assert len(sigmas) == 4 and max(sigmas) - min(sigmas) < 1e-3


def test_hosted(boom, alerts):
    alerts[1].aux["host_galaxy"] = {"best_host": None}
    alerts[2].aux["host_galaxy"] = {"best_host": {"objname": "NGC 1"}}
    assert [one["hosted"] for one in properties_of(boom, *alerts[:3])] == [None, False, True]


def test_auto_goes_by_what_boom_stored_and_each_rule_can_be_set(boom, alerts):
    boom.load(alerts[:1])
    assert "2026-08 does, as nothing" in boom.drain(*PROPERTIES_ONLY)
    assert "episode_history" not in boom.document(alerts[0])["properties"]

    alerts[1].alert["properties"] = {"rock": False, "episode_history": {"n_episodes": 1}}
    boom.store(alerts[1:2])
    boom.config["starling"]["boom_rules"] = {"variability": False}
    boom.load(alerts[2:3])
    log = boom.drain(*PROPERTIES_ONLY)
    assert (
        f"2026-10 does, as BOOM wrote properties.episode_history for candid {alerts[1].candid}"
        in log
    )
    properties = boom.document(alerts[2])["properties"]
    assert "episode_history" in properties and "variability" not in properties


@pytest.mark.parametrize("version", ["2026-08", "2026-10"])
def test_a_backfill_keeps_other_fields_and_no_stale_set(boom, alerts, unmarked_models, version):
    boom.db.enrichment_set_counters.insert_one({"_id": "enrichment_set", "next_id": Int64(7)})
    foreign = {
        "classifications": {"applecider_fusion": {"decision_label": "TDE"}},
        "properties": {"best_host": {"z": 0.1}, "sso": {"tail": 1}},
        "gp_fit": {"reduced_chi2": 1.0},
    }
    alerts[0].alert |= foreign | {"enrichment_set": Int64(7)}
    boom.store(alerts[:1])
    boom.enqueue(alerts[:1], f"{QUEUE}_again")
    boom.drain("--backfill", f"{QUEUE}_again", "--boom", version, "--models", unmarked_models)
    stored = boom.document(alerts[0])
    assert (
        leaves(foreign).items() <= leaves(stored).items() and "btsbot" in stored["classifications"]
    )
    assert stored.get("enrichment_set") == {"2026-08": None, "2026-10": 8}[version]
    assert boom.db.enrichment_current.count_documents({}) == 0


def test_the_enrichment_set_has_booms_fingerprint(boom, alerts, unmarked_models):
    for one in alerts[:2]:
        boom.load([one])
        boom.drain(*LATER, "--models", unmarked_models)
    (row,) = boom.db.enrichment_sets.find()
    text = "ztf" + "".join(name + model["sha256"] for name, model in sorted(row["models"].items()))
    text += "".join(f"{name}{version}" for name, version in sorted(row["derivations"].items()))
    assert row["fingerprint"] == hashlib.sha256(text.encode()).hexdigest()
    assert boom.db.enrichment_current.find_one("ztf")["set_id"] == row["_id"]
    assert boom.document(alerts[1])["enrichment_set"] == row["_id"]


def test_a_message_has_its_documents_scale(boom, babamul, alerts):
    old, new = [one for one in alerts if any("psfFlux" in p for p in one.aux["fp_hists"])][:2]
    for one in (old, in_nanojansky(new)):
        for point in one.aux["fp_hists"]:
            point |= {"programid": 1, "procstatus": "0"}
    boom.load([old, new])
    boom.drain("--boom", "2026-08", *PROPERTIES_ONLY)
    sent = {record["candid"]: record["fp_hists"] for record in published_records(babamul)}
    for one in (old, new):
        stored = [point.get("psfFlux") for point in one.aux["fp_hists"]]
        assert [point["psfFlux"] for point in sent[one.candid]] == pytest.approx(stored, rel=1e-5)


def test_doctor_names_the_filters_that_would_match_nothing(boom, alerts):
    boom.store(alerts[:1])
    fields = ["gp_fit.fwhm_r", "properties.episode_history.n_episodes", "properties.rock"]
    for field in fields:
        version = {"fid": "v", "pipeline": json.dumps([{"$match": {field: 1}}])}
        stored = {
            "name": field,
            "survey": "ZTF",
            "active": True,
            "active_fid": "v",
            "fv": [version],
        }
        boom.db.filters.insert_one(stored | {"_id": f"id{len(field)}"})
    for version, named in {"2026-08": fields[:2], "2026-10": fields[:1]}.items():
        found = boom.run("doctor", "--no-classify", "--boom", version).stdout
        assert [field for field in fields if f'"{field}"' in found] == named
        assert "AppleCiDER" in found and "arnett_fit" in found


@pytest.mark.parametrize("rescaled", [False, True])
def test_enrich_reads_a_message_on_either_scale(boom, babamul, alerts, enrich, tmp_path, rescaled):
    alert = max(alerts, key=lambda one: len(one.aux["prv_candidates"]))
    for point in alert.aux["prv_candidates"] + alert.aux["fp_hists"]:
        point["programid"] = 1
    boom.load([in_nanojansky(alert) if rescaled else alert])
    boom.drain("--boom", "2026-08", *PROPERTIES_ONLY)
    (topic,) = babamul.topics()
    (tmp_path / "message.avro").write_bytes(babamul.messages(topic)[0].value())
    (row,) = enrich(tmp_path / "message.avro", "--no-classify")
    stored = boom.document(alert)["properties"]
    assert row["properties"]["detection_history"] == stored["detection_history"]
    for band in "gr":
        peak = stored["photstats"][band]["peak_mag"]
        assert row["properties"]["photstats"][band]["peak_mag"] == pytest.approx(peak, abs=1e-4)
