"""The smallest part of a request that still fails in the same way."""

import json
import re
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from unsilent.experiments.bisecting.parts import (
    CONVERSATIONS,
    MAX_DEPTH,
    Path,
    calls_with_results,
    is_kept,
    texts_in,
    value_at,
    with_value,
)
from unsilent.experiments.bisecting.search import BisectError
from unsilent.experiments.results import Result
from unsilent.model.sheets import Prose, Sheet, Table
from unsilent.report.layout import COLUMNS, prose
from unsilent.report.text import Paint, plain
from unsilent.text.jsontext import dumps
from unsilent.text.phrasing import counted, head
from unsilent.text.terminal import inert_json

Body = dict[str, Any]
Sender = Callable[[Body], str]
"""Gives the error, or nothing if the request succeeds."""
T = TypeVar("T")

MAX_TRIALS = 100
_VARYING = re.compile(r"\b(?:req|request|chatcmpl|msg)[-_][A-Za-z0-9]{8,}|\b[0-9a-f-]{16,}\b|\d+")
_SHOWN_CHARS = 4000


class ShrinkResult(Result, frozen=True, kw_only=True):
    request: Body
    error: str
    characters_before: int
    characters: int
    trials: int
    finished: bool
    """False if the trials ran out, so that a smaller request may fail too."""

    def to_text(self, columns: int = COLUMNS, paint: Paint = plain) -> str:
        return "\n".join([*prose(self._findings(), columns), "", self._shown()])

    def table(self) -> Table:
        row = (self.characters_before, self.characters, self.trials, self.error, dumps(self.request))
        return Table(header=("characters before", "characters", "trials", "error", "request"), rows=(row,))

    def sheet(self) -> Sheet:
        verdict, *others = self._findings()
        parts = (*map(Prose, others), Prose(self._shown(), "verbatim"))
        return Sheet(
            kind="bisect --shrink", subject=str(self.request.get("model", "a request")), verdict=verdict, parts=parts
        )

    def _findings(self) -> list[str]:
        sizes = f"{self.characters:,} of {counted(self.characters_before, 'character')}"
        lines = [f"{sizes} still fail in the same way, after {counted(self.trials, 'trial')}", head(self.error, 300)]
        return lines + ["the trials ran out, so a smaller request may fail too"] * (not self.finished)

    def _shown(self) -> str:
        text = inert_json(json.dumps(self.request, ensure_ascii=False, indent=2))
        rest = len(text) - _SHOWN_CHARS
        return text if rest <= 0 else f"{text[:_SHOWN_CHARS]}\n... and {counted(rest, 'more character')}"


class _OutOfTrials(Exception):
    pass


class Shrinker:
    def __init__(self, body: Body, send: Sender, max_trials: int = MAX_TRIALS) -> None:
        self._body, self._send, self._max_trials = body, send, max_trials
        self._error = ""
        self._tried: set[int] = set()

    def run(self) -> ShrinkResult:
        before = dumps(self._body)
        self._tried.add(hash(before))
        self._error = self._send(self._body)
        if not self._error:
            raise BisectError("the request does not fail at this endpoint, so there is nothing to shrink")
        finished = True
        try:
            self._drop_messages()
            if isinstance(self._body.get("tools"), list):
                self._drop_items(("tools",))
            self._drop_fields(())
            texts = sorted(texts_in(self._body, ()), key=lambda path: -len(value_at(self._body, path)))
            for path in texts:
                self._drop_characters(path)
        except _OutOfTrials:
            finished = False
        return ShrinkResult(
            request=self._body,
            error=self._error,
            characters_before=len(before),
            characters=len(dumps(self._body)),
            trials=len(self._tried),
            finished=finished,
        )

    def _keeps_failing(self, path: Path, value: Any) -> bool:
        """If it does, the change is kept."""
        body = with_value(self._body, path, value)
        if (key := hash(dumps(body))) in self._tried:
            return False
        if len(self._tried) >= self._max_trials:
            raise _OutOfTrials
        self._tried.add(key)
        error = self._send(body)
        if is_same := bool(error) and _signature(error) == _signature(self._error):
            self._body, self._error = body, error
        return is_same

    def _drop_messages(self) -> None:
        if name := next((name for name in CONVERSATIONS if isinstance(self._body.get(name), list)), None):
            turns = calls_with_results(self._body[name])
            _reduce(turns, lambda kept: self._keeps_failing((name,), [each for turn in kept for each in turn]), 1)

    def _drop_items(self, path: Path) -> None:
        _reduce(value_at(self._body, path), lambda kept: self._keeps_failing(path, kept), 1)

    def _drop_fields(self, path: Path) -> None:
        value = value_at(self._body, path)
        if len(path) > MAX_DEPTH or not isinstance(value, dict | list):
            return
        if isinstance(value, dict):
            kept = {name for name in value if is_kept(name, value[name], path)}

            def fails_with(names: Sequence[str]) -> bool:
                return self._keeps_failing(path, {k: v for k, v in value.items() if k in kept or k in names})

            _reduce([name for name in value if name not in kept], fails_with, 0)
        elif path[0] not in CONVERSATIONS and path != ("tools",):
            self._drop_items(path)
        left = value_at(self._body, path)
        for key in list(left) if isinstance(left, dict) else range(len(left)):
            self._drop_fields((*path, key))

    def _drop_characters(self, path: Path) -> None:
        """By halving from each end, which finds one bad character and a limit on length alike in few trials."""
        for keeps_start in (True, False):
            text = value_at(self._body, path)
            passes, fails = 0, len(text)
            guesses = [1, fails - 1]
            while fails - passes > 1:
                size = guesses.pop(0) if guesses else (passes + fails) // 2
                if self._keeps_failing(path, text[:size] if keeps_start else text[-size:]):
                    fails = size
                else:
                    passes = size


def _reduce(items: list[T], fails_with: Callable[[list[T]], bool], fewest: int) -> None:
    """Drops ever smaller runs of items, down to single ones."""
    length = len(items)
    while length:
        start = 0
        while start < len(items):
            rest = items[:start] + items[start + length :]
            if len(rest) >= fewest and fails_with(rest):
                items = rest
            else:
                start += length
        length = 0 if length == 1 else (min(length, len(items)) + 1) // 2


def _signature(error: str) -> str:
    """Counts, positions and request ids change as a request shrinks. The status that opens the error must not."""
    status = re.match(r"\D{0,10}\d{3}\b", error)
    return (status[0] if status else "") + _VARYING.sub("#", error)
