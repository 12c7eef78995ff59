"""The failed tool call that a run ended on."""

from msgspec import Struct

from unsilent.ledger import Ledger
from unsilent.model import Step
from unsilent.story.course import Course, course_of, has_failed, kind_name, repeats
from unsilent.threads import is_told


class Blocker(Struct, frozen=True):
    step: Step
    end: Step | None
    """The error that the run ended with. None where the program caught it, and just stopped."""


def blocker_of(ledger: Ledger) -> Blocker | None:
    return ledger.shared(_blocker)


def _blocker(ledger: Ledger) -> Blocker | None:
    course = course_of(ledger)
    failed = [step for step in course.failed if step.kind in ("tool", "retrieval") and course.tool_around(step) is step]
    if not failed or course.is_going:
        return None
    last = [step for step in failed if not course.went_on_after(step)]
    worked = {step.name: step.number for step in course.steps if step.kind == "tool" and not step.failure}
    last = [step for step in last if worked.get(step.name, 0) <= step.number or course.crashes]
    for step in reversed(last):
        ends = (*(crash for crash in course.crashes if crash.number > step.number), *_failed_around(course, step))
        if end := next((end for end in ends if repeats(end, step)), None):
            return Blocker(step, end)
    if not last or any(map(is_told, ledger.run.calls[-1:])):
        return None
    return _without_its_words(course, last[-1])


def _failed_around(course: Course, step: Step) -> list[Step]:
    """The outermost step, if it failed too: then nothing in the run caught the error."""
    return [outer for outer in [*course.around(step)][-1:] if has_failed(outer)]


def _without_its_words(course: Course, step: Step) -> Blocker | None:
    inside = set(course.inside(step))
    later = (other for other in course.steps[step.number :] if other not in inside)
    if any(other.kind in ("tool", "retrieval") and (other.started or 0) >= (step.ended or 0) for other in later):
        return None  # the program went on to other work
    ends = [*(crash for crash in course.crashes if crash.number > step.number), *_failed_around(course, step)]
    if ends:
        return Blocker(step, ends[0]) if kind_name(ends[0]) == "terminated" else None
    # Only our own recorder would have seen whatever came next.
    return Blocker(step, course.exit) if step.lane else None
