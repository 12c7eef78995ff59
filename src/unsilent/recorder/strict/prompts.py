"""A request, and what it holds of each declaration."""

from collections.abc import Iterator
from functools import cache, cached_property

from unsilent.ledger.match import MISSING, WHOLE, Account, best_of
from unsilent.ledger.match.anchors import LONG_VALUE, is_rare, is_volatile
from unsilent.model import Request
from unsilent.protocols import Exchange, Pool, read_exchange
from unsilent.recorder.strict.declared import Declared
from unsilent.recorder.strict.proof import surely_lacking
from unsilent.text.folding import fold, has_phrase
from unsilent.text.jsontext import dumps, parsed

MORE_THAN_NAMED = 5
"""A question may name a few records. It takes this many names alone to show that the records are being handed over."""
MORE_THAN_A_NAME = 80
"""Bytes of the records' own text that show the same."""
_SMALLEST_ROW = 12
_SAMPLE = 200


def read_prompt(url: str, body: bytes) -> "Prompt | None":
    """None unless the request asks a model to generate."""
    exchange = Exchange(id="", method="POST", url=url, request=parsed(body.decode(errors="replace")))
    step = read_exchange(exchange, Pool())
    return Prompt(step.request) if step.kind == "model" and step.request and step.request.messages else None


class Prompt:
    def __init__(self, request: Request) -> None:
        self._request = request
        messages = list(request.messages)
        while messages and messages[-1].role == "assistant":  # the start of the reply, written for the model
            messages.pop()
        last_reply = max((i for i, message in enumerate(messages) if message.role == "assistant"), default=-1)
        # The history may hold the same records from an earlier search, so only the rest shows what is being sent.
        self._new = "\n\n".join(m.text for i, m in enumerate(messages) if i > last_reply or m.role == "system")
        self._folded = fold(self._new)
        self._in_new = cache(self._account_new)
        self.account = cache(self._account)
        self.lacks = cache(self._lacks)

    def carries(self, declared: Declared) -> bool:
        """Whether the request hands over some of these records, and does not just mention them."""
        account = self._in_new(declared)
        if account.empty or (account.complete and not account.inexact):
            return not account.empty
        seen = {self._seen(declared, number) for number in sorted(self.brought(declared))[:_SAMPLE]}
        names = [[value for value in values if is_rare(value) and not is_volatile(value)] for values in seen]
        if sum(map(bool, seen if not account.reordered else names)) >= MORE_THAN_NAMED:
            return True
        stubs = sum(stub.kept for stub in account.stubs.values() if stub.kept > LONG_VALUE)
        if stubs + sum(len(value) for values in names for value in values) >= MORE_THAN_A_NAME:
            return True
        in_substance = declared.account(self._new, self._folded, elsewhere=True).fates
        rows = (self._seen(declared, number) for number, fate in enumerate(in_substance) if fate == WHOLE)
        return any(len(values) > 1 and sum(map(len, values)) >= _SMALLEST_ROW for values in rows)

    def brought(self, declared: Declared) -> set[int]:
        """The records that its new messages hold, whole or in part."""
        return {number for number, fate in enumerate(self._in_new(declared).fates) if fate != MISSING}

    def holds(self, declared: Declared) -> bool:
        return not self._in_new(declared).empty and not self.lacks(declared)

    def _lacks(self, declared: Declared) -> list[int]:
        """The records that are neither there nor dropped. Those with one key are one record."""
        account = self.account(declared)
        if account.complete:
            return []
        settled = {number for number, fate in enumerate(account.fates) if fate == WHOLE} | declared.dropped()
        keys = {declared.keys[number] for number in settled} - {None}
        suspects = [number for number, key in enumerate(declared.keys) if number not in settled and key not in keys]
        return list(surely_lacking(declared, account.fates, suspects, self._all_folded)) if suspects else []

    def _seen(self, declared: Declared, number: int) -> frozenset[bytes]:
        return frozenset(value for value in declared.own_values[number] if has_phrase(self._folded, value))

    def _account_new(self, declared: Declared) -> Account:
        return declared.account(self._new, self._folded)

    def _account(self, declared: Declared) -> Account:
        return best_of(len(declared.records), self._accounts(declared))

    def _accounts(self, declared: Declared) -> Iterator[Account]:
        yield self._in_new(declared)
        yield declared.account("\n\n".join(self._texts), self._all_folded)
        for text in self._texts:
            yield declared.account(text, elsewhere=True)

    @cached_property
    def _all_folded(self) -> bytes:
        return fold("\n\n".join(self._texts))

    @cached_property
    def _texts(self) -> list[str]:
        """Wherever a model may read: records also travel as a tool's `enum`, or in a field such as `documents`."""
        request = self._request
        calls = [call.arguments for message in request.messages for call in message.tool_calls]
        fields = [dumps(value) for value in request.params.values() if isinstance(value, dict | list)]
        return [*(m.text for m in request.messages), *calls, *(tool.definition for tool in request.tools), *fields]
