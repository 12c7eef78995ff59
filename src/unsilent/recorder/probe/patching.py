"""Change a library when the program imports it, and never import it ourselves."""

from __future__ import annotations

import sys
from functools import update_wrapper

from .safety import guard

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from importlib.machinery import ModuleSpec
    from types import ModuleType
    from typing import Any

_MARK = "_unsilent_hook"
# `warnings` passes over the frames of a file with these two words in its name, so `stacklevel` still finds the caller.
_SKIPPED_FILE = "<unsilent's recorder, which warnings skip like importlib._bootstrap>"
_waiting: dict[str, list[Callable[[ModuleType], None]]] = {}
_unbegun: dict[str, Callable[[], None]] = {}
_unready: set[str] = set()
"""Packages whose hooks are not all waiting yet. Another thread may import their modules meanwhile."""
_running: set[str] = set()
"""Modules that are in `sys.modules` already, and get their hooks when they have run."""
_versions: dict[str, str] = {}
beneath: Callable[[object, str, Any], Any] | None = None
"""In a replay, it gives what a hook calls in place of the original."""


def when_imported(name: str, hook: Callable[[ModuleType], None]) -> None:
    """Call `hook` as soon as the module has run; now, if it has."""
    _stand_first()
    _waiting.setdefault(name, []).append(hook)
    if (module := sys.modules.get(name)) is not None and name not in _running:
        with guard(f"hooking {name}"):
            hook(module)


def before_importing(package: str, hook: Callable[[], None]) -> None:
    """Call `hook` once, before the first module of this package runs; now, if one has."""
    _stand_first()
    _unbegun[package] = hook
    _unready.add(package)
    if sys.modules.get(package) is not None:
        _begin(package)


def _begin(package: str) -> None:
    if hook := _unbegun.pop(package, None):
        with guard(f"hooking {package}"):
            hook()
        _unready.discard(package)


def _stand_first() -> None:
    if _finder not in sys.meta_path:
        sys.meta_path.insert(0, _finder)


def wrap(owner: object, name: str, make: Callable[[Any], Any]) -> None:
    """Replace a function or method with `make(original)`, once. A missing one is a fault, and is counted."""
    with guard(f"hooking {getattr(owner, '__name__', owner)}.{name}"):
        found = vars(owner)[name] if name in vars(owner) else getattr(owner, name)
        binding = type(found) if isinstance(found, staticmethod | classmethod) else None
        original = found.__func__ if binding else found
        if getattr(original, _MARK, None) is not original:
            wrapper = _skipped_by_warnings(make(beneath(owner, name, original) if beneath else original))
            update_wrapper(wrapper, original)
            setattr(wrapper, _MARK, wrapper)  # not just True, which others' `functools.wraps` would copy
            setattr(owner, name, binding(wrapper) if binding else wrapper)


def _skipped_by_warnings(function: Any) -> Any:
    function.__code__ = function.__code__.replace(co_filename=_SKIPPED_FILE)
    return function


def library(distribution: str, module: str) -> str:
    """Such as `langchain-core 1.9.6`."""
    if distribution not in _versions:
        version = getattr(sys.modules.get(module), "__dict__", {}).get("__version__")
        if not isinstance(version, str):
            from importlib import metadata

            try:
                version = metadata.version(distribution)
            except metadata.PackageNotFoundError:
                version = ""
        _versions[distribution] = f"{distribution} {version}".strip()
    return _versions[distribution]


class _Finder:
    def __init__(self) -> None:
        self._finding: set[str] = set()

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        is_hooked = name in _waiting or name.partition(".")[0] in _unready  # a namespace package runs no module itself
        if not is_hooked or name in self._finding:  # other import hooks ask all the finders, us included
            return None
        self._finding.add(name)
        try:
            finders = (finder for finder in list(sys.meta_path) if hasattr(finder, "find_spec"))
            spec = next(filter(None, (finder.find_spec(name, path, target) for finder in finders)), None)
        finally:
            self._finding.discard(name)
        if spec is not None and hasattr(spec.loader, "exec_module"):
            spec.loader = _Loader(spec)  # type: ignore[assignment]
        return spec


_finder = _Finder()


class _Loader:
    def __init__(self, spec: Any) -> None:
        self._spec, self._real = spec, spec.loader

    def __getattr__(self, name: str) -> Any:
        if name == "get_code" and sys._getframe(1).f_globals.get("__name__") == "runpy":  # it runs the code itself
            self._spec.loader = self._real
        return getattr(object.__getattribute__(self, "_real"), name)  # a copy that is still empty has none

    @_skipped_by_warnings
    def exec_module(self, module: ModuleType) -> None:
        name = module.__name__
        if module.__spec__ is not None and module.__spec__.loader is self:  # type: ignore[comparison-overlap]
            module.__loader__ = module.__spec__.loader = self._real
        try:
            _running.add(name)
            _begin(name.partition(".")[0])  # not in `find_spec`, which holds the lock of all imports
            self._real.exec_module(module)
        finally:
            _running.discard(name)
        for hook in list(_waiting.get(name, ())):
            with guard(f"hooking {name}"):
                hook(module)
