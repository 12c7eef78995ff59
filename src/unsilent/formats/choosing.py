"""The order in which formats are tried. The first that recognises a file reads it."""

import pkgutil
from collections.abc import Iterator
from functools import cache
from importlib import import_module

from msgspec.structs import replace

from unsilent.entry_points import FORMATS, PLUGIN_ERRORS, Plugin, described, plugins_in
from unsilent.formats import blackbox, otlp, wire
from unsilent.formats.content import Content, Format
from unsilent.model import Step, UnreadableInput

FIRST = (blackbox.FORMAT, otlp.FORMAT, wire.FORMAT)


def built_in() -> Iterator[Format]:
    yield from FIRST
    yield from _others()


def format_of(content: Content) -> tuple[Format | None, list[str]]:
    """Our own files, then each program's, then plugins', then the shapes that all of them are built on.

    With it come the plugins that crashed when they were asked.
    """
    for known in built_in():
        if not known.is_generic and known.recognises(content):
            return known, []
    crashes: list[str] = []
    for plugin in _plugins():
        try:
            if not plugin.problem and plugin.value.recognises(content):
                return _guarded(plugin), crashes
        except PLUGIN_ERRORS as error:
            crashes.append(f"{plugin.label} crashed on it: {described(error)}")
    return next((known for known in _others() if known.is_generic and known.recognises(content)), None), crashes


def unusable_plugins() -> list[str]:
    return [f"{plugin.label} {plugin.problem}" for plugin in _plugins() if plugin.problem]


def _others() -> Iterator[Format]:
    """Each is imported when its turn comes."""
    return filter(None, map(_format_in, _modules()))


@cache
def _modules() -> list[str]:
    return [module.name for module in pkgutil.iter_modules(import_module(__package__).__path__)]


@cache
def _format_in(module: str) -> Format | None:
    known = getattr(import_module(f"{__package__}.{module}"), "FORMAT", None)
    return None if known in FIRST else known


def _plugins() -> Iterator[Plugin]:
    for plugin in plugins_in(FORMATS):
        is_fit = plugin.problem or isinstance(plugin.value, Format)
        yield plugin if is_fit else replace(plugin, problem="is not an unsilent.plugins.Format")


def _guarded(plugin: Plugin) -> Format:
    def read(content: Content) -> tuple[list[Step], list[str]]:
        try:
            steps, problems = plugin.value.read(content)
            steps, problems = list(steps), [str(problem) for problem in problems]
        except UnreadableInput:
            raise
        except PLUGIN_ERRORS as error:
            raise UnreadableInput(f"{plugin.label} crashed on it: {described(error)}") from None
        if not all(isinstance(step, Step) for step in steps):
            raise UnreadableInput(f"{plugin.label} gave something other than steps")
        return steps, problems

    guarded: Format = replace(plugin.value, read=read, events=None)
    return guarded
