"""One merged event as a step."""

from typing import get_args

from unsilent.formats.events.http import read_http
from unsilent.formats.events.parsed import KIND as PARSED
from unsilent.formats.events.parsed import parsed_step
from unsilent.formats.times import read_time
from unsilent.model import Document, Event, Failure, Gap, Layer, Outcome, SettingInForce, Step, StepKind
from unsilent.protocols import Pool
from unsilent.protocols.values import Json, as_count, as_dict, as_id, as_list, as_str, dicts
from unsilent.text.jsontext import parsed

_KINDS: dict[str, StepKind] = {
    **{kind: kind for kind in get_args(StepKind) if kind not in ("model", "embedding", "span", "external")},
    "step": "span",
}
_NEVER_RETURNED = Gap(
    part="output",
    reason="the call had not returned when the recording ended",
    remedy="if the program has ended, it died or hung in this call",
)
_STILL_OPEN = Gap(
    part="output",
    reason="the call had no response yet when the recording ended",
    remedy="check again once it has ended; if it stays open, the server hangs or the gateway was stopped",
)
_LEFT_OPEN = Gap(part="output", reason="the call had not returned when its process ended", remedy="")


def read_step(event: Event, pool: Pool) -> Step | None:
    head, kind = event.head, event.head["kind"]
    if kind == PARSED:
        return parsed_step(event)
    if kind == "http":
        step = read_http(event, pool)
    elif kind in _KINDS:
        step = _own_step(event, _KINDS[kind])
    else:
        return None
    step.parent, step.trace = as_id(head.get("parent")), as_id(head.get("trace"))
    step.started, step.ended = read_time(head.get("started")), read_time(head.get("ended"))
    step.line = as_count(head.get("line"))
    step.library, step.site, step.lane = (as_str(head.get(field)) for field in ("library", "site", "lane"))
    step.group = as_str(head.get("group"))
    step.layer = head["layer"] if head.get("layer") in get_args(Layer) else step.layer
    step.outcome = head["outcome"] if head.get("outcome") in get_args(Outcome) else None
    step.limits = tuple(_limits(head))
    step.memory, step.is_child = as_count(head.get("memory")), head.get("child") is True
    if step.started and not step.ended and step.lane:
        step.outcome, step.left = "unfinished", read_time(head.get("left"))
        step.gaps = (*(gap for gap in step.gaps if gap.part == "input"), _LEFT_OPEN if step.left else _NEVER_RETURNED)
    elif kind == "http" and step.is_unanswered and event.bodies.keys().isdisjoint(("response", "stream")):
        step.gaps = (*(gap for gap in step.gaps if gap.part == "input"), _STILL_OPEN)
    if own := tuple(_gaps(head)):
        step.gaps = (*own, *(gap for gap in step.gaps if all(gap.part != other.part for other in own)))
    return step


def _own_step(event: Event, kind: StepKind) -> Step:
    head = event.head
    texts = {name: body.decode(errors="replace") for name, body in event.bodies.items()}
    step = Step(
        id=head["id"],
        kind=kind,
        name=as_str(head.get("name")),
        failure=_failure(head),
        call_id=as_id(head.get("call_id")),
        input=texts.get("input"),
        output=texts.get("output"),
        output_path="documents" if "documents" in texts else "output",
        documents=_documents(texts.get("documents")),
        candidates=_documents(texts.get("candidates")),
        top_k=as_count(head.get("top_k")),
        total=as_count(head.get("total")),
        declared=head.get("declared") is True,
        key=as_str(head.get("key")),
        keys=tuple(map(str, as_list(head.get("keys")))),
        remark=as_str(head.get("reason") or head.get("level")),
    )
    if kind == "approval":
        decision = "" if head.get("decision") is None else str(head["decision"])
        step.remark = decision + (f", by {head['by']}" if head.get("by") else "")
    elif kind == "exit":
        step.failure, step.remark = _exit_failure(head), f"status {head.get('status')}" * ("status" in head)
    return step


def _failure(head: Json) -> Failure | None:
    if not (error := as_dict(head.get("error"))):
        return None
    kind = as_id(error.get("type"))
    return Failure(message=as_str(error.get("message")) or kind or "", code=kind, stack=as_str(error.get("traceback")))


def _exit_failure(head: Json) -> Failure | None:
    cause = " for lack of memory" if head.get("out_of_memory") else ""
    if signal := as_id(head.get("signal")):
        return Failure(message=f"killed by {signal if signal.startswith('SIG') else 'signal ' + signal}{cause}")
    return Failure(message=f"exited with status {head['status']}{cause}") if head.get("status") else None


def _documents(text: str | None) -> tuple[Document, ...]:
    return tuple(Document(as_str(item.get("text")), as_id(item.get("id"))) for item in dicts(parsed(text)))


def _limits(head: Json) -> list[SettingInForce]:
    return [
        SettingInForce(setting=as_str(limit.get("setting")), value=value, unit=as_str(limit.get("unit")))
        for limit in dicts(head.get("limits"))
        if (value := as_count(limit.get("value"))) is not None
    ]


def _gaps(head: Json) -> list[Gap]:
    return [
        Gap(part=gap["part"], reason=as_str(gap.get("reason")), remedy=as_str(gap.get("remedy")))
        for gap in dicts(head.get("gaps"))
        if gap.get("part") in ("input", "output")
    ]
