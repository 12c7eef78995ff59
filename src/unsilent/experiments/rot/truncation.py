"""Whether a trial's input reached the model whole, and which trials say nothing about the model.

inputs = InputCheck.of(engine, options)
inputs.note(focused, its_answer, is_short=True)  # short trials show what this tokenizer spends
inputs.note(full, answer)  # all the others, before any is read: a ceiling shows only across trials
outcome = set_aside(answer, inputs.read(full, answer)) or grade(answer.text, ...)
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from statistics import linear_regression
from typing import Any, Literal, get_args
from urllib.parse import urlsplit

from msgspec import Struct

from unsilent.errors import kind_of_error
from unsilent.experiments.engine import Answer, Endpoint, Engine, Options, Trial
from unsilent.experiments.engine.bodies import messages_of, request_for
from unsilent.ledger.reconcile import servers
from unsilent.ledger.reconcile.calibration import predict
from unsilent.ledger.reconcile.counting import RequestCounter
from unsilent.ledger.reconcile.reading import AGREES, DISAGREES
from unsilent.ledger.reconcile.signs import SMALLEST_WINDOW, Call, find_cut, find_shift, is_round
from unsilent.model import Limit, Message, Request
from unsilent.protocols import read_request
from unsilent.protocols.api import find_window
from unsilent.store.windows import with_measured_windows
from unsilent.text.jsontext import dumps
from unsilent.text.tokens import Count

Aside = Literal["error", "rate-limited", "output cut", "input truncated"]
ASIDES: tuple[Aside, ...] = get_args(Aside)
"""Outcomes that are shown, and stand outside the denominator."""
Sent = str | Sequence[Mapping[str, Any]] | Mapping[str, Any] | Request | Count
"""A text, messages, a whole request body, or our count of it."""

_SMALLEST_LOSS = 40
_SMALLEST_SPREAD = 100
_SOUND_ANCHOR = 400
"""From shorter trials alone, a long one's count was predicted up to 9% wrong."""
_LIKE_MIX = 0.3
_STALL_GROWTH = 1.5
_PILE = 3


class Arrival(Struct, frozen=True):
    state: Literal["whole", "cut", "unknown"]
    sent: int
    """In this model's tokens, as far as the short trials show them."""
    reported: int | None
    reason: str = ""

    @property
    def tokens(self) -> int:
        """The request's real length: the server's count, unless it cut or gave none."""
        return self.reported if self.reported and self.state == "whole" else self.sent


class InputCheck:
    def __init__(self, window: Limit | None = None, *, alike: bool = False, refuses: bool = False) -> None:
        """`alike`: short and long trials are of the same kind of text, so that a small shortfall is a cut.

        `refuses`: the endpoint is known to refuse what does not fit.
        """
        self.window, self._alike, self.refuses = window, alike, refuses
        self._short: list[tuple[Count, int]] = []
        self._seen: list[tuple[Count, int]] = []
        self._is_ollama = self._miscounts = False
        self._cuts: list[int] | None = None

    @classmethod
    def of(cls, engine: Engine, options: Options, *, alike: bool = False) -> "InputCheck":
        """With the window that the request sets, the configuration gives or `probe` measured. The engine is open."""
        target = engine.target
        if not isinstance(target, Endpoint):
            return cls(alike=alike)
        settings = with_measured_windows(engine.settings, engine.store.folder)
        asks = target.api == "ollama" and target.model
        window = (
            (find_window(request_for(target, Trial(""), options.get("fields"))[1]) if asks else None)
            or servers.configured_window(target.model, settings)
            or settings.measured.get(servers.place_of(target.base_url, target.model))
        )
        return cls(window, alike=alike, refuses=is_hosted(target) and not options.get("fields"))

    def note(self, sent: Sent, answer: Answer, *, is_short: bool = False) -> None:
        count, reported = count_of(sent), answer.usage.input
        self._is_ollama |= answer.server == "ollama"
        if answer.error or not reported:
            return
        self._cuts = None
        self._seen.append((count, reported))
        if is_short and reported < min(count.least / 2, SMALLEST_WINDOW / 2):
            self._miscounts = True
        elif is_short and not self._sign(count, reported, self.expected(count)):
            self._short.append((count, reported))

    def expected(self, sent: Sent) -> int | None:
        """What this server would count, if short trials of like text show that."""
        count = count_of(sent)
        like = [each for each in self._short if abs(_wide_share(each[0]) - _wide_share(count)) < _LIKE_MIX]
        if not like or not count.likely:
            return None
        sizes = [each.likely for each, _ in like]
        if max(sizes) >= max(2 * min(sizes), min(sizes) + _SMALLEST_SPREAD):
            slope, framing = linear_regression(sizes, [reported for _, reported in like])
            if count.least <= slope * count.likely <= 1.5 * count.most:
                return round(framing + slope * count.likely)
        anchor, reported = max(like, key=lambda each: each[0].likely)
        return predict(count, anchor, reported, has_tools=False) if anchor.likely >= _SMALLEST_SPREAD else None

    def read(self, sent: Sent, answer: Answer) -> Arrival:
        count = count_of(sent)
        expected, window = self.expected(count), self.window
        size, reported = expected or count.likely, None if self._miscounts else answer.usage.input or None
        if answer.error:
            return Arrival("unknown", size, None, "the request failed")
        if reported is None:
            if window and size > window.value:
                return Arrival("cut", size, None, f"the window is {window.value:,} tokens ({window.setting})")
            if self.refuses or (window and count.most <= window.value):
                return Arrival("whole", size, None)
            return Arrival("unknown", size, None, "the server gives no token count that follows the text")
        counts = f"the server counted {reported:,} tokens of about {size:,} sent"
        if size < (1 + AGREES) * reported:
            counts = f"the server's count stops at {reported:,} tokens"
        if self._sign(count, reported, expected) or self._is_at_ceiling(size, reported):
            return Arrival("cut", size, reported, counts)
        if self._is_ollama and window and find_shift(reported, answer.usage.output, window.value):
            return Arrival("cut", size, reported, f"the reply ran past the window of {window.value:,} tokens")
        # Without a calibration, Chinese may cost twice the estimate.
        enough = (1 - AGREES) * (size if expected else size + count.wide)
        if self.refuses or reported >= enough or size - reported < _SMALLEST_LOSS:
            return Arrival("whole", size, reported)
        return Arrival("unknown", size, reported, f"{counts}, which another tokenizer could explain")

    def _sign(self, count: Count, reported: int, expected: int | None) -> bool:
        call = Call(
            overflow="ollama" if self._is_ollama else "refuses" if self.refuses else "unknown",
            count=count,
            sent=expected or count.likely,
            basis="calibrated" if expected else "estimate",
            reported=reported,
            limit=self.window.value if self.window else None,
            highest=max((each for _, each in self._seen), default=reported),
        )
        if find_cut(call, None):
            return True
        floor = (1 - DISAGREES) * count.least
        if expected and not self.refuses:
            is_exact = self._alike and any(counted >= _SOUND_ANCHOR for _, counted in self._short)
            floor = (1 - (AGREES if is_exact else DISAGREES)) * expected - _SMALLEST_LOSS
        if reported < floor and (expected or count.least) - reported >= _SMALLEST_LOSS:
            return True
        return not self.refuses and any(
            SMALLEST_WINDOW <= reported <= counted and count.likely >= _STALL_GROWTH * smaller.likely
            for smaller, counted in self._seen
            if abs(_wide_share(smaller) - _wide_share(count)) < _LIKE_MIX
        )

    def _is_at_ceiling(self, size: int, reported: int) -> bool:
        """Once other trials have shown where the server cuts, a slight cut shows too."""
        if self._cuts is None:
            self._cuts = [each for count, each in self._seen if self._sign(count, each, self.expected(count))]
            self._cuts += self._pile()
        if not self._cuts:
            return False
        highest = max(each for _, each in self._seen)
        is_flat_top = reported == highest and self._cuts.count(highest) > 0
        return is_flat_top or (max(self._cuts) >= 0.8 * highest and 0.96 * size > highest)

    def _pile(self) -> list[int]:
        """Where requests are barely too long, those of different sizes all get the highest count."""
        sizes = Counter(reported for _, reported in {(count.likely, reported) for count, reported in self._seen})
        counts = Counter(reported for _, reported in self._seen)
        highest = max(counts, default=0)
        at_top, elsewhere = counts.pop(highest, 0), max([1, *(n for each, n in counts.items() if each > 0.9 * highest)])
        is_pile = sizes[highest] >= _PILE and at_top >= _PILE * elsewhere and highest >= SMALLEST_WINDOW
        return [highest] if is_pile and not self.refuses and (self._alike or is_round(highest)) else []


def set_aside(answer: Answer, arrival: Arrival | None = None) -> Aside | None:
    """Why this trial must not be graded. A refusal for length is an `error`: see `is_overflow`."""
    if answer.error:
        return "rate-limited" if _kind(answer) == "rate-limited" else "error"
    if arrival and arrival.state == "cut":
        return "input truncated"
    if answer.stop in ("cut", "window_full"):
        return "output cut"
    return "error" if answer.stop in ("failed", "blocked") else None


def is_overflow(answer: Answer) -> bool:
    """The server refused the request for its length."""
    return _kind(answer) in ("context-overflow", "too-large")


def is_hosted(endpoint: Endpoint) -> bool:
    """It is a model maker's or a cloud's own, so the table of models knows its window."""
    return servers.is_provider_host(urlsplit(endpoint.base_url).hostname or "")


def count_of(sent: Sent) -> Count:
    if isinstance(sent, Count):
        return sent
    if not isinstance(sent, Request):
        body = dict(sent) if isinstance(sent, Mapping) else {"model": "", "messages": messages_of(sent)}
        sent = read_request(body, "") or Request(messages=(Message("user", dumps(body)),))
    return RequestCounter().request(sent)


def _kind(answer: Answer) -> str:
    error = answer.error
    kind = kind_of_error(f"{error.code or ''} {error.message}", error.status) if error else None
    return kind.name if kind else ""


def _wide_share(count: Count) -> float:
    return count.wide / max(count.likely, 1)
