"""Milvus's searches."""

from __future__ import annotations

from ...patching import library, when_imported
from ..agent_steps import limit
from ..observing import fields, observe_classes
from ..searches import StoreSearch, documents_in

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import ModuleType
    from typing import Any

    from ..observing import Arguments
    from ..searches import Documents


def install() -> None:
    when_imported("pymilvus", _hook)


def _hook(module: ModuleType) -> None:
    classes = ("MilvusClient", "AsyncMilvusClient", "Collection")
    observe_classes(module, classes, ["search", "hybrid_search"], _search)


def _search(arguments: Arguments) -> StoreSearch:
    """It gives no total: even Milvus Lite is a server."""
    data = arguments.get("data")
    return StoreSearch(
        str(arguments.get("collection_name") or fields(arguments[0]).get("_name") or "Milvus"),
        library("pymilvus", "pymilvus"),
        "\n".join(data) if isinstance(data, list) and data and all(isinstance(text, str) for text in data) else None,
        _documents,
        limit("limit", arguments.get("limit"), "records"),
    ).start()


def _documents(result: Any) -> Documents | None:
    if not isinstance(result, list):  # a future
        return None
    rows: dict[Any, dict[str, Any]] = {}
    for hit in (hit for hits in result for hit in hits):
        key, row = (hit.get("id"), hit["entity"]) if type(hit) is dict else (hit.id, hit.fields)
        rows[len(rows) if key is None else key] = row
    return documents_in([(row, key) for key, row in rows.items()])
