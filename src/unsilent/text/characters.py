"""Characters that a reader cannot see, apart from those that a script, an emoji or a terminal needs."""

import unicodedata
from collections.abc import Iterator
from typing import Literal, NamedTuple

from unsilent.text.patterns import compiled

Kind = Literal["zero_width", "bidirectional", "control", "surrogate"]


class Odd(NamedTuple):
    position: int
    """Its index in the text, from 0."""
    char: str
    kind: Kind


_CONTROLS = "\x00-\x08\x0b\x0e-\x1f\x7f-\x9f"
_MARKS = "\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069"
_SELECTORS = "\ufe00-\ufe0f\U000e0100-\U000e01ef"
_TAGS = "\U000e0000-\U000e007f"
_ZERO_WIDTH = f"\xad\u034f\u180e\u200b-\u200d\u2060-\u2064\u3164\ufeff\uffa0{_SELECTORS}{_TAGS}"
_SUSPECT = compiled(f"[{_CONTROLS}{_MARKS}{_ZERO_WIDTH}\ud800-\udfff]")
_ASCII_CONTROLS = bytes([*range(9), 11, *range(14, 32), 127])
_MARK = compiled(f"[{_MARKS}]")
_SELECTOR = compiled(f"[{_SELECTORS}]")

_TERMINAL = compiled(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]{0,2000}(?:\x07|\x1b\\)|[()][0-B]|[=>78DEMc])")
_FLAG = compiled("\U0001f3f4[\U000e0030-\U000e007a]{2,7}\U000e007f")
_PAIR = compiled("[\ud800-\udbff][\udc00-\udfff]")
_SEQUENCES = {"\x1b": _TERMINAL, **dict.fromkeys(map(chr, range(0xD800, 0xDC00)), _PAIR)}

_RIGHT_TO_LEFT = compiled("[\u0590-\u061b\u061d-\u08ff\ufb1d-\ufdff\ufe70-\ufefc\U0001e800-\U0001efff]")
_JOINING = compiled(
    "[\u0590-\u061b\u061d-\u0dff\u0f00-\u109f\u1780-\u18af\u1a00-\u1cff\u2d30-\u2d7f\ua800-\uabff\ufb1d-\ufdff"
    "\ufe70-\ufefc\U00010a00-\U00011fff\U0001e900-\U0001e95f]"
)
_WITHOUT_SPACES = compiled("[\u0e00-\u109f\u1780-\u17ff\u1950-\u1aaf\ua980-\ua9df]")
_EMOJI = compiled("[\u2190-\u2bff\ufe0f\U0001f000-\U0001faff]")
_NEAR = 200

_CONTROL_NAMES = {
    "\x00": "NULL", "\x07": "BELL", "\x08": "BACKSPACE", "\x0b": "VERTICAL TAB", "\x1a": "SUBSTITUTE",
    "\x1b": "ESCAPE", "\x7f": "DELETE", "\x85": "NEXT LINE", "\ufeff": "BYTE ORDER MARK",
}  # fmt: skip


def odd_characters(text: str, *, printed: bool = False) -> list[Odd]:
    """In order. Tabs, line ends, form feeds, whole terminal sequences and a leading byte order mark are never odd.

    `printed` is for a command's output, where backspaces and bells draw progress bars.
    """
    return list(each_odd(text, printed=printed))


def each_odd(text: str, *, printed: bool = False) -> Iterator[Odd]:
    """`odd_characters`, for a caller that may stop early."""
    if text.isascii() and len(text.encode().translate(None, _ASCII_CONTROLS)) == len(text):
        return
    start = 0
    while found := _SUSPECT.search(text, start):
        at, char = found.start(), found[0]
        sequence = _SEQUENCES.get(char)
        whole = sequence.match(text, at) if sequence else _FLAG.match(text, at - 1) if at else None
        start = whole.end() if whole else at + 1
        if not whole and not _is_needed(text, at) and not (printed and char in "\x07\x08\x0e\x0f"):
            yield Odd(at, char, _kind_of(char))


def named(char: str) -> str:
    """Such as `U+200B ZERO WIDTH SPACE`."""
    unnamed = "LONE SURROGATE" if _kind_of(char) == "surrogate" else "CONTROL CHARACTER" if char < "\xa0" else "TAG"
    return f"U+{ord(char):04X} {_CONTROL_NAMES.get(char) or unicodedata.name(char, unnamed)}"


def revealed(text: str) -> str:
    """`text` with each character that may be invisible written as `<U+200B>`."""
    return _SUSPECT.sub(lambda found: f"<U+{ord(found[0]):04X}>", text)


def _kind_of(char: str) -> Kind:
    if char < "\xa0":
        return "control"
    if "\ud800" <= char <= "\udfff":
        return "surrogate"
    return "bidirectional" if _MARK.match(char) else "zero_width"


def _is_needed(text: str, at: int) -> bool:
    char, before, after = text[at], text[at - 1 : at], text[at + 1 : at + 2]
    if char == "\ufeff":
        return at == 0
    if char == "\u200d" and _EMOJI.match(before) and _EMOJI.match(after):
        return True
    if char in "\u200c\u200d\u034f\u180e":
        return bool(_JOINING.search(before + after))
    if char == "\u200b":
        return bool(_WITHOUT_SPACES.search(before + after))
    if _MARK.match(char):
        return bool(_RIGHT_TO_LEFT.search(text, max(0, at - _NEAR), at + _NEAR))
    if _SELECTOR.match(char):
        return (not before.isascii() and not _SELECTOR.match(before)) or after == "\u20e3"
    return False
