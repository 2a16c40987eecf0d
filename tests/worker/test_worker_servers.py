"""S3 and its cache, and MongoDB with authentication, a replica set and TLS."""

import json
import subprocess

import pytest
from deployment import PROPERTIES_ONLY, Deployment
from locations import PROGRAM
from servers import HOST, Mongo
from waiting import wait_for


def reasons(boom, alert):
    return " ".join(boom.document(alert)["starling"]["reasons"])


def test_the_cache_is_read_first_and_filled_for_the_filters(
    boom_on_s3, cache, alerts, unmarked_models
):
    boom, client = boom_on_s3, cache.client()
    plain, only_cached, badly_cached, missing, damaged = alerts = alerts[:5]
    client.set(f"ztf:cutout:{only_cached.candid}", only_cached.cache_entry())
    client.set(f"ztf:cutout:{badly_cached.candid}", badly_cached.cache_entry()[:-1])
    only_cached.cutouts = missing.cutouts = None
    boom.load(alerts)
    boom.put_object(damaged.candid, damaged.s3_body()[:-100])
    log = boom.drain("--models", unmarked_models, "--no-fit")

    assert len(boom.forwarded()) == 5
    assert ["classifications" in boom.document(one) for one in alerts] == [True] * 3 + [False] * 2
    assert "missing_stamp" in reasons(boom, missing) and "missing_stamp" in reasons(boom, damaged)
    assert f"candid {damaged.candid}: cannot use its S3 object" in log
    for one in (plain, badly_cached):
        assert client.get(f"ztf:cutout:{one.candid}") == one.cache_entry()
        assert 0 < client.ttl(f"ztf:cutout:{one.candid}") <= 600
    assert client.dbsize() == 3


def test_a_cache_that_is_down_counts_as_misses(boom_on_s3, cache, alerts, unmarked_models):
    boom_on_s3.load(alerts[:3])
    cache.stop()
    assert "without the cutout cache" in boom_on_s3.drain("--models", unmarked_models, "--no-fit")
    assert all("classifications" in boom_on_s3.document(one) for one in alerts[:3])


@pytest.mark.parametrize(
    ("setting", "code"), [("bucket_name", "NoSuchBucket"), ("secret_key", "SignatureDoesNotMatch")]
)
def test_a_wrong_bucket_or_key_costs_no_alert_its_scores(boom_on_s3, alerts, setting, code):
    boom = boom_on_s3
    boom.load(alerts[:3])
    boom.config["cutouts_storage"][setting] = "hunter2"
    worker = boom.start(*PROPERTIES_ONLY)
    worker.wait_to_say(code)
    assert boom.forwarded() == boom.dead_letters() == []
    assert "properties" not in boom.document(alerts[0])
    found = boom.run("doctor", "--no-classify", code=1).stdout
    assert "FAILED   cutouts" in found and code in found
    assert setting != "secret_key" or "hunter2" not in worker.log + found


def test_a_worker_waits_for_servers_that_start_after_it(boom, valkey, mongo, alerts):
    boom.load(alerts[:5])
    boom.db.client.admin.command("fsync")
    for key in ("database_options", "cutouts_storage_options"):
        boom.config["starling"][key] = "serverSelectionTimeoutMS=100"
    valkey.stop()
    mongo.stop()
    try:
        worker = boom.start("--until-empty", *PROPERTIES_ONLY)
        worker.wait_to_say("mongo_read failed")
        assert worker.get("/health")[0] == 503
        found = boom.run("doctor", "--no-classify", code=1).stdout
    finally:
        valkey.start()
        mongo.start()
    worker.finish()
    assert len(boom.forwarded()) == 5
    assert "FAILED   queue" in found and "check redis.host" in found
    assert "FAILED   database" in found and "check database.host" in found


PASSWORD = "p@ss:w/rd 100%"


@pytest.fixture(scope="module")
def guarded_mongo(tmp_path_factory):
    """A replica set of one that requires TLS and a password. Gives the server and its login."""
    folder = tmp_path_factory.mktemp("guarded")
    key, certificate, both, shared_key = (folder / name for name in ("k", "c", "kc", "members"))
    request = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 2"
    names = ["-subj", "/CN=starling-test", "-addext", f"subjectAltName=IP:{HOST}"]
    files = ["-keyout", key, "-out", certificate]
    subprocess.run([*request.split(), *names, *files], check=True, capture_output=True)
    both.write_text(key.read_text() + certificate.read_text())
    shared_key.write_text("membersonly")
    shared_key.chmod(0o600)
    options = ["--replSet", "rs0", "--keyFile", shared_key, "--tlsMode", "requireTLS"]
    options += ["--tlsCertificateKeyFile", both, "--tlsCAFile", certificate]
    with Mongo(folder / "data", [*options, "--tlsAllowConnectionsWithoutCertificates"]) as server:
        tls = {"tls": True, "tlsCAFile": str(certificate)}
        with server.client(**tls) as client:
            members = [{"_id": 0, "host": f"{HOST}:{server.port}"}]
            client.admin.command("replSetInitiate", {"_id": "rs0", "members": members})
            wait_for(lambda: client.admin.command("hello")["isWritablePrimary"], "a primary")
            client.admin.command("createUser", "mongoadmin", pwd=PASSWORD, roles=["root"])
        yield server, tls | {"username": "mongoadmin", "password": PASSWORD}


@pytest.fixture
def guarded(tmp_path, valkey, guarded_mongo):
    server, login = guarded_mongo
    with Deployment(PROGRAM, tmp_path, valkey, server, **login) as boom:
        options = f"tls=true&tlsCAFile={login['tlsCAFile']}"
        for key in ("database", "cutouts_storage"):
            boom.config[key] |= {"replica_set": "rs0", "password": PASSWORD}
            boom.config["starling"][f"{key}_options"] = options
        yield boom


def test_password_replica_set_and_tls(guarded, alerts):
    guarded.config["database"]["password"] = ""
    (guarded.folder / ".env").write_text("BOOM_DATABASE__PASSWORD='p%40ss%3Aw%2Frd%20100%25'\n")
    guarded.load(alerts[:5])
    said = guarded.drain(*PROPERTIES_ONLY) + guarded.run("doctor", "--no-classify").stdout
    assert len(guarded.forwarded()) == 5 and "properties" in guarded.document(alerts[0])
    assert "p@ss" not in said and "p%40ss" not in said


@pytest.mark.parametrize(
    ("options", "members"),
    [("", "majority"), ("&w=1&authMechanism=SCRAM-SHA-256&authSource=admin", 1)],
)
def test_a_write_outlasts_a_change_of_primary_by_default(guarded, alerts, options, members):
    guarded.config["starling"]["database_options"] += options
    guarded.load(alerts[:2])
    guarded.db.command("profile", 0, slowms=-1)  # logs every command
    guarded.drain(*PROPERTIES_ONLY)
    guarded.db.command("profile", 0, slowms=100)
    log = guarded.db.client.admin.command("getLog", "global")["log"]
    logged = [json.loads(line)["attr"] for line in log if f'"{guarded.name}.$cmd"' in line]
    concerns = [one["writeConcern"] for one in logged if "update" in one.get("command", {})]
    assert concerns and all(one["w"] == members and one["j"] for one in concerns)


@pytest.mark.parametrize(
    ("password", "complaint"), [("hunter%2", "Authentication failed"), ("", "authentication")]
)
def test_a_wrong_password_ends_the_start_and_is_not_logged(guarded, alerts, password, complaint):
    guarded.load(alerts[:1])
    guarded.config["database"]["password"] = password
    log = guarded.run("worker", *PROPERTIES_ONLY, code=1).stderr
    assert complaint in log and "hunter" not in log
    assert guarded.in_flight() == 0


@pytest.mark.parametrize(
    ("replica_set", "options", "complaint"),
    [
        (None, "tls=true", "certificate"),
        ("rs0", "tsl=true", '"tsl" is not a MongoDB option'),
        ("rs0", "w=0", "w=0 would forward"),
        ("rs0", "readPreference=secondary", "must read from the primary"),
        ("other", None, "does not match 'other'"),
    ],
)
def test_an_untrusted_or_other_server_is_not_used(guarded, replica_set, options, complaint):
    guarded.config["database"]["replica_set"] = replica_set
    options = options or guarded.config["starling"]["database_options"]
    guarded.config["starling"]["database_options"] = f"{options}&serverSelectionTimeoutMS=1000"
    found = guarded.run("doctor", "--no-classify", code=1).stdout
    assert "FAILED   database" in found and complaint in found, found


def test_doctor_notices_a_user_who_cannot_write(guarded):
    roles = [{"role": "read", "db": guarded.name}]
    guarded.db.client.admin.command("createUser", "reader", pwd="reader", roles=roles)
    guarded.config["database"] |= {"username": "reader", "password": "reader"}
    assert "readWrite" in guarded.run("doctor", "--no-classify", code=1).stdout
