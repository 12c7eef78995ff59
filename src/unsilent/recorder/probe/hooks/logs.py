"""Log records at warning level and up, from `logging` and loguru. No handler is added to either."""

from __future__ import annotations

import sys
from collections import deque
from itertools import islice

from .. import sites, values
from ..patching import wrap
from ..safety import guard
from . import asides

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import FrameType, ModuleType
    from typing import Any

WARNING, ERROR = 30, 40
MAX_MESSAGE_CHARS = 20_000
_MAX_ITEMS, _MAX_DEPTH = 30, 3
_RELAY_DEPTH = 25
_SCALARS = (str, int, float, bool, bytes, type(None))
_PRINTABLE = ("datetime", "decimal", "uuid", "pathlib", "fractions", "ipaddress", "enum", "http")


def install(logging: ModuleType) -> None:
    """`filter` has returned before the handlers run. Some of them count the frames up to the caller."""

    def observing(accept: Any) -> Any:
        def wrapper(self: Any, record: Any) -> Any:
            verdict = accept(self, record)
            if verdict:
                with guard("reading a log record"):
                    _from_logging(verdict if isinstance(verdict, logging.LogRecord) else record)
            return verdict

        return wrapper

    wrap(logging.Logger, "filter", observing)


def install_loguru(module: ModuleType) -> None:
    """By the time of `emit`, loguru has found its caller and formatted the message."""
    recent: deque[object] = deque(maxlen=64)

    def observing(emit: Any) -> Any:
        def wrapper(self: Any, record: Any, *args: Any, **kwargs: Any) -> Any:
            with guard("reading a log record"):
                # Each sink is given the same record.
                if record["level"].no >= WARNING and not any(time is record["time"] for time in tuple(recent)):
                    recent.append(record["time"])
                    _from_loguru(record)
            return emit(self, record, *args, **kwargs)

        return wrapper

    wrap(module.Handler, "emit", observing)


def _from_logging(record: Any) -> None:
    if (record.levelno or 0) >= WARNING and not _is_relayed_by("loguru._handler", "emit"):
        error = record.exc_info[1] if isinstance(record.exc_info, tuple) else None
        place = (record.pathname, record.lineno)
        _record(record.name, record.levelno, lambda: _message(record.msg, record.args), error, place)


def _from_loguru(record: Any) -> None:
    if not _is_relayed_by("logging", "callHandlers"):
        error = record["exception"].value if record["exception"] else None
        place = (record["file"].path, record["line"])
        _record(record["name"], record["level"].no, lambda: str(record["message"]), error, place)


def _is_relayed_by(module: str, function: str) -> bool:
    """Programs pipe either library into the other, and the record has been seen where it entered."""
    frame: FrameType | None = sys._getframe(1) if "loguru" in sys.modules else None
    for _ in range(_RELAY_DEPTH):
        if frame is None:
            break
        if frame.f_code.co_name == function and frame.f_globals.get("__name__") == module:
            return True
        frame = frame.f_back
    return False


def _record(logger: str | None, level: int, message: Callable[[], str], error: object, place: tuple[str, int]) -> None:
    def describe() -> dict[str, Any]:
        text, file = message(), sites.user_file(place[0] or "")
        if len(text) > MAX_MESSAGE_CHARS:
            text = f"{text[:MAX_MESSAGE_CHARS]}\n[{len(text) - MAX_MESSAGE_CHARS:,} characters not recorded]"
        return {
            "output": text,
            "level": "warning" if level < ERROR else "error" if level < ERROR + 10 else "critical",
            "site": f"{file}:{place[1]}" if file else sites.caller(),
            "error": values.describe_error(error) if isinstance(error, Exception) else None,
        }

    if not (logger or "").startswith("unsilent"):
        asides.record("log", logger or "root", "logged warnings" if level < ERROR else "logged errors", describe)


def _message(template: object, arguments: Any) -> str:
    """Formatted from stand-ins, because an argument's `__str__` may run a query or use up a stream."""
    text = str(_inert(template, 0))
    if type(arguments) is tuple:
        arguments = tuple(_inert(argument, 0) for argument in arguments)
    elif type(arguments) is dict and "%(" in text:
        arguments = {key: _inert(item, 0) for key, item in list(arguments.items()) if type(key) is str}
    else:
        arguments = _inert(arguments, 0)
    try:
        return text % arguments if arguments else text
    except (TypeError, ValueError, KeyError, OverflowError):
        return f"{text} {arguments}"


class _Shown(str):
    __slots__ = ()
    __repr__ = str.__str__


def _inert(value: Any, depth: int) -> Any:
    kind = type(value)
    if kind in _SCALARS:
        return value
    if issubclass(kind, BaseException):
        try:
            return _Shown(str(value) or kind.__name__)
        except Exception:
            return _Shown(kind.__name__)
    if kind in (list, tuple, set, dict) and depth < _MAX_DEPTH:
        more = [_Shown(f"[{len(value) - _MAX_ITEMS:,} more]")] if len(value) > _MAX_ITEMS else []
        if kind is not dict:
            return kind([_inert(item, depth + 1) for item in list(islice(value, _MAX_ITEMS))] + more)
        pairs = [*islice(value.items(), _MAX_ITEMS), *((str(note), "") for note in more)]
        return {_inert(key, depth + 1): _inert(item, depth + 1) for key, item in pairs}
    if issubclass(kind, str | int | float) or str(kind.__module__).partition(".")[0] in _PRINTABLE:
        copy = values.plain(value)
        if type(copy) in _SCALARS:
            return copy
    return _Shown(f"<{kind.__name__}>")
