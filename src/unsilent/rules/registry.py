"""Rules find themselves: a module under `rules/<family>/` with a `check` function is one.

The file's name is the rule's name and its docstring is the rule's page. `check` takes the run's `Ledger` and yields
findings, whose `id`, `rule` and `family` are filled in later, and `Skipped` for what it could not tell.
"""

import importlib
import inspect
import os
from collections.abc import Callable, Iterable
from functools import cache, partial

from msgspec import Struct
from msgspec.structs import replace

from unsilent import rules
from unsilent.entry_points import RULES, plugins_in
from unsilent.ledger import Ledger
from unsilent.model import Finding, Skipped
from unsilent.rules.from_plugins import checked_by


class Rule(Struct, frozen=True):
    name: str
    family: str
    doc: str
    check: Callable[[Ledger], Iterable[Finding | Skipped]]

    @property
    def summary(self) -> str:
        return self.doc.partition("\n")[0]


@cache
def all_rules() -> dict[str, Rule]:
    found = dict(own_rules())
    for plugin in plugins_in(RULES):
        name = plugin.name.replace("_", "-").lower()
        problem = plugin.problem or ("" if callable(plugin.value) else "is not a function")
        while name in found:
            name, problem = f"{name}-plugin", "has the name of another rule"
        page = "" if problem else inspect.getdoc(plugin.value)
        doc = page or f"{plugin.label[0].upper()}{plugin.label[1:]} {problem or 'has no description'}."
        found[name] = Rule(name, "plugin", doc, partial(checked_by, replace(plugin, name=name, problem=problem)))
    return found


@cache
def own_rules() -> dict[str, Rule]:
    found = {}
    [folder] = rules.__path__
    for family in (entry.name for entry in os.scandir(folder) if entry.is_dir() and entry.name[0] not in "_."):
        for file in os.listdir(os.path.join(folder, family)):  # quicker than `pkgutil`
            if file.endswith(".py") and file[0] not in "_.":
                module = importlib.import_module(f"{rules.__name__}.{family}.{file[:-3]}")
                rule = Rule(file[:-3].replace("_", "-"), family, (module.__doc__ or "").strip(), module.check)
                found[rule.name] = rule
    return dict(sorted(found.items()))
