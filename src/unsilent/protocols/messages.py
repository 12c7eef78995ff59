"""Messages of the form `{role, content}`.

OpenAI Chat, Anthropic, Ollama and DashScope differ only in fields and block types that do not clash, and proxies mix
them freely, so one reader serves them all.
"""

import unicodedata
from collections.abc import Iterable
from typing import Any

from unsilent.model import Message, Role, ToolCall
from unsilent.protocols.pool import Placed
from unsilent.protocols.values import Json, as_dict, as_id, as_list, as_str, as_text, dicts, first, one_or_many

_ROLES: dict[str, Role] = {
    "system": "system",
    "developer": "system",
    "assistant": "assistant",
    "model": "assistant",
    "ai": "assistant",
    "tool": "tool",
    "function": "tool",
}
_TEXT_FIELDS = {"refusal": "refusal", "compaction": "content"}


def read_role(name: Any, default: Role = "user") -> Role:
    if not isinstance(name, str) or not name:
        return default
    return _ROLES.get(name) or _ROLES.get(unicodedata.normalize("NFKC", name).strip(" .").lower(), "user")


def read_message(raw: Any, path: str, default_role: Role = "user") -> list[Placed]:
    """Tool results inside a message come out as messages of their own, ahead of the rest."""
    if not isinstance(raw, dict):
        return [(path, Message(default_role, raw))] if isinstance(raw, str) else []
    role, content = read_role(raw.get("role"), default_role), raw.get("content")
    if isinstance(content, str) and len(raw) == 2 and "role" in raw:
        return [(path, Message(role, content))]
    results: list[Placed] = []
    wishes = raw.get("tool_calls") or raw.get("function_call")
    calls = list(map(_tool_call, dicts(wishes) or dicts([raw.get("function_call")]))) if wishes else []
    thoughts, rest = [], []
    for index, block in enumerate(one_or_many(content)):
        kind = block.get("type") if isinstance(block, dict) else None
        if kind == "tool_result":
            results.append((f"{path}.content[{index}]", _tool_result(block)))
        elif kind == "tool_use":
            calls.append(
                ToolCall(as_str(block.get("name")), arguments_text(block.get("input")), as_id(block.get("id")))
            )
        elif kind == "thinking":
            thoughts.append(content_text(block.get("thinking"))[0])
        else:
            rest.append(block)
    if results and not (rest or calls or thoughts):
        return results
    text, attachments = content_text(content if isinstance(content, str) or (role == "tool" and not results) else rest)
    message = Message(
        role,
        text or as_str(raw.get("refusal")),
        tuple(dict.fromkeys(calls) if raw.get("tool_calls") and all(call.id for call in calls) else calls),
        call_id=as_id(raw.get("tool_call_id")) if role == "tool" else None,
        tool=as_id(first(raw, "tool_name", "name")) if role == "tool" else None,
        is_error=role == "tool" and raw.get("is_error") is True,
        reasoning=join(thoughts) or as_str(first(raw, "reasoning_content", "reasoning", "thinking")),
        attachments=attachments + len(as_list(raw.get("images"))) + bool(raw.get("audio")),
    )
    return [*results, (path, message)]


def read_answer(raw: Any) -> Message | None:
    placed = read_message(raw, "", "assistant")
    return placed[-1][1] if placed else None


def blocks_of(messages: list[Any]) -> list[Json]:
    """Of those messages whose content is a list."""
    contents = [raw.get("content") for raw in messages if isinstance(raw, dict)]
    return [block for content in contents if isinstance(content, list) for block in dicts(content)]


def content_text(content: Any) -> tuple[str, int]:
    """The text of a string or a list of blocks, and how many blocks are not text."""
    if isinstance(content, str):
        return content, 0
    if not (blocks := one_or_many(content)):
        return "", 0
    if not all(map(_is_block, blocks)):
        # Rows that a program put where blocks belong. Taking them for attachments would hide them.
        return as_text(content), 0
    texts = [_block_text(block) for block in blocks]
    return join(texts), texts.count(None)


def join(texts: Iterable[str | None]) -> str:
    return "\n".join([text for text in texts if text])


def merge(messages: list[Message]) -> Message:
    """Several parts of one turn as one message."""
    if len(messages) == 1:
        return messages[0]
    return Message(
        messages[0].role,
        join(message.text for message in messages),
        tuple(call for message in messages for call in message.tool_calls),
        reasoning=join(message.reasoning for message in messages),
        attachments=sum(message.attachments for message in messages),
    )


def arguments_text(arguments: Any) -> str:
    return "{}" if arguments is None else as_text(arguments)


def _is_block(block: Any) -> bool:
    if not isinstance(block, dict):
        return isinstance(block, str)
    return "type" in block or (len(block) == 1 and not block.keys().isdisjoint(("text", "image", "audio", "video")))


def _block_text(block: str | Json) -> str | None:
    if isinstance(block, str):
        return block
    kind = as_str(block.get("type"))
    if kind == "document" and (source := as_dict(block.get("source"))).get("type") in ("text", "content"):
        return content_text(first(source, "data", "content"))[0]
    if kind == "search_result":
        return join([as_str(block.get("source")), as_str(block.get("title")), content_text(block.get("content"))[0]])
    text = (
        as_dict(block.get("resource")).get("text") if kind == "resource" else block.get(_TEXT_FIELDS.get(kind, "text"))
    )
    return text if isinstance(text, str) else None


def _tool_call(call: Json) -> ToolCall:
    function = as_dict(first(call, "function", "custom")) or call
    arguments = first(function, "arguments", "input", "args")
    return ToolCall(as_str(function.get("name")), arguments_text(arguments), as_id(call.get("id")))


def _tool_result(block: Json) -> Message:
    text, attachments = content_text(block.get("content"))
    return Message(
        "tool",
        text,
        call_id=as_id(block.get("tool_use_id")),
        tool=as_id(block.get("name")),
        is_error=block.get("is_error") is True,
        attachments=attachments,
    )
