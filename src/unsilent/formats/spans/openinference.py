"""OpenInference's flattened messages: `llm.input_messages.N.message.*`."""

from typing import Any

from unsilent.formats.spans.accounts import Account, flattened
from unsilent.formats.spans.messages import read_loose_message
from unsilent.formats.spans.span import Span, indexed
from unsilent.protocols.pool import Placed, Pool
from unsilent.protocols.values import Json, as_dict


def read_input(span: Span, pool: Pool) -> Account | None:
    return _read(span, "llm.input_messages", pool) or _first_text(span, "llm.prompts", "prompt.text", "user")


def read_output(span: Span, pool: Pool) -> Account | None:
    return _read(span, "llm.output_messages", pool) or _first_text(span, "llm.choices", "completion.text", "assistant")


def _read(span: Span, prefix: str, pool: Pool) -> Account | None:
    groups = span.indexed(prefix)
    return flattened(span, prefix, groups, pool.numbered(groups, prefix, _read_message))


def _first_text(span: Span, prefix: str, field: str, role: str) -> Account | None:
    """Of a text completion, which has no messages."""
    groups = span.indexed(prefix)
    message = {"role": role, "content": groups.get(0, {}).get(field)}
    return flattened(span, prefix, groups, read_loose_message(message, f"{prefix}.0"))


def _read_message(item: Any, path: str) -> list[Placed]:
    fields = as_dict(item)
    blocks = [_block(part) for part in indexed(fields, "message.contents").values()]
    calls = [_tool_call(call) for call in indexed(fields, "message.tool_calls").values()]
    if name := fields.get("message.function_call_name"):
        calls.append({"name": name, "arguments": fields.get("message.function_call_arguments_json")})
    content = fields.get("message.content")
    if blocks and content and not any(block["type"] == "text" for block in blocks):
        blocks.insert(0, {"type": "text", "text": content})
    message = {
        "role": fields.get("message.role") or ("assistant" if "output" in path else None),
        # A call may be listed both among the contents and among the tool calls.
        "content": [block for block in blocks if not (calls and block["type"] == "tool_use")] if blocks else content,
        "tool_calls": calls,
        "tool_call_id": fields.get("message.tool_call_id"),
        "name": fields.get("message.name"),
    }
    return read_loose_message(message, path)


def _block(part: Json) -> Json:
    kind, text = part.get("message_content.type"), part.get("message_content.text")
    if kind in ("reasoning", "thinking"):
        return {"type": "thinking", "thinking": text}
    if kind == "tool_use":
        call = _tool_call(part)
        return {"type": kind, "id": call["id"], "name": call["name"], "input": call["arguments"]}
    return {"type": "text", "text": text or ""} if kind == "text" or text is not None else {"type": "attachment"}


def _tool_call(fields: Json) -> Json:
    return {
        "id": fields.get("tool_call.id"),
        "name": fields.get("tool_call.function.name"),
        "arguments": fields.get("tool_call.function.arguments"),
    }
