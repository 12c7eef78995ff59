"""Replies that came with status 200 and are no answer, and whether the program asked again."""

from collections.abc import Callable, Iterable, Iterator

from unsilent.ledger import Ledger
from unsilent.model import Finding, Layer, Severity, Step
from unsilent.rules import _calls as calls
from unsilent.rules.loss._aftermath import link_between
from unsilent.rules.provider._requests import MAX_CITED
from unsilent.story.building import without_thinking
from unsilent.threads import messages_of, reply_of


def words_of(step: Step) -> str:
    reply = reply_of(step)
    return without_thinking(reply.text)[0] if reply else ""


def has_content(step: Step) -> bool:
    reply = reply_of(step)
    return reply is not None and bool(reply.tool_calls or reply.attachments or words_of(step))


def findings(
    ledger: Ledger,
    steps: Iterable[Step],
    severity: Severity,
    describe: Callable[[Step], tuple[str, str, str]],
    help: str,
    layer: Layer = "model",
) -> Iterator[Finding]:
    """One for those that were asked again, and one for the rest. `describe` gives a message, a cause and an excerpt."""
    mended = [(step, _mended_by(ledger, step)) for step in steps]
    for group in calls.grouped(mended, lambda pair: pair[1] is None):
        step, later = group[0]
        message, cause, _ = describe(step)
        cause += f"; step {later.number} asked again and was answered" if later else _use_of(ledger, step)
        yield Finding(
            severity="note" if later else severity,
            layer=layer,
            step=step.number,
            line=step.line,
            message=message,
            cause=cause + calls.recurrence([each for each, _ in group]),
            help="" if later else help,
            evidence=tuple(calls.point_at(each, "error", describe(each)[2]) for each, _ in group[:MAX_CITED]),
        )


def _mended_by(ledger: Ledger, step: Step) -> Step | None:
    """A retry, a continuation, or the same turn taken up again. The user's next question is none of these."""
    question = calls.last_user_message(step)
    for later in calls.calls_after(ledger, step):
        reply = later.reply
        if not reply or later.failure or reply.ended_early or reply.stop in ("blocked", "failed"):
            continue
        same_turn = question is not None and calls.last_user_message(later) == question
        # After a reply with no content, only the program has a reason to go on.
        is_nudged = later.thread == step.thread and not has_content(step)
        if has_content(later) and (link_between(step, later) or is_nudged or (same_turn and not _kept(step, later))):
            return later
    return None


def _kept(step: Step, later: Step) -> bool:
    reply = reply_of(step)
    ending = words_of(step)[-60:]
    return any(
        message.role == "assistant"
        and (
            (ending and ending in message.text)
            or (reply and reply.tool_calls and message.tool_calls == reply.tool_calls)
        )
        for message in messages_of(later)[-8:]
    )


def _use_of(ledger: Ledger, step: Step) -> str:
    if keeper := next((later for later in calls.calls_after(ledger, step) if _kept(step, later)), None):
        return f"; step {keeper.number} has it in its history as a finished reply"
    return "; no later call made up for it"
