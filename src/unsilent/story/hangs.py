"""Calls that will never return. An open step alone is not one: the program may still be running."""

from collections.abc import Iterator

from msgspec import Struct

from unsilent.model import Severity, Step
from unsilent.story.course import Course, error_of, kind_name, lasted, signal_of, was_asked_to_stop
from unsilent.text.local_time import duration
from unsilent.text.phrasing import head

PATIENT_SECONDS = 5.0
"""Whoever stops a program sooner than this was not waiting for the call."""
_GIVING_UP = ("timeout", "terminated", "gateway-timeout")
_TIMERS = ("SIGALRM",)


class Hang(Struct, frozen=True, kw_only=True):
    step: Step
    severity: Severity
    seconds: float | None
    how: str
    """What ended the wait, in words."""
    end: Step | None = None

    @property
    def wait(self) -> str:
        return f"after {duration(self.seconds)}, {self.how}" if self.seconds else self.how


def hangs_in(course: Course, *kinds: str) -> Iterator[Hang]:
    for step in course.steps:
        if step.kind in kinds and _was_cut_off(step) and (hang := _hang(course, step)):
            yield hang


def _was_cut_off(step: Step) -> bool:
    return step.outcome in ("unfinished", "cancelled") or _was_interrupted(step)


def _was_interrupted(step: Step) -> bool:
    return step.failure is not None and step.failure.code == "KeyboardInterrupt"


def _hang(course: Course, step: Step) -> Hang | None:
    if any(inner.kind == "approval" and not inner.remark for inner in course.inside(step)):
        return None
    crash = next((crash for crash in course.crashes if crash.number > step.number), None)
    for waiter in (*filter(None, [crash]), *course.around(step)):
        if kind_name(waiter) in _GIVING_UP and not course.went_on_after(step):
            how = f"the run ended with `{head(error_of(waiter), 120)}`"
            return Hang(step=step, severity="error", seconds=lasted(step, waiter.ended), how=how, end=waiter)
    end = course.exit
    seconds = lasted(step, end.ended if end else None)
    if _was_interrupted(step) or (end and was_asked_to_stop(end)):
        severity: Severity = "warning" if (seconds or 0) >= PATIENT_SECONDS else "note"
        how = f"the program was stopped by {signal_of(end)}" if end and signal_of(end) else "it was interrupted"
        return Hang(step=step, severity=severity, seconds=seconds, how=how, end=end)
    # Another error, or a fatal signal, took it down with everything else.
    if step.outcome != "unfinished" or crash or (end and _was_fatal(end)):
        return None
    if end and end.failure:
        how = f"the program {'was ' * bool(signal_of(end))}{end.failure.message}"
        return Hang(step=step, severity="error", seconds=seconds, how=how, end=end)
    return Hang(step=step, severity="warning", seconds=seconds, how="its process ended") if step.left else None


def _was_fatal(end: Step) -> bool:
    return signal_of(end) not in ("", *_TIMERS) or kind_name(end) in ("out-of-memory", "killed")
