"""What `record`, `step` and `approval` share as context managers."""

from __future__ import annotations

from .wrapping import failure

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import TracebackType
    from typing import TypeVar

    Self = TypeVar("Self", bound="Block")


class Block:
    """For `with` and `async with`. It never swallows an exception."""

    _is_open = False

    def __enter__(self: Self) -> Self:
        if self._is_open:
            raise RuntimeError("unsilent: this block is open already; make a new one for each `with`")
        self._is_open = True
        self._open()
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        self._is_open = False
        self._close(failure(error))

    async def __aenter__(self: Self) -> Self:
        return self.__enter__()

    async def __aexit__(
        self, kind: type[BaseException] | None, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        self.__exit__(kind, error, traceback)

    def _open(self) -> None:
        raise NotImplementedError

    def _close(self, error: BaseException | None) -> None:
        raise NotImplementedError
