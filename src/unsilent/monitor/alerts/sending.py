"""One request to one receiver. No error's text is passed on, as it may hold the address."""

import asyncio
import os
import socket
import ssl
import time

import aiohttp
from yarl import URL

from unsilent.model.alerts import ReceiverSpec
from unsilent.monitor.alerts.answers import Outcome, outcome_of
from unsilent.monitor.alerts.forms import FORMS, Post
from unsilent.monitor.alerts.news import Message
from unsilent.remote.proxies import proxy_for
from unsilent.text.receivers import checked_url, signing_keys

_ANSWER_BYTES = 16 << 10
_HEADERS = {"content-type": "application/json; charset=utf-8", "user-agent": "unsilent", "accept-encoding": "identity"}


class NotReady(Exception):
    """The text says which variable is missing or wrong."""


class Receiver:
    def __init__(self, spec: ReceiverSpec) -> None:
        """Raises `NotReady`."""
        self.spec = spec
        self._url, self._secret = _read(spec.url, spec.url_env), _read(spec.secret, spec.secret_env)
        checks = [(spec.url_env or "url", self._url, checked_url)]
        keys = [(spec.secret_env or "secret", self._secret, signing_keys)] * (spec.kind == "webhook")
        for name, value, check in (*checks, *keys):
            try:
                check(value)
            except ValueError as error:
                raise NotReady(f"{name} {error}") from None

    def send(self, message: Message) -> Outcome:
        """Raises nothing."""
        loop = asyncio.new_event_loop()  # `asyncio.run` would wait for a look-up that has timed out
        try:
            post = FORMS[self.spec.kind](message, self._secret, time.time())
            return loop.run_until_complete(asyncio.wait_for(self._post(post), self.spec.timeout_seconds))
        except asyncio.TimeoutError:
            return Outcome("failed", f"no answer within {self.spec.timeout_seconds:g} seconds")
        except Exception as error:
            return Outcome("failed", _described(error))
        finally:
            loop.close()

    async def _post(self, post: Post) -> Outcome:
        address = self._url.partition("#")[0]
        if post.query:
            address += "?&"["?" in address] + post.query
        url, headers = URL(address, encoded=address.isascii()), _HEADERS | post.headers
        async with (
            aiohttp.ClientSession(auto_decompress=False) as session,
            session.post(url, data=post.body, headers=headers, allow_redirects=False, proxy=_proxy(url)) as response,
        ):
            body = b""
            while self.spec.kind != "webhook" and len(body) < _ANSWER_BYTES:
                if not (more := await response.content.read(_ANSWER_BYTES)):
                    break
                body += more
            return outcome_of(self.spec.kind, response.status, response.headers.get("retry-after", ""), body)


def _read(value: str, variable: str) -> str:
    if variable and not (value := os.environ.get(variable, "").strip()):
        raise NotReady(f"{variable} is not set")
    return value.strip()


def _proxy(url: URL) -> str | None:
    return proxy_for(url.scheme, url.host or "", url.port)


def _described(error: Exception) -> str:
    if isinstance(error, aiohttp.ClientProxyConnectionError | aiohttp.ClientHttpProxyError):
        return "the proxy could not be used; check HTTPS_PROXY and NO_PROXY"
    if isinstance(error, ssl.CertificateError):
        return "its certificate is not trusted; for a private authority, set SSL_CERT_FILE"
    if isinstance(error, ssl.SSLError):
        return "no TLS connection could be made"
    if isinstance(error, aiohttp.ClientConnectorError):
        if isinstance(error.os_error, socket.gaierror):
            return "its host's name could not be resolved"
        return f"no connection: {os.strerror(error.errno) if error.errno else 'no address of its host answers'}"
    if isinstance(error, aiohttp.ClientError | OSError):
        return f"the request failed: {type(error).__name__}"
    return f"unsilent crashed with {type(error).__name__}"
