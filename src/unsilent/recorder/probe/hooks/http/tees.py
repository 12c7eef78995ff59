"""Iterators that show each chunk to an exchange on its way. They read nothing that the program has not asked for."""

from __future__ import annotations

from ...safety import guard
from ...usage import UsageFilter

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator
    from typing import Any

    from .decoding import Decoder
    from .exchange import Exchange


class Uploading:
    """Watches a request's body."""

    def __init__(self, exchange: Exchange) -> None:
        self.exchange = exchange

    def passing(self, chunk: bytes) -> bytes | None:
        """What to hand on; None for nothing yet."""
        self.exchange.uploaded(chunk)
        return chunk

    def ending(self, error: BaseException | None = None) -> bytes:
        """What is left to hand on."""
        return b""

    def closing(self) -> None:
        pass


class Reading(Uploading):
    """Watches a response's body. It also hides the usage that we asked for."""

    def __init__(self, exchange: Exchange, decoder: Decoder | None = None) -> None:
        self.exchange, self._decoder = exchange, decoder
        self._filter = UsageFilter() if exchange.asks_usage and exchange.status == 200 else None
        self.hides_usage = self._filter is not None

    def passing(self, chunk: bytes) -> bytes | None:
        self.exchange.feed(chunk)
        if self._filter:
            with guard("hiding a stream's usage"):
                return self._filter.feed(self._decoder.feed(chunk) if self._decoder else chunk) or None
        return chunk

    def ending(self, error: BaseException | None = None) -> bytes:
        if error is None:
            self.exchange.finish()
        else:
            self.exchange.fail(error)
        return self._filter.end() if self._filter else b""

    def closing(self) -> None:
        self.exchange.close()


def tee(chunks: Iterable[bytes], watcher: Uploading) -> Iterator[bytes]:
    try:
        for chunk in chunks:
            if (passed := watcher.passing(chunk)) is not None:
                yield passed
    except BaseException as error:
        watcher.ending(error)
        raise
    if rest := watcher.ending():
        yield rest


class _Stream:
    def __init__(self, stream: Any, watcher: Uploading) -> None:
        self._teed, self._watcher = stream, watcher

    def __getattr__(self, name: str) -> Any:
        if name == "_teed":  # a copy that is still empty
            raise AttributeError(name)
        return getattr(self._teed, name)


class SyncTee(_Stream):
    def __iter__(self) -> Iterator[bytes]:
        return tee(self._teed, self._watcher)

    def close(self) -> None:
        self._watcher.closing()
        self._teed.close()


class AsyncTee(_Stream):
    def __aiter__(self) -> AsyncChunks:
        return AsyncChunks(self._teed.__aiter__(), self._watcher)

    async def aclose(self) -> None:
        self._watcher.closing()
        await self._teed.aclose()


class AsyncChunks:
    """Has the methods of an asynchronous generator but is none: the event loop would finalise that in a task."""

    def __init__(self, chunks: Any, watcher: Uploading) -> None:
        self._chunks, self._watcher = chunks, watcher
        self._is_over = False

    def __aiter__(self) -> AsyncChunks:
        return self

    async def __anext__(self) -> bytes:
        while not self._is_over:
            try:
                chunk = await self._chunks.__anext__()
            except StopAsyncIteration:
                self._is_over = True
                if rest := self._watcher.ending():
                    return rest
            except BaseException as error:
                self._watcher.ending(error)
                raise
            else:
                if (passed := self._watcher.passing(chunk)) is not None:
                    return passed
        raise StopAsyncIteration

    async def asend(self, value: None) -> bytes:
        return await self.__anext__()

    async def athrow(self, *error: Any) -> Any:
        return await self._chunks.athrow(*error)

    async def aclose(self) -> None:
        self._watcher.closing()
        if hasattr(self._chunks, "aclose"):
            await self._chunks.aclose()

    def __del__(self) -> None:
        if isinstance(self._watcher, Reading):
            self._watcher.exchange.drop()
