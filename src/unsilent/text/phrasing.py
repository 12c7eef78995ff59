"""Small pieces of wording that every message shares."""

from collections.abc import Sequence

EXCERPT_CHARS = 80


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
    line = " ".join(text[-4 * chars :].split())
    return line if len(line) <= chars and len(text) <= 4 * chars else "..." + line[-chars:].lstrip()
