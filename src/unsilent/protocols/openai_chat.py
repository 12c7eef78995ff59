"""OpenAI Chat Completions, with the dialects of vLLM, llama.cpp, DeepSeek, DashScope and LiteLLM."""

from unsilent.model import Message, Reply, Request
from unsilent.protocols.api import Api, build_request
from unsilent.protocols.deltas import MessageDeltas
from unsilent.protocols.llamacpp import usage_from_timings
from unsilent.protocols.messages import read_answer, read_message
from unsilent.protocols.pool import Pool
from unsilent.protocols.stops import classify, raw_reason
from unsilent.protocols.usage import read_usage
from unsilent.protocols.values import Json, as_count, as_dict, as_id, as_list, as_str, dig, present
from unsilent.text.patterns import compiled

CAPS = ("max_completion_tokens", "max_tokens", "n_predict")


def read_request(body: Json, pool: Pool) -> Request:
    placed = pool.messages(as_list(body.get("messages")), "messages", read_message)
    return build_request(body, placed, pool, content=["messages"], caps=CAPS)


def read_reply(body: Json) -> Reply:
    choice = _first_choice(body)
    # LiteLLM turns errors into "stop" and pauses into "length", and keeps the provider's word here.
    native = raw_reason(dig(choice, "provider_specific_fields.native_finish_reason"))
    reason = native or raw_reason(choice.get("finish_reason"))
    if (routed := choice.get("native_finish_reason")) and classify(raw_reason(routed)) != "unknown":  # OpenRouter
        reason = routed
    text = choice.get("text")
    usage = body.get("usage") or choice.get("usage") or dig(body, "x_groq.usage")  # Kimi's and Groq's streams
    return Reply(
        id=as_id(body.get("id")),
        message=read_answer(choice.get("message")) or (Message("assistant", text) if isinstance(text, str) else None),
        stop="blocked" if dig(choice, "message.refusal") and classify(reason) == "finished" else classify(reason),
        raw_stop=reason,
        usage=read_usage(usage) if usage else usage_from_timings(body),
    )


def assemble(chunks: list[Json]) -> Json:
    body: Json = {}
    choice: Json = {}
    deltas = MessageDeltas()
    for chunk in chunks:
        body |= {key: value for key, value in chunk.items() if value}
        piece = _first_choice(chunk)
        choice |= present(piece | {"finish_reason": raw_reason(piece.get("finish_reason"))})
        deltas.add(as_dict(piece.get("delta")) or {"content": as_str(piece.get("text"))})
    is_whole_reply = not any("delta" in _first_choice(chunk) for chunk in chunks) and "message" in choice
    return body | {"choices": [choice if is_whole_reply else choice | {"message": deltas.message()}]}


def _first_choice(body: Json) -> Json:
    for choice in as_list(body.get("choices")):
        if isinstance(choice, dict) and not as_count(choice.get("index")):
            return choice
    return {}


API = Api(
    name="openai-chat",
    route=compiled(r"/chat/completions$"),
    prompt_fields=("messages",),
    fits_request=lambda body: isinstance(body.get("messages"), list),
    fits_reply=lambda body: isinstance(body.get("choices"), list),
    read_request=read_request,
    read_reply=read_reply,
    assemble=assemble,
)
