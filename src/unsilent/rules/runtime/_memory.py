"""The memory samples of a run."""

from unsilent.model import Step
from unsilent.story.course import Course, process_of

MEGABYTE = 1 << 20


def samples_of(course: Course) -> dict[str, list[tuple[Step, int]]]:
    """For each process, in the order in which they were taken."""
    found: dict[str, list[tuple[Step, int]]] = {}
    for step in sorted((step for step in course.steps if step.memory), key=lambda step: step.ended or 0):
        found.setdefault(process_of(step), []).append((step, step.memory or 0))
    return found


def size(count: int) -> str:
    return f"{count / MEGABYTE:,.0f} MiB" if count < 1024 * MEGABYTE else f"{count / 1024 / MEGABYTE:,.1f} GiB"


def last_known(course: Course, step: Step) -> list[str]:
    """As a fact for a finding's cause, if there is one."""
    by_process = samples_of(course)
    samples = next(iter(by_process.values())) if len(by_process) == 1 else by_process.get(process_of(step), [])
    samples = [(at, count) for at, count in samples if at.number < step.number]
    if not samples or step.is_child:
        return []
    (_, first), (at, last) = samples[0], samples[-1]
    return [f"the process had {size(last)} at step {at.number}" + f", up from {size(first)}" * (last > 1.5 * first)]
