"""Texts of a known size in the server's own tokens, and whether it read all of each."""

import random
from collections.abc import Sequence

from msgspec import Struct

from unsilent.errors import kind_of_error
from unsilent.experiments.engine import Answer, Cost, Engine, ExperimentError, Trial
from unsilent.model import Failure
from unsilent.protocols.values import Json
from unsilent.rules.loss.window_refused import numbers_in
from unsilent.text.phrasing import head

# One token each in every common vocabulary, and of one length for a server that counts characters.
_WORDS = (" the", " and", " for", " you", " not", " was", " are", " but", " all", " can", " one", " out")
_FRAMING = 100
_BLAMES_THE_REQUEST = (400, 422)


class CannotTell(Exception):
    """The text says why, to the user."""


class Shot(Struct, frozen=True):
    expected: int
    count: int | None
    fits: bool
    is_refused: bool = False
    stated: int | None = None
    """The window that a refusal names."""


class Gauge:
    CALIBRATION = (16, 16, 64)
    """The first is not used: it puts the chat template in the server's cache, where it is for all the others."""

    def __init__(self, engine: Engine) -> None:
        self._engine, self._random = engine, random.Random(engine.seed)
        self._base, self._span, self.per_word = (0, 0), 1, 1.0
        self.most_read: int | None = None
        self.server = ""
        self.runs: list[str] = []

    @staticmethod
    def worst_case(tokens: int) -> Cost:
        return Cost(1, tokens + _FRAMING, 1)

    @property
    def overhead(self) -> int:
        """The chat template's tokens."""
        return round(self._base[1] - self._base[0] * self.per_word)

    def calibrate(self) -> bool:
        """False if the server's counts are missing, or do not follow the text."""
        counts = []
        for words in self.CALIBRATION:
            answer = self.ask([self.words(words)], words)
            if answer.error:
                raise ExperimentError(f"even a short request fails: {self._said(answer.error)}")
            if answer.usage.input is None:
                return False
            counts.append(answer.usage.input)
        span = self.CALIBRATION[2] - self.CALIBRATION[1]
        if counts[2] - counts[1] < span / 2:
            return False
        self._base, self._span, self.per_word = (self.CALIBRATION[1], counts[1]), span, (counts[2] - counts[1]) / span
        self.most_read = counts[2]
        return True

    def words(self, number: int) -> str:
        """New each time, so that no prompt cache holds any of it."""
        return "".join(self._random.choices(_WORDS, k=max(number, 1))).lstrip()

    def text(self, tokens: float) -> str:
        return self.words(round(tokens / self.per_word))

    def code(self) -> str:
        return str(self._random.randrange(1000, 10000))

    def slack(self, tokens: int) -> int:
        """How far a whole request's count may be from what we expect."""
        return round(3 + (0.002 if self.per_word == 1 else 2 / self._span) * tokens)

    def send(self, tokens: int) -> Shot:
        """One message, in a request of this many tokens in all."""
        words = max(1, round((tokens - self.overhead) / self.per_word))
        expected = round(self._base[1] + (words - self._base[0]) * self.per_word)
        answer = self.ask([self.words(words)], tokens)
        if answer.error:
            return Shot(expected, None, False, True, self._stated_in(answer.error, expected))
        count = answer.usage.input
        if count is None and self.most_read:
            raise CannotTell(f"it reported no token count for a request of {expected:,} tokens")
        fits = count is not None and count >= expected - self.slack(expected)
        if count and fits and self.most_read:
            self.most_read = max(self.most_read, count)
            # A count that is a little low may be a small cut, so only one that is close improves the scale.
            if self.per_word != 1 and (span := words - self._base[0]) > self._span and count > 0.97 * expected:
                self._span, self.per_word = span, (count - self._base[1]) / span
        return Shot(expected, count, fits)

    def ask(self, texts: Sequence[str], tokens: int, max_tokens: int = 1) -> Answer:
        """Each text is a message from the user."""
        messages: list[Json] = []
        for text in texts:
            messages += [{"role": "assistant", "content": "ok"}, {"role": "user", "content": text}]
        trial = Trial(messages[1:], max_tokens, label=f"{tokens:,} tokens", input_tokens=self.worst_case(tokens).input)
        [answer] = self._engine.run([trial])
        self.runs.append(answer.run)
        self.server = answer.server or self.server
        return answer

    def _stated_in(self, failure: Failure, size: int) -> int | None:
        """A rate limit, a crash or a proxy's limit on the body says nothing of the window."""
        kind = kind_of_error(f"{failure.code or ''} {failure.message}", failure.status)
        name = kind.name if kind else ""
        is_unexplained = name in ("bad-request", "unprocessable", "too-large") and failure.status in _BLAMES_THE_REQUEST
        if name != "context-overflow" and not is_unexplained:
            raise CannotTell(f"a request of {size:,} tokens failed for another reason: {self._said(failure)}")
        return numbers_in(failure).get("window")

    def _said(self, failure: Failure) -> str:
        return self._engine.store.masked(f"{failure.status or ''} {head(failure.message, 200)}".strip())
