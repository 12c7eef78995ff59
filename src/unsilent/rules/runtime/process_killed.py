"""A signal killed the program, or a process that it started.

## What it finds

Death by `SIGKILL`, `SIGSEGV`, `SIGABRT` and the like, which leaves no traceback, with the call that was at work. A
child that is killed often passes unnoticed: the tool returns the output so far. Signals that ask a process to stop,
such as `SIGTERM` and `SIGINT`, are not reported, nor is a child that the program killed itself.

## Severity

Error for the program. Warning for a child, or a note when a later call did the job.

## What to do

For `SIGKILL`, look for lack of memory (`dmesg`, or `OOMKilled` in the container's status) and for a supervisor's time
limit. For a crash, run Python with `-X faulthandler`. Check the status of each child.
"""

from collections.abc import Iterator

from unsilent.ledger import Ledger
from unsilent.model import Finding, Severity, Step
from unsilent.rules._calls import grouped
from unsilent.rules.runtime._memory import last_known
from unsilent.rules.tool._sequel import sequel_of
from unsilent.story import stories_of
from unsilent.story.course import course_of, error_evidence, kind_name, lasted, signal_of, was_asked_to_stop
from unsilent.text.local_time import duration

_MAX_CITED = 10
_KILLED = "look for lack of memory in `dmesg` or the container's status, and for a supervisor's time limit"
_CRASHED = "look at the native code that it was running; in Python, `-X faulthandler` prints the place"
_CRASHES = ("SIGSEGV", "SIGABRT", "SIGBUS", "SIGILL", "SIGFPE", "SIGTRAP")


def check(ledger: Ledger) -> Iterator[Finding]:
    course = course_of(ledger)
    deaths = [step for step in course.failed if step.kind == "exit" and _signal(step)]
    for group in grouped(deaths, lambda step: (step.is_child, step.name, _signal(step))):
        death, during = group[-1], course.open_at(group[-1])
        child = death.name if " " in death.name else f"the child process {death.name}"
        who = child if death.is_child else "the program"
        seconds = lasted(during, death.ended) if during and not death.is_child else None
        facts = [f"{during.name} had been at work for {duration(seconds)}"] if during and seconds else []
        facts += [f"the program learned of it at {death.site}"] if death.site else []
        facts += [f"it happened {len(group):,} times"] if len(group) > 1 else []
        yield Finding(
            severity=_of_a_child(ledger, during) if death.is_child else "error",
            layer="runtime",
            step=death.number,
            line=death.line,
            message=f"{who} was killed by {_signal(death)}" + (f" during {during.name}" if during else ""),
            cause="; ".join(facts + last_known(course, death)),
            help=_CRASHED if _signal(death) in _CRASHES else _KILLED,
            tool=during.name if during and during.kind == "tool" else None,
            evidence=tuple(map(error_evidence, group[-_MAX_CITED:])),
        )


def _signal(step: Step) -> str:
    """A shell around the program turns the signal into a status."""
    if was_asked_to_stop(step) or (name := kind_name(step)) == "out-of-memory":
        return ""
    return signal_of(step) or ("SIGKILL" if name == "killed" else "")


def _of_a_child(ledger: Ledger, tool: Step | None) -> Severity:
    for story in stories_of(ledger) if tool else ():
        if action := next((action for action in story.actions if action.ran is tool), None):
            return "note" if sequel_of(story).recovery(action) else "warning"
    return "warning"
