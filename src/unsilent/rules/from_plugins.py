"""Rules from other packages. They get the run and its stories, and whatever they do costs no other finding."""

from collections.abc import Iterator
from typing import Any

import msgspec

from unsilent.entry_points import PLUGIN_ERRORS, Plugin, described
from unsilent.ledger import Ledger
from unsilent.model import Finding, Run, Skipped
from unsilent.story import stories_of


class PluginFailure(Skipped, frozen=True, kw_only=True):
    """A check that was not made because its plugin is broken."""


def checked_by(plugin: Plugin, ledger: Ledger) -> Iterator[Finding | Skipped]:
    if ledger.settings.rules.get(plugin.name) == "off" and not ledger.settings.tools:
        return
    problem, stories = plugin.problem, stories_of(ledger)
    try:
        for result in () if problem else plugin.value(ledger.run, tuple(stories)) or ():
            yield _valid(result, ledger.run)
    except _Invalid as error:
        problem = f"gave {error}"
    except PLUGIN_ERRORS as error:
        problem = f"crashed: {described(error)}"
    if problem:
        help = f'update or remove the package, or set {plugin.name} = "off" under `rules` in the configuration'
        yield PluginFailure(reason=f"{plugin.label} {problem}", help=help)


class _Invalid(Exception):
    pass


def _valid(result: object, run: Run) -> Finding | Skipped:
    """Or the report would crash later, where nothing names the plugin."""
    if not isinstance(result, Finding | Skipped):
        raise _Invalid(f"a {type(result).__name__}; expected a Finding or a Skipped")
    kind: Any = Finding if isinstance(result, Finding) else Skipped
    try:
        valid: Finding | Skipped = msgspec.convert(msgspec.to_builtins(result), kind)
    except (msgspec.ValidationError, TypeError) as error:
        raise _Invalid(f"a {kind.__name__} that is not valid: {error}") from None
    steps = valid.steps if isinstance(valid, Skipped) else [valid.step, *(part.step for part in valid.evidence)]
    if unknown := [step for step in steps if not 1 <= step <= len(run.steps)]:
        raise _Invalid(f"a {kind.__name__} at step {unknown[0]}, which the run does not have")
    return valid
