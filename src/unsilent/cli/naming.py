"""From what a user typed to stored runs, and from a run to a name that can be typed."""

from collections.abc import Sequence
from contextlib import suppress

from msgspec.structs import replace

from unsilent.cli.output import tell
from unsilent.cli.refusals import NoSuchRun, Refusal
from unsilent.cli.selecting import Choice
from unsilent.cli.stores import HOW_TO_RECORD
from unsilent.remote import Runs
from unsilent.store import RunEntry, Selection, Store, StoreError, list_projects
from unsilent.store.store import MIN_PREFIX
from unsilent.text.local_time import local_time
from unsilent.text.phrasing import counted, head, listed

LAST, LAST_COMMAND = "last", "last-command"
_CANDIDATES_SHOWN = 5
_ID_CHARS = 8


def chosen(store: Runs, names: Sequence[str], conditions: Selection) -> list[RunEntry]:
    """Those of the named runs, or else of all, that meet the conditions. The most recent first."""
    if not names:
        return store.runs(conditions)
    runs = {run.id: run for name in names for run in named(store, name, conditions)}
    return sorted(runs.values(), key=lambda run: (run.ended, run.last_seq), reverse=True)


def named(store: Runs, name: str, conditions: Selection) -> list[RunEntry]:
    if name in (LAST, LAST_COMMAND):
        last = store.runs(replace(conditions, limit=1, inactive_too=False))
        return store.runs(replace(conditions, origin=last[0].origin)) if last and name == LAST_COMMAND else last
    found = store.find(name)
    if not found:
        hint = f"give at least {MIN_PREFIX} characters" if len(name) < MIN_PREFIX else "`unsilent ls` lists them"
        raise NoSuchRun(f"no run in {store.location} has the id {name!r}; {hint}")
    if len(found) > 1:
        more = [f"{len(found) - _CANDIDATES_SHOWN:,} more"] * (len(found) > _CANDIDATES_SHOWN)
        candidates = "; ".join([*(described(store, run) for run in found[:_CANDIDATES_SHOWN]), *more])
        raise Refusal(f"{name!r} could be {counted(len(found), 'run')}: {candidates}")
    return found if store.runs(replace(conditions, id=found[0].id, inactive_too=True)) else []


def one_run(store: Runs, name: str | None, choice: Choice) -> RunEntry:
    """Of several, the most recent."""
    runs = named(store, name, choice.conditions) if name else store.runs(replace(choice.conditions, limit=2))
    if not runs:
        raise Refusal(none_found(store, choice))
    if len(runs) > 1 and (name or choice.has_conditions):
        tell(f"several runs match, and this is the last: {described(store, runs[0])}; `unsilent ls` lists them")
    return runs[0]


def none_found(store: Runs, choice: Choice) -> str:
    others = _other_projects(store)
    if not choice.has_conditions:
        return f"no run in {store.location} has a model call, a tool call or a retrieval; {others or HOW_TO_RECORD}"
    return f"no run in {store.location} matches {choice.conditions_as_typed}" + f"; {others}" * bool(others)


def _other_projects(store: Runs) -> str:
    """A server does not tell of them."""
    if isinstance(store, Store):
        with suppress(StoreError):
            if names := [name for name in list_projects(store.location) if name != store.location.project]:
                return f"to look in another project, give --project: the store also has {listed(names)}"
    return ""


def short_id(store: Runs, run: str) -> str:
    """Enough of it to name no other run."""
    lengths = range(_ID_CHARS, len(run), 4)
    return next((run[:length] for length in lengths if [found.id for found in store.find(run[:length])] == [run]), run)


def described(store: Runs, run: RunEntry) -> str:
    return f"{short_id(store, run.id)} ({local_time(run.started)}, {head(run.title, 40)})"
