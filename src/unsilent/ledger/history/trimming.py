"""The bounds that a thread's trimmed requests put on the limit behind them."""

from collections.abc import Callable
from itertools import pairwise

from msgspec import Struct

from unsilent.ledger.knowledge import KnownLimit
from unsilent.ledger.tasks import Thread
from unsilent.model import Step
from unsilent.text.tokens import estimate_tokens
from unsilent.threads import messages_of


class Trimming(Struct, frozen=True, kw_only=True):
    first: int
    """Messages kept at the start."""
    fewest: int
    most: int
    """Messages kept at the end, over the trimmed requests."""
    largest: int
    """Tokens of the largest request."""
    too_large: int
    """Tokens that the smallest trimmed request would have had with the last exchange that went."""

    @property
    def units(self) -> list[str]:
        """What the limit could be counting."""
        by_messages = self.most - self.fewest <= 2  # a call and its result go together
        by_tokens = self.largest <= 1.15 * self.too_large
        return [unit for unit, fits in (("tokens", by_tokens or not by_messages), ("messages", by_messages)) if fits]

    @property
    def token_range(self) -> str:
        low, high = _rounded(0.8 * self.largest), _rounded(max(self.too_large, self.largest))
        return f"a limit of roughly {low:,} to {high:,} tokens"

    def fits(self, limit: KnownLimit) -> bool:
        return limit.unit in self.units

    def fits_default(self, limit: KnownLimit) -> bool:
        if limit.unit == "messages":
            return limit.default is not None and limit.default - 2 <= self.first + self.most <= limit.default
        return limit.default is not None and 0.8 * self.largest <= limit.default <= 1.15 * self.too_large


def _rounded(number: float) -> int:
    return round(int(number), 2 - len(str(int(number))))


def trimming_of(thread: Thread, tokens_of: Callable[[Step], int]) -> Trimming | None:
    calls = list(thread.fresh)
    firsts, lasts, overflows = [], [], []
    for previous, call in pairwise(calls):
        before, now = ([m for m in messages_of(step) if m.role != "system"] for step in (previous, call))
        same = next((i for i, (old, new) in enumerate(zip(before, now, strict=False)) if old != new), None)
        carried = set(now)
        if went := [message for message in before if message not in carried and message.role != "assistant"]:
            firsts.append(len(now) if same is None else same)
            lasts.append(len(now))
            overflows.append(tokens_of(call) + estimate_tokens(went[-1].text))
    if not firsts:
        return None
    first = min(firsts)
    return Trimming(
        first=first,
        fewest=min(lasts) - first,
        most=max(lasts) - first,
        largest=max(tokens_of(call) for call in calls if call.failure is None or call is calls[-1]),
        too_large=min(overflows),
    )
