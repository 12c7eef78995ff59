"""aiohttp buffers a response by itself, so it is watched as it arrives.

The reader stays the same object, and has a subclass of ours until its end. It has slots, so its state is kept here.
"""

from __future__ import annotations

from functools import cache
from itertools import accumulate

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from .tees import Reading


def watch(reader: Any, reading: Reading) -> None:
    passed = [reading.passing(bytes(chunk)) for chunk in getattr(reader, "_buffer", ())]
    if reader.exception() or reader.is_eof():
        passed.append(reading.ending(reader.exception()))
    else:
        watched = _watched(reader.__class__)
        reader.__class__ = watched
        watched.readings[id(reader)] = reading
    if reading.hides_usage and getattr(reader, "_buffer", None):
        _refill(reader, [chunk for chunk in passed if chunk])


def _refill(reader: Any, chunks: list[bytes]) -> None:
    """Nothing has been read yet."""
    reader._buffer.clear()
    reader._buffer.extend(chunks)
    reader._size = reader.total_bytes = sum(map(len, chunks))
    if reader._http_chunk_splits is not None:
        reader._http_chunk_splits.clear()
        reader._http_chunk_splits.extend(accumulate(map(len, chunks)))


@cache
def _watched(plain: Any) -> Any:
    readings: dict[int, Reading] = {}

    def release(reader: Any) -> Reading:
        reader.__class__ = plain
        return readings.pop(id(reader))

    def feed_data(reader: Any, data: bytes, *args: Any) -> Any:
        return plain.feed_data(reader, readings[id(reader)].passing(data) or b"", *args)

    def feed_eof(reader: Any) -> Any:
        if rest := release(reader).ending():
            reader.feed_data(rest)
        return reader.feed_eof()

    def set_exception(reader: Any, error: BaseException, *args: Any, **kwargs: Any) -> Any:
        if type(error).__name__ == "ClientConnectionError":  # how closing a response wakes those who read it
            release(reader).closing()
        else:
            release(reader).ending(error)
        return reader.set_exception(error, *args, **kwargs)

    def failed(reader: Any, error: BaseException) -> None:
        if (reading := readings.get(id(reader))) and type(error).__name__ == "TimeoutError":
            reading.exchange.fail(error)
        elif reading and type(error).__name__ == "CancelledError":
            reading.exchange.read_was_cancelled = True

    async def _wait(reader: Any, *args: Any) -> Any:
        try:
            return await plain._wait(reader, *args)
        except BaseException as error:
            failed(reader, error)
            raise

    def _read_nowait(reader: Any, *args: Any) -> Any:
        try:
            return plain._read_nowait(reader, *args)
        except BaseException as error:
            failed(reader, error)
            raise

    def __del__(reader: Any) -> None:
        release(reader)  # a finaliser in the same cycle may still close it

    methods = {method.__name__: method for method in (feed_data, feed_eof, set_exception, _wait, _read_nowait, __del__)}
    return type(plain.__name__, (plain,), {"__slots__": (), "readings": readings, **methods})
