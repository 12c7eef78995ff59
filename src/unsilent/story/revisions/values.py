"""The values in a sentence, each in a form that can be compared however it was written."""

import re
from collections.abc import Iterator
from functools import cache, lru_cache

from msgspec import Struct

from unsilent.story.facts.numerals import figures_in
from unsilent.story.wording import phrases, plain, table
from unsilent.text.folding import fold, has_phrase
from unsilent.text.patterns import compiled
from unsilent.text.sieves import Sieve, sieved

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = "(?:jan|febr?)(?:uary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|(?:sept?|oct|nov|dec)(?:[eo]m?ber)?"
_HAN_NUMBER = r"(?:\d{1,2}|[一二两三四五六七八九十]{1,3})"
_SHAPES = compiled(
    rf"""
    (?<![\w.+-])(?P<email>[\w.+-]{{1,64}}@[\w-]{{1,63}}(?:\.[\w-]{{1,63}}){{1,4}})
  | \b(?P<date>\d{{4}}-\d\d-\d\d|(?:{_MONTH})\.?\ \d\d?(?:st|nd|rd|th)?\b
      | \d\d?(?:st|nd|rd|th)?\ (?:of\ )?(?:{_MONTH})\b)
  | (?<!\d)(?P<han_date>{_HAN_NUMBER}\ ?月\ ?{_HAN_NUMBER}\ ?[日号])
  | (?<![\d:])(?P<time>\d\d?(?::\d\d)?\ ?[ap]\.?m\b|\d\d?:\d\d(?!\d)|{_HAN_NUMBER}点(?:半|\d\d)?(?![点儿]))
  | (?<![\w-])(?P<phone>\+?\d{{10,13}}|(?:\+\d{{1,3}}[ -])?\(?\d{{3}}\)?[ -]\d{{3,4}}[ -]\d{{4}})(?![\w-])
  | (?<![\w-])(?P<id>(?:[a-z]{{1,8}}[-_]?|\#)\d[a-z\d-]{{1,24}})(?![\w-])
""",
    re.ASCII | re.VERBOSE,
)
_NAMED_NUMBER = sieved(
    r"(?<![A-Za-z])([A-Z][A-Za-z]{2,20}|room|seat|size|gate|version|port|floor) "
    r"(\d{1,5}(?:\.\d{1,3}){0,2})(?![\d%]|[.,]\d)"
)
_UNIT = compiled(r"[ -]?(of us|[a-z]{2,20}|个?[\u3400-\u9fff])")
_NO_UNITS = frozenset(
    ["and", "or", "to", "in", "on", "at", "for", "of", "is", "not", "now", "instead", "the", "了", "吧"]
)
_DIGIT = compiled(r"[\d一二两三四五六七八九十]")


class Value(Struct, frozen=True):
    kind: str
    """Such as `date`, `money`, `count people` or the name of a set of choices. `text` is compared word for word."""
    key: str
    text: str
    start: int = 0
    end: int = 0


def says(text: str, entry: str) -> bool:
    return phrases("revisions", entry).search(plain(text)) is not None


def is_marked(kind: str, mark: str) -> bool:
    """Whether a kind is `single` or `binding`, as `data/revisions.toml` explains."""
    return bool(table("revisions")["choices"].get(kind, {}).get(mark))


def rivals_of(choice: Value) -> list[Value]:
    options = table("revisions")["choices"][choice.kind]["options"]
    return [Value(choice.kind, key, key) for key in options if key != choice.key]


def forms_of(choice: Value) -> str:
    """A pattern for any way to write it, in lower case."""
    forms = table("revisions")["choices"][choice.kind]["options"][choice.key]
    return "|".join(f"(?<![a-z]){form}(?![a-z])" if form.isascii() else form for form in forms)


@cache
def binding_forms() -> re.Pattern[str]:
    return sieved("|".join(form for kind, _, forms in _options() if is_marked(kind, "binding") for form in forms))


def as_text(text: str, start: int = 0) -> Value:
    return Value("text", fold(text).decode(errors="replace"), text, start, start + len(text))


def mentions_of(value: Value, text: str) -> Iterator[tuple[int, int]]:
    """Where a short text has the value."""
    if value.kind.startswith("number "):  # at the start of a sentence, a capital does not show a name
        value = as_text(value.text)
    if value.kind == "text":
        if has_phrase(fold(text), value.key.encode(errors="replace")):
            found = re.search(r"[\W_]{0,3}".join(map(re.escape, value.key.split())), plain(text))
            yield found.span() if found else (0, len(text))
        return
    for other in values_in(text):
        is_a_figure = value.kind == "figure" and other.kind.startswith(("count", "money", "number", "percent"))
        if other.key == value.key and (other.kind == value.kind or is_a_figure):
            yield other.start, other.end


@lru_cache(maxsize=2048)
def values_in(sentence: str) -> tuple[Value, ...]:
    lower = plain(sentence)
    found = list(_choices(sentence, lower))
    if "@" in lower or _DIGIT.search(lower):
        found += _apart(_shaped(sentence, lower), found)
        named = _NAMED_NUMBER.finditer(sentence)
        found += _apart((Value(f"number {m[1].lower()}", m[2], m[0], *m.span()) for m in named if m.start()), found)
    found += _apart(_figures(sentence, lower), found)
    return tuple(sorted(found, key=lambda value: value.start))


def _apart(values: Iterator[Value], taken: list[Value]) -> list[Value]:
    return [value for value in values if all(value.end <= other.start or other.end <= value.start for other in taken)]


@cache
def _options() -> list[tuple[str, str, list[str]]]:
    """Each one's kind, key and forms."""
    sets = table("revisions")["choices"]
    return [(kind, key, forms) for kind in sets for key, forms in sets[kind]["options"].items()]


@cache
def _english() -> tuple[dict[str, tuple[str, str]], re.Pattern[str]]:
    options = {form: (kind, key) for kind, key, forms in _options() for form in forms if form.isascii()}
    return options, sieved(rf"\b(?:{'|'.join(options)})\b", re.ASCII)


@cache
def _chinese() -> tuple[list[tuple[re.Pattern[str], str, str]], Sieve]:
    wide = (("|".join(form for form in forms if not form.isascii()), kind, key) for kind, key, forms in _options())
    options = [(compiled(pattern), kind, key) for pattern, kind, key in wide if pattern]
    return options, Sieve([pattern.pattern for pattern, _, _ in options])


def _choices(sentence: str, lower: str) -> Iterator[Value]:
    english, words = _english()
    for found in words.finditer(lower):
        kind, key = english[found[0]]
        before, after = (table("revisions")["choices"][kind].get(side) for side in ("before", "after"))
        lead, rest = lower[max(0, found.start() - 40) : found.start()], lower[found.end() : found.end() + 40]
        if not before or re.search(before, lead) or (after and re.match(after, rest)):
            yield Value(kind, key, sentence[found.start() : found.end()], *found.span())
    if not lower.isascii():
        chinese, sieve = _chinese()
        for pattern, kind, key in (chinese[place] for place in sorted(sieve.passed(lower))):
            yield from (Value(kind, key, found[0], *found.span()) for found in pattern.finditer(lower))


def _shaped(sentence: str, lower: str) -> Iterator[Value]:
    for found in _SHAPES.finditer(lower):
        kind, written = (found.lastgroup or "").removeprefix("han_"), found[0]
        if written != "一点":  # "a little"
            key = {"date": _date, "time": _time, "phone": _phone}.get(kind, _plain_id)(written)
            yield Value(kind, key, sentence[found.start() : found.end()], *found.span())


def _numbers(written: str) -> list[int]:
    parts = re.findall(r"\d+|[一二两三四五六七八九十]+", written)
    return [int(part) if part.isascii() else sum(int(figure.value) for figure in figures_in(part)) for part in parts]


def _date(written: str) -> str:
    named = [number for number, name in enumerate(_MONTHS, 1) if name in written]
    return "-".join(map(str, [*named, *_numbers(written)][-2:]))


def _time(written: str) -> str:
    """On a clock of twelve hours, since the half of the day often goes unsaid."""
    hour, minute, *_ = [*_numbers(written), 30 if "半" in written else 0]
    return f"{hour % 12}:{minute}"


def _phone(written: str) -> str:
    return re.sub(r"\D", "", written)[-10:]


def _plain_id(written: str) -> str:
    return written.lstrip("#")


def _figures(sentence: str, lower: str) -> Iterator[Value]:
    for figure in figures_in(sentence):
        if figure.text == "一":  # an article
            continue
        kind, end = "money" if figure.is_money else "percent" if figure.is_percent else "number", figure.end
        if kind == "number" and (unit := _UNIT.match(lower, end)) and unit[1] not in _NO_UNITS:
            common = (name for name, forms in table("revisions")["units"].items() if re.fullmatch(forms, unit[1]))
            kind, end = f"count {next(common, unit[1].removesuffix('s'))}", unit.end()
        yield Value(kind, f"{figure.value:.10g}", sentence[figure.start : end], figure.start, end)
