"""Where records come from: tools, retrievers, an index, or a message that holds data."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import islice, takewhile
from typing import Literal

from unsilent.ledger.match import Matcher
from unsilent.ledger.split import Collection, split_documents, split_records
from unsilent.ledger.tasks import Arrival
from unsilent.model import Document, Run, Step
from unsilent.text.folding import fold
from unsilent.text.jsontext import parsed
from unsilent.text.patterns import compiled
from unsilent.text.words import content_words
from unsilent.threads import is_indexing

MAX_COLLECTIONS = 4
MIN_SHARE = 0.05
"""A collection smaller than this share of its text is a detail of the envelope."""
_PAGING_WORD = compiled(r"page|offset|cursor|start|skip|after|token|limit|size|next|continuation|batch")
_DECORATION = compiled(r"^execute_task |\.(?:_?a?retrieve|_?postprocess_nodes|run|task|workflow)$")

Kind = Literal["tool", "retrieval", "rerank", "index", "message", "declared", "input", "output"]
"""`input` and `output` are those of a plain span or a graph's node."""


class Source:
    def __init__(
        self,
        kind: Kind,
        step: Step,
        *,
        text: str = "",
        documents: Sequence[Document] = (),
        arrival: Arrival | None = None,
    ) -> None:
        self.kind, self.step, self.documents, self.arrival = kind, step, documents, arrival
        self._text = text
        self.made_at = step
        """For a message, the tool call that it came from, where that is recorded."""

    @classmethod
    def of_message(cls, arrival: Arrival, origin: "Source | None") -> "Source":
        source = cls("message", arrival.call, text=arrival.message.text.removeprefix("Observation:"), arrival=arrival)
        source.made_at = origin.step if origin else arrival.call
        return source

    @cached_property
    def text(self) -> str:
        return self._text or "\n\n".join(document.text for document in self.documents)

    @property
    def tool(self) -> str | None:
        if self.arrival and self.arrival.tool:
            return self.arrival.tool
        return None if self.kind in ("message", "index") or self.is_span else step_name(self.step)

    @property
    def is_span(self) -> bool:
        return self.kind in ("input", "output")

    @property
    def name(self) -> str:
        if self.is_span:
            return f"the {self.kind} of {step_name(self.step)}"
        if self.kind == "index":
            return "the index"
        return self.tool or ("a tool" if self.arrival and self.arrival.is_result else "the user's messages")

    @property
    def path(self) -> str:
        if self.kind == "input":
            return "input"
        return self.arrival.path if self.kind == "message" and self.arrival else self.step.output_path or "output"

    @property
    def arguments(self) -> str:
        if self.arrival and self.arrival.asked:
            return self.arrival.asked.arguments
        return self.step.input or ""

    @cached_property
    def series(self) -> tuple[str | None, str]:
        """The same for all pages of one listing: the tool, and its arguments other than those that turn pages."""
        arguments = parsed(self.arguments)
        if not isinstance(arguments, dict):
            return self.tool, self.arguments
        fixed = [(key, value) for key, value in arguments.items() if value is not None and not _turns_pages(key)]
        return self.tool, str(sorted(fixed, key=lambda pair: pair[0]))

    @cached_property
    def matchers(self) -> list[Matcher]:
        """One for each collection, largest first."""
        if self.documents:
            return [Matcher(split_documents(self.documents))]
        found = split_records(self.text)[:MAX_COLLECTIONS]
        if self.kind == "declared" and found:
            _name_by_key(found[0], self.step)
        return [Matcher(collection) for collection in found if collection.size >= MIN_SHARE * found[0].size]

    @cached_property
    def topic(self) -> frozenset[str]:
        """Words for what the records are: from the tool's name and description, and from their fields."""
        offered = self.arrival.call.request.tools if self.arrival and self.arrival.call.request else ()
        words = [self.name if self.tool and not self.documents else ""]
        for definition in (parsed(tool.definition) for tool in offered if tool.name == self.tool):
            if isinstance(definition, dict):
                function = definition.get("function")
                words.append(str((function if isinstance(function, dict) else definition).get("description", ""))[:200])
        for collection in (matcher.collection for matcher in self.matchers[:1]):
            words += [collection.name, *(() if collection.is_prose else collection.fields)]
        return content_words(" ".join(words))


def step_name(step: Step) -> str:
    """Without what instrumentations add, as in `execute_task load` or `VectorIndexRetriever._retrieve`."""
    return step.name if step.kind == "tool" or step.lane else _DECORATION.sub("", step.name)


def _name_by_key(collection: Collection, step: Step) -> None:
    records = collection.records
    names = step.keys or [record.values[record.names.index(step.key)] for record in records if step.key in record.names]
    if len(names) == len(records):
        for record, name in zip(records, names, strict=True):
            record.label = name


def _turns_pages(argument: str) -> bool:
    name = argument.lower()
    return "页" in name or (_PAGING_WORD.search(name) is not None and "date" not in name)


def recorded_sources(run: Run, results: Sequence[Arrival]) -> list[Source]:
    """What tools and retrievers returned before anything could cut it, each with the message that carried it on."""
    unclaimed: dict[str | None, list[Arrival]] = {}
    for arrival in results:
        unclaimed.setdefault(arrival.tool, []).append(arrival)
    sources = list(_index(run))
    for step in run.steps:
        if step.has_gap("output") or step.failure:
            continue
        if step.kind == "tool" and step.output:
            sources.append(Source("tool", step, text=step.output, arrival=_claim(step, unclaimed)))
        elif step.kind in ("retrieval", "rerank"):
            if step.candidates and not any(source.kind == "retrieval" for source in sources[-3:]):
                sources.append(Source("retrieval", step, documents=step.candidates))
            if step.documents:
                sources.append(
                    Source("rerank" if step.kind == "rerank" else "retrieval", step, documents=step.documents)
                )
    return sources


def last_stage(run: Run, search: Step) -> Step:
    """What finally stood for a search's documents: a retriever that it ran in, or a reranker after it."""
    around = [step for step in run.steps[: search.number - 1] if step.id == search.parent and step.kind == "retrieval"]
    if around and around[0].documents:
        return last_stage(run, around[0])
    after = takewhile(lambda step: step.kind != "model", islice(run.steps, search.number, None))
    found = {document.text for document in search.documents}
    reranked = [step for step in after if step.kind == "rerank" and step.documents and step.parent != search.id]
    return next((step for step in reversed(reranked) if found & {doc.text for doc in step.documents}), search)


def _index(run: Run) -> Iterator[Source]:
    if steps := [step for step in run.steps if is_indexing(step)]:
        documents = {document.text: document for step in steps for document in step.documents}
        yield Source("index", steps[0], documents=list(documents.values()))


def _claim(step: Step, unclaimed: dict[str | None, list[Arrival]]) -> Arrival | None:
    """By call id; else the result of the same tool, best with the same arguments, in the next request to have one."""
    names = [name for name in unclaimed if name and (name.endswith(step.name) or step.name.endswith(name))]
    for name in sorted(names, key=lambda name: name != step.name) + ([*unclaimed] if step.call_id else []):
        waiting = unclaimed[name]
        while waiting and waiting[0].call.number < step.number:
            del waiting[0]
        candidates = []
        for arrival in waiting:
            if arrival.call is not waiting[0].call:
                break
            candidates.append(arrival)
        by_id = [arrival for arrival in candidates if step.call_id and arrival.message.call_id == step.call_id]
        if fitting := by_id or (candidates if name in names else []):
            best = fitting[0] if len(fitting) == 1 else max(fitting, key=lambda arrival: _likeness(step, arrival))
            waiting.remove(best)
            return best
    return None


def _likeness(step: Step, arrival: Arrival) -> tuple[bool, bool]:
    asked = set(fold(arrival.asked.arguments).split()) if arrival.asked else set()
    return arrival.message.text == step.output, asked <= set(fold(step.input or "").split())
