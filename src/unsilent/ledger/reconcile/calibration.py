"""Learn what a model's tokenizer spends from the counts that its server reported for other text."""

from collections.abc import Iterable

from msgspec.structs import replace

from unsilent.ledger.reconcile.counting import split_thinking
from unsilent.model import Step
from unsilent.text.tokens import Count, estimate

SMALLEST_ANCHOR = 200
"""In a smaller request the template's own tokens swamp the ratio."""
_TEMPLATE_SHARE = 0.15
_TEMPLATE_TOKENS = 30
_REPLY_FRAMING = 5
_SMALLEST_WIDE_SAMPLE = 6
_WIDE_RATIO_RANGE = (1.3, 3.0)


class Anchors:
    """Calls that the server read whole. Tokenizers differ by kind of text, so only like text is compared."""

    def __init__(self) -> None:
        self._latest: dict[tuple[int, int], tuple[Count, int]] = {}

    def add(self, count: Count, reported: int) -> None:
        if count.likely >= SMALLEST_ANCHOR and count.least <= reported <= 1.5 * count.most:
            self._latest[_mix(count)] = (count, reported)

    def like(self, count: Count) -> tuple[Count, int] | None:
        """Our count and the server's for the latest anchor with the same mix of text."""
        return self._latest.get(_mix(count)) if count.likely else None


def _mix(count: Count) -> tuple[int, int]:
    return round(4 * count.wide / count.likely), round(5 * count.digits / count.likely)


def predict(count: Count, anchor: Count, reported: int, *, has_tools: bool) -> int:
    """What the server that reported `reported` for `anchor` would report for `count`."""
    if count.likely <= anchor.likely:
        return round(count.likely * reported / anchor.likely)
    # The template's tokens are paid once, so they must not be scaled up with the text.
    template = _TEMPLATE_SHARE * reported if has_tools else min(_TEMPLATE_TOKENS, _TEMPLATE_SHARE * reported)
    rate = min((reported - template) / anchor.likely, count.most / count.likely)
    return round(reported + rate * (count.likely - anchor.likely))


def wide_ratio(steps: Iterable[Step]) -> float:
    """How many times our estimate this tokenizer spends, at the least, on text outside ASCII.

    Replies are the one text that a server never cuts before counting, so they calibrate even a lone call.
    Only for servers that return all they generate: hidden reasoning would pass for a costly tokenizer.
    """
    spent = estimated = 0
    for step in steps:
        reply = step.reply
        if not (reply and reply.message and reply.usage.output) or step.has_gap("output") or reply.usage.reasoning:
            continue
        text, thinking = split_thinking(reply.message)
        count = estimate(text)
        if not thinking and not reply.message.tool_calls and 2 * count.wide > count.likely:
            spent += reply.usage.output - _REPLY_FRAMING - 2 * (count.likely - count.wide)
            estimated += count.wide
    lowest, highest = _WIDE_RATIO_RANGE
    ratio = spent / estimated if estimated >= _SMALLEST_WIDE_SAMPLE else 1.0
    return ratio if lowest <= ratio <= highest else 1.0


def with_wide_ratio(count: Count, ratio: float) -> Count:
    if ratio == 1.0:
        return count
    extra = round(count.wide * (ratio - 1))
    # A few words of reply are a small sample, so the floor takes only half of what they suggest.
    return replace(
        count,
        likely=count.likely + extra,
        least=count.least + round((count.wide + extra) / 2),
        most=max(count.most, count.likely + extra),
    )
