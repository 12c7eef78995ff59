"""The program ran out of memory.

## What it finds

A process that Linux killed for lack of memory, which `unsilent run` tells from any other `SIGKILL` by the kernel's
count of such kills. Also a `MemoryError` or a GPU's out-of-memory error that a tool raised or that nothing caught. The
finding names the call that was at work, and the last known size of the process.

## Severity

Error, or a note when the agent went on.

## What to do

Look at what that call loads, and at what the run keeps from step to step. Read large files and tables in parts.
"""

from collections.abc import Iterator

from unsilent.ledger import Ledger
from unsilent.model import Finding
from unsilent.rules.runtime._memory import last_known
from unsilent.story.course import course_of, error_evidence, error_of, kind_name
from unsilent.text.phrasing import head

_MAX_CITED = 10


def check(ledger: Ledger) -> Iterator[Finding]:
    course = course_of(ledger)
    # In a transcript, a tool's error is whatever a command printed.
    own = (step for step in course.failed if step.kind in ("exit", "exception") or (step.kind == "tool" and step.lane))
    if not (steps := [step for step in own if kind_name(step) == "out-of-memory"]):
        return
    steps = [step for step in steps if not course.went_on_after(step)] or steps
    first, went_on = steps[0], course.went_on_after(steps[0])
    during = first if first.kind == "tool" else course.open_at(first)
    what = "the system killed it" if first.kind == "exit" else f"the error is `{head(error_of(first), 120)}`"
    facts = [what + (f", at {first.site}" if first.site else ""), *last_known(course, first)]
    yield Finding(
        severity="note" if went_on else "error",
        layer="runtime",
        step=first.number,
        line=first.line,
        message="the program ran out of memory" + (f" during {during.name}" if during else ""),
        cause="; ".join(facts + ["the agent went on"] * went_on),
        help=f"look at what {during.name if during else 'the last step'} loads, and at what the run keeps",
        tool=during.name if during and during.kind == "tool" else None,
        evidence=tuple(map(error_evidence, steps[:_MAX_CITED])),
    )
