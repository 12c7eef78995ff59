"""An exception that a signal handler raises in the middle of our code, such as a time-out, is the program's."""

from __future__ import annotations

_OURS = __name__.rpartition(".")[0]


def is_interruption(error: BaseException) -> bool:
    """A handler is known by its argument, the frame that it interrupted: it may have uninstalled itself by now."""
    entry = error.__traceback__
    while entry := entry and entry.tb_next:
        frame = entry.tb_frame
        if frame.f_back and not str(frame.f_globals.get("__name__")).startswith(_OURS):
            for value in list(frame.f_locals.values()):
                if any(each is frame.f_back for each in (value[-1:] if type(value) is tuple else (value,))):
                    return True
    return False
