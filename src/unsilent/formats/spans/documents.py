"""Retrieval, rerank and embedding spans as steps."""

from typing import Any

from unsilent.formats.spans.call_settings import read_endpoint, read_settings, read_usage
from unsilent.formats.spans.gaps import REDACTED, Holes, Part
from unsilent.formats.spans.span import structured
from unsilent.model import Document, Gap, Reply, Step
from unsilent.protocols import embeddings
from unsilent.protocols.pool import Pool
from unsilent.protocols.values import as_count, as_dict, as_id, as_str, as_text, dig, first

_Found = tuple[str, tuple[Document, ...], Gap | None]
"""Where the documents stand, the documents, and what is missing from them."""

_QUERIES = ("gen_ai.retrieval.query.text", "reranker.query", "input.value", "traceloop.entity.input")
_DUMPS = ("gen_ai.retrieval.documents", "output.value", "traceloop.entity.output")
_QUERY_PATHS = ("query", "query_str", "query_bundle.query_str", "str_or_query_bundle", "str_or_query_bundle.query_str")
_TOP_K_NAMES = ("top_k", "k", "similarity_top_k", "top_n", "n_results")
_TEXT_FIELDS = ("page_content", "pageContent", "content", "text", "document.content", "embedding.text")


def fill_retrieval(step: Step, holes: Holes) -> None:
    """Also for a reranker, which is a retriever over the documents that it is given."""
    span = holes.span
    given = span.get(*_QUERIES)
    arguments = as_dict(structured(given))
    step.name = as_str(span.get("traceloop.entity.name")) or span.name
    step.input = next(filter(None, (as_str(dig(arguments, path)) for path in _QUERY_PATHS)), as_text(given) or None)
    step.top_k = as_count(
        span.get("reranker.top_k", "gen_ai.request.top_k", "gen_ai.retrieval.top_k", "db.vector.query.top_k")
        or first(as_dict(arguments.get("kwargs")) | arguments, *_TOP_K_NAMES)
    )
    prefix = "reranker.output_documents" if step.kind == "rerank" else "retrieval.documents"
    found = _whole(_listed(holes, "output", prefix), holes, "output", _DUMPS)
    # An empty result leaves no numbered attribute, so only a span without any content is a gap.
    if found is None and not step.failure and (span.dropped_attributes or span.get(*_DUMPS) is None):
        found = "", (), holes.absent("output")
    step.output_path, step.documents, output_gap = found or ("", (), None)
    _, step.candidates, input_gap = _listed(holes, "input", "reranker.input_documents") or ("", (), None)
    step.gaps = tuple(filter(None, (input_gap, output_gap)))


def fill_embedding(step: Step, holes: Holes, pool: Pool) -> None:
    span = holes.span
    listed = _listed(holes, "input", "embedding.embeddings") or _listed(holes, "input", "gen_ai.prompt")
    found = _whole(listed, holes, "input", ("input.value",))
    step.output_path, step.documents, gap = found or ("", (), None)
    step.gaps = (gap,) if gap else ()
    step.request = read_settings(span, pool)
    step.reply = Reply(usage=read_usage(span))
    step.endpoint = read_endpoint(span, step.request)
    step.name = step.request.model or span.name


def _listed(holes: Holes, part: Part, prefix: str) -> _Found | None:
    items = holes.span.indexed(prefix)
    if not items:
        return None
    values = {f"{prefix}.{number}": first(item, *_TEXT_FIELDS) for number, item in items.items()}
    documents = tuple(filter(None, map(_document, items.values())))
    return prefix, documents, holes.in_list(part, values, list(items)) if any(values.values()) else holes.absent(part)


def _whole(listed: _Found | None, holes: Holes, part: Part, dumps: tuple[str, ...]) -> _Found | None:
    """The numbered attributes, unless they have a gap and one of `dumps` holds the same list whole."""
    if listed and listed[2] is None:
        return listed
    name, value = holes.span.find(*dumps)
    dump = structured(value)
    broken = dump is None and name != "output.value" and as_str(value).startswith(('{"', '[{"'))
    if gap := holes.in_values(part, {name: value}, broken):
        return listed or (name, (), gap)
    documents = embeddings.read_texts(as_dict(dump)) if part == "input" else _dumped(dump)
    if not documents or len(documents) < len(listed[1] if listed else ()):
        return listed
    return name, documents, None if any(document.text for document in documents) else holes.absent(part)


def _dumped(dump: Any) -> tuple[Document, ...]:
    for _ in range(2):
        dump = first(dump, "documents", "outputs", "output", "nodes") if isinstance(dump, dict) else dump
    return tuple(filter(None, map(_document, dump))) if isinstance(dump, list) else ()


def _document(item: Any) -> Document | None:
    """Plain strings are left out: where instrumentations write them, they are reprs without the text."""
    fields = as_dict(item)
    fields = as_dict(first(fields, "kwargs", "node")) or fields
    text, identifier = first(fields, *_TEXT_FIELDS), as_id(first(fields, "document.id", "id", "id_"))
    if text == REDACTED or (text is None and identifier is None):
        return None
    return Document(as_text(text), identifier)
