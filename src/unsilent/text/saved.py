"""Files that people type, paste or save: settings, and lists of records."""

import os
import re
import sys
import unicodedata
from typing import Any, BinaryIO

from unsilent.text.decoding import decode
from unsilent.text.patterns import compiled

MAX_SETTINGS_BYTES = 4 << 20
_FENCE = compiled(r"\s*(`{3,})\w*")
_LOOK_ALIKE = compiled("[\xa0\u2002-\u200b\u3000‘’“”＝，：［］【】]")


def saved_bytes(path: str | os.PathLike[str], limit: int) -> bytes:
    """Raises `OSError`, or `ValueError` past the limit."""
    with open(path, "rb") as file:
        return read_at_most(file, limit, os.fstat(file.fileno()).st_size)


def read_at_most(file: BinaryIO, limit: int, size: int = 0) -> bytes:
    """A pipe has no `size`, and a file may grow."""
    pieces, total = list[bytes](), 0
    while max(size, total) <= limit:
        if not (piece := file.read(max(size - total, 1 << 16))):
            return b"".join(pieces)
        pieces.append(piece)
        total += len(piece)
    raise ValueError(f"it is over the limit of {limit >> 20:,} MiB")


def saved_text(data: bytes) -> str:
    """With plain line ends, and `unfenced`."""
    text = decode(data).replace("\r\n", "\n")
    return unfenced(text if "\n" in text else text.replace("\r", "\n"))


def unfenced(text: str) -> str:
    """Without the Markdown fence that it was copied with, from a chat or a page. Lines keep their numbers."""
    if not (opening := _FENCE.match(text)):
        return text
    return "\n" * opening[0].count("\n") + text[opening.end() :].rstrip().removesuffix(opening[1])


def read_toml(text: str) -> dict[str, Any]:
    """Raises `ValueError`."""
    if sys.version_info >= (3, 11):
        import tomllib
    else:
        import tomli as tomllib

    try:
        return dict(tomllib.loads(text))
    except RecursionError:
        raise ValueError("not valid TOML: it is nested too deeply") from None
    except ValueError as error:
        raise ValueError(f"not valid TOML: {error}{_look_alike(text, str(error))}") from None


def _look_alike(text: str, error: str) -> str:
    """An input method or a web page gives characters that look right in an editor."""
    place = re.search(r"line (\d+), column (\d+)", error)
    if not place or not (found := _LOOK_ALIKE.match(text.split("\n")[int(place[1]) - 1], int(place[2]) - 1)):
        return ""
    return f"; the character there is U+{ord(found[0]):04X} {unicodedata.name(found[0])}, so type it again in ASCII"
