"""What `rot growth` found, and its sheet."""

from collections import Counter
from collections.abc import Iterator
from pathlib import PurePath

from msgspec.structs import astuple

from unsilent.experiments.results import Result
from unsilent.experiments.rot.growing.gathering import MIN_FAILURES, Band, Gathering
from unsilent.model.sheets import Cell, Curve, Line, Part, Prose, Sheet, Table
from unsilent.report.growth import PART_NAMES, SPLIT_NOTE, CallSize, Growth, ThreadGrowth, growth_figure
from unsilent.text.phrasing import counted, first_few

NOT_ROT = "growth alone does not show rot: a long input is no harm while the model still uses it"
HOW_TO_SHOW = "`unsilent rot compare` and `unsilent rot needle` can show it, and `unsilent why` follows one fact"
_THREADS_DRAWN = 3
_RUNS_LISTED = 10
_ORIGINS = {
    "reported": "reported by the server, cached tokens included",
    "counted": "counted",
    "estimated": "estimated",
    "unknown": "not recorded",
}


class GrowthResult(Result, frozen=True, kw_only=True):
    runs: tuple[Growth, ...]
    gathering: Gathering | None
    """Across runs: whether first failures gather at long inputs. None for one run."""
    counted_at: str = ""
    refusals: tuple[str, ...] = ()
    """The counting endpoint's answer for each call that it would not count."""
    runs_without_calls: int = 0
    unreadable: tuple[str, ...] = ()

    def table(self) -> Table:
        header = ("source", "run", "thread", "step", "model", "tokens", "origin", *PART_NAMES, "cached", "read")
        rows = tuple(
            (run.source, run.run, thread.thread, call.step, call.model, call.tokens, call.origin, *astuple(call.split),
             call.cached, call.read, call.window, " ".join(found.rule for found in call.findings))
            for run, thread in self._threads() for call in thread.calls
        )  # fmt: skip
        return Table(header=(*header, "window", "findings"), rows=rows)

    def sheet(self) -> Sheet:
        threads, is_one = sorted(self._threads(), key=lambda pair: -pair[1].peak.tokens), self.gathering is None
        # A single call, such as a summariser's, has no growth to draw.
        drawn = [pair for pair in threads if is_one and len(pair[1].calls) > 1][:_THREADS_DRAWN] or threads[:1]
        run, longest = drawn[0]
        parts: list[Part] = []
        for _, thread in sorted(drawn, key=lambda pair: pair[1].thread):
            whose = " of the longest run" * (not is_one) + f", thread {thread.thread}" * (len(run.threads) > 1)
            parts.append(growth_figure(thread, f"Input tokens of each model call{whose}"))
        if len(threads) > len(drawn):
            parts.append(_longest(threads))
        parts += _gathering_parts(self.gathering) if self.gathering else ()
        notes = [*self._notes(longest.peak), NOT_ROT]
        sources = {each.source for each in self.runs}
        many = f"{counted(len(self.runs), 'run')}" + (f" in {run.source}" if len(sources) == 1 else "")
        return Sheet(
            kind="rot growth",
            subject=run.source if is_one else many,
            verdict=_across(self.gathering, longest.peak) if self.gathering else _within(longest),
            tone="bad" if any(call.read is not None for call in longest.calls) else "neutral",
            parts=(*parts, *(Prose(note, "note") for note in notes), Prose(HOW_TO_SHOW, "help")),
        )

    def _threads(self) -> Iterator[tuple[Growth, ThreadGrowth]]:
        return ((run, thread) for run in self.runs for thread in run.threads)

    def _notes(self, peak: CallSize) -> Iterator[str]:
        calls = [call for _, thread in self._threads() for call in thread.calls]
        names = _ORIGINS | {"counted": f"counted by {self.counted_at or 'the tokenizer'}"}
        origins = Counter(call.origin for call in calls)
        totals = [f"{count:,} {names[origin]}" for origin, count in origins.items()]
        yield f"totals: {'; '.join(totals)}; {SPLIT_NOTE}"
        if any(call.split.unrecorded for call in calls):
            yield (
                "`not recorded` is what the server counted beyond our estimate of the text: a system prompt, tools or "
                "reasoning that a log lacks, and the estimate's own error"
            )
        if peak.window:
            yield f"the window of {peak.window:,} tokens is from {peak.window_source}"
        else:
            yield "the window is not known: give it under `windows` in the configuration, or run `unsilent probe`"
        if cut := sum(call.read is not None for call in calls):
            yield f"the server cut {counted(cut, 'request')}: that is truncation, not rot; see `unsilent check`"
        if self.refusals:
            yield f"{self.counted_at} would not count {counted(len(self.refusals), 'call')}: {self.refusals[0]}"
        if self.runs_without_calls:
            yield f"left out: {counted(self.runs_without_calls, 'run')} with no model call"
        if self.unreadable:
            yield f"could not be read: {first_few(self.unreadable, 3)}"


def _size(call: CallSize) -> str:
    return f"{'about ' * (call.origin == 'estimated')}{call.tokens:,}"


def _within(thread: ThreadGrowth) -> str:
    first, peak = thread.calls[0], thread.peak
    if peak.origin == "unknown":
        return "the recording has neither the input nor a count of it"
    share = f", {peak.tokens / peak.window:.0%} of the window" if peak.window else ""
    if len(thread.calls) == 1:
        return f"the one call has an input of {_size(peak)} tokens{share}"
    if peak is first:
        return f"the largest input is the first, of {_size(peak)} tokens{share}"
    calls = counted(next(number for number, call in enumerate(thread.calls, 1) if call is peak), "call")
    ending = "" if peak is thread.calls[-1] else f", and ended at {_size(thread.calls[-1])}"
    return f"the input grew from {_size(first)} to {_size(peak)} tokens in {calls}{share}{ending}"


def _across(gathering: Gathering, peak: CallSize) -> str:
    lead = f"inputs reach {_size(peak)} tokens"
    if gathering.verdict == "inconclusive":
        return f"{lead}; whether failures gather at long inputs is inconclusive"
    return f"{lead}, and first failures gather {gathering.verdict}"


def _longest(threads: list[tuple[Growth, ThreadGrowth]]) -> Table:
    rows: list[tuple[Cell, ...]] = []
    for run, thread in threads[:_RUNS_LISTED]:
        peak, name = (
            thread.peak,
            run.source if run.source.startswith("run ") else f"{PurePath(run.source).name}#{run.run[:8]}",
        )
        part = max(zip(astuple(peak.split), PART_NAMES.values(), strict=True))
        share = f"{peak.tokens / peak.window:.0%}" if peak.window else None
        name += f", thread {thread.thread}" * (len(run.threads) > 1)
        rows.append((name, len(thread.calls), peak.tokens, share, f"{part[1]} {part[0] / max(peak.tokens, 1):.0%}"))
    title = f"The longest {len(rows)} of {len(threads):,} threads" if len(rows) < len(threads) else "Threads"
    return Table(title=title, header=("run", "calls", "peak", "of window", "largest part"), rows=tuple(rows))


def _label(band: Band) -> str:
    return f"{band.shortest // 1000}-{band.longest // 1000}K"


def _gathering_parts(gathering: Gathering) -> Iterator[Part]:
    bands = gathering.bands
    if gathering.failures:
        yield Curve(
            title="Calls at which a run first failed, by input tokens",
            across="input tokens",
            labels=tuple(map(_label, bands)),
            lines=(Line("first failures", tuple(band.rate for band in bands)),),
        )
    found = f"{counted(gathering.failures, 'first failure')} in {counted(gathering.calls, 'call')}"
    if gathering.p is None:
        yield Prose(f"{found}; a test for a trend needs {MIN_FAILURES}, at different lengths")
    else:
        p = "p < 0.001" if gathering.p < 0.001 else f"p = {gathering.p:.3f}"
        yield Prose(f"{found}; for a trend with length, {p}")
    yield Prose(
        "a failure is a warning or an error that is the model's own. Losses are left out, since length causes them, "
        "and so are the calls after a failure, since failing makes a run long. "
        "Harder tasks and later turns are longer too, "
        "so a trend is a reason to test, and no proof",
        "note",
    )
