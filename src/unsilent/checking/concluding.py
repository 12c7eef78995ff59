"""What is added to a report once all of its runs are in."""

from msgspec.structs import replace

from unsilent.chains.patterns import Tally, with_pattern
from unsilent.diagnosis.memory import load_memory, recalled
from unsilent.report import InputProblem, Report


def conclude(report: Report) -> None:
    """Compares failing requests with those of all runs, and looks each failure up among the saved fixes."""
    memory = load_memory()
    report.damaged += [InputProblem(str(memory.path), memory.problem)] * bool(memory.problem)
    tallies: list[Tally] = [tally for run in report.runs for tally in run.tallies]
    known: dict[tuple[str, str | None], str] = {}
    for place, run in enumerate(report.runs):
        chains = tuple(with_pattern(chain, run.tallies, tallies, known) for chain in run.chains)
        report.runs[place] = recalled(replace(run, chains=chains, tallies=()), memory)
