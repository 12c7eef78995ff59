"""ASGI: uvicorn, and Starlette (so FastAPI), Django and Quart on any server.

Methods are hooked, not an application's loading, which is under way already when its module calls `init()`.
"""

from __future__ import annotations

from functools import partial

from ... import scope as scopes
from ... import steps
from ...patching import wrap
from ...safety import guard
from .. import asides
from . import incoming

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import ModuleType
    from typing import Any


def install_uvicorn(module: ModuleType) -> None:
    def serving(run_asgi: Any) -> Any:
        async def wrapper(self: Any, app: Any, *args: Any, **kwargs: Any) -> Any:
            return await run_asgi(self, partial(_serve, app, cycle=self), *args, **kwargs)

        return wrapper

    wrap(module.RequestResponseCycle, "run_asgi", serving)


def install_uvicorn_middleware(module: ModuleType) -> None:
    """It is around every application by default, and also sees WebSockets and uvicorn's other protocols."""
    wrap(module.ProxyHeadersMiddleware, "__call__", _application)


def install_starlette(module: ModuleType) -> None:
    wrap(module.Starlette, "__call__", _application)


def install_django(module: ModuleType) -> None:
    wrap(module.ASGIHandler, "__call__", _application)


def install_quart(module: ModuleType) -> None:
    wrap(module.Quart, "__call__", _application)


def install_background_tasks(module: ModuleType) -> None:
    """Such a task starts as the request's run ends. It is a run of its own, with the request's tags."""

    def running(call: Any) -> Any:
        async def wrapper(self: Any) -> Any:
            request = incoming.current()
            if request is None:
                return await call(self)
            run = scopes.Run(f"{request.run.name} (background)", request.run.tags, **request.run.fields)
            asides.hold_for(run)
            try:
                with scopes.within(scopes.Scope(run)):
                    return await call(self)
            except BaseException as error:
                steps.end_run(run, error)
                raise
            finally:
                steps.end_run(run)

        return wrapper

    wrap(module.BackgroundTask, "__call__", running)


def _application(call: Any) -> Any:
    async def wrapper(self: Any, scope: Any, receive: Any, send: Any) -> Any:
        if incoming.is_in_a_run():
            return await call(self, scope, receive, send)
        return await _serve(partial(call, self), scope, receive, send)

    return wrapper


async def _serve(app: Any, scope: Any, receive: Any, send: Any, cycle: Any = None) -> Any:
    exchange, inside = None, None
    with guard("reading a request"):
        if scope.get("type") == "websocket":
            inside = incoming.connection(_header_reader(scope))
        elif scope.get("type") == "http":
            request = incoming.Request(f"{scope.get('method')} {scope.get('path')}", _header_reader(scope))
            exchange, inside = _Exchange(request, receive, send, cycle), request.inside
    if inside is None:
        return await app(scope, receive, send)
    with scopes.within(inside):
        if exchange is None:
            return await app(scope, receive, send)
        try:
            return await app(scope, exchange.receive, exchange.send)
        except BaseException as error:
            exchange.end(error)
            raise
        finally:
            exchange.end(None)


class _Exchange:
    def __init__(self, request: incoming.Request, receive: Any, send: Any, cycle: Any) -> None:
        self._request, self._receive, self._send, self._cycle = request, receive, send, cycle

    async def receive(self) -> Any:
        message = await self._receive()
        with guard("reading a request"):
            if message["type"] == "http.disconnect" and not self._request.is_answered:
                self._request.is_disconnected = True
        return message

    async def send(self, message: Any) -> Any:
        request, is_last = self._request, False
        with guard("reading a response"):
            if message["type"] == "http.response.start":
                request.status = int(message["status"])
            elif message["type"] in ("http.response.body", "http.response.pathsend") and not message.get("more_body"):
                self._ask_the_server()
                request.is_answered = is_last = True
        try:
            result = await self._send(message)
        except OSError:
            request.is_disconnected = True
            raise
        if is_last:
            request.end_early()
        return result

    def end(self, error: BaseException | None) -> None:
        self._ask_the_server()
        self._request.end(error)

    def _ask_the_server(self) -> None:
        """uvicorn drops what is sent to a client that has left, and tells only those who ask."""
        if not self._request.is_answered and getattr(self._cycle, "disconnected", False):
            self._request.is_disconnected = True


def _header_reader(scope: Any) -> Callable[[str], str | None]:
    pairs = scope.get("headers")
    found = {bytes(name).lower(): value for name, value in pairs} if isinstance(pairs, list | tuple) else {}
    return lambda name: incoming.text(found.get(name.encode(), b""))
