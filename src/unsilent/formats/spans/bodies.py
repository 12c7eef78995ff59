"""Inputs and outputs that a span holds whole: an API's own body, a library's dump of its messages, or plain text."""

from typing import Any

from unsilent.formats.spans import langchain, reprs
from unsilent.formats.spans.accounts import Account
from unsilent.formats.spans.gaps import REDACTED
from unsilent.formats.spans.messages import read_loose_message
from unsilent.formats.spans.span import Span, structured
from unsilent.model import Message, Role
from unsilent.protocols import gemini, openai_responses
from unsilent.protocols.choosing import api_of_bodies, api_of_reply
from unsilent.protocols.pool import Placed, Pool
from unsilent.protocols.values import Json, as_dict, as_id, as_list, as_str, dicts, one_or_many
from unsilent.text.patterns import compiled

INPUTS = ("input.value", "gcp.vertex.agent.llm_request", "gen_ai.prompt")
OUTPUTS = ("output.value", "gcp.vertex.agent.llm_response", "gen_ai.completion", "gen_ai.output")
_JSON_START = compiled(r'\[*\s*\{\s*"')
_LANGCHAIN_DUMPS = ('{"messages": [[', '{"generations"')


def read_api_request(span: Span, pool: Pool) -> Account | None:
    """A body that names its model is what was sent. Others are a function's arguments, and may omit things."""
    name, value = span.find(*INPUTS)
    if isinstance(value, str) and (value.startswith(_LANGCHAIN_DUMPS) or '"model"' not in value):
        return None
    body = as_dict(pool.requests.parsed(value) if isinstance(value, str) else value)
    return _api_request(name, value, body, pool) if "model" in body else None


def read_api_reply(span: Span, pool: Pool) -> Account | None:
    name, value = span.find(*OUTPUTS)
    body = {} if as_str(value).startswith(_LANGCHAIN_DUMPS) else as_dict(structured(value))
    api = api_of_reply([body])
    if "parts" in as_dict(body.get("content")):  # Google ADK's reply is one candidate with the usage beside it
        api, body = gemini.API, body | {"candidates": [body]}
    reply = api.read_reply(body) if api else None
    # The model's own answer may be JSON with a key such as `choices`.
    if not (api and reply and reply.message and (reply.raw_stop or reply.id or api is gemini.API)):
        return None
    return Account(placed=[(name, reply.message)], values={name: value}, stop=reply.raw_stop, reply=reply)


def read_other_input(span: Span, pool: Pool) -> Account | None:
    name, value = span.find(*INPUTS)
    body = structured(value)
    if prompts := as_list(span.get("llm.prompts") or as_dict(body).get("prompts")):
        name, value = span.find("llm.prompts", *INPUTS)
        return _text(name, prompts[0], "user", pool)
    if body is None:
        return _text(name, value, "user", pool)
    items = as_dict(body).get("messages", body)
    if isinstance(items, list) and len(items) == 1 and isinstance(items[0], list):  # a batch of one
        items = items[0]
    if whole := _api_request(name, value, as_dict(body), pool):
        return whole
    placed = _message_list(as_list(items), name, pool)
    return Account(placed=placed, values={name: value}) if placed else None


def read_other_output(span: Span, pool: Pool) -> Account | None:
    name, value = span.find(*OUTPUTS)
    body = structured(value)
    if generation := langchain.first_generation(body):
        message = langchain.as_chat_message(generation.get("message")) or {
            "role": "assistant",
            "content": generation.get("text"),
        }
        return Account(placed=read_loose_message(message, name), values={name: value}, stop=_stop(generation))
    if placed := _message_list(one_or_many(body), name, pool):
        return Account(placed=placed[:1], values={name: value})
    if calls := [call for call in dicts(body) if "tool.name" in call]:  # any-agent
        wishes = [{"name": call["tool.name"], "arguments": call.get("tool.args")} for call in calls]
        message = {"role": "assistant", "tool_calls": wishes}
        return Account(placed=read_loose_message(message, name), values={name: value})
    if (reply := reprs.reply_in(as_str(value))) and reply.message:
        return Account(placed=[(name, reply.message)], values={name: value}, stop=reply.raw_stop, reply=reply)
    # A model's answer may well be broken JSON, so only a dump that is broken shows a cut in the recording.
    is_dump = span.get("output.mime_type") == "application/json" and body is None
    if isinstance(value, str) and value not in ("{}", REDACTED) and not is_dump:
        return Account(placed=[(name, Message("assistant", value))], values={name: value})
    return _text(name, value, "assistant", pool) if is_dump or value == REDACTED else None


def stop_in_dump(span: Span) -> str | None:
    """Older instrumentations of LangChain leave the stop reason out of the attributes."""
    value = as_str(span.get("output.value"))
    return _stop(langchain.first_generation(structured(value))) if value.startswith(_LANGCHAIN_DUMPS) else None


def _stop(generation: Json) -> str | None:
    return as_id(langchain.stop_reason(generation))


def _api_request(name: str, value: Any, body: Json, pool: Pool) -> Account | None:
    api = api_of_bodies(body, [])
    if api is None or not all(map(_is_api_message, as_list(body.get("messages")))):
        return None
    request = api.read_request(body, pool)
    placed = [(f"{name}.{path}", message) for path, message in zip(request.paths, request.messages, strict=True)]
    return Account(placed=placed, values={name: value}, protocol=api.name, request=request) if placed else None


def _is_api_message(item: Any) -> bool:
    return isinstance(item, dict) and "role" in item and ("content" in item or "tool_calls" in item)


def _message_list(items: list[Any], name: str, pool: Pool) -> list[Placed]:
    if all(map(_is_api_message, items)):
        return pool.messages(items, name, read_loose_message)
    dumps = [langchain.as_chat_message(item) for item in items]
    if all(dumps):
        return pool.messages(dumps, name, read_loose_message)
    if any(item.get("type") in ("function_call", "function_call_output", "reasoning") for item in dicts(items)):
        return openai_responses.read_items(items, name, pool)
    return []


def _text(name: str, value: Any, role: Role, pool: Pool) -> Account | None:
    if not isinstance(value, str) or not value:
        return None
    if value == REDACTED:
        return Account(values={name: value})
    if name != "llm.prompts" and _JSON_START.match(value) and structured(value) is None:
        return Account(values={name: value}, broken=True)
    return Account(placed=[(name, pool.share(Message(role, value)))], values={name: value})
