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
_waiting: dict[str, list[Callable[[ModuleType], None]]] = {}
_versions: dict[str, str] = {}
beneath: Callable[[object, str, Any], Any] | None = None
"""In a replay, it gives what a hook calls in place of the original."""


def when_imported(name: str, hook: Callable[[ModuleType], None]) -> None:
    """Call `hook` as soon as the module has run; now, if it has."""
    if not any(isinstance(finder, _Finder) for finder in sys.meta_path):
        sys.meta_path.insert(0, _Finder())
    _waiting.setdefault(name, []).append(hook)
    if (module := sys.modules.get(name)) is not None:
        with guard(f"hooking {name}"):
            hook(module)


def wrap(owner: object, name: str, make: Callable[[Any], Any]) -> None:
    """Replace a function or method with `make(original)`, once. A missing one is a fault, and is counted."""
    with guard(f"hooking {getattr(owner, '__name__', owner)}.{name}"):
        found = vars(owner)[name] if name in vars(owner) else getattr(owner, name)
        binding = type(found) if isinstance(found, staticmethod | classmethod) else None
        original = found.__func__ if binding else found
        if getattr(original, _MARK, None) is not original:
            wrapper = update_wrapper(make(beneath(owner, name, original) if beneath else original), original)
            setattr(wrapper, _MARK, wrapper)  # not just True, which others' `functools.wraps` would copy
            setattr(owner, name, binding(wrapper) if binding else wrapper)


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
        if name not in _waiting or name in self._finding:  # other import hooks ask all the finders, us included
            return None
        self._finding.add(name)
        try:
            finders = (finder for finder in list(sys.meta_path) if hasattr(finder, "find_spec"))
            spec = next(filter(None, (finder.find_spec(name, path, target) for finder in finders)), None)
        finally:
            self._finding.discard(name)
        if spec is not None and hasattr(spec.loader, "exec_module"):
            spec.loader = _Loader(spec.loader)  # type: ignore[assignment]
        return spec


class _Loader:
    def __init__(self, real: Any) -> None:
        self._real = real

    def __getattr__(self, name: str) -> Any:
        return getattr(self._real, name)

    def exec_module(self, module: ModuleType) -> None:
        name = module.__name__
        if module.__spec__ is not None and module.__spec__.loader is self:  # type: ignore[comparison-overlap]
            module.__loader__ = module.__spec__.loader = self._real
        self._real.exec_module(module)
        for hook in list(_waiting.get(name, ())):
            with guard(f"hooking {name}"):
                hook(module)
