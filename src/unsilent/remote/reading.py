"""What a command needs to read runs, from a store or from a server."""

import hashlib
import json
import time
from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Protocol, TypeVar
from urllib.parse import urlencode

import msgspec
from msgspec import Struct
from msgspec.structs import asdict

from unsilent.formats.events import recording_of
from unsilent.model import Event, Recording
from unsilent.remote.address import READ_TOKEN_VARIABLE, Server
from unsilent.remote.batches import inflated, read_batch
from unsilent.remote.client import Client
from unsilent.store import RunEntry, Selection, Store, StoreError

PREFIX = "/_api/v1/store/"
MAX_REPLY_BYTES = 1 << 30
_SILENCE_SECONDS = 300.0
_BUSY, _TRIES, _MAX_WAIT_SECONDS = (429, 503), 4, 5
_Value = TypeVar("_Value")


class Runs(Protocol):
    """`Store` explains each method. All may raise `StoreError`."""

    @property
    def location(self) -> object: ...
    def runs(self, selection: Selection = ...) -> list[RunEntry]: ...
    def find(self, name: str) -> list[RunEntry]: ...
    def events(self, run: str) -> list[Event]: ...
    def recording(self, run: str) -> Recording: ...


class About(Struct, frozen=True):
    project: str
    digest_key: bytes


class AuditFiles(Struct, frozen=True):
    head: bytes
    lines: list[bytes]
    problem: str = ""
    """Why the newest calls may be missing."""


def digest_key(store: "Store | RemoteStore") -> bytes:
    """For the digests in a timeline. The store's own key would undo its placeholders, so no reader gets that."""
    if isinstance(store, RemoteStore):
        return store.about.digest_key
    return hashlib.blake2b(key=store.key, digest_size=32, person=b"timeline").digest()


class RemoteStore:
    """For one thread at a time."""

    def __init__(self, server: Server) -> None:
        self.location = server
        self._client = Client(server, seconds=_SILENCE_SECONDS, max_bytes=MAX_REPLY_BYTES)

    def __enter__(self) -> "RemoteStore":
        return self

    def __exit__(self, *_: object) -> None:
        self._client.close()

    @cached_property
    def about(self) -> About:
        return self._value("about", {}, About)

    def runs(self, selection: Selection = Selection()) -> list[RunEntry]:  # noqa: B008 - it is frozen
        given = {name: value for name, value in asdict(selection).items() if value is not None}
        query = {name: value if isinstance(value, str) else json.dumps(value) for name, value in given.items()}
        return self._value("runs", query, list[RunEntry])

    def find(self, name: str) -> list[RunEntry]:
        return self._value("find", {"name": name}, list[RunEntry])

    def events(self, run: str) -> list[Event]:
        return list(self._get("events", {"run": run}, read_batch).events)

    def recording(self, run: str) -> Recording:
        return recording_of(f"run {run[:16]}", self.events(run), run)

    def audit(self, *, update: bool) -> AuditFiles:
        return self._value("audit", {"update": str(int(update))}, AuditFiles)

    def alerts(self, query: Mapping[str, str], kind: type[_Value]) -> _Value:
        """The monitor, which is above this package, defines the query and the reply."""
        return self._value("alerts", query, kind)

    def masked(self, text: str) -> str:
        """As the audit log has it. What is not in the log comes back as it is."""
        return self._value("audit/masked", {"text": text}, str)

    def _value(self, route: str, query: Mapping[str, str], kind: type[_Value]) -> _Value:
        return self._get(route, query, msgspec.json.Decoder(kind).decode)

    def _get(self, route: str, query: Mapping[str, str], read: Callable[[bytes], _Value]) -> _Value:
        path = f"{PREFIX}{route}?{urlencode(query, errors='replace')}"
        for tries_left in reversed(range(_TRIES)):
            reply = self._client.ask(path, headers={"Accept-Encoding": "zstd"})
            if reply.status not in _BUSY or not tries_left:
                break
            time.sleep(min(1 if reply.retry_after is None else reply.retry_after, _MAX_WAIT_SECONDS))
        if reply.status == 401 or (reply.status == 403 and reply.code != "wrong_project"):
            refused = "refused the token" if self.location.token else "needs a token"
            raise StoreError(f"{self.location} {refused}; set {READ_TOKEN_VARIABLE} to one that may read")
        if reply.status != 200:
            raise StoreError(f"{self.location} answered {reply.words}")
        try:
            return read(inflated(reply.body, MAX_REPLY_BYTES, reply.encoding))
        except (ValueError, msgspec.DecodeError) as error:
            raise StoreError(f"the reply of {self.location} cannot be read: {error}") from None
