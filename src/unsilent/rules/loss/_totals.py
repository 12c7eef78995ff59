"""Sources that say how many records there are, of which the recording holds only some."""

from collections.abc import Iterator
from typing import Literal

from msgspec import Struct

from unsilent.ledger import Ledger
from unsilent.ledger.match import WHOLE, uniform
from unsilent.ledger.questions import admits_a_part
from unsilent.ledger.sources import Source, last_stage
from unsilent.ledger.tally import Tally
from unsilent.ledger.tasks import Task
from unsilent.ledger.weighing import aim_of, states_only
from unsilent.model import Finding, Loss, Stage
from unsilent.rules._calls import point_at
from unsilent.rules.loss._shortfalls import closing_stages, source_stages
from unsilent.text.phrasing import counted, head


class Part(Struct, frozen=True):
    """All that one task fetched from one index or declared source."""

    sources: list[Source]
    task: Task
    tally: Tally
    total: int

    @property
    def source(self) -> Source:
        return self.sources[0]

    @property
    def is_asked_about_whole(self) -> bool:
        answer = self.task.answer
        if answer is None or admits_a_part(answer) or states_only(answer, self.total):
            return False
        proof: Literal["named noun", "firm cue"] = "named noun" if self.source.documents else "firm cue"
        return aim_of(self.task, self.tally, self.source.topic, proof) == "whole"


def parts_of_wholes(ledger: Ledger, kind: Literal["retrieval", "declared"]) -> Iterator[Part]:
    """For each source the one that matters most."""
    groups: dict[tuple[str, int], dict[Task, list[Source]]] = {}
    for source in ledger.sources:
        if source.kind == kind and source.step.total and source.matchers and (task := ledger.task_after(source.step)):
            last = last_stage(ledger.run, source.step) if source.documents else source.step
            kept = source if last is source.step else Source("retrieval", last, documents=last.documents)
            groups.setdefault((source.name, source.step.total), {}).setdefault(task, []).append(kept)
    for (_, total), tasks in groups.items():
        parts = [Part(sources, task, _tally(sources), total) for task, sources in tasks.items()]
        if short := [part for part in parts if part.tally.before < total]:
            yield next((part for part in short if part.is_asked_about_whole), short[0])


def _tally(sources: list[Source]) -> Tally:
    collections = (source.matchers[0].collection for source in sources)
    return Tally((collection, uniform(len(collection.records), WHOLE)) for collection in collections)


def finding(ledger: Ledger, part: Part, kind: Literal["top_k", "pagination"], *, cause: str, help: str) -> Finding:
    step, tally, matters = part.source.step, part.tally, part.is_asked_about_whole
    whole = "the index" if kind == "top_k" else part.source.name
    lost_more = any(found.source.step is step and not found.final.complete for found in ledger.deliveries)
    return Finding(
        severity="warning" if matters else "note",
        layer="orchestration",
        step=step.number,
        line=step.line,
        message=f"{'the program fetched' if lost_more else 'the model saw'} {tally.before:,} of the "
        f"{counted(part.total, tally.noun)} from {whole}" + ", and the question is about all of them" * matters,
        missing=f"{part.total - tally.before:,} that were never fetched",
        cause=cause + f'; asked: "{head(part.task.question.text, 60)}"' * matters,
        help=help * matters,
        tool=part.source.tool,
        loss=Loss(kind=kind, before=part.total, after=tally.before),
        evidence=(point_at(step, "total", str(part.total)),),
        ledger=(
            Stage(step=step.number, label=f"{whole} has", records=part.total),
            *source_stages(part.sources, tally.before, lost_here=True),
            *closing_stages(ledger, part.task.last),
        ),
    )
