"""What rules of every family ask of model calls."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from itertools import islice
from typing import TypeVar

from unsilent.ledger import Ledger
from unsilent.ledger.reconcile.counting import characters
from unsilent.ledger.reconcile.servers import is_local
from unsilent.model import Evidence, Limit, Message, Reply, Request, Step
from unsilent.text.phrasing import counted, head
from unsilent.threads import path_of

T = TypeVar("T")
NEAR = 0.8
"""A request or reply that takes this share of a limit is near it."""
LARGEST_TALLIED_CHARS = 8_000_000
"""Naming the records of a request that no window could hold is not worth the wait."""
RECOVERY_CALLS = 8
"""How many calls later a retry may come."""


def is_from_node(call: Step) -> bool:
    return call.site.rpartition(":")[0].endswith((".js", ".mjs", ".cjs", ".ts", ".mts"))


def request_of(step: Step) -> Request:
    return step.request or Request()


def reply_of(step: Step) -> Reply:
    return step.reply or Reply()


def answered(ledger: Ledger) -> list[Step]:
    return ledger.shared(_answered)


def _answered(ledger: Ledger) -> list[Step]:
    return [step for step in ledger.run.calls if step.reply and not step.failure]


def was_given_up(step: Step) -> bool:
    """The program did not read the reply to its end. A gap says so, and no setting would have recorded more."""
    return step.outcome not in (None, "cut") and step.has_gap("output")


def ended_early(step: Step) -> bool:
    """The stream just ends, and neither the program nor the recording is why."""
    return reply_of(step).ended_early and step.outcome in (None, "cut") and not step.has_gap("output")


def calls_after(ledger: Ledger, step: Step) -> Iterator[Step]:
    """The next few model calls of the run."""
    steps = ledger.run.steps
    later = (steps[index] for index in range(step.number, len(steps)) if steps[index].kind == "model")
    return islice(later, RECOVERY_CALLS)


def last_user_message(step: Step) -> Message | None:
    return next((message for message in reversed(request_of(step).messages) if message.role == "user"), None)


def too_large_to_tally(step: Step) -> bool:
    return characters(request_of(step)) > LARGEST_TALLIED_CHARS


def grouped(items: Iterable[T], key: Callable[[T], Hashable]) -> list[list[T]]:
    """One cause, one finding: items with the same key, in order of first appearance."""
    groups: dict[Hashable, list[T]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return list(groups.values())


def recurrence(steps: Sequence[Step]) -> str:
    if len(steps) < 2:
        return ""
    return f"; this happens in {counted(len(steps), 'call')}, from step {steps[0].number} to step {steps[-1].number}"


def point_at(step: Step, path: str, excerpt: str) -> Evidence:
    return Evidence(step=step.number, line=step.line, path=path, excerpt=excerpt)


def message_evidence(step: Step, index: int) -> Evidence:
    return point_at(step, path_of(step, index), head(request_of(step).messages[index].text))


def input_evidence(step: Step, reported: int) -> Evidence:
    return point_at(step, "usage", counted(reported, "input token"))


def named(window: Limit) -> str:
    return f"{window.value:,} tokens ({window.setting})"


def window_remedy(step: Step, needed: int) -> str:
    """How to get a window that holds `needed` tokens, with a margin, on this endpoint."""
    size = 1 << max(int(needed / NEAR) - 1, 1023).bit_length()
    endpoint = step.endpoint
    if endpoint.server == "ollama" and endpoint.protocol == "ollama":
        return f"set options.num_ctx to {size}, if the model was trained for that many"
    if endpoint.server == "ollama":
        in_server = f"set OLLAMA_CONTEXT_LENGTH={size} on the server, or `PARAMETER num_ctx {size}` in a Modelfile"
        return in_server if endpoint.protocol else f"pass num_ctx={size} to Ollama's own API; for /v1, {in_server}"
    if endpoint.server == "llama.cpp":
        return f"start llama-server with -c {size} for each slot (-np divides the window among the slots)"
    if endpoint.server == "vllm":
        return f"start vLLM with --max-model-len {size}, if the model allows it"
    if is_local(step):
        return f"raise the server's context window to {size} tokens, or send less in one request"
    return "send less in one request (`unsilent budget` says how much fits), or use a model with a larger window"


def character_guard(step: Step, tokens: int, limit: int) -> str:
    """Why a length check in the program may have passed a request that does not fit."""
    chars = characters(request_of(step))
    if not 0 < chars / 4 <= limit < tokens:
        return ""
    return (
        f"; its {chars:,} characters make only {chars // 4:,} tokens at 4 characters a token, so a guard that counts "
        "characters or 4 characters a token, such as LangChain's count_tokens_approximately, lets it through"
    )
