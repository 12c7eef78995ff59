"""From one request to the answer: what an earlier request had, and the one that the model answered from lacks."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import Literal

from unsilent.ledger.markers import Marker, MarkerTable
from unsilent.ledger.match import WHOLE, Account, best_of, uniform
from unsilent.ledger.questions import Question, admits_a_part
from unsilent.ledger.sources import Source
from unsilent.ledger.split.collection import ID_TOKEN
from unsilent.ledger.tally import Tally
from unsilent.ledger.tasks import Arrival, Task, Thread
from unsilent.ledger.weighing import Aim, aim_of, states_only
from unsilent.model import SEVERITIES, Message, Severity, Step
from unsilent.text.folding import fold, fold_cached
from unsilent.text.words import content_words
from unsilent.threads import handoff_in, messages_of

How = Literal["trimmed", "cleared", "summarised"]
SourceOf = Callable[[Arrival], Source]

MIN_RESULT_CHARS = 80
"""A shorter result is an acknowledgement."""
MIN_PASTED_RECORDS = 3
_MIN_QUOTED_BYTES = 12


class Departure:
    """What `call`, the last request of `task`, no longer has of the `scope` that its answer rests on."""

    def __init__(self, audit: "HistoryAudit", task: Task, call: Step, scope: Sequence[Arrival], in_task: bool) -> None:
        self.thread, self.task, self.call, self.in_task = audit.thread, task, call, in_task
        self._audit, self._scope = audit, scope
        self.carried = set(messages_of(call))
        self.gone = [arrival for arrival in scope if arrival.message not in self.carried]

    @cached_property
    def _stand_ins(self) -> list[Message]:
        """Messages that no user or tool wrote as they are: placeholders, previews, summaries."""
        messages = messages_of(self.call)
        return [m for m in messages if m.role != "assistant" and m not in self._audit.arrived and m not in self._first]

    @cached_property
    def _first(self) -> set[Message]:
        return set(messages_of(self.thread.tasks[0].calls[0]))

    def stand_in_for(self, arrival: Arrival) -> Message | None:
        original = arrival.message
        same_kind = [m for m in self._stand_ins if (m.role, m.call_id) == (original.role, original.call_id)]
        if original.role == "tool" and same_kind:
            return same_kind[0]
        return next((m for m in same_kind if m.text[:30] == original.text[:30]), None)

    @cached_property
    def _rest(self) -> tuple[str, bytes]:
        texts = [message.text for message in messages_of(self.call)]
        return "\n\n".join(texts), b" ".join(map(fold_cached, texts))

    def _is_quoted(self, text: str) -> bool:
        words = fold(text)
        return len(words) >= _MIN_QUOTED_BYTES and words in self._rest[1]

    @cached_property
    def question_went(self) -> bool:
        asked = self.task.asked
        return (
            asked is not None
            and asked in self.gone
            and not self._is_quoted(self.task.question.text or asked.message.text)
        )

    @cached_property
    def system_went(self) -> bool:
        """Or broke off mid-sentence. Another agent, with other tools, may well have no system prompt."""
        first = self.thread.tasks[0].calls[0]
        before, now = messages_of(first)[0], messages_of(self.call)[0]
        if before.role != "system" or not before.text.strip() or before in self.carried:
            return False
        if any(message.role == "system" for message in self.carried):
            rest = before.text.removeprefix(now.text.rstrip(".…"))
            return 0 < len(rest) < len(before.text) and rest[0].isalnum() and now.text.rstrip(".…")[-1:].isalnum()
        same_tools = bool(first.request and self.call.request and first.request.tools == self.call.request.tools)
        return same_tools and not self._is_quoted(before.text)

    def _account(self, arrival: Arrival) -> Account:
        matcher = self._audit.source_of(arrival).matchers[0]
        records = len(matcher.collection.records)
        if arrival.message in self.carried:
            return uniform(records, WHOLE)

        def accounts() -> Iterator[Account]:
            if stand_in := self.stand_in_for(arrival):
                yield matcher.account(stand_in.text)
            yield matcher.account(*self._rest, elsewhere=True)

        return best_of(records, accounts())

    @cached_property
    def _counted(self) -> tuple[list[Arrival], Tally] | None:
        """Of the collections in scope, the one that lost most."""
        kinds: dict[object, list[Arrival]] = {}
        for arrival in self._scope if self.gone else ():
            if self._audit.holds_records(arrival):
                kinds.setdefault(self._audit.kind_of(arrival), []).append(arrival)
        counted = []
        for pages in kinds.values():
            if any(page.message not in self.carried for page in pages):
                collections = [self._audit.source_of(page).matchers[0].collection for page in pages]
                counted.append((pages, Tally(zip(collections, map(self._account, pages), strict=True))))
        short = [(pages, tally) for pages, tally in counted if tally.lost]
        return max(short, key=lambda entry: sum(len(r.text) for r in entry[1].lost[:500]), default=None)

    @property
    def tally(self) -> Tally | None:
        return self._counted[1] if self._counted else None

    @property
    def pages(self) -> list[Arrival]:
        return self._counted[0] if self._counted else []

    @cached_property
    def results_gone(self) -> list[Arrival]:
        """Results that are no collection, were not fetched again, and are nowhere in the request."""
        latest = {(result.tool, result.asked and result.asked.arguments): result for result in self.task.results}
        return [
            arrival
            for arrival in self.gone
            if arrival.is_result
            and not arrival.message.is_error
            and len(arrival.message.text) >= MIN_RESULT_CHARS
            and not self._audit.holds_records(arrival)
            and latest.get((arrival.tool, arrival.asked and arrival.asked.arguments), arrival) is arrival
            and not self._is_quoted(arrival.message.text)
        ]

    @cached_property
    def marker(self) -> Marker | None:
        own = filter(None, map(self.stand_in_for, self.gone))
        found = (self._audit.markers.find(message.text) for message in (*own, *self._stand_ins))
        return next(filter(None, found), None)

    @cached_property
    def summary(self) -> Message | None:
        """The message that holds what a model wrote about the history."""
        for message in self._stand_ins:
            if message.role != "tool" and self._audit.is_summary(message):
                return message
        return None

    @cached_property
    def how(self) -> How:
        kind = self.marker.spec.kind if self.marker else None
        if kind == "trimmed":
            return "trimmed"
        if kind == "summary" or self.summary:
            return "summarised"
        concerned = [page for page in self.pages if page in self.gone] or self.results_gone or self.gone
        return "cleared" if kind or any(map(self.stand_in_for, concerned)) else "trimmed"

    @property
    def model_was_told(self) -> bool:
        if self.marker or self.how == "summarised":
            return True
        # A few words in place of a whole result say that it is gone. A shorter copy of it does not.
        stand_ins = [(arrival, self.stand_in_for(arrival)) for arrival in self.gone]
        return any(m and m.text.strip() and m.text[:10] not in arrival.message.text for arrival, m in stand_ins)

    @cached_property
    def aim(self) -> Aim:
        if not self.tally:
            return "other"
        is_text = self.tally.collection.is_prose and self.tally.collection.shape in ("lines", "paragraphs", "sentences")
        topic = self._audit.source_of(self.pages[0]).topic
        aim = aim_of(self.task, self.tally, topic, "firm cue" if is_text else "any cue")
        # A model that turned every page wanted them all, unless it stopped at the record that it was after.
        series = {self._audit.source_of(page).series for page in self.pages}
        paged_through = self.in_task and not is_text and len(series) == 1 < len(self.tally.pages)
        if aim == "other" and paged_through and not Question(self.task.answer or "").named(self.tally.records):
            return "whole"
        return aim

    @cached_property
    def severity(self) -> Severity | None:
        """None when nothing was lost."""
        answered = self.task.answer is not None
        if self.system_went or (self.question_went and self.how != "summarised"):
            return "error" if answered else "warning"
        if not self.tally and not self.results_gone:
            return "note" if self.question_went else None
        is_about_it = self.aim in ("whole", "lost")
        is_handled = admits_a_part(self.task.answer or "") or states_only(
            self.task.answer, self.tally and self.tally.before
        )
        if self.aim == "kept" or (not self.in_task and not is_about_it):
            return "note"
        if not self.in_task:
            return "note" if is_handled else "warning"
        if self.model_was_told:
            is_latest = bool(self.task.results) and self.task.results[-1] in self.gone
            return "warning" if answered and (is_about_it or is_latest) and not is_handled else "note"
        return "error" if self.aim == "whole" and answered and not is_handled else "warning"

    @cached_property
    def since(self) -> Step:
        """The first request that lacked some of it."""
        concerned = [page for page in self.pages if page in self.gone] or self.gone
        wanted = concerned[0].message if concerned else messages_of(self.thread.tasks[0].calls[0])[0]
        start = concerned[0].call.number if concerned else 0
        calls = (call for call in self.thread.fresh if call.number > start and wanted not in messages_of(call))
        return next(calls, self.call)

    @property
    def handoff(self) -> str | None:
        """The tool with which the model passed the task on, if that is when the messages went."""
        position = self.thread.calls.index(self.since)
        return handoff_in(self.thread.calls[position - 1]) if position else None


class HistoryAudit:
    def __init__(self, thread: Thread, source_of: SourceOf, markers: MarkerTable, helpers_said: Sequence[str]) -> None:
        self.thread, self.source_of, self.markers = thread, source_of, markers
        self._helpers_said = helpers_said
        self._asked_by = {arrival: task for task in thread.tasks for arrival in task.arrivals}
        self.arrived = {arrival.message for arrival in (*thread.prologue, *self._asked_by)}
        self.arrived -= {m for m in self.arrived if m.role == "user" and self._is_marked_history(m)}

    def _is_marked_history(self, message: Message) -> bool:
        marker = self.markers.find(message.text[:2000])
        return marker is not None and marker.spec.kind in ("summary", "trimmed")

    def is_summary(self, message: Message) -> bool:
        opening = message.text[:200].lower()
        return any(said in message.text for said in self._helpers_said) or (
            any(word in opening for word in ("summary", "摘要", "总结")) and message.role != "tool"
        )

    def holds_records(self, arrival: Arrival) -> bool:
        matchers = self.source_of(arrival).matchers
        if not matchers or arrival.message.is_error:
            return False
        collection = matchers[0].collection
        if arrival.is_result:
            return not collection.is_prose or collection.size >= MIN_RESULT_CHARS
        return len(collection.records) >= MIN_PASTED_RECORDS and collection.shape != "sentences"

    def kind_of(self, arrival: Arrival) -> object:
        return arrival.tool, arrival.is_result, self.source_of(arrival).matchers[0].collection.fields

    def worst(self) -> Departure | None:
        """One setting is at work in a thread, however many requests it trims."""
        weighed = [departure for departure in self._departures() if departure.severity]
        return min(reversed(weighed), key=lambda found: SEVERITIES.index(found.severity or "note"), default=None)

    def _departures(self) -> Iterator[Departure]:
        finished = list(self.thread.prologue)
        warned = False
        for task in self.thread.tasks:
            if (call := task.last) and call.request and not call.request.server_history:
                own = Departure(self, task, call, task.arrivals, in_task=True)
                if own.gone or own.system_went:
                    yield own
                has_left = not own.carried.issuperset(arrival.message for arrival in finished[:50])
                if has_left and not warned and (asked_about := self._asked_about(task, finished)):
                    earlier = Departure(self, task, call, asked_about, in_task=False)
                    warned = earlier.severity == "warning"
                    yield earlier
            finished += task.arrivals

    def finished_turns_gone(self) -> tuple[Step, list[Arrival]] | None:
        """The last request, and the messages of earlier tasks that it no longer has."""
        *earlier, last = self.thread.tasks
        if not last.last or not last.last.request or last.last.request.server_history:
            return None
        carried = set(messages_of(last.last))
        arrivals = [*self.thread.prologue, *(arrival for task in earlier for arrival in task.arrivals)]
        gone = [arrival for arrival in arrivals if arrival.message not in carried]
        return (last.last, gone) if gone else None

    def _asked_about(self, task: Task, finished: Sequence[Arrival]) -> list[Arrival]:
        """The data of finished turns that the question is about, with the task's own pages of it."""
        question = task.question
        ids = ID_TOKEN.findall(question.text)
        if not question.cues and not ids:
            return []
        own = [arrival for arrival in task.arrivals if self.holds_records(arrival)]
        if (task.results or own) and not (own and question.spans_turns):
            return []  # it brought or fetched what it needs
        for arrival in reversed([*finished, *own]):
            if (arrival in own or self._is_related(arrival, task, ids)) and self.holds_records(arrival):
                kind, series = self.kind_of(arrival), self.source_of(arrival).series
                return [
                    page
                    for page in (*finished, *own)
                    if page.tool == arrival.tool
                    and (question.spans_turns or self.source_of(page).series == series)
                    and self.holds_records(page)
                    and self.kind_of(page) == kind
                    and (page is arrival or not self._was_answered_from(page))
                ]
        return []

    def _was_answered_from(self, arrival: Arrival) -> bool:
        """Context put into a prompt for that prompt's own question is not data handed over for later."""
        task = self._asked_by.get(arrival)
        return not arrival.is_result and task is not None and task.question.text.endswith(("?", "？"))

    def _is_related(self, arrival: Arrival, task: Task, ids: Sequence[str]) -> bool:
        question, text = task.question, arrival.message.text
        if ids:
            return any(name in text for name in ids)
        if not self.holds_records(arrival) or self._was_answered_from(arrival):
            return False
        led_to_it = self._asked_by[arrival].question.words if arrival in self._asked_by else content_words(text[:100])
        about = led_to_it | self.source_of(arrival).topic
        nouns = frozenset().union(*(cue.nouns for cue in question.cues))
        records = self.source_of(arrival).matchers[0].collection.records
        if question.points_back or (nouns or question.words) & about or question.quantifies(records, about):
            return True
        return any(cue.kind != "survey" for cue in question.cues) and self._was_only_acknowledged(arrival, task)

    def _was_only_acknowledged(self, arrival: Arrival, asking: Task) -> bool:
        """Data was handed over, and nothing else has been talked about since: the question can only be about it."""
        if arrival not in self._asked_by:
            return False
        since = self.thread.tasks[self.thread.tasks.index(self._asked_by[arrival]) : self.thread.tasks.index(asking)]
        return all(
            len(task.answer or "") < MIN_RESULT_CHARS
            and not task.question.cues
            and any(map(self.holds_records, task.arrivals))
            for task in since
        )
