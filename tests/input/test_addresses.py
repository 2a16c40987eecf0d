"""Archives from an http address, served on loopback."""

import gzip
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        site = self.server
        if self.path == "/moved":
            self.send_response(302)
            self.send_header("Location", "/night.tar.gz")
            return self.end_headers()
        if self.path != "/night.tar.gz":
            return self.send_error(404)
        wanted = self.headers["Range"]
        site.ranges.append(wanted)
        start = int(wanted.removeprefix("bytes=")[:-1]) if wanted and site.serves_ranges else 0
        self.send_response(206 if start else 200)
        if start:
            size = len(site.data)
            self.send_header("Content-Range", f"bytes {start}-{size - 1}/{size}")
        self.send_header("Content-Length", str(len(site.data) - start))
        self.send_header("ETag", f'"{len(site.ranges) if site.changes else 0}"')
        self.end_headers()
        self.wfile.write(site.data[start : site.drops.pop(0) if site.drops else None])

    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def archive(night):
    return gzip.compress(night.read_bytes(), 1)


@pytest.fixture
def site(archive):
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.data, server.ranges, server.drops = archive, [], []
        server.serves_ranges, server.changes = True, False
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


@pytest.mark.parametrize("path", ["/night.tar.gz", "/moved"])
def test_an_address_gives_the_files_rows(read, night, site, path):
    assert read(site.url + path).rows == read(night).rows
    assert site.ranges == [None]


@pytest.mark.parametrize("serves_ranges", [True, False])
def test_a_dropped_download_is_continued(read, night, site, serves_ranges):
    site.drops, site.serves_ranges = [1_000_000, 2_500_001], serves_ranges
    assert read(site.url + "/night.tar.gz").rows == read(night).rows
    assert site.ranges == [None, "bytes=1000000-", "bytes=2500001-"]


def test_a_file_that_changes_meanwhile_is_not_joined(read, site):
    site.drops, site.changes = [1_000_000], True
    done = read(site.url + "/night.tar.gz", code=3)
    assert 0 < len(done.rows) < 120 and "the file changed while" in done.log


def test_a_wrong_address_is_named_and_the_rest_is_read(read, night, site):
    done = read(site.url + "/absent.tar.gz", night, code=3)
    assert len(done.rows) == 120 and "absent.tar.gz: " in done.log and "404" in done.log


def test_a_password_is_kept_out_of_messages(read, site):
    done = read(site.url.replace("//", "//me:secret@") + "/night.tar.gz", code=2)
    assert "secret" not in done.log and ".netrc" in done.log and not site.ranges
