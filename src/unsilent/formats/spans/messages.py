"""`{role, content}` messages as instrumentations write them."""

from typing import Any

from msgspec.structs import replace

from unsilent.formats.spans.wrapping import unwrap
from unsilent.protocols.bedrock import typed_block
from unsilent.protocols.messages import read_message
from unsilent.protocols.pool import Placed
from unsilent.protocols.values import as_dict, as_list, as_text
from unsilent.text.jsontext import parsed
from unsilent.text.patterns import compiled

_BLOCK_LIST_START = compiled(r'\[\s*\{\s*"(?:type|text|toolUse|toolResult|tool_use_id|id|cache_control|citations)"')
_BLOCK_TYPES = frozenset(
    {"text", "input_text", "output_text", "image", "image_url", "input_image", "input_audio", "file", "input_file"}
    | {"document", "tool_use", "tool_result", "thinking", "redacted_thinking"}
)
_SMOLAGENTS_ROLES = {"tool-call": "assistant", "tool-response": "user"}


def read_loose_message(raw: Any, path: str) -> list[Placed]:
    """Tool results come out of their wrapping, so that they compare with what the tool's span has."""
    if isinstance(raw, dict) and isinstance(role := raw.get("role"), str):
        role = role.rpartition(".")[2]  # the name of an enum's member
        if role == "user" and raw.get("tool_call_id"):  # Anthropic's results, flattened
            role = "tool"
        raw = raw | {"role": _SMOLAGENTS_ROLES.get(role, role)}
    return [
        (place, replace(message, text=unwrap(message.text).text or "") if message.role == "tool" else message)
        for place, message in read_message(raw, path)
    ]


def blocks_in(content: Any) -> Any:
    """Where content must be a string, a list of blocks is written as JSON. JSON that the user wrote stays text."""
    blocks = parsed(content) if isinstance(content, str) and _BLOCK_LIST_START.match(content) else None
    typed = [typed_block(as_dict(block)) for block in as_list(blocks)]
    return typed if typed and all(as_text(block.get("type")) in _BLOCK_TYPES for block in typed) else content
