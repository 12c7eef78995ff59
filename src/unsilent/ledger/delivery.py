"""From a source to the next stage: did the records arrive at all?"""

from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, takewhile

from msgspec import Struct
from msgspec.structs import replace

from unsilent.ledger.declared import excused, without
from unsilent.ledger.match import MAX_SECOND_OPINION_CHARS, MISSING, WHOLE, Account, Matcher, best_of, uniform
from unsilent.ledger.sources import Source, last_stage
from unsilent.ledger.tasks import Task, Thread, is_code
from unsilent.model import Run, Step
from unsilent.text.folding import fold_cached
from unsilent.text.jsontext import dumps, parsed
from unsilent.threads import is_told, messages_of, path_of, reply_of

MAX_HELPERS = 200
MIN_SPAN_RECORDS = 4
_MIN_QUOTED_CHARS = 12


class Place(Struct, frozen=True):
    """A text that records could have reached."""

    step: Step
    path: str
    text: str


class Delivery(Struct, kw_only=True, eq=False):
    """A collection that did not reach the next stage whole."""

    source: Source
    task: Task
    place: Place
    """Where most of what did arrive stands."""
    matcher: Matcher
    first: Account
    """At that stage."""
    final: Account
    """Over all the requests of the task."""
    asked_for: bool
    """The model called this tool, so a result was owed to it."""
    by_code: bool
    """Code that the model wrote called it."""
    chooser: Step | None = None
    """The model call that ranked or graded the records."""
    excused: int = 0
    """Records that the program declared as dropped. If others went too, these are not in the collection."""
    excuse: str = ""
    is_all_excused: bool = False
    is_reworked: bool = False
    """A declared stage with other records came between."""


class Follower:
    def __init__(self, run: Run, thread_of: Mapping[Step, Thread], task_of: Mapping[Step, Task]) -> None:
        self._run, self._thread_of, self._task_of = run, thread_of, task_of
        self._by_id = {step.id: step for step in run.steps}
        self._drops = [step for step in run.steps if step.kind == "dropped" and step.output]

    def deliveries(self, source: Source) -> Iterator[Delivery]:
        if source.kind == "index":
            yield from self._from_index(source)
            return
        if source.arrival and source.text in source.arrival.message.text:
            return
        call = (
            source.arrival.call
            if source.arrival
            else next(self._calls_after(source.step, source.kind == "input"), None)
        )
        if call not in self._task_of or call is None or is_told(call):
            return
        if source.kind == "tool" and not source.arrival and self._enclosing_tool(source.step, call):
            return  # what the outer tool returned is what counts
        if source.arrival:
            first = [Place(call, source.arrival.path, source.arrival.message.text)]
        else:
            first = self._next_stage(source, call) or self._fresh(call)
        readers = self._readers(source, call) if first[0].step is call else ()
        delivery = self._follow(source, self._task_of[call], first, chain.from_iterable(map(self._fresh, readers)))
        if not source.arrival and first[0].step is call and (not delivery or delivery.final.complete):
            delivery = self._chosen_by_a_model(source, call) or delivery
        if delivery and (not source.is_span or _is_content(delivery)):
            yield delivery

    def _chosen_by_a_model(self, source: Source, first: Step) -> Delivery | None:
        """A model that ranks or grades records is no batch: the call that answers gets some of the same ones again."""
        helpers: list[Step] = []
        for call in self._readers(source, first):
            if call not in self._task_of or (helpers and self._thread_of[call] is self._thread_of[helpers[-1]]):
                return None
            helpers.append(call)
            if len(helpers) > MAX_HELPERS or any(s.kind == "retrieval" for s in self._since(helpers[-2:][0], call)):
                return None
        answering = helpers.pop()
        places = self._fresh(answering)
        said = [reply.text for reply in map(reply_of, helpers) if reply and len(reply.text) > _MIN_QUOTED_CHARS]
        if not helpers or any(text in place.text for text in said for place in places):
            return None
        delivery = self._follow(source, self._task_of[answering], places, iter(()))
        if not delivery or delivery.first.empty:
            return None
        texts = (place.text for helper in helpers for place in self._fresh(helper))
        seen_before = best_of(len(delivery.first.fates), map(delivery.matcher.account, texts))
        return replace(delivery, chooser=helpers[0]) if seen_before.complete else None

    def _since(self, start: Step, end: Step) -> Sequence[Step]:
        return self._run.steps[start.number : end.number]

    def _from_index(self, source: Source) -> Iterator[Delivery]:
        found: dict[Task, list[Place]] = {}
        for step in self._run.steps:
            is_search = step.kind == "retrieval" and step.documents and not step.has_gap("output")
            if is_search and (task := self._task_of.get(next(self._calls_after(step), step))):
                found.setdefault(task, []).append(_documents_of(last_stage(self._run, step)))
        if not any(step.kind == "retrieval" for step in self._run.steps):
            for call, task in self._task_of.items():
                # Batches are threads of one task each; they are judged together.
                is_batch = found and len(self._thread_of[call].tasks) == 1
                found.setdefault(next(reversed(found)) if is_batch else task, []).extend(self._fresh(call))
        for task, places in found.items():
            if (delivery := self._follow(source, task, places, iter(()))) and not delivery.first.empty:
                yield delivery

    def _follow(self, source: Source, task: Task, first: Sequence[Place], later: Iterator[Place]) -> Delivery | None:
        if any(source.text in place.text for place in first):
            return None
        short, shortened = [], set[Matcher]()
        for matcher in source.matchers:
            accounts = {place: matcher.account(place.text, fold_cached(place.text)) for place in first}
            account = best_of(len(matcher.collection.records), accounts.values())
            if (own := _own_list(source, matcher, first[0])) is not None:
                account = matcher.account(own)
                shortened.add(matcher)
            if not account.complete:
                fullest = max(accounts, key=lambda place: sum(accounts[place].fates))
                short.append((matcher, account, first[-1] if account.empty else fullest))
        # A collection that went whole while another arrived was left out on purpose, unless the text just stops.
        partial = [entry for entry in short if not entry[1].empty]
        if len(short) < len(source.matchers):  # a few of its words may turn up in the other
            partial = [
                entry
                for entry in partial
                if entry[0] in shortened or entry[1].stubs or len(entry[1].inexact) < entry[1].whole
            ]
        if not partial and not (
            short and (len(short) == len(source.matchers) or source.text.startswith(first[0].text))
        ):
            return None
        matcher, account, place = (partial or short)[0]
        drops = [drop for drop in self._drops if drop.number > source.step.number]
        numbers, excuse = excused(matcher, account, drops) if drops else (set(), "")
        is_all_excused = bool(numbers) and len(numbers) == len(account.fates) - account.whole
        if numbers and not is_all_excused:
            matcher = without(matcher, numbers)
            account = best_of(len(matcher.collection.records), (matcher.account(place.text) for place in first))
            if account.complete:
                return None
        asker = self._asker(source)
        elsewhere = (
            matcher.account(other.text, fold_cached(other.text), elsewhere=source.arrival is not None)
            for other in later
            if other not in first
        )
        final = best_of(len(account.fates), chain([account], elsewhere))
        if MISSING in account.fates and MISSING not in final.fates:  # a record split between two batches is in both
            final = uniform(len(final.fates), WHOLE)
        return Delivery(
            source=source,
            task=task,
            place=place,
            matcher=matcher,
            first=account,
            final=final,
            asked_for=bool(source.arrival or (asker and self._owes_result(source, asker, place.step))),
            by_code=bool(not source.arrival and asker and (reply := reply_of(asker)) and is_code(reply.text)),
            excused=len(numbers),
            excuse=excuse,
            is_all_excused=is_all_excused,
            is_reworked=account.empty and self._is_reworked(source, matcher, place.step),
        )

    def _is_reworked(self, source: Source, matcher: Matcher, end: Step) -> bool:
        stages = (step.output or "" for step in self._since(source.step, end) if step.kind == "stage")
        return any(len(text) > len("[]") and matcher.account(text).empty for text in stages)

    def _next_stage(self, source: Source, call: Step) -> list[Place]:
        """A reranker; or the retriever or tool that a search or a declared source ran in."""
        if not source.documents and source.kind != "declared":
            return []
        for step in self._run.steps[source.step.number - 1 : call.number] if source.documents else ():
            if step.kind == "rerank" and step.documents and step.documents is not source.documents:
                return [_documents_of(step)]
        if (outer := self._by_id.get(source.step.parent or "")) and outer.kind == "retrieval" and outer.documents:
            return [_documents_of(outer)]
        tool = self._enclosing_tool(source.step, call)
        return (
            [Place(tool, tool.output_path, tool.output)] if tool and tool.output and not tool.has_gap("output") else []
        )

    def _fresh(self, call: Step) -> list[Place]:
        if call not in self._task_of or not messages_of(call):
            return []
        messages = messages_of(call)
        positions = self._thread_of[call].fresh[call] or [len(messages) - 1]
        # With retrieval, the context may stand in a system prompt that happens not to have changed.
        positions = [0, *positions] if messages[0].role == "system" and positions[0] else positions
        return [Place(call, path_of(call, i), messages[i].text) for i in positions]

    def _calls_after(self, step: Step, inside_too: bool = False) -> Iterator[Step]:
        for number in range(step.number, len(self._run.steps)):
            later = self._run.steps[number]
            if later.kind == "model" and (inside_too or step not in self._ancestors(later)):
                yield later

    def _readers(self, source: Source, first: Step) -> Iterator[Step]:
        """The calls that work on the same question: the rest of the task, and helpers and batches beside it."""

        def same_question(call: Step) -> bool:
            task = self._task_of.get(call)
            opens_a_later_task = task and call is task.calls[0] and task is not self._thread_of[call].tasks[0]
            return call.number <= first.number or not opens_a_later_task

        return takewhile(same_question, self._calls_after(source.step, source.kind == "input"))

    def _ancestors(self, step: Step) -> list[Step]:
        found: list[Step] = []
        while (parent := self._by_id.get(step.parent or "")) and len(found) < 100:
            found.append(step := parent)
        return found

    def _enclosing_tool(self, step: Step, call: Step) -> Step | None:
        """The tool that `step` ran in, if that tool returned before `call`."""
        open_at_call = self._ancestors(call)
        return next((up for up in self._ancestors(step) if up.kind == "tool" and up not in open_at_call), None)

    def _asker(self, source: Source) -> Step | None:
        earlier = (self._run.steps[number] for number in reversed(range(source.step.number - 1)))
        return next((step for step in earlier if step.kind == "model"), None) if source.kind == "tool" else None

    def _owes_result(self, source: Source, asker: Step, call: Step) -> bool:
        reply = reply_of(asker)
        wanted = reply is not None and any(wish.name == source.step.name for wish in reply.tool_calls)
        return wanted and self._task_of.get(asker) is self._task_of.get(call)


def _own_list(source: Source, matcher: Matcher, place: Place) -> str | None:
    """Where all else in a result is unchanged, ids that stand elsewhere in it show nothing about a shortened list."""
    name = matcher.collection.name
    if not name or len(source.text) > MAX_SECOND_OPINION_CHARS:
        return None
    before, after = parsed(source.text), parsed(place.text)
    if not (isinstance(before, dict) and isinstance(after, dict) and isinstance(after.get(name), list)):
        return None
    is_shorter = len(after[name]) < len(matcher.collection.records)
    return dumps(after[name]) if is_shorter and {**before, name: None} == {**after, name: None} else None


def _documents_of(step: Step) -> Place:
    return Place(step, step.output_path or "documents", "\n\n".join(document.text for document in step.documents))


def _is_content(delivery: Delivery) -> bool:
    """A span holds much that is for no model. It is a source if a fair part of it was put into a prompt."""
    collection = delivery.matcher.collection
    is_main = delivery.matcher is delivery.source.matchers[0] and not collection.name
    return is_main and len(collection.records) >= MIN_SPAN_RECORDS and delivery.first.whole >= 2
