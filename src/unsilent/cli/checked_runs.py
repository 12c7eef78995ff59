"""The stored runs that `unsilent check` takes."""

import re
from contextlib import ExitStack
from functools import cached_property

import click
from msgspec.structs import replace

from unsilent.checking.jobs import stored_job
from unsilent.checking.workers import Job
from unsilent.cli.naming import LAST, LAST_COMMAND, described, named, none_found
from unsilent.cli.output import tell
from unsilent.cli.refusals import NoSuchRun, Refusal
from unsilent.cli.selecting import Choice
from unsilent.cli.stores import reading
from unsilent.remote import RemoteStore
from unsilent.report import InputProblem, Report
from unsilent.store import RunEntry, Selection, Store, StoreError
from unsilent.text.phrasing import counted

_LIKE_AN_ID = re.compile(r"[0-9a-f-]+")


class CheckedRuns:
    def __init__(self, choice: Choice, cleanup: ExitStack) -> None:
        self._choice, self._cleanup = choice, cleanup
        self._runs: dict[str, RunEntry] = {}

    @cached_property
    def store(self) -> Store | RemoteStore:
        return self._cleanup.enter_context(reading(self._choice))

    def jobs(self) -> list[Job]:
        return [stored_job(self.store, run, self._choice.settings) for run in self._runs.values()]

    def add_named(self, name: str, report: Report) -> bool:
        """False for what was probably meant as a file, and is left for the search for files to explain."""
        try:
            if not (found := named(self.store, name, self._choice.conditions)):
                raise Refusal(none_found(self.store, self._choice))
            self._runs |= {run.id: run for run in reversed(found)}
        except (Refusal, StoreError) as error:
            reason = error.message if isinstance(error, Refusal) else str(error)
            if isinstance(error, NoSuchRun) and name not in (LAST, LAST_COMMAND):
                if not _LIKE_AN_ID.fullmatch(name):
                    return False
                reason = f"no such file or folder, and {reason}"
            report.unreadable.append(InputProblem(name, reason))
        return True

    def add_selected(self, everything: bool) -> None:
        is_last = not everything and not self._choice.has_conditions
        try:
            runs = self.store.runs(replace(self._choice.conditions, limit=1 if is_last else None))
        except NoSuchRun as error:
            raise click.UsageError(f"name a trace to check, or - for standard input: {error.message}") from None
        if not runs:
            tell(none_found(self.store, self._choice))
        elif is_last:
            tell(f"the last run is {described(self.store, runs[0])}")
            if (together := len(self.store.runs(Selection(origin=runs[0].origin)))) > 1:
                recorded = f"{counted(together, 'run')} came from {runs[0].recorded_by}"
                tell(f"{recorded}; to check them all: unsilent check {LAST_COMMAND}")
        self._runs |= {run.id: run for run in reversed(runs)}
