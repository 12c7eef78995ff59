"""What a tool's name and description say that it does, in English, pinyin or Chinese."""

import re
from functools import cache, lru_cache
from typing import Any

from unsilent.story.effects.effect import Kind
from unsilent.story.wording import parts_of, table
from unsilent.text.jsontext import parsed
from unsilent.text.words import HAN

Meaning = tuple[Kind, str]
_UNKNOWN: Meaning = ("unknown", "")
_SHORTEST_PINYIN = 5


@cache
def _meanings() -> dict[str, Meaning]:
    return {
        word: (kind, verb)
        for kind, verbs in table("effects")["verbs"].items()
        for verb, words in verbs.items()
        for word in words.split()
    }


@cache
def _also_nouns() -> frozenset[str]:
    return frozenset(table("effects")["names"]["also_nouns"].split())


@cache
def _chinese() -> re.Pattern[str]:
    return re.compile("|".join(sorted(filter(HAN.match, _meanings()), key=len, reverse=True)))


@cache
def _pinyin() -> re.Pattern[str]:
    words = table("effects")["names"]["pinyin"].split()
    return re.compile("|".join(sorted(words, key=len, reverse=True)))


@lru_cache(maxsize=1024)
def name_parts(name: str) -> tuple[str, ...]:
    """The words of a tool's name, in lower case, without the name of its MCP server."""
    return tuple(part.lower() for part in parts_of(name[-200:].rpartition("__")[2] or name[:200]))


@lru_cache(maxsize=1024)
def meaning_of_name(name: str) -> Meaning:
    """The first verb decides. One that is also a noun, as in `order_status`, yields to any other."""
    words = _verbs_among(name_parts(name))
    sure = [word for word in words if word not in _also_nouns()]
    if sure:
        return _meanings()[sure[0]]
    reading = [word for word in words if _meanings()[word][0] == "read"]
    is_led_by_verb = words[:1] == list(name_parts(name)[:1]) and words[:1] in (["update"], ["set"], ["change"])
    return _meanings()[(words if is_led_by_verb else reading or words)[0]] if words else _UNKNOWN


def _verbs_among(parts: tuple[str, ...]) -> list[str]:
    words, at = [], 0
    while at < len(parts):
        part, pair = parts[at], "".join(parts[at : at + 2])
        if at + 1 < len(parts) and pair in _meanings():
            words.append(pair)
            at += 1
        elif part in _meanings():
            words.append(part)
        elif not part.isascii():
            words += _chinese().findall(part)
        elif len(part) > _SHORTEST_PINYIN:
            words += _pinyin().findall(part)
        at += 1
    return words


@lru_cache(maxsize=256)
def _described(definition: str) -> dict[str, Any]:
    tool = parsed(definition)
    tool = tool.get("function", tool) if isinstance(tool, dict) else None
    return tool if isinstance(tool, dict) else {}


def hint(definition: str, name: str) -> bool | None:
    """One of the annotations of an MCP tool, such as `readOnlyHint`."""
    annotations = _described(definition).get("annotations") if name in definition else None
    value = annotations.get(name) if isinstance(annotations, dict) else None
    return value if isinstance(value, bool) else None


@lru_cache(maxsize=256)
def meaning_of_description(definition: str) -> Meaning:
    """From the verb among its first words."""
    text = str(_described(definition).get("description") or "")[:80]
    parts = [part.lower() for part in parts_of(re.split(r"[.。;；\n]", text.strip())[0])][:6]
    for at, part in enumerate(parts):
        forms = _chinese().findall(part) if not part.isascii() else [part, part[:-1] if part[-1] == "s" else part]
        for word in (*forms, *([part[:-2]] if part.endswith("es") else ())):
            if word in ("return", "returns"):
                return "read", "get"
            if word in _meanings() and (word not in _also_nouns() or not at or parts[at - 1] == "to"):
                return _meanings()[word]
    return _UNKNOWN
