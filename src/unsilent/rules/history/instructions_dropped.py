"""A conversation went on without the instructions that it began with.

## What it finds

A request of the Responses API that continues with `previous_response_id` and does not resend `instructions`, which the
server does not carry over. Also a system prompt that later requests of the same agent lack, because a window of the
last messages left it out or it was sent with the first turn only.

New instructions, a handoff, another model or other tools, and a side call such as one for a title are no fault. Where
the trim took the question too, `history-trimmed` reports it.

## Severity

Warning.

## What to do

Send `instructions` with every request of a chain, or put them in `input` as a developer message. Keep the system
prompt apart from the history that is trimmed.
"""

from collections.abc import Iterator
from itertools import pairwise

from unsilent.ledger import Ledger, Thread
from unsilent.model import Finding, Message, Step
from unsilent.rules._calls import last_user_message, point_at, recurrence, request_of
from unsilent.rules.history._verdicts import is_verbatim, is_whole
from unsilent.rules.history._windows import talk_in, window_words
from unsilent.text.patterns import compiled
from unsilent.text.phrasing import head
from unsilent.threads import handoff_in

_SIDE_JOB = compiled(
    r"(?i)\b(?:title|tags|follow-up questions|summari[sz]e|summary|(?:this|the|above) (?:chat|conversation))\b"
    r"|标题|[这本]段对话|(?:以上|上述|上面的?)对话|总结|摘要"
)
_QUOTED_CHARS = 60


def check(ledger: Ledger) -> Iterator[Finding]:
    for thread in ledger.threads:
        calls = [call for call in thread.calls if is_whole(call) and is_verbatim(call) and not call.failure]
        for index, (before, call) in enumerate(pairwise(calls), 1):
            prompt = _prompt_of(before)
            if prompt and not _has_instructions(call, prompt) and _is_same_agent(before, call):
                lacking = [later for later in calls[index:] if not _has_instructions(later, prompt)]
                if explained := _explained(ledger, thread, before, call, is_lasting=len(lacking) == len(calls) - index):
                    yield _finding(lacking, prompt, *explained)
                    break


def _prompt_of(call: Step) -> Message | None:
    return next((m for m in request_of(call).messages[:1] if m.role == "system" and m.text.strip()), None)


def _has_instructions(call: Step, prompt: Message) -> bool:
    request, start = request_of(call), prompt.text.strip()[:_QUOTED_CHARS]
    is_stored = any(request.params.get(name) for name in ("prompt", "cachedContent", "cached_content"))
    return is_stored or any(message.role == "system" or start in message.text for message in request.messages)


def _is_same_agent(before: Step, call: Step) -> bool:
    old, new = request_of(before), request_of(call)
    # A program that forgets the instructions in a chain often forgets the tools too.
    has_same_tools = old.tools == new.tools or bool(new.previous_reply and not new.tools)
    question = last_user_message(call)
    is_new_question = question is not None and question != last_user_message(before)
    is_side_call = question and is_new_question and not new.tools and _SIDE_JOB.search(question.text[:300])
    return has_same_tools and old.model == new.model and not handoff_in(before) and not is_side_call


def _explained(ledger: Ledger, thread: Thread, before: Step, call: Step, is_lasting: bool) -> tuple[str, str] | None:
    request = request_of(call)
    if request.server_history:
        if request_of(before).paths[0] != "instructions" or not request.previous_reply:
            return None
        cause = f"step {before.number} sent `instructions`, and `previous_response_id` does not carry them over"
        return cause, "send `instructions` with every request of the chain"
    trims = (found for found in ledger.departures.values() if found and found.thread is thread)
    if not is_lasting or any(found.system_went for found in trims):
        return None
    talk = talk_in(call)
    has_slid = talk_in(before)[:1] != talk[:1]
    if call is thread.calls[-1] and not (request.tools or has_slid):
        return None  # one last request about the whole conversation is a side call, whatever its words
    if has_slid:
        cause = f"{window_words(ledger, call, len(talk))}, and the system prompt counts as one"
    else:
        cause = f"step {before.number} had a system prompt; it was not stored with the history, or a trim took it first"
    return cause, "keep the system prompt apart from the history, and put it before the messages of every request"


def _finding(calls: list[Step], prompt: Message, cause: str, help: str) -> Finding:
    call = calls[0]
    path = "instructions" if request_of(call).previous_reply else "messages"
    return Finding(
        severity="warning",
        layer="orchestration",
        step=call.number,
        line=call.line,
        message="the model went on without its instructions",
        missing=f'"{head(prompt.text)}"',
        cause=cause + recurrence(calls),
        help=help,
        evidence=(point_at(call, path, "no instructions and no system prompt"),),
    )
