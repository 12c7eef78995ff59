"""A brief, to be pasted into a chat or a ticket."""

import re
from collections.abc import Iterator

from unsilent.report.brief import Brief, KeyCall, Line
from unsilent.report.failures import beside
from unsilent.report.markdown import as_text, chain_items
from unsilent.text.phrasing import counted
from unsilent.text.terminal import printable

_BACKTICKS = re.compile("`+")


def render_brief(brief: Brief, problems: list[str]) -> str:
    finding, verdict = brief.finding, brief.classification
    title = as_text(finding.message) if finding else "it failed" if brief.chain else "no error or warning"
    blocks = [f"## Run {as_text(brief.run[:12])}: {title}"]
    blocks += [f"**Asked:** {as_text(brief.question)}"] * bool(brief.question)
    left_out = f" ({counted(brief.left_out, 'quieter step')} left out)" if brief.left_out else ""
    blocks += [f"**Timeline**{left_out}", "\n".join(map(_line, brief.timeline))] * bool(brief.timeline)
    if brief.key_call:
        blocks += _key_call(brief.key_call, "Key call" if finding else "Most telling call")
    lead = "Where the story departs" if finding and finding.family == "claim" else "What went wrong"
    blocks.append(f"**{lead}:** " * bool(finding) + as_text(brief.departure))
    facts = {"Missing": finding.missing, "Cause": finding.cause} if finding and finding.family != "claim" else {}
    notes = [f"{label}: {as_text(text)}" for label, text in facts.items() if text]
    notes += [
        f"Related: {as_text(related.message)} (step {related.step})" for related in beside(brief.chain, brief.related)
    ]
    notes += [f"Verdict: {verdict.message}; {verdict.help}"] if verdict else []
    notes += [f"Help: {as_text(finding.help)}"] if finding and finding.help and not verdict else []
    if brief.other_findings:
        notes.append(f"`unsilent check` has {brief.other_findings:,} more on this run")
    notes += [f"Not checked: {as_text(reason)}" for reason in (() if finding else brief.unchecked)]
    notes += map(as_text, problems)
    heads = finding and (not brief.chain or brief.chain.finding == finding.id)
    items = [f"- {note}" for note in notes]
    items += chain_items(brief.chain, (finding, *brief.related) if finding and heads else (), brief.fix)
    return "\n\n".join(blocks + ["\n".join(items)] * bool(items)) + "\n"


def _line(line: Line) -> str:
    if line.kind in ("says", "answer"):
        return f"- step {line.step}, {line.kind}: {as_text(line.text)}"
    what = [line.kind] * (line.kind != "call") + [_code(text) for text in (line.name, line.arguments) if text]
    status = line.status if line.status == "ok" else f"**{line.status}**"
    status += f", {line.times:,} times" * (line.times > 1)
    return f"- step {line.step}, {' '.join(what)}: {status}" + (f", {_code(line.text)}" if line.text else "")


def _key_call(call: KeyCall, title: str) -> Iterator[str]:
    yield f"**{title}:** step {call.step}, {_code(call.tool or '?')}" + " (shortened)" * call.shortened
    yield "with no arguments" if call.arguments in ("", "{}") else _fenced(call.arguments)
    if call.result is None:
        yield "Its result is not recorded."
    else:
        yield from ("returned", _fenced(call.result)) if call.result else ["returned nothing."]
    if call.shortfall:
        yield f"That is the model's copy: {call.shortfall}."


def _ticks(text: str, at_least: int) -> str:
    return "`" * max([at_least, *(len(run) + 1 for run in _BACKTICKS.findall(text))])


def _code(text: str) -> str:
    ticks, space = _ticks(text, 1), " " * ("`" in text)
    return f"{ticks}{space}{printable(text)}{space}{ticks}"


def _fenced(text: str) -> str:
    lines = (printable(line.expandtabs(4)) for line in text.replace("\r\n", "\n").split("\n"))
    return "\n".join([f"{_ticks(text, 3)}text", *lines, _ticks(text, 3)])
