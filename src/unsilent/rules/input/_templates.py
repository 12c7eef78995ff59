"""Places in a prompt where a value should stand, told from those that are meant as they are."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import islice

from unsilent.story.wording import phrases, plain, table
from unsilent.text.patterns import compiled
from unsilent.text.remembering import remembered
from unsilent.text.sieves import sieved

_MAX_CANDIDATES = 200
_LEAD_IN_CHARS = 600
_NAME = r"[^\W\d][\w.]{0,40}"
_SLOT = sieved(
    rf"\{{\{{ ?[#$.]?{_NAME}(?:#| ?\| ?\w+)? ?\}}\}}|\$\{{{_NAME}\}}|\{{[^\W\d][\w.]{{1,40}}\}}|%\({_NAME}\)[sd]"
    r"|%[sd](?![A-Za-z0-9])|\[object (?:Object|Promise)\]|<(?:coroutine|generator) object [\w.<>]+ at 0x"
)
_NOTHINGS = ("None", "undefined", "null", "NaN")
_CODE = compiled(
    r"```.*?(?:```|\Z)|`[^`\n]{1,300}`|<code>.*?(?:</code>|\Z)|\$\$.{1,1000}?\$\$|https?://[!-~]+", re.DOTALL
)
_TECHNICAL = compiled(
    r"```|Traceback \(|^[^\S\n]*(?:def|class|import|const|let|function|export|echo|SELECT|>>>|\$) "
    r"|\\(?:frac|begin|text|math)",
    re.MULTILINE,
)
_LINE_OF_CODE = compiled(
    r"""\w\(.{0,400}\)|[=;]\s*$|\w ?= ?["'f$]|=>|\\[a-z]{2}|</?\w+ \w+=|"\s*:\s*["\[{]|\s--?[a-z]"""
)
_JOINED_BEFORE, _JOINED_AFTER = compiled(r"(?:[/\\^{}\w]|[\w}]-)\Z", re.ASCII), compiled(r"[/{}_]|-[\w{]")
_LEADS_IN = compiled(r"\A[#【]|[:：]\**\Z|following (?:format|form|structure|layout)|[以如]下的?格式")
_SENTENCE_END = compiled(r"(?<!e\.g)[.!?](?=\s)|[。！？\n]")
_VALUE_FOLLOWS = compiled(r"(?i)(?:[:：是为叫]|\b(?:is|are|named|dear|hello|hi|for|of|order|user|customer))\s*\Z")
# Names that frameworks give to what the program supplies. No model is asked to write these.
_SUPPLIED = compiled(
    r"\W*(?:context(?:_str)?|query_str|chat_history|agent_scratchpad|format_instructions|user_(?:input|query|question)"
    r"|tool_names|retrieved_\w+)\W*"
)


@remembered()
def unfilled_in(text: str) -> list[re.Match[str]]:
    found = [*islice(_SLOT.finditer(text), _MAX_CANDIDATES)] if any(sign in text for sign in "{%[<") else []
    if any(word in text for word in _NOTHINGS):
        found += islice(_nothing_for_a_value().finditer(text), _MAX_CANDIDATES)
    if not found or phrases("inputs", "about_templates").search(plain(_SLOT.sub("", text))):
        return []
    code = [block.span() for block in _CODE.finditer(text)]
    outside = (slot for slot in found if not any(start <= slot.end() - 1 < end for start, end in code))
    return sorted(_unfilled(text, outside, is_technical=bool(_TECHNICAL.search(text))), key=re.Match.start)


@cache
def _nothing_for_a_value() -> re.Pattern[str]:
    labels = table("inputs")["needing_a_value"]
    label = rf"(?i:\b(?:{'|'.join(labels['en'])})|{'|'.join(labels['zh'])})"
    ending = r"(?=[ \t]*(?:$|[.,;!?)]|[^\x00-\x7f]|(?:and|who|about)\b))"
    return sieved(rf"{label}(?: is|[:：,，是为叫])? ?(?:{'|'.join(_NOTHINGS)}){ending}", re.ASCII | re.MULTILINE)


def _unfilled(text: str, slots: Iterator[re.Match[str]], *, is_technical: bool) -> Iterator[re.Match[str]]:
    for slot in slots:
        earlier = text[max(0, slot.start() - _LEAD_IN_CHARS) : slot.start()]
        before, after = earlier.rpartition("\n")[2], text[slot.end() : slot.end() + 200].partition("\n")[0]
        if _is_syntax(slot[0], before, after):
            continue
        if _SUPPLIED.fullmatch(slot[0]) and not after.strip() and (not before.strip() or _VALUE_FOLLOWS.search(before)):
            yield slot
            continue
        sentence = plain(f"{_SENTENCE_END.split(before)[-1]} {_SENTENCE_END.split(after)[0]}")
        if is_technical or _shows_a_form(_SLOT.sub("", sentence)) or _shows_a_form(_lead_in(earlier)):
            continue
        is_a_value = "{" not in slot[0] and "%" not in slot[0]
        if is_a_value and phrases("inputs", "reporting").search(sentence):
            continue
        if slot[0] not in ("%s", "%d") or _VALUE_FOLLOWS.search(before):
            yield slot


def _is_syntax(slot: str, before: str, after: str) -> bool:
    """Part of a path, a formula, a line of code, or words that the model is to say."""
    if _JOINED_BEFORE.search(before[-2:]) or _JOINED_AFTER.match(after):
        return True
    if slot.startswith("${") and slot.isupper() and not _VALUE_FOLLOWS.search(before):
        return True
    is_quoted = before.count('"') % 2 == 1 or any(before.count(a) > before.count(b) for a, b in ("“”", "「」"))
    is_alone_in_quotes = before[-1:] in ('"', "“", "「") and after[:1] in ('"', "”", "」")
    is_formula = before.count("$") % 2 == 1 and "$" in after and not re.search(r"\$(?:[\d{]|\Z)", before)
    return (
        (is_quoted and not is_alone_in_quotes) or is_formula or bool(_LINE_OF_CODE.search(f"{before[-200:]}x{after}"))
    )


def _lead_in(earlier: str) -> str:
    """The nearest heading, or line that announces what follows."""
    lines = (line.strip() for line in reversed(earlier.split("\n")[:-1]))
    line = next(filter(_LEADS_IN.search, lines), "")
    return plain(_SENTENCE_END.split(line.rstrip(".。"))[-1])


def _shows_a_form(words: str) -> bool:
    return bool(phrases("inputs", "showing_a_form").search(words))
