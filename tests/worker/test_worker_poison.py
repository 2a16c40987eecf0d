"""An alert that crashes, fails or hangs each worker that takes it."""

import signal

import numpy as np
import onnx
import pytest
from deployment import FILTER_QUEUE, PROPERTIES_ONLY, QUEUE
from fail_points import writes_failing
from mock_s3 import mock_s3
from onnx import numpy_helper, parser
from waiting import wait_for

ATTEMPTS, LEASES = f"{QUEUE}:attempts", f"{QUEUE}:leases"


def run_leases_out(boom):
    for name in boom.valkey.zrange(LEASES, 0, -1):
        boom.valkey.zadd(LEASES, {name: 0})


def attempts(boom):
    return {int(candid): int(count) for candid, count in boom.valkey.hgetall(ATTEMPTS).items()}


def test_an_alert_that_kills_its_workers_alone_becomes_a_dead_letter(boom, alerts):
    alerts, poison = alerts[:36], alerts[1]
    boom.load(alerts)
    boom.config["starling"]["readers"] = 3
    company, bodies = [], {one.candid: one.s3_body() for one in alerts}

    def answer(candid):
        if candid == poison.candid:
            wait_for(lambda: len(boom.workers) > len(company))
            company.append(boom.in_flight() - 1)
            boom.workers[-1].process.kill()
        return 200, bodies[candid]

    with mock_s3(boom, answer):
        while (worker := boom.start("--until-empty", *PROPERTIES_ONLY)).process.wait(60) != 0:
            assert len(boom.workers) <= 6
            if len(boom.workers) == 4:
                boom.valkey.hincrby(ATTEMPTS, poison.candid, 14)  # spares as many restarts
            run_leases_out(boom)
    assert company == [35, 35, 31] + [0] * 3
    assert f"candid {poison.candid} is tried alone, as 19" in boom.workers[-2].log
    assert "too_many_attempts" in worker.log
    assert [candid for candid, _ in boom.dead_letters()] == [str(poison.candid)]
    assert boom.forwarded() == sorted(one.candid for one in alerts if one is not poison)
    assert sorted(boom.valkey.keys()) == [f"{QUEUE}:dead".encode(), FILTER_QUEUE.encode()]


def test_kills_in_an_outage_and_copies_of_a_candid_do_not_add_up(boom, alerts):
    candid = alerts[0].candid
    boom.store(alerts[:1])
    boom.valkey.lpush(f"{QUEUE}:in_flight:gone:0", candid, candid)
    boom.valkey.zadd(LEASES, {f"{QUEUE}:in_flight:gone:0": 0})
    boom.valkey.hset(ATTEMPTS, candid, 18)
    boom.config["starling"]["lease_seconds"] = 1
    with writes_failing(boom):
        worker = boom.start(*PROPERTIES_ONLY)
        worker.wait_to_say("tried alone, as 19 workers")
        wait_for(lambda: not attempts(boom), "the count to be dropped")
    assert boom.dead_letters() == [] and boom.in_flight() == 1


def own_network(path, body):
    """Runs `body`, in which `n` is the magnitude: 0 in the check at the start, else over 10."""
    model = parser.parse_model(f"""
        <ir_version: 8, opset_import: ["": 15]>
        own (float[1,63,63,3] image, float[1,25] features) => (float[1] out) {{
            magnitude = Gather<axis = 1>(features, magpsf)
            n = Cast<to = 7>(magnitude)
            {body}
        }}""")
    constants = {"magpsf": 4, "many": 10**15, "half": np.float32([0.5])}
    model.graph.initializer.extend(
        numpy_helper.from_array(np.asarray(value), name) for name, value in constants.items()
    )
    onnx.save(model, path)
    return f"--model=own={path}"


FAILS = "out = Gather(half, n)"
HANGS = """
    trips = Mul(n, many)
    out = Loop(trips, "", half) <body = g (int64 i, bool go, float[1] x) => (bool on, float[1] y) {
        on = Identity(go)
        y = Identity(x)
    }>"""


@pytest.mark.parametrize(
    ("body", "cause"), [(FAILS, "model own"), (HANGS, "no batch in 1 s")], ids=["fails", "hangs"]
)
def test_a_device_that_fails_or_hangs_ends_the_worker(boom, alerts, unmarked_models, body, cause):
    boom.load(alerts[:1])
    boom.config["starling"]["batch_timeout_seconds"] = 1
    own = own_network(boom.folder / "own.onnx", body)
    assert cause in boom.run("worker", "--models", unmarked_models, own, "--no-fit", code=1).stderr
    assert attempts(boom) == ({alerts[0].candid: 1} if body == FAILS else {})
    run_leases_out(boom)
    boom.drain(*PROPERTIES_ONLY)
    assert boom.forwarded() == [alerts[0].candid] and attempts(boom) == {}


def test_a_hung_device_ends_the_worker_also_after_a_sink_has_failed(boom, alerts, unmarked_models):
    sound, hung = sorted(alerts[:2], key=lambda one: one.candid)
    sound.alert["candidate"]["magpsf"] = 0.5
    boom.load([sound, hung])
    boom.set_batch_size(1)
    boom.config["starling"]["batch_timeout_seconds"] = 2
    own = own_network(boom.folder / "own.onnx", HANGS)
    with writes_failing(boom):
        worker = boom.start("--models", unmarked_models, own, "--no-fit")
        worker.wait_to_say("mongo_write failed")
        worker.process.send_signal(signal.SIGTERM)  # which makes the sink give up
        assert worker.process.wait(15) == 1 and "no batch in 2 s" in worker.log
