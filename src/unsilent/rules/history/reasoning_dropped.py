"""The model's reasoning, or its signature, was not sent back within a tool loop.

## What it finds

A reply came with tool calls and with reasoning, and the request with their results has the calls alone. That covers
`reasoning_content`, Anthropic's thinking blocks, Gemini's `thoughtSignature` and the reasoning items of the Responses
API. It needs the bodies of the requests. Reasoning may be left out of finished turns.

## Severity

Error when the server refused the request, or a note if a later one for the same question went through. Warning when
it was accepted by an API that asks for them: DeepSeek's, Anthropic's with thinking on, and Gemini's from version 3.
Otherwise a note.

## What to do

Append the model's message to the history exactly as it came. Look for code that rebuilds it from its text and calls,
and for a store or a proxy that drops fields which it does not know.
"""

from collections.abc import Iterator
from itertools import pairwise

from msgspec import Struct

from unsilent.ledger import Ledger
from unsilent.ledger.reconcile.servers import LOCAL_SERVERS
from unsilent.model import Finding, Step
from unsilent.protocols.values import dig
from unsilent.rules._calls import point_at, request_of
from unsilent.rules.history._verdicts import is_verbatim, is_whole, verdict_on, was_refused
from unsilent.story.course import kind_name
from unsilent.text.patterns import compiled
from unsilent.text.phrasing import head
from unsilent.threads import path_of, reply_of

_COMPLAINT = "reasoning-not-resent"
_HELP = "append the model's message to the history exactly as it came; do not rebuild it from its text and calls"
_FIELDS = {
    "anthropic": "thinking block",
    "bedrock": "`reasoningContent` block",
    "cohere": "thinking block",
    "ollama": "`thinking`",
    "openai-responses": "reasoning item",
}
_NEEDS_SIGNATURES = compiled(r"gemini-(?:[3-9]|\d\d)")
_QUOTED_CHARS = 40


class _Drop(Struct, frozen=True):
    asked_at: Step
    position: int
    what: str


def check(ledger: Ledger) -> Iterator[Finding]:
    drops = {call: drop for asked_at, call in _rounds(ledger) if (drop := _drop(asked_at, call))}
    calls = [call for call in ledger.run.calls if call in drops or kind_name(call) == _COMPLAINT]
    if not calls:
        return
    refused = [call for call in calls if was_refused(call, [_COMPLAINT], or_vaguely=_is_needed(call))]
    verdict = verdict_on(ledger, calls, refused)
    call, drop = verdict.call, drops.get(verdict.call)
    is_harmless = verdict.severity == "warning" and not (refused or _is_needed(call))
    message, cause = "the model's reasoning was not sent back as it came", "it is missing from the history, or changed"
    evidence, tool = verdict.evidence, None
    if drop:
        wish = request_of(call).messages[drop.position].tool_calls[0]
        message, tool = f"the call to {wish.name} was sent back without its {drop.what}", wish.name
        cause = f"the reply of step {drop.asked_at.number} had it, and the tool loop is not over"
        evidence = (point_at(call, path_of(call, drop.position), head(f"{tool}({wish.arguments})")), *evidence)
    yield Finding(
        severity="note" if is_harmless else verdict.severity,
        layer="orchestration",
        step=call.number,
        line=call.line,
        message=message,
        cause=cause + verdict.words,
        help=_HELP,
        tool=tool,
        evidence=evidence,
    )


def _rounds(ledger: Ledger) -> Iterator[tuple[Step, Step]]:
    """Each request, with the last one of its thread that was answered."""
    for thread in ledger.threads:
        answered = None
        for previous, call in pairwise(thread.calls):
            answered = previous if reply_of(previous) and not previous.failure else answered
            if answered and is_whole(call) and is_verbatim(call) and not request_of(call).server_history:
                yield answered, call


def _drop(asked_at: Step, call: Step) -> _Drop | None:
    request, reply, is_signed = request_of(call), reply_of(asked_at), bool(asked_at.reply and asked_at.reply.signed)
    if not (reply and reply.tool_calls and (is_signed or reply.reasoning.strip())) or request.signed:
        return None
    messages = request.messages
    position = next((i for i in reversed(range(len(messages))) if messages[i].role == "assistant"), len(messages))
    if (
        not any(message.role == "tool" for message in messages[position:])
        or request.model != request_of(asked_at).model
    ):
        return None
    resent = messages[position]
    if not resent.tool_calls or resent.tool_calls[-1].name not in [wish.name for wish in reply.tool_calls]:
        return None
    if is_signed and "__thought__" not in (resent.tool_calls[0].id or ""):  # LiteLLM carries it in the id
        is_gemini = call.endpoint.protocol == "gemini" or "gemini" in request.model
        what = "signature" if resent.reasoning else _FIELDS.get(call.endpoint.protocol, "signature")
        return _Drop(asked_at, position, "`thoughtSignature`" if is_gemini else what)
    is_kept = resent.reasoning or reply.reasoning.strip()[:_QUOTED_CHARS] in resent.text
    if is_kept or call.endpoint.protocol == "gemini":  # its thoughts are summaries, and need not go back
        return None
    return _Drop(asked_at, position, _FIELDS.get(call.endpoint.protocol, "`reasoning_content`"))


def _is_needed(call: Step) -> bool:
    request, server = request_of(call), call.endpoint.server
    model = request.model.lower()
    if server in LOCAL_SERVERS:
        return False
    if call.endpoint.protocol == "anthropic":
        return dig(dict(request.params), "thinking.type") not in (None, "disabled")
    if call.endpoint.protocol == "gemini":
        return _NEEDS_SIGNATURES.search(model) is not None
    return server == "deepseek" or (not server and model.startswith("deepseek"))
