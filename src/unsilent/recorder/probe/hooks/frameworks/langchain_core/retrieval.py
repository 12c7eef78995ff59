"""Retrievers, vector stores and document compressors."""

from __future__ import annotations

from functools import partial

from ....patching import library
from ...agent_steps import limit
from ...observing import fields, is_a, observe_family
from ...searches import Retrieval, StoreSearch, first_limit, is_narrowed, rerank

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import ModuleType
    from typing import Any

    from ...observing import Arguments, Call
    from ...searches import Documents

_SEARCHES = (
    *("search", "similarity_search", "similarity_search_by_vector", "similarity_search_with_relevance_scores"),
    *("similarity_search_with_score", "similarity_search_with_score_by_vector"),
    *("similarity_search_by_vector_with_relevance_scores", "max_marginal_relevance_search"),
    *("max_marginal_relevance_search_by_vector", "max_marginal_relevance_search_with_score_by_vector"),
)
_HARMLESS = ("query", "embedding", "k", "fetch_k", "lambda_mult", "search_type")


def retrievers(module: ModuleType) -> None:
    observe_family(module.BaseRetriever, ["invoke", "ainvoke"], _retrieve)


def stores(module: ModuleType) -> None:
    observe_family(module.VectorStore, [*_SEARCHES, *(f"a{name}" for name in _SEARCHES)], _search)


def compressors(module: ModuleType) -> None:
    observe_family(module.BaseDocumentCompressor, ["compress_documents", "acompress_documents"], _compress)


def _library() -> str:
    return library("langchain-core", "langchain_core")


def _retrieve(arguments: Arguments) -> Call | None:
    retriever = arguments[0]
    settings = fields(retriever)
    limits = first_limit(settings, ("k", "top_k", "top_k_results"))
    limits += limit("doc_content_chars_max", settings.get("doc_content_chars_max"), "characters")
    name, size = type(retriever).__name__, partial(_retriever_size, retriever)
    return Retrieval(name, _library(), arguments[1], _documents, limits, size=size, details=_details).start(retriever)


def _retriever_size(retriever: Any) -> int | None:
    """Not of a subclass, which may search only a part."""
    kind = type(retriever)
    is_known = kind.__module__.startswith("langchain") and kind.__name__ in ("BM25Retriever", "TFIDFRetriever")
    return len(retriever.docs) if is_known else None


def _search(arguments: Arguments) -> Call:
    store = arguments[0]
    return StoreSearch(
        type(store).__name__,
        _library(),
        arguments[1],
        _documents,
        limit("k", arguments.get("k"), "records"),
        size=partial(_store_size, store),
        narrowed=is_narrowed(arguments, _HARMLESS),
        details=_details,
    ).start()


def _store_size(store: object) -> int | None:
    """Chroma and Qdrant are counted by the hooks of their clients."""
    settings = fields(store)
    if is_a(store, "InMemoryVectorStore") and isinstance(settings.get("store"), dict):
        return len(settings["store"])
    if is_a(store, "FAISS") and isinstance(settings.get("index_to_docstore_id"), dict):
        return len(settings["index_to_docstore_id"])
    return None


def _compress(arguments: Arguments) -> Call | None:
    compressor = arguments[0]
    names = ("top_n", "top_k", "k")
    limits = first_limit(arguments.given, names) or first_limit(fields(compressor), names)
    return rerank(compressor, _library(), arguments[2], arguments[1], _documents, limits)


def _details(result: Any) -> list[dict[str, Any]]:
    details: list[dict[str, Any]] = []
    for item in result:
        document, *rest = item if isinstance(item, tuple) and item else [item]
        metadata = fields(document).get("metadata")
        details.append({**({"metadata": metadata} if metadata else {}), **({"score": rest[0]} if rest else {})})
    return details


def _documents(result: object) -> Documents | None:
    if not isinstance(result, list | tuple):
        return None
    found = [fields(item[0] if isinstance(item, tuple) and item else item) for item in result]
    return [(document.get("page_content"), document.get("id")) for document in found]
