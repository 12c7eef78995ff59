"""Our own events, as steps. `docs/events.md` gives their fields."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from msgspec.structs import replace

from unsilent.formats.events.merging import merged
from unsilent.formats.events.responses import bad_responses
from unsilent.formats.events.steps import read_step
from unsilent.formats.spans.nesting import without_duplicates
from unsilent.formats.times import in_order
from unsilent.model import Event, Limit, Recording, Step
from unsilent.protocols import Pool, share_server_facts
from unsilent.protocols.values import Json, as_count, as_dict, as_id, as_str
from unsilent.text.phrasing import counted

__all__ = ["FORMAT_NAME", "as_one_run", "is_unrecorded", "read_events", "recording_of"]

FORMAT_NAME = "unsilent"
_SPAN_KINDS = ("span", "span-log")
_WINDOW = "context_window"
_TAGS = ("user", "session", "request_id", "release")


def recording_of(source: str, events: Sequence[Event], run: str) -> Recording:
    return as_one_run(source, *read_events(events), run)


def as_one_run(source: str, steps: Sequence[Step], problems: Sequence[str], run: str) -> Recording:
    """Whatever conversations and traces the steps hold."""
    for step in steps:
        step.trace = run
    return Recording(source=source, format=FORMAT_NAME, steps=tuple(steps), problems=tuple(problems))


def read_events(events: Sequence[Event]) -> tuple[list[Step], list[str]]:
    """The steps in order of start, and what is known to be missing."""
    spans = [event for event in events if event.head.get("kind") in _SPAN_KINDS]
    whole = merged(event for event in events if event.head.get("kind") not in _SPAN_KINDS)
    pool = Pool()
    read = {step: event for event in whole if (step := read_step(event, pool))}
    _tag_from_runs(read, whole)
    steps = [*_without_transport_copies(read), *_escaped_errors(whole, pool)]
    steps += [*bad_responses(whole, steps)]
    share_server_facts(steps)
    _mark_pauses(steps)
    _pass_on_windows(steps)
    if spans:
        from unsilent.formats.otlp_events import steps_of_span_events  # slow to import

        steps += steps_of_span_events(spans)
    steps = without_duplicates(in_order(steps))
    losses = [event.head for event in whole if event.head["kind"] == "lost"]
    for step in steps if any(head.get("hole") for head in losses) else ():
        step.amid_holes = True
    return steps, _problems(losses)


def _problems(losses: Iterable[Json]) -> list[str]:
    lost: Counter[str] = Counter()
    notices: dict[str, None] = {}
    for head in losses:
        if as_str(head.get("name")).startswith("--watch"):
            notices[head["name"]] = None
            continue
        whose = "" if head.get("run") else ", of this run or of another at the time"
        lost[as_str(head.get("name")) + whose] += as_count(head.get("count")) or 1
    return [*notices, *(f"{counted(n, 'event')} could not be recorded: {reason}" for reason, n in lost.items())]


def is_unrecorded(problem: str) -> bool:
    """It tells of something that the recorder missed, and not of damage to what it wrote."""
    return problem.startswith("--watch") or problem.partition(":")[0].endswith(" could not be recorded")


def _tag_from_runs(read: dict[Step, Event], events: Sequence[Event]) -> None:
    """A run's tags outrank those that were read from a request or a framework."""
    runs = {event.head["id"]: as_dict(event.head.get("tags")) for event in events if event.head.get("kind") == "run"}
    for step, event in read.items():
        tags = {**as_dict(event.head.get("tags")), **runs.get(as_str(event.head.get("run")), {})}
        for tag in _TAGS:
            setattr(step, tag, as_id(tags.get(tag)) or getattr(step, tag))


def _escaped_errors(events: Sequence[Event], pool: Pool) -> Iterator[Step]:
    """An exception that ended a run is its last step, unless a hook has recorded it as one."""
    caught = {as_str(event.head.get("run")) for event in events if event.head["kind"] == "exception"}
    for head in (event.head for event in events if event.head["kind"] == "run"):
        if (error := as_dict(head.get("error"))) and head["id"] not in caught:
            fields = {
                "error": error,
                "name": error.get("type"),
                "started": head.get("ended"),
                "ended": head.get("ended"),
            }
            yield from filter(
                None, [read_step(Event({"kind": "exception", "id": f"{head['id']}-error", **fields}), pool)]
            )


def _mark_pauses(steps: Sequence[Step]) -> None:
    """A tool or node that asks for approval ends with no result, and runs again once there is a decision."""
    waiting = {step.parent for step in steps if step.kind == "approval" and not step.remark}
    for step in steps:
        if step.id in waiting and step.ended and step.output is None and not step.failure:
            step.outcome = "paused"


def _pass_on_windows(steps: Sequence[Step]) -> None:
    """The window that a framework cut a prompt to fit is not in the request that follows."""
    assumed: dict[str, Limit] = {}
    for step in steps:
        for limit in step.limits:
            if limit.setting.endswith(_WINDOW):
                assumed[step.lane] = Limit(limit.value, _WINDOW)
        if step.kind == "model" and step.request and (window := assumed.pop(step.lane, None)):
            step.request = replace(step.request, window=step.request.window or window)


def _without_transport_copies(read: dict[Step, Event]) -> list[Step]:
    """An MCP call is seen in its client, and again as an HTTP request in another task."""
    in_client: dict[str, list[Step]] = {}
    for step, event in read.items():
        if event.head["kind"] == "tool":
            in_client.setdefault(step.name, []).append(step)
    mcp_calls = {step.id for calls in in_client.values() for step in calls if step.library.startswith("mcp")}

    def is_copy(step: Step) -> bool:
        sent = step.started or 0
        return step.parent in mcp_calls or any(
            (call.started or 0) <= sent <= (call.ended or sent) for call in in_client.get(step.name, ())
        )

    return [s for s, event in read.items() if not (s.kind == "tool" and event.head["kind"] == "http" and is_copy(s))]
