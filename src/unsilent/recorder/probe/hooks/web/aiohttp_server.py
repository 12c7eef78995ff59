"""`aiohttp.web`."""

from __future__ import annotations

from ... import scope
from ...patching import wrap
from ...safety import guard
from . import incoming

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import ModuleType
    from typing import Any


def install(module: ModuleType) -> None:
    wrap(module.RequestHandler, "_handle_request", _serving)
    wrap(module.RequestHandler, "handle_error", _noting)


def _serving(handle: Any) -> Any:
    async def wrapper(self: Any, message: Any, *args: Any, **kwargs: Any) -> Any:
        request, inside = None, scope.current()
        with guard("reading a request"):
            if message.headers.get("upgrade", "").lower() == "websocket":
                inside = incoming.connection(message.headers.get)
            else:
                request = incoming.Request(f"{message.method} {message.path}", message.headers.get)
                inside = request.inside
        with scope.within(inside):
            if request is None:
                return await handle(self, message, *args, **kwargs)
            try:
                result = await handle(self, message, *args, **kwargs)
            except BaseException as error:
                request.is_disconnected = self.transport is None or self.transport.is_closing()
                request.end(error)
                raise
            with guard("reading a response"):
                response, request.is_disconnected = result
                request.status = response.status
            request.end()
            return result

    return wrapper


def _noting(handle_error: Any) -> Any:
    def wrapper(self: Any, request: Any, status: int = 500, exc: Any = None, *args: Any, **kwargs: Any) -> Any:
        incoming.note_error(exc)
        return handle_error(self, request, status, exc, *args, **kwargs)

    return wrapper
