"""`--format html` of `show` and `check`."""

import os
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from pathlib import PurePath

from unsilent.checking.concluding import conclude
from unsilent.cli.checked_runs import CheckedRuns
from unsilent.cli.opening import Opened, reviews_of_file, reviews_of_stored
from unsilent.cli.refusals import Refusal
from unsilent.diagnosis import Diagnosis
from unsilent.diagnosis.masking import masked
from unsilent.formats import Input
from unsilent.model import SEVERITIES, RedactSpec, Settings, UnreadableInput
from unsilent.report import Report
from unsilent.report.result import summary
from unsilent.report.review import Review
from unsilent.store import StoreError

_NOTES = 20


class _Held(Input, frozen=True):
    data: bytes = b""

    def read(self) -> bytes:
        return self.data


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
    return _page(report, lambda run: found.runs, found.runs[0].ledger.settings.redact, mask=True)


def of_report(
    report: Report, inputs: Sequence[Input], stored: CheckedRuns | None, settings: Settings, mask: bool
) -> str:
    files = {found.source: found for found in inputs}

    @lru_cache(maxsize=4)
    def in_file(source: str) -> list[Review]:
        return reviews_of_file(source, files[source].read(), settings)[1]

    def reopened(run: Diagnosis) -> list[Review]:
        try:
            if stored and run.source not in files:
                return reviews_of_stored(stored.store, run.id, settings)[1]
            return in_file(run.source)
        except (UnreadableInput, StoreError) as error:
            raise Refusal(f"{run.source} could not be read again for the page: {error}") from None

    return _page(report, reopened, settings.redact, mask)


def _page(report: Report, reviews_of: Callable[[Diagnosis], Sequence[Review]], redact: RedactSpec, mask: bool) -> str:
    # The views are slow to import, and the other formats do not need them.
    from unsilent.page.offline import run_page
    from unsilent.report.views import whole_run

    def reviewed() -> Iterator[Review]:
        for run, nth in sorted(_numbered(report.runs), key=lambda pair: _rank(pair[0])):
            twins = [review for review in reviews_of(run) if review.run.id == run.id]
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
