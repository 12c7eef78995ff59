"""Text in columns. Chinese has no spaces to break at, and its characters are two columns wide."""

from collections.abc import Iterable

from unsilent.text.terminal import PIECE, clipped, printable, width, wrapped

COLUMNS = 120
"""Of a pipe or a file, and the most that prose takes in a terminal."""


def one_line(text: str, columns: int) -> str:
    start = text[: 8 * columns]
    return clipped(printable(" ".join(start.split())) + "..." * (len(start) < len(text)), columns)


def folded(text: str, columns: int, max_lines: int) -> list[str]:
    """At most `max_lines`, none wider than `columns`; the last ends in dots if there was more."""
    start = text[: 4 * columns * max_lines]
    lines = [part for line in start.splitlines() if line.strip() for part in _broken(line, columns)]
    if len(lines) > max_lines or len(start) < len(text):
        lines = lines[:max_lines] or [""]
        lines[-1] = clipped(f"{lines[-1]} ...", columns)
    return lines


def _broken(line: str, columns: int) -> list[str]:
    lines, used = [""], 0
    for piece in PIECE.findall(printable(line.expandtabs(4))):
        if used and used + width(piece) > columns >= width(piece.lstrip()):
            lines.append("")
            piece, used = piece.lstrip(), 0
        for part in [piece] if used + width(piece) <= columns else piece:
            if used + width(part) > columns:
                lines.append("")
                used = 0
            lines[-1] += part
            used += width(part)
    return lines


def prose(lines: Iterable[str], columns: int) -> list[str]:
    """Made safe to print. In a narrow terminal a line goes on in the next, indented; in a pipe it stays whole."""
    if columns >= COLUMNS:
        return list(map(printable, lines))
    return [part for line in lines for part in _hanging(printable(line), columns)]


def _hanging(line: str, columns: int) -> list[str]:
    text = line.lstrip(" ")
    margin = line.removesuffix(text)
    return [margin + part for part in wrapped(text, columns - len(margin), "  ")]
