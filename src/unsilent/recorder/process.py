"""Run a command as if we were not there: its streams, its signals and its status are its own."""

import os
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NoReturn

from msgspec import Struct

_PASSED_ON = ("SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT", "SIGUSR1", "SIGUSR2", "SIGBREAK")
_FROM_THE_KEYBOARD = ("SIGINT", "SIGQUIT", "SIGBREAK")
_WAKE_SECONDS = 0.1


class Ending(Struct, frozen=True):
    pid: int
    status: int
    """Negative for a signal."""
    out_of_memory: bool = False

    @property
    def signal(self) -> str | None:
        if self.status >= 0:
            return None
        return next((known.name for known in signal.Signals if known == -self.status), f"SIG{-self.status}")


def run_to_end(command: Sequence[str], environment: Mapping[str, str], started: Callable[[], None]) -> Ending:
    """Raises `OSError` if it cannot be started."""
    kills_before = _memory_kills()
    children: list[subprocess.Popen[bytes]] = []
    with _passing_on_signals(children) as early:
        # Descriptors that we were given, as by `3<file`, are the program's. Our own are not inherited.
        children.append(child := subprocess.Popen(command, env=environment, close_fds=False))
        for number in early:
            child.send_signal(number)
        started()
        status = _wait_awake(child)
    was_killed = os.name == "posix" and status in (-signal.SIGKILL, 128 + signal.SIGKILL)
    return Ending(child.pid, status, was_killed and _memory_kills() > kills_before)


def end_like(ending: Ending) -> NoReturn:
    """Die of the same signal, so that a shell's loop stops at Ctrl-C as it would have."""
    if ending.status < 0:
        sys.stderr.flush()
        with suppress(OSError, ValueError):
            import resource

            resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # our core must not replace the program's
            signal.signal(-ending.status, signal.SIG_DFL)
        os.kill(os.getpid(), -ending.status)
    sys.exit(ending.status if ending.status >= 0 else 128 - ending.status)


def _wait_awake(child: "subprocess.Popen[bytes]") -> int:
    """A blocked thread runs no handler for a signal that another thread took, or that came just before it blocked."""
    waiting = threading.Thread(target=child.wait, daemon=True)
    with suppress(RuntimeError):  # no thread is to be had
        waiting.start()
    while waiting.is_alive():
        waiting.join(_WAKE_SECONDS)
    return child.wait()


@contextmanager
def _passing_on_signals(children: Sequence["subprocess.Popen[bytes]"]) -> Iterator[list[int]]:
    """Yields the signals that came before there was a child."""
    early: list[int] = []

    def pass_on(number: int, _: object) -> None:
        if not children:
            early.append(number)
        elif signal.Signals(number).name not in _FROM_THE_KEYBOARD or not _has_the_keyboard():
            children[0].send_signal(number)

    known = (getattr(signal, name) for name in _PASSED_ON if hasattr(signal, name))
    # A signal that is ignored, as under nohup, stays ignored in the program.
    before = {number: signal.signal(number, pass_on) for number in known if signal.getsignal(number) != signal.SIG_IGN}
    try:
        yield early
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


def _has_the_keyboard() -> bool:
    """The terminal signals the program itself, which must not get each Ctrl-C twice."""
    if os.name != "posix":
        return True
    try:
        with open("/dev/tty", "rb", buffering=0) as terminal:
            return os.tcgetpgrp(terminal.fileno()) == os.getpgrp()
    except OSError:
        return False


def _memory_kills() -> int:
    """How many processes Linux has killed for lack of memory: in our control group, else on the machine."""
    files = []
    with suppress(OSError):
        for line in Path("/proc/self/cgroup").read_text().splitlines():
            _, controllers, group = line.split(":", 2)
            if controllers in ("", "memory"):
                name = "memory.oom_control" if controllers else "memory.events"
                files += [Path("/sys/fs/cgroup", controllers, inside, name) for inside in (group.lstrip("/"), "")]
    for path in (*files, Path("/proc/vmstat")):
        with suppress(OSError):
            for line in path.read_text().splitlines():
                if line.startswith("oom_kill "):
                    return int(line.split()[1])
    return 0
