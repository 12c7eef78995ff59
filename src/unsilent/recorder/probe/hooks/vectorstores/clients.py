"""The clients of Chroma, Qdrant and Milvus. An index is counted only where it lives in this process."""

from __future__ import annotations

from functools import partial

from ...patching import library
from ..agent_steps import limit
from ..observing import fields, is_a, observe
from .searches import StoreSearch, is_narrowed

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import ModuleType
    from typing import Any

    from ..observing import Arguments
    from .searches import Documents

MAX_CHROMA_COUNT = 10_000
"""Counting takes time in proportion, and about as long as a search at this size. A larger one is counted once."""
_too_large: set[object] = set()
_TEXT_FIELDS = ("page_content", "text", "content", "document", "chunk")
_CHROMA_HARMLESS = ("query_embeddings", "query_texts", "query_images", "query_uris", "n_results", "include")
_QDRANT_HARMLESS = (
    *("collection_name", "query", "query_vector", "using", "limit", "search_params"),
    *("with_payload", "with_vectors", "append_payload", "consistency", "timeout"),
)


def chroma(module: ModuleType) -> None:
    _observe_classes(module, ("Collection", "AsyncCollection"), ["query"], _chroma_search)


def qdrant(module: ModuleType) -> None:
    _observe_classes(module, ("QdrantClient", "AsyncQdrantClient"), ["query_points", "search"], _qdrant_search)


def milvus(module: ModuleType) -> None:
    classes = ("MilvusClient", "AsyncMilvusClient", "Collection")
    _observe_classes(module, classes, ["search", "hybrid_search"], _milvus_search)


def _observe_classes(module: ModuleType, classes: tuple[str, ...], methods: list[str], start: Any) -> None:
    for name in classes:
        if isinstance(found := vars(module).get(name), type):
            observe(found, methods, start)


def _chroma_search(arguments: Arguments) -> StoreSearch:
    collection, texts = arguments[0], arguments.get("query_texts")
    is_local = is_a(fields(collection).get("_client"), "RustBindingsAPI", "SegmentAPI")
    return StoreSearch(
        collection.name,
        library("chromadb", "chromadb"),
        "\n".join(texts) if isinstance(texts, list) and all(isinstance(text, str) for text in texts) else texts,
        _chroma_documents,
        limit("n_results", arguments.get("n_results"), "records"),
        size=partial(_chroma_size, collection) if is_local else None,
        narrowed=is_narrowed(arguments, _CHROMA_HARMLESS),
    ).start()


def _chroma_size(collection: Any) -> int | None:
    if collection.id in _too_large:
        return None
    size: int = collection.count()
    if size > MAX_CHROMA_COUNT:
        _too_large.add(collection.id)
    return size


def _chroma_documents(result: Any) -> Documents:
    """Several queries may be asked at once, and find the same document."""
    keys = [key for found in result["ids"] for key in found]
    texts = [text for found in result.get("documents") or () for text in found] or [None] * len(keys)
    return [(text, key) for key, text in dict(zip(keys, texts, strict=True)).items()]


def _qdrant_search(arguments: Arguments) -> StoreSearch:
    name, query, vector = arguments.get("collection_name"), arguments[2], arguments.get("using")
    return StoreSearch(
        str(name),
        library("qdrant-client", "qdrant_client"),
        query.text if is_a(query, "Document") else None,
        _qdrant_documents,
        limit("limit", arguments.get("limit"), "records"),
        size=partial(_qdrant_size, fields(arguments[0]).get("_client"), name, vector or ""),
        narrowed=is_narrowed(arguments, _QDRANT_HARMLESS),
    ).start()


def _qdrant_documents(result: Any) -> Documents:
    points = result if isinstance(result, list) else result.points
    return _from_rows([(point.payload or {}, point.id) for point in points])


def _qdrant_size(client: object, name: str, vector: str) -> int | None:
    if not is_a(client, "QdrantLocal", "AsyncQdrantLocal"):
        return None
    collection = fields(fields(client).get("collections", {}).get(name))
    deleted, lacks_vector = collection.get("deleted"), collection.get("deleted_per_vector", {}).get(vector)
    if deleted is None or lacks_vector is None or len(deleted) != len(lacks_vector):
        return None
    return int(((deleted == 0) & (lacks_vector == 0)).sum())


def _milvus_search(arguments: Arguments) -> StoreSearch:
    """It gives no total: even Milvus Lite is a server."""
    data = arguments.get("data")
    return StoreSearch(
        str(arguments.get("collection_name") or fields(arguments[0]).get("_name") or "Milvus"),
        library("pymilvus", "pymilvus"),
        "\n".join(data) if isinstance(data, list) and data and all(isinstance(text, str) for text in data) else None,
        _milvus_documents,
        limit("limit", arguments.get("limit"), "records"),
    ).start()


def _milvus_documents(result: Any) -> Documents | None:
    if not isinstance(result, list):  # a future
        return None
    rows: dict[Any, dict[str, Any]] = {}
    for hit in (hit for hits in result for hit in hits):
        key, row = (hit.get("id"), hit["entity"]) if type(hit) is dict else (hit.id, hit.fields)
        rows[len(rows) if key is None else key] = row
    return _from_rows([(row, key) for key, row in rows.items()])


def _from_rows(rows: list[tuple[dict[str, Any], Any]]) -> Documents:
    """The text is in a field with one of the usual names, or else in the one that holds the most."""
    lengths: dict[str, int] = {}
    for row, _ in rows:
        for name, value in row.items():
            if isinstance(value, str):
                lengths[name] = lengths.get(name, 0) + len(value)
    field = max([name for name in _TEXT_FIELDS if name in lengths] or lengths, key=lengths.__getitem__, default="")
    return [(row.get(field), key) for row, key in rows]
