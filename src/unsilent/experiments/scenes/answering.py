"""The loopback socket on which the probe asks, and a proxy address at which nobody answers."""

import hmac
import json
import os
import socket
import socketserver
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from unsilent.protocols.values import Json

_PROXY_VARIABLES = ("http_proxy", "https_proxy", "all_proxy")


@contextmanager
def answering(answer: Callable[[Json], Json]) -> Iterator[str]:
    """Yields `PORT:TOKEN`. A crash of `answer` stops the program, and is raised at the end."""
    token, crashes = os.urandom(16).hex(), list[Exception]()

    class Handler(socketserver.StreamRequestHandler):
        def handle(self) -> None:
            with suppress(OSError):
                if hmac.compare_digest(self.rfile.readline(100).strip(), token.encode()):
                    self.wfile.write(self._answered(self.rfile.readline()))

        def _answered(self, line: bytes) -> bytes:
            try:
                return json.dumps(answer(json.loads(line))).encode() if line.endswith(b"\n") else b""
            except Exception as error:
                crashes.append(error)
                return b""

    class Server(socketserver.ThreadingTCPServer):
        daemon_threads, block_on_close, request_queue_size = True, False, 1024

    with Server(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield f"{server.server_address[1]}:{token}"
        finally:
            server.shutdown()
    if crashes:
        raise crashes[0]


@contextmanager
def dead_proxy() -> Iterator[dict[str, str]]:
    """Variables for the processes that our hooks do not reach. The port is ours, and does not listen."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        variables = {**dict.fromkeys(_PROXY_VARIABLES, f"http://127.0.0.1:{held.getsockname()[1]}"), "no_proxy": ""}
        yield variables | {name.upper(): value for name, value in variables.items()}
