"""Who may use the server. It wraps every route, so a new one cannot forget it."""

from typing import Any, Literal

from aiohttp import web
from aiohttp.typedefs import Handler, Middleware

from unsilent.remote.address import TOKEN_HEADER
from unsilent.remote.proxies import is_loopback
from unsilent.server.errors import api_error
from unsilent.server.keys import Grant, Keys

METRICS = "/_metrics"
Need = Literal["nothing", "probe", "read", "upload", "relay"]
_NEEDS: dict[str, Need] = {"_ui": "nothing", "_health": "probe", "_ready": "probe", "_api": "read", "_metrics": "read"}
_GRANT: Any = getattr(web, "RequestKey", str)("unsilent.grant")  # an older aiohttp has only texts as keys
_OTHER_SITES = "requests from the web pages of other sites are refused"


def grant_of(request: web.Request) -> Grant:
    grant: Grant = request[_GRANT]
    return grant


def need_of(request: web.Request) -> Need:
    """By the route that matched, which no spelling of a path can disguise."""
    resource = request.match_info.route.resource
    route = resource.canonical if resource else "/{path}"
    if route.startswith("/{"):
        return "relay"
    return "nothing" if route in ("", "/") else _NEEDS.get(route.split("/")[1], "upload")


def guard(keys: Keys, own_project: str) -> Middleware:
    @web.middleware
    async def check(request: web.Request, handler: Handler) -> web.StreamResponse:
        need = need_of(request)
        if need == "relay" and request.path.lstrip("/").partition("/")[0] in _NEEDS:  # a token must not be relayed
            return api_error(404, "not_found", f"there is no route for {request.method} at this path", request.path)
        if reason := _why_refused(request, need, keys.is_open):
            return api_error(403, "forbidden", reason, request.path)
        if need in ("nothing", "probe"):
            return await handler(request)
        secret = _secret_in(request, need)
        grant = await keys.grant(secret) if secret else None
        if keys.is_open and need != "read":
            grant = grant if grant and grant.may_write else Grant(own_project, may_write=True)
        elif keys.is_open and request.path == METRICS and not secret:
            grant = Grant(own_project, may_read=True)
        if grant is None or not (grant.may_read if need == "read" else grant.may_write):
            return _refusal(request, need, grant, is_unsure=bool(secret and keys.failure))
        request[_GRANT] = grant
        return await handler(request)

    return check


@web.middleware
async def local_only(request: web.Request, handler: Handler) -> web.StreamResponse:
    """For a gateway that has no tokens."""
    reason = _why_refused(request, "relay", is_open=True)
    return api_error(403, "forbidden", reason, request.path) if reason else await handler(request)


def _secret_in(request: web.Request, need: Need) -> str:
    """On other routes, `Authorization` is for the upstream."""
    scheme, _, bearer = request.headers.get("Authorization", "").partition(" ")
    is_ours = need == "read" and scheme.lower() == "bearer"
    return request.headers.get(TOKEN_HEADER) or (bearer.strip() if is_ours else "")


def _refusal(request: web.Request, need: Need, grant: Grant | None, *, is_unsure: bool) -> web.Response:
    wanted = "read" if need == "read" else "write"
    if grant:
        advice = f"this token may not {wanted}; make one that may with `unsilent project token --{wanted}`"
        return api_error(403, "wrong_token", advice, request.path)
    if is_unsure:
        refusal = api_error(503, "store_down", "the token is not known here, and the store is down", request.path)
        refusal.headers["Retry-After"] = "2"
        return refusal
    whose = "a token that may read" if need == "read" else "the server's token"
    return api_error(401, "bad_token", f"send {whose} in the header {TOKEN_HEADER}", request.path)


def _why_refused(request: web.Request, need: Need, is_open: bool) -> str | None:
    """An open server is on loopback, where the only strangers are web pages in the user's browser."""
    host = request.headers.get("Host", "localhost").lower()
    name = host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]
    if is_open and need != "probe" and not is_loopback(name):
        return "the Host header must be localhost or a loopback address; to use another name, give the server a token"
    if need in ("nothing", "probe") or not (is_open or need == "read"):
        return None
    origin, site = request.headers.get("Origin"), request.headers.get("Sec-Fetch-Site")
    if site not in (None, "none", "same-origin"):
        return _OTHER_SITES
    is_behind_proxy = site is not None and not is_open  # the browser vouches for it, and a proxy may change Host
    is_own = origin is None or origin.lower().partition("://")[2] == host
    return None if is_own or is_behind_proxy else _OTHER_SITES
