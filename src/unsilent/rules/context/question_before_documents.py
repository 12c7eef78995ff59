"""The question stands before 20,000 tokens or more of documents, and is not repeated after them.

## What it finds

A turn of the user's that opens with a question or an order and goes on with that much pasted text, in one message or
several. Tool results are not counted: they follow the question by their nature.

## Severity

Note, once for a run. Whether the order matters depends on the model.

## What to do

Put the documents first and the question last, or repeat it there: see `unsilent.context`. That also lets a prompt
cache serve the documents for the next question.
"""

import re
from collections.abc import Iterator

from unsilent.ledger import Ledger
from unsilent.ledger.tasks import Arrival
from unsilent.model import Finding
from unsilent.rules._calls import point_at
from unsilent.text.folding import fold
from unsilent.text.patterns import compiled
from unsilent.text.phrasing import counted, head, tail
from unsilent.text.tokens import estimate_tokens
from unsilent.threads import messages_of

MIN_TOKENS = 20_000
_END_CHARS = 600
_SENTENCE_END = compiled(r"(?<=[.!?])\s+|(?<=[。！？])|\n")
_ASKING = compiled(
    r"(?i)[?？]\W{0,3}$|^\W{0,4}(?:question|query|task|问题|提问)\W{0,2}[:：>]|^(?:请|帮我|总结|概括|列出|找出|根据)"
    r"|^(?:please|summari[sz]e|list|find|extract|compare|explain|answer|translate|review|analy[sz]e|tell me|identify)\b"
)
_POINTS_UP = compiled(r"(?i)\b(?:above|based on|remember)\b|以上|上述|上面")
_DOCUMENTS_OPEN = compiled(r"(?i)<doc|<context|```|^#|^(?:documents?|context|文档|资料)\W{0,2}[:：\d]", re.MULTILINE)


def check(ledger: Ledger) -> Iterator[Finding]:
    found = [
        buried for task in ledger.tasks if (buried := _buried([a for a in task.arrivals if a.call is task.calls[0]]))
    ]
    if not found:
        return
    tokens, question, arrival, ending = max(found, key=lambda buried: buried[0])
    call, others = arrival.call, f"; so do {counted(len(found) - 1, 'other turn')}" * (len(found) > 1)
    yield Finding(
        severity="note",
        layer="orchestration",
        step=call.number,
        line=call.line,
        message=f"the question stands before about {round(tokens, -3):,} tokens of documents",
        cause=f'"{head(question)}" comes first, and the prompt ends with "{tail(ending, 40)}"{others}',
        help="put the documents first and the question last",
        evidence=(point_at(call, arrival.path, head(question, 160)),),
    )


def _buried(arrivals: list[Arrival]) -> tuple[int, str, Arrival, str] | None:
    if not arrivals or any(arrival.is_result for arrival in arrivals):
        return None
    first, messages = arrivals[0], messages_of(arrivals[0].call)
    start = next((at for at in reversed(range(len(messages))) if messages[at] is first.message), len(messages))
    texts = [message.text for message in messages[start:]]
    if sum(map(len, texts)) < MIN_TOKENS // 2:
        return None
    opening, ending = _DOCUMENTS_OPEN.split(texts[0][:_END_CHARS])[0], texts[-1].rstrip()[-_END_CHARS:]
    asking = [sentence for sentence in _sentences(opening)[:4] if _ASKING.search(sentence)]
    if not asking or fold(asking[-1]) in fold(ending):
        return None
    if any(_ASKING.search(sentence) or _POINTS_UP.search(sentence) for sentence in _sentences(ending)[-3:]):
        return None
    tokens = sum(map(estimate_tokens, texts))
    return (tokens, asking[-1], first, ending) if tokens >= MIN_TOKENS else None


def _sentences(text: str) -> list[str]:
    return [sentence for sentence in map(str.strip, _SENTENCE_END.split(text)) if sentence]
