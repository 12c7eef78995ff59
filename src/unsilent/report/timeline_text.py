"""A run's timeline for a terminal."""

from collections.abc import Iterator, Sequence

from unsilent.model import Finding, Message, Step
from unsilent.report.layout import COLUMNS, folded, one_line
from unsilent.report.text import Paint, plain
from unsilent.report.timeline import ModelCall, Result, Row, Timeline
from unsilent.text.local_time import duration, local_time
from unsilent.text.phrasing import counted
from unsilent.text.terminal import clipped, printable, width, wrapped
from unsilent.threads import reply_of

_MAX_DEPTH = 8
_TRACEBACK_LINES = 30
_FINDING_LINES = 4
_NAME_COLUMNS = 60
_MIN_COLUMNS, _LABEL_COLUMNS = 30, 8
_NARROW_INDENT = "    "
_REMARK_IS_STATUS = ("log", "approval", "exit")
_NO_STATUS = (*_REMARK_IS_STATUS, "exception", "source", "stage", "dropped", "plan")
_Detail = tuple[str, str]


class TimelineText:
    def __init__(self, *, columns: int = COLUMNS, paint: Paint = plain) -> None:
        self._columns, self._paint = columns, paint

    def render(self, timeline: Timeline, findings: Sequence[Finding]) -> str:
        rows = timeline.rows()
        margins = _margins(rows)
        lines = [*self.heading(timeline), ""]
        for row, margin in zip(rows, margins, strict=True):
            margin += "  " * min(row.depth, _MAX_DEPTH)
            indent = self._indent_under(margin)
            lines += self._headline(row, margin)
            room = self._columns - len(indent) - _LABEL_COLUMNS
            for label, text in details_of(row, timeline.step(row)):
                lines.append(f"{indent}{self._paint(f'{label:<7}', 'faint')} {one_line(text, room)}")
            if row.error and row.kind in ("exception", "log"):
                lines += [f"    {line}" for line in _last_lines(row.error.traceback)]
            here = [finding for finding in findings if finding.step == row.number]
            lines += [indent + line for line in marks(here, room + _LABEL_COLUMNS, self._paint)]
        error = timeline.bounds.error
        raised = (row.error.message for row in rows if row.kind == "exception" and row.error)
        return "\n".join(lines + self.ending(timeline, is_shown=bool(error and error.message in raised)))

    def ending(self, timeline: Timeline, *, is_shown: bool) -> list[str]:
        """`is_shown`: the traceback has been printed already."""
        if not (error := timeline.bounds.error):
            return []
        ending = printable(f"the run ended with {error.type}: {error.message}".removesuffix(": "))
        traceback = [] if is_shown else _last_lines(error.traceback)
        return ["", self._paint(clipped(ending, self._columns), "error"), *(f"    {line}" for line in traceback)]

    def render_step(self, timeline: Timeline, step: Step) -> str:
        """Nothing is shortened."""
        row = timeline.row(step)
        lines = [*self.heading(timeline), "", *self._headline(row, _margins([row])[0])]
        facts = [("id", step.id), ("call", step.call_id), ("url", step.endpoint.url)]
        facts += [fact for fact in details_of(row, step) if fact[0] not in ("args", "calls", "says", "error", "logs")]
        lines += [f"  {self._paint(f'{label:<7}', 'faint')} {printable(text)}" for label, text in facts if text]
        for title, text in _sections(step):
            lines += section(title, text, self._paint)
        return "\n".join(lines)

    def heading(self, timeline: Timeline, tally: str = "") -> list[str]:
        run, started, ended = timeline.run, timeline.started, timeline.ended
        bounds = timeline.bounds
        facts = [f"run {run.id}", bounds.name]
        facts += [local_time(started), duration(ended - started)] if started and ended else []
        facts += [counted(len(run.steps), "step"), tally, f"HTTP {bounds.http_status}" if bounds.http_status else ""]
        facts.append("never ended" if bounds.open else bounds.outcome or "")
        for tag in ("user", "session", "request_id", "release"):
            if value := next(filter(None, (getattr(step, tag) for step in run.steps)), None):
                facts.append(f"{tag.replace('_', ' ')} {value}")
        return [
            self._paint(line, "strong")
            for line in wrapped(printable(", ".join(filter(None, facts))), self._columns, "  ")
        ]

    def _indent_under(self, margin: str) -> str:
        """In a narrow terminal, a step's details take the room under its number and its times too."""
        indent = " " * (len(margin) + 2)
        return indent if self._columns - len(indent) - _LABEL_COLUMNS >= _MIN_COLUMNS else _NARROW_INDENT

    def _headline(self, row: Row, margin: str) -> list[str]:
        name, status = printable(row.name), printable(status_in_words(row))
        if self._columns - len(margin) - len(row.kind) - 3 < min(width(name + status), _MIN_COLUMNS):
            return [margin.rstrip(), *self._named(row, _NARROW_INDENT, name, status)]
        return self._named(row, margin, name, status)

    def _named(self, row: Row, margin: str, name: str, status: str) -> list[str]:
        room = self._columns - len(margin) - len(row.kind) - 3
        status = clipped(status, min(_NAME_COLUMNS, max(room // 2, room - width(name))))
        name = clipped(name, min(_NAME_COLUMNS, room - width(status))) if name else ""
        place = printable("  ".join(filter(None, (row.site, row.library))))
        role = "error" if row.status in ("error", "never returned") else "faint" if row.status == "ok" else "warning"
        line = f"{margin}{row.kind}{' ' * bool(name)}{self._paint(name, 'strong') if name else ''}"
        line += f"  {self._paint(status, role)}" if status else ""
        if not place:
            return [line]
        if width(f"{margin}{row.kind} {name}  {status}  {place}") <= self._columns:
            return [f"{line}  {self._paint(place, 'faint')}"]
        indent = _NARROW_INDENT if margin == _NARROW_INDENT else self._indent_under(margin)
        text, *rest = wrapped(place, self._columns - len(indent) - _LABEL_COLUMNS, "")
        more = (indent + " " * _LABEL_COLUMNS + self._paint(part.strip(), "faint") for part in rest)
        return [line, indent + self._paint(f"{'at':<7} {text.rstrip()}", "faint"), *more]


def _margins(rows: Sequence[Row]) -> list[str]:
    """The number, the offset and the latency, each in a column of its own."""
    cells = [
        (
            str(row.number),
            "" if row.offset is None else f"+{duration(row.offset)}",
            "" if row.latency is None or (row.kind in _NO_STATUS and not row.latency) else duration(row.latency),
        )
        for row in rows
    ]
    sizes = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return ["".join(f"{cell:>{size}}  " for cell, size in zip(row, sizes, strict=True) if size) for row in cells]


def status_in_words(row: Row) -> str:
    if row.kind in _REMARK_IS_STATUS and row.remark:
        return row.remark
    if row.status == "error" and row.error:
        return "" if row.kind == "exception" and row.error.type == row.name else row.error.type or row.status
    if row.status == "ok" and row.http_status not in (None, 200):
        return f"HTTP {row.http_status}"
    return "" if row.status == "ok" and row.kind in _NO_STATUS else row.status


def details_of(row: Row, step: Step) -> Iterator[_Detail]:
    if row.model:
        yield from _model_details(row.model, step)
    if row.arguments:
        yield "args", row.arguments
    if row.kind == "log":
        yield "logs", step.output or ""
    elif row.result and row.kind != "span":
        yield "texts" if row.kind == "embedding" else "result", _sizes(row.result, row.total)
    if row.remark and row.kind not in _REMARK_IS_STATUS:
        yield "reason", row.remark
    if row.limits:
        yield "limits", ", ".join(row.limits)
    if row.error and row.error.message not in ("", row.error.type) and not (row.kind == "exit" and row.remark):
        yield "error", row.error.message
    yield from (("gap", gap.reason) for gap in row.gaps)


def _model_details(call: ModelCall, step: Step) -> Iterator[_Detail]:
    if call.messages:
        yield "sent", ", ".join(f"{count} {role}" for role, count in call.messages.items())
    yield from (("with", f"a result of {_sizes(result)}") for result in call.results)
    if step.reply:
        figures = zip((call.tokens.input, call.tokens.output), ("in", "out"), strict=True)
        tokens = ", ".join(f"{count:,} {way}" for count, way in figures if count is not None)
        yield "tokens", f"{tokens or 'not reported'}; finish reason {call.finish_reason or 'not reported'}"
    if (reply := reply_of(step)) and reply.text.strip():
        yield "says", reply.text
    yield from (("calls", f"{asked.name} {asked.arguments}") for asked in call.tool_calls)


def _sizes(result: Result, total: int | None = None) -> str:
    records = (
        [counted(result.records, "record") + (f" of {total:,}" if total else "")] if result.records is not None else []
    )
    return ", ".join([*records, counted(result.chars, "char"), f"#{result.digest}"])


def _sections(step: Step) -> Iterator[tuple[str, str]]:
    if step.request and step.kind == "model":
        if step.request.tools:
            yield "tools offered", ", ".join(tool.name for tool in step.request.tools)
        for number, message in enumerate(step.request.messages):
            yield from _message_sections(f"message {number}, {message.role}", message)
    if step.reply and step.reply.message:
        yield from _message_sections("reply", step.reply.message)
    if step.input:
        yield "arguments" if step.kind == "tool" else "input", step.input
    for noun, documents in (("candidate", step.candidates), ("document", step.documents)):
        for number, document in enumerate(documents, 1):
            yield f"{noun} {number}" + (f", {document.id}" if document.id else ""), document.text
    if step.output is not None and step.kind != "model" and not step.documents:
        yield "message" if step.kind == "log" else "result", step.output
    if step.failure:
        yield "error", step.failure.message
        if step.failure.stack:
            yield "traceback", step.failure.stack


def _message_sections(title: str, message: Message) -> Iterator[tuple[str, str]]:
    title += f", for {message.call_id}" if message.call_id else ""
    if message.reasoning:
        yield f"{title}, reasoning", message.reasoning
    if message.text or message.attachments or not message.tool_calls:
        yield title + f", and {counted(message.attachments, 'attachment')}" * bool(message.attachments), message.text
    for call in message.tool_calls:
        yield f"{title}, calls {call.name}" + (f" as {call.id}" if call.id else ""), call.arguments


def section(title: str, text: str, paint: Paint) -> list[str]:
    return ["", paint(printable(title), "strong"), *(f"  {line}".rstrip() for line in _lines(text))]


def marks(findings: Sequence[Finding], columns: int, paint: Paint, under: str = "") -> Iterator[str]:
    """A loss shows in a later request than the call that it stands `under`, and `check` names that step."""
    for finding in findings:
        place = f" at step {finding.step}" if under and under != str(finding.step) else ""
        lines = folded(f"{finding.severity}[{finding.rule}]{place}: {finding.message}", columns - 2, _FINDING_LINES)
        yield from (paint(("  " if number else "^ ") + line, finding.severity) for number, line in enumerate(lines))


def _lines(text: str) -> list[str]:
    return ["\t".join(map(printable, line.split("\t"))) for line in text.replace("\r\n", "\n").rstrip("\n").split("\n")]


def _last_lines(traceback: str) -> list[str]:
    lines = _lines(traceback) if traceback else []
    hidden = len(lines) - _TRACEBACK_LINES
    return [f"({counted(hidden, 'line')} before these)"] * (hidden > 0) + lines[-_TRACEBACK_LINES:]
