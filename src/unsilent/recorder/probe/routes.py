"""What an HTTP request is for: by its path, else by a look at its body."""

from __future__ import annotations

import json
import re
from functools import lru_cache

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

MODEL, EMBEDDING, RERANK, MCP = "model", "embedding", "rerank", "mcp"
OTHER = "other"
"""Worth recording only as part of a step."""
NOISE = "noise"
"""Telemetry, and the housekeeping of MCP."""

# Each route, and the fields of which the body must name one. Applications have a `/api/chat` of their own too.
_ROUTES: tuple[tuple[str, re.Pattern[str], tuple[bytes, ...]], ...] = (
    (
        MODEL,
        re.compile(
            r"/chat/completions$|:(?:streamG|g)enerateContent$|/publishers/anthropic/models/[^/]+:(?:streamR|r)awPredict$"
            r"|/services/aigc/(?:text|multimodal)-generation/generation$|/deployments/[^/]+/completions$"
        ),
        (),
    ),
    (MODEL, re.compile(r"/v1/messages$|/api/(?:chat|generate)$|/responses/compact$"), (b'"model"',)),
    (MODEL, re.compile(r"/model/[^/]{1,900}(?:/[^/]{1,80})?/converse(?:-stream)?$"), (b'"messages"',)),
    (MODEL, re.compile(r"/responses$"), (b'"model"', b'"input"', b'"prompt"')),
    (MODEL, re.compile(r"/(?:v1|beta)/completions$|/completion$"), (b'"prompt"', b'"messages"')),
    (EMBEDDING, re.compile(r":(?:embedContent|batchEmbedContents)$|/text-embedding$"), ()),
    (EMBEDDING, re.compile(r"/embed(?:dings?)?$"), (b'"model"', b'"input"', b'"inputs"', b'"content"', b'"texts"')),
    (RERANK, re.compile(r"[/-]rerank(?:s|ing)?$"), (b'"query"',)),
)
# These take the body of a model call, or one like it, and generate no text.
_NOT_A_CALL = re.compile(
    r"(?:count[_-]?tokens|input_tokens|tokeniz\w{1,20}|apply-template|token_counter|moderations|cachedContents|/api/create"
    r"|/audio/\w+|/images/\w+|/videos|/threads(?:/.{0,500})?|/(?:image|video)-(?:synthesis|generation)(?:/generation)?)$",
    re.IGNORECASE,
)
_TELEMETRY = re.compile(
    r"/v1/(?:traces|logs|metrics)$|/traces/ingest$|/runs/(?:batch|multipart)$|/api/public/(?:ingestion|otel)"
    r"|/api/\d+/envelope$|/api/v2/spans$|/v0\.\d/traces$"
)
_MCP_METHOD = re.compile(
    r"initialize$|ping$|(?:notifications|tools|resources|prompts|logging|completion|tasks|server|subscriptions)/"
)
# A log of a call holds its answer or its times as well as its prompt.
_LOG_FIELDS = frozenset(
    {"output", "outputs", "response", "completion", "choices", "run_type", "traceId", "trace_id", "startTime"}
    | {"start_time", "end_time", "timestamp"}
)
_MAX_ROUTE_CHARS = 1000
_SIGNS = (b'"model"', b'"contents"', b'"messages"', b'"jsonrpc"', b'"n_predict"')
_GENERATION_FIELDS = ("model", "max_tokens", "max_completion_tokens", "temperature", "tools", "anthropic_version")


def kind_of(method: str, path: str, body: bytes | None, header: Callable[[str], Any]) -> str:
    """`body` is None where it is a stream that cannot be looked at. `header` gives a header of the request."""
    path = path.rstrip("/")
    if method == "POST":
        if kind := kind_at(path, body):
            return kind if body is not None or "multipart" not in (header("content-type") or "") else OTHER
        if _TELEMETRY.search(path):
            return NOISE
        if body and not _NOT_A_CALL.search(path) and (kind := _kind_of_body(body)):
            return kind
    is_listening = path.endswith(("/sse", "/mcp")) and "event-stream" in (header("accept") or "")
    return NOISE if is_listening or header("mcp-session-id") or header("mcp-protocol-version") else OTHER


def kind_at(path: str, body: bytes | None) -> str | None:
    """For the paths that the model APIs define."""
    for kind, fields in _routes_at(path[-_MAX_ROUTE_CHARS:]):
        if not fields or body is None or any(field in body for field in fields):
            return kind
    return None


@lru_cache(256)
def _routes_at(path: str) -> list[tuple[str, tuple[bytes, ...]]]:
    return [(kind, fields) for kind, route, fields in _ROUTES if route.search(path)]


def _kind_of_body(body: bytes) -> str | None:
    if not body[:64].lstrip().startswith(b"{") or not any(sign in body for sign in _SIGNS):
        return None
    try:
        request = json.loads(body)
    except (ValueError, RecursionError):
        return None
    if "jsonrpc" in request:
        method = request.get("method")
        return MCP if method == "tools/call" else NOISE if _MCP_METHOD.match(str(method)) else None
    if not _LOG_FIELDS.isdisjoint(request):
        return None
    if _is_model_request(request):
        return MODEL
    if "model" in request and "query" in request and isinstance(request.get("documents"), list):
        return RERANK
    return EMBEDDING if "model" in request and "input" in request and "encoding_format" in request else None


def _is_model_request(request: dict[str, Any]) -> bool:
    if _is_list_of(request.get("contents"), "parts"):
        return True
    if "prompt" in request and not request.keys().isdisjoint(("max_tokens", "n_predict")):
        return True
    given = request.get("input")
    messages = request.get("messages") or (given.get("messages") if isinstance(given, dict) else given)
    return _is_list_of(messages, "role") and not request.keys().isdisjoint(_GENERATION_FIELDS)


def _is_list_of(value: object, field: str) -> bool:
    return isinstance(value, list) and any(isinstance(item, dict) and field in item for item in value)
