"""Lists of English and Chinese phrases from the data files, as patterns."""

import re
from functools import cache
from typing import Any, TypeVar

from unsilent.text.data_files import read_data
from unsilent.text.patterns import compiled
from unsilent.text.sieves import Sieve, sieved

_Name = TypeVar("_Name", bound=str)
_NOTHING = "(?!)"
_ENGLISH_PART = compiled(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_PART = compiled(rf"{_ENGLISH_PART.pattern}|[\u3400-\u9fff]+")  # a range so wide takes milliseconds to compile


def plain(text: str) -> str:
    """Lower case, with plain apostrophes, and as long as `text`: what a `phrases` pattern is matched against."""
    lowered = text.lower()
    if text.isascii():
        return lowered
    if len(lowered) != len(text):
        lowered = "".join(character.lower()[0] for character in text)
    return lowered.replace("’", "'")


def parts_of(name: str) -> list[str]:
    """The words of `getHTTPStatus` or `order_id`. A run of Chinese is one."""
    return (_ENGLISH_PART if name.isascii() else _PART).findall(name)


@cache
def table(file: str) -> dict[str, Any]:
    return dict(read_data(f"{file}.toml"))


@cache
def phrases(file: str, name: str) -> re.Pattern[str]:
    return pattern_of(table(file)[name])


def possible_in(words: str, file: str, names: tuple[_Name, ...]) -> list[_Name]:
    """Those of the named lists that may have a match in some sentence of `words`, in order. It takes one pass."""
    return [names[place] for place in sorted(_sieve(file, names).passed(words))]


@cache
def _sieve(file: str, names: tuple[str, ...]) -> Sieve:
    return Sieve([phrases(file, name).pattern for name in names], re.ASCII)


def pattern_of(entry: dict[str, list[str]]) -> re.Pattern[str]:
    """ASCII word boundaries, so that an English word is found between Chinese ones."""
    english, chinese = ("|".join(entry.get(language, ())) or _NOTHING for language in ("en", "zh"))
    return sieved(rf"\b(?:{english})(?!\w)|(?=[^\0-\x7f])(?:{chinese})", re.ASCII)
