"""Pair the tool calls of each request with their results, as the API would."""

from collections.abc import Iterator, Sequence
from typing import Literal

from msgspec import Struct

from unsilent.ledger import Ledger
from unsilent.model import Message, Step, ToolCall
from unsilent.rules._calls import request_of
from unsilent.rules.history._verdicts import is_verbatim, is_whole, was_refused
from unsilent.text.folding import fold_cached
from unsilent.text.patterns import compiled
from unsilent.threads import reply_of

COMPLAINTS = ("result-without-call", "call-without-result")
_CALL_IN_WORDS = compiled(r"[{<]|```|\w\(|Action")


class Break(Struct, frozen=True):
    kind: Literal["orphan", "other id", "apart", "twice", "unanswered"]
    call: Step
    position: int
    """Of the result; or of the message with the call, which is -1 if the server holds it."""
    wish: ToolCall | None = None


def breaks_of(ledger: Ledger) -> list[Break]:
    return ledger.shared(_breaks)


def askers_of(ledger: Ledger) -> dict[str, tuple[Step, ToolCall]]:
    """For each call id, the first reply that gave it."""
    return ledger.shared(_askers)


def _askers(ledger: Ledger) -> dict[str, tuple[Step, ToolCall]]:
    replies = [(call, reply) for call in reversed(ledger.run.calls) if (reply := reply_of(call))]
    return {wish.id: (call, wish) for call, reply in replies for wish in reply.tool_calls if wish.id}


def _breaks(ledger: Ledger) -> list[Break]:
    by_reply = {call.reply.id: call for call in ledger.run.calls if call.reply and call.reply.id}
    found: list[Break] = []
    for thread in ledger.threads:
        sound: tuple[Message, ...] = ()
        for call in filter(is_whole, thread.calls):
            request = request_of(call)
            continued = by_reply.get(request.previous_reply or "")
            held = reply_of(continued) if continued and not continued.gaps else None
            is_grown = not request.server_history and request.messages[: len(sound)] == sound
            raw = list(_pair(call, len(sound) if is_grown and not call.failure else 0, held))
            sound = () if raw else request.messages
            if raw:
                raw = [_with_reused_id(ledger, each) if each.kind == "twice" else each for each in raw]
                refused = was_refused(call, COMPLAINTS, or_vaguely=is_verbatim(call))
                found += [each for each in raw if _is_real(ledger, each, refused, held is not None)]
    return sorted(found, key=lambda each: each.call.number)


def _pair(call: Step, start: int, held: Message | None) -> Iterator[Break]:
    messages = request_of(call).messages
    waiting = [(-1, wish) for wish in held.tool_calls] if held else []
    strays: list[int] = []
    overdue: dict[str | None, Break] = {}
    unanswered: list[Break] = []
    answered: set[str | None] = set()
    for position in range(start, len(messages) + 1):
        message = messages[position] if position < len(messages) else Message("user")
        if message.role == "tool":
            if (index := _answered_by(message, waiting)) is not None:
                answered.add(waiting.pop(index)[1].id)
            elif message.call_id and (late := overdue.pop(message.call_id, None)):
                unanswered.remove(late)
                yield Break("apart", call, position, late.wish)
            elif message.call_id and message.call_id in answered:
                yield Break("twice", call, position)
            else:
                strays.append(position)
            continue
        # Parallel calls may stand in a message each, and `instructions` come before all that is new.
        is_same_turn = message.role == "assistant" and position and messages[position - 1].role == "assistant"
        if (waiting or strays) and not is_same_turn and not (position == 0 and message.role == "system"):
            for stray in strays:
                yield Break("other id", call, stray, waiting.pop(0)[1]) if waiting else Break("orphan", call, stray)
            closed = [Break("unanswered", call, at, wish) for at, wish in waiting]
            overdue.update((each.wish.id, each) for each in closed if each.wish)
            unanswered += closed
            waiting, strays = [], []
        if message.tool_calls:
            waiting += [(position, wish) for wish in message.tool_calls]
    yield from unanswered


def _with_reused_id(ledger: Ledger, found: Break) -> Break:
    """Some servers give many calls one id, so a second result may belong to a call that the request lacks."""
    messages = request_of(found.call).messages
    call_id = messages[found.position].call_id
    replies = filter(None, (reply_of(call) for call in ledger.run.steps[: found.call.number - 1]))
    made, resent = (
        {(wish.name, fold_cached(wish.arguments)) for m in group for wish in m.tool_calls if wish.id == call_id}
        for group in (replies, messages)
    )
    return Break("orphan", found.call, found.position) if len(made) > len(resent) else found


def _answered_by(result: Message, waiting: Sequence[tuple[int, ToolCall]]) -> int | None:
    """By id; where either side has none, by name and then by order."""
    loose = []
    for index, (_, wish) in enumerate(waiting):
        if not (wish.id and result.call_id):
            loose.append((wish.name != result.tool, index))
        elif wish.id == result.call_id:
            return index
    return min(loose)[1] if loose else None


def _is_real(ledger: Ledger, found: Break, refused: bool, knows_the_server: bool) -> bool:
    if refused:
        is_unseen = request_of(found.call).server_history and not knows_the_server
        return not is_unseen or was_refused(found.call, COMPLAINTS, or_vaguely=False)
    if found.kind in ("apart", "twice"):
        return False  # the model has both halves, and some APIs allow it
    if found.kind == "unanswered":
        return is_verbatim(found.call) and found.wish is not None and not _is_the_servers(found.wish)
    if request_of(found.call).server_history:
        return False  # the server would have refused it, had it not held the call
    if found.kind == "other id":
        return is_verbatim(found.call)
    messages = request_of(found.call).messages
    result = messages[found.position]
    before = next((messages[i] for i in reversed(range(found.position)) if messages[i].role != "tool"), None)
    was_asked = result.call_id in askers_of(ledger)
    if before and before.role == "assistant":
        is_in_words = not was_asked and _CALL_IN_WORDS.search(before.text)
        is_one_more_part = before.tool_calls and not result.call_id
        return is_verbatim(found.call) and (was_asked or not (is_in_words or before.attachments or is_one_more_part))
    if not is_verbatim(found.call):
        return was_asked and not any(message.role == "assistant" for message in messages[: found.position])
    # With no id and no call, it is context that the program chose to send in a tool's role.
    return bool(result.call_id) or any(_made_calls(call) for call in ledger.run.steps[: found.call.number - 1])


def _made_calls(step: Step) -> bool:
    return bool((reply := reply_of(step)) and reply.tool_calls)


def _is_the_servers(wish: ToolCall) -> bool:
    """A built-in tool, whose result has a shape of its own or is never sent."""
    is_built_in = wish.name.endswith("_call") or wish.name.startswith("$")
    return is_built_in or (wish.id or "").startswith(("srvtoolu_", "mcptoolu_"))
