"""`unsilent check`."""

import sys
from contextlib import nullcontext
from pathlib import Path
from typing import get_args

import click

from unsilent.checking import add_input
from unsilent.cli.crashes import CRASH, report_crash
from unsilent.cli.output import emit, text_report
from unsilent.config import ConfigError, load_settings
from unsilent.formats import find_inputs
from unsilent.report import Format, InputProblem, Report, Threshold
from unsilent.text.terminal import printable
from unsilent.text.tokens import TokenizerUnavailable

FINDINGS, BAD_INPUT = 1, 2
_MANY_INPUTS = 20


@click.command()
@click.argument("traces", nargs=-1, metavar="TRACE...")
@click.option("--format", "format_", type=click.Choice(get_args(Format)), default="text", show_default=True)
@click.option(
    "--fail-on",
    type=click.Choice(get_args(Threshold)),
    default="error",
    show_default=True,
    help="The least severe finding that makes the exit status 1.",
)
@click.option("--config", type=click.Path(path_type=Path), help="Use this file, not the project's configuration.")
@click.option("-v", "--verbose", is_flag=True, help="Show notes in full, and the evidence for each finding.")
def check(traces: tuple[str, ...], format_: Format, fail_on: Threshold, config: Path | None, verbose: bool) -> None:
    """Say which records were lost, where, and why.

    A TRACE is a wire log or an OTLP/JSON file (gzipped or not), a folder, a glob, or - for standard input.

    \b
    Exit status:
      0  nothing at the threshold
      1  findings
      2  bad usage, an unreadable input, or no runs
      3  a bug in unsilent
    """
    if not traces:
        raise click.UsageError("name a trace to check, or - for standard input; `unsilent demo` shows an example")
    report, crashed = Report(), False
    try:
        settings = load_settings(config)
        inputs = list(find_inputs(traces))
        quiet = len(inputs) < _MANY_INPUTS or not sys.stderr.isatty()
        with nullcontext(inputs) if quiet else click.progressbar(inputs, label="checking", file=sys.stderr) as pending:
            for found in pending:
                try:
                    add_input(report, found, settings)
                except TokenizerUnavailable:
                    raise
                except Exception as error:  # one input's crash must not cost the others their report
                    crashed = True
                    report_crash(error)
                    report.unreadable.append(InputProblem(found.source, f"unsilent crashed on it: {error!r}"))
    except (ConfigError, TokenizerUnavailable) as error:
        raise click.UsageError(printable(str(error))) from None
    if format_ == "text":
        emit(text_report(verbose).render(report))
    else:
        emit(report.render(format_, fail_on=fail_on), as_utf8=True)
    if crashed:
        sys.exit(CRASH)
    sys.exit(BAD_INPUT if report.unreadable or not report.runs else FINDINGS * report.failed(fail_on))
