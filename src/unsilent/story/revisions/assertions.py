"""The values that the user, or the notes about the user, put forward or take back."""

import re
from collections.abc import Iterator
from functools import cache, cached_property

from unsilent.story.moments import Given
from unsilent.story.revisions.values import Value, as_text, is_marked, says, values_in
from unsilent.story.wording import pattern_of, phrases, plain, table
from unsilent.text.patterns import compiled
from unsilent.text.sieves import sieved
from unsilent.text.words import content_words

MAX_SENTENCE = 400
_CONTACT_WORDS = "email mail address phone number mobile cell contact correct 手机号码 电话号码 邮箱地址"
_THE_USER = "user customer current 用户 客户"
_MAX_HAN_NAME = 12
_BARE_REST = compiled("(?:付费?|用户|会员|套餐)?[的了啊呀]?[。！]?")
_SENTENCE_END = compiled(r"[.!?。！？](?:(?<![.!?])|(?=\s))")
_CLAUSE_END = compiled(r"[,;:](?=\s)|[，；—]|\s(?:and|but|so|because|since)\s")
_ASKS = compiled(r"(?:[?？]|[吗呢][。~]?)\W{0,3}$")
_NAME = r"(?:[A-Z\d][\w'’-]{0,24}(?: [A-Z\d][\w'’-]{0,24}){0,4})"
_FREE_VALUE = compiled(rf" ?({_NAME}|[\u3400-\u9fff][\w-]{{1,29}})")
_TRAILING = compiled("(?:这边|那边|[了的吧啊呢哦就]){1,8}$")
_HAN = r"[^\W_的了吧是]{2,20}"
_CONTRASTS = tuple(
    compiled(pattern)
    for pattern in (
        rf"(?<![\w'’-])(?P<new>{_NAME}),? (?:not|instead of|rather than) (?:in |to |at )?(?P<old>{_NAME})",
        rf"(?:\bnot|n't) (?:in |to |at )?(?P<old>{_NAME})(?:,? but|[,;] it'?s) "
        rf"(?:in |to |at )?(?P<new>{_NAME})",
        rf"\b(?:switched|changed|moved|migrated|renamed)(?: \w{{1,20}}){{0,3}} "
        rf"from (?P<old>{_NAME}) to (?P<new>{_NAME})",
        rf"不是(?P<old>{_NAME}|{_HAN})[，, ]{{0,2}}而?是(?P<new>{_NAME}|{_HAN})",
        rf"(?<!不)是(?P<new>{_NAME}|{_HAN})[，, ]{{1,2}}而?不是(?P<old>{_NAME}|{_HAN})",
        rf"[从由把将] ?(?P<old>{_NAME}|{_HAN}) ?[改换][成为到]了? ?(?P<new>{_NAME}|{_HAN})",
    )
)
_CONTRASTING = sieved(r"not |n't |instead of|rather than| from |不是|[改换][成为到]")
_IS = compiled(r"(?:\b(?:is|are)(?: now| actually| still)?|[:：=]|是|为) ?$")


class Assertion:
    """One value in one sentence."""

    def __init__(self, given: Given, sentence: str, value: Value, attribute: str = "", *, is_note: bool = False):
        self.given, self.sentence, self.value, self.is_note = given, sentence, value, is_note
        self._attribute = attribute

    @cached_property
    def _around(self) -> tuple[str, str]:
        """Its clause, before and after it. A label counts as part of it."""
        before, after = self.sentence[: self.value.start], self.sentence[self.value.end :]
        *earlier, lead = _CLAUSE_END.split(before)
        return before if earlier and not lead.strip() else lead, _CLAUSE_END.split(after)[0]

    @cached_property
    def is_rejected(self) -> bool:
        lead = self._around[0][-40:]
        return says(lead, "rejects") or (says(lead, "leaves") and says(self.sentence, "change"))

    @cached_property
    def subject(self) -> frozenset[str]:
        """What its clause is about. Empty in "make it Friday"."""
        return subject_of(" ".join(self._around))

    @cached_property
    def attribute(self) -> str:
        """What it is the one value of, where the words show that: `billing`, `email`, `budget`."""
        kind, lead = self.value.kind, self._around[0]
        if says(self.sentence[: self.value.start], "someone_else"):
            return ""
        is_own = self.is_note or says(self.sentence, "first_person") or not self.sentence.isascii()
        if self._attribute:
            return self._attribute if is_own else ""
        if is_marked(kind, "single"):
            return kind if self.is_note or self._is_owned() else ""
        if not _IS.search(lead):
            return ""
        if kind in ("email", "phone"):
            return kind if is_own and (self.is_note or not self.subject - content_words(_CONTACT_WORDS)) else ""
        named = subject_of(lead) - content_words(_THE_USER)
        return " ".join([kind, *sorted(named)]) if named and kind != "id" else ""

    def _is_owned(self) -> bool:
        """As in "I pay yearly", and not in "tell me about the yearly plan"."""
        lead, rest = self._around[0].lstrip(), self._around[1]
        if says(f"{lead} {rest}", "remark"):
            return False
        is_bare_answer = not self.value.text.isascii() and _BARE_REST.fullmatch(rest) is not None
        return says(lead, "owns") if lead else is_bare_answer

    @cached_property
    def is_wish(self) -> bool:
        """It asks for something, which may be refused."""
        return not self.attribute or says(self.sentence, "wish")


def sentences_in(text: str) -> list[str]:
    parts = _SENTENCE_END.sub(lambda end: end[0] + "\n", text).split("\n")
    return [sentence for part in parts if 0 < len(sentence := part.strip()) <= MAX_SENTENCE]


def assertions_in(given: Given, sentence: str, *, is_note: bool = False) -> Iterator[Assertion]:
    """Not those of a question, unless it asks for a change; nor what is only supposed."""
    free = list(_free_values(sentence))
    typed = [
        value
        for value in values_in(sentence)
        if all(value.end <= other.start or other.end <= value.start for other, _ in free)
    ]
    if not (free or typed) or says(sentence, "supposed"):
        return
    asking = len(sentence)
    if _ASKS.search(sentence) and not says(sentence.replace(" now", "").replace("现在", ""), "change"):
        asking = max((found.end() for found in _CLAUSE_END.finditer(sentence)), default=0)
    for value, attribute in (*free, *((value, "") for value in typed)):
        if value.start < asking:
            yield Assertion(given, sentence, value, attribute, is_note=is_note)


def contrasts_in(sentence: str) -> Iterator[tuple[Value, Value]]:
    """The old and the new in "Suzhou, not Hangzhou", where neither is of a known kind."""
    if _CONTRASTING.search(sentence) and not says(sentence, "supposed") and not _ASKS.search(sentence):
        for found in (found for pattern in _CONTRASTS for found in pattern.finditer(sentence)):
            old, new = (as_text(re.sub(r"^It['’]s ", "", found[side]), found.start(side)) for side in ("old", "new"))
            is_typed = any(value.start < old.end and old.start < value.end for value in values_in(sentence))
            if not is_typed and len(old.text) > 1 and old.key != new.key:
                yield old, new


@cache
def _attributes() -> tuple[re.Pattern[str], list[tuple[str, re.Pattern[str]]]]:
    entries = table("revisions")["attributes"]
    either = {language: [form for entry in entries.values() for form in entry[language]] for language in ("en", "zh")}
    return pattern_of(either), [(name, pattern_of(entry)) for name, entry in entries.items()]


def _free_values(sentence: str) -> Iterator[tuple[Value, str]]:
    lower, (any_of, each) = plain(sentence), _attributes()
    for lead in any_of.finditer(lower):
        found = _FREE_VALUE.match(sentence, lead.end())
        name = next((name for name, pattern in each if pattern.match(lower, lead.start())), "")
        if found and "@" not in sentence and len(text := _TRAILING.sub("", found[1])) > 1:
            value = as_text(text, found.start(1))
            if name != "address" and not text.isascii() and not _could_be_a_name(text, sentence[: lead.start()]):
                continue
            if name == "address" or not any(other.start == value.start for other in values_in(sentence)):
                yield value, name


def _could_be_a_name(text: str, before: str) -> bool:
    """Chinese has no capitals to show one, so the clause must plainly be about the speaker."""
    lead = _CLAUSE_END.split(before)[-1].strip()
    return len(text) <= _MAX_HAN_NAME and not says(text, "no_name") and (lead.isascii() or says(lead, "speaker"))


def subject_of(clause: str) -> frozenset[str]:
    words = phrases("revisions", "change").sub(" ", plain(clause))
    return content_words(phrases("revisions", "filler").sub(" ", words))
