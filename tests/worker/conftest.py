"""Servers that the worker's tests share, and a fresh deployment on them for each test."""

import copy

import pytest
from deployment import Deployment
from ingest import ingest, read_packets
from locations import PROGRAM
from mock_kafka import MockKafka
from servers import Minio, Mongo, Valkey


@pytest.fixture(scope="session")
def valkey(tmp_path_factory):
    durable = ["--appendonly", "yes", "--appendfsync", "always"]
    with Valkey(tmp_path_factory.mktemp("valkey"), durable) as server:
        yield server


@pytest.fixture(scope="session")
def mongo(tmp_path_factory):
    options = ["--setParameter", "enableTestCommands=1"]
    with Mongo(tmp_path_factory.mktemp("mongo"), options) as server:
        yield server


@pytest.fixture(scope="session")
def minio(tmp_path_factory):
    with Minio(tmp_path_factory.mktemp("minio")) as server:
        yield server


@pytest.fixture
def cache(tmp_path):
    with Valkey(tmp_path / "cache") as server:
        yield server


@pytest.fixture
def boom(tmp_path, valkey, mongo):
    with Deployment(PROGRAM, tmp_path, valkey, mongo) as deployment:
        yield deployment


@pytest.fixture
def boom_on_s3(boom, minio, cache):
    boom.use_s3(minio, cache)
    return boom


@pytest.fixture
def babamul(boom):
    """The Kafka cluster that `boom` publishes to."""
    with MockKafka() as cluster:
        boom.use_babamul(cluster.address)
        yield cluster


@pytest.fixture(scope="session")
def ingested_night(night):
    return [ingest(packet, f"ZTF99test{i:03}") for i, packet in enumerate(read_packets(night))]


@pytest.fixture
def alerts(ingested_night):
    """Simulated alerts to change at will: public, real, and each of an object of its own."""
    copies = copy.deepcopy(ingested_night[:100])
    for one in copies:
        one.alert["candidate"] |= {"programid": 1, "drb": 0.5, "ssdistnr": -999.0}
    return copies


@pytest.fixture(scope="session")
def unmarked_models(generated_models, tmp_path_factory):
    """The generated networks without the mark for which the worker refuses them."""
    folder = tmp_path_factory.mktemp("unmarked")
    for file in generated_models.glob("*.onnx"):
        content = file.read_bytes()
        assert b"untrained" in content
        (folder / file.name).write_bytes(content.replace(b"untrained", b"test-only"))
    return folder
