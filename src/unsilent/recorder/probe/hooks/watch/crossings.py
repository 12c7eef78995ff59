"""A profile hook is set for one thread, so it has to follow a conversation that moves to another."""

from __future__ import annotations

from ...patching import when_imported, wrap
from ...safety import guard
from .. import threads

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any


def install(arrived: Callable[[], None]) -> None:
    if arrived in threads.on_arrival:
        return
    threads.on_arrival.append(arrived)

    def arrive() -> None:
        with guard("following work into a thread"):
            arrived()

    def coming_back(result: Any) -> Any:
        def wrapper(self: Any, *args: Any, **kwargs: Any) -> Any:
            try:
                return result(self, *args, **kwargs)
            finally:
                del self  # or its exception leads back to it, through this frame
                arrive()

        return wrapper

    def there_and_back(run_sync: Any) -> Any:
        async def wrapper(func: Any, *args: Any, **kwargs: Any) -> Any:
            def work(*arguments: Any) -> Any:
                arrive()
                return func(*arguments)

            try:
                return await run_sync(work, *args, **kwargs)
            finally:
                arrive()

        return wrapper

    # asyncio too reads a thread's result through this method. Starlette's threads are anyio's own.
    when_imported("concurrent.futures._base", lambda module: wrap(module.Future, "result", coming_back))
    when_imported("anyio.to_thread", lambda module: wrap(module, "run_sync", there_and_back))
