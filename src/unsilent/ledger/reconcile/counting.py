"""Our own count of a request. Each distinct message is counted once."""

import re
from collections.abc import Iterable

from msgspec.structs import replace

from unsilent.model import Message, Request, ToolSpec
from unsilent.text.patterns import compiled
from unsilent.text.tokens import Count, estimate, exact_counter

# Role markers and separators. Chat templates spend 3 to 6 tokens on a message.
MESSAGE_FRAMING = Count(likely=4, least=2, most=8)
# The opening of the reply. Some templates add a system prompt of their own.
REQUEST_FRAMING = Count(likely=3, most=30)
TOOL_PREAMBLE = Count(most=400)
EXACT_TOLERANCE = 0.05
_INLINE_THINKING = compiled(r"\s*<think>.*?</think>", re.DOTALL)


class RequestCounter:
    def __init__(self, tokenizer: str | None = None, *, trusted: bool = True) -> None:
        """A tokenizer that is not `trusted` to be the server's gives the likely count, but leaves the range wide."""
        self._exact = exact_counter(tokenizer) if tokenizer else None
        self._trusted = trusted
        self._known: dict[Message | ToolSpec, Count] = {}
        self._last: tuple[tuple[Message, ...], Count] = ((), Count())

    def request(self, request: Request) -> Count:
        """Most requests are the one before and a little more."""
        sent, count = self._last
        if request.messages[: len(sent)] != sent:
            sent, count = (), Count()
        count += self.messages(request.messages[len(sent) :])
        self._last = request.messages, count
        return count + self.tools(request.tools) + REQUEST_FRAMING

    def messages(self, messages: Iterable[Message]) -> Count:
        return sum(map(self.message, messages), Count())

    def message(self, message: Message) -> Count:
        count = self._known.get(message)
        if count is None:
            count = self._known[message] = self._count_message(message)
        return count

    def tools(self, tools: tuple[ToolSpec, ...]) -> Count:
        """Servers rewrite definitions, and some templates leave them out of some turns, so they have no floor."""
        for tool in tools:
            if tool not in self._known:
                self._known[tool] = replace(self.text(tool.definition), least=0)
        return sum((self._known[tool] for tool in tools), TOOL_PREAMBLE) if tools else Count()

    def text(self, text: str) -> Count:
        if self._exact is None:
            return estimate(text)
        exact = self._exact(text)
        if self._trusted:
            return Count(exact, int(exact * (1 - EXACT_TOLERANCE)), round(exact * (1 + EXACT_TOLERANCE)))
        rough = estimate(text)
        return replace(rough, likely=exact, least=min(rough.least, exact), most=max(rough.most, exact))

    def _count_message(self, message: Message) -> Count:
        text, thinking = split_thinking(message)
        said = self.text(text)
        calls = sum((self.text(call.name + call.arguments) for call in message.tool_calls), Count())
        count = said + calls + MESSAGE_FRAMING
        if text and message.tool_calls:
            # Some templates render either the text or the calls.
            count = replace(count, least=min(said.least, calls.least))
        # Most servers drop the thinking of finished turns, so it only widens the range.
        return count + Count(most=estimate(thinking).most) if thinking else count


class CeilingCounter(RequestCounter):
    """No tokenizer spends more than one token on a byte."""

    def text(self, text: str) -> Count:
        return Count(likely=len(text) if text.isascii() else len(text.encode("utf-8", "replace")))


def split_thinking(message: Message) -> tuple[str, str]:
    """A message's text without its thinking, and the thinking."""
    inline = _INLINE_THINKING.match(message.text) if message.role == "assistant" else None
    if inline:
        return message.text[inline.end() :], message.reasoning + inline.group()
    return message.text, message.reasoning


def characters(request: Request) -> int:
    return sum(len(m.text) + sum(len(call.arguments) for call in m.tool_calls) for m in request.messages)
