"""Places in the user's own code, as `app.py:41`."""

from __future__ import annotations

import os
import sys

from . import options, scope

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CodeType, FrameType

_PACKAGE = os.path.dirname(os.path.dirname(os.path.dirname(os.path.abspath(__file__)))) + os.sep
_STANDARD_LIBRARY = os.path.dirname(os.__file__) + os.sep
_INSTALLED = (f"{os.sep}site-packages{os.sep}", f"{os.sep}dist-packages{os.sep}")
_TYPED_IN = ("<stdin>", "<string>", "<ipython-input", "<python-input")
_EVENT_LOOP = ("asyncio.events", "asyncio.runners")
_MAX_FILES = 20_000
_names: dict[str, str] = {}


def user_file(filename: str) -> str:
    """The short name of a file of the user's own; empty for the standard library, an installed package and us."""
    name = _names.get(filename)
    if name is None:
        if len(_names) > _MAX_FILES:
            _names.clear()
        name = _names[filename] = _short_name(filename)
    return name


def _short_name(filename: str) -> str:
    if filename.startswith("<"):
        return filename if filename.startswith(_TYPED_IN) else ""
    is_launcher = os.path.dirname(filename) == os.path.dirname(sys.executable or "")
    if is_launcher or filename.startswith((_PACKAGE, _STANDARD_LIBRARY)) or any(p in filename for p in _INSTALLED):
        return ""
    root = options.current.root.rstrip(os.sep) + os.sep
    return filename[len(root) :] if options.current.root and filename.startswith(root) else filename


def caller() -> str | None:
    """The innermost line of the user's code on the stack; in a library's own task or thread, the enclosing step's."""
    step = scope.current().step
    while step and not step.site:
        step = step.parent
    frame: FrameType | None = sys._getframe(1)
    # Past the event loop there is only the line that started it.
    while frame is not None and not (step and frame.f_globals.get("__name__") in _EVENT_LOOP):
        name = user_file(frame.f_code.co_filename)
        # Libraries generate functions from strings too; of such code, only a `-c` program is the user's.
        if name and (name != "<string>" or frame.f_globals.get("__name__") == "__main__"):
            return f"{name}:{frame.f_lineno}"
        frame = frame.f_back
    return step.site if step else None


def of_code(code: CodeType) -> str | None:
    name = user_file(code.co_filename)
    return f"{name}:{code.co_firstlineno}" if name else None


def of_function(function: object) -> str | None:
    """Where it is defined, through decorators, partials and bound methods."""
    for _ in range(20):
        inner = getattr(function, "__wrapped__", None) or getattr(function, "__func__", None)
        if type(function).__name__ == "partial":
            inner = getattr(function, "func", None)
        if inner is None:
            break
        function = inner
    code = getattr(function, "__code__", None)
    return of_code(code) if code else None
