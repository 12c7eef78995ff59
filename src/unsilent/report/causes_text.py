"""The report on many runs, for a terminal: each cause once, the most frequent first."""

from collections import Counter
from collections.abc import Iterator, Sequence

from unsilent.model import Skipped
from unsilent.report.causes import Cause, Occurrence, causes_of
from unsilent.report.failures import chain_of
from unsilent.report.result import Result, unknowns
from unsilent.report.text import TextReport, command, run_name
from unsilent.text.phrasing import counted
from unsilent.text.terminal import printable

_PLACES_SHOWN = 3


class CausesReport(TextReport):
    def blocks(self, result: Result) -> list[str]:
        causes = causes_of(result.runs)
        runs_in = Counter(run.source for run in result.runs)
        in_full = [pair for pair in causes if pair[0].severity != "note" or self._verbose]
        blocks = [
            self._cause(f"cause {number} of {len(in_full)}", *pair, runs_in) for number, pair in enumerate(in_full, 1)
        ]
        blocks += self._other_failures(result, [occurrences[0] for _, occurrences in in_full], runs_in)
        notes = [line for pair in causes[len(in_full) :] for line in self._note(*pair, runs_in)]
        blocks += filter(None, [notes, list(self._unknowns(result))])
        return ["\n".join(block) for block in (*blocks, *self._problems(result))]

    def _other_failures(self, result: Result, examples: list[Occurrence], runs_in: Counter[str]) -> Iterator[list[str]]:
        """One rule may head chains with different roots, and a chain may have no finding."""
        told = {chain.signature for example in examples if (chain := chain_of(*example))}
        counts = Counter(signature for run in result.runs for signature in {chain.signature for chain in run.chains})
        for run in result.runs:
            for chain in run.chains:
                if chain.signature not in told:
                    told.add(chain.signature)
                    title = f"== a failure in {counts[chain.signature]:,} of {counted(len(result.runs), 'run')} "
                    failure = self.failure(run, chain, runs_in[run.source] > 1)
                    yield [self._paint(title.ljust(self._columns, "="), "strong"), *failure]

    def closing(self, result: Result) -> str:
        hint = self._hint("for every finding, run by run: add --no-group") if result.findings else []
        return "\n".join([super().closing(result), *hint])

    def _first_alarm(self, result: Result) -> str:
        return next((cause.rule for cause, _ in causes_of(result.runs) if cause.severity != "note"), "")

    def _cause(self, title: str, cause: Cause, occurrences: Sequence[Occurrence], runs_in: Counter[str]) -> list[str]:
        (run, group), *others = occurrences
        title = f"== {title}, in {cause.runs:,} of {counted(runs_in.total(), 'run')} "
        several = runs_in[run.source] > 1
        lines = [self._paint(title.ljust(self._columns, "="), "strong"), *self.group(run, group, several)]
        lines += self._field("open", command("show", run_name(run, several), "--read"))
        places = [_place(other, runs_in) for other in others[:_PLACES_SHOWN]]
        places += [f"and {len(others) - _PLACES_SHOWN:,} more"] * (len(others) > _PLACES_SHOWN)
        for number, place in enumerate(places):
            lines += self._field("" if number else "also in", place)
        return lines

    def _note(self, cause: Cause, occurrences: Sequence[Occurrence], runs_in: Counter[str]) -> list[str]:
        lead = f"in {counted(cause.runs, 'run')}" + (", such as" if cause.runs > 1 else "")
        return [
            *self._headed("note", f"note[{cause.rule}]", f"{lead}: {cause.message}"),
            self._paint(f"  --> {printable(_place(occurrences[0], runs_in))}", "faint"),
        ]

    def _unknowns(self, result: Result) -> Iterator[str]:
        reasons: dict[str, list[Skipped]] = {}
        for run in result.runs:
            for skipped, _ in unknowns(run):
                reasons.setdefault(skipped.reason, []).append(skipped)
        for reason, each in sorted(reasons.items(), key=lambda item: -len(item[1])):
            yield from self._headed("note", "cannot tell", f"in {counted(len(each), 'run')}: {reason}")
            yield from self._field("help", each[0].help)


def _place(occurrence: Occurrence, runs_in: Counter[str]) -> str:
    run, group = occurrence
    return f"{run_name(run, runs_in[run.source] > 1)}, step {group.main.step}"
