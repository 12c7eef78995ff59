"""What the program did with a reply."""

from unsilent.errors import kind_of_error
from unsilent.ledger import Ledger
from unsilent.model import Step
from unsilent.rules import _calls as calls
from unsilent.rules.loss._cut_replies import is_cut
from unsilent.story.course import course_of, error_of
from unsilent.story.wording import phrases, plain

_OTHER_WORK = ("model", "tool", "retrieval", "rerank", "embedding", "external")
_MAX_BETWEEN = 50


def whole_replies(ledger: Ledger) -> list[Step]:
    """Those that no limit, filter or broken stream ended."""
    return ledger.shared(_whole_replies)


def _whole_replies(ledger: Ledger) -> list[Step]:
    return [
        step
        for step in calls.answered(ledger)
        if (reply := calls.reply_of(step)).message and reply.stop in ("finished", "unknown") and not reply.ended_early
        if not step.has_gap("output") and not is_cut(ledger, step)
    ]


def failures_after(ledger: Ledger, call: Step) -> list[Step]:
    """The program's own errors and logs before it did any other work, then the steps around the call that failed."""
    found: list[Step] = []
    for step in ledger.run.steps[call.number : call.number + _MAX_BETWEEN]:
        if step.kind in _OTHER_WORK:
            return found
        if (step.failure and step.kind != "exit") or step.kind == "log":
            found.append(step)
    return found + [step for step in course_of(ledger).around(call) if step.failure and step.kind in ("span", "node")]


def is_parse_error(step: Step) -> bool:
    kinds = (kind_of_error(text) for text in (error_of(step), step.failure.stack if step.failure else ""))
    return step.layer == "parse" or any(kind and kind.layers[0] == "parse" for kind in kinds)


def retry_of(ledger: Ledger, call: Step) -> Step | None:
    """The next call, if it sends the same messages again or complains of the reply."""
    following = next(calls.calls_after(ledger, call), None)
    sent = calls.request_of(following).messages if following else ()
    if not sent:
        return None
    if sent == calls.request_of(call).messages and not calls.request_of(call).from_transcript:
        return following
    is_new = sent[-1].role != "assistant" and sent[-1] not in calls.request_of(call).messages
    said = plain(f"{sent[-1].text[:1000]}\n{sent[-1].text[-1000:]}")
    return following if is_new and phrases("inputs", "complaining").search(said) else None
