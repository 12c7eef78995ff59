"""The deeds and things of `data/deeds.toml`, as a reply names them and as a call does."""

import re
from collections.abc import Iterator
from functools import cache, lru_cache
from itertools import filterfalse

from msgspec import Struct

from unsilent.story.effects import Command, effect_of, name_parts
from unsilent.story.moments import Action
from unsilent.story.wording import plain, table
from unsilent.text.patterns import compiled
from unsilent.text.sieves import sieved

ANY, LOOK = "any", "look"
_WORD = compiled(r"[a-z]+")
_DESCRIPTION = compiled(r'"description":\s?"([^".。，]{0,60})')
_INTERPRETER = compiled(r"python[\d.]*|node|ruby|php|bash|sh")
_BY_AN_EDIT = frozenset({"update", "create", "save"})


class Deed(Struct, frozen=True):
    said: str
    tools: str
    nouns: str = ""
    via: str = ""
    outer: bool = False


class Profile(Struct, frozen=True):
    """What a call, or a clause, is about."""

    deeds: frozenset[str]
    things: frozenset[str]


@cache
def deeds() -> dict[str, Deed]:
    return {name: Deed(**entry) for name, entry in table("deeds")["deeds"].items()}


@cache
def deed_by_verb() -> dict[str, str]:
    return {verb: name for name, deed in deeds().items() for verb in deed.said.split()}


@cache
def _deed_by_tool_word() -> dict[str, str]:
    return {word: name for name, deed in deeds().items() for word in deed.tools.split()}


@cache
def _thing_by_word() -> dict[str, str]:
    return {word: name for name, words in table("deeds")["things"].items() for word in words.split()}


@cache
def verbs() -> re.Pattern[str]:
    """Any past participle, and the Chinese verbs."""
    irregular = "|".join(verb for verb in deed_by_verb() if verb.isascii() and not verb.endswith("ed"))
    return sieved(rf"\b(?:[a-z]{{2,20}}ed|{irregular})\b|(?=[^\0-\x7f])(?:{_chinese().pattern})", re.ASCII)


@cache
def _chinese() -> re.Pattern[str]:
    words = filterfalse(str.isascii, {*deed_by_verb(), *_thing_by_word()})
    return compiled("|".join(sorted(words, key=lambda word: (-len(word), word))))


def _chinese_in(text: str) -> list[str]:
    return [] if text.isascii() else [word for word in _chinese().findall(text) if len(word) > 1]


@lru_cache(maxsize=2048)
def profile_of_words(text: str) -> Profile:
    words = _WORD.findall(text)
    words += [word[:-1] for word in words if word.endswith("s")] + [word[:-2] for word in words if word.endswith("es")]
    chinese = _chinese_in(text)
    named = {*map(_deed_by_tool_word().get, words), *map(deed_by_verb().get, chinese)} - {ANY, LOOK}
    things = map(_thing_by_word().get, (*words, *chinese))
    return Profile(frozenset(filter(None, named)), frozenset(filter(None, things)))


def deeds_named_in(text: str) -> frozenset[str]:
    """By their nouns. A Chinese verb is its own noun."""
    words = {word.removesuffix("s") for word in _WORD.findall(text)}
    named = {name for name, deed in deeds().items() if not words.isdisjoint(deed.nouns.split())}
    chinese = (deed_by_verb().get(word, ANY) for word in _chinese_in(text))
    return frozenset({*named, *chinese} - {ANY, LOOK})


def profile_of(action: Action) -> Profile:
    return action.fact(_profile)


def name_of(action: Action) -> str:
    """The words that say what it does: the tool's name, or the start of each command."""
    return action.fact(_name)


def _name(action: Action) -> str:
    commands = effect_of(action).commands
    if not commands:
        return " ".join(name_parts(action.tool))
    return " ".join(word for command in commands[:10] for word in _start_of(command))


def _start_of(command: Command) -> Iterator[str]:
    """`git push`, or the first word of a script's name. The names of other files say nothing."""
    is_interpreter = _INTERPRETER.fullmatch(command.program)
    yield from name_parts(command.program)[:1]
    for word in command.operands[:2]:
        if word.isalpha() or (is_interpreter and " " not in word):
            yield from name_parts(word.rpartition("/")[2])[:1]


def _profile(action: Action) -> Profile:
    effect = effect_of(action)
    named = profile_of_words(f"{name_of(action)} {effect.verb}")
    if not (effect.commands or (named.deeds and named.things)) and (said := _DESCRIPTION.search(action.definition)):
        described = profile_of_words(plain(said[1]))
        named = Profile(named.deeds or described.deeds, named.things or described.things)
    if effect.kind in ("read", "wait"):
        return Profile(frozenset({LOOK}), named.things)
    return Profile(named.deeds | _BY_AN_EDIT, named.things) if effect.kind == "edit" else named
