"""One attempt at a trial, over HTTP or through a callable. Its outcome is the event that is stored."""

import asyncio
import inspect
import io
import json
import traceback
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import aiohttp
from msgspec import Struct

from unsilent.experiments.engine.bodies import DEFAULT_MAX_TOKENS, merged, request_for
from unsilent.experiments.engine.costs import Cost, worst_case_of
from unsilent.experiments.engine.endpoint import Endpoint, headers_for, key_of, proxy_of
from unsilent.experiments.engine.journal import digest
from unsilent.experiments.engine.threads import Bridge
from unsilent.experiments.engine.trials import ExperimentError, Trial
from unsilent.model import Event, Limit, Message, Request
from unsilent.protocols import read_request
from unsilent.text.jsontext import dumps, parsed

MAX_RESPONSE_BYTES = 64 << 20
_CONNECT_SECONDS = 30
_KEPT_HEADERS = ("retry-after", "location")
_STREAM_STARTS = (b"{", b"data:", b"event:", b":")
_SHORTEST_KEY = 8
"""A shorter one is a placeholder, such as `ollama`, and may be a word of the reply."""


class Prepared(Struct, frozen=True):
    trial: Trial
    url: str
    data: bytes
    worst: Cost


class HttpAsker:
    def __init__(self, endpoint: Endpoint, fields: Mapping[str, Any], timeout: float) -> None:
        self._endpoint, self._fields, self._timeout = endpoint, fields, timeout
        self._key = key_of(endpoint)
        self._session: aiohttp.ClientSession | None = None
        self.name = self.identity = str(endpoint)

    def prepare(self, trial: Trial) -> Prepared:
        url, body = request_for(self._endpoint, trial, self._fields)
        request = read_request(body, url) or Request(messages=(Message("user", dumps(body)),))
        return Prepared(trial, url, _encoded(body), worst_case_of(request, trial.input_tokens))

    async def ask(self, prepared: Prepared) -> tuple[Event, Any]:
        head: dict[str, Any] = {"kind": "http", "method": "POST", "url": prepared.url}
        received = bytearray()
        try:
            await self._post(prepared, head, received)
        except (aiohttp.ClientError, OSError, asyncio.TimeoutError) as error:
            message = str(error) or f"the request timed out after {self._timeout:g} seconds"
            head["error"] = {"type": type(error).__name__, "message": message}
            head["unreached"] = isinstance(error, aiohttp.ClientConnectorError | aiohttp.InvalidURL)
        data = bytes(received)
        if len(self._key) >= _SHORTEST_KEY:
            data = data.replace(self._key.encode(), b"[the key]")
        value = parsed(data.decode(errors="replace"))
        is_stream = value is None and head.get("status") == 200 and data.lstrip().startswith(_STREAM_STARTS)
        return Event(head, {"request": prepared.data, "stream" if is_stream else "response": data}), value

    async def close(self) -> None:
        if self._session:
            await self._session.close()
        self._session = None

    async def _post(self, prepared: Prepared, head: dict[str, Any], received: bytearray) -> None:
        if self._session is None:
            timeout = aiohttp.ClientTimeout(total=self._timeout, sock_connect=_CONNECT_SECONDS)
            self._session = aiohttp.ClientSession(timeout=timeout, connector=aiohttp.TCPConnector(limit=0))
        headers, proxy = headers_for(self._endpoint, self._key), proxy_of(self._endpoint)
        async with self._session.post(
            prepared.url, data=io.BytesIO(prepared.data), headers=headers, allow_redirects=False, proxy=proxy
        ) as response:
            head["status"] = response.status
            head["headers"] = {name: response.headers[name] for name in _KEPT_HEADERS if name in response.headers}
            async for piece in response.content.iter_any():
                received += piece
                if len(received) > MAX_RESPONSE_BYTES:
                    raise ExperimentError(f"{self.name} sent a reply of over {MAX_RESPONSE_BYTES >> 20} MiB")


class CallableAsker:
    def __init__(self, function: Callable[..., Any], fields: Mapping[str, Any], bridge: Bridge, at_once: int) -> None:
        self._function, self._fields, self._bridge, self._in_threads = function, fields, bridge, at_once > 1
        self.name: str = getattr(function, "__name__", type(function).__name__)
        code = getattr(function, "__code__", None)
        numbers_and_texts = [each for each in code.co_consts if isinstance(each, int | float | str)] if code else []
        source = (code.co_filename, code.co_code, repr(numbers_and_texts)) if code else ()
        self.identity = digest(self.name, *source)
        try:
            self._takes = set(inspect.signature(function).parameters)
        except (TypeError, ValueError):
            self._takes = set()

    def prepare(self, trial: Trial) -> Prepared:
        prompt = self._prompt(trial)
        text = prompt if isinstance(prompt, str) else dumps(prompt)
        cap = Limit(trial.max_tokens or DEFAULT_MAX_TOKENS, "max_tokens")
        worst = worst_case_of(Request(messages=(Message("user", text),), output_cap=cap), trial.input_tokens)
        return Prepared(
            trial, dumps(sorted(self._keywords(trial).items())), text.encode(errors="backslashreplace"), worst
        )

    async def ask(self, prepared: Prepared) -> tuple[Event, Any]:
        head: dict[str, Any] = {"kind": "step", "name": self.name}
        call = partial(self._function, self._prompt(prepared.trial), **self._keywords(prepared.trial))
        try:
            value = await self._bridge.call(call, in_own_thread=self._in_threads)
            value = await value if inspect.isawaitable(value) else value
        except ExperimentError:
            raise
        except Exception as error:
            kind, stack = type(error).__name__, traceback.format_exc()
            head["error"] = {"type": kind, "message": f"{kind}: {error}".removesuffix(": "), "traceback": stack}
            if type(status := getattr(error, "status_code", None)) is int:
                head["status"] = status
            if wait := getattr(getattr(getattr(error, "response", None), "headers", None), "get", None):
                head["headers"] = {"retry-after": str(wait("retry-after") or "")}
            return Event(head, {"input": prepared.data}), None
        head["returned"], output = _as_stored(value)
        return Event(head, {"input": prepared.data, "output": output}), value

    async def close(self) -> None:
        pass

    def _prompt(self, trial: Trial) -> Any:
        return trial.prompt if trial.body is None else trial.body

    def _keywords(self, trial: Trial) -> dict[str, Any]:
        """The trial's settings where the callable names them, and all extra fields."""
        settings = {name: getattr(trial, name) for name in self._takes & {"max_tokens", "temperature", "seed"}}
        return merged(merged(merged({}, settings), trial.fields), self._fields)


def _as_stored(value: Any) -> tuple[str, bytes]:
    """What is stored as `other` cannot be read back, so such a trial is run again on resuming."""
    if isinstance(value, str):
        return "text", value.encode(errors="backslashreplace")
    try:
        if hasattr(value, "model_dump"):  # an SDK's response
            return "json", _encoded(value.model_dump(mode="json", by_alias=True, exclude_none=True))
        return "json", _encoded(value)
    except (TypeError, ValueError):
        return "other", str(value).encode(errors="backslashreplace")


def _encoded(value: Any) -> bytes:
    """A lone surrogate becomes its JSON escape."""
    return json.dumps(value, ensure_ascii=False).encode(errors="backslashreplace")
