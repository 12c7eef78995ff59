"""The functions that the user has named with `--watch`."""

from __future__ import annotations

import os
import sys

from .turns import key_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CodeType, FrameType, ModuleType
    from typing import Any

_MAX_WRAPPERS = 20


class Entry:
    """`module:function` or `module:Class.method`, after `tool_name=` if the model knows it by another name."""

    def __init__(self, text: str) -> None:
        alias, _, target = text.rpartition("=")
        module, _, path = (part.strip() for part in target.partition(":"))
        self.text, self.module, self.path = text, module, path.split(".")
        self.name = alias.strip() or path
        self.key = key_of(alias.strip() or self.path[-1])
        self.was_seen = False

    def is_running_in(self, frame: FrameType) -> bool:
        code = frame.f_code
        if code.co_name != self.path[-1]:
            return False
        for module in self.modules():
            target = self._target(module)
            if any(code is known for known in _codes(target)):
                return True
            # Behind a decorator that does not say what it wraps, or within another function.
            qualified = getattr(code, "co_qualname", None)
            names = qualified.replace("<locals>.", "").split(".") if qualified else None
            if frame.f_globals is vars(module) and (names == self.path if names else not _is_plain(target, code)):
                return True
        return False

    def modules(self) -> list[ModuleType]:
        """A script is `__main__`, or `__mp_main__` in its children, and its author calls it by its file's name."""
        found = [sys.modules.get(self.module)]
        for main in filter(None, (sys.modules.get("__main__"), sys.modules.get("__mp_main__"))):
            # Python takes `__file__` away when the script ends.
            path = vars(main).get("__file__") or getattr(vars(main).get("__loader__"), "path", "")
            file = os.path.splitext(path)[0]
            if self.module == "__main__" or f"{os.sep}{file}".endswith(os.sep + self.module.replace(".", os.sep)):
                found.append(main)
        return [module for module in found if module is not None]

    def problem(self) -> str | None:
        """Why it cannot have been seen. That it was not called is no problem."""
        if self.was_seen:
            return None
        if not (self.module and all(self.path)):
            return "it is not of the form module:function"
        targets = [self._target(module) for module in self.modules()]
        if not targets:
            return f"the program never imported {self.module}"
        if all(target is None for target in targets):
            return f"{self.module} has no {'.'.join(self.path)}"
        names = [code.co_name for target in targets for code in _codes(target)]
        if not names:
            return "it is not a function written in Python"
        return None if self.path[-1] in names else f"it was not called, or is defined as {names[-1]}"

    def _target(self, module: ModuleType) -> object:
        target: object = module
        for name in self.path:
            target = _attribute(target, name)
        return target


def _is_plain(target: object, code: CodeType) -> bool:
    """Then the entry has led to its function, and this one only shares the name."""
    return any(known.co_name == code.co_name for known in _codes(target))


def _codes(function: Any) -> list[CodeType]:
    """Its own code, and that of what it wraps."""
    codes = []
    for _ in range(_MAX_WRAPPERS):
        if type(function) is type(_codes):
            codes.append(function.__code__)
        is_bound = type(function).__name__ in ("method", "staticmethod", "classmethod")
        function = function.__func__ if is_bound else _attribute(function, "__wrapped__")
        if function is None:
            break
    return codes


def _attribute(owner: object, name: str) -> object:
    """Without running a property or a `__getattr__`."""
    try:
        own = {} if isinstance(owner, type) else object.__getattribute__(owner, "__dict__")
    except AttributeError:
        own = {}
    classes = (owner if isinstance(owner, type) else type(owner)).__mro__
    return next((names[name] for names in (own, *map(vars, classes)) if name in names), None)
