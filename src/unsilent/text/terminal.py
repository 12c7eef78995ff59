"""Trace text made safe to show."""

import unicodedata

from unsilent.text.patterns import compiled

# Controls, line and paragraph separators, bidirectional overrides and lone surrogates.
UNSAFE = compiled("[\x00-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
_UNSAFE_IN_JSON = compiled(UNSAFE.pattern.replace("\x00-\x1f", "\x00-\x09\x0b-\x1f"))
# A wide character keeps the closing punctuation after it, which must not start a line.
_WIDE = "\u2e80-\u9fff\uac00-\ud7af\uff00-\uff60"
PIECE = compiled(rf" *(?:[{_WIDE}]|[^ {_WIDE}]+)[，。、；：！？）」』”]*")


def printable(text: str) -> str:
    """`text` on one line, with whatever could steer a terminal written as an escape."""
    if text.isprintable():
        return text
    return UNSAFE.sub(lambda unsafe: unsafe[0].encode("unicode_escape").decode("ascii"), text)


def inert_json(text: str) -> str:
    """The same JSON, with whatever could steer a terminal written as an escape."""
    return _UNSAFE_IN_JSON.sub(lambda unsafe: f"\\u{ord(unsafe[0]):04x}", text)


def width(text: str) -> int:
    """Columns that `text` takes in a terminal."""
    if text.isascii():
        return len(text)
    return sum(0 if unicodedata.combining(char) else 1 + (unicodedata.east_asian_width(char) in "WF") for char in text)


def padded(text: str, columns: int) -> str:
    return text + " " * (columns - width(text))


def clipped(text: str, columns: int) -> str:
    """Ends in dots where something was left out."""
    if width(text[: columns + 1]) <= columns and len(text) <= columns:
        return text
    kept = text[: max(0, columns - 3)]
    while kept and width(kept) > columns - 3:
        kept = kept[:-1]
    return kept + "..."


def wrapped(text: str, columns: int, indent: str) -> list[str]:
    """Broken at spaces, so that a path or a setting can be copied whole; and within Chinese that fits no line."""
    lines: list[str] = []
    for word in text.split(" "):
        is_long_prose = not word.isascii() and "/" not in word and width(word) > columns - len(indent)
        for number, piece in enumerate(PIECE.findall(word) if is_long_prose else [word]):
            space = " " * (number == 0)
            if lines and width(lines[-1]) + len(space) + width(piece) <= columns:
                lines[-1] += space + piece
            else:
                lines.append(indent * bool(lines) + piece)
    return lines
