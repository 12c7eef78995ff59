"""Text that was decoded with the wrong encoding, and what it said where that can be recovered."""

import re
from functools import cache
from itertools import islice

from msgspec import Struct

from unsilent.text.patterns import compiled


class Garbled(Struct, frozen=True, kw_only=True):
    how: str
    """Such as `UTF-8 read as GBK`."""
    position: int
    sample: str
    """The longest garbled stretch; of those that can be repaired whole, if any can."""
    repaired: str = ""
    """What `sample` said. Empty where the bytes are gone."""
    letters: int
    """About how many characters of the original are unreadable."""
    chars: int
    """How many characters stand in their place."""
    outside: int
    """How many bytes stand before the first garbled character and after the last."""
    hides_words: bool = True
    """Else only accents and punctuation are hit, and the words can still be read."""


_MAX_TRIES = 2_000
_LOST = "\ufffd"
_BINARY = compiled(r"[\x00-\x06\x0e-\x1a\x1c-\x1f]|\\u000[0-6]")
_TWICE = compiled("(?:锟斤拷)+")
_WITH_LOSSES = compiled("[\x80-\u07ff]{0,8}\ufffd[\x80-\u07ff\ufffd]*")
_WINDOWS = {char: byte for byte in range(0x80, 0xA0) if (char := bytes([byte]).decode("cp1252", "ignore"))}
_TO_LATIN = str.maketrans({char: chr(byte) for char, byte in _WINDOWS.items()})
_NEXT = f"[\x80-\xbf{''.join(_WINDOWS)}]"
_AS_LATIN = compiled(f"(?:[\xc2-\xc5\xce-\xd1\xd7-\xd9]{_NEXT}|[\xe0-\xef]{_NEXT}{{2}}|\xf0{_NEXT}{{3}})+")
_CHINESE = compiled("[\u4e00-\u9fff\u3000-\u3011\uff01-\uff1f]")
_OTHER_SCRIPT = compiled("[\u0370-\u1dff\u3040-\ud7af]")
_GBK_AS_LATIN = compiled("(?:[\xb0-\xd7][\xa1-\xfe]|[\xa1\xa3][\xa1-\xbf]){3,}")
_SIGN = compiled("[\xa1-\xbf]")
_RARE_SCRIPT = compiled("[\u0250-\u02af\u0530-\u05ff]")
_TWO_BYTES = compiled("[\x80-\u07ff]+")
_MIN_REMNANTS, _MIN_SCRIPTS = 8, 4
_ESCAPED_BYTES = compiled(r"(?:\\xe[3-9f](?:\\x[89ab][0-9a-f]){2}){2,}")


def garbling_in(text: str) -> Garbled | None:
    """None for a binary file that was dumped as text."""
    if text.isascii():
        return _printed_as_bytes(text) if text.startswith(("b'", 'b"')) and text.rstrip().endswith(text[1]) else None
    # The first byte of a character in UTF-8 tells its script, and is quick to look for.
    data = text.encode("utf-8", "replace")
    as_gbk = (_decoded_twice, _utf8_as_gbk) if any(byte in data for byte in range(0xE4, 0xEA)) else ()
    as_latin = (_utf8_as_latin, _gbk_as_latin) if 0xC2 in data or 0xC3 in data else ()
    ways = (*as_gbk, *as_latin, _replaced, _ignored)
    found = next(filter(None, (way(text) for way in ways)), None)
    is_binary = found and (len([*islice(_BINARY.finditer(text), 3)]) == 3 or "%PDF-" in text[:200])
    return None if is_binary else found


def _summed(how: str, stretches: list[tuple[re.Match[str], str]], *, hides_words: bool = True) -> Garbled | None:
    if not stretches:
        return None
    longest, repaired = max(stretches, key=lambda pair: ("?" not in pair[1], len(pair[0][0])))
    outside = longest.string[: stretches[0][0].start()] + longest.string[stretches[-1][0].end() :]
    return Garbled(
        how=how, position=longest.start(), sample=longest[0], repaired=repaired, hides_words=hides_words,
        letters=sum(len(said) or (len(found[0]) + 1) // 2 for found, said in stretches),
        chars=sum(len(found[0]) for found, _ in stretches), outside=len(outside.encode("utf-8", "replace")),
    )  # fmt: skip


def _matches(pattern: re.Pattern[str], text: str) -> list[re.Match[str]]:
    return [*islice(pattern.finditer(text), _MAX_TRIES)]


def _decoded_twice(text: str) -> Garbled | None:
    found = _matches(_TWICE, text) if "锟斤拷" in text else []
    return _summed("GBK read as UTF-8, saved, and read as GBK again", [(each, "") for each in found])


def _replaced(text: str) -> Garbled | None:
    found = _matches(_WITH_LOSSES, text) if _LOST in text else []
    # Two bytes of a Chinese character are lost together; an accented letter is lost alone.
    is_gbk = any(len(each[0]) >= 4 for each in found) or sum(len(each[0]) >= 2 for each in found) >= 3
    how = "GBK, or a like encoding, read as UTF-8" if is_gbk else "another encoding read as UTF-8"
    return _summed(how, [(each, "") for each in found], hides_words=is_gbk)


def _ignored(text: str) -> Garbled | None:
    """Of GBK, only the pairs are left that happen to be UTF-8: letters of more scripts than any language mixes."""
    found = _matches(_TWO_BYTES, text) if _RARE_SCRIPT.search(text) else []
    left = {char for each in found for char in each[0]}
    # Both bytes of an everyday character are above 0xA0, as those of half of any real alphabet are not.
    fitting = {char for char in left if char.encode()[1] > 0xA0}
    scripts = {ord(char) >> 7 for char in fitting if char > "\xff"}
    if len(fitting) < max(_MIN_REMNANTS, 0.9 * len(left)) or len(scripts) < _MIN_SCRIPTS:
        return None
    return _summed("GBK read as UTF-8, with errors ignored", [(each, "") for each in found])


def _printed_as_bytes(text: str) -> Garbled | None:
    found = _matches(_ESCAPED_BYTES, text) if "\\x00" not in text else []
    pairs = [(each, bytes.fromhex(each[0].replace("\\x", "")).decode(errors="replace")) for each in found]
    return _summed(
        "UTF-8 bytes printed without decoding", [pair for pair in pairs if _is_everyday_chinese(pair[1][:2])]
    )


@cache
def _starts_like_utf8() -> re.Pattern[str]:
    """The first two bytes of a Chinese character in UTF-8 make one rare character in GBK."""
    pairs = (bytes([first, second]) for first in range(0xE4, 0xEA) for second in range(0x80, 0xC0))
    return re.compile(f"[{b''.join(pairs).decode('gb18030')}][^\x00-\x7f]{{2,200}}")


def _utf8_as_gbk(text: str) -> Garbled | None:
    stretches = []
    for found in _matches(_starts_like_utf8(), text):
        # Windows reads the byte 0x80 as the euro sign.
        parts = (part.encode("gb18030", "replace") for part in found[0].replace(_LOST, "?").split("€"))
        said = b"\x80".join(parts).decode(errors="replace")
        good = _CHINESE.findall(said)
        if _is_everyday_chinese(said[:2]) and (_LOST in found[0] or 3 * len(good) >= len(found[0])):
            stretches.append((found, re.sub("[^\u2000-\uff5e]+", "?", said)))
    return _summed("UTF-8 read as GBK", stretches)


def _is_everyday_chinese(text: str) -> bool:
    return len(_CHINESE.findall(text)) == len(text) == len(text.encode("gb2312", "ignore")) // 2


def _utf8_as_latin(text: str) -> Garbled | None:
    pairs = [(found, _from_latin(found[0], "utf-8")) for found in _matches(_AS_LATIN, text)]
    # An accented letter before a quotation mark is valid UTF-8 by chance, and gives one rare character.
    stretches = [(found, said) for found, said in pairs if len(said) > 1 or (said and found[0][0] in "ÂÃâð")]
    hides_words = any(len(_OTHER_SCRIPT.findall(said)) > 1 for _, said in stretches)
    return _summed("UTF-8 read as Latin-1", stretches, hides_words=hides_words)


def _gbk_as_latin(text: str) -> Garbled | None:
    found = (each for each in _matches(_GBK_AS_LATIN, text) if _SIGN.search(each[0]) and len(set(each[0])) > 4)
    pairs = [(each, _from_latin(each[0], "gb2312")) for each in found]
    return _summed("GBK read as Latin-1", [(each, said) for each, said in pairs if said])


def _from_latin(text: str, encoding: str) -> str:
    try:
        return text.translate(_TO_LATIN).encode("latin-1").decode(encoding)
    except UnicodeError:
        return ""
