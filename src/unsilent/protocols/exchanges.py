"""One HTTP exchange as a step."""

import re
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from unsilent.model import Endpoint, Failure, Gap, Reply, Step, Usage
from unsilent.protocols import embeddings, mcp, rerank
from unsilent.protocols.api import Api, build_request
from unsilent.protocols.choosing import api_at, api_of_bodies, api_of_reply, with_model_from
from unsilent.protocols.failures import read_failure
from unsilent.protocols.pool import Pool
from unsilent.protocols.servers import clean_url, server_at, server_behind, split_url
from unsilent.protocols.signatures import holds_signature, resends_signature
from unsilent.protocols.streams import Stream, looks_like_aws_events, read_stream
from unsilent.protocols.values import Json, as_dict, as_id, as_text, dicts, dig, one_or_many
from unsilent.text.patterns import compiled
from unsilent.text.phrasing import counted

# These take the body of a model call, or one like it, and generate no text.
_NOT_A_CALL = compiled(
    r"(?:count[_-]?tokens|input_tokens|tokenize|apply-template|token_counter|moderations|cachedContents|/api/create"
    r"|/audio/\w+|/images/\w+|/videos|/threads(?:/.{0,500})?)$",
    re.IGNORECASE,
)
_BLAMES_THE_REQUEST = (400, 422)
_NATIVE_PROTOCOLS = ("ollama", "llama.cpp", "dashscope")
_USER_FIELDS = ("user", "safety_identifier", "metadata.user_id")
_SESSION_FIELDS = (
    "metadata.session_id",
    "metadata.conversation_id",
    "metadata.thread_id",
    "litellm_session_id",
    "session_id",
    "conversation.id",
    "conversation",
)
_NO_REQUEST = Gap(
    part="input",
    reason="the log has no whole request body",
    remedy="log the whole body as `request`",
)
_BROKEN_REQUEST = Gap(
    part="input",
    reason="the request's body is not valid JSON, so its messages cannot be read",
    remedy="if the body was sent like this, build it with a JSON library; if the log cut it, log it whole",
)
_NO_RESPONSE = Gap(
    part="output",
    reason="the log has no response that can be read as this API's",
    remedy="log the whole body as `response`, or the raw stream as `response_stream`",
)


class Exchange(Struct, frozen=True, kw_only=True):
    """Bodies are parsed where they are JSON."""

    id: str
    method: str = ""
    url: str = ""
    request: Any = None
    status: int | None = None
    response: Any = None
    stream: Any = None
    """In any form that `read_stream` takes."""
    error: str = ""
    """Why no response came, or why it broke off."""


def read_exchange(exchange: Exchange, pool: Pool) -> Step:
    path = split_url(exchange.url)[1]
    body = as_dict(exchange.request)
    stream = _stream_of(exchange)
    parts = stream.chunks if stream else dicts(one_or_many(exchange.response))
    api = api_at(path)
    if mcp.is_tool_call(body):
        step = mcp.read_call(exchange.id, body, parts or one_or_many(exchange.response), exchange.status)
    elif _generates_nothing(exchange.method, path, body):
        step = _plain_step(exchange, path)
    elif rerank.ROUTE.search(path):
        step = rerank.read_call(exchange.id, body, exchange.response) or _plain_step(exchange, path)
    elif not api and (embeddings.ROUTE.search(path) or embeddings.fits(body, as_dict(exchange.response))):
        step = _embedding_step(exchange, path, pool)
    elif api := api or api_of_bodies(body, parts):
        step = _model_step(exchange, api, stream, parts, pool)
    else:
        step = _plain_step(exchange, path)
    if step.kind != "tool":
        step.failure = read_failure(parts or exchange.response or exchange.stream, exchange.status)
    if exchange.error and not step.failure:
        step.failure = Failure(message=exchange.error, status=exchange.status)
    if step.failure and step.kind != "tool":
        step.sent = as_text(exchange.request) if exchange.status in _BLAMES_THE_REQUEST else ""
        step.answered = as_text(exchange.response)
    if step.failure and step.reply and step.reply.stop == "unknown":
        step.reply = replace(step.reply, stop="failed", ended_early=False)
    if step.kind in ("model", "tool") and not (step.failure or step.reply) and step.output is None:
        step.gaps += (_NO_RESPONSE,)
    step.endpoint = replace(step.endpoint, url=clean_url(exchange.url))
    if step.request:
        step.user, step.session = _first_id(body, _USER_FIELDS), _first_id(body, _SESSION_FIELDS)
    return step


def _stream_of(exchange: Exchange) -> Stream | None:
    """The raw stream is better evidence than a reply that a client assembled from it."""
    if exchange.stream is None:
        is_stream = isinstance(exchange.response, list) or looks_like_aws_events(exchange.response)
        return read_stream(exchange.response) if is_stream else None
    stream = read_stream(exchange.stream)
    return stream if stream.chunks or exchange.response is None else None


def _generates_nothing(method: str, path: str, body: Json) -> bool:
    loads_model = path.endswith(("/api/chat", "/api/generate")) and "model" in body
    return (
        method.upper() in ("GET", "HEAD", "OPTIONS", "DELETE")
        or _NOT_A_CALL.search(path) is not None
        or body.get("_debug_render_only") is True
        or (loads_model and not (body.get("messages") or body.get("prompt")))
    )


def _model_step(exchange: Exchange, api: Api, stream: Stream | None, parts: list[Json], pool: Pool) -> Step:
    request = with_model_from(split_url(exchange.url)[1], api.read_request(as_dict(exchange.request), pool))
    request = replace(request, signed=resends_signature(as_dict(exchange.request)))
    step = Step(id=exchange.id, kind="model", request=replace(request, streamed=True) if stream else request)
    if not request.server_history and as_dict(exchange.request).keys().isdisjoint(api.prompt_fields):
        # Its own server could not read it either, so the log is not at fault.
        is_broken = isinstance(exchange.request, str) and exchange.request and exchange.status in _BLAMES_THE_REQUEST
        step.gaps += (_BROKEN_REQUEST if is_broken else _NO_REQUEST,)
    answering = api_of_reply(parts, api)
    body = parts[0] if parts else {}
    if stream and (answering or (not parts and (exchange.status or 200) < 400)):
        body, step.reply = _streamed_reply(answering or api, stream, as_dict(exchange.response))
    elif answering:
        step.reply = answering.read_reply(body)
    if step.reply:
        has_calls = bool(step.reply.message and step.reply.message.tool_calls)
        step.reply = pool.share_reply(replace(step.reply, signed=has_calls and holds_signature(parts)))
    if stream and stream.damaged:
        reason = f"{counted(stream.damaged, 'chunk')} of the logged stream cannot be read"
        step.gaps += (Gap(part="output", reason=reason, remedy="log the stream unchanged as `response_stream`"),)
    native = api.name if api.name in _NATIVE_PROTOCOLS and answering in (api, None) else ""
    step.endpoint = Endpoint(protocol=api.name, server=native or server_behind(body) or server_at(exchange.url))
    step.name = request.model
    return step


def _streamed_reply(api: Api, stream: Stream, assembled: Json) -> tuple[Json, Reply]:
    body = api.assemble(stream.chunks)
    reply = api.read_reply(body)
    if reply.usage == Usage():
        reply = replace(reply, usage=api.read_reply(assembled).usage)
    ended = reply.raw_stop is not None or stream.done or any(map(api.ends_stream, stream.chunks))
    return body, replace(reply, ended_early=not ended)


def _embedding_step(exchange: Exchange, path: str, pool: Pool) -> Step:
    body = as_dict(exchange.request)
    content = ["input", "prompt", "content", "requests"]
    request = with_model_from(path, build_request(body, [], pool, content=content, caps=[]))
    is_ollama = path.endswith(("/api/embed", "/api/embeddings"))
    return Step(
        id=exchange.id,
        kind="embedding",
        name=request.model,
        endpoint=Endpoint(protocol="ollama", server="ollama")
        if is_ollama
        else Endpoint(server=server_at(exchange.url)),
        request=request,
        reply=Reply(usage=embeddings.read_usage(as_dict(exchange.response))),
        documents=embeddings.read_texts(body),
        output_path=next((field for field in content if field in body), ""),
    )


def _plain_step(exchange: Exchange, path: str) -> Step:
    response = exchange.stream if exchange.response is None else exchange.response
    return Step(
        id=exchange.id,
        kind="span",
        name=f"{exchange.method.upper()} {path}".strip(),
        input=as_text(exchange.request) or None,
        output=as_text(response) or None,
        output_path="response",
    )


def _first_id(body: Json, paths: tuple[str, ...]) -> str | None:
    return next(filter(None, (as_id(dig(body, path)) for path in paths)), None)
