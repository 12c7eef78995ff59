"""Stand-ins for the retrievers of LangChain and LlamaIndex. A recording has only each document's text and id."""

from __future__ import annotations

import sys

from ... import scope
from ..observing import fields
from . import asking

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

_SIZES = ("k", "top_k", "top_k_results", "_similarity_top_k", "similarity_top_k")


def _frozen(retriever: object, query: object, given: dict[str, Any]) -> list[dict[str, Any]] | None:
    """None where the search is to run."""
    step, settings = scope.current().open_step, fields(retriever)
    if not step or step.kind != "retrieval" or step.name != type(retriever).__name__:
        return None
    settings = {**settings, **(settings.get("search_kwargs") or {}), **given}
    top_k = next((settings[name] for name in _SIZES if type(settings.get(name)) is int), None)
    text = query if isinstance(query, str) else fields(query).get("query_str")
    documents: list[dict[str, Any]] | None
    documents = asking.ask(kind="search", name=step.name, input=str(text), top_k=top_k).get("documents")
    return documents


def langchain(args: list[Any], kwargs: dict[str, Any]) -> Callable[[], Any] | None:
    if (found := _frozen(args[0], args[1] if len(args) > 1 else kwargs.get("input"), kwargs)) is None:
        return None
    document = sys.modules["langchain_core.documents.base"].Document
    return lambda: [document(page_content=each["text"], id=each["id"]) for each in found]


def llamaindex(args: list[Any], kwargs: dict[str, Any]) -> Callable[[], Any] | None:
    if (found := _frozen(args[0], args[1] if len(args) > 1 else kwargs.get("str_or_query_bundle"), {})) is None:
        return None
    schema = sys.modules["llama_index.core.schema"]
    return lambda: [
        schema.NodeWithScore(node=schema.TextNode(text=each["text"], id_=each["id"] or "")) for each in found
    ]
