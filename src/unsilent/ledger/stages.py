"""Data that a pipeline's own spans were given or returned, for runs with no tool or retriever to show a source."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from unsilent.ledger.sources import Source
from unsilent.model import Step
from unsilent.text.jsontext import dumps, parsed

MIN_CHARS = 300
MIN_ITEMS = 4
MAX_DEPTH = 6
# Conversation and configuration pass through spans too, and are no data.
_NOT_DATA = re.compile(
    r"(?i)message|history|memory|tool|template|instruction|generation|schema|example|config|metadata"
)
_OBJECT_REPR = re.compile(r"\s*\[?<?[A-Z]\w+[( ]\w+[=:]")


def span_sources(steps: Sequence[Step]) -> Iterator[Source]:
    """Each value once, at the first span that has it."""
    last_call = max((step.number for step in steps if step.kind == "model"), default=0)
    replies = {step.reply.message.text for step in steps if step.reply and step.reply.message}
    seen: set[str] = set()
    for step in steps[:last_call]:
        if step.kind == "span" and not step.gaps:
            for kind, text in (("input", step.input), ("output", step.output)):
                for data in _data_in(parsed(text) or text, 0) if text and len(text) >= MIN_CHARS else ():
                    # What opens like a value already seen is that value, further along.
                    if data[:MIN_CHARS] not in seen and data not in replies:
                        seen.add(data[:MIN_CHARS])
                        yield Source("input" if kind == "input" else "output", step, text=data)


def _data_in(value: Any, depth: int) -> Iterator[str]:
    if isinstance(value, str):
        if len(value) >= MIN_CHARS and not _OBJECT_REPR.match(value):
            yield value
    elif isinstance(value, dict) and depth < MAX_DEPTH and "role" not in value:
        for key, child in value.items():
            if not _NOT_DATA.search(key):
                yield from _data_in(child, depth + 1)
    elif isinstance(value, list) and value and depth < MAX_DEPTH:
        first = value[0]
        is_message = isinstance(first, dict) and ("role" in first or "Message" in str(first.get("id")))
        if len(value) < MIN_ITEMS:
            yield from (data for child in value for data in _data_in(child, depth + 1))
        elif not is_message and not _OBJECT_REPR.match(str(first)) and len(text := dumps(value)) >= MIN_CHARS:
            yield text
