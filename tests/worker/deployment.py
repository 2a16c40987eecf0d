"""A BOOM deployment without BOOM: its servers, its configuration and what its ingest stored."""

import io
import json
import os
import re
import subprocess
import urllib.error
import urllib.request
import uuid
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import fastavro
from ingest import Document, Stored
from servers import HOST, Minio, Mongo, Valkey, free_port
from waiting import wait_for

QUEUE = "ZTF_alerts_enrichment_queue"
FILTER_QUEUE = "ZTF_alerts_filter_queue"
PROPERTIES_ONLY = ("--no-classify", "--no-fit")


class Worker:
    """A `starling worker` in the background."""

    def __init__(self, command: list[str], log: Path, **options: Any) -> None:
        self.log_path = log
        with log.open("w") as stream:
            self.process = subprocess.Popen(command, stderr=stream, **options)

    @property
    def log(self) -> str:
        return self.log_path.read_text()

    def wait_to_say(self, text: str) -> None:
        wait_for(lambda: self.process.poll() is not None or text in self.log, text)
        assert text in self.log, self.log

    def get(self, route: str) -> tuple[int, str]:
        self.wait_to_say("metrics: http")
        address = re.findall(r"http://[\d.:]+", self.log)[0]
        try:
            reply = urllib.request.build_opener(urllib.request.ProxyHandler({})).open(
                address + route
            )
        except urllib.error.HTTPError as refusal:
            reply = refusal
        with reply:
            return reply.status, reply.read().decode()

    def finish(self, how: int | None = None) -> None:
        if how:
            self.process.send_signal(how)
        assert self.process.wait(120) == 0, self.log


class Deployment:
    """Every address in `config` is on loopback, so that no shipped default is ever contacted."""

    def __init__(
        self, program: Path, folder: Path, valkey: Valkey, mongo: Mongo, **login: Any
    ) -> None:
        self.program, self.folder, self.workers = program, folder, list[Worker]()
        self.name = f"boom{uuid.uuid4().hex[:8]}"
        self.valkey, self.db = valkey.client(), mongo.client(**login)[self.name]
        self.valkey.flushall()
        self.minio: Minio | None = None
        self.survey, self.queue, self.filter_queue = "ZTF", QUEUE, FILTER_QUEUE
        database = {"host": HOST, "port": mongo.port, "name": self.name}
        nowhere = free_port()
        self.config: Document = {
            "database": database,
            "redis": {"host": HOST, "port": valkey.port},
            "cutouts_storage": {
                **database,
                "type": "mongo",
                "endpoint_url": f"http://{HOST}:{nowhere}",
                "cache": {"host": HOST, "port": nowhere},
            },
            "kafka": {"producer": {"server": f"{HOST}:{nowhere}"}},
            "starling": {"metrics": f"{HOST}:0"},
        }
        (folder / ".env").touch()
        self.environment = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith(("BOOM_", "KAFKA_")) and not name.lower().endswith("_proxy")
        }

    def __enter__(self) -> "Deployment":
        return self

    def __exit__(self, *_: object) -> None:
        for worker in self.workers:
            worker.process.kill()
            worker.process.wait()
        self.db.client.close()
        self.valkey.close()

    def use_s3(self, minio: Minio, cache: Valkey) -> None:
        self.minio = minio
        assert minio.request("PUT", f"/{self.name}") == 200
        self.config["cutouts_storage"] |= {
            "type": "s3",
            "bucket_name": self.name,
            "endpoint_url": f"http://{HOST}:{minio.port}/",
            "access_key": minio.access_key,
            "secret_key": minio.secret_key,
            "cache": {"host": HOST, "port": cache.port, "ttl_seconds": 600},
        }

    def use_lsst(self) -> None:
        """With a footprint of the four HEALPix faces on the equator."""
        from astropy.table import Table  # which the benchmarks can do without

        self.survey = "LSST"
        self.queue, self.filter_queue = (q.replace("ZTF", "LSST") for q in (QUEUE, FILTER_QUEUE))
        (self.folder / "data").mkdir()
        Table({"RANGE": [4 << 58, 8 << 58]}).write(self.folder / "data" / "ls_footprint_moc.fits")

    def use_babamul(self, address: str) -> None:
        self.config["babamul"] = {"enabled": True}
        self.config["kafka"]["producer"]["server"] = address

    def set_batch_size(self, size: int) -> None:
        enrichment = {"batch_size": size, "n_workers": 0}
        self.config["workers"] = {self.survey.lower(): {"enrichment": enrichment}}

    def put_object(self, candid: int, body: bytes) -> None:
        assert self.minio
        assert self.minio.request("PUT", f"/{self.name}/ztf/cutouts/{candid}.json", body) == 200

    def store(self, alerts: Sequence[Stored]) -> None:
        with_cutouts = [one for one in alerts if one.cutouts]
        collections = {
            "alerts": [one.alert for one in alerts if one.alert],
            "alerts_aux": list({one.aux["_id"]: one.aux for one in alerts if one.aux}.values()),
            "alerts_cutouts": [] if self.minio else [one.cutouts for one in with_cutouts],
        }
        for name, documents in collections.items():
            if documents:
                self.db[f"{self.survey}_{name}"].insert_many(documents)
        if self.minio:
            with ThreadPoolExecutor(8) as pool:
                list(pool.map(lambda one: self.put_object(one.candid, one.s3_body()), with_cutouts))

    def enqueue(self, alerts: Sequence[Stored], queue: str = "") -> None:
        self.valkey.lpush(queue or self.queue, *[one.candid for one in alerts])

    def load(self, alerts: Sequence[Stored]) -> None:
        self.store(alerts)
        self.enqueue(alerts)

    def _command(self, arguments: Sequence[object]) -> list[str]:
        draft = self.folder / "draft.yaml"
        draft.write_text(json.dumps(self.config, indent=2))  # JSON is YAML
        draft.replace(self.folder / "config.yaml")
        survey = ["--survey", "lsst"] if self.survey == "LSST" else []
        return [str(word) for word in (self.program, *arguments, *survey)]

    def run(self, *arguments: object, code: int = 0) -> subprocess.CompletedProcess[str]:
        done = subprocess.run(
            self._command(arguments),
            cwd=self.folder,
            env=self.environment,
            capture_output=True,
            text=True,
            timeout=300,
        )
        assert done.returncode == code, done.stdout + done.stderr
        return done

    def drain(self, *options: object) -> str:
        """Runs a worker until the queue is empty, and returns its log."""
        return self.run("worker", "--until-empty", *options).stderr

    def start(self, *options: object) -> Worker:
        log = self.folder / f"worker{len(self.workers)}.log"
        command = self._command(["worker", *options])
        self.workers.append(Worker(command, log, cwd=self.folder, env=self.environment))
        return self.workers[-1]

    def forwarded(self) -> list[int]:
        """The filter queue's candids, sorted."""
        programme = 2 if self.survey == "ZTF" else 0  # as in "1,"
        return sorted(
            int(line[programme:]) for line in self.valkey.lrange(self.filter_queue, 0, -1)
        )

    def dead_letters(self, queue: str = "") -> list[tuple[str, str]]:
        letters = map(json.loads, self.valkey.lrange(f"{queue or self.queue}:dead", 0, -1))
        return sorted((letter["candid"], letter["reason"]) for letter in letters)

    def in_flight(self) -> int:
        return sum(map(self.valkey.llen, self.valkey.keys(f"{self.queue}:in_flight:*")))

    def document(self, alert: Stored) -> Any:
        return self.db[f"{self.survey}_alerts"].find_one({"_id": alert.candid})


def published_records(kafka: Any) -> list[Document]:
    """Each message's one record, with its `topic` and `schema` added."""
    records = []
    for topic in kafka.topics():
        for message in kafka.messages(topic):
            container = fastavro.reader(io.BytesIO(message.value()))
            (record,) = container
            assert isinstance(record, dict) and message.key() is None and container.codec == "null"
            records.append(record | {"topic": topic, "schema": container.writer_schema})
    return records
