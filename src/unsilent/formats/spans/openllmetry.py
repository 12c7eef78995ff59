"""Older OpenLLMetry's flattened messages: `gen_ai.prompt.N.*` and `gen_ai.completion.N.*`."""

from typing import Any

from unsilent.formats.spans.accounts import Account, flattened
from unsilent.formats.spans.messages import blocks_in, read_loose_message
from unsilent.formats.spans.span import Span, indexed
from unsilent.protocols.pool import Placed, Pool
from unsilent.protocols.values import as_dict, as_id, first


def read_input(span: Span, pool: Pool) -> Account | None:
    prompts = span.indexed("gen_ai.prompt")
    return flattened(span, "gen_ai.prompt", prompts, pool.numbered(prompts, "gen_ai.prompt", _read_message))


def read_output(span: Span, pool: Pool) -> Account | None:
    choices = span.indexed("gen_ai.completion")
    # Anthropic's thinking is written as a completion of its own, ahead of the answer.
    thoughts = [choice.get("content") for choice in choices.values() if choice.get("role") == "thinking"]
    answer = next((choice for choice in choices.values() if choice.get("role") != "thinking"), {})
    fields = answer | {"role": "assistant"} | ({"reasoning": thoughts[0]} if thoughts else {})
    account = flattened(span, "gen_ai.completion", choices, _read_message(fields, "gen_ai.completion.0"))
    if account:
        account.stop = next(filter(None, (as_id(choice.get("finish_reason")) for choice in choices.values())), None)
    return account


def _read_message(item: Any, path: str) -> list[Placed]:
    fields = as_dict(item)
    calls = list(indexed(fields, "tool_calls").values())
    if name := fields.get("function_call.name"):
        calls.append({"name": name, "arguments": fields.get("function_call.arguments")})
    content = blocks_in(first(fields, "content", "user"))
    return read_loose_message(
        fields | {"content": None if calls and content == "null" else content, "tool_calls": calls}, path
    )
