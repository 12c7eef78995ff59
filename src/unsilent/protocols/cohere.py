"""Cohere's chat API, version 2."""

from typing import Any

from msgspec.structs import replace

from unsilent.model import Reply, Request
from unsilent.protocols.api import Api, build_request, lone_message
from unsilent.protocols.deltas import MessageDeltas
from unsilent.protocols.messages import join, read_message
from unsilent.protocols.pool import Placed, Pool
from unsilent.protocols.stops import classify
from unsilent.protocols.usage import count, reported
from unsilent.protocols.values import Json, as_dict, as_id, as_list, as_str, as_text, dig, present
from unsilent.text.patterns import compiled

_EVENTS = ("message-start", "content-delta", "tool-plan-delta", "tool-call-start", "tool-call-delta", "message-end")


def read_request(body: Json, pool: Pool) -> Request:
    placed = pool.messages(as_list(body.get("messages")), "messages", _read_message)
    # The server writes the documents into the prompt.
    instructions = next((place for place, (_, message) in enumerate(placed) if message.role != "system"), len(placed))
    placed[instructions:instructions] = lone_message("system", _text_of(body.get("documents")), "documents", pool)
    return build_request(body, placed, pool, content=["messages", "documents"], caps=["max_tokens"])


def read_reply(body: Json) -> Reply:
    usage, reason = as_dict(body.get("usage")), as_id(body.get("finish_reason"))
    placed = _read_message(message | {"role": "assistant"}, "") if (message := as_dict(body.get("message"))) else []
    return Reply(
        id=as_id(body.get("id")),
        message=placed[-1][1] if placed else None,
        stop=classify(reason),
        raw_stop=reason,
        # `billed_units` leaves out the tokens of the template, which fill the window too.
        usage=reported(
            count(usage, "tokens.input_tokens"), count(usage, "tokens.output_tokens"), count(usage, "cached_tokens")
        ),
    )


def assemble(chunks: list[Json]) -> Json:
    body: Json = {}
    deltas, plan = MessageDeltas(), []
    for chunk in chunks:
        if chunk.get("type") in ("message-start", "message-end"):
            body |= present({"id": chunk.get("id")} | as_dict(chunk.get("delta")))
        piece = as_dict(dig(chunk, "delta.message"))
        content, call = as_dict(piece.get("content")), as_dict(piece.get("tool_calls"))
        calls = [call | {"index": chunk.get("index")}] if call else []
        deltas.add({"content": content.get("text"), "thinking": content.get("thinking"), "tool_calls": calls})
        plan.append(as_str(piece.get("tool_plan")))
    return body | {"message": deltas.message() | {"tool_plan": "".join(plan)}}


def _read_message(raw: Any, path: str) -> list[Placed]:
    fields = as_dict(raw)
    documents = [dig(block, "document") for block in as_list(fields.get("content"))]
    if documents and all(documents):
        raw = fields | {"content": _text_of(documents)}
    plan = as_str(fields.get("tool_plan"))
    return [(place, replace(message, text=join([plan, message.text]))) for place, message in read_message(raw, path)]


def _text_of(documents: Any) -> str:
    """One a line, so that they can be counted as records."""
    return join(as_text(as_dict(document).get("data", document)) for document in as_list(documents))


def _fits_reply(body: Json) -> bool:
    """One choice of OpenAI's has the same fields, with its reason in lower case."""
    return body.get("type") in _EVENTS or ("message" in body and as_str(body.get("finish_reason")).isupper())


API = Api(
    name="cohere",
    route=compiled(r"/v2/chat$"),
    prompt_fields=("messages",),
    fits_request=lambda body: "messages" in body and ("citation_options" in body or "strict_tools" in body),
    fits_reply=_fits_reply,
    read_request=read_request,
    read_reply=read_reply,
    assemble=assemble,
)
