"""An exception that nothing caught.

## What it finds

One that ended the program, a thread, a request or a `record()` block, with its type, its message and the last line of
your own code that it passed. Where it only repeats the failure of a tool or of a model call, it stands under that
finding.

## Severity

Error, or a warning when the run went on after it, as it does when a thread dies.

## What to do

`unsilent show --step N` has the whole traceback, and `unsilent explain "TEXT"` says what the error usually means.
"""

from collections.abc import Iterator

from unsilent.ledger import Ledger
from unsilent.model import Finding, Layer, Step
from unsilent.rules._calls import grouped
from unsilent.story.course import Course, course_of, error_evidence, error_of, has_failed, kind_name, kind_of, repeats
from unsilent.text.phrasing import head

_MAX_SUSPECTS = 20
_LAYERS: dict[str, Layer] = {"model": "model", "embedding": "model", "tool": "tool", "external": "external"}


def check(ledger: Ledger) -> Iterator[Finding]:
    course = course_of(ledger)
    crashes = [crash for crash in course.crashes if has_failed(crash) and kind_name(crash) != "out-of-memory"]
    for group in grouped(crashes, lambda crash: (crash.name, crash.site)):
        crash, kind = group[-1], kind_of(group[-1])
        origin, went_on = _origin(course, crash), course.went_on_after(crash)
        facts = [f"it was raised at {crash.site}"] if crash.site else []
        facts += [f"it comes from step {origin.number}, {origin.name}"] if origin else []
        facts += [kind.means] if kind and not kind.vague and not origin else []
        facts += [f"it happened {len(group):,} times"] if len(group) > 1 else []
        layer = kind.layers[0] if kind and not kind.vague else "runtime"
        yield Finding(
            severity="warning" if went_on else "error",
            layer=(origin.layer or _LAYERS.get(origin.kind, layer)) if origin else layer,
            step=crash.number,
            line=crash.line,
            message=f"nothing caught {head(error_of(crash), 160)}",
            cause="; ".join([*facts, "the rest of the run went on" if went_on else "the run ends there"]),
            help=kind.next if kind and not kind.vague else f"`unsilent show --step {crash.number}` has the traceback",
            evidence=tuple(error_evidence(step) for step in (crash, origin) if step),
        )


def _origin(course: Course, crash: Step) -> Step | None:
    calls = [step for step in course.failed if step.number < crash.number and step.kind in _LAYERS][-_MAX_SUSPECTS:]
    return next((step for step in reversed(calls) if repeats(crash, step) and not course.went_on_after(step)), None)
