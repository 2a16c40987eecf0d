"""An S3 on loopback whose answers a test chooses."""

import contextlib
import http.server
import threading

from servers import HOST

NO_SUCH_KEY = 404, b"<Code>NoSuchKey</Code>"
DROP = None, b""  # closes the connection without an answer


@contextlib.contextmanager
def mock_s3(boom, answer):
    """Serves `boom`'s cutouts, and gives the headers that it hears. `answer(candid)` gives a
    status, a body, and optionally the length to announce."""
    headers = []

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            headers.append(self.headers)
            candid = self.path.removeprefix("/boom-cutouts/ztf/cutouts/").removesuffix(".json")
            status, body, *length = answer(int(candid))
            if status is None:
                return
            with contextlib.suppress(OSError):
                self.send_response(status)
                self.send_header("Content-Length", str(length[0] if length else len(body)))
                self.end_headers()
                self.wfile.write(body)

        def log_message(self, *_):
            pass

    class Server(http.server.ThreadingHTTPServer):
        request_queue_size, block_on_close = 128, False

    with Server((HOST, 0), Handler) as server:
        url = f"http://{HOST}:{server.server_port}"
        boom.config["cutouts_storage"] |= {"type": "s3", "endpoint_url": url}
        threading.Thread(target=server.serve_forever, args=[0.05]).start()
        try:
            yield headers
        finally:
            server.shutdown()
