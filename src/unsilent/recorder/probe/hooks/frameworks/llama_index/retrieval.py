"""Retrievers, vector stores and node postprocessors."""

from __future__ import annotations

from functools import partial

from ....patching import library
from ...agent_steps import limit
from ...observing import enclosing, fields, is_a, observe_family
from ...searches import Retrieval, Search, StoreSearch, first_limit, is_narrowed, is_set, rerank

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import ModuleType
    from typing import Any

    from ...observing import Arguments, Call
    from ...searches import Documents


def retrievers(module: ModuleType) -> None:
    observe_family(module.BaseRetriever, ["retrieve", "aretrieve"], _retrieve)


def stores(module: ModuleType) -> None:
    observe_family(module.BasePydanticVectorStore, ["query", "aquery"], _search)


def postprocessors(module: ModuleType) -> None:
    observe_family(module.BaseNodePostprocessor, ["postprocess_nodes", "apostprocess_nodes"], _postprocess)


def core_library() -> str:
    return library("llama-index-core", "llama_index.core")


def documents(nodes: object) -> Documents | None:
    if not isinstance(nodes, list | tuple):
        return None
    found = [fields(fields(node).get("node", node)) for node in nodes]
    return [(node.get("text", fields(node.get("text_resource")).get("text")), node.get("id_")) for node in found]


def _text(query: object) -> object:
    return query if isinstance(query, str) else fields(query).get("query_str")


def _retrieve(arguments: Arguments) -> Call | None:
    retriever = arguments[0]
    limits = first_limit(fields(retriever), ("_similarity_top_k", "similarity_top_k", "num_chunks_per_query"))
    name, size = type(retriever).__name__, partial(_retriever_size, retriever)
    query = _text(arguments[1])
    return Retrieval(name, core_library(), query, documents, limits, size=size, details=_details).start(retriever)


def _details(nodes: Any) -> list[dict[str, Any]]:
    """A prompt shows a node's metadata, less the keys that are excluded."""
    found = [{**fields(fields(node).get("node", node)), "score": fields(node).get("score")} for node in nodes]
    names = ("score", "metadata", "excluded_llm_metadata_keys", "excluded_embed_metadata_keys")
    return [{name: each[name] for name in names if each.get(name) not in (None, [], {})} for each in found]


def _retriever_size(retriever: object) -> int | None:
    """Not of a subclass, which may search only a part."""
    kind, settings = type(retriever), fields(retriever)
    is_known = kind.__module__.startswith("llama_index") and kind.__name__ == "BM25Retriever"
    is_whole = isinstance(settings.get("corpus"), list) and not is_set(settings.get("corpus_weight_mask"))
    return len(settings["corpus"]) if is_known and is_whole else None


def _search(arguments: Arguments) -> Call | None:
    store, query = arguments[0], fields(arguments[1])
    if fields(store).get("stores_text") is False and not isinstance(enclosing(), Search):
        return None  # ids alone
    # `as_retriever` lists all of an index's nodes, so the simple store counts those listed.
    restrictions = ("filters", "doc_ids") if is_a(store, "SimpleVectorStore") else ("filters", "doc_ids", "node_ids")
    is_restricted = any(is_set(query.get(name)) for name in restrictions)
    return StoreSearch(
        type(store).__name__,
        core_library(),
        query.get("query_str"),
        _found,
        limit("similarity_top_k", query.get("similarity_top_k"), "records"),
        size=partial(_store_size, store, query.get("node_ids")),
        narrowed=is_restricted or is_narrowed(arguments, ("query", "mmr_threshold")),
    ).start()


def _found(result: object) -> Documents | None:
    found = fields(result)
    if found.get("nodes") is None and isinstance(found.get("ids"), list):
        return [(None, key) for key in found["ids"]]
    return documents(found.get("nodes"))


def _store_size(store: object, listed: Any) -> int | None:
    """Chroma and Qdrant are counted by the hooks of their clients."""
    settings = fields(store)
    if is_a(store, "SimpleVectorStore"):
        vectors = fields(settings.get("data") or settings.get("_data")).get("embedding_dict")
        if isinstance(vectors, dict):
            return len(vectors if listed is None else vectors.keys() & listed)
    return None


def _postprocess(arguments: Arguments) -> Call | None:
    processor, query = arguments[0], _text(arguments[2]) or arguments.get("query_str")
    limits = first_limit(fields(processor), ("top_n", "_top_n", "top_k"))
    return rerank(processor, core_library(), query, arguments[1], documents, limits)
