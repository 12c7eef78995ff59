"""Rules find themselves: a module under `rules/<family>/` with a `check` function is one.

The file's name is the rule's name and its docstring is the rule's page. `check` takes the run's `Ledger` and yields
findings, whose `id`, `rule` and `family` are filled in later, and `Skipped` for what it could not tell.
"""

import importlib
import inspect
import pkgutil
from collections.abc import Callable, Iterable
from functools import cache

from msgspec import Struct

from unsilent import rules
from unsilent.ledger import Ledger
from unsilent.model import Finding, Skipped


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
    found = {}
    for module_info in pkgutil.walk_packages(rules.__path__, f"{rules.__name__}."):
        family, _, name = module_info.name.removeprefix(f"{rules.__name__}.").partition(".")
        if name and not name.startswith("_"):
            module = importlib.import_module(module_info.name)
            rule = Rule(name.replace("_", "-"), family, inspect.cleandoc(module.__doc__ or ""), module.check)
            found[rule.name] = rule
    return dict(sorted(found.items()))
