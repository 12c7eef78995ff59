"""What each token may do. The store's tokens are held in memory, so that they work while it is down."""

import asyncio
from collections.abc import AsyncIterator
from concurrent.futures import Future, ThreadPoolExecutor

from aiohttp import web
from msgspec import Struct

from unsilent.model import Settings
from unsilent.remote.proxies import is_loopback
from unsilent.server.options import Options
from unsilent.store import DEFAULT_PROJECT, Location, NoStore, Store, StoreError, open_store
from unsilent.store.tokens import digest_of

REFRESH_SECONDS = 2.0
_PATIENCE_SECONDS = 5.0
_STORES_OWN = ("uns_r_", "uns_w_")
"""How the secrets start that `unsilent project` makes."""


class Grant(Struct, frozen=True):
    project: str
    may_read: bool = False
    may_write: bool = False


class Keys:
    def __init__(self, options: Options, location: Location, settings: Settings) -> None:
        self._location, self._settings = location, settings
        self._given: dict[bytes, Grant] = {}
        for secret in filter(None, (options.token, options.read_token)):
            grant = Grant(location.project, secret == options.read_token, secret == options.token)
            if not secret.startswith(_STORES_OWN):  # such a one has its project already, and can be revoked
                self._given[digest_of(secret)] = grant
        self._stored: dict[bytes, Grant] = {}
        self._store: Store | None = None
        self._thread = ThreadPoolExecutor(1, "unsilent-tokens")
        self._loading: Future[None] | None = None
        self.is_open = not options.token and is_loopback(options.host)
        """Writing needs no token. The first one that is made ends this, and revoking it does not bring it back."""
        self.failure: str | None = None
        """Why the store could not be read last time."""

    @property
    def can_write_without_store(self) -> bool:
        return any(grant.may_write for grant in self._given.values())

    def knows(self, secret: str) -> bool:
        return digest_of(secret) in self._given or digest_of(secret) in self._stored

    @property
    def has_stored(self) -> bool:
        return bool(self._stored)

    def load(self) -> None:
        """It blocks."""
        try:
            self._store = self._store or open_store(self._location, self._settings, False, project=DEFAULT_PROJECT)
            tokens = self._store.tokens.by_digest()
        except NoStore:
            tokens = {}
        except Exception as error:  # whatever it is, the next load must be tried, or no token could be revoked
            self.failure = str(error) if isinstance(error, StoreError) else f"reading the tokens failed: {error!r}"
            return
        self.is_open &= not any(token.role == "write" for token in tokens.values())
        self._stored = {key: Grant(one.project, one.role == "read", one.role == "write") for key, one in tokens.items()}
        self.failure = None

    def close(self) -> None:
        self._thread.shutdown()
        if self._store:
            self._store.close()

    async def grant(self, secret: str) -> Grant | None:
        """Only digests are compared, so the time that it takes tells nothing of a secret."""
        if not self.knows(secret) and not self.failure:
            await self._refresh()  # it may have been made a moment ago
        return self._given.get(digest := digest_of(secret)) or self._stored.get(digest)

    async def kept_fresh(self, app: web.Application) -> AsyncIterator[None]:
        async def repeat() -> None:
            while True:
                await asyncio.sleep(REFRESH_SECONDS)
                await self._refresh()

        task = asyncio.create_task(repeat())
        yield
        task.cancel()

    async def _refresh(self) -> None:
        """All who ask before a load begins share it."""
        if self._loading is None or self._loading.running() or self._loading.done():
            self._loading = self._thread.submit(self.load)
        try:
            await asyncio.wait_for(asyncio.shield(asyncio.wrap_future(self._loading)), _PATIENCE_SECONDS)
        except asyncio.TimeoutError:
            self.failure = self.failure or f"the store {self._location} does not answer"
