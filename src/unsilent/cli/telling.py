"""Findings on standard error as runs end, and one summary of them all."""

from msgspec.structs import replace

from unsilent.cli.output import emit, text_report
from unsilent.diagnosis import Diagnosis
from unsilent.diagnosis.nesting import groups_of
from unsilent.report import Report
from unsilent.report.failures import is_alarm

MAX_RUNS_IN_FULL = 3
_ONLY_CALLS = (
    "no tool, search or other source of records was seen, so a cut made before a request is invisible;\n"
    "  if a function fetches data for the prompt, name it: --watch module:function"
)


class Teller:
    def __init__(self, verbose: bool) -> None:
        self._verbose = verbose
        self._text = text_report(verbose, err=True)
        self._runs: dict[str, Diagnosis] = {}
        self._untold = Report()
        """The notes of the first few runs, which are shown at the end if there are no more."""
        self._damaged = Report()

    @property
    def whole(self) -> Report:
        return Report(runs=list(self._runs.values()), damaged=self._damaged.damaged)

    def tell(self, report: Report) -> None:
        """Only errors and warnings interrupt the program's own output."""
        self._keep(report)
        self._show(Report(runs=[_alarms(run) for run in report.runs], damaged=report.damaged))
        if self._verbose or len(self._runs) <= MAX_RUNS_IN_FULL:
            self._untold.runs += [_notes(run) for run in report.runs]

    def finish(self, rest: Report, *, is_kept: bool, saw_sources: bool) -> None:
        self._keep(rest)
        if self._verbose or len(self._runs) <= MAX_RUNS_IN_FULL:
            self._show(self._untold)
            self._show(rest)
        else:
            self._show(Report(runs=[_alarms(run) for run in rest.runs], damaged=rest.damaged))
        if self._runs:
            look = f"unsilent show {next(iter(self._runs))[:8]}" if len(self._runs) == 1 else "unsilent ls"
            is_blind = not saw_sources and not any(
                run.findings or run.chains or run.skipped for run in self._runs.values()
            )
            closing = self._text.closing(self.whole) + f"\n{_ONLY_CALLS}" * is_blind
            emit(f"\n{closing}" + f"\nto see what was recorded: {look}" * is_kept, err=True)

    def _keep(self, report: Report) -> None:
        self._damaged.damaged += report.damaged
        for run in report.runs:
            earlier = self._runs.get(run.id) or replace(run, findings=(), chains=())
            # A service runs for weeks, and only counts are needed from here on.
            counted = (replace(finding, ledger=(), evidence=(), loss=None) for finding in run.findings)
            self._runs[run.id] = replace(
                run, findings=(*earlier.findings, *counted), chains=run.chains or earlier.chains
            )

    def _show(self, report: Report) -> None:
        for block in self._text.blocks(report):
            emit(f"\n{block}", err=True)


def _alarms(run: Diagnosis) -> Diagnosis:
    findings = (f for group in groups_of(run.findings) if is_alarm(run, group) for f in group.findings)
    verdict = run.classification if run.classification and run.classification.finding else None
    return replace(run, findings=tuple(findings), skipped=(), classification=verdict)


def _notes(run: Diagnosis) -> Diagnosis:
    findings = (f for group in groups_of(run.findings) if not is_alarm(run, group) for f in group.findings)
    return replace(run, findings=tuple(findings), chains=())
