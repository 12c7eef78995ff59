"""What a smoke test found."""

import html
from collections import Counter

from msgspec import Struct, to_builtins

from unsilent.experiments.smoking.fates import Fate
from unsilent.report.jsonreport import json_document
from unsilent.text.phrasing import counted, listed
from unsilent.text.terminal import printable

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


class SmokeResult(Struct, frozen=True, kw_only=True):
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

    def to_json(self) -> str:
        return json_document(to_builtins(self))

    def __str__(self) -> str:
        verdict = "passed" if self.passed else f"failed, because of {listed([f'the {b}' for b in self.blamed])}"
        lines = [
            f"smoke test {verdict.replace('_', ' ')}",
            "",
            f"  source   {counted(self.records, 'record')}",
            f"  request  {self.sent:,}",
            f"  answer   {self.listed:,}",
            f"  control  {self.control_listed} of {self.control_records} listed",
        ]
        counts = Counter(self.fates.values())
        for fate, (_, words, remedy) in FATES.items():
            if counts[fate]:
                lines += ["", f"{words}: {counted(counts[fate], 'record')} ({self._places(fate)})", f"  help: {remedy}"]
        lines += [""] + [f"note: {remark}" for remark in self.remarks]
        lines += [f"for the requests: unsilent show {run[:16]}" for run in self.runs[:1]]
        return "\n".join(map(printable, lines))

    def _repr_html_(self) -> str:
        return f"<pre>{html.escape(str(self))}</pre>"

    def _places(self, wanted: Fate) -> str:
        ranges: list[list[int]] = []
        for number, fate in enumerate(self.fates.values(), 1):
            if fate == wanted and ranges and ranges[-1][1] == number - 1:
                ranges[-1][1] = number
            elif fate == wanted:
                ranges.append([number, number])
        shown = [f"{first}" if first == last else f"{first} to {last}" for first, last in ranges[:_RANGES_SHOWN]]
        return "no. " + listed(shown + ["more"] * (len(ranges) > _RANGES_SHOWN))
