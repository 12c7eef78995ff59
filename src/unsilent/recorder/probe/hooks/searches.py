"""One search is one step, however many layers it passes: a retriever, a framework's store, the store's client."""

from __future__ import annotations

from time import time

from .. import sites, steps, values
from ..safety import guard
from .agent_steps import limit
from .observing import Call, enclosing, fault

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable
    from typing import Any

    from .observing import Arguments

    Documents = list[tuple[Any, Any]]
    """Each one's text, or None if the result does not hold it, and its id."""
    Reader = Callable[[Any], Documents | None]
    Limits = list[dict[str, Any]]

MAX_DETAILS_BYTES = 256 << 10
"""Of the documents' metadata and scores, which only a replay needs."""
_TEXT_FIELDS = ("page_content", "text", "content", "document", "chunk")
_NO_TEXT = {
    "part": "output",
    "reason": "the search returned no text that could be read",
    "remedy": "declare the documents with `unsilent.source` where their text is fetched",
}


class Search(Call):
    """`size` counts what the search chose from. It is called after the search, and only if that was not `narrowed`."""

    def __init__(
        self,
        name: str,
        library: str,
        query: object,
        read: Reader,
        limits: Limits,
        *,
        size: Callable[[], int | None] | None = None,
        narrowed: bool = False,
        details: Callable[[Any], list[dict[str, Any]]] | None = None,
    ) -> None:
        self.name, self.limits, self.narrowed = name, limits, narrowed
        self.documents: Documents | None = None
        self.sizes: set[int] = set()
        self._read, self._size, self._read_details = read, size, details
        self._details = b""
        self._opening: dict[str, Any] = {"library": library, **({"input": query} if isinstance(query, str) else {})}

    def _begin(self, **fields: Any) -> steps.Step:
        return steps.begin("retrieval", self.name, **{"site": sites.caller(), **self._opening, **fields})

    def _take(self, value: Any) -> None:
        with guard("reading documents"):
            self.documents = self._read(value)
            if self._read_details and self.documents and any(details := self._read_details(value)):
                self._details = values.snapshot(details)[0]
        with guard("counting an index"):
            if self._size and not self.narrowed and (size := self._size()) is not None:
                self.sizes.add(int(size))

    def adopt(self, inner: Search) -> None:
        self.limits = self.limits or inner.limits
        self.narrowed |= inner.narrowed
        self.sizes |= inner.sizes

    def _end(self, step: steps.Step, error: BaseException | None, **fields: Any) -> None:
        top_k = next((each["value"] for each in self.limits if each["unit"] == "records"), None)
        if error is None:
            fields.update(_documents(self.documents), total=self._total(top_k))
            if "bodies" in fields and 0 < len(self._details) <= MAX_DETAILS_BYTES:
                fields["bodies"]["metadata"] = self._details
        step.end(None if error is None else fault(error), top_k=top_k, limits=self.limits or None, **fields)

    def _total(self, top_k: int | None) -> int | None:
        if self.narrowed or len(self.sizes) != 1 or self.documents is None or top_k is None:
            return None
        [size] = self.sizes
        # Fewer documents than were asked for means that a filter which we did not see was at work.
        return size if min(top_k, size) <= len(self.documents) <= size else None


class StoreSearch(Search):
    """A search of one index. Whatever searches it makes in turn are the same search."""

    def start(self) -> StoreSearch:
        self._outer = outer if isinstance(outer := enclosing(), Search) else None
        self._step = None if self._outer else self._begin()
        self.inside = self._step.inside if self._step else None
        if isinstance(self._outer, Retrieval):
            self._opening.update(site=sites.caller(), started=time())
        return self

    def returned(self, value: Any) -> None:
        self._take(value)
        self._finish(None)

    def raised(self, error: BaseException) -> None:
        self._finish(error)

    def _finish(self, error: BaseException | None) -> None:
        outer, self._outer = self._outer, None
        if self._step:
            self._end(self._step, error)
        elif isinstance(outer, Retrieval) and not outer.over:
            outer.searches.append((self, error, time()))
        elif outer:
            outer.adopt(self)


class Retrieval(Search):
    """A retriever. It is one step with its store's search if it passes that on as it is; else the searches nest."""

    def start(self, retriever: object) -> Retrieval | None:
        self._identity = id(retriever)
        if isinstance(outer := enclosing(), Retrieval) and outer._identity == self._identity:
            return None  # through `super()`, or from its async method to the sync one
        self.searches: list[tuple[StoreSearch, BaseException | None, float]] = []
        self._step = self._begin()
        self.inside = self._step.inside
        return self

    def returned(self, value: Any) -> None:
        self._take(value)
        self._finish(None)

    def raised(self, error: BaseException) -> None:
        self._finish(error)

    def _finish(self, error: BaseException | None) -> None:
        searches, self.searches = self.searches, []
        for search, its_error, ended in searches:
            is_passed_on = _are_the_same(search.documents, self.documents) if error is None else its_error is error
            if len(searches) == 1 and is_passed_on:
                self.limits = search.limits or self.limits
                self.adopt(search)
            else:
                search._end(search._begin(within=self.inside), its_error, ended=ended)
        self._end(self._step, error)


class Rerank(Call):
    def __init__(self, reranker: object, read: Reader, step: steps.Step) -> None:
        self.identity, self._read, self._step, self.inside = id(reranker), read, step, step.inside

    def returned(self, value: Any) -> None:
        documents = None
        with guard("reading documents"):
            documents = self._read(value)
        self._step.end(**_documents(documents))

    def raised(self, error: BaseException) -> None:
        self._step.end(fault(error))


def rerank(
    reranker: object, library: str, query: object, candidates: Any, read: Reader, limits: Limits
) -> Rerank | None:
    if isinstance(outer := enclosing(), Rerank) and outer.identity == id(reranker):
        return None
    step = steps.begin(
        "rerank",
        type(reranker).__name__,
        library=library,
        site=sites.caller(),
        top_k=limits[0]["value"] if limits else None,
        limits=limits or None,
        **_documents(read(candidates), "candidates"),
        **({"input": query} if isinstance(query, str) else {}),  # type: ignore[arg-type]
    )
    return Rerank(reranker, read, step)


def documents_in(rows: list[tuple[dict[str, Any], Any]]) -> Documents:
    """The text is in a field with one of the usual names, or else in the one that holds the most."""
    lengths: dict[str, int] = {}
    for row, _ in rows:
        for name, value in row.items():
            if isinstance(value, str):
                lengths[name] = lengths.get(name, 0) + len(value)
    field = max([name for name in _TEXT_FIELDS if name in lengths] or lengths, key=lengths.__getitem__, default="")
    return [(row.get(field), key) for row, key in rows]


def first_limit(settings: dict[str, Any], names: Iterable[str]) -> Limits:
    """The first of these attributes that holds a number of documents."""
    return next(filter(None, (limit(name.lstrip("_"), settings.get(name), "records") for name in names)), [])


def is_narrowed(arguments: Arguments, harmless: Iterable[str]) -> bool:
    """Any argument that is not known to be harmless may be a filter. The first is `self`."""
    owner = arguments[0]
    others = [value for name, value in arguments.given.items() if name not in harmless and value is not owner]
    return any(map(is_set, [*others, *arguments.unnamed]))


def is_set(value: object) -> bool:
    return bool(value) if type(value) in (str, int, bool, list, tuple, dict) else value is not None


def _are_the_same(found: Documents | None, returned: Documents | None) -> bool:
    if found is None or returned is None or len(found) != len(returned):
        return False
    return all(text in (None, other) for (text, _), (other, _) in zip(found, returned, strict=True))


def _documents(documents: Documents | None, body: str = "documents") -> dict[str, Any]:
    if documents is None or (documents and not any(isinstance(text, str) for text, _ in documents)):
        return {"gaps": [{**_NO_TEXT, "part": "output" if body == "documents" else "input"}]}
    return {"bodies": {body: values.documents((text if isinstance(text, str) else "", key) for text, key in documents)}}
