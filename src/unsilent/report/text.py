"""The report for a terminal, laid out like a compiler's."""

import shlex
from collections import Counter
from collections.abc import Callable, Iterator, Sequence

from msgspec.structs import replace

from unsilent.diagnosis import Diagnosis
from unsilent.diagnosis.nesting import Group, groups_of
from unsilent.model import Finding, Stage
from unsilent.model.chains import Chain
from unsilent.report import failures
from unsilent.report.layout import COLUMNS
from unsilent.report.result import Result, groups_in, summary, unknowns
from unsilent.text.patterns import compiled
from unsilent.text.phrasing import counted
from unsilent.text.terminal import padded, printable, width, wrapped

Paint = Callable[[str, str], str]
"""Gives text the look of a role: a severity, `strong` or `faint`."""

_ARROW = "  <- lost here"
_PLAIN_WORD = compiled(r"[\w./-][\w./#:@+=,-]*")
_ROLES = ("system", "user", "assistant", "tool")


def plain(text: str, role: str) -> str:
    return text


class TextReport:
    def __init__(self, *, verbose: bool = False, columns: int = COLUMNS, paint: Paint = plain) -> None:
        self._verbose, self._columns, self._paint = verbose, columns, paint

    def render(self, result: Result) -> str:
        return "\n\n".join([*self.blocks(result), self.closing(result)]) + "\n"

    def blocks(self, result: Result) -> list[str]:
        runs_in = Counter(run.source for run in result.runs)
        blocks = [block for run in result.runs for block in self._run(run, several=runs_in[run.source] > 1)]
        return ["\n".join(block) for block in (*blocks, *self._problems(result))]

    def _problems(self, result: Result) -> list[list[str]]:
        return [
            *(self._headed("warning", p.label, f"{p.source}: {p.reason}") for p in result.damaged),
            *(self._headed("error", "unreadable", f"{p.source}: {p.reason}") for p in result.unreadable),
        ]

    def closing(self, result: Result) -> str:
        closing = [line for text in summary(result) for line in wrapped(printable(text), self._columns, "  ")]
        if rule := self._first_alarm(result):
            closing += self._hint(f"for more on a rule: unsilent explain {rule}")
        return "\n".join(closing)

    def _first_alarm(self, result: Result) -> str:
        return next((group.main.rule for group in groups_in(result) if group.severity != "note"), "")

    def _hint(self, text: str) -> list[str]:
        return [self._paint(line, "faint") for line in wrapped(text, self._columns, "  ")]

    def _run(self, run: Diagnosis, several: bool) -> Iterator[list[str]]:
        brief = []
        yield from (self.failure(run, chain, several) for chain in failures.lone_chains(run))
        for group in groups_of(run.findings):
            if failures.is_alarm(run, group) or self._verbose:
                yield self.group(run, group, several)
            else:
                brief += self._in_brief(group.main)
                brief += [line for finding in group.related for line in self._field("related", headline(finding))]
        if (verdict := run.classification) and verdict.finding is None:
            brief += self._headed("note", "verdict", f"{verdict.message}: {verdict.reason} (step {verdict.step})")
            brief += self._field("help", verdict.help)
        for skipped, concerns in unknowns(run):
            brief += self._headed("note", "cannot tell", f"{skipped.reason} ({concerns})")
            brief += self._field("help", skipped.help)
        if brief:
            yield [self._paint(printable(f"{run.source}{_tags(run, several)}"), "strong"), *brief]

    def _in_brief(self, note: Finding) -> list[str]:
        return self._headed("note", f"note[{note.rule}]", f"{note.message} (step {note.step})")

    def group(self, run: Diagnosis, group: Group, several: bool = False) -> list[str]:
        """A main finding in full, and under it those that tell the same story."""
        # A stored run may know a line of the file that it came from, but `source` is not that file.
        main = replace(group.main, line=None) if run.format == "unsilent" else group.main
        lines = self.finding(replace(main, help=_naming(run, several, main.help)), run.source, _tags(run, several))
        chain = failures.chain_of(run, group)
        for finding in group.related if self._verbose else failures.beside(chain, group.related):
            lines += self._field("related", headline(finding))
            if self._verbose:
                inner = TextReport(verbose=self._verbose, columns=self._columns - 11, paint=self._paint)
                lines += [" " * 11 + line for line in inner._details(finding)]
        if (verdict := run.classification) and verdict.finding == main.id:
            lines += self._field("verdict", f"{verdict.message}; {verdict.help}")
        return lines + self._chain(run, chain, group.findings, several)

    def failure(self, run: Diagnosis, chain: Chain, several: bool = False) -> list[str]:
        """A chain that no finding tells."""
        symptom = chain.links[-1]
        place = f"{run.source}{_tags(run, several)}, step {symptom.step}"
        lines = [
            *self._headed("error", "failure", symptom.message),
            f"  {self._paint('-->', 'faint')} {printable(place)}",
        ]
        return lines + self._chain(run, chain, (), several)

    def _chain(self, run: Diagnosis, chain: Chain | None, findings: Sequence[Finding], several: bool) -> list[str]:
        main = findings[0] if findings else None
        links = failures.link_lines(chain, findings) if chain else []
        lines = [""] * bool(links)
        for number, link in enumerate(links, 1):
            first, *rest = wrapped(printable(f"{number}. {link}"), self._columns - 11, "   ")
            opening = f"  {self._paint('chain:', 'strong')}   " if number == 1 else " " * 11
            lines += [opening + first, *(" " * 11 + line for line in rest)]
        fields = failures.advice_fields(chain, main) if chain else []
        fields += failures.fix_fields(failures.fix_of(run, chain, main))
        return lines + [line for label, text in fields for line in self._field(label, _naming(run, several, text))]

    def finding(self, finding: Finding, source: str, run: str = "") -> list[str]:
        place = source + (f":{finding.line}" if finding.line else "") + f"{run}, step {finding.step}"
        lines = self._headed(finding.severity, f"{finding.severity}[{finding.rule}]", finding.message)
        lines.append(f"  {self._paint('-->', 'faint')} {printable(place)}")
        if finding.ledger:
            lines += ["", *self._ledger(finding.ledger, finding.severity)]
        details = self._details(finding)
        return lines + ([""] if details else []) + details

    def _details(self, finding: Finding) -> list[str]:
        details = [*self._field("missing", finding.missing), *self._field("cause", finding.cause)]
        for evidence in finding.evidence if self._verbose else ():
            details += self._field("seen", f"step {evidence.step}, {evidence.path}: {evidence.excerpt}")
        return details + self._field("help", finding.help)

    def _headed(self, role: str, label: str, text: str) -> list[str]:
        first, *rest = wrapped(f"{label}: {printable(text)}", self._columns, "  ")
        return [self._paint(label, role) + first.removeprefix(label), *rest]

    def _field(self, label: str, text: str) -> list[str]:
        lines = wrapped(printable(text), self._columns - 11, "") if text else []
        opening = f"  {self._paint(f'{label}:', 'strong')}{' ' * (8 - len(label))}" if label else " " * 11
        return [(opening if number == 0 else " " * 11) + line for number, line in enumerate(lines)]

    def _ledger(self, stages: Sequence[Stage], severity: str) -> Iterator[str]:
        rows = [stage_cells(stage) for stage in stages]
        labels = [printable(stage.label) for stage in stages]
        widths = [max(map(len, column)) for column in zip(*(figures for figures, _ in rows), strict=True)]
        digits = max(len(str(stage.step)) for stage in stages)
        columns = max(map(width, labels))
        fits = len("  step   ") + digits + columns + sum(widths) + 6 + len(_ARROW) <= self._columns
        for stage, label, (figures, remark) in zip(stages, labels, rows, strict=True):
            arrow = self._paint(_ARROW, severity) if stage.lost_here else ""
            opening = f"  step {stage.step:<{digits}}  "
            if fits:
                cells = [cell.rjust(size) for cell, size in zip(figures, widths, strict=True) if size and any(figures)]
                row = opening + "  ".join([padded(label, columns), *cells])
                if (
                    width(whole := f"{row}  {printable(remark)}".rstrip()) + stage.lost_here * len(_ARROW)
                    <= self._columns
                ):
                    yield whole + arrow
                    continue
                yield row.rstrip() + arrow
            else:  # a narrow terminal: the figures go under their label
                if stage.lost_here and width(opening + label + _ARROW) > self._columns:
                    yield from (opening + label, " " * len(opening) + arrow)
                else:
                    yield opening + label + arrow
                remark = " ".join(filter(None, [", ".join(filter(None, figures)), remark]))
            indent = " " * (len(opening) + 2)
            yield from (indent + line for line in wrapped(printable(remark), self._columns - len(indent), "") if line)


def headline(finding: Finding) -> str:
    return f"{finding.severity}[{finding.rule}] at step {finding.step}: {finding.message}"


def run_name(run: Diagnosis, several: bool) -> str:
    """As `show`, `brief` and `diff` take it. `several`: its file holds other runs."""
    if run.source == f"run {run.id[:16]}":
        return run.id if run.id.strip("0123456789abcdef") else run.id[:16]  # only random ids are sure to start apart
    return f"{run.source}#{run.id}" if several else run.source


def _naming(run: Diagnosis, several: bool, advice: str) -> str:
    """Without its run, the command would show the last stored one."""
    return advice.replace("`unsilent show --step", f"`{command('show', run_name(run, several))} --step")


def command(*words: str) -> str:
    """To be copied. A shell takes `#` for a comment only at the start of a word."""
    return " ".join(["unsilent", *(word if _PLAIN_WORD.fullmatch(word) else shlex.quote(word) for word in words)])


def _tags(run: Diagnosis, several: bool) -> str:
    user = f", user {run.user}" if run.user and run.format == "unsilent" else ""
    return (f", run {run.id[:12]}" if several else "") + user


def stage_cells(stage: Stage) -> tuple[list[str], str]:
    """The figures of a row, and the words after them."""
    if stage.label in ("model read", "answer"):
        records = f"{counted(stage.records, 'record')}: " if stage.records is not None else ""
        return ["", "", ""], records + stage.text
    figures = ((stage.records, "record"), (stage.chars, "char"), (stage.tokens, "token"))
    roles = ", ".join(f"{stage.messages[role]} {role}" for role in _ROLES if stage.messages and role in stage.messages)
    remark = "; ".join(filter(None, [roles and f"({roles})", stage.text]))
    return ["" if number is None else counted(number, noun) for number, noun in figures], remark
