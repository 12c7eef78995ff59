"""How a run's steps hang together, what their errors mean, and how the run came to its end."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache

from unsilent.errors import ErrorKind, kind_of_error
from unsilent.ledger import Ledger
from unsilent.model import Evidence, Step
from unsilent.text.patterns import compiled
from unsilent.text.phrasing import head

_MAX_DEPTH = 100
_MIN_QUOTED_CHARS, _QUOTED_CHARS = 8, 80
_SIGNAL = compiled(r"killed by (SIG\w+|signal \d+)")
ASKS_TO_STOP = ("SIGINT", "SIGTERM", "SIGHUP", "SIGPIPE")
_NO_FAULT = compiled(
    r"(?:^|\.)(?:KeyboardInterrupt|SystemExit|CancelledError|GraphBubbleUp|GraphInterrupt|NodeInterrupt|ParentCommand"
    r"|ApprovalRequired|CallDeferred|WaitingForEvent|FinalAnswerException|RecordsLost)$"
)
_kind_of = lru_cache(maxsize=256)(kind_of_error)


def course_of(ledger: Ledger) -> "Course":
    return ledger.shared(Course)


def has_failed(step: Step) -> bool:
    """Frameworks also pause, jump and stop by exceptions."""
    return step.failure is not None and step.kind != "log" and not _NO_FAULT.search(step.failure.code or "")


def error_of(step: Step) -> str:
    """In words, with its type or code. A log record may have only its message."""
    if (failure := step.failure) is None:
        return (step.output or "") if step.kind == "log" else ""
    code = (failure.code or "").rpartition(".")[2] if step.kind != "model" or failure.stack else failure.code or ""
    is_plain = code in failure.message or code == "isError" or code.isdecimal()
    said = failure.message if is_plain else f"{code}: {failure.message}"
    return f"{said}: {step.answered}" if step.kind == "external" and step.answered.strip() else said


def kind_of(step: Step) -> ErrorKind | None:
    if (failure := step.failure) is None:
        return None
    kind = _kind_of(error_of(step)[:2000], failure.status)
    if failure.stack and (kind is None or kind.vague):  # the exception that it was raised from may say more
        return _kind_of(failure.stack, failure.status) or kind
    return kind


def kind_name(step: Step) -> str:
    return kind.name if (kind := kind_of(step)) else ""


def error_evidence(step: Step, excerpt: str = "") -> Evidence:
    return Evidence(step=step.number, line=step.line, path="error", excerpt=head(excerpt or error_of(step), 200))


def signal_of(step: Step) -> str:
    found = _SIGNAL.match(step.failure.message) if step.kind == "exit" and step.failure else None
    return found[1] if found else ""


def was_asked_to_stop(step: Step) -> bool:
    return signal_of(step) in ASKS_TO_STOP


def repeats(later: Step, earlier: Step) -> bool:
    """The later error quotes the earlier, or was raised from it."""
    if not later.failure or not (failure := earlier.failure):
        return False
    error = error_of(later)
    return (
        quotes(f"{error}\n{later.failure.stack}", failure.message)
        or error_of(earlier)[:_QUOTED_CHARS] in error
        or names_status(later.failure.message, failure.status)
    )


def opening(error: str) -> str:
    """As much of it as a quotation must hold."""
    return error.strip()[:_QUOTED_CHARS]


def quotes(text: str, error: str) -> bool:
    return len(said := opening(error)) >= _MIN_QUOTED_CHARS and said in text


def names_status(text: str, status: int | None) -> bool:
    """That of a failed request, and not as part of a longer number."""
    return status is not None and status >= 400 and re.search(rf"(?<!\d){status}(?!\d)", text) is not None


def process_of(step: Step) -> str:
    return step.lane.partition("-")[0]


def lasted(step: Step, until: float | None = None) -> float | None:
    end = step.ended or until or step.left
    return max(end - step.started, 0) if end and step.started else None


class Course:
    def __init__(self, ledger: Ledger) -> None:
        self.steps = ledger.run.steps
        self.failed = [step for step in self.steps if step.failure and has_failed(step)]
        self.crashes = [step for step in self.steps if step.kind == "exception" and step.failure]
        self.exit = next((step for step in reversed(self.steps) if step.kind == "exit" and not step.is_child), None)
        """Of the program itself. A clean one is not recorded."""

    @cached_property
    def _by_id(self) -> dict[str, Step]:
        return {step.id: step for step in self.steps}

    @cached_property
    def _children(self) -> dict[str | None, list[Step]]:
        found: dict[str | None, list[Step]] = {}
        for step in self.steps:
            found.setdefault(step.parent, []).append(step)
        return found

    @cached_property
    def open(self) -> list[Step]:
        return [step for step in self.steps if step.outcome == "unfinished" and step.kind != "approval"]

    @cached_property
    def is_going(self) -> bool:
        """Something is open, and nothing says that its process has gone."""
        return self.exit is None and not self.crashes and any(step.left is None for step in self.open)

    def around(self, step: Step) -> Iterator[Step]:
        """The nearest first."""
        for _ in range(_MAX_DEPTH):
            if (parent := self._by_id.get(step.parent or "")) is None:
                return
            yield (step := parent)

    def children_of(self, step: Step) -> Sequence[Step]:
        return self._children.get(step.id, ())

    def inside(self, step: Step) -> list[Step]:
        """At any depth, in order."""
        found, waiting = set[Step](), [step]
        while waiting:
            fresh = [child for child in self.children_of(waiting.pop()) if child not in found]
            found.update(fresh)
            waiting += fresh
        return sorted(found - {step}, key=lambda child: child.number)

    def tool_around(self, step: Step) -> Step | None:
        """The outermost, since a framework's step for a call holds the adapter's."""
        found = None
        for outer in (step, *self.around(step)):
            if outer.kind in ("tool", "retrieval") and (found is None or outer.name == found.name):
                found = outer
        return found

    def went_on_after(self, step: Step) -> bool:
        """A model was asked something later, and not by this step itself."""
        for later in reversed(self._calls):
            if later.number <= step.number:
                return False
            if step not in self.around(later):
                return True
        return False

    @cached_property
    def _calls(self) -> list[Step]:
        return [step for step in self.steps if step.kind == "model"]

    def open_at(self, death: Step) -> Step | None:
        """The latest tool, or else step of any kind, that was at work when the process died."""
        if death.is_child:
            return self.tool_around(death)
        steps = [step for step in self.open if step.number < death.number]
        return next(filter(None, map(self.tool_around, reversed(steps))), steps[-1] if steps else None)
