"""A primary that steps down and then lags behind the new one."""

import pytest
from deployment import FILTER_QUEUE, PROPERTIES_ONLY, Deployment
from locations import PROGRAM
from servers import HOST, Mongo
from waiting import wait_for


def is_primary(client):
    return client.admin.command("hello")["isWritablePrimary"]


@pytest.fixture
def pair(tmp_path):
    """A replica set whose first member is the primary. The second takes writes alone."""
    options = ["--replSet", "rs0", "--setParameter", "enableTestCommands=1"]
    with Mongo(tmp_path / "first", options) as first, Mongo(tmp_path / "second", options) as second:
        members = [
            {"_id": i, "host": f"{HOST}:{one.port}"} for i, one in enumerate((first, second))
        ]
        settings = {"heartbeatIntervalMillis": 100, "electionTimeoutMillis": 3_600_000}
        with first.client() as old, second.client(w=1) as new:
            config = {"_id": "rs0", "members": members, "settings": settings}
            old.admin.command("replSetInitiate", config)
            wait_for(lambda: steps_up(old), "a primary", pause=0.1)
            yield first, old, new


def steps_up(client):
    return client.admin.command("replSetStepUp", check=False)["ok"] and is_primary(client)


def test_the_worker_follows_the_primary_and_never_believes_a_secondary(
    tmp_path, valkey, pair, alerts
):
    first, old, new = pair
    with Deployment(PROGRAM, tmp_path, valkey, first) as boom:
        boom.load(alerts[:5])
        direct = boom.start(*PROPERTIES_ONLY)
        wait_for(lambda: boom.valkey.llen(FILTER_QUEUE) == 5, "the first alerts")
        for key in ("database", "cutouts_storage"):
            boom.config[key]["replica_set"] = "rs0"
            boom.config["starling"][f"{key}_options"] = "w=1"
        boom.config["starling"]["lease_seconds"] = 1
        following = boom.start("--backfill", "later", *PROPERTIES_ONLY)
        following.wait_to_say("takes alerts")

        wait_for(lambda: steps_up(new), "a new primary", pause=0.1)
        old.admin.command("configureFailPoint", "stopReplProducer", mode="alwaysOn")
        boom.db = new[boom.name]
        boom.store(alerts[5:20])
        assert old[boom.name].ZTF_alerts.count_documents({}) < 20

        boom.enqueue(alerts[5:10])
        direct.wait_to_say("it is not the primary")
        assert direct.get("/health")[0] == 503
        boom.enqueue(alerts[10:20], "later")
        enriched = {"properties": {"$exists": True}}
        wait_for(lambda: boom.db.ZTF_alerts.count_documents(enriched) == 15, "the later alerts")
        assert boom.dead_letters() == boom.dead_letters("later") == []
