"""Estimate tokens with no vocabulary, from the runs of letters, digits and marks that tokenizers split text into."""

import string
from collections.abc import Iterable
from functools import lru_cache

from msgspec import Struct

from unsilent.text.remembering import remembered

SAMPLE_SLICES = 64
SLICE_CHARS = 512


class Count(Struct, frozen=True):
    """The tokens in some text. Tokenizers disagree, so it is a range."""

    likely: int = 0
    least: int = 0
    """What the thriftiest tokenizer would need."""
    most: int = 0
    wide: int = 0
    """The part of `likely` spent outside ASCII, where tokenizers disagree most."""
    digits: int = 0
    """The part of `likely` spent on digits, which some tokenizers take in threes and some singly."""

    def __add__(self, other: "Count") -> "Count":
        return Count(
            self.likely + other.likely,
            self.least + other.least,
            self.most + other.most,
            self.wide + other.wide,
            self.digits + other.digits,
        )


def _table(classes: dict[str, Iterable[int]], otherwise: str) -> bytes:
    table = bytearray(otherwise.encode() * 256)
    for name, members in classes.items():
        for byte in members:
            table[byte] = ord(name)
    return bytes(table)


# A character outside ASCII is known by its first UTF-8 byte. Weights are tokens for each: likely, least, most.
_SCRIPTS = {
    "H": (range(0xE4, 0xEA), (0.76, 0.32, 2.0)),  # Chinese characters
    "K": ([0xE3, *range(0xEA, 0xF0)], (0.68, 0.25, 2.4)),  # kana, hangul, wide marks
    "T": ([0xE0], (0.36, 0.2, 1.8)),  # Indic scripts, Thai
    "L": ([*range(0xC2, 0xCD), 0xE1], (0.3, 0.0, 2.0)),  # accented Latin
    "C": (range(0xCD, 0xE0), (0.31, 0.17, 1.1)),  # Greek, Cyrillic, Hebrew, Arabic
    "E": (range(0xF0, 0x100), (1.5, 0.8, 4.0)),  # emoji
}
_CLASSES = _table(
    {
        "a": string.ascii_lowercase.encode(),
        "A": string.ascii_uppercase.encode(),
        "0": string.digits.encode(),
        " ": b" \t",
        "n": b"\r\n",
        "-": b"-=_*#~",
        "+": [0xE2],  # dashes, curly quotes, arrows, box drawing
        **{name: first_bytes for name, (first_bytes, _) in _SCRIPTS.items()},
    },
    otherwise=".",
)
_CONTINUATION_BYTES = bytes(range(0x80, 0xC0))
_WORDS_AND_MARKS = _table({"w": b"aAL", "m": b".-"}, otherwise="_")
_LETTERS = _table({"x": b"aAL"}, otherwise="_")
_MARKS = _table({"x": b".-"}, otherwise="_")
_BREAKS = _table({"x": b"n"}, otherwise="_")
_SYMBOLS = _table({"x": b"+"}, otherwise="_")
_BLANKS = _table({"x": b" "}, otherwise="_")

_Term = tuple[int, tuple[float, float, float]]


@remembered()
def estimate(text: str) -> Count:
    """The weights are fitted to o200k_base; `scripts/measure_tokens.py` prints their error."""
    if not text:
        return Count()
    return _estimate(_sample(text), len(text))


@lru_cache(maxsize=256)  # a message is counted for its request, and again for each finding about it
def _estimate(sample: str, chars: int) -> Count:
    shape = b"_" + sample.encode("utf-8", "surrogatepass").translate(_CLASSES, _CONTINUATION_BYTES)
    digits = _digit_terms(shape)
    wide = [] if sample.isascii() else [(shape.count(ord(name)), weights) for name, (_, weights) in _SCRIPTS.items()]
    scale = chars / len(sample)
    likely, least, most = _totals(_word_terms(shape) + digits + wide, scale)
    likely = max(likely, 1)
    return Count(likely, least, max(most, likely), _totals(wide, scale)[0], _totals(digits, scale)[0])


def _totals(terms: list[_Term], scale: float) -> tuple[int, int, int]:
    likely = least = most = 0.0
    for number, weights in terms:
        if number:
            likely += number * weights[0]
            least += number * weights[1]
            most += number * weights[2]
    return round(scale * likely), round(scale * least), round(scale * most)


def _sample(text: str) -> str:
    """A short text whole; of a long one, evenly spaced slices."""
    if len(text) <= SAMPLE_SLICES * SLICE_CHARS:
        return text
    starts = (index * len(text) // SAMPLE_SLICES for index in range(SAMPLE_SLICES))
    return "".join(text[start : start + SLICE_CHARS] for start in starts)


def _word_terms(shape: bytes) -> list[_Term]:
    def count(run: bytes) -> int:
        return shape.count(run) if run[-1] in shape else 0  # one byte is far quicker to look for

    def runs(table: bytes, opening: bytes = b"_x") -> int:
        return marked.count(opening) if b"x" in (marked := shape.translate(table)) else 0

    leading_marks = shape.translate(_WORDS_AND_MARKS).count(b"_mw")
    after_marks = count(b".n")
    return [
        (runs(_LETTERS), (0.93, 0.88, 1.12)),  # words
        (count(b"aaaaaaaa"), (0.65, 0.1, 1.5)),  # long words
        (count(b"aA"), (1.9, 0.7, 2.4)),  # camelCase, base64
        (count(b"AA"), (0.25, 0.0, 0.5)),
        (runs(_MARKS) - leading_marks, (1.0, 0.85, 1.25)),
        (leading_marks, (0.5, 0.0, 1.1)),  # as in `_id`, which is often one token
        (count(b"-" * 16), (1.0, 0.0, 3.0)),  # ruled lines
        (runs(_SYMBOLS), (0.9, 0.2, 3.0)),
        (count(b"++++"), (0.5, 0.0, 4.0)),
        (count(b"." * 4), (0.5, 0.0, 2.0)),
        (runs(_BREAKS) - after_marks, (1.0, 0.3, 1.3)),
        (after_marks, (0.0, 0.0, 1.0)),  # a break often merges with the mark before it
        (count(b"nn"), (0.1, 0.0, 1.0)),
        (runs(_BLANKS, b"_xx"), (1.0, 0.5, 1.2)),  # indents and padding
    ]


def _digit_terms(shape: bytes) -> list[_Term]:
    digits = shape.count(b"0")
    groups = shape.replace(b"000", b"1").replace(b"00", b"1")
    in_threes = groups.count(b"1") + groups.count(b"0")
    return [
        (in_threes, (1.05, 0.95, 1.0)),
        (digits - in_threes, (0.0, 0.0, 1.0)),
        (shape.count(b" 0"), (1.15, 0.7, 1.0)),  # a space before a number is a token of its own
    ]
