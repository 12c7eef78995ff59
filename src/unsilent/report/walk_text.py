"""A run read in five steps, for a terminal."""

from collections.abc import Iterator, Sequence
from itertools import zip_longest

from unsilent.model import Finding
from unsilent.report.digests import (
    TROUBLE,
    arguments_in_full,
    around,
    result_of,
    shortfall_of,
    size_of,
    status_of,
)
from unsilent.report.layout import folded, one_line
from unsilent.report.review import Review
from unsilent.report.text import Paint, headline
from unsilent.report.trail import trail_of
from unsilent.report.trail_text import TrailText
from unsilent.report.walk import DOUBT, Pair, Part, pairs_of, part_of, telling, weightiest, weights
from unsilent.story import Action
from unsilent.story.results import outcome_of
from unsilent.story.verdicts import Claim
from unsilent.text.phrasing import counted
from unsilent.text.terminal import padded

_SIDE_BY_SIDE = 76
_ENTRIES, _CALLS, _PAIRS, _CLAIMS = 24, 5, 5, 8
_FEW = 3
_BLOCK_LINES, _ANSWER_LINES = 6, 12
_NO_CLAIM = "it makes no claim of a kind that can be checked, which does not show that it is right"
_ROLES = {"supported": "note", "contradicted": "error", "guess": "warning"}


class WalkText:
    def __init__(self, review: Review, *, columns: int, paint: Paint) -> None:
        self._review, self._columns, self._paint = review, columns, paint
        self._weights = weights(review)

    def lines(self) -> Iterator[str]:
        parts: list[tuple[Part, str, Iterator[str]]] = [
            ("timeline", "what was done", self._timeline()),
            ("arguments", "what was asked for", self._arguments()),
            ("results", "what came back", self._results()),
            ("paraphrase", "what the model made of it", self._paraphrase()),
            ("answer", "what it claims, against the evidence", self._answer()),
        ]
        for number, (part, title, lines) in enumerate(parts, 1):
            title = one_line(f"{number}. {part.capitalize()}: {title}", self._columns - 1)
            yield from ("", self._paint(f"{title} ".ljust(self._columns, "-"), "strong"))
            yield from (f"  {line}".rstrip() for line in lines)
            for finding in self._review.diagnosis.findings:
                if part_of(self._review, finding) == part:
                    yield from ("", *(f"  {line}" for line in self._finding(finding)))

    def _timeline(self) -> Iterator[str]:
        trail = trail_of(self._review)
        weight = [max(1, self._weights[e.action]) if e.action else 4 if e.is_trouble else 2 for e, _ in trail]
        weight = [9 if n == 0 or trail[n][0].moment is self._review.answer else w for n, w in enumerate(weight)]
        shown = weightiest(trail, weight, _ENTRIES)
        text = TrailText(self._review, columns=self._columns - 2, paint=self._paint)
        yield from text.lines(shown, bare=True)
        yield from self._left_out(len(trail) - len(shown), "quieter step")

    def _chosen(self, actions: Sequence[Action]) -> list[Action]:
        weight = [self._weights[action] for action in actions]
        notable = sum(each > 1 for each in weight)
        return weightiest(actions, weight, _CALLS if len(actions) <= _CALLS else min(_CALLS, max(_FEW, notable)))

    def _arguments(self) -> Iterator[str]:
        actions = self._review.actions
        for action in (shown := self._chosen(actions)):
            yield self._title(action)
            yield from self._block(arguments_in_full(action) or "(none recorded)", _BLOCK_LINES)
        yield from self._left_out(len(actions) - len(shown), "quieter call") if actions else ["no tool was called"]

    def _results(self) -> Iterator[str]:
        actions = self._review.actions
        for action in (shown := self._chosen(actions)):
            status = status_of(action)
            facts = ", ".join(filter(None, [status, size_of(action)]))
            yield f"{self._title(action)}  {self._paint(facts, 'error' if status in TROUBLE else 'faint')}"
            yield from self._block(self._result(action, "", self._columns - 6), _BLOCK_LINES)
            yield from (self._paint(line, "warning") for line in self._block(shortfall_of(action), 2))
        yield from self._left_out(len(actions) - len(shown), "quieter result") if actions else ["no tool was called"]

    def _paraphrase(self) -> Iterator[str]:
        pairs = pairs_of(self._review)
        weight = [pair.doubt for pair in pairs]
        count = min(_PAIRS, max(_FEW, sum(each > DOUBT["supported"] for each in weight)))
        for number, pair in enumerate(shown := weightiest(pairs, weight, count)):
            yield from [""] * bool(number)
            yield from self._pair(pair)
            if pair.speech is not self._review.answer:
                yield from self._claims(pair.claims)
        yield from self._left_out(len(pairs) - len(shown), "quieter pair") if pairs else ["no words follow a result"]

    def _pair(self, pair: Pair) -> Iterator[str]:
        room = self._columns - 2
        is_wide = self._columns >= _SIDE_BY_SIDE
        half = (room - 3) // 2 if is_wide else room - 2
        claims = sorted(pair.claims, key=lambda claim: -DOUBT[claim.verdict])
        excerpt, words = (claims[0].excerpt, claims[0].words) if claims else ("", "")
        action = pair.action
        returned = f"step {self._review.label(action)}, {action.tool}" if action else "no call"
        result = self._result(action, excerpt, half) if action else "(no result bears on it)"
        said = around(pair.speech.text, words, _BLOCK_LINES, half * (_BLOCK_LINES - 1))[0]
        titles = [one_line(title, half) for title in (returned, f"step {pair.speech.step.number}, the model said")]
        left, right = (folded(text, half, _BLOCK_LINES) for text in (result, said))
        if not is_wide:
            for title, lines in zip(titles, (left, right), strict=True):
                yield from (self._paint(title, "strong"), *(f"  {line}" for line in lines))
            return
        yield self._paint(f"{padded(titles[0], half)} | {titles[1]}", "strong")
        yield from (f"{padded(one, half)} | {other}" for one, other in zip_longest(left, right, fillvalue=""))

    def _answer(self) -> Iterator[str]:
        if not (answer := self._review.answer):
            yield "the recording ends without one"
            return
        yield self._paint(f"step {answer.step.number}", "strong")
        yield from self._block(answer.text, _ANSWER_LINES)
        claims = [claim for claim in telling(self._review.claims) if claim.speech is answer]
        yield ""
        yield from self._claims(claims) if claims else folded(_NO_CLAIM, self._columns - 2, 3)

    def _claims(self, claims: Sequence[Claim]) -> Iterator[str]:
        room = self._columns - 16
        for claim in (shown := weightiest(claims, (DOUBT[claim.verdict] for claim in claims), _CLAIMS)):
            first, *rest = folded(f'"{" ".join(claim.words.split())}"', room, 2)
            if claim.verdict == "supported":
                by = f"  by step {self._review.label(claim.action)}" if claim.action else ""
                words = one_line(f'"{claim.words}"', room - len(by))
                yield f"{self._paint(f'{claim.verdict:<12}', _ROLES[claim.verdict])}  {words}{self._paint(by, 'faint')}"
                continue
            yield f"{self._paint(f'{claim.verdict:<12}', _ROLES[claim.verdict])}  {first}"
            source = f"step {self._review.label(claim.action)}" if claim.action else ""
            source += f": {claim.excerpt}" if source and claim.excerpt and claim.verdict == "contradicted" else ""
            grounds = f"{claim.reason} ({source})" if claim.reason and source else claim.reason or source
            grounds = " ".join(grounds.split())
            rest += [self._paint(line, "faint") for line in folded(grounds, room, 2)]
            yield from (" " * 14 + line for line in rest)
        yield from self._left_out(len(claims) - len(shown), "claim")

    def _finding(self, finding: Finding) -> Iterator[str]:
        label = f"{finding.severity}[{finding.rule}]"
        first, *rest = folded(headline(finding), self._columns - 4, 4)
        yield self._paint(label, finding.severity) + first.removeprefix(label) if first.startswith(label) else first
        yield from (f"  {line}" for line in rest)
        for name, text in (("cause", finding.cause), ("help", finding.help)):
            if text and finding.severity != "note" and not finding.caused_by:
                yield from (f"  {line}" for line in folded(f"{name}: {text}", self._columns - 4, 6))

    def _result(self, action: Action, excerpt: str, room: int) -> str:
        if action.result is None:
            return "(not recorded)"
        text = outcome_of(action).text
        return around(text, excerpt or result_of(action), _BLOCK_LINES, room * (_BLOCK_LINES - 2))[0] or "(nothing)"

    def _title(self, action: Action) -> str:
        return self._paint(one_line(f"step {self._review.label(action)}, {action.tool}", self._columns // 2), "strong")

    def _block(self, text: str, lines: int) -> list[str]:
        return [f"    {line}" for line in folded(text, self._columns - 6, lines)]

    def _left_out(self, count: int, noun: str) -> list[str]:
        return [self._paint(f"({counted(count, noun)} left out)", "faint")] * bool(count)
