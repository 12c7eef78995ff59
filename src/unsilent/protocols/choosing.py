"""Which API a body belongs to: by its URL, else by its shape."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from msgspec.structs import replace

from unsilent.model import Request
from unsilent.protocols import (
    anthropic,
    bedrock,
    cohere,
    dashscope,
    gemini,
    llamacpp,
    ollama,
    openai_chat,
    openai_completions,
    openai_responses,
)
from unsilent.protocols.api import Api
from unsilent.protocols.pool import Pool
from unsilent.protocols.servers import split_url
from unsilent.protocols.values import Json
from unsilent.text.patterns import compiled

# The more particular route or shape comes first.
_APIS = (
    dashscope.API,
    gemini.API,
    ollama.API,
    bedrock.API,
    cohere.API,
    anthropic.API,
    llamacpp.API,
    openai_chat.API,
    openai_completions.API,
    openai_responses.API,
)
_MODEL_IN_PATH = compiled(r"/(?:models|deployments)/([^/:]+)[/:]")


def read_request(body: Any, url: str = "") -> Request | None:
    """A bare request body of any supported API, or None if it is not one."""
    if not isinstance(body, dict):
        return None
    path = split_url(url)[1]
    api = api_at(path) or api_of_bodies(body, [])
    request = with_model_from(path, api.read_request(body, Pool())) if api else None
    return request if request and request.messages else None


@lru_cache(maxsize=64)
def api_at(path: str) -> Api | None:
    return next((api for api in _APIS if api.route.search(path)), None)


def api_of_reply(parts: Sequence[Json], expected: Api | None = None) -> Api | None:
    """`parts` is a reply, or the chunks of one."""
    candidates = (expected, *_APIS) if expected else _APIS
    for part in parts:
        for api in candidates:
            if api.fits_reply(part):
                return api
    return None


def api_of_bodies(request: Json, reply: Sequence[Json]) -> Api | None:
    """Replies tell the APIs apart better than requests do."""
    by_request = next((api for api in _APIS if api.fits_request(request)), None)
    by_reply = api_of_reply(reply, by_request)
    if by_reply is openai_chat.API and "prompt" in request and "messages" not in request:
        return openai_completions.API
    # A log may pair one API's request with a reply that a library has converted to another's.
    if by_reply and (by_request is None or any(field in request for field in by_reply.prompt_fields)):
        return by_reply
    return by_request


def with_model_from(path: str, request: Request) -> Request:
    """Gemini, Azure and Bedrock name the model in the URL."""
    if request.model:
        return request
    named = _MODEL_IN_PATH.search(path)
    return replace(request, model=named[1] if named else bedrock.model_in(path))
