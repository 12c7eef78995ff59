"""A scripted HTTP server that sends exact bytes, in exact pieces, and fails on cue."""

import json
import threading
from collections import defaultdict
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

WAIT = object()
"""Among the pieces: go on once the client has asked for `/go/NAME`."""
HANG = object()
"""Send nothing more."""
CUT = object()
"""Drop the connection."""
SSE = {"Content-Type": "text/event-stream"}
_PATIENCE = 60


@dataclass
class Answer:
    body: object = b""
    """Bytes are sent with their length, and a list of pieces in chunks."""
    status: int | None = 200
    """With None there is no head, and the pieces are cues only."""
    headers: dict = field(default_factory=lambda: {"Content-Type": "application/json"})


def encoded(value):
    return json.dumps(value, ensure_ascii=False).encode()


def events(*values, named=False):
    """Server-sent events, one piece each."""
    lines = [b"data: " + (value.encode() if isinstance(value, str) else encoded(value)) + b"\n\n" for value in values]
    return [f"event: {v['type']}\n".encode() + line for v, line in zip(values, lines, strict=True)] if named else lines


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        _, name, *rest = self.path.partition("?")[0].split("/")
        body = self._body()
        if name == "go":
            self.server.gates[rest[0]].set()
            return self._send(Answer(), name)
        seen = self.server.requests[name]
        seen.append(body)
        answer = self.server.script[name]
        answer = answer(self.path, body) if callable(answer) else answer
        return self._send(answer[min(len(seen), len(answer)) - 1] if isinstance(answer, list) else answer, name)

    do_GET = do_POST

    def _body(self):
        if self.headers["Transfer-Encoding"] != "chunked":
            return self.rfile.read(int(self.headers["Content-Length"] or 0))
        body = b""
        while size := int(self.rfile.readline(), 16):
            body += self.rfile.read(size + 2)[:-2]
        self.rfile.readline()
        return body

    def _send(self, answer, name):
        is_whole = isinstance(answer.body, bytes)
        if answer.status:
            self.send_response(answer.status)
            framing = {"Content-Length": len(answer.body)} if is_whole else {"Transfer-Encoding": "chunked"}
            for header in {**answer.headers, **framing}.items():
                self.send_header(*header)
            self.end_headers()
        if is_whole:
            self.wfile.write(answer.body)
            return
        for piece in [*answer.body, b""]:
            if piece is HANG:
                self.rfile.read(1)  # returns when the client leaves
            if piece is HANG or piece is CUT or (piece is WAIT and not self.server.gates[name].wait(_PATIENCE)):
                self.close_connection = True
                return
            if piece is not WAIT:
                self.wfile.write(b"%x\r\n%s\r\n" % (len(piece), piece))

    def handle(self):
        with suppress(ConnectionError):
            super().handle()

    def log_message(self, *_):
        pass


@contextmanager
def scripted_http(script):
    """The first part of a path names its answer, a list of answers in turn, or a function of path and body."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.script, server.requests = script, defaultdict(list)
        server.gates = {name: threading.Event() for name in script}
        server.url = f"http://127.0.0.1:{server.server_port}"
        thread = threading.Thread(target=server.serve_forever, args=(0.01,))
        thread.start()
        try:
            yield server
        finally:
            server.shutdown()
            thread.join()
