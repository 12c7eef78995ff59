"""The process's memory rose all through the run.

## What it finds

Resident memory that grew in each quarter of the run, by half or more in all, and was not given back. One jump, as when
a model or an index is loaded, is not reported. It needs `unsilent run` or the SDK, which take a sample as steps end, at
most four times a second, and a run with at least six samples. In a service, other requests count too.

## Severity

Warning from 256 MiB of growth, and a note from 64 MiB.

## What to do

Look for what is kept from step to step: whole results in the history or the state, a cache with no limit, open
responses. `tracemalloc` shows where it was allocated.
"""

from collections import Counter
from collections.abc import Iterator
from itertools import pairwise

from unsilent.ledger import Ledger
from unsilent.model import Finding, Step
from unsilent.rules._calls import point_at
from unsilent.rules.runtime._memory import MEGABYTE, samples_of, size
from unsilent.story.course import course_of, kind_name

_MIN_SAMPLES = 6
_NOTE, _WARNING = 64 * MEGABYTE, 256 * MEGABYTE
_PARTS, _SHARE_OF_EACH = 4, 0.08


def check(ledger: Ledger) -> Iterator[Finding]:
    course = course_of(ledger)
    if course.exit and kind_name(course.exit) == "out-of-memory":
        return  # that finding says so
    # The first sample comes before the imports that a first call sets off.
    rising = [samples[1:] for samples in samples_of(course).values() if len(samples) >= _MIN_SAMPLES]
    for samples in filter(_rises, rising):
        (start, first), (end, last) = samples[0], samples[-1]
        tools = Counter(step.name for step in course.steps[start.number : end.number] if step.kind == "tool")
        most = "".join(f"; {name} was called {count:,} times" for name, count in tools.most_common(1) if count > 1)
        yield Finding(
            severity="warning" if last - first >= _WARNING else "note",
            layer="runtime",
            step=end.number,
            line=end.line,
            message=f"memory rose steadily, from {size(first)} to {size(last)}",
            cause=f"it grew in each quarter of the way from step {start.number} to step {end.number}{most}",
            help="look for what is kept from step to step: whole results in the state, or a cache with no limit",
            evidence=(point_at(end, "memory", size(last)),),
        )


def _rises(samples: list[tuple[Step, int]]) -> bool:
    counts = [count for _, count in samples]
    growth = counts[-1] - counts[0]
    # The least that it has from each point on, so that what is given back does not count.
    floors = [min(counts[(len(counts) - 1) * part // _PARTS :]) for part in range(_PARTS + 1)]
    is_steady = all(later - earlier >= _SHARE_OF_EACH * growth for earlier, later in pairwise(floors))
    return is_steady and growth >= max(_NOTE, counts[0] / 2)
