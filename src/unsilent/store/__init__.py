"""Where recordings are kept. `docs/store.md` describes the files and the tables.

The names load on first use: checking a file asks only where the store is, and should not pay for the database.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from unsilent.store.checks import Claim, Lag
    from unsilent.store.counters import Series
    from unsilent.store.entries import RunEntry, Selection
    from unsilent.store.errors import Busy, NoStore, StoreError
    from unsilent.store.location import DEFAULT_PROJECT, Location, locate, store_folder
    from unsilent.store.opening import list_projects
    from unsilent.store.outbox import Alert, Queued
    from unsilent.store.pruning import Pruned
    from unsilent.store.results import BadCursor, Bucket, Cause, Filter, Listed, Page, Problem, RunResult
    from unsilent.store.sheets import SheetEntry, StoredSheet
    from unsilent.store.store import Store, open_store
    from unsilent.store.tokens import Token
    from unsilent.store.writer import Writer

__all__ = [
    "DEFAULT_PROJECT", "Alert", "BadCursor", "Bucket", "Busy", "Cause", "Claim", "Filter", "Lag", "Listed", "Location",
    "NoStore", "Page", "Problem", "Pruned", "Queued", "RunEntry", "RunResult", "Selection", "Series", "SheetEntry",
    "Store", "StoreError", "StoredSheet", "Token", "Writer", "list_projects", "locate", "open_store", "store_folder",
]  # fmt: skip

_NAMES_IN = {
    "checks": "Claim Lag",
    "counters": "Series",
    "entries": "RunEntry Selection",
    "errors": "Busy NoStore StoreError",
    "location": "DEFAULT_PROJECT Location locate store_folder",
    "opening": "list_projects",
    "outbox": "Alert Queued",
    "pruning": "Pruned",
    "results": "BadCursor Bucket Cause Filter Listed Page Problem RunResult",
    "sheets": "SheetEntry StoredSheet",
    "store": "Store open_store",
    "tokens": "Token",
    "writer": "Writer",
}
_HOMES = {name: module for module, names in _NAMES_IN.items() for name in names.split()}

if not TYPE_CHECKING:  # or a type checker would accept a misspelt name

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        value = globals()[name] = getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
        return value
