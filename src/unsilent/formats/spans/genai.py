"""The current GenAI convention: `gen_ai.input.messages`, as `[{role, parts}]`."""

import json
from functools import partial
from typing import Any

from unsilent.formats.spans.accounts import Account
from unsilent.formats.spans.messages import read_loose_message
from unsilent.formats.spans.span import Span, structured
from unsilent.model import Message
from unsilent.protocols.messages import content_text
from unsilent.protocols.pool import Placed, Pool
from unsilent.protocols.values import Json, as_dict, as_id, as_list, as_str, as_text, dicts, first, one_or_many

_SYSTEM = "gen_ai.system_instructions"


def read_input(span: Span, pool: Pool) -> Account | None:
    return _read(span, "gen_ai.input.messages", pool)


def read_output(span: Span, pool: Pool) -> Account | None:
    return _read(span, "gen_ai.output.messages", pool)


def add_instructions(span: Span, account: Account, pool: Pool) -> None:
    """The system prompt may be kept apart from the messages, or be in both places."""
    value = span.get(_SYSTEM)
    if not value or account.request:
        return
    parts = structured(value)
    blocks = [value] if parts is None else [_block(part, compact=False) for part in one_or_many(parts)]
    system = Message("system", content_text(blocks)[0])
    known = "\n".join(message.text for _, message in account.placed if message.role == "system")
    if system.text not in known:
        account.placed = [(_SYSTEM, pool.share(system)), *account.placed]
        account.values = account.values | {_SYSTEM: value}
        account.broken |= parts is None and as_str(value).startswith('[{"')


def _read(span: Span, name: str, pool: Pool) -> Account | None:
    value = span.get(name)
    if value is None:
        return None
    messages = structured(value)
    if isinstance(value, str) and messages is None and not value.startswith(("[", "{")):
        messages = [{"role": "assistant" if "output" in name else "user", "content": value}]
    # Structured results are written again as text, in the style of the JSON that they came in.
    read = _read_compact if as_str(value)[:200].count('": ') == 0 else _read_spaced
    items = one_or_many(messages)[: 1 if "output" in name else None]
    return Account(
        placed=pool.messages(items, name, read),
        values={name: value},
        broken=messages is None,
        has_blanks=any(message.get("role") == "user" and message.get("parts") == [] for message in dicts(items)),
        stop=next((as_id(message.get("finish_reason")) for message in dicts(items)), None),
    )


def _read_message(item: Any, path: str, *, compact: bool) -> list[Placed]:
    message = as_dict(item)
    if "parts" not in message:
        return read_loose_message(item, path)
    blocks = [_block(part, compact) for part in as_list(message["parts"])]
    placed = read_loose_message(message | {"content": blocks}, path)
    return [(place.replace("].content[", "].parts["), read) for place, read in placed]


_read_compact = partial(_read_message, compact=True)
_read_spaced = partial(_read_message, compact=False)


def _block(raw: Any, compact: bool) -> Json:
    """A part as the block that means the same in a `{role, content}` message."""
    part = {"type": "text", "content": raw} if isinstance(raw, str) else as_dict(raw)
    kind, content = part.get("type"), first(part, "content", "text")
    if kind == "text":
        return {"type": "text", "text": as_text(content)}
    if kind == "compaction":
        return {"type": kind, "content": content}
    if kind in ("reasoning", "thinking"):
        return {"type": "thinking", "thinking": content}
    if kind == "tool_call":
        return {"type": "tool_use", "id": part.get("id"), "name": part.get("name"), "input": part.get("arguments")}
    if kind == "tool_call_response":
        result = first(part, "response", "result")
        if isinstance(result, dict | list):
            result = json.dumps(result, ensure_ascii=False, separators=(",", ":") if compact else None)
        return {"type": "tool_result", "tool_use_id": part.get("id"), "name": part.get("name"), "content": result}
    return {"type": "attachment"}
