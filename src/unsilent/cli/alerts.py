"""`unsilent alerts`."""

import base64
import os
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import get_args

import click
from msgspec import to_builtins
from msgspec.structs import asdict

from unsilent.cli.naming import short_id
from unsilent.cli.output import columns_for_tables, emit, emit_json, format_option
from unsilent.cli.places import is_server_named, reading_options, settings_from
from unsilent.cli.refusals import NoSuchRun, Refusal
from unsilent.cli.selecting import Choice, choice_of
from unsilent.cli.stores import reading
from unsilent.config import suggestion
from unsilent.model import Settings
from unsilent.monitor.alerts.history import MAX_LISTED, Asked, History, Told, history_of
from unsilent.remote import RemoteStore
from unsilent.report.layout import prose
from unsilent.report.tables import fitted
from unsilent.store import locate
from unsilent.store.outbox import State
from unsilent.text.local_time import local_time
from unsilent.text.phrasing import counted

_WHO_SENDS = "Only a running `unsilent serve` or `unsilent worker` that has the receiver's variables sends alerts."
_NO_RECEIVER = "no receiver is configured; add [alerts.receivers.NAME] to unsilent.toml, with its kind and url_env"


@click.command()
@click.argument("action", required=False, type=click.Choice(["test", "secret"]), metavar="[test | secret]")
@click.argument("names", nargs=-1, metavar="[RECEIVER]...")
@click.option("--state", type=click.Choice(["waiting", "sent", "given-up"]), help="List only these.")
@click.option(
    "-n", "--limit", type=click.IntRange(1, MAX_LISTED), default=10, metavar="N", help="N of each state, not 10."
)
@reading_options
@format_option
def alerts(
    action: str | None,
    names: tuple[str, ...],
    state: str | None,
    limit: int,
    store: Path | None,
    config: Path | None,
    format_: str,
) -> None:
    """List the alerts that were sent, wait or were given up; or send a test.

    \b
      unsilent alerts
      unsilent alerts test           a test message to each receiver, or to the named ones
      unsilent alerts secret         print a new secret for a webhook

    Receivers are set in unsilent.toml, and `unsilent serve` or `unsilent worker` sends to them.
    """
    if action == "test" and is_server_named():
        raise click.UsageError("a test is sent from this shell, with its variables; run it on the server's machine")
    if action == "secret":
        emit("whsec_" + base64.b64encode(os.urandom(32)).decode())
    elif action == "test":
        _test(settings_from(config), names, format_)
    else:
        wanted = next((one for one in get_args(State) if state == one.replace(" ", "-")), None)
        history, runs = _history(choice_of(store, config), Asked(wanted, limit))
        if format_ == "json":
            emit_json(to_builtins(history))
        else:
            emit("\n".join(_lines(history, runs)) if history.receivers else _NO_RECEIVER)


def _test(settings: Settings, names: Sequence[str], format_: str) -> None:
    from unsilent.monitor.alerts.trying import tried

    known = list(settings.alerts.receivers)
    if not known:
        raise Refusal(_NO_RECEIVER)
    if unknown := [name for name in names if name not in known]:
        raise Refusal(f"no receiver has that name; {suggestion(unknown[0], known)}")
    problems = tried(settings.alerts, list(dict.fromkeys(names)) or known)
    if format_ == "json":
        tests = [{"receiver": name, "sent": not problem, "problem": problem} for name, problem in problems.items()]
        emit_json({"tests": tests})
    else:
        emit("\n".join(f"{name}: {f'FAILED: {why}' if why else 'sent'}" for name, why in problems.items()))
    sys.exit(int(any(problems.values())))


def _history(choice: Choice, asked: Asked) -> tuple[History, dict[str, str]]:
    """With the short id of each run. A server goes by its own receivers."""
    try:
        with reading(choice) as store:
            if isinstance(store, RemoteStore):
                history = store.alerts({name: str(value) for name, value in asdict(asked).items() if value}, History)
            else:
                history = history_of(store, choice.settings.alerts, asked)
            return history, {run: short_id(store, run) for run in {one.run for one in history.alerts}}
    except NoSuchRun:
        if choice.folder or locate().url:
            raise
        return history_of(None, choice.settings.alerts, asked), {}


def _lines(history: History, runs: dict[str, str]) -> Iterator[str]:
    heading = ("receiver", "kind", "sent", "waiting", "given up", "held back")
    rows = [
        (one.name, one.kind or "(removed)", *(f"{n:,}" for n in (one.sent, one.waiting, one.given_up, one.held_back)))
        for one in history.receivers
    ]
    yield from fitted(heading, rows, columns := columns_for_tables())
    if history.alerts:
        cells = [
            (local_time(one.queued)[:16], one.receiver, one.state, runs[one.run], one.rule or "?", _remarks(one))
            for one in history.alerts
        ]
        yield from ("", *fitted(("queued", "receiver", "state", "run", "rule", ""), cells, columns))
    if history.left_out:
        yield f"and {history.left_out:,} more; see --limit"
    if any(one.state == "waiting" and not one.tries for one in history.alerts):
        yield from prose(["", _WHO_SENDS], columns)


def _remarks(alert: Told) -> str:
    remarks = [f"tried {counted(alert.tries, 'time')}"] * (alert.tries > (alert.state != "waiting"))
    remarks += [f"stands for {alert.held_back:,} more"] * bool(alert.held_back)
    return "; ".join(filter(None, [*remarks, alert.problem]))
