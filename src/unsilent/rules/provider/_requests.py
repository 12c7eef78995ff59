"""Failed calls to a model, with their retries, and whether the run got over them."""

from bisect import bisect_right
from collections.abc import Callable, Hashable, Iterator, Sequence
from operator import attrgetter
from typing import Literal

from msgspec import Struct

from unsilent.ledger import Ledger
from unsilent.model import Failure, Finding, Layer, Severity, Step
from unsilent.rules import _calls as calls
from unsilent.rules.loss.window_refused import is_overflow
from unsilent.story.course import course_of, error_evidence, has_failed, kind_name, kind_of
from unsilent.text.phrasing import counted
from unsilent.threads import is_told

Sort = Literal["refused", "failed", "inside"]

MAX_CITED = 10
_CALLS = ("model", "embedding")
_BLAMES_THE_REQUEST = ("orchestration", "input", "parse")
_ALSO_REFUSALS = ("unknown-model", "tools-not-enabled", "unsupported-parameter", "unprocessable", "bad-request")


class Setback(Struct, frozen=True):
    steps: list[Step]
    """Every try of every request that failed so, the one that decided first."""
    tries: int
    """Of the first request."""
    severity: Severity
    sequel: str

    @property
    def step(self) -> Step:
        return self.steps[0]

    @property
    def failure(self) -> Failure:
        return self.step.failure or Failure(message="")

    def finding(self, message: str, cause: str, help: str, layer: Layer = "model") -> Finding:
        again = f"; it was sent {self.tries:,} times" if self.tries > 1 else ""
        others = len(self.steps) - self.tries
        again += f"; {counted(others, 'other call')} failed the same way" if others else ""
        return Finding(
            severity=self.severity,
            layer=layer,
            step=self.step.number,
            line=self.step.line,
            message=message,
            cause=cause + again + self.sequel,
            help=help if self.severity != "note" else "",
            evidence=tuple(map(error_evidence, self.steps[:MAX_CITED])),
        )


def setbacks(ledger: Ledger, sort: Sort) -> list[Setback]:
    return [setback for setback in ledger.shared(_setbacks) if _sort_of(setback.step) == sort]


def server_of(step: Step) -> str:
    return "the embedding server" if step.kind == "embedding" else "the model's server"


def _sort_of(step: Step) -> Sort:
    status, kind = (step.failure and step.failure.status) or 0, kind_of(step)
    if 200 <= status < 300 and not (step.failure and step.failure.stack):
        return "inside"
    if kind is None:
        return "failed"
    is_refusal = kind.name in _ALSO_REFUSALS or kind.layers[0] in _BLAMES_THE_REQUEST
    return "refused" if (is_refusal and status < 500) or kind.name == "not-found" else "failed"


def _setbacks(ledger: Ledger) -> list[Setback]:
    failed = [step for step in course_of(ledger).failed if step.kind in _CALLS]
    if not failed:
        return []
    answered = _answers(ledger)
    found: dict[Hashable, Setback] = {}
    for tries in _series(failed, answered):
        last = tries[-1]
        if last.kind == "model" and is_overflow(ledger, last):
            continue
        severity, sequel = _sequel(ledger, last, answered)
        key = last.kind, last.name, _sort_of(last), kind_name(last), severity
        if key in found:
            found[key].steps.extend(tries)
        else:
            found[key] = Setback([last, *tries[:-1]], len(tries), severity, sequel)
    return list(found.values())


def _series(failed: Sequence[Step], answered: dict[Hashable, list[Step]]) -> Iterator[list[Step]]:
    """A request with its retries, whatever each of them met."""

    def request(step: Step) -> Hashable:
        return step.kind, step.name, calls.request_of(step).messages, step.documents, _recovery(step, answered)

    yield from calls.grouped(failed, request)


def _jobs(step: Step) -> Iterator[Hashable]:
    """Calls that share one of these stand in for each other."""
    question = calls.last_user_message(step)
    if step.kind == "embedding":
        yield step.documents
    else:
        yield from (("thread", step.thread), *([question.text] if question else []))


def _answers(ledger: Ledger) -> dict[Hashable, list[Step]]:
    found: dict[Hashable, list[Step]] = {}
    for step in ledger.run.steps:
        if step.kind in _CALLS and not has_failed(step) and step.outcome != "unfinished":
            for job in (step.kind, *_jobs(step)):
                found.setdefault(job, []).append(step)
    return found


def _recovery(step: Step, answered: dict[Hashable, list[Step]]) -> Step | None:
    is_known = (calls.request_of(step).messages or step.documents) and not is_told(step)
    later = (_first_after(step, answered.get(job, [])) for job in (_jobs(step) if is_known else [step.kind]))
    return min(filter(None, later), key=_number, default=None)


def _first_after(step: Step, steps: list[Step]) -> Step | None:
    at = bisect_right(steps, step.number, key=_number)
    return steps[at] if at < len(steps) else None


_number: Callable[[Step], int] = attrgetter("number")


def _sequel(ledger: Ledger, step: Step, answered: dict[Hashable, list[Step]]) -> tuple[Severity, str]:
    course = course_of(ledger)
    if recovery := _recovery(step, answered):
        other = f", with {recovery.name}" if recovery.name and step.name and recovery.name != step.name else ""
        return "note", f"; step {recovery.number} went through{other}"
    if course.is_going and course.open[-1].number > step.number:
        return "note", "; the run is still going"
    if not _first_after(step, answered.get("model", [])):
        return "error", "; the run ends there"
    if tool := course.tool_around(step):
        return "note", f"; it was made inside {tool.name}, and the run went on"
    return "warning", "; the run went on without it"
