"""YAML as plain values, as far as the text goes. Aliases stay text, so nothing expands."""

import re
from collections.abc import Iterator
from typing import Any

from unsilent.ledger.split.literals import MAX_DEPTH
from unsilent.text.patterns import compiled

_KEY = r"[^\s:#{\[-][^:\n]{0,60}:"
_LIST_OF_OBJECTS = compiled(rf"^ {{0,40}}- {_KEY}.*\n {{2,44}}\S", re.MULTILINE)
_NESTED_MAP = compiled(rf"^{_KEY}\r?\n {{1,8}}{_KEY}", re.MULTILINE)
_TOP_KEY = compiled(rf"^{_KEY}(?:\s|$)", re.MULTILINE)


def read_yaml(text: str) -> Iterator[Any]:
    """The value read from the first key on, then from the first nested block on, in case prose led up to it."""
    patterns = [_LIST_OF_OBJECTS] * ("- " in text and "\n  " in text) + [_NESTED_MAP] * (
        ":\n " in text or ":\r\n " in text
    )
    blocks = [found.start() for pattern in patterns if (found := pattern.search(text))]
    if blocks:
        key = _TOP_KEY.search(text, 0, min(blocks))
        for start in sorted({*blocks, *([key.start()] if key else [])}):
            yield _read(text[start:])


def _read(text: str, may_retry: bool = True) -> Any:
    import yaml  # slow to import, and seldom needed

    documents: list[Any] = []
    stack: list[tuple[bool, list[Any]]] = [(False, documents)]

    def close() -> None:
        is_map, items = stack.pop()
        stack[-1][1].append(dict(zip(map(str, items[::2]), items[1::2], strict=False)) if is_map else items)

    try:
        for event in yaml.parse(text, getattr(yaml, "CBaseLoader", yaml.BaseLoader)):
            if isinstance(event, yaml.ScalarEvent):
                stack[-1][1].append("" if event.value in ("null", "~") and not event.style else event.value)
            elif isinstance(event, yaml.AliasEvent):
                stack[-1][1].append("")
            elif isinstance(event, yaml.CollectionEndEvent):
                close()
            elif isinstance(event, yaml.CollectionStartEvent):
                if len(stack) >= MAX_DEPTH:
                    break
                stack.append((isinstance(event, yaml.MappingStartEvent), []))
    except (yaml.YAMLError, UnicodeError) as error:  # the text goes on as something else, or breaks off
        # The parser reads ahead, so the value before the fault is lost unless the text ends sooner.
        if may_retry and (mark := getattr(error, "problem_mark", None)):
            return _read("\n".join(text.split("\n")[: mark.line]), may_retry=False)
    while len(stack) > 1:
        close()
    return documents[0] if len(documents) == 1 else documents
