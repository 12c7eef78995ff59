"""WSGI: gunicorn, and Flask and Django on any server."""

from __future__ import annotations

from functools import partial

from ... import scope
from ...patching import wrap
from ...safety import guard
from . import incoming

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import ModuleType
    from typing import Any


def install_gunicorn(module: ModuleType) -> None:
    """At the first request, since the application is being loaded already when its module calls `init()`."""

    def serving(handle: Any) -> Any:
        def wrapper(self: Any, *args: Any, **kwargs: Any) -> Any:
            with guard("hooking a worker"):
                if type(self.wsgi) is not _Served:
                    self.wsgi = _Served(self.wsgi)
            return handle(self, *args, **kwargs)

        return wrapper

    for name in ("SyncWorker", "ThreadWorker", "AsyncWorker"):
        for method in ("handle_request", "handle_http2_request"):
            if hasattr(getattr(module, name, None), method):
                wrap(getattr(module, name), method, serving)


def install_flask(module: ModuleType) -> None:
    def noting(handle: Any) -> Any:
        def wrapper(self: Any, *args: Any, **kwargs: Any) -> Any:
            incoming.note_error(next((arg for arg in args if isinstance(arg, Exception)), None))
            return handle(self, *args, **kwargs)

        return wrapper

    wrap(module.Flask, "__call__", _application)
    wrap(module.Flask, "handle_exception", noting)


def install_django(module: ModuleType) -> None:
    wrap(module.WSGIHandler, "__call__", _application)


def install_django_errors(module: ModuleType) -> None:
    def noting(handle: Any) -> Any:
        def wrapper(request: Any, resolver: Any, exc_info: Any) -> Any:
            incoming.note_error(exc_info[1] if exc_info else None)
            return handle(request, resolver, exc_info)

        return wrapper

    wrap(module, "handle_uncaught_exception", noting)


class _Served:
    def __init__(self, app: Any) -> None:
        self.__wrapped__ = app

    def __call__(self, environ: Any, start_response: Any) -> Any:
        return _serve(self.__wrapped__, environ, start_response)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.__wrapped__, name)


def _application(call: Any) -> Any:
    def wrapper(self: Any, environ: Any, start_response: Any) -> Any:
        if incoming.is_in_a_run():
            return call(self, environ, start_response)
        return _serve(partial(call, self), environ, start_response)

    return wrapper


def _serve(app: Any, environ: Any, start_response: Any) -> Any:
    reply, inside = None, None
    with guard("reading a request"):
        get_header = partial(_header, environ)
        if get_header("upgrade").lower() == "websocket":
            inside = incoming.connection(get_header)
        else:
            path = _text(environ.get("SCRIPT_NAME", "") + environ.get("PATH_INFO", ""))
            request = incoming.Request(f"{environ.get('REQUEST_METHOD')} {path}", get_header)
            reply, inside = _Reply(request, start_response), request.inside
    with scope.within(inside or scope.current()):
        if reply is None:
            return app(environ, start_response)
        try:
            body = app(environ, reply.start)
        except BaseException as error:
            reply.request.end(error)
            raise
        if _is_ready(body, environ):
            reply.request.end()
            return body
        return (_SizedBody if hasattr(type(body), "__len__") else _Body)(body, reply)


def _is_ready(body: Any, environ: Any) -> bool:
    """No code of the program's will produce it. A server must get a file as it is, to use `sendfile`."""
    file_wrapper = environ.get("wsgi.file_wrapper")
    if isinstance(body, list | tuple) or (isinstance(file_wrapper, type) and isinstance(body, file_wrapper)):
        return True
    return body is None or getattr(type(body), "streaming", None) is False  # Django's plain response


class _Reply:
    def __init__(self, request: incoming.Request, start_response: Any) -> None:
        self.request, self._start_response = request, start_response
        self.bytes_left: int | None = None

    def start(self, status: Any, headers: Any, *args: Any, **kwargs: Any) -> Any:
        result = self._start_response(status, headers, *args, **kwargs)
        with guard("reading a response"):
            self.request.status = int(status[:3])
            lengths = [str(value) for name, value in headers if name.lower() == "content-length"]
            self.bytes_left = int(lengths[0]) if lengths and lengths[0].isdecimal() else None
        return result


class _Body:
    """Each piece is produced in the request's scope, on whichever thread asks for it."""

    def __init__(self, body: Any, reply: _Reply) -> None:
        self.__wrapped__, self._reply, self._scope = body, reply, scope.current()
        self._pieces: Any = None

    def __getattr__(self, name: str) -> Any:
        return getattr(object.__getattribute__(self, "__wrapped__"), name)

    def __iter__(self) -> _Body:
        return self

    def __next__(self) -> Any:
        reply = self._reply
        outside = scope.switch(self._scope)
        try:
            if self._pieces is None:
                self._pieces = iter(self.__wrapped__)
            piece = next(self._pieces)
        except BaseException as error:
            reply.request.is_answered = True
            reply.request.end(None if isinstance(error, StopIteration) else error)
            raise
        finally:
            self._scope = scope.switch(outside)
        if reply.bytes_left is not None and isinstance(piece, bytes):
            reply.bytes_left -= len(piece)
        return piece

    def close(self) -> None:
        request, left = self._reply.request, self._reply.bytes_left
        # Some servers stop asking once they have the length that was announced.
        request.is_disconnected = not request.is_answered and (left is None or left > 0)
        try:
            with scope.within(self._scope):
                self._pieces = None
                if hasattr(self.__wrapped__, "close"):
                    self.__wrapped__.close()
        finally:
            request.end()

    def __del__(self) -> None:
        self._reply.request.end()  # test clients neither finish nor close a body


class _SizedBody(_Body):
    def __len__(self) -> int:
        return len(self.__wrapped__)


def _header(environ: Any, name: str) -> str:
    return _text(environ.get(f"HTTP_{name.upper().replace('-', '_')}", ""))


def _text(value: object) -> str:
    """WSGI holds bytes as Latin-1."""
    try:
        return incoming.text(str(value).encode("latin-1"))
    except UnicodeEncodeError:
        return str(value)
