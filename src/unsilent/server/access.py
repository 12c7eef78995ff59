"""Who may use the server. It wraps every route, so a new one cannot forget it."""

import hmac

from aiohttp import web
from aiohttp.typedefs import Handler, Middleware

from unsilent.server.errors import api_error
from unsilent.server.upstreams import is_loopback

TOKEN_HEADER = "x-unsilent-token"


def guard(token: str | None) -> Middleware:
    """Without a token the server is on loopback, where the only strangers are web pages in the user's browser."""

    @web.middleware
    async def check(request: web.Request, handler: Handler) -> web.StreamResponse:
        if token and not hmac.compare_digest(_bytes(request.headers.get(TOKEN_HEADER, "")), _bytes(token)):
            return api_error(401, "bad_token", f"send the server's token in the header {TOKEN_HEADER}", request.path)
        if not token and (reason := _why_foreign(request)):
            return api_error(403, "forbidden", reason, request.path)
        return await handler(request)

    return check


def _why_foreign(request: web.Request) -> str | None:
    host = request.headers.get("Host", "localhost").lower()
    name = host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]
    if not is_loopback(name):
        return "the Host header must be localhost or a loopback address; to use another name, give the server a token"
    origin, site = request.headers.get("Origin"), request.headers.get("Sec-Fetch-Site", "none")
    if (origin is not None and origin.lower() != f"http://{host}") or site not in ("none", "same-origin"):
        return "requests from the web pages of other sites are refused"
    return None


def _bytes(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")
