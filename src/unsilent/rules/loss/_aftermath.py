"""What became of a cut reply: meant, mended by a later call, or used as it was."""

from collections.abc import Iterator, Sequence

from msgspec import Struct

from unsilent.ledger import Ledger
from unsilent.ledger.tally import Tally, tally
from unsilent.model import Finding, Loss, Severity, Step
from unsilent.rules import _calls as calls
from unsilent.rules.loss._cut_replies import CutReply, is_cut
from unsilent.text.patterns import compiled
from unsilent.text.phrasing import tail

TINY_CAP = 16
_PROBE = compiled(r"(?i)\W*(?:hi|hey|hello|ping|test\w*|ok|quota|say \w+|你好|测试|)\W*")
_SCORING_FIELDS = ("logprobs", "top_logprobs", "logit_bias", "guided_choice", "n_probs")
_ASKS_FOR_A_LABEL = compiled(
    r"(?i)\b(?:yes|true)\W{0,3}(?:or|/)\W{0,3}(?:no|false)\b|\b(?:one|single|only the|just the)[ -]"
    r"(?:word|letter|label|digit|number|token|category)\b|\bclassif|是或否|是否|一个[字词]|分类"
)
_ASKS_TO_GO_ON = compiled(
    r"(?i)^\W*(?:please )?(?:continue|go on|keep going|carry on|resume)\b|left off|cut (?:off|short)|truncat|incomplete"
    r"|(?:token|length|output) limit|try again|(?:could not|failed to|unable to) parse|invalid json|format error"
    r"|继续|接着|截断|重新"
)


class Aftermath(Struct, frozen=True):
    severity: Severity
    remark: str = ""


def aftermath(ledger: Ledger, cut: CutReply) -> Aftermath:
    if _is_deliberate(cut):
        return Aftermath("note", "; a cap this small looks deliberate, as in a probe or a classifier")
    return recovery(ledger, cut) or Aftermath("error" if cut.announced else "warning")


def _is_deliberate(cut: CutReply) -> bool:
    request = calls.request_of(cut.step)
    if cut.cap is None or cut.cap > TINY_CAP or cut.by_window:
        return False
    asked = [message.text for message in request.messages if message.role in ("system", "user")]
    if cut.cap <= 2 or (asked and _PROBE.fullmatch(asked[-1][:80])):
        return True
    # A classifier whose label never came is a real failure.
    scores = any(request.params.get(field) for field in _SCORING_FIELDS)
    return bool(cut.text.strip()) and (scores or any(map(_ASKS_FOR_A_LABEL.search, asked[:1] + asked[-1:])))


def recovery(ledger: Ledger, cut: CutReply) -> Aftermath | None:
    """A chain of retries or continuations that ends in a whole reply."""
    latest, how = cut.step, ""
    for later in calls.calls_after(ledger, cut.step):
        if link := link_between(latest, later):
            how = how or link
            if later.reply and not later.failure:
                if not is_cut(ledger, later):
                    return Aftermath("note", f"; step {later.number} {how} and finished")
                latest = later
    return None


def link_between(step: Step, later: Step) -> str:
    before, after = calls.request_of(step).messages, calls.request_of(later).messages
    if calls.request_of(later).from_transcript:
        is_nudged = all(message.role != "tool" and _ASKS_TO_GO_ON.search(message.text[:400]) for message in after)
        return "continued it" if is_nudged and calls.request_of(later).previous_reply == step.id else ""
    if not before or not after:
        return ""
    if after == before or (len(after) == len(before) > 1 and after[1:] == before[1:]):
        return "asked again"
    said, added = calls.reply_of(step).message, after[-2:]
    ending = said.text.strip()[-60:] if said else ""
    carries_reply = any(m.role == "assistant" and ending in m.text for m in added) and later.thread == step.thread
    if carries_reply and added[-1].role == "assistant":
        return "continued it"
    follows = carries_reply or after[: len(before)] == before or calls.request_of(later).previous_reply is not None
    nudged = added[-1].role in ("user", "system") and _ASKS_TO_GO_ON.search(added[-1].text[:400])
    return "continued it" if follows and nudged and later.thread == step.thread else ""


def enumerated(step: Step, answer: str) -> Tally | None:
    """The request's records that are whole in `answer`, if it was still going through them when it was cut."""
    sent = [message.text for message in calls.request_of(step).messages]
    whole = tally(sent, [answer]) if answer and not calls.too_large_to_tally(step) else None
    if whole is None or not 2 <= whole.after < whole.before:
        return None
    early = tally(sent, [answer[: len(answer) // 2]])
    return whole if early is None or early.after < whole.after else None


def by_cause(cuts: Sequence[tuple[CutReply, Aftermath]]) -> Iterator[tuple[CutReply, Aftermath, list[Step]]]:
    """The first reply of each cause and outcome, with the steps of all of them."""
    for group in calls.grouped(cuts, lambda pair: (pair[0].cause_key, pair[1].severity)):
        yield *group[0], [cut.step for cut, _ in group]


def reply_finding(
    ledger: Ledger, cut: CutReply, after: Aftermath, steps: list[Step], *, message: str, help: str, detail: str = ""
) -> Finding:
    step, written = cut.step, cut.text + "".join(call.arguments for call in cut.message.tool_calls)
    records = enumerated(step, written) if after.severity != "note" and not step.has_gap("output") else None
    ending = [calls.point_at(step, "reply", tail(written))] if written else []
    return Finding(
        severity=after.severity,
        layer="model",
        step=step.number,
        line=step.line,
        message=message + (f", after {records.after:,} of {records.before:,} records" if records else ""),
        missing=records.describe() if records else "",
        cause=cut.cause() + detail + after.remark + calls.recurrence(steps),
        help=help,
        tool=cut.message.tool_calls[-1].name if cut.message.tool_calls else None,
        evidence=(cut.evidence(), *ending),
        loss=records.loss("output") if records else Loss(kind="output"),
        ledger=(
            ledger.request_stage(step, records=records.before if records else None),
            ledger.read_stage(step),
            ledger.answer_stage(step, records=records.after if records else None, lost_here=True),
        ),
    )
