"""What a format module is given, and what it provides."""

import re
from collections import Counter
from collections.abc import Callable
from functools import cached_property

from msgspec import Struct, field

from unsilent.formats.entries import Break, Entry, scan
from unsilent.model import Event, Step

_JSON_START = re.compile(r"\s*(?:\[\s*)*\{")
_STRAY_LINES = 3


class Content:
    """A file's text, parsed at most once however many formats look at it."""

    def __init__(self, text: str) -> None:
        self.text = text

    @cached_property
    def starts_as_json(self) -> bool:
        return _JSON_START.match(self.text) is not None

    @cached_property
    def entries(self) -> list[Entry]:
        """The top-level JSON objects. Prose or code that quotes a few has none."""
        entries = [item for item in self._scanned if isinstance(item, Entry)]
        other_lines = sum(item.last_line - item.first_line + 1 for item in self.breaks)
        return entries if self.starts_as_json or other_lines <= len(entries) + _STRAY_LINES else []

    @cached_property
    def breaks(self) -> list[Break]:
        return [item for item in self._scanned if isinstance(item, Break)]

    @cached_property
    def is_one_document(self) -> bool:
        return len(self._scanned) == 1 or self.text[:100].lstrip().startswith("[")

    @cached_property
    def _scanned(self) -> list[Entry | Break]:
        return scan(self.text)


class EventLog(Struct):
    """A file as the store keeps it."""

    events: list[Event] = []
    problems: list[str] = []
    """The parts that could not be read, each with its place."""
    left_out: Counter[str] = field(default_factory=Counter)
    """What is readable and not worth keeping, by its description."""


class Format(Struct, frozen=True, kw_only=True):
    """A module of this package is a format if it has one of these under the name `FORMAT`."""

    name: str
    expects: str
    """For the message about a file in no known format."""
    signature: re.Pattern[str]
    """Found near the start of such a file even when it is too broken to parse."""
    recognises: Callable[[Content], bool]
    read: Callable[[Content], tuple[list[Step], list[str]]]
    """The steps in order of start, and the parts that could not be read, each with its place."""
    events: Callable[[Content], EventLog] | None = None
    """For the store, which can then read them again in a later release. Without it, the steps are kept as read."""
