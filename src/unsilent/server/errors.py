"""Our own refusals, in the shape that the caller's client library knows how to show."""

import json
import os
import re
import ssl
from typing import Any

from aiohttp import ClientConnectorError, ClientPayloadError, ClientResponseError, web

from unsilent.protocols.choosing import api_at
from unsilent.protocols.servers import clean_url
from unsilent.protocols.values import as_dict
from unsilent.text.jsontext import loads

_OLLAMA = re.compile(r"/api/(?:chat|generate|embed|embeddings|tags|show|ps|version|pull|create)$")
_GOOGLE_STATUS = {400: "INVALID_ARGUMENT", 401: "UNAUTHENTICATED", 403: "PERMISSION_DENIED", 404: "NOT_FOUND"}
_JSON_RPC_SERVER_ERROR = -32000
_URL = re.compile(r"https?://\S+")


def api_error(status: int, code: str, message: str, path: str, request: bytes = b"") -> web.Response:
    body = _shaped(status, code, f"unsilent: {message}", path.rstrip("/"), request)
    return web.Response(status=status, body=json.dumps(body).encode(), content_type="application/json")


def described(error: BaseException) -> dict[str, str]:
    """aiohttp's own words can hold the whole URL, with a key in its query."""
    if isinstance(error, ClientConnectorError):
        cause = error.__cause__ or error
        number = 0 if isinstance(cause, ssl.SSLError) else getattr(cause, "errno", None) or 0
        text = os.strerror(number).lower() if number > 0 else str(cause)
    elif isinstance(error, ClientPayloadError):
        text = "the upstream broke off its response"
    else:
        text = error.message if isinstance(error, ClientResponseError) else str(error)
    text = _URL.sub(lambda url: clean_url(url[0]), " ".join(text.split()))
    return {"type": type(error).__name__, "message": text or type(error).__name__}


def _shaped(status: int, code: str, message: str, path: str, request: bytes) -> dict[str, Any]:
    api = api_at(path)
    name, kind = api.name if api else "", "invalid_request_error" if status < 500 else "api_error"
    if name == "anthropic":
        return {"type": "error", "error": {"type": kind, "message": message}}
    if name == "gemini":
        return {"error": {"code": status, "message": message, "status": _GOOGLE_STATUS.get(status, "UNAVAILABLE")}}
    if name == "dashscope":
        return {"code": code, "message": message}
    if _OLLAMA.search(path):
        return {"error": message}
    if not api and "jsonrpc" in (call := json_object(request)):
        return {"jsonrpc": "2.0", "id": call.get("id"), "error": {"code": _JSON_RPC_SERVER_ERROR, "message": message}}
    return {"error": {"message": message, "type": kind, "param": None, "code": code}}


def json_object(data: bytes) -> dict[str, Any]:
    try:
        return as_dict(loads(data))
    except ValueError:
        return {}
