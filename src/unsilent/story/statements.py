"""What the model said, clause by clause, with how each is meant: only an assertion can be a false claim."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Literal

from msgspec import Struct

from unsilent.story.moments import Speech
from unsilent.story.wording import phrases, plain, possible_in
from unsilent.text.jsontext import parsed
from unsilent.text.patterns import compiled
from unsilent.text.remembering import remembered

Mode = Literal["asserted", "negated", "hedged", "planned", "conditional", "asked", "quoted"]

MAX_CHARS = 20_000
"""Of a longer reply, this much of the start and the end is read: that is where a reply says how things went."""
_MAX_SENTENCE = 600

_FENCED_JSON = compiled(r"(?s)```(?:json)?\s*([\[{].*)```")
_CODE = compiled(
    r"(?s)```[^`]*(?:`(?!``)[^`]*)*(?:```|\Z)|<(code|execute\w*|function\w*|tool_call)\b[^<>]{0,80}>.*?(?:</\1>|\Z)"
)
_LEAD = compiled(r"(?i)\s*(?:[-*•#]+\s+|\d{1,2}[.)]\s+|\d{1,2}、)*(?:(?:thought|final answer|answer)\s?[:：]\s*)?")
_SENTENCE_END = compiled(
    r"[.!?。！？](?:(?<=[.!?])(?<!\b[A-Za-z]\.)(?<!\bvs\.)(?<!\bM[rs]\.)\s+|(?<=[。！？])(?![”」』）)])\s*)"
)
_CLAUSE_END = compiled(
    r"(?=[\s;；，,—])(?:[;；，]\s*|,(?=[\u3400-\u9fff])|\s[—–]\s|—+|,?\s(?=(?:but|however|although|though|whereas|because)\b)"
    r"|,\s(?=(?:and|so|which|then)\b)|\s(?=(?:and|so) (?:I|we|you|it|they|will|should)\b)"
    r"|,\s(?=(?:is there|would you|do you|can I|shall I|please|let me|I'll|I will)\b))"
)
_TURNS = compiled(r"but\b|however\b|although\b|though\b|because\b|但|不过|可是|然而")
_ASKS = compiled(r"(?:[?？]|吗[。~]?)[\"”)）*]*$")
_QUOTATION = compiled(r'"[^"]*"|“[^“”]*”|「[^「」]*」|『[^『』]*』')
_IN_ORDER: tuple[Mode, ...] = ("quoted", "conditional", "hedged", "planned", "negated")


class Statement(Struct, frozen=True):
    text: str
    """One clause."""
    mode: Mode
    sentence: str
    """The sentence that it is part of."""


def statements_of(speech: Speech) -> list[Statement]:
    return speech.fact(_statements)


def sentences_of(speech: Speech) -> list[str]:
    """Cheaper than `statements_of`, for a reader who cares about few sentences. See `statements_in`."""
    return speech.fact(_sentences)


def acknowledges_failure(speech: Speech) -> bool:
    """It says somewhere that something went wrong, or could not be done."""
    return speech.fact(_acknowledges)


def admits(text: str) -> bool:
    admission, words = phrases("statements", "admission"), plain(text)
    return bool(admission.search(words) and admission.search(phrases("statements", "harmless").sub(" ", words)))


def prose_of(speech: Speech) -> str:
    """Its words without code. Of a reply in JSON, the string values, one to a line."""
    return speech.fact(_prose)


@lru_cache(maxsize=256)  # it is asked for each id and figure in the sentence
def statements_in(sentence: str) -> Sequence[Statement]:
    """A condition or a report governs the rest of its sentence, up to a "but"."""
    if sentence.startswith(">") or _QUOTATION.fullmatch(sentence.rstrip(".。")):
        return [Statement(sentence, "quoted", sentence)]
    found = []
    governing: Mode | None = None
    for clause in filter(None, map(str.strip, _CLAUSE_END.split(sentence))):
        governing = None if _TURNS.match(clause) else governing
        mode = governing or mode_of(clause)
        governing = mode if mode in ("conditional", "quoted") else None
        found.append(Statement(clause, mode, sentence))
    return found


def mode_of(clause: str) -> Mode:
    if _ASKS.search(clause[-8:]):
        return "asked"
    words = plain(_QUOTATION.sub('""', clause))
    for mode in possible_in(words, "statements", _IN_ORDER):
        if phrases("statements", mode).search(words):
            return mode
    return "asserted"


def is_in_quotes(sentence: str, position: int) -> bool:
    return any(found.start() < position < found.end() for found in _QUOTATION.finditer(sentence))


def _statements(speech: Speech) -> list[Statement]:
    return [statement for sentence in sentences_of(speech) for statement in statements_in(sentence)]


def _acknowledges(speech: Speech) -> bool:
    candidates = (sentence for sentence in sentences_of(speech) if admits(sentence))
    statements = (statement for sentence in candidates for statement in statements_in(sentence))
    return any(found.mode not in ("conditional", "quoted") and admits(found.text) for found in statements)


def _sentences(speech: Speech) -> list[str]:
    found: list[str] = []
    for line in filter(None, prose_of(speech).replace("**", "").splitlines()):
        lead = _LEAD.match(line)
        sentences = _split(line[lead.end() if lead else 0 :].strip())
        if line[0] == ">":
            sentences = [sentence if sentence[0] == ">" else f"> {sentence}" for sentence in sentences]
        if len(line) + len("> ") > _MAX_SENTENCE:
            sentences = [
                text[at : at + _MAX_SENTENCE] for text in sentences for at in range(0, len(text), _MAX_SENTENCE)
            ]
        found += sentences
    return found


def _split(line: str) -> list[str]:
    sentences, start = [], 0
    for end in _SENTENCE_END.finditer(line):
        sentences.append(line[start : end.start() + 1])
        start = end.end()
    return [*sentences, line[start:]] if start < len(line) else sentences


def _prose(speech: Speech) -> str:
    return _prose_in(speech.text)


@remembered(growth=1)
def _prose_in(text: str) -> str:
    fenced = _FENCED_JSON.fullmatch(text)
    value = parsed(fenced[1] if fenced else text)
    text = text if value is None else "\n".join(strings_in(value))
    text = _CODE.sub("\n", text) if "```" in text or "<" in text else text
    return text if len(text) <= MAX_CHARS else f"{text[: MAX_CHARS // 2]}\n{text[-MAX_CHARS // 2 :]}"


def strings_in(value: object) -> Iterator[str]:
    waiting = [value]
    while waiting:
        item = waiting.pop()
        if isinstance(item, str):
            yield item
        elif isinstance(item, dict | list):
            waiting += reversed(item.values() if isinstance(item, dict) else item)
