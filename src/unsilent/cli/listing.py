"""Stored runs as a table, or for programs."""

from collections.abc import Sequence

from msgspec.structs import asdict

from unsilent.cli.naming import short_id
from unsilent.cli.output import columns_for_tables
from unsilent.remote import Runs
from unsilent.report.tables import fitted
from unsilent.store import RunEntry
from unsilent.text.local_time import duration, local_time
from unsilent.text.terminal import clipped, printable

_BOOKKEEPING = ("origin", "marked", "events", "last_seq", "received")
_FIGURES = ("took", "steps", "model calls", "failed", "gaps")
_LEAST_NEEDED_FIRST = ("model calls", "session", "took", "steps", "user", "started")
_TAG_COLUMNS = 20


def run_fields(run: RunEntry) -> dict[str, object]:
    fields = {name: value for name, value in asdict(run).items() if name not in _BOOKKEEPING}
    return fields | {"recorded_by": run.recorded_by}


def run_table(store: Runs, runs: Sequence[RunEntry], *, err: bool = False) -> str:
    """A column that would be empty is left out. On a narrow terminal so are others, and a line says which."""
    rows = [_cells(store, run) for run in runs]
    names = [name for name in rows[0] if any(row[name] for row in rows)]
    table = [[*(row[name] for name in names), run.title] for row, run in zip(rows, runs, strict=True)]
    right, columns = [at for at, name in enumerate(names) if name in _FIGURES], columns_for_tables(err=err)
    return "\n".join(fitted([*names, "about"], table, columns, right=right, clip=True, spare=_LEAST_NEEDED_FIRST))


def _cells(store: Runs, run: RunEntry) -> dict[str, str]:
    return {
        "run": printable(short_id(store, run.id)),
        "started": local_time(run.started)[:16],
        "took": duration(run.ended - run.started) if run.ended > run.started else "",
        "user": clipped(printable(run.user or ""), _TAG_COLUMNS),
        "session": clipped(printable(run.session or ""), _TAG_COLUMNS),
        "steps": f"{run.steps:,}",
        "model calls": f"{run.calls:,}",
        "failed": f"{run.failures:,}" if run.failures else "",
        "gaps": f"{run.lost:,}" if run.lost else "",
        "state": "never ended" if run.open else "",
    }
