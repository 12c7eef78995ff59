"""A fault of ours is counted, and never reaches the program."""

from __future__ import annotations

import os

from . import link, scope
from .interruptions import is_interruption

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import TracebackType

DEBUG_VARIABLE = "UNSILENT_DEBUG"


class guard:
    """Wrap our own code in `with guard("reading a result"):`, and never the program's.

    `KeyboardInterrupt`, `SystemExit`, cancellation and whatever a signal handler raises pass through.
    """

    __slots__ = ("_doing",)

    def __init__(self, doing: str) -> None:
        self._doing = doing

    def __enter__(self) -> None:
        pass

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, traceback: TracebackType | None
    ) -> bool:
        if error is None or not isinstance(error, Exception):
            return False
        try:
            if is_interruption(error):
                return False
            run = scope.current().live_run
            link.count_loss(run.id if run else None, f"{type(error).__name__} in the recorder, while {self._doing}")
            if os.environ.get(DEBUG_VARIABLE):
                from traceback import print_exception

                print_exception(error)
        except Exception:  # the stack is exhausted, or the interpreter is going
            pass
        return True
