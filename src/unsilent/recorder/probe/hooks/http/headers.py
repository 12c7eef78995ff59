"""The response headers that are evidence. No other is recorded."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

_NAMES = frozenset(
    {"content-type", "server", "retry-after", "retry-after-ms", "x-should-retry", "openai-processing-ms"}
    | {"request-id", "x-request-id", "apim-request-id", "x-amzn-requestid", "x-dashscope-request-id", "x-ds-trace-id"}
    | {"x-litellm-call-id", "x-litellm-version", "x-unsilent-stale"}
)
_RATE_LIMITS = ("ratelimit", "x-ratelimit-", "x-rate-limit-", "anthropic-ratelimit-")
_STREAM_TYPES = ("event-stream", "ndjson", "jsonl", "json-lines", "stream+json", "amazon.eventstream")


def kept(headers: Mapping[str, str]) -> dict[str, str]:
    return {name: value for name, value in headers.items() if name in _NAMES or name.startswith(_RATE_LIMITS)}


def is_stream(headers: Mapping[str, str]) -> bool:
    content_type = headers.get("content-type", "").lower()
    return any(name in content_type for name in _STREAM_TYPES)
