"""Errors, in a status or inside a success."""

from typing import Any

from unsilent.model import Failure
from unsilent.protocols.values import Json, as_count, as_dict, as_id, as_str, as_text, dicts, dig, first, one_or_many


def read_failure(body: Any, status: int | None) -> Failure | None:
    """`body` is a response, or the list of a stream's chunks."""
    parts = dicts(one_or_many(body))
    error = next(filter(None, map(_error_in, parts)), None)
    if error is None:
        if status is None or status < 400:
            return None
        error = parts[0] if parts else {"message": as_text(body).strip() or f"HTTP {status}"}
    names = [as_str(error.get(key)) for key in ("code", "status", "type")]
    return Failure(
        message=as_text(first(error, "message", "detail") or error),
        code=next((name for name in names if name not in ("", "error") and not name.isdecimal()), None)
        or as_id(error.get("code")),
        status=status,
        prompt_tokens=as_count(error.get("n_prompt_tokens")),
        window=as_count(error.get("n_ctx")),
    )


def _error_in(part: Json) -> Json | None:
    # A failed Responses stream nests the error in its last event, and OpenRouter puts it on the choice.
    for holder in (part, as_dict(part.get("response")), *dicts(part.get("choices"))[:1]):
        if error := holder.get("error"):
            return error if isinstance(error, dict) else {"message": error}
    if "error" in (part.get("type"), part.get("object")):
        return part
    if code := as_count(dig(part, "base_resp.status_code")):  # MiniMax, under status 200
        return {"code": code, "message": dig(part, "base_resp.status_msg")}
    if len(part) == 1 and (name := next(iter(part))).endswith("Exception"):  # in a stream of Bedrock's
        return as_dict(part[name]) | {"type": name}
    if part.get("type") == "message-end" and (said := dig(part, "delta.error")):  # Cohere
        return {"message": said}
    is_dashscope_error = "request_id" in part and part.get("code") and part.get("message")
    return part if is_dashscope_error else None
