"""The reply was cut in the middle of a tool call.

## What it finds

A reply that reached a limit while the model was writing a tool call. Some SDKs and servers repair the arguments, so the
tool runs with a shorter list or a missing argument, and the error that follows points elsewhere.

Some versions of vLLM report such a cut as `tool_calls`. The rule then goes by a reply exactly as long as its cap.

## Severity

Error when the call was not made again. Warning when the tool was run with the cut arguments and the model later made
a whole call to it, or when nothing but the reply's length shows the cut. Note when the call was not run and a retry
finished.

## What to do

Raise the cap, or let the tool take its input in parts. Do not run a tool call from a cut reply.
"""

from collections.abc import Iterator

from unsilent.ledger import Ledger
from unsilent.model import Finding, ToolCall
from unsilent.protocols.values import as_dict
from unsilent.rules import _calls as calls
from unsilent.rules.loss._aftermath import Aftermath, by_cause, recovery, reply_finding
from unsilent.rules.loss._cut_replies import CutReply, cut_replies, is_broken, is_cut
from unsilent.rules.tool._schemas import required_by
from unsilent.text.jsontext import parsed
from unsilent.text.phrasing import listed


def check(ledger: Ledger) -> Iterator[Finding]:
    for cut, after, steps in by_cause([(cut, _aftermath(ledger, cut)) for cut in cut_replies(ledger, "tool_call")]):
        what = f"the call to {cut.message.tool_calls[-1].name}" if cut.message.tool_calls else "a tool call"
        damage = _damage(cut)
        message = f"{what} was {'cut' if cut.announced or damage else 'probably cut'} while it was being written"
        help = f"{cut.remedy()}; let the tool take its input in parts, and do not run a call from a cut reply"
        yield reply_finding(ledger, cut, after, steps, message=message, help=help, detail=damage)


def _aftermath(ledger: Ledger, cut: CutReply) -> Aftermath:
    if mended := recovery(ledger, cut):
        return mended
    proven = cut.announced or bool(_damage(cut))
    if not cut.message.tool_calls:
        return Aftermath("error" if proven else "warning")
    call = cut.message.tool_calls[-1]
    later = [step for step in calls.calls_after(ledger, cut.step) if step.thread == cut.step.thread]
    added = calls.request_of(later[0]).messages[-len(cut.message.tool_calls) - 1 :] if later else ()
    was_run = any(message.role == "tool" and message.call_id in (call.id, None) for message in added)
    remark = "; the call was passed on to the tool" if was_run else ""
    for step in later:
        said = calls.reply_of(step).message
        if said and any(again.name == call.name for again in said.tool_calls) and not is_cut(ledger, step):
            return Aftermath("warning" if was_run else "note", f"{remark}; step {step.number} made a whole call to it")
    return Aftermath("error" if proven else "warning", remark)


def _damage(cut: CutReply) -> str:
    if not cut.message.tool_calls or cut.step.has_gap("output"):
        return ""
    call = cut.message.tool_calls[-1]
    if is_broken(call):
        return "; the arguments are not whole JSON"
    absent = _absent_arguments(cut, call)
    return f"; the arguments lack {listed(absent)}, which the tool requires" if absent else ""


def _absent_arguments(cut: CutReply, call: ToolCall) -> list[str]:
    definition = next((tool.definition for tool in calls.request_of(cut.step).tools if tool.name == call.name), "")
    given = as_dict(parsed(call.arguments))
    return [name for name in required_by(definition) if name not in given]
