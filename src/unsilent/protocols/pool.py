"""Agents resend their history with every call. A pool reads each message once and keeps one copy of it."""

from collections.abc import Callable, Iterable
from typing import Any, TypeVar

from msgspec.structs import replace

from unsilent.model import Message, Reply, ToolSpec
from unsilent.protocols.values import as_dict, as_str, dicts, first
from unsilent.text.jsontext import dumps

Placed = tuple[str, Message]
"""A message and its path in the recording."""
MessageReader = Callable[[Any, str], list[Placed]]
_Value = TypeVar("_Value", Message, ToolSpec)


class Pool:
    """Lives as long as one file is being read."""

    def __init__(self) -> None:
        self._values: dict[Any, Any] = {}
        self._last_read: dict[tuple[MessageReader, str], list[tuple[Any, list[Placed]]]] = {}
        self._last_tools: tuple[Any, tuple[ToolSpec, ...]] = (None, ())

    def share(self, value: _Value) -> _Value:
        shared: _Value = self._values.setdefault(value, value)
        return shared

    def share_reply(self, reply: Reply) -> Reply:
        return replace(reply, message=self.share(reply.message)) if reply.message else reply

    def share_all(self, placed: Iterable[Placed]) -> list[Placed]:
        return [(path, self.share(message)) for path, message in placed]

    def messages(self, items: Iterable[Any], field: str, read: MessageReader) -> list[Placed]:
        """Read a list of messages. Those that stood in the same place in the last such list are not read again."""
        last = self._last_read.get((read, field), [])
        now = [
            last[index]
            if index < len(last) and last[index][0] == item
            else (item, self.share_all(read(item, f"{field}[{index}]")))
            for index, item in enumerate(items)
        ]
        self._last_read[read, field] = now
        return [placed for _, group in now for placed in group]

    def tools(self, definitions: Any) -> tuple[ToolSpec, ...]:
        if definitions != self._last_tools[0]:
            specs = (ToolSpec(_tool_name(tool), dumps(tool)) for tool in dicts(definitions))
            self._last_tools = (definitions, tuple(map(self.share, specs)))
        return self._last_tools[1]


def _tool_name(tool: dict[str, Any]) -> str:
    named = as_dict(first(tool, "function", "custom")) or tool
    return as_str(first(named, "name", "type")) or next(iter(tool), "")
