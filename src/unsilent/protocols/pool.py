"""Agents resend their history with every call. A pool reads each message once and keeps one copy of it."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeVar

from msgspec.structs import replace

from unsilent.model import Message, Reply, ToolSpec
from unsilent.protocols.growing import GrowingBodies
from unsilent.protocols.values import as_dict, as_str, dicts, first
from unsilent.text.jsontext import dumps

Placed = tuple[str, Message]
"""A message and its path in the recording."""
MessageReader = Callable[[Any, str], list[Placed]]
_Value = TypeVar("_Value", Message, ToolSpec)


class Pool:
    """Lives as long as one file is being read."""

    def __init__(self) -> None:
        self.requests = GrowingBodies()
        self._values: dict[Any, Any] = {}
        self._last_read: dict[tuple[MessageReader, str], dict[int, tuple[Any, list[Placed]]]] = {}
        self._last_tools: tuple[Any, tuple[ToolSpec, ...]] = (None, ())

    def share(self, value: _Value) -> _Value:
        shared: _Value = self._values.setdefault(value, value)
        return shared

    def share_reply(self, reply: Reply) -> Reply:
        return replace(reply, message=self.share(reply.message)) if reply.message else reply

    def share_all(self, placed: Iterable[Placed]) -> list[Placed]:
        return [(path, self.share(message)) for path, message in placed]

    def messages(self, items: Iterable[Any], field: str, read: MessageReader) -> list[Placed]:
        return self._read(enumerate(items), field + "[{}]", read)

    def numbered(self, items: Mapping[int, Any], prefix: str, read: MessageReader) -> list[Placed]:
        """Messages that a span keeps under `prefix.N`."""
        return self._read(items.items(), prefix + ".{}", read)

    def tools(self, definitions: Any) -> tuple[ToolSpec, ...]:
        if definitions != self._last_tools[0]:
            specs = (ToolSpec(_tool_name(tool), dumps(tool)) for tool in dicts(definitions))
            self._last_tools = (definitions, tuple(map(self.share, specs)))
        return self._last_tools[1]

    def _read(self, items: Iterable[tuple[int, Any]], path: str, read: MessageReader) -> list[Placed]:
        """An item that is the same as the last one read at its path is not read again."""
        last = self._last_read.setdefault((read, path), {})
        placed: list[Placed] = []
        for index, item in items:
            if (known := last.get(index)) is None or (known[0] is not item and known[0] != item):
                known = last[index] = (item, self.share_all(read(item, path.format(index))))
            placed += known[1]
        return placed


def _tool_name(tool: dict[str, Any]) -> str:
    named = as_dict(first(tool, "function", "custom")) or tool
    return as_str(first(named, "name", "type")) or next(iter(tool), "")
