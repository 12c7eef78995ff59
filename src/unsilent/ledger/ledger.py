"""Everything that the rules may ask about one run. Each part is worked out when first asked for."""

from collections import Counter
from collections.abc import Callable
from functools import cached_property
from typing import TypeVar, cast

from unsilent.ledger.declared import declared_texts, with_own_stages
from unsilent.ledger.delivery import Delivery, Follower
from unsilent.ledger.history import Contents, Departure, HistoryAudit
from unsilent.ledger.history.declarations import Declarations
from unsilent.ledger.knowledge import KnownLimits
from unsilent.ledger.markers import MarkerTable
from unsilent.ledger.questions import Documents
from unsilent.ledger.reconcile import Reading, Reconciler
from unsilent.ledger.reconcile.counting import characters
from unsilent.ledger.reconcile.servers import request_of
from unsilent.ledger.shortfalls import Shortfall
from unsilent.ledger.sources import Source, recorded_sources
from unsilent.ledger.split.collection import ID_TOKEN
from unsilent.ledger.stages import span_sources
from unsilent.ledger.tasks import Arrival, Task, Thread
from unsilent.model import Run, Settings, Stage, Step
from unsilent.text.phrasing import head
from unsilent.text.tokens import estimate_tokens
from unsilent.threads import is_told, reply_of

_MIN_SUMMARY_CHARS = 16
_Fact = TypeVar("_Fact")


class Ledger:
    def __init__(self, run: Run, settings: Settings, reconciler: Reconciler) -> None:
        self.run, self.settings = run, settings
        self.markers = MarkerTable(settings.markers)
        self._reconciler = reconciler
        self._message_sources: dict[Arrival, Source] = {}
        self._facts: dict[object, object] = {}

    def shared(self, work_out: Callable[["Ledger"], _Fact]) -> _Fact:
        """`work_out(self)`, at most once however many rules ask."""
        if work_out not in self._facts:
            self._facts[work_out] = work_out(self)
        return cast(_Fact, self._facts[work_out])

    def forget(self) -> None:
        """Drop what was `shared`: some of it refers back to the ledger, and would keep it from being freed."""
        self._facts.clear()

    @cached_property
    def threads(self) -> list[Thread]:
        calls: dict[int | None, list[Step]] = {}
        after_tools: set[Step] = set()
        tools_ran = False
        for step in self.run.steps:
            if step.kind == "model":
                calls.setdefault(step.thread, []).append(step)
                after_tools.update([step] if tools_ran else [])
            tools_ran = step.kind == "tool" or (tools_ran and step.kind != "model")
        # A question is embedded too, to search by.
        queries = {step.input for step in self.run.steps if step.kind == "retrieval"}
        documents = list({d.text: None for step in self.run.steps for d in step.documents if d.text not in queries})
        fetched = Documents([*documents, *declared_texts(self.run.steps)])
        return [Thread(steps, after_tools, fetched) for steps in calls.values()]

    @cached_property
    def tasks(self) -> list[Task]:
        return [task for thread in self.threads for task in thread.tasks]

    @cached_property
    def _thread_of(self) -> dict[Step, Thread]:
        return {call: thread for thread in self.threads for call in thread.calls}

    @cached_property
    def _task_of(self) -> dict[Step, Task]:
        pairs = [(call, task) for task in self.tasks for call in task.calls]
        return dict(sorted(pairs, key=lambda pair: pair[0].number))

    def thread_of(self, step: Step) -> Thread:
        return self._thread_of[step]

    def task_after(self, step: Step) -> Task | None:
        """The task of the first model call after `step`."""
        later = (self.run.steps[position] for position in range(step.number, len(self.run.steps)))
        return self._task_of.get(next((call for call in later if call.kind == "model"), step))

    def asks_about_whole(self, step: Step) -> bool:
        question = self._task_of[step].question if step in self._task_of else None
        return question is not None and bool(question.cues) and not ID_TOKEN.search(question.text)

    def reading(self, step: Step) -> Reading:
        return self._reconciler.reading(step)

    @cached_property
    def known_limits(self) -> KnownLimits:
        return KnownLimits(self.run.steps)

    @cached_property
    def sources(self) -> list[Source]:
        """What tools and retrievers returned, where the recording has that apart from the requests."""
        results = sorted((result for task in self.tasks for result in task.results), key=lambda r: r.call.number)
        sources = with_own_stages(self.run.steps, recorded_sources(self.run, results))
        return sources if sources or results else list(span_sources(self.run.steps))

    @cached_property
    def _origins(self) -> dict[Arrival, Source]:
        return {source.arrival: source for source in self.sources if source.arrival}

    def origin_of(self, arrival: Arrival) -> Source | None:
        return self._origins.get(arrival)

    def source_of(self, arrival: Arrival) -> Source:
        """A message as a source of records: its tool's own return if that is the same text."""
        origin = self._origins.get(arrival)
        if origin and origin.text == arrival.message.text:
            return origin
        if arrival not in self._message_sources:
            self._message_sources[arrival] = Source.of_message(arrival, origin)
        return self._message_sources[arrival]

    @cached_property
    def deliveries(self) -> list[Delivery]:
        follower = Follower(self.run, self._thread_of, self._task_of)
        return [delivery for source in self.sources for delivery in follower.deliveries(source)]

    @cached_property
    def shortfalls(self) -> list[Shortfall]:
        """Deliveries of one tool in one task count together, with its pages that arrived whole."""
        groups: dict[tuple[Task, str, str, frozenset[str]], list[Delivery]] = {}
        for found in self.deliveries:
            if found.first.certain:
                key = (found.task, found.source.kind, found.source.name, found.matcher.collection.fields)
                groups.setdefault(key, []).append(found)
        short = {delivery.source for delivery in self.deliveries}
        shortfalls = []
        for (task, _, name, _), deliveries in groups.items():
            origins = filter(None, map(self.origin_of, task.results))
            whole = [source for source in origins if source.name == name and source not in short]
            shortfalls.append(Shortfall(deliveries, whole, self.markers))
        return shortfalls

    @cached_property
    def explained(self) -> set[Arrival]:
        """Results whose cut is counted from their source, so that no rule need guess at it from the text."""
        places = {(found.place.step, found.place.path) for found in self.deliveries if found.first.certain}
        tools = {step for step, _ in places if step.kind == "tool"}
        cut_inside = {source.arrival for source in self.sources if source.arrival and source.step in tools}
        arrivals = (result for task in self.tasks for result in task.arrivals)
        return cut_inside | {result for result in arrivals if (result.call, result.path) in places}

    @cached_property
    def departures(self) -> dict[HistoryAudit, Departure | None]:
        """For each thread of several calls, the worst that its history lost."""
        last_words = {thread: reply.text.strip() for thread in self.threads if (reply := reply_of(thread.calls[-1]))}
        audits, declared = [], Declarations(self.run.steps)
        for thread in self.threads:
            if thread.tasks and len(thread.calls) > 1 and not is_told(thread.calls[0]):
                said = [
                    text
                    for other, text in last_words.items()
                    if other is not thread and len(text) >= _MIN_SUMMARY_CHARS
                ]
                audits.append(HistoryAudit(Contents(thread, self.source_of, self.markers, said, declared)))
        return {audit: audit.worst() for audit in audits}

    def request_stage(self, step: Step, *, records: int | None = None, lost_here: bool = False) -> Stage:
        request = request_of(step)
        return Stage(
            step=step.number,
            label="new messages" if is_told(step) else "request",
            records=records,
            chars=characters(request),
            tokens=self.reading(step).sent,
            messages=dict(Counter(message.role for message in request.messages)),
            lost_here=lost_here,
        )

    def read_stage(self, step: Step, *, lost_here: bool = False) -> Stage:
        reading = self.reading(step)
        return Stage(
            step=step.number, label="model read", tokens=reading.reported, text=reading.summary, lost_here=lost_here
        )

    def answer_stage(self, step: Step, *, records: int | None = None, lost_here: bool = False) -> Stage:
        reply = reply_of(step)
        text = reply.text if reply else ""
        if reply and reply.tool_calls and not text.strip():
            text = f"{reply.tool_calls[0].name}({reply.tool_calls[0].arguments})"
        reported = step.reply.usage.output if step.reply else None
        return Stage(
            step=step.number,
            label="answer",
            records=records,
            chars=len(text),
            tokens=estimate_tokens(text) if reported is None else reported,
            text=f'"{head(text)}"' if text.strip() else "nothing" if reply else "not recorded",
            lost_here=lost_here,
        )
