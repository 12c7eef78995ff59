"""The report for a pull request or a ticket."""

import re
from collections.abc import Iterator

from unsilent.model import Finding
from unsilent.report.result import Result, summary, unknowns
from unsilent.report.text import stage_cells
from unsilent.text.terminal import printable

_MARKUP = re.compile(r"[\\`*_\[\]<>|~&$!#]")
# Hosts turn these into links and notifications however they are escaped. Code is left alone.
_LIVE = re.compile(r"((?:\b[a-z]{2,10}://|\bwww\.|@)[^\s`|\"]*)")


def render_markdown(result: Result) -> str:
    blocks = ["# unsilent report", *map(_text, summary(result))]
    for run in result.runs:
        if run.findings or run.skipped:
            blocks.append(f"## {_text(run.source)}, run {_text(run.id[:12])}")
        for finding in run.findings:
            blocks += _finding(finding)
        if unknown := unknowns(run):
            items = (
                f"- {_text(s.reason)} ({_text(concerns)}){_text(s.help and ': ' + s.help)}" for s, concerns in unknown
            )
            blocks += ["### Cannot tell", "\n".join(items)]
    for title, problems in (("Damaged", result.damaged), ("Unreadable", result.unreadable)):
        if problems:
            blocks += [f"## {title}", "\n".join(f"- {_text(p.source)}: {_text(p.reason)}" for p in problems)]
    return "\n\n".join(blocks) + "\n"


def _finding(finding: Finding) -> Iterator[str]:
    yield f"### {finding.severity} `{finding.rule}`: {_text(finding.message)}"
    if finding.ledger:
        rows = ["| Step | Stage | Records | Characters | Tokens | |", "|--:|---|--:|--:|--:|---|"]
        for stage in finding.ledger:
            figures = ["" if n is None else f"{n:,}" for n in (stage.records, stage.chars, stage.tokens)]
            if stage.label == "model read":  # its words hold the figure
                figures[2] = ""
            remark = _text(stage_cells(stage)[1]) + (" **lost here**" if stage.lost_here else "")
            rows.append(f"| {' | '.join([str(stage.step), _text(stage.label), *figures, remark.strip()])} |")
        yield "\n".join(rows)
    place = f"step {finding.step}" + (f", line {finding.line}" if finding.line else "")
    details = {"Where": place, "Missing": finding.missing, "Cause": finding.cause, "Help": finding.help}
    yield "\n".join(f"- **{label}:** {_text(text)}" for label, text in details.items() if text)


def _text(text: str) -> str:
    """Trace text stays text: no markup, HTML, link or mention."""
    parts = _LIVE.split(printable(text))
    return "".join(f"`{part}`" if number % 2 else _MARKUP.sub(r"\\\g<0>", part) for number, part in enumerate(parts))
