"""HTTP to a server. No hook records `http.client`, and it follows no redirect, so the token goes to one address."""

import base64
from collections.abc import Mapping
from contextlib import suppress
from typing import TYPE_CHECKING
from urllib.parse import SplitResult, unquote, urlsplit

from msgspec import Struct

from unsilent.protocols.values import as_dict, as_str
from unsilent.remote.address import PROJECT_HEADER, TOKEN_HEADER, Server
from unsilent.remote.proxies import proxy_for
from unsilent.store import StoreError
from unsilent.text.jsontext import parsed
from unsilent.text.phrasing import head

if TYPE_CHECKING:
    from http.client import HTTPConnection

CONNECT_SECONDS = 5.0
MAX_RETRY_SECONDS = 60
_ERROR_BYTES = 4096


class Unreachable(StoreError):
    pass


class Reply(Struct, frozen=True):
    status: int
    body: bytes
    encoding: str = ""
    retry_after: int | None = None

    @property
    def code(self) -> str:
        """Of a refusal that is the server's own, and not a proxy's."""
        return as_str(self._error.get("code"))

    @property
    def words(self) -> str:
        if 300 <= self.status < 400:
            return f"{self.status}, a redirect, which is not followed; give the final address"
        if message := as_str(self._error.get("message")):
            return f"{self.status}: {head(' '.join(message.removeprefix('unsilent: ').split()), 300)}"
        return f"{self.status}" + "; is it an `unsilent serve`, and not an older one?" * (self.status in (200, 404))

    @property
    def _error(self) -> Mapping[str, object]:
        return as_dict(as_dict(parsed(self.body[:_ERROR_BYTES].decode(errors="replace"))).get("error"))


class Client:
    """For one thread at a time. It keeps its connection."""

    def __init__(self, server: Server, *, seconds: float, max_bytes: int) -> None:
        """The server may be silent for `seconds`. A reply is cut off after `max_bytes`."""
        self._server, self._seconds, self._max_bytes = server, seconds, max_bytes
        self._headers = {
            name: value for name, value in ((TOKEN_HEADER, server.token), (PROJECT_HEADER, server.project)) if value
        }
        self._connection: HTTPConnection | None = None
        self._prefix = ""

    def ask(self, path: str, body: bytes | None = None, headers: Mapping[str, str] | None = None) -> Reply:
        """A POST if there is a body. It may be sent twice. Raises `Unreachable`."""
        from http.client import HTTPException  # with ssl, it is slow to import

        while True:
            is_reused = self._connection is not None
            try:
                return self._exchange(path, body, headers or {})
            except (OSError, HTTPException, ValueError) as error:
                self.close()
                if not is_reused or isinstance(error, TimeoutError):  # an idle connection may have been closed
                    raise Unreachable(f"cannot reach {self._server}: {_cause(error)}") from None

    def close(self) -> None:
        connection, self._connection = self._connection, None
        if connection:
            connection.close()

    def _exchange(self, path: str, body: bytes | None, headers: Mapping[str, str]) -> Reply:
        connection = self._connection or self._connect()
        with suppress(BrokenPipeError, ConnectionResetError):  # a refusal may come before the body has left
            connection.request(
                "GET" if body is None else "POST", self._prefix + path, body, {**self._headers, **headers}
            )
        with connection.getresponse() as response:
            content = response.read(self._max_bytes if response.status == 200 else _ERROR_BYTES)
            if response.status == 200 and response.length and len(content) < self._max_bytes:
                raise ConnectionResetError("its reply broke off")
            if response.status != 200 or response.will_close or response.read(1):
                self.close()
            wait = (response.getheader("Retry-After") or "").strip()[:9]
            seconds = min(int(wait), MAX_RETRY_SECONDS) if wait.isdecimal() else None
            return Reply(response.status, content, response.getheader("Content-Encoding") or "", seconds)

    def _connect(self) -> "HTTPConnection":
        from http.client import HTTPConnection, HTTPSConnection

        target = urlsplit(self._server.url)
        proxy, is_tls = _proxy_for(target), target.scheme == "https"
        host, port = (proxy.hostname, proxy.port or 80) if proxy else (target.hostname, target.port)
        kind = HTTPSConnection if is_tls else HTTPConnection
        connection = self._connection = kind(host or "", port or kind.default_port, timeout=CONNECT_SECONDS)
        self._prefix = self._server.url if proxy and not is_tls else target.path
        if proxy and is_tls:
            connection.set_tunnel(target.hostname or "", target.port or kind.default_port, _password_for(proxy))
        elif proxy:
            self._headers |= _password_for(proxy)
        connection.connect()
        connection.sock.settimeout(self._seconds)
        return connection


def _proxy_for(target: SplitResult) -> SplitResult | None:
    if not (url := proxy_for(target.scheme, target.hostname or "", target.port)):
        return None
    if (proxy := urlsplit(url)).scheme != "http":
        raise ValueError(f"only an http:// proxy can be used; add {target.hostname} to NO_PROXY")
    return proxy


def _password_for(proxy: SplitResult) -> dict[str, str]:
    pair = unquote(f"{proxy.username}:{proxy.password or ''}").encode()
    return {"Proxy-Authorization": f"Basic {base64.b64encode(pair).decode()}"} if proxy.username else {}


def _cause(error: Exception) -> str:
    if isinstance(error, OSError | ValueError):
        text = getattr(error, "strerror", None) or str(error)
        return text[:1].lower() + text[1:]
    return "its reply is not whole HTTP"
