"""`--format html` of `show` and `check`."""

import os
import sys
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from pathlib import PurePath

import click

from unsilent.checking.concluding import conclude
from unsilent.cli.opening import Opened
from unsilent.cli.refusals import Refusal
from unsilent.diagnosis import Diagnosis
from unsilent.diagnosis.masking import masked
from unsilent.formats import Input, read_event_log, read_recording
from unsilent.formats.events import FORMAT_NAME, recording_of
from unsilent.model import SEVERITIES, RedactSpec, Settings, UnreadableInput
from unsilent.remote import RemoteStore, digest_key
from unsilent.report import Report
from unsilent.report.result import summary
from unsilent.report.review import Review, reviews
from unsilent.store import RunEntry, Store, StoreError

_NOTES = 20


class _Held(Input, frozen=True):
    data: bytes = b""

    def read(self) -> bytes:
        return self.data


def require_redirection() -> None:
    if sys.stdout.isatty():
        raise click.UsageError("--format html writes a whole page; send it to a file, with `> report.html`")


def rereadable(found: Input) -> Input:
    """The runs of a page are read a second time, which a pipe does not allow."""
    if found.problem or os.path.isfile(found.source):
        return found
    try:
        return _Held(found.source, found.named, data=found.read())
    except UnreadableInput as error:
        return Input(found.source, found.named, str(error))


def of_opened(found: Opened) -> str:
    conclude(report := Report(runs=[review.diagnosis for review in found.runs], damaged=found.problems))
    return _page(report, lambda source: found.runs, found.runs[0].ledger.settings.redact, mask=True)


def of_report(
    report: Report,
    inputs: Sequence[Input],
    stored: Sequence[RunEntry],
    store: Callable[[], Store | RemoteStore],
    settings: Settings,
    mask: bool,
) -> str:
    files, ids = {found.source: found for found in inputs}, {f"run {run.id[:16]}": run.id for run in stored}

    @lru_cache(maxsize=4)
    def reopened(source: str) -> list[Review]:
        try:
            if source in files:
                recording = read_recording(source, data := files[source].read())
                events = read_event_log(data).events if recording.format == FORMAT_NAME else []
                return reviews(recording, settings, events)
            events = store().events(ids[source])
            return reviews(recording_of(source, events, ids[source]), settings, events, digest_key(store()))
        except (UnreadableInput, StoreError) as error:
            raise Refusal(f"{source} could not be read again for the page: {error}") from None

    return _page(report, reopened, settings.redact, mask)


def _page(report: Report, reviews_of: Callable[[str], Sequence[Review]], redact: RedactSpec, mask: bool) -> str:
    # The views are slow to import, and the other formats do not need them.
    from unsilent.page.offline import run_page
    from unsilent.report.views import whole_run

    def reviewed() -> Iterator[Review]:
        for run, nth in sorted(_numbered(report.runs), key=lambda pair: _rank(pair[0])):
            twins = [review for review in reviews_of(run.source) if review.run.id == run.id]
            if nth >= len(twins):
                raise Refusal(f"{run.source} changed while it was checked; check it again, or check a copy")
            if len(twins[nth].run.steps) == run.steps:  # else it has gone on since
                twins[nth].diagnosis = run
            yield twins[nth]

    problems = [("unreadable", found) for found in report.unreadable] + [(one.label, one) for one in report.damaged]
    notes = []
    for label, problem in problems[:_NOTES]:
        name = PurePath(problem.source).name if mask else problem.source
        notes.append(f"{label}: {name}: {problem.reason.replace(problem.source, name)}")
    notes += [f"and {len(problems) - _NOTES:,} more like these"] * (len(problems) > _NOTES)
    return run_page(
        (whole_run(review, mask=mask) for review in reviewed()),
        len(report.runs),
        summary=summary(report),
        notes=masked(notes, redact, personal=mask),
        is_masked=mask,
    )


def _numbered(runs: Sequence[Diagnosis]) -> Iterator[tuple[Diagnosis, int]]:
    """Each with its place among the runs of its file that have its id."""
    seen = Counter[tuple[str, str]]()
    for run in runs:
        yield run, seen[run.source, run.id]
        seen[run.source, run.id] += 1


def _rank(run: Diagnosis) -> int:
    ranks = [SEVERITIES.index(finding.severity) for finding in run.findings] + [0] * bool(run.chains)
    return min(ranks, default=len(SEVERITIES))
