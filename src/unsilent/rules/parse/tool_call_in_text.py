"""The model wrote a tool call, and the server passed it on as text, so nothing ran.

## What it finds

A call to an offered tool in the reply's text, or in its reasoning when there is no text, in the form of Hermes and
Qwen, Qwen3-Coder, DeepSeek, Llama, Mistral, GLM, Kimi or harmony, or as bare JSON. The request must offer tools
natively. A call that the program then ran by itself is left alone. The forms are in `data/call_markup.toml`.

## Severity

Error when the run ended on it. A note when the model later made the call properly, and otherwise a warning.

## What to do

Give the server the parser for the model's form: `--tool-call-parser` in vLLM (with `--enable-auto-tool-choice`) and
SGLang, `--jinja` and a template that knows tools in llama.cpp, and the model's `TEMPLATE` or `PARSER` in Ollama.
"""

from collections.abc import Iterator

from unsilent.ledger import Ledger
from unsilent.model import Finding, Step
from unsilent.rules import _calls as calls
from unsilent.rules.parse._markup import LeftCall, call_left_in
from unsilent.rules.parse._sequels import failures_after, whole_replies
from unsilent.story.course import error_evidence
from unsilent.text.phrasing import head
from unsilent.threads import reply_of


def check(ledger: Ledger) -> Iterator[Finding]:
    found = [(s, left) for s in whole_replies(ledger) if (left := call_left_in(s)) and not _was_run(ledger, s, left)]
    if not found:
        return
    graded = [(step, left, _made_properly(ledger, step, left)) for step, left in found]
    step, left, mended = next((entry for entry in graded if entry[2] is None), graded[0])
    last = found[-1][0]
    is_final = last is ledger.run.calls[-1] and last.request is not None and not last.request.from_transcript
    place = "reasoning" if left.in_reasoning else "text"
    cause = f"the server did not read this form ({left.markup.name}) as a tool call"
    cause += f"; the call at step {mended.number} was made properly" if mended else ""
    yield Finding(
        severity="note" if mended else "error" if is_final else "warning",
        layer="parse",
        step=step.number,
        line=step.line,
        message=f"a call to {left.tool} was left in the reply's {place}, and never ran",
        cause=cause + calls.recurrence([each for each, _ in found]),
        help=_remedy(step, left),
        tool=left.tool,
        evidence=(
            calls.point_at(step, "reply", head(left.excerpt, 160)),
            *[calls.point_at(step, "error", "no text")] * left.in_reasoning,
            *(
                error_evidence(each)
                for each in failures_after(ledger, last)
                if each.failure and each.number > last.number
            ),
        ),
    )


def _was_run(ledger: Ledger, step: Step, left: LeftCall) -> bool:
    following = next((call for call in calls.calls_after(ledger, step) if call.thread == step.thread), None)
    between = ledger.run.steps[step.number : following.number if following else None]
    if any(other.kind == "tool" and other.name == left.tool for other in between):
        return True
    arrivals = (arrival for task in ledger.thread_of(step).tasks for arrival in task.arrivals)
    return any(arrival.call is following and arrival.is_result for arrival in arrivals)


def _made_properly(ledger: Ledger, step: Step, left: LeftCall) -> Step | None:
    replies = ((call, reply_of(call)) for call in calls.calls_after(ledger, step))
    return next((call for call, reply in replies if reply and any(c.name == left.tool for c in reply.tool_calls)), None)


def _remedy(step: Step, left: LeftCall) -> str:
    markup, server = left.markup, step.endpoint.server
    vllm = f"--enable-auto-tool-choice --tool-call-parser {markup.vllm or 'NAME'}"
    remedies = {
        "vllm": f"start vLLM with {vllm}",
        "sglang": f"start SGLang with --tool-call-parser {markup.sglang or 'NAME'}",
        "llama.cpp": "start llama-server with --jinja, and --chat-template-file if the model's template lacks tools",
        "ollama": "check the model's TEMPLATE or PARSER with `ollama show --modelfile`, and update Ollama",
    }
    remedy = (
        remedies.get(server)
        or f"if you host the model, {remedies['vllm']}, {remedies['sglang']}, or llama-server with --jinja"
    )
    remedy += ", where NAME is the parser for this model" * ("NAME" in remedy)
    return remedy + "; check too that the reasoning parser fits the model, or turn thinking off" * left.in_reasoning
