"""Find the replies that a limit ended, and sort each to the one rule that reports it."""

from typing import Literal

from msgspec import Struct

from unsilent.ledger import Ledger
from unsilent.ledger.reconcile.counting import split_thinking
from unsilent.ledger.reconcile.servers import LOCAL_SERVERS
from unsilent.ledger.reconcile.signs import is_round
from unsilent.model import Evidence, Message, Step, ToolCall
from unsilent.rules import _calls as calls
from unsilent.text.jsontext import parsed
from unsilent.text.phrasing import counted
from unsilent.text.tokens import estimate_tokens

Kind = Literal["tool_call", "window", "reasoning", "text"]

# Reasons that count as a cut, though no token limit caused it.
_OTHER_LIMITS = ("repetition", "max_messages", "reasoning_deadline_exceeded", "continuation")


class CutReply(Struct, frozen=True, kw_only=True):
    step: Step
    kind: Kind
    announced: bool
    """The stop reason says so. Otherwise the reply is exactly as long as its cap."""
    by_window: bool

    @property
    def message(self) -> Message:
        return calls.reply_of(self.step).message or Message("assistant")

    @property
    def text(self) -> str:
        """The answer without any thinking, finished or not."""
        text = split_thinking(self.message)[0]
        return "" if text.lstrip().startswith("<think>") else text

    @property
    def cap(self) -> int | None:
        cap = calls.request_of(self.step).output_cap
        return cap.value if cap and cap.value >= 0 else None

    @property
    def spent(self) -> int | None:
        return calls.reply_of(self.step).usage.output

    @property
    def total(self) -> int | None:
        usage = calls.reply_of(self.step).usage
        return usage.input + usage.output if usage.input and usage.output is not None else None

    @property
    def cause_key(self) -> tuple[str, int | None]:
        return calls.request_of(self.step).model, None if self.by_window else self.cap

    def evidence(self) -> Evidence:
        spent = f" after {counted(self.spent, 'output token')}" if self.spent is not None else ""
        return calls.point_at(self.step, "stop reason", (calls.reply_of(self.step).raw_stop or "none") + spent)

    def cause(self) -> str:
        reply, cap = calls.reply_of(self.step), calls.request_of(self.step).output_cap
        reason = f"the stop reason is {reply.raw_stop}" if reply.raw_stop else "no stop reason was recorded"
        after = f" after {counted(self.spent, 'token')}" if self.spent is not None else ""
        if self.by_window:
            short = f", short of {cap.setting}={cap.value}" if cap and (self.spent or 0) < cap.value else ""
            total = f"; prompt and reply together take {self.total:,} tokens" if self.total else ""
            return f"{reason}{after}{short}{total}"
        if (reply.raw_stop or "").lower() in _OTHER_LIMITS:
            return reason + after
        if cap is None or self.cap is None:
            return f"{reason}{after}; the recording shows no cap, so a default of the server or framework applied"
        if self._under_cap():
            return f"{reason}{after}, short of {cap.setting}={cap.value}, so a lower limit applied"
        return f"the reply reached {cap.setting}={cap.value}{'; ' if self.announced else ', although '}{reason}"

    def remedy(self) -> str:
        cap = calls.request_of(self.step).output_cap
        if self.by_window:
            larger = calls.window_remedy(self.step, (self.total or 0) + (self.cap or 0))
            return f"{larger}; raising the output cap will not help"
        if (calls.reply_of(self.step).raw_stop or "").lower() in _OTHER_LIMITS:
            return "look up this stop reason in the provider's documentation; a higher token cap will not help"
        if self._under_cap():
            return "look for an output limit in the server or gateway, and check the model's own maximum"
        return f"raise {cap.setting}" if cap and self.cap is not None else "set a higher output cap, such as max_tokens"

    def _under_cap(self) -> bool:
        # Some servers leave reasoning out of the output count, so there a short count proves nothing.
        return self.kind != "reasoning" and self.spent is not None and self.spent < 0.9 * (self.cap or 0)


def cut_replies(ledger: Ledger, kind: Kind) -> list[CutReply]:
    return [cut for cut in ledger.shared(_cut_replies).values() if cut.kind == kind]


def is_cut(ledger: Ledger, step: Step) -> bool:
    return step in ledger.shared(_cut_replies)


def is_broken(call: ToolCall) -> bool:
    return call.arguments.lstrip().startswith("{") and parsed(call.arguments) is None


def _cut_replies(ledger: Ledger) -> dict[Step, CutReply]:
    return {step: cut for step in ledger.run.calls if step.reply and (cut := _classify(ledger, step))}


def _classify(ledger: Ledger, step: Step) -> CutReply | None:
    reply = calls.reply_of(step)
    announced = reply.stop in ("cut", "window_full")
    if not announced and not _hides_a_cut(step):
        return None
    by_window = announced and _window_ended(ledger, step)
    cut = CutReply(step=step, kind="text", announced=announced, by_window=by_window)
    kind: Kind = "text"
    if cut.message.tool_calls or _call_left_in_text(step, cut.text):
        kind = "tool_call"
    elif by_window:
        kind = "window"
    elif _went_on_reasoning(cut):
        kind = "reasoning"
    return CutReply(step=step, kind=kind, announced=announced, by_window=by_window)


def _hides_a_cut(step: Step) -> bool:
    reply, cap = calls.reply_of(step), calls.request_of(step).output_cap
    tool_calls = reply.message.tool_calls if reply.message else ()
    if cap is None or cap.value <= 0 or reply.stop not in ("finished", "unknown") or reply.ended_early:
        return False
    if reply.usage.output is not None:
        return reply.usage.output == cap.value and (reply.stop == "unknown" or bool(tool_calls))
    if not tool_calls or step.has_gap("output") or not is_broken(tool_calls[-1]):
        return False
    return sum(estimate_tokens(call.arguments) for call in tool_calls) >= 0.6 * cap.value


def _call_left_in_text(step: Step, text: str) -> bool:
    """A server that cannot parse an unfinished call returns the model's markup as text."""
    return bool(calls.request_of(step).tools) and text.count("<tool_call>") > text.count("</tool_call>")


def _window_ended(ledger: Ledger, step: Step) -> bool:
    reply, cap = calls.reply_of(step), calls.request_of(step).output_cap
    prompt, spent = reply.usage.input, reply.usage.output
    if reply.stop == "window_full":
        return True
    if not prompt or spent is None or (reply.raw_stop or "").lower() in _OTHER_LIMITS:
        return False
    if cap and 0 <= cap.value <= spent + 1:
        return False
    window, totals = ledger.reading(step).window, range(prompt + spent - 1, prompt + spent + 2)
    if window and window.value in totals:
        return True
    # A round reply is a cap set on the server; a round total is the window.
    if spent and (spent % 64 == 0 or spent % 100 == 0):
        return False
    if step.endpoint.server in LOCAL_SERVERS:
        return any(map(is_round, totals)) or bool(
            cap and cap.value > 0 and (window is None or window.value < totals[0])
        )
    return (prompt + spent) % 1024 == 0


def _went_on_reasoning(cut: CutReply) -> bool:
    reasoning = calls.reply_of(cut.step).usage.reasoning or 0
    if reasoning and reasoning >= 0.8 * (cut.spent or reasoning):
        return True
    if cut.step.has_gap("output"):
        return False
    thinking = cut.message.reasoning + cut.message.text.removesuffix(cut.text)
    if not cut.message.text and not calls.request_of(cut.step).tools and (cut.spent or 0) > 1:
        return True  # tokens were spent on something that is not shown
    return bool(thinking) and estimate_tokens(thinking) >= 4 * estimate_tokens(cut.text)
