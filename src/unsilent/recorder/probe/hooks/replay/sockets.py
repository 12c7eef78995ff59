"""Refuse the connections of clients that have no stand-in, such as `urllib` and database drivers written in Python."""

from __future__ import annotations

import _socket
import sys

from ... import options
from . import asking, tools

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_SENDING = frozenset({"socket.connect", "socket.sendto", "socket.sendmsg"})


def audit(event: str, arguments: tuple[Any, ...]) -> None:
    if event not in _SENDING or arguments[0].family not in (_socket.AF_INET, _socket.AF_INET6) or not arguments[1]:
        return
    host, port = arguments[1][:2]
    is_ours = (host, port) == asking.address() or options.current.collector.startswith(f"tcp:{port}:")
    is_pair = sys._getframe(1).f_code.co_name.endswith("socketpair")  # as Windows makes one
    if not (is_ours or is_pair or tools.is_running_one()):
        asking.ask(kind="socket", to=f"{host}:{port}")
        raise ConnectionRefusedError(f"unsilent replay is offline, and did not connect to {host}:{port}")
