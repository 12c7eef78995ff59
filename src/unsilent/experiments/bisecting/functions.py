"""A Python function as the thing to bisect."""

from collections.abc import Iterator, Mapping
from typing import Any

from unsilent.experiments.bisecting.arrival import Seen
from unsilent.experiments.engine import Answer, Trial
from unsilent.text.phrasing import head

ERROR_CHARS = 200
_MAX_DEPTH = 20


class FunctionTarget:
    def trial(self, records: list[Any]) -> Trial:
        return Trial(records)

    def seen(self, trial: Trial, answer: Answer) -> Seen:
        if answer.error:
            return Seen(error=head(answer.error.message, ERROR_CHARS))
        return Seen([answer.text] if answer.message else list(_texts(answer.value, 0)))


def _texts(value: Any, depth: int) -> Iterator[str]:
    """Of a prompt, messages, a request or records. A record is one text."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, bytes):
        yield value.decode("utf-8", "replace")
    elif depth > _MAX_DEPTH:
        return
    elif isinstance(value, list | tuple | Iterator):
        for item in value:
            yield from _texts(item, depth + 1)
    elif not isinstance(value, Mapping):
        yield from _texts(value.content, depth + 1) if hasattr(value, "content") else [str(value)]
    elif "role" in value or value.get("type") == "text" or any(map(_holds_messages, value.values())):
        yield from _texts(list(value.values()), depth + 1)
    else:
        yield " ".join(map(str, value.values()))


def _holds_messages(value: Any) -> bool:
    return isinstance(value, list) and any(isinstance(item, Mapping) and "role" in item for item in value)
