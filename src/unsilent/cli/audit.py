"""`unsilent audit`."""

import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from datetime import datetime

import click
from msgspec.structs import asdict, replace

from unsilent.audit import AuditLog, Entry, bring_up_to_date, log_of, verify
from unsilent.audit.entries import UNREADABLE
from unsilent.cli.naming import LAST, LAST_COMMAND, named
from unsilent.cli.output import columns_for_tables, emit, emit_json, tell
from unsilent.cli.places import server_to_read
from unsilent.cli.refusals import NoSuchRun, Refusal, refusing
from unsilent.cli.remote_audit import RemoteLog
from unsilent.cli.selecting import SELECTING, Choice, selection_options
from unsilent.cli.stores import opened
from unsilent.remote import RemoteStore, Runs
from unsilent.report.tables import fitted
from unsilent.store import Selection, Store, StoreError, locate
from unsilent.store.store import MIN_PREFIX
from unsilent.text.folding import fold
from unsilent.text.local_time import local_time
from unsilent.text.phrasing import counted, head
from unsilent.text.spreadsheets import as_csv
from unsilent.text.terminal import clipped, printable, wrapped

_ALLOWED = ("approved", "confirmed", "ordered")
_FIELDS = [name for name in Entry.__struct_fields__ if name != "seen_to"]
_CELL_COLUMNS, _CALL_CHARS = 24, 400


@click.command(epilog=SELECTING)
@click.argument("names", nargs=-1, metavar="[RUN]...")
@selection_options
@click.option("--unapproved", is_flag=True, help="Only calls that may have run with no approval, or against one.")
@click.option("--verify", "verifying", is_flag=True, help="Check that no line of the log was changed or removed.")
@click.option("--format", "format_", type=click.Choice(["text", "json", "csv"]), default="text", show_default=True)
def audit(names: tuple[str, ...], choice: Choice, unapproved: bool, verifying: bool, format_: str) -> None:
    """List high-risk calls and their approvals, those of removed runs too.

    \b
      unsilent audit --since 1w --unapproved
      unsilent audit --user alice --format csv
      unsilent audit --verify
    """
    if verifying and (names or choice.has_conditions or unapproved or format_ == "csv"):
        raise click.UsageError("--verify checks the whole log, and prints text or JSON")
    with refusing(), _log_and_store(choice, verifying) as (log, store):
        if verifying:
            _verify(log, format_)
        calls = _chosen(log, store, names, choice)
    if unapproved:
        calls = [call for call in calls if call.approval not in _ALLOWED and call.result != "not run"]
    if format_ == "json":
        emit_json({"calls": [{name: getattr(call, name) for name in _FIELDS} for call in calls]})
    elif format_ == "csv":
        emit(_csv(calls), as_utf8=True)
    elif calls:
        emit("\n".join([_table(calls), "", *wrapped(_summary(calls), columns_for_tables(), "  ")]))
    else:
        tell(f"no high-risk call {'matches' if names or choice.has_conditions or unapproved else 'is logged'}")


@contextmanager
def _log_and_store(choice: Choice, verifying: bool) -> Iterator[tuple[AuditLog, Store | RemoteStore | None]]:
    """A log in a folder can be read without its store."""
    if server := server_to_read(choice.folder):
        with RemoteStore(server) as remote:
            yield RemoteLog(remote, update=not verifying), remote
        return
    location = locate(choice.folder)
    with ExitStack() as stack:
        log, store = AuditLog(location.folder), None
        try:
            store = stack.enter_context(opened(choice)) if location.url or not verifying else None
        except NoSuchRun as no_store:
            if verifying:
                raise
            if not log.exists():
                tell(no_store.message)
        yield log_of(store) if store else log, store


def _verify(log: AuditLog, format_: str) -> None:
    if log.head() is None and not log.exists():
        raise Refusal(f"there is no audit log yet ({log.place}); `unsilent audit` starts one")
    found = verify(log)
    if format_ == "json":
        emit_json({"intact": not found.problems, **asdict(found)})
    else:
        lines = [*found.problems, *(f"line {place:,} was cut short" for place in found.torn_lines)]
        ending = f"; the last hash is {found.last_hash}" if found.last_hash else ""
        size = "1 entry" if found.entries == 1 else f"{found.entries:,} entries"
        lines.append(f"the log is {'not intact' if found.problems else 'intact'}: {size}{ending}")
        emit("\n".join(map(printable, lines)))
    sys.exit(bool(found.problems))


def _chosen(log: AuditLog, store: Store | RemoteStore | None, names: Sequence[str], choice: Choice) -> list[Entry]:
    """The oldest first. The log is asked and not the store, which may have lost the runs."""
    stored: dict[str, set[str]] = {}
    wanted = choice.conditions
    if store:
        try:
            if isinstance(store, Store):  # a server does it itself
                bring_up_to_date(store, choice.settings)
        except StoreError as error:
            tell(f"the newest calls may be missing: {error}")
        stored = {name: _stored_runs(store, name, wanted) for name in names}
        texts = {name: store.masked(text) for name, text in asdict(wanted).items() if isinstance(text, str)}
        wanted = replace(wanted, **texts)
    calls, _, unread = log.read()
    if unread:
        tell(f"{counted(unread, 'line')} of the log could not be read; `unsilent audit --verify` says more")
    logged = {call.run for call in calls.values()}
    runs = {run for name in names for run in stored.get(name) or _logged_runs(name, logged)}
    found = filter(_matcher(wanted), (call for call in calls.values() if call.run in runs or not names))
    return sorted(found, key=lambda call: call.time)


def _stored_runs(store: Runs, name: str, conditions: Selection) -> set[str]:
    with suppress(NoSuchRun):
        return {run.id for run in named(store, name, conditions if name in (LAST, LAST_COMMAND) else Selection())}
    return set()


def _logged_runs(name: str, logged: set[str]) -> set[str]:
    if name in (LAST, LAST_COMMAND):
        return set()
    runs = logged & {name} or {run for run in logged if run.startswith(name) and len(name) >= MIN_PREFIX}
    if len(runs) > 1:
        raise Refusal(f"{name!r} could be {counted(len(runs), 'run')}; give more of the id")
    if not runs:
        hint = "; a file must be added with `unsilent import` first" if os.path.exists(name) else ""
        raise NoSuchRun(f"no run in the store or in its audit log has the id {name!r}{hint}")
    return runs


def _matcher(wanted: Selection) -> Callable[[Entry], bool]:
    tags = {tag: value for tag in ("user", "session", "request_id", "release") if (value := getattr(wanted, tag))}
    words = fold(wanted.text or "").strip()

    def matches(call: Entry) -> bool:
        texts = (call.tool, call.arguments, call.approved_by, call.approval_words, call.result_words)
        return (
            all(getattr(call, tag) == value for tag, value in tags.items())
            and (wanted.since is None or call.time >= wanted.since)
            and (wanted.until is None or call.time < wanted.until)
            and (not wanted.text or any(wanted.text in text or (words and words in fold(text)) for text in texts))
        )

    return matches


def _table(calls: Sequence[Entry]) -> str:
    """A column that would be empty is left out."""
    runs = sorted({call.run for call in calls})
    chars = next(size for size in (8, 16, 32, None) if len({run[:size] for run in runs}) == len(runs))
    rows = [
        {
            "time": local_time(call.time)[:16],
            "run": call.run[:chars],
            "step": str(call.step or ""),
            "user": clipped(printable(call.user or ""), _CELL_COLUMNS),
            "risk": call.risk,
            "approval": clipped(printable(_approval(call)), _CELL_COLUMNS),
            "result": "RAN ANYWAY" if call.violation else call.result,
            "call": head(
                call.result_words if call.risk == UNREADABLE else f"{call.tool} {call.arguments}", _CALL_CHARS
            ),
        }
        for call in calls
    ]
    names = [name for name in rows[0] if any(row[name] for row in rows)]
    return "\n".join(fitted(names, [[row[name] for name in names] for row in rows], columns_for_tables(), clip=True))


def _approval(call: Entry) -> str:
    is_named = call.approved_by and call.approval in ("approved", "denied", "answered")
    return f"{call.approval} by {call.approved_by}" if is_named else call.approval


def _summary(calls: Sequence[Entry]) -> str:
    unseen = sum(call.approval == "none" for call in calls)
    against = sum(call.violation for call in calls)
    parts = [f"{counted(len(calls), 'high-risk call')} in {counted(len({call.run for call in calls}), 'run')}"]
    parts += [f"{unseen:,} with no approval seen"] * bool(unseen)
    return "; ".join(parts + [f"{against:,} ran though denied, or changed after approval"] * bool(against))


def _csv(calls: Sequence[Entry]) -> str:
    rows = (asdict(call) | {"time": _with_zone(call.time), "violation": str(call.violation).lower()} for call in calls)
    return as_csv([_FIELDS, *([row[name] for name in _FIELDS] for row in rows)])


def _with_zone(moment: float) -> str:
    try:
        return datetime.fromtimestamp(moment).astimezone().isoformat(timespec="seconds")
    except (ValueError, OverflowError, OSError):
        return ""
