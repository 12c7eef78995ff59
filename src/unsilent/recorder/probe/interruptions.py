"""An exception that a signal handler raises in the middle of our code, such as a time-out, is the program's."""

from __future__ import annotations

_OURS = __name__.rpartition(".")[0]


def is_interruption(error: BaseException) -> bool:
    """A handler is known by its argument, the frame that it interrupted: it may have uninstalled itself by now."""
    entry = error.__traceback__
    while entry and (inner := entry.tb_next):
        if not str(inner.tb_frame.f_globals.get("__name__")).startswith(_OURS):
            for value in list(inner.tb_frame.f_locals.values()):
                if any(each is entry.tb_frame for each in (value[-1:] if type(value) is tuple else (value,))):
                    return True
        entry = inner
    return False
