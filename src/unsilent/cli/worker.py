"""`unsilent worker`."""

import signal
import time
from importlib.resources import files
from pathlib import Path

import click

from unsilent.cli.output import emit, tell
from unsilent.cli.places import config_option, require_store, settings_from
from unsilent.cli.refusals import Refusal
from unsilent.monitor.crew import crew
from unsilent.monitor.plan import Plan
from unsilent.server.notices import Notices
from unsilent.store import DEFAULT_PROJECT, StoreError, locate
from unsilent.store.location import checked_project
from unsilent.text.phrasing import counted

_WAKE_SECONDS = 0.1


@click.command()
@click.option(
    "-j", "--jobs", "--workers", type=click.IntRange(1, 64), default=1, metavar="N", help="Check with N processes."
)
@click.option("--project", metavar="NAME", help="Only this project. By default all, new ones too.")
@click.option("--store", metavar="FOLDER|URL", help="Use this store, not the project's.")
@config_option
@click.option("--prometheus-rules", is_flag=True, help="Only print the alert rules for Prometheus.")
def worker(jobs: int, project: str | None, store: str | None, config: Path | None, prometheus_rules: bool) -> None:
    """Check stored runs as they arrive, until stopped.

    \b
      unsilent worker --jobs 4
      unsilent worker --prometheus-rules > rules.yml

    Any number may share a store. They also deliver alerts, keep the audit log, and apply sampling and retention.
    `unsilent serve` has a worker of its own.
    """
    if prometheus_rules:
        emit(files("unsilent.monitor").joinpath("prometheus_rules.yml").read_text("utf-8"), as_utf8=True)
        return
    require_store(Path(store) if store else None)
    try:
        only = None if project is None else checked_project(project)
        plan = Plan(location=locate(store, only or DEFAULT_PROJECT), settings=settings_from(config), only_project=only)
    except StoreError as error:
        raise Refusal(error) from None
    notices, signals = Notices(), list[int]()  # a handler that set an event could wait for this thread's own lock
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda received, _: signals.append(received))
    with crew(plan, jobs, notices.add):
        tell(f"checking the runs of {plan.location}, with {counted(jobs, 'worker')}")
        while not signals:
            time.sleep(_WAKE_SECONDS)
    notices.show_totals()
