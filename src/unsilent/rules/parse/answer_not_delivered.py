"""The model's answer was whole, and did not reach the user.

## What it finds

After the last answer of a run: the web request ended with a 5xx status, the client had left, or a step of the `output`
layer failed and was not redone. It also finds a reply that ended normally with all of its words in the reasoning field
and none in its content. A reply that the program could not parse is left to the other rules of this family.

## Severity

Error when the response or the step failed. Warning when the client had left, or when the content is empty. A note
when the client left a streamed answer, since it may have had all of it, or when a later reply had content.

## What to do

Keep the answer before sending it, so that it can be sent again without asking the model. For an answer in the
reasoning field, check that the server's reasoning parser fits the model and its template.
"""

from collections.abc import Iterator

from unsilent.errors import kind_of_error
from unsilent.ledger import Ledger
from unsilent.model import Finding, Severity, Step
from unsilent.rules import _calls as calls
from unsilent.rules.parse._json_replies import bad_replies
from unsilent.rules.parse._markup import call_left_in
from unsilent.rules.parse._sequels import is_parse_error, whole_replies
from unsilent.story.building import without_thinking
from unsilent.story.course import course_of, error_evidence, error_of
from unsilent.text.phrasing import head
from unsilent.threads import reply_of

_KEEP_IT = "keep the answer before sending it, and mend the step that sends it; asking the model again cannot help"


def check(ledger: Ledger) -> Iterator[Finding]:
    whole = whole_replies(ledger)
    if thinking := [step for step in whole if _only_reasoning(step)]:
        yield _in_the_reasoning(ledger, thinking)
    elif whole and whole[-1] is ledger.run.calls[-1]:
        yield from _lost_on_the_way(ledger, whole[-1])


def _only_reasoning(step: Step) -> bool:
    reply = reply_of(step)
    is_bare = reply is not None and not (reply.text.strip() or reply.tool_calls or reply.attachments)
    # A transcript may log the reasoning of a reply apart from the rest.
    is_whole = calls.reply_of(step).stop == "finished" and not calls.request_of(step).from_transcript
    return bool(reply and is_bare and is_whole and reply.reasoning.strip()) and not call_left_in(step)


def _in_the_reasoning(ledger: Ledger, steps: list[Step]) -> Finding:
    step = steps[-1]
    replies = ((call, reply_of(call)) for call in calls.calls_after(ledger, step))
    later = next((call for call, reply in replies if reply and (reply.text.strip() or reply.tool_calls)), None)
    reasoning = reply.reasoning if (reply := reply_of(step)) else ""
    failed = [each for each in ledger.run.steps[step.number :] if each.kind == "exception" and not later]
    return Finding(
        severity="note" if later else "warning",
        layer="output",
        step=step.number,
        line=step.line,
        message="the reply's content is empty, and all that the model wrote is in the reasoning field",
        cause=f"it ended normally, with {len(reasoning):,} characters of reasoning"
        + (f"; step {later.number} had content" if later else "")
        + calls.recurrence(steps),
        help="check that the server's reasoning parser fits the model and its template (--reasoning-parser in vLLM "
        "and SGLang, --reasoning-format in llama.cpp), and treat empty content as an error",
        evidence=(
            calls.point_at(step, "reply", head(reasoning, 160)),
            calls.point_at(step, "error", "no text"),
            *map(error_evidence, failed[:1]),
        ),
    )


def _lost_on_the_way(ledger: Ledger, answer: Step) -> Iterator[Finding]:
    reply, later = reply_of(answer), ledger.run.steps[answer.number :]
    failed = [step for step in later if step.failure or step.outcome == "disconnected"]
    if not failed or reply is None or reply.tool_calls or call_left_in(answer):
        return
    text = without_thinking(reply.text)[0]
    is_unread = any(bad.step is answer and bad.errors for bad in bad_replies(ledger))
    if not text or is_unread or any(_is_another_matter(ledger, step) for step in failed):
        return
    lost = next((step for step in failed if _ends_delivery(ledger, step, later)), None)
    if lost is None:
        return
    severity: Severity = "error"
    what, help = f"{lost.name} failed", _KEEP_IT
    if lost.outcome == "disconnected":
        severity = "note" if calls.request_of(answer).streamed else "warning"
        what, help = "the client had left", "compare the client's and the proxy's time-outs with how long the run took"
    elif lost.kind in ("span", "exception") and (lost.status or 0) >= 500:
        what = f"the web request ended with status {lost.status}"
    yield Finding(
        severity=severity,
        layer="output",
        step=lost.number,
        line=lost.line,
        message=f"the model's answer was whole, but {what}",
        cause=f"step {answer.number} answered with {len(text):,} characters"
        + (f"; then: {head(error_of(lost), 120)}" if lost.failure and lost.outcome != "disconnected" else ""),
        help=help,
        evidence=(
            calls.point_at(answer, "reply", head(text, 160)),
            *(error_evidence(step) for step in failed[:5] if step.failure and step.kind != "exit"),
        ),
    )


def _is_output(ledger: Ledger, step: Step) -> bool:
    return any(each.layer == "output" for each in (step, *course_of(ledger).around(step)))


def _is_another_matter(ledger: Ledger, step: Step) -> bool:
    """A tool, the parser or the machine failed first, and the response only shows it."""
    if _is_output(ledger, step) or step.kind in ("exit", "external"):
        return False
    kind = kind_of_error(error_of(step))
    is_the_machine = kind is not None and kind.name in ("out-of-memory", "killed")
    return step.kind in ("tool", "retrieval") or step.layer is not None or is_the_machine or is_parse_error(step)


def _ends_delivery(ledger: Ledger, step: Step, later: tuple[Step, ...]) -> bool:
    if step.kind == "exception":
        return (step.status or 0) >= 500
    if not _is_output(ledger, step) or any(outer.layer == "output" for outer in course_of(ledger).around(step)):
        return False  # what failed inside such a step counts only if that step failed too
    others = (other for other in later if other.number > step.number and other.layer == "output")
    return not any(not other.failure and not other.outcome and other.parent != step.id for other in others)
