"""`starling models fetch`, from a mirror on loopback."""

import os
import shutil
import signal
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from locations import PROGRAM

ACAI_H, ACAI_H_BYTES = "acai_h.d1_dnn_20201130.onnx", 35206
V1 = "btsbot-v1.0.1.onnx"
LFS_POINTER = b"version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 35206\n"


@pytest.fixture(autouse=True)
def without_proxy(monkeypatch):
    monkeypatch.setenv("no_proxy", "*")


class Handler(BaseHTTPRequestHandler):
    """Redirects /mirror/NAME to /files/NAME, as hosts of large files do."""

    def do_GET(self):
        mirror, (_, folder, name) = self.server, self.path.split("/")
        if folder == "mirror":
            self.send_response(302)
            self.send_header("Location", f"/files/{name}")
            self.end_headers()
        elif name not in mirror.files:
            self.send_error(404)
        else:
            mirror.served.append(name)
            self.send_response(200)
            self.send_header("Content-Length", mirror.promised or len(mirror.files[name]))
            self.end_headers()
            self.wfile.write(mirror.files[name])
            mirror.may_close.wait()

    def log_message(self, *arguments):
        pass


@pytest.fixture
def mirror():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.files, server.served, server.promised = {}, [], None
        server.may_close = threading.Event()
        server.may_close.set()
        server.url = f"http://127.0.0.1:{server.server_port}/mirror"
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.may_close.set()
        server.shutdown()


@pytest.fixture
def fetch(starling, mirror):
    def run(folder, *arguments, code=0):
        flags = ["--from", mirror.url, "--models", folder, *arguments]
        return starling("models", "fetch", *flags, code=code).stderr

    return run


@pytest.fixture
def released(mirror, shared):
    """Puts the five ACAI files, which are BOOM's to the byte, on the mirror."""
    mirror.files = {file.name: file.read_bytes() for file in shared.glob("models/acai*")}
    return mirror.files


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


def test_files_before_a_failure_stay(starling, mirror, released, tmp_path):
    env = {**os.environ, "XDG_CACHE_HOME": str(tmp_path)}
    done = starling("models", "fetch", "--from", mirror.url + "/", env=env, code=1)
    assert f"cannot fetch {V1}" in done.stderr and "404" in done.stderr
    assert contents(tmp_path / "starling/models") == released


def test_replaces_only_untrained_and_broken_files(
    starling, fetch, mirror, released, shared, generated_models, tmp_path
):
    folder = shutil.copytree(generated_models, tmp_path / "models")
    shutil.copyfile(shared / "models" / V1, folder / V1)
    (folder / ACAI_H).write_bytes(LFS_POINTER)
    (folder / ACAI_H.replace("_h", "_n")).write_bytes(released[ACAI_H][:9000])
    assert "kept, though not the released file" in fetch(folder, "--btsbot", "v1")
    assert contents(folder) == contents(shared / "models")
    assert "mean nothing" not in starling("models", "list", "--models", folder).stdout

    assert fetch(folder, "--btsbot", "v1").count("already here") == 5
    assert len(mirror.served) == 5


def test_spares_a_file_that_is_no_model(fetch, released, tmp_path):
    (tmp_path / ACAI_H).write_text("my notes")
    assert "exists" in fetch(tmp_path, code=2)
    assert contents(tmp_path) == {ACAI_H: b"my notes"}


@pytest.mark.parametrize(
    ("body", "promised", "cause"),
    [
        (LFS_POINTER, None, "Git LFS pointer"),
        (bytes(1000), None, f"truncated: 1000 of {ACAI_H_BYTES} bytes"),
        (bytes(1000), ACAI_H_BYTES, f"truncated: 1000 of {ACAI_H_BYTES} bytes"),
        (bytes(ACAI_H_BYTES), None, "not the expected 627893ad"),
        (bytes(ACAI_H_BYTES + 1), None, "more than the file's"),
    ],
    ids=["pointer", "short file", "dropped connection", "other bytes", "too long"],
)
def test_bad_download_leaves_nothing(fetch, mirror, tmp_path, body, promised, cause):
    mirror.files[ACAI_H], mirror.promised = body, promised
    assert cause in fetch(tmp_path, code=1)
    assert contents(tmp_path) == {}


def test_progress_and_interrupt(mirror, tmp_path):
    mirror.files[ACAI_H], mirror.promised = bytes(ACAI_H_BYTES // 2), ACAI_H_BYTES
    mirror.may_close.clear()
    screen, terminal = os.openpty()
    command = [PROGRAM, "models", "fetch", "--from", mirror.url, "--models", tmp_path]
    with subprocess.Popen(command, stderr=terminal) as process:
        os.close(terminal)
        shown = b""
        while b"50%" not in shown:
            shown += os.read(screen, 1000)
        process.send_signal(signal.SIGINT)
        assert process.wait(30) == 130
    assert b"interrupted" in os.read(screen, 1000)
    os.close(screen)
    assert contents(tmp_path) == {}


def test_mirror_needs_a_scheme(starling, tmp_path):
    done = starling("models", "fetch", "--from", tmp_path, "--models", tmp_path, code=2)
    assert "file://" in done.stderr
