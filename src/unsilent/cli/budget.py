"""`unsilent budget`."""

from collections.abc import Iterator
from pathlib import Path

import click
import msgspec
from msgspec.structs import replace

from unsilent.budget import DEFAULT_MARGIN, Budget, Subject, plan, read_subject, read_text, window_of, with_model
from unsilent.cli.arguments import Tokens
from unsilent.cli.output import columns_for_tables, emit, emit_json, format_option
from unsilent.cli.places import config_option
from unsilent.cli.refusals import Refusal
from unsilent.config import ConfigError, load_settings
from unsilent.formats import Input
from unsilent.model import Limit, Message, Request, Settings, ToolSpec, UnreadableInput
from unsilent.report.tables import fitted
from unsilent.store.windows import with_measured_windows
from unsilent.text.jsontext import dumps, parsed
from unsilent.text.phrasing import counted
from unsilent.text.terminal import printable, wrapped
from unsilent.text.tokens import TokenizerUnavailable


@click.command()
@click.argument("file", required=False)
@click.option("--window", type=Tokens(min=1), metavar="TOKENS", help="The context window.")
@click.option("--model", metavar="NAME", help="Look up the window and the tokenizer by this name.")
@click.option("--max-tokens", type=Tokens(min=0), metavar="TOKENS", help="What to reserve for the reply.")
@click.option("--system", metavar="FILE", help="The system prompt, as text.")
@click.option("--tools", metavar="FILE", help="The tool definitions, as JSON.")
@click.option(
    "--margin",
    type=click.IntRange(0, 99),
    default=DEFAULT_MARGIN,
    show_default=True,
    metavar="PERCENT",
    help="How much of the room for input to keep free.",
)
@click.option("--tokenizer", metavar="NAME", help="Count exactly: a name such as o200k_base, or a tokenizer.json.")
@config_option
@format_option
def budget(
    file: str | None,
    window: int | None,
    model: str | None,
    max_tokens: int | None,
    system: str | None,
    tools: str | None,
    margin: int,
    tokenizer: str | None,
    config: Path | None,
    format_: str,
) -> None:
    """Say whether a request fits its window, and how many records do.

    \b
      unsilent budget request.json --window 8192
      unsilent budget records.csv --model gpt-4o --max-tokens 2000

    FILE is a request body, a trace (its largest request is taken), a file of records, or - for standard input.
    Options outrank what the file says. Exit 0 if it fits with the margin, 1 if not.
    """
    try:
        settings = with_measured_windows(load_settings(config), None)
        subject = _subject(file, settings)
        subject = with_model(subject, model) if model else subject
        subject = replace(subject, request=_amended(subject.request, max_tokens, system, tools))
        limit = Limit(window, "--window") if window else window_of(subject, settings)
        if limit is None:
            whose = f" of {printable(subject.request.model)}" if subject.request.model else ""
            raise click.UsageError(f"the window{whose} is not known: give --window, or --model with a hosted model")
        result = plan(subject, limit, settings, margin=margin, tokenizer=tokenizer)
    except (ConfigError, TokenizerUnavailable) as error:
        raise Refusal(error) from None
    if format_ == "json":
        emit_json(msgspec.to_builtins(result))
    else:
        emit("\n".join(_lines(result)))
    raise SystemExit(0 if result.fits else 1)


def _subject(file: str | None, settings: Settings) -> Subject:
    if file is None:
        return Subject(description="", request=Request())
    try:
        return read_subject(file, Input(file, named=True).read(), settings)
    except UnreadableInput as error:
        raise _unreadable(file, error) from None


def _text(path: str) -> str:
    try:
        return read_text(Input(path, named=True).read())
    except UnreadableInput as error:
        raise _unreadable(path, error) from None


def _unreadable(path: str, problem: object) -> Refusal:
    return Refusal(f"{path}: {problem}")


def _amended(request: Request, max_tokens: int | None, system: str | None, tools: str | None) -> Request:
    if max_tokens is not None:
        request = replace(request, output_cap=Limit(max_tokens, "--max-tokens"))
    if system:
        others = (message for message in request.messages if message.role != "system")
        request = replace(request, messages=(Message("system", _text(system)), *others))
    if tools:
        definitions = parsed(_text(tools))
        if definitions is None:
            raise _unreadable(tools, "expected tool definitions as a JSON array or object")
        request = replace(request, tools=(ToolSpec(tools, dumps(definitions)),))
    return request


def _lines(result: Budget) -> Iterator[str]:
    rows = [
        ("window", result.window, result.window_source),
        ("- output reserve", result.output_reserve, result.output_source),
        ("- system prompt", result.system_prompt, ""),
        ("- tool definitions", result.tool_definitions, ""),
        ("= room for input", result.available, ""),
        (f"- {result.margin_percent}% margin", result.margin, ""),
        ("= usable", result.usable, ""),
    ]
    if result.subject:
        rows.append(("input", result.input, f"{result.subject}, by {result.counted_with}"))
    columns = columns_for_tables()
    yield from fitted((), [(label, f"{tokens:,}", remark) for label, tokens, remark in rows], columns, right=[1])
    if result.subject or not result.fits:
        yield from ("", *wrapped(_verdict(result), columns, "  "))
    if records := result.records:
        line = f"{records.fit:,} of {counted(records.total, records.noun)} fit"
        if records.first_left_out is not None:
            line += f"; the first left out is {records.first_left_out}"
            line += f"; all of them take {counted(records.requests, 'request')}" if records.requests else ""
        yield from wrapped(printable(line), columns, "  ")


def _verdict(result: Budget) -> str:
    if result.fits:
        return f"fits, with {counted(result.usable - result.input, 'token')} to spare"
    if result.fits_without_margin:
        return f"does not fit with the margin: {counted(result.input - result.usable, 'token')} over what is usable"
    return f"does not fit: {counted(result.input - result.available, 'token')} over the room for input"
