"""The vocabulary of `data/facts.toml`, and the words of a text in a form that a field's name can be compared with."""

import re
from functools import cache, lru_cache

from unsilent.story.wording import parts_of, phrases, plain, table


def says(text: str, entry: str) -> bool:
    return phrases("facts", entry).search(plain(text)) is not None


def setting(entry: str, key: str) -> str:
    return str(table("facts")[entry][key])


def glossary() -> dict[str, str]:
    """Chinese terms, with the English words that a field or a tool may have for them."""
    english: dict[str, str] = table("facts")["english"]
    return english


@cache
def word_set(entry: str, key: str) -> frozenset[str]:
    return frozenset(map(_singular, setting(entry, key).split()))


@lru_cache(maxsize=4096)
def is_field(name: str, kind: str) -> bool:
    """Whether a word of a field's name is of a kind that `[fields]` lists."""
    return _field_pattern(kind).search(" ".join(parts_of(name)).lower()) is not None


@cache
def _field_pattern(kind: str) -> re.Pattern[str]:
    words = setting("fields", kind).split("|")
    return re.compile("|".join(rf"\b{word}\b" if word.isascii() else word for word in words), re.ASCII)


@lru_cache(maxsize=4096)
def words_in(text: str) -> frozenset[str]:
    """Singular, in lower case. A run of Chinese is one word, and brings the English of the terms in it."""
    words = {_singular(word.lower()) for word in parts_of(text)}
    if not text.isascii():
        words.update(word for term, english in glossary().items() if term in text for word in english.split())
    return frozenset(words)


def mentions(text: str, name: str) -> bool:
    """Whether `text` has each word of `name`, which is a field's name or value."""
    if not name.isascii():
        return name in text
    words = words_in(name) - {"is", "has", "in"}
    return bool(words) and words <= words_in(text)


def _singular(word: str) -> str:
    if word.endswith("ies"):
        return word[:-3] + "y"
    if word.endswith(("sses", "ches", "shes", "xes")):
        return word[:-2]
    return word[:-1] if len(word) > 3 and word.endswith("s") and not word.endswith(("ss", "us")) else word
