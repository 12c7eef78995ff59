"""What an error's text means. The knowledge is in `data/errors.toml`."""

import re
from functools import cache
from typing import Literal, TypeGuard

import msgspec
from msgspec import Struct

from unsilent.model import Layer
from unsilent.text.data_files import read_data
from unsilent.text.patterns import compiled
from unsilent.text.sieves import Sieve, sieved

__all__ = ["ErrorKind", "kind_of_error", "kinds_of_error", "status_in"]

MAX_CHARS = 6000
"""Of a longer text, only the two ends are read."""
_GATEWAY_TIMEOUT = 504
_STATUS = sieved(
    r"(?i)(?:\b(?:http(?:/[\d.]+)?|status|code|error|returned|got|responded with)|状态码|错误码|返回|报错?)"
    r"(?:[\s_]?code)?[\s\"':=：(\[]{0,6}([45]\d\d)(?!\.*\w)|^\W{0,3}([45]\d\d)(?![\d.]*\d)(?! ?ms)"
)
# In a traceback these are the program's code, where `timeout=timeout` is no error.
_FRAMES = sieved(r'(?m)^[ |]*File ".*\n(?:[ |]{4}.*\n)*|^[ \t]+at \S.*\n')
_CAPITALS = compiled(r"\\.|[A-Z]")


class ErrorKind(Struct, frozen=True, kw_only=True):
    name: str
    means: str
    layers: tuple[Layer, ...]
    """Where to look first, and second."""
    look: tuple[str, ...] = ()
    """The same in words, where a layer's name is too coarse."""
    causes: tuple[str, ...]
    retry: Literal["yes", "no", "maybe"]
    """Whether sending the same thing again can help."""
    model: bool = False
    """Another model can help."""
    next: str
    vague: bool = False
    """The text hides the real error, which is elsewhere in the run."""


class _Table(Struct):
    patterns: list[tuple[re.Pattern[str], ErrorKind]]
    statuses: dict[int, ErrorKind]
    kinds: dict[str, ErrorKind]


def kind_of_error(text: str, status: int | None = None) -> ErrorKind | None:
    """`text` may be a message, a response's body or a whole traceback."""
    text = text if len(text) <= MAX_CHARS else f"{text[: MAX_CHARS // 2]}\n{text[-MAX_CHARS // 2 :]}"
    text, table = _FRAMES.sub("", f"{text}\n").strip(), _table()
    lowered = text.lower()
    likely = (table.patterns[place] for place in sorted(_sieve().passed(lowered)))
    said = next((kind for pattern, kind in likely if pattern.search(lowered)), None)
    status = status if status and status >= 400 else status_in(text)
    # A server that answers of a time-out speaks of its own, and not of the caller's.
    if said and not said.vague and not (said.name == "timeout" and status == _GATEWAY_TIMEOUT):
        return said
    return (
        table.statuses.get(status or 0) or said or (table.statuses[status // 100 * 100] if _is_known(status) else None)
    )


def status_in(text: str) -> int | None:
    """An HTTP status that the text states, and not just any number."""
    found = _STATUS.search(text)
    return int(found[1] or found[2]) if found else None


def kinds_of_error() -> dict[str, ErrorKind]:
    return _table().kinds


def _is_known(status: int | None) -> TypeGuard[int]:
    return status is not None and 400 <= status < 600


def _in_lower_case(pattern: str) -> str:
    """For text in lower case, which is several times quicker to search than with `re.IGNORECASE`."""
    return _CAPITALS.sub(lambda found: found[0] if found[0][0] == "\\" else found[0].lower(), pattern)


@cache
def _sieve() -> Sieve:
    return Sieve([pattern.pattern for pattern, _ in _table().patterns])


@cache
def _table() -> _Table:
    table = _Table([], {}, {})
    for entry in read_data("errors.toml")["errors"]:
        kind = table.kinds[entry["like"]] if "like" in entry else msgspec.convert(entry, ErrorKind)
        says = entry["says"]
        if kind.name == "context-overflow":
            says = [
                *says,
                *(re.sub(r"\?P<\w+>", "?:", said) for said in read_data("overflow_errors.toml")["refusals"].values()),
            ]
        table.kinds[kind.name] = kind
        table.patterns.append((compiled(_in_lower_case("|".join(says)), re.MULTILINE), kind))
        table.statuses.update(dict.fromkeys(entry.get("statuses", ()), kind))
    return table
