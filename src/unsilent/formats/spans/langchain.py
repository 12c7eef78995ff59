"""LangChain's serialised objects, which several instrumentations put in spans as they are."""

from typing import Any

from unsilent.protocols.values import Json, as_dict, as_list, as_str, dicts, dig, first

_ROLES = {"human": "user", "ai": "assistant", "system": "system", "tool": "tool", "function": "tool"}


def message_fields(dump: Any) -> Json | None:
    """The fields of a message from `dumpd`, `message_to_dict` or `model_dump`, with a `role` added."""
    dump = as_dict(dump)
    kind = as_str(dump.get("type"))
    if kind == "constructor" and "lc" in dump:
        name = as_str(next(reversed(as_list(dump.get("id"))), ""))
        kind, fields = name.removesuffix("Chunk").removesuffix("Message").lower(), as_dict(dump.get("kwargs"))
    elif dump.keys() == {"type", "data"}:
        fields = as_dict(dump["data"])
    else:
        fields = dump if "additional_kwargs" in dump or "tool_call_id" in dump else {}
    role = _ROLES.get(kind) or (as_str(fields.get("role")) if kind == "chat" else None)
    return fields | {"role": role} if role and "content" in fields else None


def as_chat_message(dump: Any) -> Json | None:
    fields = message_fields(dump)
    if fields is None:
        return None
    return fields | {
        "tool_calls": calls_in(fields),
        "is_error": fields.get("status") == "error",
        "reasoning_content": dig(fields, "additional_kwargs.reasoning_content"),
    }


def calls_in(message: Json) -> Any:
    """Calls whose arguments do not parse are kept apart, and those are the ones that show a cut."""
    as_sent = dig(message, "additional_kwargs.tool_calls")
    return as_sent or [*dicts(message.get("tool_calls")), *dicts(message.get("invalid_tool_calls"))]


def first_generation(result: Any) -> Json:
    """Of an `LLMResult`."""
    batch = next(iter(as_list(as_dict(result).get("generations"))), None)
    return next(iter(dicts(batch)), {})


def stop_reason(generation: Json) -> Any:
    metadata = as_dict(as_dict(message_fields(generation.get("message"))).get("response_metadata"))
    told = metadata | as_dict(generation.get("generation_info"))
    return first(told, "finish_reason", "stop_reason", "done_reason", "stopReason") or dig(
        told, "incomplete_details.reason"
    )
