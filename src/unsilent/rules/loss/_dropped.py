"""Work out which part of a request a server dropped, from how many tokens it kept and how it is known to cut."""

from collections.abc import Iterable, Sequence
from typing import Literal

from msgspec import Struct

from unsilent.ledger.reconcile import Cut, Reading
from unsilent.ledger.reconcile.counting import RequestCounter
from unsilent.ledger.reconcile.servers import overflow_of
from unsilent.model import Message, Step
from unsilent.rules._calls import request_of
from unsilent.text.phrasing import counted, listed

Manner = Literal["oldest_messages", "start", "end", "middle"]


class Dropped(Struct, frozen=True):
    manner: Manner
    messages: Sequence[Message]
    heads: Sequence[float]
    """For each message, the share that was kept from its start."""
    tails: Sequence[float]

    def share(self, index: int) -> float:
        return min(self.heads[index] + self.tails[index], 1.0)

    @property
    def touched(self) -> list[int]:
        return [index for index in range(len(self.messages)) if self.share(index) < 1]

    @property
    def question(self) -> int | None:
        return max((index for index, message in enumerate(self.messages) if message.role == "user"), default=None)

    @property
    def system_went(self) -> bool:
        return any(self.messages[index].role == "system" for index in self.touched)

    @property
    def question_went(self) -> bool:
        return self.question is not None and self.share(self.question) == 0

    def kept_texts(self) -> list[str]:
        texts: list[str] = []
        for index, message in enumerate(self.messages):
            text, length = message.text, len(message.text)
            ends = [text[: round(length * self.heads[index])], text[length - round(length * self.tails[index]) :]]
            texts += [text] if self.share(index) == 1 else filter(None, ends)
        return texts

    def describe(self) -> str:
        gone = [index for index in self.touched if not self.share(index)]
        others = sum(self.messages[index].role != "system" and index != self.question for index in gone)
        parts = ["the system prompt"] * any(self.messages[index].role == "system" for index in gone)
        parts += ["the user's question"] * self.question_went
        if others:
            place = {"end": "at the end", "middle": "from the middle"}.get(self.manner, "from the start")
            parts.append(
                counted(others, "other message") if self.question_went else f"{counted(others, 'message')} {place}"
            )
        side = {"end": "end", "middle": "middle"}.get(self.manner, "start")
        parts += [f"the {side} of {self._name(index)}" for index in self.touched if self.share(index)]
        return listed(parts)

    def _name(self, index: int) -> str:
        if index == self.question:
            return "the user's message"
        names = {"system": "the system prompt", "tool": "a tool result"}
        return names.get(self.messages[index].role, "an earlier message")


def dropped(step: Step, reading: Reading, cut: Cut, reported: int) -> Dropped:
    request, counter, overflow = request_of(step), RequestCounter(), overflow_of(step)
    messages = request.messages
    scale = reading.sent / counter.request(request).likely
    sizes = [scale * counter.message(message).likely for message in messages]
    tools = scale * counter.tools(request.tools).likely
    none, last = [0.0] * len(messages), len(messages) - 1
    forwards, backwards = range(len(messages)), range(last, -1, -1)

    if cut.sign == "shifted":
        return Dropped("start", messages, none, _fill(sizes, backwards, reported - (cut.limit or 0) / 2))
    if overflow == "middle_out":
        half = (reported - tools) / 2
        return Dropped("middle", messages, _fill(sizes, forwards, half), _fill(sizes, backwards, half))
    if overflow == "truncate_prompt_tokens" and request.params.get("truncation_side") == "right":
        return Dropped("end", messages, _fill(sizes, forwards, reported - tools), none)
    if overflow not in ("ollama", "truncation_auto"):
        return Dropped("start", messages, none, _fill(sizes, backwards, reported))

    pinned = [index for index in backwards if index == last or messages[index].role == "system"]
    room = reported - tools - sum(sizes[index] for index in pinned)
    history = [index for index in backwards if index != last and messages[index].role != "system"]
    # Our count of the pinned messages is rough, so they must be clearly too large unless the count shows a token cut.
    too_large = room < (0.1 if cut.sign in ("at_limit", "round") else -0.25) * reported
    if overflow == "ollama" and (cut.sign == "halved" or too_large or not history):
        # The request is known to be larger than what was read, even where our count of these messages is not.
        return Dropped("start", messages, none, _fill(sizes, pinned, min(reported, 0.95 * (reported - tools - room))))
    shares = [float(share > 0.5) for share in _fill(sizes, history, room)]
    for index in pinned:
        shares[index] = 1.0
    if history:
        shares[history[-1]] = 0.0
    return Dropped("oldest_messages", messages, none, shares)


def _fill(sizes: Sequence[float], order: Iterable[int], room: float) -> list[float]:
    """The share of each message that fits when they are taken in `order`."""
    shares = [0.0] * len(sizes)
    for index in order:
        shares[index] = min(max(room / sizes[index], 0.0), 1.0)
        room -= sizes[index]
    return shares
