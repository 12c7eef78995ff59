"""The provider says that it cleared or compacted part of the request.

## What it finds

Edits that a provider makes on its side and lists in the response: Anthropic's `clear_tool_uses`, `clear_thinking` and
compaction, and reasoning that a server withheld. The request still holds everything, so a trace viewer shows text that
the model never read.

## Severity

Note, since the program asked for these edits. Warning when the model then answered a question about all the records,
without the tool results or history that went.

## What to do

Raise the edit's trigger, keep more tool uses, or exclude the tool whose results the answer needs.
"""

from collections.abc import Iterator

from unsilent.ledger import Ledger
from unsilent.ledger.tally import Tally, tally
from unsilent.model import ContextEdit, Finding, Loss, Step
from unsilent.rules import _calls as calls
from unsilent.text.phrasing import counted

_REMEDIES = {
    "tool_results": "raise the trigger or `keep` of {}, or list the tool in its `exclude_tools`",
    "compaction": "raise the trigger of {}, or keep the facts that the answer needs outside the history",
    "truncation": "raise the window or send less in one request",
    "reasoning": "",
}


def check(ledger: Ledger) -> Iterator[Finding]:
    # A window that filled up during the reply is `window-full`'s to report.
    answered = [step for step in calls.answered(ledger) if calls.reply_of(step).stop != "window_full"]
    edits = [(step, edit) for step in answered for edit in calls.reply_of(step).edits]
    for group in calls.grouped(edits, lambda pair: (pair[1].kind, pair[1].setting)):
        harmful = [
            (step, edit) for step, edit in group if edit.kind != "reasoning" and _answers_about_all(ledger, step)
        ]
        yield _finding(ledger, *(harmful or group)[-1], list(dict.fromkeys(step for step, _ in group)), bool(harmful))


def _answers_about_all(ledger: Ledger, step: Step) -> bool:
    said = calls.reply_of(step).message
    return said is not None and bool(said.text) and not said.tool_calls and ledger.asks_about_whole(step)


def _cleared_records(step: Step, edit: ContextEdit) -> Tally | None:
    """Providers clear the oldest results first."""
    if edit.kind != "tool_results" or not edit.items:
        return None
    results = [message.text for message in calls.request_of(step).messages if message.role == "tool"]
    return tally(results, results[edit.items :])


def _finding(ledger: Ledger, step: Step, edit: ContextEdit, steps: list[Step], harmful: bool) -> Finding:
    records = _cleared_records(step, edit)
    if records and records.after == records.before:
        records, harmful = None, False
    what = {
        "tool_results": f"cleared {counted(edit.items, 'tool result') if edit.items else 'old tool results'}",
        "reasoning": "removed earlier reasoning",
        "compaction": "replaced the earlier history with a summary",
        "truncation": "dropped part of the prompt",
    }[edit.kind]
    saw = f": the model saw {records.after:,} of {records.before:,} records" if records else ""
    size = f", {counted(edit.tokens, 'token')} in all" if edit.tokens else ""
    return Finding(
        severity="warning" if harmful else "note",
        layer="model",
        step=step.number,
        line=step.line,
        message=f"the provider {what}{saw}",
        missing=records.describe() if records else "",
        cause=f"the response reports the edit {edit.setting}{size}{calls.recurrence(steps)}",
        help=_REMEDIES[edit.kind].format(edit.setting),
        evidence=(calls.point_at(step, "context edits", edit.setting + size),),
        loss=records.loss("window") if records else Loss(kind="window"),
        ledger=(
            ledger.request_stage(step, records=records.before if records else None),
            ledger.read_stage(step, lost_here=True),
            ledger.answer_stage(step),
        ),
    )
