"""How an incoming request ended, where that was badly."""

from collections.abc import Iterator, Sequence

from unsilent.formats.times import read_time
from unsilent.model import Event, Failure, Step
from unsilent.protocols.values import as_count, as_str


def bad_responses(events: Sequence[Event], steps: Sequence[Step]) -> Iterator[Step]:
    """A last step for a request that ended with a 5xx, or whose client left. An exception takes the status instead."""
    for head in (event.head for event in events if event.head["kind"] == "run"):
        status, has_left = as_count(head.get("status")), head.get("outcome") == "disconnected"
        if not has_left and (status or 0) < 500:
            continue
        ids = {f"{head['id']}-error", *(event.head["id"] for event in events if event.head.get("run") == head["id"])}
        own = [step for step in steps if step.id in ids]
        if raised := [step for step in own if step.kind == "exception"]:
            raised[-1].status = status
            continue
        failure: Failure | None = Failure(message=f"the response has status {status}")
        if has_left:
            # A client may close a stream as soon as it has what it wants.
            is_streamed = any(step.request and step.request.streamed for step in own)
            failure = None if is_streamed else Failure(message="the client left before the response was sent")
        ended = read_time(head.get("ended"))
        yield Step(
            id=f"{head['id']}-response", kind="span", name=as_str(head.get("name")) or "the response", layer="output",
            started=ended, ended=ended, status=status, outcome="disconnected" if has_left else None, failure=failure,
        )  # fmt: skip
