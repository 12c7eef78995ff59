"""Questions to the replay: one line of JSON each way, on loopback."""

from __future__ import annotations

import json
import os
import sys
from _socket import socket

from ... import options

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, NoReturn

STOPPED = 3


def address() -> tuple[str, int]:
    return "127.0.0.1", int(options.current.replay.partition(":")[0])


def ask(**question: Any) -> dict[str, Any]:
    """It does not return if the replay says to stop, or has gone."""
    connection, received = socket(), bytearray()
    try:
        connection.settimeout(None)
        connection.connect(address())
        connection.sendall(f"{options.current.replay.partition(':')[2]}\n{json.dumps(question)}\n".encode())
        while chunk := connection.recv(1 << 20):
            received += chunk
        answer: dict[str, Any] = json.loads(received)
    except (OSError, ValueError):
        stop()
    finally:
        connection.close()
    if answer.get("stop"):
        stop()
    return answer


def stop() -> NoReturn:
    """Not by an exception, which a retry or an error handler would catch and carry on from."""
    try:
        sys.stdout.flush()
        sys.stderr.flush()
    finally:
        os._exit(STOPPED)
