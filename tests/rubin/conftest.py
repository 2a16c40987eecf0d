import contextlib
import http.server
import json
import threading
from types import SimpleNamespace

import pytest
from rubin_packets import SCHEMA, SCHEMA_ID, write_schema


@pytest.fixture
def read(starling, tmp_path):
    """Enriches with no model files; gives the rows and what was said."""

    def run(*arguments, schemas=None, code=0, **options):
        place = schemas or write_schema(tmp_path / "schemas")
        flags = ["--schemas", place, "--device", "cpu", "-o", "-"]
        done = starling("enrich", *arguments, *flags, code=code, **options)
        rows = [json.loads(line) for line in done.stdout.splitlines()]
        return SimpleNamespace(rows=rows, log=done.stderr)

    return run


@pytest.fixture
def registry(tmp_path, monkeypatch):
    """A schema registry on loopback. It sends `answer` instead, while that is set."""
    state = SimpleNamespace(asked=[], answer=None, route=f"/base/schemas/ids/{SCHEMA_ID}")

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            state.asked.append(self.path)
            reply = json.dumps({"schema": json.dumps(SCHEMA)}).encode()
            status, body = state.answer or (
                (200, reply) if self.path == state.route else (404, b"")
            )
            self.send_response(status)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            with contextlib.suppress(OSError):
                self.wfile.write(body)

        def log_message(self, *_):
            pass

    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        state.url = f"http://127.0.0.1:{server.server_port}/base"
        yield state
        server.shutdown()
