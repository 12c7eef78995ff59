"""Exceptions that nothing caught, and child processes that a signal killed.

Neither `sys.excepthook` nor `threading.excepthook` is set: programs replace them, and libraries test whether they have
been replaced.
"""

from __future__ import annotations

import atexit
import os
import sys

from ..patching import wrap
from ..safety import guard

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import ModuleType
    from typing import Any

_ORDINARY_SIGNALS = ("SIGTERM", "SIGINT", "SIGHUP", "SIGPIPE")
"""How processes are asked to stop, and how a pipeline ends."""
_OUTERMOST = (("__main__", "<module>"), ("runpy", "_run_module_as_main"))
_ACCOUNTED_FOR = "_unsilent_accounted_for"
_has_looked = False


def install(_: ModuleType) -> None:
    atexit.register(_look_for_a_crash)


def install_threads(threading: ModuleType) -> None:
    def reporting(make_hook: Any) -> Any:
        def wrapper() -> Any:
            hook = make_hook()

            def invoke(thread: Any) -> Any:
                _uncaught(sys.exc_info()[1])
                return hook(thread)

            return invoke

        return wrapper

    wrap(threading, "_make_invoke_excepthook", reporting)
    if not threading._SHUTTING_DOWN:
        threading._register_atexit(_look_for_a_crash)  # before the wait for other threads, which may never end


def install_processes(module: ModuleType) -> None:
    """A `multiprocessing` child prints its exception by itself, and leaves with no exit handlers."""

    def reporting(bootstrap: Any) -> Any:
        def wrapper(self: Any, *args: Any, **kwargs: Any) -> Any:
            run = self.run

            def reporting_run() -> None:
                del self.run
                try:
                    run()
                except Exception as error:
                    error.__traceback__ = error.__traceback__ and error.__traceback__.tb_next  # without this frame
                    _uncaught(error)
                    raise

            if "run" not in vars(self):
                self.run = reporting_run
            return bootstrap(self, *args, **kwargs)

        return wrapper

    wrap(module.BaseProcess, "_bootstrap", reporting)


def install_subprocess(module: ModuleType) -> None:
    if hasattr(module.Popen, "_handle_exitstatus"):  # not on Windows, which has no signals to die by
        _watch_reaping(module.Popen, "_handle_exitstatus", lambda child: (child.returncode, _program(child.args)))
        wrap(module.Popen, "send_signal", _deliberate)


def install_asyncio_subprocess(module: ModuleType) -> None:
    def fate(child: Any) -> tuple[int | None, str]:
        return child.get_returncode(), _program(child.get_extra_info("subprocess").args)

    _watch_reaping(module.BaseSubprocessTransport, "_process_exited", fate)
    for method in ("send_signal", "kill", "close"):
        wrap(module.BaseSubprocessTransport, method, _deliberate)


def install_multiprocessing(module: ModuleType) -> None:
    _watch_reaping(module.Popen, "poll", lambda child: (child.returncode, "a multiprocessing child"))
    if "_send_signal" in vars(module.Popen):
        wrap(module.Popen, "_send_signal", _deliberate)


def _look_for_a_crash() -> None:
    """Test runners and consoles set `sys.last_value` too, for exceptions that they have caught."""
    global _has_looked
    error, traceback = getattr(sys, "last_value", None), getattr(sys, "last_traceback", None)
    if _has_looked or error is None or hasattr(sys, "ps1"):
        return
    _has_looked = True
    with guard("recording an exception"):
        top = traceback and (traceback.tb_frame.f_globals.get("__name__"), traceback.tb_frame.f_code.co_name)
        if top in _OUTERMOST or (top is None and isinstance(error, SyntaxError)):
            _uncaught(error)


def _uncaught(error: BaseException | None) -> None:
    if error is None or isinstance(error, KeyboardInterrupt | SystemExit):
        return
    with guard("recording an exception"):
        from .. import sites, values
        from . import asides

        site, traceback = None, error.__traceback__
        while traceback:
            if file := sites.user_file(traceback.tb_frame.f_code.co_filename):
                site = f"{file}:{traceback.tb_lineno}"
            traceback = traceback.tb_next
        name = type(error).__name__
        asides.record("exception", name, "exceptions", lambda: {"error": values.describe_error(error), "site": site})


def _watch_reaping(owner: type, method: str, fate: Callable[[Any], tuple[int | None, str]]) -> None:
    def watching(reap: Any) -> Any:
        def wrapper(self: Any, *args: Any, **kwargs: Any) -> Any:
            result = reap(self, *args, **kwargs)
            with guard("recording a child's end"):
                status, name = fate(self)
                if status is not None and status < 0 and not getattr(self, _ACCOUNTED_FOR, False):
                    setattr(self, _ACCOUNTED_FOR, True)
                    _killed(name, -status)
            return result

        return wrapper

    wrap(owner, method, watching)


def _deliberate(send: Any) -> Any:
    """The program knows of a death that it has caused."""

    def wrapper(self: Any, *args: Any, **kwargs: Any) -> Any:
        with guard("noting a signal"):
            setattr(self, _ACCOUNTED_FOR, True)
        return send(self, *args, **kwargs)

    return wrapper


def _program(command: object) -> str:
    """Its arguments are left out, as they may hold secrets."""
    first = command[0] if isinstance(command, list | tuple) and command else None
    return os.path.basename(os.fsdecode(first)) if isinstance(first, str | bytes | os.PathLike) else "a child process"


def _killed(name: str, number: int) -> None:
    import signal

    from .. import sites
    from . import asides

    known = {int(member): member.name for member in signal.Signals}.get(number, str(number))
    if known not in _ORDINARY_SIGNALS:
        asides.record("exit", name, "exits", lambda: {"signal": known, "child": True, "site": sites.caller()})
