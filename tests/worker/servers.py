"""Real servers on loopback, each with a free port and a folder of its own."""

import hashlib
import hmac
import http.client
import os
import signal
import socket
import subprocess
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self

import pymongo
import redis
from redis.backoff import NoBackoff
from redis.retry import Retry
from waiting import wait_for

HOST = "127.0.0.1"


def free_port() -> int:
    """Below the range that the kernel gives to clients, so that it stays free over a restart."""
    while True:
        port = 10000 + int.from_bytes(os.urandom(2)) % 20000
        with socket.socket() as probe:
            try:
                probe.bind((HOST, port))
            except OSError:
                continue
        return port


class Server:
    """Runs until the `with` block ends. Its data and port outlast a stop."""

    def __init__(self, folder: Path, options: Sequence[object] = ()) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.folder, self.options, self.port = folder, options, free_port()
        self.environment = dict(os.environ)

    def command(self) -> list[object]:
        raise NotImplementedError

    def answers(self) -> bool:
        with socket.create_connection((HOST, self.port)):
            return True

    def _is_ready(self) -> bool:
        assert self.process.poll() is None, (self.folder / "log").read_text()[-2000:]
        try:
            return self.answers()
        except (OSError, redis.RedisError):
            return False

    def start(self) -> None:
        with (self.folder / "log").open("a") as log:
            words = [str(word) for word in [*self.command(), *self.options]]
            self.process = subprocess.Popen(words, stdout=log, stderr=log, env=self.environment)
        wait_for(self._is_ready, words[0])

    def stop(self, how: int = signal.SIGKILL) -> None:
        self.process.send_signal(how)
        self.process.wait(90)

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()


class Valkey(Server):
    def command(self) -> list[object]:
        place = ["--bind", HOST, "--port", self.port, "--dir", self.folder]
        return ["valkey-server", *place, "--save", ""]

    def client(self) -> Any:
        return redis.Redis(HOST, self.port, retry=Retry(NoBackoff(), 1))

    def answers(self) -> bool:
        with self.client() as client:
            return bool(client.ping())


class Mongo(Server):
    cache_gb = 0.25

    def command(self) -> list[object]:
        return [
            *("mongod", "--bind_ip", HOST, "--port", self.port, "--nounixsocket"),
            *("--dbpath", self.folder, "--wiredTigerCacheSizeGB", self.cache_gb),
            *("--setParameter", "diagnosticDataCollectionEnabled=false"),
        ]

    def client(self, **options: Any) -> Any:
        return pymongo.MongoClient(HOST, self.port, directConnection=True, **options)


class Minio(Server):
    access_key, secret_key, region = "testkey", "test/secret+key", "local"

    def command(self) -> list[object]:
        self.environment |= {
            "HOME": str(self.folder),
            "MINIO_UPDATE": "off",
            "MINIO_BROWSER": "off",
            "MINIO_CALLHOME_ENABLE": "off",
            "MINIO_ROOT_USER": self.access_key,
            "MINIO_ROOT_PASSWORD": self.secret_key,
        }
        place = ["--address", f"{HOST}:{self.port}", "--certs-dir", self.folder / "certs"]
        return ["minio", "server", "--quiet", *place, self.folder / "data"]

    def answers(self) -> bool:
        return self.request("GET", "/") == 200

    def request(self, method: str, path: str, body: bytes = b"") -> int:
        """Signed with AWS's version 4; returns the status."""
        now = time.strftime("%Y%m%dT%H%M%SZ", time.gmtime())
        scope = f"{now[:8]}/{self.region}/s3/aws4_request"
        headers = {
            "host": f"{HOST}:{self.port}",
            "x-amz-content-sha256": "UNSIGNED-PAYLOAD",
            "x-amz-date": now,
        }
        names = ";".join(headers)
        lines = "".join(f"{name}:{value}\n" for name, value in headers.items())
        canonical = f"{method}\n{path}\n\n{lines}\n{names}\nUNSIGNED-PAYLOAD"
        digest = hashlib.sha256(canonical.encode()).hexdigest()
        key = f"AWS4{self.secret_key}".encode()
        for part in [*scope.split("/"), f"AWS4-HMAC-SHA256\n{now}\n{scope}\n{digest}"]:
            key = hmac.digest(key, part.encode(), "sha256")
        headers["authorization"] = (
            f"AWS4-HMAC-SHA256 Credential={self.access_key}/{scope},"
            f"SignedHeaders={names},Signature={key.hex()}"
        )
        connection = http.client.HTTPConnection(HOST, self.port)
        try:
            connection.request(method, path, body, headers)
            return connection.getresponse().status
        finally:
            connection.close()
