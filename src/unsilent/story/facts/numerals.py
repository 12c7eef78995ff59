"""The figures in a sentence: `$1,200.50`, `12,50 €`, `3.5k`, `１２８元`, `三块五`, `约两万`."""

import re
from collections.abc import Iterator
from functools import cache, lru_cache

from msgspec import Struct

from unsilent.story.facts.words import says, setting
from unsilent.text.patterns import compiled

_NARROW = str.maketrans("０１２３４５６７８９．％＄", "0123456789.%$")
_DIGITS = dict(zip("零〇一二两俩三四五六七八九", (0, 0, 1, 2, 2, 2, 3, 4, 5, 6, 7, 8, 9), strict=True))
_POWERS = {"十": 10, "百": 100, "千": 1000, "万": 10**4, "亿": 10**8}
_SCALES = {"k": 1e3, "thousand": 1e3, "m": 1e6, "million": 1e6, "b": 1e9, "bn": 1e9, "billion": 1e9, "w": 1e4}
_SPELLED = "two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen"
_WORDS = {word: n for n, word in enumerate([*_SPELLED.split(), "eighteen", "nineteen", "twenty"], 2)}
_MAY_HAVE_ONE = compiled(
    r"[\d一二两俩三四五六七八九十]|[Tt](?:wo|hree|en\b|we[ln])|[Ff](?:our|ive)|[Ss]ix|even|[Ee]ight|[Nn]ine|teen"
    r"|T(?:WO|HREE|EN\b|WE[LN]|EEN)|F(?:OUR|IVE)|SIX|EVEN|EIGHT|NINE"
)
_LONGEST_LEAD = len("usd -thir")
"""How far before such a sign a figure may start."""
_CHINESE_PART = compiled(r"\d+(?:\.\d+)?|.")
_DIGIT = "[0-9一二两三四五六七八九]"
_APPROXIMATELY = 0.15
HALF_A_CENT = 0.00501


class Figure(Struct, frozen=True):
    value: float
    """Without its sign."""
    text: str
    start: int
    end: int
    step: float
    """The place of its last digit: 0.01 for `3.50`, and 1,000 for `1.2万`."""
    is_money: bool
    is_percent: bool
    is_rough: bool

    @property
    def span(self) -> tuple[float, float]:
        """The exact values of which it is a fair rounding."""
        slack = max(self.step / 2 + 1e-9, _APPROXIMATELY * self.value * self.is_rough)
        return self.value - slack, self.value + slack

    def matches(self, exact: float) -> bool:
        low, high = self.span
        return low <= abs(exact) <= high

    def equals(self, exact: float) -> bool:
        return abs(self.value - abs(exact)) < HALF_A_CENT


@cache
def _pattern() -> re.Pattern[str]:
    signs, codes, names, chinese = (setting("currency", key) for key in ("signs", "codes", "names", "chinese"))
    return re.compile(
        r"(?!(?<=[a-z])[a-z ])"  # for speed: none starts inside a word
        rf"(?P<before>[{signs}] ?-?|\b(?:{codes}) ?-?|(?<![\w.#/~])(?<!\d[:,])(?<!\w-))"
        r"(?:(?P<european>\d{1,3}(?:[. ]\d{3}){0,4},\d\d)(?= ?(?:€|eur))"
        r"|(?P<chinese>(?:\d{1,9}(?:\.\d{1,6})? ?[百千万亿]{1,2}){1,4}(?:\d{1,4}(?![\d.]))?"
        r"|[一二两俩三四五六七八九十][零〇一二两三四五六七八九十百千万亿]{0,16}(?:点[零一二三四五六七八九]{1,3}[万亿]?)?)"
        r"|(?P<arabic>(?:\d{1,3}(?:,\d{2,3}){0,4},\d{3}|\d{1,15})(?:\.\d{1,20})?)"
        r"(?P<scale> ?(?:thousand|million|billion)\b|(?:k|m|bn?|w)\b)?"
        rf"|(?P<spelled>{'|'.join(_WORDS)})(?![\w-]| (?:hundred|thousand|million|dozen)))"
        rf"(?P<more>[多余来+])?(?P<after> ?(?:%|percent\b|cents\b|[{signs}](?! ?\d)|(?:{codes}|{names})\b)"
        rf"| ?(?:{chinese})(?:(?P<tenths>{_DIGIT})(?:[角毛](?:(?P<cents>{_DIGIT})分?)?"
        r"|(?=[，。,.！钱已就的整了是也都会呢哦]|$)))?"
        r"|(?![\w~]|[.:/-]\d))",
        re.ASCII | re.IGNORECASE,
    )


@lru_cache(maxsize=1024)
def figures_in(sentence: str) -> tuple[Figure, ...]:
    """Not the parts of a date, a time, a version or an id."""
    if not (sign := _MAY_HAVE_ONE.search(sentence)):
        return ()
    return tuple(_figures(sentence if sentence.isascii() else sentence.translate(_NARROW), sign.start()))


def _figures(text: str, first_sign: int) -> Iterator[Figure]:
    for found in _pattern().finditer(text, max(0, first_sign - _LONGEST_LEAD)):
        value, step = _value(found)
        after = found["after"].strip().lower()
        is_percent = after in ("%", "percent")
        is_money = bool(found["before"] or after) and not is_percent
        if found[0] == "一块" or (after == "块" and "\u3400" <= text[found.end() :][:1] <= "\u9fff" and value < 10):
            is_money = False  # a piece of something
        if after == "cents":
            value, step = value / 100, step / 100
        for name, place in (("tenths", 0.1), ("cents", 0.01)) if found["tenths"] else ():
            if digit := found[name]:
                value, step = value + place * int(_DIGITS.get(digit, digit)), place
        lead, trail = text[max(0, found.start() - 16) : found.start()], text[found.end() : found.end() + 4]
        near = " ".join(lead.split()[-2:]) if lead[-2:].isascii() else lead[-5:]
        is_rough = bool(found["more"]) or lead.endswith(("~", "≈", "≈ ")) or says(f"{near} {trail}", "approximate")
        yield Figure(value, found[0], found.start(), found.end(), step, is_money, is_percent, is_rough)


def _value(found: re.Match[str]) -> tuple[float, float]:
    if found["european"]:
        return int(re.sub(r"\D", "", found["european"])) / 100, 0.01
    if found["spelled"]:
        return _WORDS[found["spelled"].lower()], 1
    if found["chinese"]:
        return _chinese(found["chinese"].replace(" ", ""))
    scale = _SCALES[found["scale"].strip().lower()] if found["scale"] else 1
    digits = found["arabic"].replace(",", "")
    return float(digits) * scale, scale / 10 ** len(digits.partition(".")[2])


def _chinese(text: str) -> tuple[float, float]:
    whole, _, fraction = text.partition("点")
    if fraction:
        scale, digits = _POWERS.get(fraction[-1], 1), fraction.rstrip("万亿")
        decimals = float("0." + "".join(str(_DIGITS[digit]) for digit in digits))
        return (_chinese(whole)[0] + decimals) * scale, scale / 10 ** len(digits)
    total = section = digit = 0.0
    place = step = 1.0
    for part in _CHINESE_PART.findall(whole):
        if (power := _POWERS.get(part)) is None:
            digit = float(_DIGITS.get(part, part))
            place = place if digit and len(part) == 1 else 1
            step = 1 / 10 ** len(part.partition(".")[2])
            continue
        if power < 10**4:
            section += (digit or 1) * power
        else:
            total, section = (total * power if total < power else total) + (section + digit) * power, 0
        digit, place, step = 0, power, step * power
    # 两万五 is 25,000, and 两万零五 is 20,005.
    last = max(place / 10, 1)
    return total + section + digit * last, last if digit else step if step >= 1000 else 1


def number_in(value: object) -> float | None:
    """A field's value as a number, also where it is written as `"-12.50"` or `"¥128"`."""
    if isinstance(value, bool) or not isinstance(value, int | float | str):
        return None
    if not isinstance(value, str):
        return float(value) if abs(value) < 1e18 else None
    if value.isdigit() and value.isascii() and len(value) < 16:
        return float(value)
    figures = figures_in(value) if len(value) < 24 and any(map(str.isdigit, value)) else ()
    if len(figures) != 1 or value[: figures[0].start].strip(" +-") or value[figures[0].end :].strip():
        return None
    return -figures[0].value if "-" in value else figures[0].value


def written(number: float) -> str:
    return f"{number:,.2f}".removesuffix(".00")
