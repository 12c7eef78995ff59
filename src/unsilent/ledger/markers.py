"""Markers: what software leaves in a text to say that it cut."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any

import msgspec
from msgspec import Struct

from unsilent.model import MarkerSpec
from unsilent.text.data_files import read_data
from unsilent.text.jsontext import parsed
from unsilent.text.patterns import compiled
from unsilent.text.sieves import Sieve

PLACEHOLDERS = "{number}, {any}, {reached}, {total:rows|lines} or {limit:characters|bytes|tokens|lines}"
_PLACEHOLDER = compiled(r"\{(number|any|reached|total|limit)(?::(rows|lines|characters|bytes|tokens))?\}")
_NUMBER = r"\d[\d,_]{0,14}"
_MAX_ENVELOPE_STRINGS = 20

# A program's own marker: a few words in brackets, or after an ellipsis, at the end of a line.
_CUT_WORD = compiled(
    r"(?i)truncated|shortened|clipped|omitted|elided|cut off|trimmed|not (?:shown|listed|included)|too long"
    r"|\d more\b|more (?:rows|lines|items|results|records)|showing (?:only )?(?:the )?first"
    r"|(?:result|output).{0,20}(?:superseded|cleared|removed)|superseded by"
    r"|截断|省略|过长|太长|未(?:显示|列出|展示|返回)|(?:还有|其余|另有)\s?\d|[仅只](?:显示|列出|保留|返回)|结果.{0,6}(?:取代|清除|清理)"
)
_HOMEMADE = compiled(
    r"(?:[\[<【][^\[\]<>【】\n\"'=;]{2,100}[\]>】]|(?:^|\.\.\.|…)\s{0,2}[(（][^()（）\n\"'=;]{2,100}[)）]"
    r"|(?:\.\.\.|…)[^\n\"'=;.…\[(]{2,60})[.…\s]{0,8}$"
)
_STATED_LIMIT = compiled(
    rf"(?i)(?:\bto|\bat|first|limit(?: of)?:?|max(?:imum)?|over|前|超过|至|到)\s?({_NUMBER})\s?"
    r"(tokens?|char|bytes?|lines?|个?字符|个?字节|字|行)"
)
_STATED_TOTAL = compiled(rf"(?i)(?:\bof|共|总计)\s?({_NUMBER})\s?(?:rows|lines|items|results|records|条|行|项)")
_STATED_REST = compiled(
    rf"(?i)({_NUMBER}) more(?! char| token| byte)|(?:还有|其余|另有)\s?({_NUMBER})(?![\d,]|\s?个?字)"
)
_UNIT_NAMES = (("token", "tokens"), ("byte", "bytes"), ("字节", "bytes"), ("line", "lines"), ("行", "lines"))
_HOMEMADE_SPEC = MarkerSpec(text="", source="")


class Marker(Struct, frozen=True, kw_only=True):
    spec: MarkerSpec
    """Its `source` is empty for a marker that no table knows."""
    text: str
    total: int | None = None
    """Rows or lines that there were."""
    omitted: int | None = None
    """Rows or lines that it says are left out."""
    reached: int | None = None
    """The last line shown."""
    limit: int | None = None
    unit: str = ""
    """Of `limit`."""


class _Known:
    def __init__(self, spec: MarkerSpec, pattern: str = "") -> None:
        self.spec = spec
        self._pattern = pattern
        self.longest_literal = max(_PLACEHOLDER.split(spec.text)[::3], key=len)

    def find(self, text: str) -> Marker | None:
        if self.longest_literal not in text or not all(part in text for part in self.spec.also):
            return None
        if self._pattern and not re.search(self._pattern, text):
            return None
        parts = _PLACEHOLDER.split(self.spec.text)
        names, units = parts[1::3], parts[2::3]
        holes = [r"([^\n]{0,200}?)" if name == "any" else f"({_NUMBER})" for name in names]
        expression = "".join(re.escape(literal) + hole for literal, hole in zip(parts[::3], [*holes, ""], strict=True))
        for found in re.finditer(expression, text):
            if not _is_quoted(text, found):
                figures = {name: _int(v) for name, v in zip(names, found.groups(), strict=True) if name != "any"}
                return Marker(
                    spec=self.spec,
                    text=found[0].strip(),
                    total=figures.get("total"),
                    omitted=_omitted(found[0]),
                    reached=figures.get("reached"),
                    limit=figures.get("limit"),
                    unit=dict(zip(names, units, strict=True)).get("limit") or "",
                )
        return None


class MarkerTable:
    def __init__(self, extra: Sequence[MarkerSpec] = ()) -> None:
        self._extra = list(map(_Known, extra))
        self._found: dict[str, Marker | None] = {}

    def find(self, text: str) -> Marker | None:
        if text not in self._found:
            # With no escapes, what a string holds stands in the JSON around it too.
            is_clear = not self._extra and "\\" not in text and not _sieve().passed(text)
            parts = () if is_clear else _outside_records(text)
            self._found[text] = next(filter(None, map(self.find_in_plain_text, parts)), None)
        return self._found[text]

    def find_in_plain_text(self, text: str) -> Marker | None:
        built_in, passed = _built_in(), sorted(_sieve().passed(text))
        for known in (*self._extra, *(built_in[place] for place in passed if place < len(built_in))):
            if marker := known.find(text):
                return marker
        return _homemade(text) if len(built_in) in passed else None


def unknown_placeholders(text: str) -> list[str]:
    return re.findall(r"\{\w+(?::\w+)?\}", _PLACEHOLDER.sub("", text))


@cache
def _built_in() -> list[_Known]:
    entries = read_data("markers.toml")["markers"]
    patterns = [entry.pop("pattern", "") for entry in entries]
    return list(map(_Known, msgspec.convert(entries, list[MarkerSpec]), patterns))


@cache
def _sieve() -> Sieve:
    """Each built-in marker, then the words of a program's own."""
    return Sieve([*(re.escape(known.longest_literal) for known in _built_in()), _CUT_WORD.pattern])


def _outside_records(text: str) -> Iterator[str]:
    """In whole JSON, a record that speaks of truncation is data. A wrapper's own strings may be marked."""
    value: Any = parsed(text)
    if value is None:
        yield text
        return
    pending = [value]
    for _ in range(_MAX_ENVELOPE_STRINGS):
        if not pending:
            return
        value = pending.pop()
        if isinstance(value, str):
            yield value
        elif isinstance(value, dict):
            pending += list(value.values())[:_MAX_ENVELOPE_STRINGS]
        elif isinstance(value, list) and value and (len(value) == 1 or type(value[-1]) is not type(value[0])):
            pending.append(value[-1])


def _is_quoted(text: str, found: re.Match[str]) -> bool:
    """Source code that writes a marker holds it in quotes."""
    before = text[max(0, found.start() - 12) : found.start()].replace("\\n", "").rstrip(". ")
    return before[-1:] in ('"', "'", "`") and before[-1] in text[found.end() : found.end() + 200].partition("\n")[0]


def _homemade(text: str) -> Marker | None:
    body = text.rstrip()
    lines = body.split("\n")
    # At the very end a marker may follow the cut text; anywhere else it has a line to itself.
    candidates = [_HOMEMADE.search(lines[-1][-200:])]
    bracketed = (
        line.strip().lstrip(".… ") for line in lines if 5 < len(line) < 120 and line.rstrip()[-1:] in "]>】)）.…"
    )
    candidates += map(_HOMEMADE.fullmatch, bracketed)
    for found in candidates:
        if found and _CUT_WORD.search(found[0]) and not found[0].startswith("</"):
            limit, total = _STATED_LIMIT.search(found[0]), _STATED_TOTAL.search(found[0])
            unit = next((name for word, name in _UNIT_NAMES if limit and word in limit[2].lower()), "characters")
            return Marker(
                spec=_HOMEMADE_SPEC,
                omitted=_omitted(found[0]),
                text=found[0].strip(),
                total=_int(total[1]) if total else None,
                limit=_int(limit[1]) if limit else None,
                unit=unit if limit else "",
            )
    return None


def _omitted(marker: str) -> int | None:
    found = _STATED_REST.search(marker)
    return _int(found[1] or found[2]) if found else None


def _int(digits: str) -> int:
    return int(digits.replace(",", "").replace("_", ""))
