"""What a smoke test found."""

from collections import Counter

from unsilent.experiments.results import Result
from unsilent.experiments.smoking.fates import Fate
from unsilent.model.sheets import Part, Prose, Series, Shares, Sheet, Table, Tone
from unsilent.report.layout import COLUMNS, prose
from unsilent.report.text import Paint, plain
from unsilent.text.phrasing import counted, listed

_RANGES_SHOWN = 6
# Who is to blame, what happened, and what to do.
FATES: dict[Fate, tuple[str, str, str]] = {
    "never_sent": ("pipeline", "never sent", "look for a slice, a top-k or a size budget before the request"),
    "shortened": ("pipeline", "sent without its end", "look for a limit on the length of each record"),
    "request_failed": ("server", "in a request that failed", "send less at once, or mend what the error names"),
    "cut_by_server": ("server", "cut by the server", "raise the window or send less; `unsilent explain window-cut`"),
    "not_listed": ("model", "sent, but the model did not list it", "send fewer at once, or try a stronger model"),
    "output_cut": ("output_limit", "list cut by the output limit", "raise the output limit, such as max_tokens"),
    "lost_afterwards": ("pipeline", "listed, but not in the answer", "look at what is done with the model's reply"),
}


class SmokeResult(Result, frozen=True, kw_only=True):
    records: int
    sent: int
    listed: int
    """In the answer."""
    passed: bool
    blamed: tuple[str, ...]
    """Any of `pipeline`, `server`, `model` and `output_limit`."""
    fates: dict[str, Fate]
    """By id, in the records' order."""
    control_records: int
    control_listed: int
    remarks: tuple[str, ...]
    runs: tuple[str, ...]

    def to_text(self, columns: int = COLUMNS, paint: Paint = plain) -> str:
        lines = [self._verdict(), "", *(f"  {name:<9}{text}" for name, text in self._counts())]
        for loss, remedy in self._losses():
            lines += ["", loss, f"  help: {remedy}"]
        lines += [""] + [f"note: {remark}" for remark in self.remarks]
        lines += [f"for the requests: unsilent show {run[:16]}" for run in self.runs[:1]]
        return "\n".join(prose(lines, columns))

    def table(self) -> Table:
        rows = ((number, name, fate) for number, (name, fate) in enumerate(self.fates.items(), 1))
        return Table(header=("record", "id", "fate"), rows=tuple(rows))

    def sheet(self) -> Sheet:
        counts = Counter(self.fates.values())
        series = tuple(Series(FATES[fate][1] if fate in FATES else fate, (count,)) for fate, count in counts.items())
        tones = tuple[Tone, ...]("bad" if fate in FATES else "good" for fate in counts)
        parts: list[Part] = [Shares(title="the records' fates", labels=("records",), series=series, tones=tones)]
        parts.append(Table(rows=self._counts()))
        parts += [part for loss, remedy in self._losses() for part in (Prose(loss), Prose(remedy, "help"))]
        parts += [Prose(remark, "note") for remark in self.remarks]
        tone: Tone = "good" if self.passed else "bad"
        subject = counted(self.records, "record")
        return Sheet(
            kind="smoke", subject=subject, verdict=self._verdict(), tone=tone, parts=tuple(parts), runs=self.runs
        )

    def _verdict(self) -> str:
        verdict = "passed" if self.passed else f"failed, because of {listed([f'the {b}' for b in self.blamed])}"
        return f"smoke test {verdict.replace('_', ' ')}"

    def _counts(self) -> tuple[tuple[str, str], ...]:
        return (
            ("source", counted(self.records, "record")),
            ("request", f"{self.sent:,}"),
            ("answer", f"{self.listed:,}"),
            ("control", f"{self.control_listed} of {self.control_records} listed"),
        )

    def _losses(self) -> list[tuple[str, str]]:
        counts = Counter(self.fates.values())
        return [
            (f"{words}: {counted(counts[fate], 'record')} ({self._places(fate)})", remedy)
            for fate, (_, words, remedy) in FATES.items()
            if counts[fate]
        ]

    def _places(self, wanted: Fate) -> str:
        ranges: list[list[int]] = []
        for number, fate in enumerate(self.fates.values(), 1):
            if fate == wanted and ranges and ranges[-1][1] == number - 1:
                ranges[-1][1] = number
            elif fate == wanted:
                ranges.append([number, number])
        shown = [f"{first}" if first == last else f"{first} to {last}" for first, last in ranges[:_RANGES_SHOWN]]
        return "no. " + listed(shown + ["more"] * (len(ranges) > _RANGES_SHOWN))
