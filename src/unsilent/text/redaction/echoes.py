"""A credential that is recognised in one text of a recording is also masked where nothing else would give it away."""

from collections.abc import Iterable, Iterator

from ahocorasick_rs import BytesAhoCorasick

from unsilent.text.folding import shared_prefix
from unsilent.text.redaction.escapes import compiled, starts_word
from unsilent.text.redaction.values import looks_random

_PIECE = 12
# A password such as `postgres` or `123456` is also a word or a number, which must stay.
_TELLING = rb"(?=.*[A-Za-z])(?=.*[0-9])[^\\\s]{8,}"


class Echoes:
    """Whole values, and the head or tail that a cut left of a long one."""

    def __init__(self, placeholders: Iterable[tuple[bytes, bytes]]) -> None:
        pieces: dict[bytes, tuple[bytes, bytes, int]] = {}
        for value, placeholder in placeholders:
            if value == placeholder or not compiled(_TELLING).fullmatch(value):
                continue
            pieces[value] = value, placeholder, 0
            if len(value) >= 2 * _PIECE and looks_random(value):
                for at in (placeholder.find(b"~"), len(value) - _PIECE):
                    pieces.setdefault(value[at : at + _PIECE], (value, placeholder, at))
        self._pieces = list(pieces.values())
        self._search = BytesAhoCorasick(list(pieces)).find_matches_as_indexes if pieces else None

    def find(self, data: bytes) -> Iterator[tuple[int, bytes]]:
        """Where each stands, and what to write there."""
        hits = self._search(data, overlapping=True) if self._search else []
        reached = 0
        for index, start, end in sorted(hits, key=lambda hit: (hit[1], -hit[2])):
            value, placeholder, at = self._pieces[index]
            if start < reached or (end - start == len(value) < 2 * _PIECE and not _stands_alone(data, start, end)):
                continue
            ahead = shared_prefix(value[at:], data[start : start + len(value)])
            behind = shared_prefix(value[:at][::-1], data[max(reached, start - at) : start][::-1])
            reached = start + ahead
            yield start - behind, placeholder[at - behind : at + ahead]


def _stands_alone(data: bytes, start: int, end: int) -> bool:
    return starts_word(data, start) and not data[end : end + 1].isalnum()
