"""Older OpenLLMetry's flattened messages: `gen_ai.prompt.N.*` and `gen_ai.completion.N.*`."""

from typing import Any

from unsilent.formats.spans.messages import blocks_in, read_loose_message
from unsilent.formats.spans.span import Span, indexed
from unsilent.formats.spans.transcripts import Transcript, flattened
from unsilent.protocols.pool import Placed, Pool
from unsilent.protocols.values import as_dict, as_id, first


def read_input(span: Span, pool: Pool) -> Transcript | None:
    prompts = span.indexed("gen_ai.prompt")
    return flattened(span, "gen_ai.prompt", prompts, pool.numbered(prompts, "gen_ai.prompt", _read_message))


def read_output(span: Span, pool: Pool) -> Transcript | None:
    choices = span.indexed("gen_ai.completion")
    # Anthropic's thinking is written as a completion of its own, ahead of the answer.
    thoughts = [choice.get("content") for choice in choices.values() if choice.get("role") == "thinking"]
    for number, choice in choices.items():
        if choice.get("role") != "thinking" or len(thoughts) == len(choices):
            fields = {} if choice.get("role") == "thinking" else choice
            fields = fields | {"role": "assistant", "reasoning": next(iter(thoughts), fields.get("reasoning"))}
            has_content = bool(choice.keys() - {"finish_reason", "role"}) or bool(span.indexed("gen_ai.prompt"))
            placed = _read_message(fields, f"gen_ai.completion.{number}") if has_content else []
            if transcript := flattened(span, "gen_ai.completion", choices, placed):
                transcript.stop = as_id(choice.get("finish_reason"))
            return transcript
    return None


def _read_message(item: Any, path: str) -> list[Placed]:
    fields = as_dict(item)
    calls = list(indexed(fields, "tool_calls").values())
    if name := fields.get("function_call.name"):
        calls.append({"name": name, "arguments": fields.get("function_call.arguments")})
    content = blocks_in(first(fields, "content", "user"))
    return read_loose_message(
        fields | {"content": None if calls and content == "null" else content, "tool_calls": calls}, path
    )
