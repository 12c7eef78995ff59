"""JSON and Python literals wherever they stand in a text, also when the text stops inside one."""

import json
import re
from collections.abc import Iterator
from typing import Any

from msgspec import Struct

from unsilent.text.folding import unescape
from unsilent.text.jsontext import parsed
from unsilent.text.patterns import compiled

MAX_DEPTH = 100

# A bracket, `Name(field=`, or a tuple that opens a line. With the first character apart, `re` skips to it quickly.
_OPENING = compiled(
    r"[\[{(A-Z](?:(?<=[\[{])|(?<=[A-Z])(?<![\w.].)\w{0,60}\((?=\w+=)|(?<=^\()(?=['\"\d]))", re.MULTILINE
)
_TOKEN = compiled(
    r"""\s*(?:
        (?P<close>[\]})])
      | (?P<comma>,)
      | (?P<colon>[:=])
      | [bru]?(?P<string>"[^"\\\n]*(?:\\.[^"\\\n]*)*"|'[^'\\\n]*(?:\\.[^'\\\n]*)*')
      | (?P<open>[\[{(]|[^\W\d][\w.]{0,80}\()
      | (?P<bare>[-+]?[\w.]+(?:[-+]\d+)?|<[^<>\n]{1,200}>)
    )""",
    re.VERBOSE,
)
_CONSTANTS = {"true": True, "True": True, "false": False, "False": False, "null": None, "None": None}
_NUMBER = compiled(r"[-+]?(?:\d+(?:\.\d*)?(?:e[-+]?\d+)?|\.\.\.|nan|inf|NaN|Infinity)")
_JSON = json.JSONDecoder(strict=False)
_QUICK_JSON_TRIES = 8
_DATA_OPENING = compiled(
    r"""(?=[\[{(])(?:^|(?<=[:：])|(?<=: ))(?:\[\s*){0,3}(?:[{\[(]\s*["']|\[[A-Z]\w{0,60}\(|\[[\[(]?-?\d+,)""", re.M
)
_BROKEN_TOKEN = compiled(r"""\s*(?:[bru]?["'][^\n]*(?:\n\s*)?|[-+…]\s*)?""")
_MAX_PREAMBLE = 200
_MIN_UNFINISHED = 100


class OpenList(list[Any]):
    """A list whose end is not in the text."""


class OpenDict(dict[str, Any]):
    """An object whose end is not in the text."""


class Literal(Struct):
    value: Any
    start: int
    end: int
    """Where the literal closes, or where it stopped making sense."""
    too_deep: bool = False

    @property
    def unfinished(self) -> bool:
        return isinstance(self.value, OpenList | OpenDict)


class _Frame(Struct):
    opener: str
    items: list[Any] = []
    pairs: dict[str, Any] = {}
    key: str | None = None

    def add(self, value: Any) -> None:
        if self.key is None:
            self.items.append(value)
        else:
            self.pairs[self.key], self.key = value, None

    def value(self, closed: bool) -> Any:
        if self.pairs or (self.opener == "{" and not (closed and self.items)):
            return self.pairs if closed else OpenDict(self.pairs)
        if not closed:
            return OpenList(self.items)
        if len(self.opener) > 1 and not any(isinstance(item, list | dict) for item in self.items):
            return " ".join(map(str, self.items))  # Decimal('1.50'), date(2026, 1, 5)
        return self.items[0] if len(self.opener) > 1 and self.items else self.items


def find_literals(text: str) -> Iterator[Literal]:
    position, failures = 0, 0
    while opening := _OPENING.search(text, position):
        literal = None
        # A JSON error costs a pass over all the text before it, so only the first few are risked.
        if failures < _QUICK_JSON_TRIES:
            try:
                value, end = _JSON.raw_decode(text, opening.start())
                literal = Literal(value, opening.start(), end)
            except (ValueError, RecursionError):
                failures += 1
        literal = literal or read_literal(text, opening.start())
        if literal.too_deep:
            return
        if literal.value:
            yield literal
        position = max(literal.end, opening.end())


def read_literal(text: str, start: int) -> Literal:
    """Read from the bracket at `start` until it closes or the text stops being a literal."""
    stack: list[_Frame] = []
    position, after_value = start, False
    while (token := _TOKEN.match(text, position)) and len(stack) < MAX_DEPTH:
        kind = token.lastgroup or ""
        word = token[kind]
        if kind == "open":
            stack.append(_Frame(word))
        elif not stack:
            break
        elif kind == "close":
            value = stack.pop().value(closed=True)
            if not stack:
                return Literal(value, start, token.end())
            stack[-1].add(value)
        elif kind == "colon":
            if not stack[-1].items:
                break
            stack[-1].key = str(stack[-1].items.pop())
        elif kind != "comma":
            # NumPy prints values with no commas between them; prose has words with none.
            if after_value and kind == "bare" and not _NUMBER.fullmatch(word):
                break
            stack[-1].add(_string(word) if kind == "string" else _CONSTANTS.get(word, word))
        position, after_value = token.end(), kind in ("string", "bare", "close")
    value, too_deep = None, len(stack) >= MAX_DEPTH
    while stack:
        value = stack.pop().value(closed=False)
        if stack:
            stack[-1].add(value)
    return Literal(value, start, position, too_deep)


def _string(quoted: str) -> str:
    inner = quoted[1:-1]
    if "\\" not in inner:
        return inner
    parts = inner.split("\\\\")
    return "\\".join(unescape(part.replace("\\'", "'").replace('\\"', '"')) for part in parts)


def unfinished_ending(text: str) -> int | None:
    """Where the literal starts, if `text` is little else and ends before the literal does."""
    opening = _DATA_OPENING.search(text, 0, _MAX_PREAMBLE) if len(text) >= _MIN_UNFINISHED else None
    if not opening or parsed(text[opening.start() :]) is not None:
        return None
    unfinished = next((found for found in find_literals(text[opening.start() :]) if found.unfinished), None)
    return opening.start() if unfinished and _BROKEN_TOKEN.fullmatch(text, opening.start() + unfinished.end) else None


def broken_off_in(prompt: str) -> Iterator[str]:
    """Guesses at a literal that stops in mid-air, with more of the prompt after it."""
    prompt += "\n\n"
    for found in find_literals(prompt):
        if found.unfinished and found.end - found.start >= _MIN_UNFINISHED:
            line_end = prompt.index("\n", found.end)
            # The reader may have taken the first word of the next paragraph for a value.
            ends = [line_end, *(prompt.rfind(gap, found.start, line_end) for gap in ("\n\n", "\n"))]
            ends.append(prompt.index("\n\n", found.end))
            yield from (prompt[found.start : end] for end in ends if end > found.start)
