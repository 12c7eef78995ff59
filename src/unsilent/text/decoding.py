"""Bytes to text, for files written by any shell, editor or crashed process."""

import codecs

from unsilent.text.patterns import compiled

# UTF-32 comes first, because its little-endian mark starts with that of UTF-16.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)
_SAMPLE_BYTES = 4096
_GUESS_BYTES = 2**19
_HIGH_BYTES = bytes(range(0x80, 0x100))
_HIGH_PAIR = compiled(rb"[\x81-\xfe][\x80-\xfe]")


def decode(data: bytes) -> str:
    """Never raises. A last character that is torn is left out; any other bad byte becomes U+FFFD."""
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return _leniently(data[len(mark) :], encoding)
    if unmarked := _utf16_without_mark(data[:_SAMPLE_BYTES]):
        return _leniently(data, unmarked)
    try:
        return _up_to_torn_end(data, "utf-8", "surrogatepass")
    except UnicodeDecodeError as error:
        around = data[max(0, error.start - _GUESS_BYTES) : error.start + _GUESS_BYTES]
        return _up_to_torn_end(data, _likeliest_encoding(around), "replace")


def _up_to_torn_end(data: bytes, encoding: str, errors: str) -> str:
    return codecs.getincrementaldecoder(encoding)(errors).decode(data, final=False)


def _leniently(data: bytes, encoding: str) -> str:
    try:
        return _up_to_torn_end(data, encoding, "surrogatepass")
    except UnicodeDecodeError:
        return _up_to_torn_end(data, encoding, "replace")


def _utf16_without_mark(sample: bytes) -> str | None:
    """Each ASCII character has a zero byte in UTF-16, always on the same side."""
    if 0 not in sample:
        return None
    even, odd = sample[0::2].count(0), sample[1::2].count(0)
    if max(even, odd) <= 2 * min(even, odd) or 100 * max(even, odd) < len(sample):
        return None
    return "utf-16-le" if odd > even else "utf-16-be"


def _likeliest_encoding(data: bytes) -> str:
    """For bytes that are not valid UTF-8: damaged UTF-8, else the code page of Chinese or of Western Windows."""
    ascii_bytes = len(data.translate(None, _HIGH_BYTES))
    valid = len(data.decode("utf-8", "ignore")) - ascii_bytes
    invalid = len(data.decode("utf-8", "replace")) - ascii_bytes - valid
    if valid > invalid:
        return "utf-8"
    # Accented letters stand alone between ASCII ones; nearly every Chinese character is two high bytes.
    paired = 2 * len(_HIGH_PAIR.findall(data))
    return "gb18030" if 2 * paired > len(data) - ascii_bytes else "cp1252"
