"""What differs between any two runs, and so tells nothing: clock times, durations and ids made up on the way."""

import re
from collections.abc import Iterable
from typing import Any

from unsilent.text.jsontext import dumps, parsed

_GENERATED = re.compile(
    r"\b[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}\b"
    r"|(?<![0-9A-Za-z])(?=[0-9a-f]{0,63}[a-f])(?=[0-9a-f]{0,63}\d)[0-9a-f]{12,64}(?![0-9A-Za-z])"
    r"|\b0x[0-9a-f]{8,16}\b"
    r"|\b[a-z]{2,10}[_-](?=\w{0,63}\d)(?=\w{0,63}[A-Z])[0-9A-Za-z]{16,64}\b"
    r"|(?<=/)tmp[a-z0-9_]{8}\b"
    r"|\b\d{4}-\d\d-\d\d[T ]\d\d:\d\d:(?!00(?![.,]\d{0,8}[1-9]))\d\d(?:[.,]\d{1,9})?(?:Z|[+-]\d\d:?\d\d)?",
    re.ASCII,
)
_DURATION = re.compile(
    r"(?:(?<=\bin )|(?<=took )|(?<=\()|(?<=耗时)|(?<=耗时 )|(?<=用时)|(?<=用时 ))"
    r"\d{1,6}(?:\.\d{1,9})? ?(?:ms|s|毫秒|秒)(?![A-Za-z])"
    r"|\b\d{1,6}\.\d{1,9} ?(?:ms|s|seconds)\b",
    re.ASCII,
)
_CLOCK_FIELD = re.compile(
    r"(?i)timestamp|ts|took|elapsed\w*|latency\w*|duration_?(?:ms|seconds)|(?:request|trace|span|call|tool_call)_?id"
)


def generated_in(texts: Iterable[str]) -> set[str]:
    return {found for text in texts for found in _GENERATED.findall(text)}


class Quieter:
    """Gives each generated value a name by its order of appearance, so that passing on the wrong one still shows."""

    def __init__(self, kept: set[str]) -> None:
        self._kept = kept
        self._names: dict[str, str] = {}

    def value(self, text: str, *, is_result: bool) -> Any:
        """JSON as its value, and other text as text."""
        data = parsed(text)
        try:
            return self._quiet(text.strip() if data is None else data, is_result)
        except RecursionError:
            return text

    def _quiet(self, value: Any, is_result: bool) -> Any:
        if isinstance(value, str):
            value = _GENERATED.sub(self._name, value)
            return _DURATION.sub("<duration>", value) if is_result else value
        if isinstance(value, list):
            return [self._quiet(item, is_result) for item in value]
        if isinstance(value, dict):
            return {
                self._quiet(name, False): "<varies>"
                if is_result and _CLOCK_FIELD.fullmatch(name) and not isinstance(item, dict | list)
                else self._quiet(item, is_result)
                for name, item in sorted(value.items())
            }
        return int(value) if isinstance(value, float) and value.is_integer() else value

    def _name(self, found: re.Match[str]) -> str:
        if found[0] in self._kept:
            return found[0]
        if ":" in found[0]:  # two events may share a second in one run and not in the other
            return "<time>"
        return self._names.setdefault(found[0], f"<id {len(self._names) + 1}>")


def as_key(value: Any) -> str:
    return value if isinstance(value, str) else dumps(value)
