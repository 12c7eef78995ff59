"""Stored runs as a table, or for programs."""

from collections.abc import Sequence

from msgspec.structs import asdict

from unsilent.cli.naming import short_id
from unsilent.cli.output import columns_for_tables
from unsilent.remote import Runs
from unsilent.report.layout import aligned, room_beside
from unsilent.store import RunEntry
from unsilent.text.local_time import duration, local_time
from unsilent.text.terminal import clipped, printable

_BOOKKEEPING = ("origin", "marked", "events", "last_seq", "received")
_FIGURES = ("took", "steps", "model calls", "failed", "gaps")
_LEAST_NEEDED_FIRST = ("model calls", "session", "took", "steps", "user", "started")
_TAG_COLUMNS = 20
_TITLE_COLUMNS = 16


def run_fields(run: RunEntry) -> dict[str, object]:
    fields = {name: value for name, value in asdict(run).items() if name not in _BOOKKEEPING}
    return fields | {"recorded_by": run.recorded_by}


def run_table(store: Runs, runs: Sequence[RunEntry], *, err: bool = False) -> str:
    """A column that would be empty is left out. On a narrow terminal so are others, and a line says which."""
    rows = [_cells(store, run) for run in runs]
    table = {name: [name, *(row[name] for row in rows)] for name in rows[0] if any(row[name] for row in rows)}
    columns = columns_for_tables(err=err)

    def by_rows() -> list[tuple[str, ...]]:
        return list(zip(*table.values(), strict=True))

    dropped = []
    for name in _LEAST_NEEDED_FIRST:
        if name in table and room_beside(by_rows(), columns) < _TITLE_COLUMNS:
            dropped.append(name)
            del table[name]
    room = max(_TITLE_COLUMNS, room_beside(by_rows(), columns))
    table["about"] = ["about", *(clipped(printable(run.title), room) for run in runs)]
    lines = aligned(by_rows(), right=[at for at, name in enumerate(table) if name in _FIGURES])
    return "\n".join(lines + [f"too narrow for: {', '.join(dropped)}"] * bool(dropped))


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
