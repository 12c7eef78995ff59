"""The top-level JSON objects of a file, however it is laid out: one a line, indented, or in an array."""

import json
from collections.abc import Iterator
from typing import Any

import msgspec
from msgspec import Struct

from unsilent.text.jsontext import MAX_DEPTH, shallow
from unsilent.text.patterns import compiled

CUT_OFF = "the JSON is cut off; expected more"
# Besides punctuation: byte order marks of joined files, record separators, and the zeros that a crash leaves.
_BETWEEN_OBJECTS = compiled(r"[\s\[\],\ufeff\x00\x1a]*")
_OBJECT_ON_NEW_LINE = compiled(r"\n[ \t\ufeff]*(?=\{)")
_DECODER = json.JSONDecoder(strict=False)
_EXPECTATIONS = {
    "Expecting value": "expected a JSON value",
    "Expecting property name": "expected a key in double quotes",
    "Expecting ',' delimiter": "expected a comma or a closing bracket",
    "Expecting ':' delimiter": "expected a colon",
    "Invalid \\": "expected a valid escape after the backslash",
    "Illegal trailing comma": "expected no comma before the closing bracket",
}


class Entry(Struct, frozen=True):
    line: int
    value: dict[str, Any]
    opens_list: bool = False
    """It is the first element of an array."""


class Break(Struct, frozen=True):
    """A stretch that is not JSON."""

    first_line: int
    last_line: int
    error: str
    """The place, and what was expected there."""
    rest: str = ""
    """The text of an object that is cut off."""

    def __str__(self) -> str:
        one = self.first_line == self.last_line
        return f"{self.error}; " + (
            "the line was skipped" if one else f"lines {self.first_line} to {self.last_line} were skipped"
        )


def scan(text: str) -> list[Entry | Break]:
    if "\r" in text and "\n" not in text:
        text = text.replace("\r", "\n")
    if text.startswith(("{\n", "{\r\n")) and (document := _object_in(text)) is not None:
        return [Entry(1, document)]
    found = list(_scan_blocks(text))
    if any(isinstance(item, Break) for item in found[:1] + found[-1:]) and "\n{" in text and not _is_lines(text):
        # An object written over several lines without indentation.
        whole = list(_scan_slowly(text, 1))
        if all(isinstance(item, Entry) for item in whole):
            return whole
    return found


def _is_lines(text: str) -> bool:
    return text[: text.find("\n{")].rstrip().endswith("}")


def _scan_blocks(text: str) -> Iterator[Entry | Break]:
    """A brace in the first column starts a new block, so a torn line cannot swallow the next."""
    start, line = 0, 1
    opening = "\n[{" if text.startswith("[{") and "]\n[{" in text.replace("\r", "") else "\n{"  # an array on each line
    while start < len(text):
        # One character is found many times faster than two, and most blocks are one line.
        line_end = text.find("\n", start)
        end = len(text) if line_end < 0 else text.find(opening, line_end) + 1 or len(text)
        block = text[start:end]
        value = _object_in(block) if block[0] == "{" else None
        yield from _scan_slowly(block, line) if value is None else [Entry(line, value)]
        start, line = end, line + (text.count("\n", line_end, end) if end < len(text) else 0)


def _object_in(text: str) -> dict[str, Any] | None:
    try:
        value: dict[str, Any] = shallow(msgspec.json.decode(text))
    except (ValueError, msgspec.DecodeError, RecursionError):
        return None
    return value


def _scan_slowly(text: str, line: int) -> Iterator[Entry | Break]:
    """Takes NaN and lone surrogates, and knows where an error is."""
    text = text.rstrip()
    position = counted_to = 0
    while (between := _BETWEEN_OBJECTS.match(text, position)) and (start := between.end()) < len(text):
        line += text.count("\n", counted_to, start)
        counted_to = start
        at, expected = start, "expected a JSON object"
        try:
            if text[start] == "{":
                value, position = _DECODER.raw_decode(text, start)
                yield Entry(line, shallow(value), "[" in between[0])
                continue
        except json.JSONDecodeError as error:
            at, expected = _explain(error)
        except RecursionError:
            expected = f"expected JSON that is nested less deeply, at most {MAX_DEPTH} levels"
        except ValueError:
            expected = "expected numbers with fewer digits"
        position = _next_sibling(text, start)
        end = start + len(text[start:position].rstrip())
        if at > end:
            at, expected = end, CUT_OFF
        column = at - text.rfind("\n", 0, at)
        place = f"line {line + text.count(chr(10), start, at)}, column {column}"
        rest = text[start:end] if expected == CUT_OFF else ""
        yield Break(line, line + text.count("\n", start, end), f"{place}: {expected}", rest)
        yield from _scan_siblings(text, position, line + text.count("\n", start, position))
        return


def _scan_siblings(text: str, position: int, line: int) -> Iterator[Entry | Break]:
    """Each on its own, because the decoder counts lines from the start of its text for every error."""
    while position < len(text):
        end = _next_sibling(text, position)
        yield from _scan_slowly(text[text.rfind("\n", 0, position) + 1 : end], line)
        position, line = end, line + text.count("\n", position, end)


def _explain(error: json.JSONDecodeError) -> tuple[int, str]:
    if error.msg.startswith("Unterminated string") or error.pos >= len(error.doc):
        return len(error.doc), CUT_OFF
    if error.doc[error.pos] in "]}" and error.doc[max(0, error.pos - 200) : error.pos].rstrip().endswith(","):
        return error.pos, _EXPECTATIONS["Illegal trailing comma"]
    return error.pos, next((words for start, words in _EXPECTATIONS.items() if error.msg.startswith(start)), error.msg)


def _next_sibling(text: str, start: int) -> int:
    """The next object that opens a line and is not indented under the broken one."""
    indent = start - text.rfind("\n", 0, start)
    for match in _OBJECT_ON_NEW_LINE.finditer(text, start):
        if len(match[0]) <= indent or text[start] != "{":
            return match.end()
    return len(text)
