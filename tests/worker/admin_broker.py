"""A Kafka broker that knows only how to set up a topic, which librdkafka's mock cannot."""

import contextlib
import io
import socketserver
import struct
import threading

from servers import HOST

METADATA, API_VERSIONS, CREATE_TOPICS, ALTER_CONFIGS = 3, 18, 19, 44
VERSIONS = {METADATA: 1, API_VERSIONS: 0, CREATE_TOPICS: 0, ALTER_CONFIGS: 0}
NODE, UNSUPPORTED_VERSION = 1, 35


def text(value):
    return struct.pack(">h", len(value)) + value.encode()


class Request(io.BytesIO):
    def take(self, form):
        return struct.unpack(f">{form}", self.read(struct.calcsize(f">{form}")))

    def text(self):
        return self.read(max(self.take("h")[0], 0)).decode()


class Connection(socketserver.StreamRequestHandler):
    def handle(self):
        with contextlib.suppress(OSError):
            while head := self.rfile.read(4):
                request = Request(self.rfile.read(int.from_bytes(head)))
                key, version, correlation = request.take("hhi")
                request.text()  # the client's name
                reply = struct.pack(">i", correlation) + self.answer(key, version, request)
                self.wfile.write(struct.pack(">i", len(reply)) + reply)

    def answer(self, key, version, request):
        broker = self.server
        if key == API_VERSIONS:
            known = b"".join(struct.pack(">hhh", api, 0, top) for api, top in VERSIONS.items())
            return struct.pack(">hi", UNSUPPORTED_VERSION if version else 0, len(VERSIONS)) + known
        if key == METADATA:
            place = text(HOST) + struct.pack(">ih", broker.server_address[1], -1)
            return struct.pack(">ii", 1, NODE) + place + struct.pack(">ii", NODE, 0)
        request.take("i")  # one topic
        if key == CREATE_TOPICS:
            topic = request.text()
            broker.heard.append((topic, *request.take("ih")))
            error = broker.create_errors.pop(0) if broker.create_errors else 0
            return struct.pack(">i", 1) + text(topic) + struct.pack(">h", error)
        (kind,), topic, (count,) = request.take("b"), request.text(), request.take("i")
        changes = [(request.text(), *request.take("b"), request.text()) for _ in range(count)]
        broker.heard.append((topic, changes))
        return struct.pack(">iihhb", 0, 1, 0, -1, kind) + text(topic)


@contextlib.contextmanager
def admin_broker(create_errors):
    """Gives its address, and the list of what it has been asked to do."""
    with socketserver.ThreadingTCPServer((HOST, 0), Connection) as broker:
        broker.daemon_threads, broker.heard, broker.create_errors = True, [], create_errors
        threading.Thread(target=broker.serve_forever, args=[0.05]).start()
        try:
            yield f"{HOST}:{broker.server_address[1]}", broker.heard
        finally:
            broker.shutdown()
