"""`unsilent explain`."""

import difflib
import sys
from itertools import groupby

import click

from unsilent.cli.output import columns_for_tables, emit, emit_json, format_option
from unsilent.config import suggestion
from unsilent.errors import ErrorKind, kind_of_error
from unsilent.report.layout import COLUMNS
from unsilent.rules.registry import all_rules
from unsilent.text.decoding import decode
from unsilent.text.phrasing import head
from unsilent.text.terminal import printable, wrapped

_COLUMNS = 100
_PLACES = {
    "input": "the input",
    "orchestration": "the orchestration: the plan, the history, the code that builds requests",
    "tool": "the tool",
    "external": "the external service, and the network to it",
    "model": "the model request",
    "parse": "the parsing of the reply",
    "output": "the output",
    "runtime": "the runtime: the process, its machine and its network",
}


@click.command(context_settings={"ignore_unknown_options": True})
@click.argument("words", nargs=-1, metavar="[RULE | ERROR TEXT | -]")
@format_option
def explain(words: tuple[str, ...], format_: str) -> None:
    """Say what a rule finds, or where to look for the cause of an error. With neither, list the rules.

    \b
      unsilent explain records-dropped
      unsilent explain "Agent execution terminated due to error"
      python app.py 2>&1 | unsilent explain -
    """
    rules, as_json = all_rules(), format_ == "json"
    if not words:
        summaries = {name: found.summary for name, found in rules.items()}
        _print({"rules": summaries} if as_json else _listing(summaries))
        return
    text = decode(sys.stdin.buffer.read()) if words == ("-",) else " ".join(words)
    # People paste the whole label, `error[records-dropped]`.
    name = text.rpartition("[")[2].rstrip("]:").replace("_", "-").lower()
    if name in rules:
        _print({"rule": name, "page": rules[name].doc} if as_json else f"# {name}\n\n{_fitted(rules[name].doc)}")
    elif kind := kind_of_error(text):
        _print({"error": _fields(kind)} if as_json else _described(kind))
    elif len(text.split()) == 1 and difflib.get_close_matches(name, list(rules)):
        raise click.UsageError(f"unknown rule {text!r}; {suggestion(name, list(rules))}")
    else:
        raise click.UsageError(
            f'"{printable(head(text))}" is no rule, and no error that we know; `unsilent explain` lists the rules, '
            "and `unsilent run -- COMMAND` follows any error back to where it began"
        )


def _print(result: str | dict[str, object]) -> None:
    if isinstance(result, str):
        emit(result)
    else:
        emit_json(result)


def _listing(summaries: dict[str, str]) -> str:
    """In a pipe each rule keeps to one line, for grep."""
    longest = max(map(len, summaries))
    rows = [f"{name:<{longest}}  {summary}" for name, summary in summaries.items()]
    if sys.stdout.isatty() and max(map(len, rows)) > (columns := columns_for_tables()):
        rows = [line for name, text in summaries.items() for line in (name, *wrapped(f"    {text}", columns, "    "))]
    return "\n".join(rows)


def _fitted(page: str) -> str:
    """Its prose is written for 120 columns. Tables, lists and code stay as they are."""
    if (columns := columns_for_tables()) >= COLUMNS:
        return page
    lines = []
    for is_prose, block in groupby(page.split("\n"), lambda line: line[:1] not in "#|- " and line[:3] != "```"):
        written = list(block)
        lines += wrapped(" ".join(written), columns, "") if is_prose else written
    return "\n".join(lines)


def _places(kind: ErrorKind) -> tuple[str, ...]:
    return kind.look or tuple(_PLACES[layer] for layer in kind.layers)


def _fields(kind: ErrorKind) -> dict[str, object]:
    fields = {name: getattr(kind, name) for name in ("name", "means", "layers", "causes", "retry", "next")}
    return {**fields, "look": _places(kind), "other_model": kind.model}


def _described(kind: ErrorKind) -> str:
    first, second = _places(kind)
    rows = [
        ("look first", first),
        ("then", second),
        *(("usual causes" * (number == 0), f"- {cause}") for number, cause in enumerate(kind.causes)),
        ("retry helps", kind.retry),
        ("other model", "may help" if kind.model else "will not help"),
        ("next", kind.next),
    ]
    lines = [f"{kind.name}: {kind.means}", ""]
    for label, text in rows:
        for number, line in enumerate(
            wrapped(text, min(_COLUMNS, columns_for_tables()) - 17, "  " * text.startswith("- "))
        ):
            lines.append(f"  {f'{label}:' if label and not number else '':<15}{line}")
    return "\n".join(lines)
