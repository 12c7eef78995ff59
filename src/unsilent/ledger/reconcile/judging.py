"""Count the calls to one model, so that each calibrates the others, and look for the signs of a cut."""

from collections.abc import Mapping
from functools import cached_property
from itertools import pairwise, takewhile

from msgspec.structs import replace

from unsilent.ledger.reconcile import calibration, servers, signs
from unsilent.ledger.reconcile.calibration import Anchors
from unsilent.ledger.reconcile.counting import RequestCounter, characters, split_thinking
from unsilent.ledger.reconcile.reading import AGREES, Cut, Known, Verdict
from unsilent.ledger.reconcile.servers import request_of
from unsilent.model import Message, Step
from unsilent.text.tokens import Count, estimate

LARGEST_EXACT_CHARS = 2_000_000
"""A larger request is estimated: tokenizing it would take longer than the rest of the check."""


class Judge:
    def __init__(
        self, known: Mapping[Step, Known], previous: Mapping[Step, Step], exact: RequestCounter | None
    ) -> None:
        """`previous` gives the call before each one in its thread."""
        self._known, self._previous = known, previous
        self._before = {later: earlier for earlier, later in pairwise(known)}
        self._rough, self._exact = RequestCounter(), exact
        self._too_large = {step for step in known if exact and characters(request_of(step)) > LARGEST_EXACT_CHARS}
        on_ollama = [step for step in known if step.endpoint.server == "ollama" and step.endpoint.protocol]
        self._wide_ratio = calibration.wide_ratio(on_ollama)
        self._highest: dict[int | None, int] = {}
        for call in known.values():
            self._highest[call.limit] = max(self._highest.get(call.limit, 0), call.reported or 0)

    def verdict(self, step: Step) -> Verdict:
        """A call that is not countable calibrates no other, and no other calibrates it."""
        return self._countable[step] if self._known[step].countable else self._judge(step, self._count(step), None, {})

    @cached_property
    def _countable(self) -> dict[Step, Verdict]:
        """A window cuts the larger requests, so each call is judged by the smaller ones, or failing that the larger."""
        plain = {step: self._count(step) for step, known in self._known.items() if known.countable}
        by_size = sorted(plain, key=lambda step: (plain[step].sent, -(self._known[step].reported or 0)))
        verdicts, smaller, larger = dict(plain), Anchors(), Anchors()
        for step in by_size:
            verdicts[step] = self._judge(step, plain[step], smaller.like(plain[step].count), verdicts)
            self._offer(step, verdicts[step], smaller)
        for step in reversed(by_size):
            anchor = larger.like(plain[step].count)
            if anchor and verdicts[step].basis == "estimate" and anchor[1] > (self._known[step].reported or 0):
                verdicts[step] = self._judge(step, plain[step], anchor, verdicts)
            self._offer(step, verdicts[step], larger)
        return verdicts

    def _counter(self, step: Step) -> RequestCounter:
        return self._exact if self._exact and step not in self._too_large else self._rough

    def _count(self, step: Step) -> Verdict:
        counter = self._counter(step)
        count = calibration.with_wide_ratio(counter.request(request_of(step)), self._wide_ratio)
        return Verdict(sent=count.likely, basis="estimate" if counter is self._rough else "exact", count=count)

    def _offer(self, step: Step, verdict: Verdict, anchors: Anchors) -> None:
        if (reported := self._known[step].reported) and not (verdict.cut or verdict.miscount or _thinks(step)):
            anchors.add(verdict.count, reported)

    def _judge(
        self, step: Step, verdict: Verdict, anchor: tuple[Count, int] | None, verdicts: Mapping[Step, Verdict]
    ) -> Verdict:
        request, known = request_of(step), self._known[step]
        if anchor and verdict.basis == "estimate":
            sent = calibration.predict(verdict.count, *anchor, has_tools=bool(request.tools))
            verdict = replace(verdict, sent=sent, basis="calibrated")
        if known.reported is None or request.from_transcript:
            return verdict
        options = request.params.get("options")
        keep = options.get("num_keep") if isinstance(options, dict) else None
        miscount = self._miscount(step, verdict, known.reported)
        call = signs.Call(
            overflow=servers.overflow_of(step),
            count=verdict.count,
            sent=verdict.sent,
            basis=verdict.basis,
            reported=known.reported,
            limit=known.limit,
            highest=self._highest[known.limit],
            optional=self._optional(step),
            countable=known.countable,
            miscounted=bool(miscount),
            keep=keep if isinstance(keep, int) and keep >= 0 else 4,
        )
        cut = signs.find_cut(call, self._earlier(step, verdicts)) or _shift(step, known)
        return _with_cut(verdict, known, cut) if cut else replace(verdict, miscount=miscount)

    def _optional(self, step: Step) -> int:
        """Templates shorten tool definitions, and some write them out only ahead of a user's message."""
        request = request_of(step)
        tools = self._counter(step).tools(request.tools)
        after_user = bool(request.messages) and request.messages[-1].role == "user"
        return tools.likely // 2 if after_user or step.endpoint.server != "ollama" else tools.most

    def _earlier(self, step: Step, verdicts: Mapping[Step, Verdict]) -> signs.Earlier | None:
        before = self._previous.get(step)
        if before is None or before not in verdicts:
            return None
        known, old, new = self._known[before], request_of(before), request_of(step)
        comparable = known.limit == self._known[step].limit
        if not (known.reported and comparable and new.messages[: len(old.messages)] == old.messages):
            return None
        counter = self._counter(step)
        growth = counter.messages(new.messages[len(old.messages) :]).least
        growth -= sum(estimate(split_thinking(message)[1]).most for message in old.messages if _has_thinking(message))
        if old.tools != new.tools or old.messages[-1].role != new.messages[-1].role:
            growth -= counter.tools(old.tools).most
        return signs.Earlier(verdicts[before].sent, known.reported, growth)

    def _miscount(self, step: Step, verdict: Verdict, reported: int) -> str:
        if reported >= (1 - AGREES) * verdict.sent or not self._known[step].countable:
            return ""
        request, overflow, limit = request_of(step), servers.overflow_of(step), self._known[step].limit
        if overflow == "ollama":
            # Its first stage can leave just the newest messages too, but not while the request fits.
            harmless = verdict.sent <= limit if limit else 3 * reported < self._highest[limit]
        else:
            harmless = True
            if abs(reported - characters(request) / 4) <= 0.05 * reported + 4 * len(request.messages):
                return "the reported count is the request's characters divided by 4, so it is a guess"
        if harmless and reported <= self._uncached(step) < verdict.count.least:
            return "the reported count fits the new messages alone, so cached tokens are probably left out"
        if overflow == "unknown" and "claude" in request.model.lower() and not _reports_cache(step):
            return "Anthropic reports cached tokens apart, and the recording has no figure for them"
        return ""

    def _uncached(self, step: Step) -> int:
        """The most that the messages not sent just before can cost."""
        messages = request_of(step).messages
        earlier = [request_of(other).messages for other in (self._previous.get(step), self._before.get(step)) if other]
        pairs = (zip(messages, old, strict=False) for old in earlier)
        shared = max((len(list(takewhile(lambda pair: pair[0] == pair[1], some))) for some in pairs), default=0)
        return self._counter(step).messages(messages[shared:]).most + 16


def _has_thinking(message: Message) -> bool:
    return bool(split_thinking(message)[1])


def _thinks(step: Step) -> bool:
    return any(map(_has_thinking, request_of(step).messages))


def _reports_cache(step: Step) -> bool:
    return step.reply is not None and step.reply.usage.cached is not None


def _shift(step: Step, known: Known) -> Cut | None:
    window = None if known.window_is_hint else known.window
    if step.endpoint.server in ("ollama", "llama.cpp") and window and step.reply and known.reported:
        return signs.find_shift(known.reported, step.reply.usage.output, window.value)
    return None


def _with_cut(verdict: Verdict, known: Known, cut: Cut) -> Verdict:
    """A cut proves that the request was larger than the limit, whatever we had estimated."""
    floor = max(cut.limit or 0, known.reported or 0)
    if cut.sign == "shifted":
        return replace(verdict, cut=cut, sent=known.reported or 0)
    if known.countable and verdict.basis == "estimate" and verdict.sent < (1 + AGREES) * floor:
        return replace(verdict, cut=cut, sent=max((max(verdict.sent, floor) + verdict.count.most) // 2, floor + 1))
    return replace(verdict, cut=cut, sent=max(verdict.sent, floor + 1))
