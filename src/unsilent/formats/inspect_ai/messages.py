"""Inspect's own messages and token counts."""

from typing import Any

from unsilent.model import Message, ToolCall, Usage
from unsilent.protocols.messages import arguments_text, join, read_role
from unsilent.protocols.usage import count, reported
from unsilent.protocols.values import Json, as_dict, as_id, as_str, as_text, dicts, dig, first, one_or_many

_REFERENCES = ("attachment://", "tc://")


def resolved(value: Any, attachments: Json) -> Any:
    """A long text is kept once in a sample, and named wherever it is used."""
    if isinstance(value, str):
        return attachments.get(value.partition("://")[2], value) if value.startswith(_REFERENCES) else value
    if isinstance(value, dict):
        return {key: resolved(item, attachments) for key, item in value.items()}
    return [resolved(item, attachments) for item in value] if isinstance(value, list) else value


def read_message(raw: Json) -> Message:
    role, error = read_role(raw.get("role")), as_dict(raw.get("error"))
    text, attachments = text_of(raw.get("content"))
    thoughts = (
        as_str(block.get("summary") if block.get("redacted") else block.get("reasoning"))
        for block in dicts(raw.get("content"))
    )
    return Message(
        role,
        # The model is shown the error, and not what the tool had written until then.
        as_str(error.get("message")) if error else text,
        tuple(map(read_call, dicts(raw.get("tool_calls")))),
        call_id=as_id(raw.get("tool_call_id")) if role == "tool" else None,
        tool=as_id(raw.get("function")),
        is_error=bool(error),
        reasoning=join(thoughts),
        attachments=attachments,
    )


def read_call(raw: Json) -> ToolCall:
    return ToolCall(as_str(raw.get("function")), arguments_text(raw.get("arguments")), as_id(raw.get("id")))


def text_of(content: Any) -> tuple[str, int]:
    """Also how many blocks are not text."""
    blocks = [block for block in one_or_many(content) if dig(block, "type") != "reasoning"]
    texts = [first(block, "text") if isinstance(block, dict) else block for block in blocks]
    return join(map(as_text, texts)), texts.count(None)


def read_usage(raw: Any) -> Usage:
    """Whether cached and reasoning tokens are inside the counts depends on release and provider. The total tells."""
    usage = as_dict(raw)
    prompt, output, total = (count(usage, f"{name}_tokens") or 0 for name in ("input", "output", "total"))
    read, reasoning = count(usage, "input_tokens_cache_read"), count(usage, "reasoning_tokens")
    cached = (read or 0) + (count(usage, "input_tokens_cache_write") or 0)
    if total not in (prompt + output, prompt + output + (reasoning or 0)) or total == prompt + output + cached:
        prompt += cached
    if reasoning and total == prompt + output + reasoning:
        output += reasoning
    return reported(prompt, output, read, reasoning)
