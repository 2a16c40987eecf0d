"""Servers that serve some alerts and not others. Those are set aside, and the rest go on."""

import collections
import random
import signal
import threading
import time

import pytest
from deployment import FILTER_QUEUE, PROPERTIES_ONLY, QUEUE
from ingest import candids
from mock_s3 import DROP, NO_SUCH_KEY, mock_s3
from waiting import wait_for

SET_ASIDE = f"{QUEUE}:set_aside"
SLOW_DOWN, INTERNAL_ERROR = (503, b"<Code>SlowDown</Code>"), (500, b"<Code>InternalError</Code>")


class Bucket:
    """Answers for `alerts`, unless `fault(candid)` does, and counts what it was asked and gave."""

    def __init__(self, alerts, fault):
        self.bodies, self.fault = {one.candid: one.s3_body() for one in alerts}, fault
        self.asked, self.given = collections.Counter(), collections.Counter()
        self.lock = threading.Lock()

    def __call__(self, candid):
        fault = self.fault(candid)
        with self.lock:
            self.asked[candid] += 1
            self.given[candid] += not fault
        return fault or ((200, self.bodies[candid]) if candid in self.bodies else NO_SUCH_KEY)


def scored(boom):
    found = boom.db.ZTF_alerts.find({"classifications": {"$exists": True}})
    return sorted(one["_id"] for one in found)


@pytest.mark.parametrize(
    ("fault", "cause"),
    [("drop", "returned nothing"), ("hang", "Timeout"), ("busy", "HTTP 503 SlowDown")],
)
def test_one_bad_object_holds_up_no_other_and_can_be_replayed(boom, alerts, fault, cause):
    bad, mended = alerts[0], threading.Event()

    def answer(candid):
        if candid != bad.candid or mended.is_set():
            return None
        if fault == "hang":
            mended.wait(60)
        return SLOW_DOWN if fault == "busy" else DROP

    boom.load(alerts[:20])
    boom.config["starling"] |= {"readers": 1, "retry_seconds": 3600}
    with mock_s3(boom, Bucket(alerts[:30], answer)):
        worker = boom.start(*PROPERTIES_ONLY)
        worker.wait_to_say(f"candid {bad.candid} is set aside: cutouts_unavailable: S3 bucket")
        boom.load(alerts[20:30])
        wait_for(lambda: boom.valkey.llen(FILTER_QUEUE) == 29, "the others")
        assert worker.get("/health")[0] == 200 and "failed" not in worker.log
        assert '"ZTF"} 1\n' in worker.get("/metrics")[1].split("alerts_set_aside_total")[3]
        worker.finish(signal.SIGTERM)
        assert boom.valkey.lrange(QUEUE, 0, -1) == [b"%d" % bad.candid]  # where BOOM would find it

        boom.config["starling"]["retry_seconds"] = 0 if fault == "hang" else 1
        boom.drain(*PROPERTIES_ONLY)
        ((candid, reason),) = boom.dead_letters()
        assert candid == str(bad.candid) and reason.startswith("cutouts_unavailable: ")
        assert cause in reason and "properties" not in boom.document(bad)

        mended.set()
        boom.run("queue", "--replay")
        boom.drain(*PROPERTIES_ONLY)
    assert boom.forwarded() == candids(alerts[:30])
    assert boom.valkey.keys() == [FILTER_QUEUE.encode()]


def test_keys_that_fail_for_a_while_cost_no_alert_its_scores(boom, alerts, unmarked_models):
    alerts = alerts[:12]
    failing = set(candids(alerts)[::4])
    bucket = Bucket(alerts, lambda key: key in failing and bucket.asked[key] < 6 and INTERNAL_ERROR)
    boom.load(alerts)
    with mock_s3(boom, bucket):
        boom.drain("--models", unmarked_models, "--no-fit")
    assert boom.forwarded() == scored(boom) == candids(alerts)


def test_a_throttled_store_without_its_cache_is_asked_little_more_than_once(boom, alerts):
    night = [alerts[i % 100].renumbered(i + 1, f"Z{i}") for i in range(300)]
    chance = random.Random(1)
    bucket = Bucket(night, lambda _: chance.random() < 0.3 and SLOW_DOWN)
    boom.load(night)
    with mock_s3(boom, bucket):
        boom.drain(*PROPERTIES_ONLY)
    assert boom.forwarded() == candids(night)
    assert all(bucket.given[one.candid] for one in night)
    assert bucket.asked.total() < 3 * len(night)  # 1.43 times, and a few checks of the store


def test_a_store_that_is_slow_for_all_is_given_the_time(boom, alerts):
    boom.load(alerts[:4])
    with mock_s3(boom, Bucket(alerts[:4], lambda _: time.sleep(2.2))):
        boom.drain(*PROPERTIES_ONLY)
    assert boom.forwarded() == candids(alerts[:4])


def test_only_absent_or_damaged_cutouts_send_an_alert_on_unscored(boom, alerts, unmarked_models):
    largest, absent, huge, garbled, cut_off, forbidden, behind_proxy = alerts = alerts[:7]
    boom.load(alerts)
    faults = {
        largest.candid: (200, largest.s3_body().ljust(16 << 20)),
        absent.candid: NO_SUCH_KEY,
        huge.candid: (200, huge.s3_body().ljust((16 << 20) + 1)),
        garbled.candid: (200, garbled.s3_body()[:1000]),
        cut_off.candid: (200, cut_off.s3_body()[:1000], 2000),
        forbidden.candid: (403, b"<Code>AccessDenied</Code>"),
        behind_proxy.candid: (404, b""),
    }
    with mock_s3(boom, faults.get) as headers:
        boom.config["cutouts_storage"] |= {"region": "r1", "access_key": "id", "secret_key": "key"}
        boom.config["starling"]["retry_seconds"] = 0
        log = boom.drain("--models", unmarked_models, "--no-fit")
    assert boom.forwarded() == candids(alerts[:4]) and scored(boom) == [largest.candid]
    assert "over 16 MiB" in log and f"candid {garbled.candid}: cannot use its S3 object" in log
    reasons = dict(boom.dead_letters())
    for one, cause in zip(alerts[4:], ("partial", "403 AccessDenied", "HTTP 404"), strict=True):
        assert cause in reasons[str(one.candid)]
    assert headers[0]["x-amz-content-sha256"] == "UNSIGNED-PAYLOAD"
    assert "/r1/s3/aws4_request" in headers[0]["Authorization"]


@pytest.mark.parametrize(
    ("refusal", "count", "cause"),
    [
        ((403, b"<Code>AccessDenied</Code>"), 10, "boom-cutouts: HTTP 403 "),
        (SLOW_DOWN, 1, "boom-cutouts: HTTP 503 "),
        (NO_SUCH_KEY, 10, "0 of the newest 10 alerts. Is cutouts_storage the store"),
        ((200, b"<html>Log in</html>"), 10, "0 of the newest 10 alerts. Is cutouts_storage"),
    ],
)
def test_a_bucket_that_gives_no_cutouts_is_an_outage(boom, alerts, refusal, count, cause):
    boom.load(alerts[:count])
    boom.config["starling"]["retry_seconds"] = 0
    bucket = Bucket(alerts[:count], lambda _: refusal)
    with mock_s3(boom, bucket):
        worker = boom.start("--until-empty", *PROPERTIES_ONLY)
        worker.wait_to_say("cutouts_read failed")
        assert cause in worker.log and worker.get("/health")[0] == 503
        wait_for(lambda: boom.valkey.llen(QUEUE) == count, "the alerts' return")
        assert "FAILED   cutouts" in boom.run("doctor", "--no-classify", code=1).stdout
        assert boom.valkey.keys() == [QUEUE.encode()]
        bucket.fault = lambda _: None
        worker.finish()
    assert boom.forwarded() == candids(alerts[:count]) and "works again" in worker.log


def test_the_wrong_database_of_cutouts_is_an_outage(boom, alerts):
    alerts = sorted(alerts[:30], key=lambda one: one.candid)
    boom.load(alerts)
    boom.config["cutouts_storage"]["name"] = "elsewhere"
    found = boom.run("doctor", "--no-classify", code=1).stdout
    assert "elsewhere.ZTF_alerts_cutouts: it gives the cutouts of 0 of the newest 30" in found
    worker = boom.start(*PROPERTIES_ONLY)
    worker.wait_to_say("Is cutouts_storage the store that BOOM fills?")
    worker.finish(signal.SIGTERM)
    assert boom.valkey.keys() == [QUEUE.encode()] and boom.valkey.llen(QUEUE) == 30

    # Whole claims of old alerts may lack cutouts while the newest have them.
    boom.config["cutouts_storage"]["name"] = boom.name
    boom.db.ZTF_alerts_cutouts.delete_many({"_id": {"$lt": alerts[20].candid}})
    boom.set_batch_size(10)
    assert "failed" not in boom.drain(*PROPERTIES_ONLY) and boom.forwarded() == candids(alerts)
    assert "of 10 of the newest 30" in boom.run("doctor", "--no-classify").stdout


def test_deadlines_from_before_the_clock_stepped_back_do_not_last(boom, alerts):
    """What Valkey holds after its clock has lost an hour."""
    held, aside = alerts[:2]
    boom.store([held, aside])
    in_an_hour_ms = (boom.valkey.time()[0] + 3600) * 1000
    boom.valkey.lpush(f"{QUEUE}:in_flight:gone:0", held.candid)
    boom.valkey.zadd(f"{QUEUE}:leases", {f"{QUEUE}:in_flight:gone:0": in_an_hour_ms})
    boom.valkey.zadd(SET_ASIDE, {f"{aside.candid} 250": in_an_hour_ms})
    assert f"1  {SET_ASIDE}" in boom.run("queue").stdout
    boom.config["starling"]["lease_seconds"] = 1
    boom.start(*PROPERTIES_ONLY)
    wait_for(lambda: held.candid in boom.forwarded(), "the takeover", seconds=30)
    assert all(
        due < in_an_hour_ms - 3500_000
        for _, due in boom.valkey.zrange(SET_ASIDE, 0, -1, withscores=True)
    )


def test_a_claim_is_bounded_by_its_bytes(boom, alerts):
    own = alerts[0].aux["prv_candidates"][-1]
    names = ("band", "programid", "magpsf", "sigmapsf", "snr_psf", "psfFlux")
    point = {name: own[name] for name in names}
    history = [point | {"jd": own["jd"] - day / 10} for day in reversed(range(5000))]  # 0.6 MB
    night = [alerts[0].renumbered(i + 1, f"Z{i}") for i in range(50)]
    for one in night:
        one.aux["prv_candidates"] = history
    boom.load(night)
    boom.db.command("profile", 2)
    boom.drain(*PROPERTIES_ONLY)
    boom.db.command("profile", 0)
    assert boom.forwarded() == candids(night) and boom.dead_letters() == []
    reads = list(boom.db.system.profile.find({"ns": f"{boom.name}.ZTF_alerts_aux"}))
    assert "getmore" not in {read["op"] for read in reads}  # one reply, of 16 MB at most, a claim
    assert 50 <= sum(read.get("nreturned", 0) for read in reads) < 75
