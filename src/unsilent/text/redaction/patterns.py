"""The user's own patterns. They run on RE2, which never backtracks."""

from collections.abc import Iterator, Sequence
from typing import Any

from unsilent.text.redaction.escapes import ALL_ESCAPES, Span, Unescaped


def compile_pattern(pattern: str) -> Any:
    """Raises `ValueError`, with the reason."""
    import re2  # only those who have patterns pay for the import

    options = re2.Options()
    options.log_errors = False
    try:
        made = re2.compile(pattern.encode("utf-8"), options)
    except re2.error as error:
        reason = error.args[0].decode("utf-8", "replace") if isinstance(error.args[0], bytes) else str(error)
        raise ValueError(f"{reason} (the syntax is RE2's, which has no lookaround or backreferences)") from None
    if made.search(b""):
        raise ValueError("it matches the empty text")
    return made


class Patterns:
    def __init__(self, patterns: Sequence[str]) -> None:
        self._patterns = [compile_pattern(pattern) for pattern in patterns]

    def find(self, data: bytes) -> Iterator[Span]:
        """The first group of each match, or all of it where there is no group."""
        view = Unescaped(data, ALL_ESCAPES)
        for pattern in self._patterns:
            for found in pattern.finditer(view.data):
                start, end = found.span(min(pattern.groups, 1))
                if start < end:
                    yield view.original((start, end))
