"""Small pieces of wording that every message shares."""

from collections.abc import Sequence

from unsilent.text.patterns import compiled

EXCERPT_CHARS = 80
_ESCAPED_LETTER = compiled(r"(?:\\{1,8}u[dD][89abAB][0-9a-fA-F]{2})?\\{1,8}u[0-9a-fA-F]{4}")
_LONGEST_ESCAPE = 26


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}" + ("" if number == 1 else "s")


def listed(items: Sequence[str], joiner: str = "and") -> str:
    return "".join(items) if len(items) < 2 else f"{', '.join(items[:-1])} {joiner} {items[-1]}"


def first_few(items: Sequence[str], shown: int) -> str:
    """Listed, and the rest counted."""
    return listed([*items[:shown], f"{len(items) - shown:,} more"] if len(items) > shown else items)


def head(text: str, chars: int = EXCERPT_CHARS) -> str:
    """The start of `text` on one line."""
    line = " ".join(text[: 4 * chars].split())
    return line if len(line) <= chars and len(text) <= 4 * chars else line[:chars].rstrip() + "..."


def tail(text: str, chars: int = EXCERPT_CHARS) -> str:
    """The end of `text` on one line."""
    line = " ".join(text[excerpt_start(text, len(text) - 4 * chars) :].split())
    if len(line) <= chars and len(text) <= 4 * chars:
        return line
    return "..." + line[excerpt_start(line, len(line) - chars) :].lstrip()


def excerpt_start(text: str, wanted: int) -> int:
    """Not before the text, and not inside an escaped letter, whose last digits would read as part of the words."""
    start = max(wanted, 0)
    nearby = max(start - _LONGEST_ESCAPE, 0), start + _LONGEST_ESCAPE
    letters = _ESCAPED_LETTER.finditer(text, *nearby) if text.find("\\u", *nearby) >= 0 else ()
    return next((letter.end() for letter in letters if letter.start() < start < letter.end()), start)
