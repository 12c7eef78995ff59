"""One form for text that differs only in escaping, case, punctuation or spacing."""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache

from unsilent.text.patterns import compiled

# These two open with plain characters, which `re` can look for quickly.
_BACKSLASHES = compiled(r"\\\\+")
_UTF16_ESCAPES = compiled(r"\\u[0-9a-fA-F]{4}(?:\\u[0-9a-fA-F]{4})*")
_CODE_ESCAPE = compiled(r"\\(?:x([0-9a-f]{2})|U(00(?:0[0-9a-fA-F]|10)[0-9a-fA-F]{4}))")
_ENTITY = compiled(r"&(?:amp;){0,3}(#?\w{1,8});")
_WIDE_PUNCTUATION = compiled(
    "[\x80-\xa9\xab-\xb1\xb4\xb6-\xb8\xbb\xbf\u2000-\u206f\u2500-\u257f\u3000-\u3004\u3008-\u3020"
    "\ufe10-\ufe6f\ufeff\uff01-\uff0f\uff1a-\uff20\uff3b-\uff40\uff5b-\uff65]"
)
_CASED_SCRIPT = compiled("[\xc0-\u1fff]")
_WORD_BEFORE_WIDE = compiled(rb"([a-z0-9])(?=[\xe3-\xed])")
_SEPARATOR = "\x00"
_TO_WORDS = bytes(
    byte if byte > 127 or byte == 0 else ord(chr(byte).lower()) if chr(byte).isalnum() else ord(" ")
    for byte in range(256)
)
_IS_WORD_BYTE = bytes(byte < 128 and chr(byte).isalnum() for byte in range(256))


def unescape(text: str) -> str:
    """Undo JSON, Python and HTML escapes, however many times they were applied."""
    if "\\" in text:
        text = _BACKSLASHES.sub(r"\\", text) if "\\\\" in text else text
        text = text.replace("\\n", "\n").replace("\\r", "\r").replace("\\t", "\t")
        text = _UTF16_ESCAPES.sub(_decode_utf16, text) if "\\u" in text else text
        if "\\x" in text or "\\U" in text:
            text = _CODE_ESCAPE.sub(lambda escape: chr(int(escape[1] or escape[2], 16) or 32), text)
    return _ENTITY.sub(lambda entity: unescape_html(f"&{entity[1]};"), text) if "&" in text else text


def unescape_html(text: str) -> str:
    if "&" not in text:
        return text
    import html  # its table of entities is slow to import, and seldom needed

    return html.unescape(text)


def _decode_utf16(escapes: re.Match[str]) -> str:
    units = bytes.fromhex(escapes[0].replace("\\u", ""))
    return units.decode("utf-16-be", "surrogatepass").replace(_SEPARATOR, " ")


def fold(text: str) -> bytes:
    """Lower-case words with one space between them, also before Chinese, as UTF-8, which is quick to search."""
    return _fold(text.replace(_SEPARATOR, " "))


def fold_all(texts: Sequence[str]) -> list[bytes]:
    """`fold` of each text, in one pass."""
    joined = _SEPARATOR.join(texts)
    if joined.count(_SEPARATOR) != len(texts) - 1:
        return [fold(text) for text in texts]
    return list(map(bytes.strip, _fold(joined).split(b"\x00")))


def _fold(text: str) -> bytes:
    text = unescape(text)
    if is_wide := not text.isascii():
        text = unicodedata.normalize("NFKC", _WIDE_PUNCTUATION.sub(" ", text))
        text = text.casefold() if _CASED_SCRIPT.search(text) else text
    words = text.encode("utf-8", "surrogatepass").translate(_TO_WORDS)
    if is_wide:
        words = _WORD_BEFORE_WIDE.sub(rb"\1 ", words)
    return b" ".join(words.split())


def stands_alone(text: bytes, start: int, end: int) -> bool:
    """Whether `text[start:end]` is no part of a longer word or number. Chinese has no such edges."""
    if start and _IS_WORD_BYTE[text[start]] and _IS_WORD_BYTE[text[start - 1]]:
        return False
    return not (end < len(text) and _IS_WORD_BYTE[text[end - 1]] and _IS_WORD_BYTE[text[end]])


def has_phrase(text: bytes, phrase: bytes, start: int = 0, end: int | None = None) -> bool:
    """Whether folded `text` holds `phrase` as whole words."""
    found = text.find(phrase, start, end) if phrase else -1
    while found >= 0:
        if stands_alone(text, found, found + len(phrase)):
            return True
        found = text.find(phrase, found + 1, end)
    return False


def shared_prefix(one: Sequence[object], other: Sequence[object]) -> int:
    """Length of the common start of two strings, by halving, so that the comparing happens in C."""
    low, high = 0, min(len(one), len(other))
    while low < high:
        middle = (low + high + 1) // 2
        if one[low:middle] == other[low:middle]:
            low = middle
        else:
            high = middle - 1
    return low


fold_cached = lru_cache(maxsize=256)(fold)
"""For the text of messages, which several parts of a check ask about."""
