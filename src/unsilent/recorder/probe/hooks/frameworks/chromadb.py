"""Chroma's searches. A collection is counted only where it lives in this process."""

from __future__ import annotations

from functools import partial

from ...patching import library, when_imported
from ..agent_steps import limit
from ..observing import fields, is_a, observe_classes
from ..searches import StoreSearch, is_narrowed

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import ModuleType
    from typing import Any

    from ..observing import Arguments
    from ..searches import Documents

MAX_COUNT = 10_000
"""Counting takes time in proportion, and about as long as a search at this size. A larger one is counted once."""
_too_large: set[object] = set()
_HARMLESS = ("query_embeddings", "query_texts", "query_images", "query_uris", "n_results", "include")


def install() -> None:
    when_imported("chromadb.api.models.Collection", _hook)
    when_imported("chromadb.api.models.AsyncCollection", _hook)


def _hook(module: ModuleType) -> None:
    observe_classes(module, ("Collection", "AsyncCollection"), ["query"], _search)


def _search(arguments: Arguments) -> StoreSearch:
    collection, texts = arguments[0], arguments.get("query_texts")
    is_local = is_a(fields(collection).get("_client"), "RustBindingsAPI", "SegmentAPI")
    return StoreSearch(
        collection.name,
        library("chromadb", "chromadb"),
        "\n".join(texts) if isinstance(texts, list) and all(isinstance(text, str) for text in texts) else texts,
        _documents,
        limit("n_results", arguments.get("n_results"), "records"),
        size=partial(_size, collection) if is_local else None,
        narrowed=is_narrowed(arguments, _HARMLESS),
    ).start()


def _size(collection: Any) -> int | None:
    if collection.id in _too_large:
        return None
    size: int = collection.count()
    if size > MAX_COUNT:
        _too_large.add(collection.id)
    return size


def _documents(result: Any) -> Documents:
    """Several queries may be asked at once, and find the same document."""
    keys = [key for found in result["ids"] for key in found]
    texts = [text for found in result.get("documents") or () for text in found] or [None] * len(keys)
    return [(text, key) for key, text in dict(zip(keys, texts, strict=True)).items()]
