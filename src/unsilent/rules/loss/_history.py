"""What the rules about history have in common."""

from collections.abc import Iterator

from msgspec.structs import replace

from unsilent.ledger import Ledger
from unsilent.ledger.history import Departure, How
from unsilent.model import Finding, Loss, Stage, Step
from unsilent.rules._calls import point_at
from unsilent.rules.loss._shortfalls import closing_stages, source_stages
from unsilent.text.phrasing import counted, head, listed
from unsilent.threads import messages_of


def departures(ledger: Ledger, how: How) -> Iterator[Departure]:
    return (found for found in ledger.departures.values() if found and found.how == how)


def finding(ledger: Ledger, found: Departure, *, cause: str, help: str) -> Finding:
    tally, since = found.tally, found.since
    about = [page for page in found.pages if page in found.gone] or found.results_gone or found.gone
    evidence = [point_at(went.call, went.path, head(went.message.text)) for went in about[:1]]
    evidence.append(point_at(since, "messages", _in_its_place(found)))
    if declared := found.declaration:
        cause = f"the program did that {on_purpose(declared)}"
        if found.aim in ("whole", "lost"):
            help = "the question is about what went: do the counting in a tool, or keep more of the history"
        else:
            help = "`unsilent rot compare` shows whether the answers are as good without it"
    return Finding(
        severity=found.severity or "note",
        layer="orchestration",
        step=since.number,
        line=since.line,
        message=_headline(ledger, found),
        missing="; ".join(filter(None, [tally.describe() if tally else None, *_other_losses(found, quoted=True)])),
        cause=cause,
        help=help,
        tool=about[0].tool if about else None,
        loss=tally.loss("history") if tally else Loss(kind="history"),
        evidence=tuple(evidence),
        ledger=tuple(_stages(ledger, found)),
    )


def on_purpose(declared: Step) -> str:
    return f"on purpose{f' at {declared.site}' if declared.site else ''}: {declared.remark}"


def _headline(ledger: Ledger, found: Departure) -> str:
    verb = "answered" if found.task.answer is not None else "went on"
    others = _other_losses(found, quoted=False)
    if tally := found.tally:
        share = f"{tally.after:,}" if tally.after else "none"
        records = f"{share} of the {counted(tally.before, tally.noun)} from {ledger.source_of(found.pages[0]).name}"
        return f"the model {verb} with {records} left in its history" + (
            f", and without {listed(others)}" if others else ""
        )
    return f"the model {verb} without {listed(others)}"


def _other_losses(found: Departure, quoted: bool) -> list[str]:
    losses = ["the system prompt"] if found.system_went else []
    if found.question_went:
        losses.append("the question" + (f' ("{head(found.task.question.text, 60)}")' if quoted else ""))
    if results := found.results_gone:
        tools = listed(list(dict.fromkeys(result.tool for result in results if result.tool))[:3])
        losses.append(counted(len(results), "tool result") + (f" of {tools}" if tools and quoted else ""))
    return losses


def _in_its_place(found: Departure) -> str:
    if stand_in := found.summary or next(filter(None, map(found.stand_in_for, found.gone)), None):
        return head(stand_in.text)
    return head(found.marker.text) if found.marker else ", ".join(m.role for m in messages_of(found.since)[:20])


def _stages(ledger: Ledger, found: Departure) -> Iterator[Stage]:
    stages = []
    if found.tally:
        stages = source_stages([ledger.source_of(page) for page in found.pages], found.tally.before)
    elif found.gone:
        stages = [replace(ledger.request_stage(found.gone[0].call), label="request that had it")]
    if found.since is not found.call:
        stages.append(replace(ledger.request_stage(found.since, lost_here=True), label="first short request"))
    yield from sorted(stages, key=lambda stage: stage.step)
    yield from closing_stages(ledger, found.call, found.tally.after if found.tally else None, found.since is found.call)
