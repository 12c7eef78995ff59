"""A YAML file as plain values. No tag makes an object, and neither nesting nor aliases can swell it."""

import base64
import re
from typing import Any

import yaml

_MAX_DEPTH = 100
_MAX_ALIASED_CHARS = 1 << 26
_WORDS = {"": None, "~": None, "null": None, "true": True, "false": False}
_WHOLE_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]{0,17})")


class _Builder:
    def __init__(self) -> None:
        self.documents: list[Any] = []
        self._open: list[tuple[Any, int, list[Any]]] = []
        self._anchors: dict[str, tuple[Any, int]] = {}
        self._aliased = 0

    def take(self, event: Any) -> None:
        if isinstance(event, yaml.ScalarEvent):
            self._add(_scalar(event), event.anchor, len(event.value))
        elif isinstance(event, yaml.AliasEvent):
            value, size = self._anchors.get(str(event.anchor), (None, 0))
            self._aliased += size
            if self._aliased > _MAX_ALIASED_CHARS:
                raise ValueError("its aliases repeat too much text")
            self._add(value, None, size)
        elif isinstance(event, yaml.CollectionStartEvent):
            if len(self._open) >= _MAX_DEPTH:
                raise ValueError("a value is nested too deeply")
            self._open.append((event, self._aliased, []))
        elif isinstance(event, yaml.CollectionEndEvent):
            self.close(event)

    def close(self, end: Any = None) -> bool:
        if not self._open:
            return False
        start, aliased, items = self._open.pop()
        is_map = isinstance(start, yaml.MappingStartEvent)
        value = dict(zip(map(str, items[::2]), items[1::2], strict=False)) if is_map else items
        written = end.end_mark.index - start.start_mark.index if end else 0
        self._add(value, start.anchor, written + self._aliased - aliased)
        return True

    def _add(self, value: Any, anchor: str | None, size: int) -> None:
        (self._open[-1][2] if self._open else self.documents).append(value)
        if anchor:
            self._anchors[anchor] = (value, size)


def read_yaml(text: str) -> tuple[Any, str | None]:
    """The first document as far as it can be read, and what went wrong if that is not to its end."""
    builder, problem, line = _Builder(), None, 0
    try:
        for event in yaml.parse(text, getattr(yaml, "CBaseLoader", yaml.BaseLoader)):
            line = event.start_mark.line if event.start_mark else line
            builder.take(event)
    except (yaml.YAMLError, ValueError) as error:
        line = mark.line if (mark := getattr(error, "problem_mark", None)) else line
        reason = getattr(error, "problem", None) or str(error).partition("\n")[0]
        problem = f"line {line + 1}: not valid YAML ({reason}); what came before was read"
    while builder.close():
        pass
    return next(iter(builder.documents), None), problem


def _scalar(event: Any) -> Any:
    if (event.tag or "").endswith("binary"):
        return base64.b64decode(event.value)
    if event.style or event.tag:
        return event.value
    return int(event.value) if _WHOLE_NUMBER.fullmatch(event.value) else _WORDS.get(event.value, event.value)
