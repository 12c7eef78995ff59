"""Long lists of phrases, of which most texts hold none.

`re` tries each phrase at each place. RE2 reads a text once, however many phrases there are, and compiles them far
sooner; but it knows no lookaround. So it gets a looser form of a pattern, and `re` only the texts that pass that.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import Any, cast

from unsilent.text.patterns import compiled

_CLASS = r"\[\^?\]?(?:\\.|[^\\\]])*\]"
_TOKEN = compiled(rf"\\u[0-9a-fA-F]{{4}}|\\.|{_CLASS}|\(\?<?[=!]|[()^$]|\{{(\d+),(\d+)\}}", re.DOTALL)
_CODE_POINT = compiled(r"\\u([0-9a-fA-F]{4})|\\.")
_ASCII_SETS, _UNICODE_SETS = (r"\s",), (r"\s", r"\w", r"\d", r"\W", r"\D", r"\S")
"""What RE2 takes for these may be less than what `re` does."""
_CACHE_BYTES = 2 << 20
_MOST_COUNTED = 4
"""To count a longer repeat would multiply the automaton's states."""


def sieved(pattern: str, flags: int = 0) -> re.Pattern[str]:
    """As `compiled`, behind a sieve, which costs as much as a search of 30 characters for a dozen words."""
    return cast("re.Pattern[str]", _Sieved(pattern, flags))


class Sieve:
    """Tells which of some patterns may match. They may not be verbose, nor refer back to a group."""

    def __init__(self, patterns: Sequence[str], flags: int = 0, *, is_anchored: bool = False) -> None:
        """Unless `is_anchored`, `^` is ignored: what a text does not pass, none of its sentences does."""
        import re2

        options = re2.Options()
        options.case_sensitive, options.dot_nl = not flags & re.IGNORECASE, bool(flags & re.DOTALL)
        options.max_mem = _CACHE_BYTES if len(patterns) == 1 else 4 * _CACHE_BYTES
        self._set = re2.Set.SearchSet(options)
        for pattern in patterns:
            loose = "".join(_loosened(pattern, is_ascii=bool(flags & re.ASCII), is_anchored=is_anchored))
            self._set.Add(f"(?m){loose}" if flags & re.MULTILINE else loose)
        self._set.Compile()

    def passed(self, text: str) -> Sequence[int]:
        """Their places in the list, in no order."""
        return self._set.Match(text.encode("utf-8", "replace")) or ()


class _Sieved:
    def __init__(self, pattern: str, flags: int) -> None:
        self.pattern, self._flags, self._exact = pattern, flags, compiled(pattern, flags)

    @cached_property
    def _passes(self) -> Callable[[str], object]:
        return Sieve([self.pattern], self._flags, is_anchored=True).passed

    def search(self, text: str, *span: int) -> re.Match[str] | None:
        return self._exact.search(text, *span) if span or self._passes(text) else None

    def fullmatch(self, text: str, *span: int) -> re.Match[str] | None:
        return self._exact.fullmatch(text, *span) if span or self._passes(text) else None

    def finditer(self, text: str, *span: int) -> Iterator[re.Match[str]]:
        return self._exact.finditer(text, *span) if span or self._passes(text) else iter(())

    def findall(self, text: str, *span: int) -> list[Any]:
        return self._exact.findall(text, *span) if span or self._passes(text) else []

    def sub(self, replacement: Any, text: str, count: int = 0) -> str:
        return self._exact.sub(replacement, text, count) if self._passes(text) else text

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        setattr(self, name, found := getattr(self._exact, name))
        return found


def _loosened(pattern: str, *, is_ascii: bool, is_anchored: bool) -> Iterator[str]:
    """Its pieces in RE2's syntax, without lookaround."""
    dropped = ["$", r"\Z", *(() if is_anchored else ("^", r"\A")), *(() if is_ascii else (r"\b", r"\B"))]
    depth = end = 0
    for found in _TOKEN.finditer(pattern):
        token, before, end = found[0], pattern[end : found.start()], found.end()
        if depth:
            depth += (token[0] == "(") - (token == ")")
            continue
        yield before
        if token.startswith("(?"):
            depth = 1
        elif found[2] and int(found[2]) > _MOST_COUNTED:
            yield f"{{{min(int(found[1]), _MOST_COUNTED)},}}"
        elif token not in dropped:
            yield _widened(token, _ASCII_SETS if is_ascii else _UNICODE_SETS)
    yield pattern[end:]


def _widened(token: str, sets: Sequence[str]) -> str:
    token = _CODE_POINT.sub(lambda found: rf"\x{{{found[1]}}}" if found[1] else found[0], token)
    return rf"(?:{token}|[^\t\n\f\r -~])" if any(name in token for name in sets) else token
