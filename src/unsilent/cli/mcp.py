"""`unsilent mcp`."""

import os
import shutil
import sys
import tempfile
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import click

from unsilent.cli.output import tell
from unsilent.cli.places import reading_options, server_to_read, settings_from
from unsilent.cli.refusals import Refusal
from unsilent.formats.inputs import STANDARD_INPUT
from unsilent.store import StoreError
from unsilent.store.windows import with_measured_windows


@click.command()
@click.argument("traces", nargs=-1, metavar="[TRACE]...")
@click.option("--mask/--no-mask", default=True, show_default=True, help="Hide personal data. Credentials always are.")
@reading_options
def mcp(traces: tuple[str, ...], mask: bool, store: Path | None, config: Path | None) -> None:
    """Let a coding agent read runs and their diagnoses, over MCP on standard input and output.

    It reads the project's store; or each TRACE, which is a file that check reads, a folder or a glob. What is
    recorded later appears too. The coding agent starts it, as after:

    \b
      claude mcp add unsilent -- unsilent mcp
    """
    if STANDARD_INPUT in traces:
        raise click.UsageError("standard input carries the protocol; save the trace to a file, and name that")
    try:
        from unsilent.mcp.serving import serve
    except ImportError as error:
        if (error.name or "").partition(".")[0] != "mcp":
            raise
        advice = "install 'unsilent[mcp]' with pipx, since a framework of yours may need an older one"
        raise Refusal(f"this needs the MCP SDK, version 2 or later: {advice}") from None
    from unsilent.mcp.answering import Answerer
    from unsilent.mcp.files import Files
    from unsilent.mcp.replies import Mask
    from unsilent.mcp.sources import Served, Source, Stored

    settings = settings_from(config)
    with ExitStack() as stack:
        source: Source
        if traces:
            scratch = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="unsilent-")))
            source = Files(traces, scratch, with_measured_windows(settings, store))
        else:
            scratch = None
            try:
                source = Served(server) if (server := server_to_read(store)) else Stored(store, settings)
            except StoreError as error:
                raise Refusal(error) from None
        stack.callback(source.close)
        if sys.stdin.isatty():
            tell("waiting for an MCP client on standard input; `unsilent mcp --help` says how to add it to one")
        serve(Answerer(source, Mask(settings.redact, personal=mask)), partial(_end, scratch))


def _end(scratch: Path | None) -> None:
    """An orderly exit would wait for the thread that reads standard input."""
    if scratch:
        shutil.rmtree(scratch, ignore_errors=True)
    os._exit(0)
