"""The inputs and outputs that tracing platforms keep, as the span attributes that mean the same."""

import ast
import warnings
from typing import Any

from unsilent.formats.spans.langchain import calls_in
from unsilent.formats.spans.span import structured
from unsilent.model import Usage
from unsilent.protocols.values import Json, as_dict, as_list, as_str, as_text, dicts, dig, first, present
from unsilent.text.jsontext import dumps

_MAX_REPR_CHARS = 100_000
_REPLY_BLOCKS = ("text", "tool_use", "thinking", "tool-call", "reasoning")
_PROMPT_FIELDS = ("messages", "contents", "input", "prompt", "prompts")


def model_attributes(given: Any, made: Any, params: Json, usage: Usage) -> Json:
    given, tools = _request(_value(given))
    made = _reply(_value(made))
    return present(
        {
            "gen_ai.input.messages" if _has_parts(given) else "input.value": as_text(given) or None,
            "gen_ai.output.messages" if _has_parts(made) else "output.value": as_text(made) or None,
            "llm.invocation_parameters": dumps(params | ({"tools": tools} if tools else {})),
            "gen_ai.usage.input_tokens": usage.input,
            "gen_ai.usage.output_tokens": usage.output,
            "gen_ai.usage.cache_read.input_tokens": usage.cached,
            "gen_ai.usage.reasoning.output_tokens": usage.reasoning,
        }
    )


def tool_arguments(given: Any) -> Any:
    """LangChain gives them under `input`, and often as Python prints a dictionary."""
    fields = as_dict(structured(given))
    inner = fields["input"] if list(fields) == ["input"] else given
    if isinstance(inner, str) and inner.startswith("{'") and len(inner) < _MAX_REPR_CHARS:
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                return dumps(ast.literal_eval(inner))
        except (ValueError, TypeError, SyntaxError, MemoryError, RecursionError, OverflowError):
            return inner
    return inner if isinstance(structured(inner), dict) else given


def _value(value: Any) -> Any:
    whole = structured(value)
    return value if whole is None else whole


def _request(given: Any) -> tuple[Any, list[Any]]:
    """Langfuse lists the tools that were offered among the messages."""
    fields = as_dict(given)
    if "role" in fields:
        given = [given]
    elif fields and fields.keys().isdisjoint(_PROMPT_FIELDS):
        return None, []
    items = dicts(fields.get("messages", given))
    if not any("role" in item for item in items):
        return given, []
    messages = [_message(item) for item in items if not _is_definition(item)]
    tools = [item["content"] for item in items if _is_definition(item)]
    return (fields | {"messages": messages} if "messages" in fields else messages), tools


def _is_definition(item: Json) -> bool:
    is_unasked = item.get("role") == "tool" and "tool_call_id" not in item
    return is_unasked and not as_dict(item.get("content")).keys().isdisjoint(("function", "input_schema", "parameters"))


def _reply(made: Any) -> Any:
    fields, blocks = as_dict(made), dicts(made)
    if "role" in fields and "parts" not in fields and not first(fields, "stop_reason", "usage"):
        return [_message({"content": None} | fields)]
    if fields.get("type") == "function_call" or _has_parts([fields]):
        return [fields]
    if blocks and all(_is_reply_block(block) for block in blocks):
        return [_message({"role": "assistant", "content": blocks})]
    return made


def _is_reply_block(block: Json) -> bool:
    return "toolCallId" in block or (block.get("type") in _REPLY_BLOCKS and "summary" not in block)


def _has_parts(messages: Any) -> bool:
    return any("type" in part for message in dicts(messages) for part in dicts(message.get("parts")))


def _message(item: Json) -> Json:
    calls = calls_in(item)
    changes: Json = {"tool_calls": calls} if calls else {}
    if "role" in item and (call_id := item.get("tool_call_id") or dig(item, "additional_kwargs.tool_call_id")):
        changes |= {"role": "tool", "tool_call_id": call_id}
    if isinstance(item.get("content"), list):
        changes["content"] = [_block(block) for block in as_list(item["content"])]
    return item | changes


def _block(block: Any) -> Any:
    """The parts of Vercel's AI SDK."""
    fields = as_dict(block)
    if fields.get("type") == "reasoning" and "text" in fields:
        return {"type": "thinking", "thinking": fields["text"]}
    if "toolCallId" not in fields:
        return block
    call_id, name = fields["toolCallId"], fields.get("toolName")
    if fields.get("type") != "tool-result":
        return {"type": "tool_use", "id": call_id, "name": name, "input": first(fields, "input", "args")}
    output = as_dict(fields.get("output"))
    return {
        "type": "tool_result",
        "tool_use_id": call_id,
        "name": name,
        "content": as_text(output.get("value", first(fields, "output", "result"))),
        "is_error": as_str(output.get("type")).startswith("error") or fields.get("isError") is True,
    }
