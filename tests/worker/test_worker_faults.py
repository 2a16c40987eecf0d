"""Crashes, stalls and outages: a candid is forwarded once, after its write, or dead-lettered."""

import contextlib
import itertools
import random
import signal
import socket
import threading
import time

from deployment import FILTER_QUEUE, PROPERTIES_ONLY, QUEUE, published_records
from fail_points import failing, writes_failing
from ingest import candids
from servers import HOST
from waiting import wait_for

ENRICHED = {"properties": {"$exists": True}}


def test_a_killed_workers_alerts_are_taken_over_within_15_seconds(boom, alerts, unmarked_models):
    alerts[7].cutouts = None
    boom.load(alerts)
    boom.config["starling"]["readers"] = 2
    with writes_failing(boom):
        worker = boom.start(*PROPERTIES_ONLY)
        worker.wait_to_say("mongo_write failed")
        worker.process.kill()
        killed = time.monotonic()
    assert boom.in_flight() + boom.valkey.llen(QUEUE) == 100 and boom.in_flight() > 0
    assert boom.forwarded() == [] and ":in_flight:" in boom.run("queue").stdout

    for name in boom.valkey.zrange(f"{QUEUE}:leases", 0, -1):  # as if nine seconds had passed
        boom.valkey.zincrby(f"{QUEUE}:leases", -9000, name)
    killed -= 9
    heir = boom.start("--until-empty", "--models", unmarked_models, "--no-fit")
    heir.wait_to_say("from overdue lists")
    assert time.monotonic() - killed < 15
    heir.finish()
    assert boom.forwarded() == candids(alerts)
    assert boom.db.ZTF_alerts.count_documents({"classifications": {"$exists": True}}) == 99
    assert boom.valkey.keys() == [FILTER_QUEUE.encode()]


def test_a_stalled_worker_forwards_and_publishes_nothing_that_it_lost(boom, babamul, alerts):
    boom.config["starling"]["lease_seconds"] = 1
    boom.load(alerts[:30])
    with writes_failing(boom):
        stalled = boom.start(*PROPERTIES_ONLY)
        stalled.wait_to_say("mongo_write failed")
        stalled.process.send_signal(signal.SIGSTOP)
    boom.drain(*PROPERTIES_ONLY)
    assert boom.forwarded() == candids(alerts[:30])

    stalled.process.send_signal(signal.SIGCONT)
    stalled.wait_to_say("forwards none of its 30 alerts")
    boom.load(alerts[30:40])
    wait_for(lambda: boom.valkey.llen(FILTER_QUEUE) >= 40, "the next alerts")
    stalled.finish(signal.SIGTERM)
    assert boom.forwarded() == candids(alerts[:40])
    assert len(published_records(babamul)) == 40


def test_a_worker_that_cannot_write_takes_no_more_and_lets_go(boom, alerts):
    boom.config["starling"] |= {"lease_seconds": 1, "readers": 1}
    boom.load(alerts[:10])
    with writes_failing(boom):
        worker = boom.start(*PROPERTIES_ONLY)
        worker.wait_to_say("mongo_write failed")
        assert worker.get("/health")[0] == 503 and "mongo_write" in worker.get("/health")[1]
        boom.load(alerts[10:20])
        wait_for(lambda: boom.valkey.llen(QUEUE) == 20, "the alerts' return")
        assert boom.forwarded() == boom.dead_letters() == []
    wait_for(lambda: boom.valkey.llen(FILTER_QUEUE) == 20, "recovery")
    assert worker.get("/health") == (200, "ok\n")
    worker.finish(signal.SIGINT)
    assert boom.forwarded() == candids(alerts[:20])


def test_a_stop_during_an_outage_returns_the_alerts_at_once(boom, alerts):
    boom.load(alerts)
    with writes_failing(boom):
        worker = boom.start(*PROPERTIES_ONLY)
        worker.wait_to_say("mongo_write failed")
        worker.finish(signal.SIGTERM)
    assert sorted(map(int, boom.valkey.lrange(QUEUE, 0, -1))) == candids(alerts)
    assert boom.valkey.keys() == [QUEUE.encode()]


def test_a_slow_worker_holds_little_and_stops_cleanly(boom, alerts, unmarked_models):
    many = [one.renumbered(i, f"Z{i}") for i, one in zip(range(600), itertools.cycle(alerts))]
    boom.load(many)
    worker = boom.start("--models", unmarked_models, "--threads", 1)
    held = []
    wait_for(lambda: held.append(boom.in_flight()) or boom.valkey.llen(FILTER_QUEUE), "a push")
    worker.finish(signal.SIGTERM)
    assert 0 < max(held) <= 256 and boom.in_flight() == 0
    queued = list(map(int, boom.valkey.lrange(QUEUE, 0, -1)))
    assert queued and sorted(queued + boom.forwarded()) == candids(many)
    assert boom.db.ZTF_alerts.count_documents(ENRICHED) == len(boom.forwarded())


@contextlib.contextmanager
def losing_replies(port, marks):
    """A relay to Valkey that breaks the connection after the first request with each mark."""

    def relay(client):
        with client, socket.create_connection((HOST, port)) as server, contextlib.suppress(OSError):
            while request := client.recv(1 << 20):
                server.sendall(request)
                reply = server.recv(1 << 20)
                if lost := [mark for mark in marks if mark in request]:
                    marks.remove(lost[0])
                    return
                client.sendall(reply)

    def accept(listener):
        with contextlib.suppress(OSError):
            while True:
                threading.Thread(target=relay, args=listener.accept()[:1], daemon=True).start()

    with socket.create_server((HOST, 0)) as listener:
        threading.Thread(target=accept, args=[listener], daemon=True).start()
        yield listener.getsockname()[1]
        listener.shutdown(socket.SHUT_RDWR)


def test_lost_replies_from_valkey_repeat_nothing(boom, valkey, alerts):
    boom.load(alerts[:10])
    marks = [b"take_from_queue", b"'LPUSH', filter_queue"]
    with losing_replies(valkey.port, marks) as port:
        boom.config["redis"]["port"] = port
        log = boom.drain(*PROPERTIES_ONLY)
    assert marks == [] and "overdue" not in log
    assert "10 forwarded" in log and "no longer holds" not in log
    assert boom.valkey.keys() == [FILTER_QUEUE.encode()]
    assert boom.forwarded() == candids(alerts[:10])


def test_a_lost_claim_that_an_older_copy_of_valkey_restores_is_done_again(boom, alerts):
    boom.config["starling"] |= {"lease_seconds": 2, "readers": 1}
    leases = f"{QUEUE}:leases"
    with failing(boom, "update", blockConnection=True, blockTimeMS=2500):
        worker = boom.start(*PROPERTIES_ONLY)
        for part in (alerts[:5], alerts[5:10]):  # the second waits behind the first one's write
            boom.load(part)
            wait_for(lambda: boom.valkey.llen(QUEUE) == 0, "a claim")
            time.sleep(0.3)
        held = dict(boom.valkey.zrange(leases, 0, -1, withscores=True))
        boom.valkey.delete(leases)
        time.sleep(0.5)
        if held:
            boom.valkey.zadd(leases, held)
    wait_for(lambda: boom.valkey.llen(FILTER_QUEUE) >= 10, "every alert")
    worker.finish(signal.SIGTERM)
    assert boom.forwarded() == candids(alerts[:10])
    assert boom.db.ZTF_alerts.count_documents(ENRICHED) == 10


def test_a_filter_queue_of_the_wrong_type_is_an_outage(boom, alerts):
    boom.load(alerts[:10])
    boom.valkey.set(FILTER_QUEUE, "text")
    worker = boom.start("--until-empty", *PROPERTIES_ONLY)
    worker.wait_to_say("WRONGTYPE")
    boom.valkey.delete(FILTER_QUEUE)
    worker.finish()
    assert boom.forwarded() == candids(alerts[:10])


def test_a_valkey_whose_memory_is_full_can_still_be_drained(boom, alerts):
    boom.load(alerts[:10])
    boom.valkey.config_set("maxmemory", 1)
    try:
        boom.drain(*PROPERTIES_ONLY)
    finally:
        boom.valkey.config_set("maxmemory", 0)
    assert boom.forwarded() == candids(alerts[:10])


def test_50_kills_and_a_restart_of_each_server(
    boom_on_s3, babamul, valkey, mongo, minio, cache, alerts
):
    boom, chance = boom_on_s3, random.Random(1)
    boom.config["starling"] |= {"lease_seconds": 1, "readers": 2}
    boom.set_batch_size(7)
    night = [one.renumbered(i, f"Z{i}") for i, one in zip(range(1500), itertools.cycle(alerts))]
    for one in night:  # the mock cluster keeps only 5 MB of a partition
        one.alert["candidate"]["programid"] = 1 if one.candid % 10 == 0 else 2
        one.aux = None if one.candid % 97 == 1 else one.aux
    boom.store(night)
    boom.db.client.admin.command("fsync")

    def restart_kafka():
        babamul.command("down")
        time.sleep(1)
        babamul.command("up")

    restarts = {8: valkey, 16: mongo, 24: minio, 32: cache}
    workers = [boom.start(*PROPERTIES_ONLY) for _ in range(3)]

    def holds_alerts(worker):
        return bool(boom.valkey.keys(f"{QUEUE}:in_flight:*-{worker.process.pid}-*"))

    caught_at_work = 0
    for kill in range(50):
        boom.enqueue(night[30 * kill : 30 * kill + 30])
        wait_for(lambda: any(map(holds_alerts, workers)) or not boom.valkey.llen(QUEUE), "a claim")
        if server := restarts.get(kill):
            server.stop(signal.SIGKILL)
            server.start()
        elif kill == 40:
            restart_kafka()
        time.sleep(chance.uniform(0, 0.2) * chance.randrange(2))
        victim = chance.choice(list(filter(holds_alerts, workers)) or workers)
        assert victim.process.poll() is None, victim.log
        victim.process.kill()
        victim.process.wait()
        caught_at_work += holds_alerts(victim)
        workers[workers.index(victim)] = boom.start(*PROPERTIES_ONLY)
    boom.drain(*PROPERTIES_ONLY)
    for worker in workers:
        worker.finish(signal.SIGTERM)

    print(f"{caught_at_work} of the kills left alerts in flight")
    assert caught_at_work > 0
    sound = [one for one in night if one.aux]
    assert boom.forwarded() == candids(sound)
    dead = sorted(int(candid) for candid, _ in boom.dead_letters())
    assert dead == [one.candid for one in night if not one.aux]
    assert boom.db.ZTF_alerts.count_documents(ENRICHED) == len(sound)
    published = {record["candid"] for record in published_records(babamul)}
    assert published == {one.candid for one in sound if one.candid % 10 == 0}
