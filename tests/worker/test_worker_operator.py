"""Start-up, --shadow, --backfill, metrics and `doctor`."""

import re
import signal
import socket

from deployment import FILTER_QUEUE, PROPERTIES_ONLY, QUEUE, published_records
from servers import HOST
from waiting import wait_for

BACKFILL = f"{QUEUE}_reprocess"


def test_untrained_weights_and_a_missing_gpu_are_refused_before_any_work(
    boom, alerts, generated_models
):
    boom.load(alerts[:1])
    assert "untrained" in boom.run("worker", "--models", generated_models, code=1).stderr
    boom.environment |= {"CUDA_VISIBLE_DEVICES": "", "BOOM_GPU__ENABLED": "true"}
    boom.config["gpu"] = {"enabled": False, "device_ids": [1, 0]}
    log = boom.run("worker", "--no-classify", code=1).stderr
    assert "choosing cuda:1,0, as gpu.enabled is true" in log and "device: cpu" not in log
    found = boom.run("doctor", "--no-classify", code=1).stdout
    assert "FAILED   device" in found and "FAILED   models" not in found
    assert boom.valkey.keys() == [QUEUE.encode()]

    log = boom.drain("--device", "auto", *PROPERTIES_ONLY)
    assert log.count("device: cpu") == 1 and len(boom.forwarded()) == 1


def test_doctor(boom_on_s3, babamul, alerts, unmarked_models, generated_models):
    boom = boom_on_s3
    boom.store(alerts[:1])
    found = boom.run("doctor", "--models", unmarked_models).stdout
    parts = ["config", "queue", "database", "boom", "cutouts", "cache", "babamul"]
    parts += ["models", "device"]
    assert [line.split()[:2] for line in found.splitlines()] == [["ok", part] for part in parts]
    assert boom.document(alerts[0]) == alerts[0].alert and boom.valkey.dbsize() == 0

    babamul.command("down")
    found = boom.run("doctor", "--models", generated_models, code=1).stdout
    assert re.findall(r"FAILED +(\w+)", found) == ["babamul", "models"] and "untrained" in found
    assert "no-such.yaml" in boom.run("doctor", "--config", "no-such.yaml", code=1).stdout


def test_backfill_yields_to_the_live_queue_and_writes_mongodb_only(boom, babamul, alerts):
    boom.store(alerts[:11])
    boom.enqueue(alerts[:10], BACKFILL)
    boom.valkey.lpush(BACKFILL, 5)
    boom.enqueue(alerts[10:11])
    boom.valkey.config_resetstat()
    worker = boom.start("--backfill", BACKFILL, "--until-empty", *PROPERTIES_ONLY)
    wait_for(
        lambda: boom.valkey.info("commandstats").get("cmdstat_exists", {}).get("calls", 0) > 3,
        "polls",
    )
    assert boom.valkey.llen(BACKFILL) == 11

    boom.valkey.delete(QUEUE)
    worker.finish()
    assert boom.db.ZTF_alerts.count_documents({"properties": {"$exists": True}}) == 10
    assert boom.forwarded() == published_records(babamul) == []
    assert "unknown_candid" in boom.run("queue", "--queue", BACKFILL).stdout
    for queue in (QUEUE, FILTER_QUEUE):
        boom.run("worker", "--backfill", queue, *PROPERTIES_ONLY, code=2)


def test_the_longest_name_of_a_queue(boom, alerts):
    longest = "q" * 200
    boom.store(alerts[:1])
    boom.enqueue(alerts[:1], longest)
    assert "1 backfilled" in boom.drain("--backfill", longest, *PROPERTIES_ONLY)
    assert boom.valkey.keys() == []
    for name in (longest + "q", "", "two\nlines"):
        assert "1 to 200 bytes" in boom.run("queue", "--queue", name, code=2).stderr


def test_shadow_reports_differences_and_writes_nothing(boom_on_s3, cache, alerts, unmarked_models):
    boom, collection = boom_on_s3, boom_on_s3.db.ZTF_alerts
    alerts = sorted(alerts[:12], key=lambda one: one.candid)
    boom.store(alerts)
    assert "has been enriched" in boom.run("worker", "--shadow", 5, *PROPERTIES_ONLY, code=1).stderr
    boom.enqueue(alerts[:11])
    boom.drain("--models", unmarked_models)
    shadow = ("worker", "--shadow", 10, "--boom", "2026-08", "--models", unmarked_models)
    report = boom.run(*shadow).stdout
    assert "10 alerts in both" in report and "would not write: none" in report
    assert re.findall(r"^(\w+) +10 +0 +0 +(\d+) ", report, re.M)[::5] == [
        ("acai_h", "0"),
        ("btsbot", "0"),
    ]
    assert len(re.findall(r"^\S+ +\d+ +\d+ +\d+ +\d+ ", report, re.M)) == 6

    as_boom = {"starling": 1, "villar_fit": 1, "properties.detection_history": 1}
    collection.update_many({}, {"$unset": as_boom})
    changed = alerts[10]
    flipped = not boom.document(changed)["properties"]["star"]
    other = {"classifications.btsbot": 2.0, "properties.star": flipped, "enrichment_set": 3}
    other |= {"properties.sso.helio_dist": None, "properties.odd\x1b[2J": 1}
    collection.update_one({"_id": changed.candid}, {"$set": other})
    cache.client().flushall()
    boom.valkey.flushall()
    before = list(collection.find_raw_batches())
    report = boom.run(*shadow).stdout

    for name in ("btsbot", "star"):
        assert re.search(rf"^{name} +10 +0 +0 +1 ", report, re.M), report
    assert len(re.findall(r"^\S+ +\d+ +\d+ +\d+ +\d+ ", report, re.M)) == 7
    assert re.search(rf"^btsbot .* {changed.candid}$", report, re.M)
    foreign, not_stored = report.split("would not write:")[1].split("nor compared:")
    assert set(re.findall(r" 1  (\S+)", foreign)) == {
        "enrichment_set",
        "properties.sso.helio_dist",
        "properties.odd?[2J",
    }
    assert not_stored.split() == ["properties.detection_history", "villar_fit"]
    assert list(collection.find_raw_batches()) == before
    assert cache.client().dbsize() == boom.valkey.dbsize() == 0


def read_metrics(worker):
    """Each sample by its name and labels, less the two that all have."""
    status, page = worker.get("/metrics")
    assert status == 200
    samples = {}
    for line in page.splitlines():
        if not line.startswith("#"):
            form = r'(\w+)\{worker_id="[\w.-]+",survey="ZTF"((?:,\w+="[\w.-]+")*)\} (\S+)'
            name, labels, value = re.fullmatch(form, line).groups()
            assert f"# TYPE {name} " in page
            samples[name + labels.replace('"', "")] = float(value)
    return samples


def test_metrics(boom, babamul, alerts):
    alerts[0].aux = None
    boom.load(alerts[:20])
    worker = boom.start("--no-classify")
    wait_for(lambda: read_metrics(worker)["starling_queue_depth,list=filter"] == 19, "the depth")
    port = int(re.findall(r"http://127.0.0.1:(\d+)", worker.log)[0])
    with socket.create_connection((HOST, port)):  # a silent client only delays the next
        metrics = read_metrics(worker)

    assert metrics["enrichment_worker_alert_processed_total,status=ok"] == 19
    assert metrics["enrichment_worker_alert_processed_total,status=error"] == 1
    assert metrics["enrichment_worker_batch_processed_total,status=ok"] >= 3
    assert metrics["enrichment_worker_active"] == 0
    assert sum(v for k, v in metrics.items() if k.startswith("scheduler_kafka_alert_pub")) == 19
    assert metrics["scheduler_worker_retry_total,worker_type=enrichment,operation=valkey_rpop"] == 0
    assert metrics["scheduler_worker_live,worker_type=enrichment"] == 1
    assert metrics["starling_latency_seconds,quantile=0.95"] > 0
    assert metrics["starling_pacer_seconds,term=feed_forward"] > 0
    assert metrics["starling_reasons_total,reason=too_few_points"] > 0
    assert worker.get("/")[0] == 404

    taken = boom.run("worker", "--metrics", port, *PROPERTIES_ONLY, code=1)
    assert "Address already in use" in taken.stderr
    boom.run("worker", "--metrics", "nonsense", *PROPERTIES_ONLY, code=2)
    worker.finish(signal.SIGTERM)
