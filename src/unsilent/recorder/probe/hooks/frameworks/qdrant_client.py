"""Qdrant's searches. A collection is counted only where it lives in this process."""

from __future__ import annotations

from functools import partial

from ...patching import library, when_imported
from ..agent_steps import limit
from ..observing import fields, is_a, observe_classes
from ..searches import StoreSearch, documents_in, is_narrowed

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import ModuleType
    from typing import Any

    from ..observing import Arguments
    from ..searches import Documents

_HARMLESS = (
    *("collection_name", "query", "query_vector", "using", "limit", "search_params"),
    *("with_payload", "with_vectors", "append_payload", "consistency", "timeout"),
)


def install() -> None:
    when_imported("qdrant_client", _hook)


def _hook(module: ModuleType) -> None:
    observe_classes(module, ("QdrantClient", "AsyncQdrantClient"), ["query_points", "search"], _search)


def _search(arguments: Arguments) -> StoreSearch:
    name, query, vector = arguments.get("collection_name"), arguments[2], arguments.get("using")
    return StoreSearch(
        str(name),
        library("qdrant-client", "qdrant_client"),
        query.text if is_a(query, "Document") else None,
        _documents,
        limit("limit", arguments.get("limit"), "records"),
        size=partial(_size, fields(arguments[0]).get("_client"), name, vector or ""),
        narrowed=is_narrowed(arguments, _HARMLESS),
    ).start()


def _documents(result: Any) -> Documents:
    points = result if isinstance(result, list) else result.points
    return documents_in([(point.payload or {}, point.id) for point in points])


def _size(client: object, name: str, vector: str) -> int | None:
    if not is_a(client, "QdrantLocal", "AsyncQdrantLocal"):
        return None
    collection = fields(fields(client).get("collections", {}).get(name))
    deleted, lacks_vector = collection.get("deleted"), collection.get("deleted_per_vector", {}).get(vector)
    if deleted is None or lacks_vector is None or len(deleted) != len(lacks_vector):
        return None
    return int(((deleted == 0) & (lacks_vector == 0)).sum())
