"""`unsilent probe`."""

import sys

import click
import msgspec

from unsilent.cli.endpoint_options import endpoint_options
from unsilent.cli.output import emit
from unsilent.cli.selecting import store_options
from unsilent.experiments import probing
from unsilent.experiments.engine import Endpoint, Options
from unsilent.report.jsonreport import json_document


@click.command()
@store_options
@endpoint_options
@click.option(
    "--up-to",
    type=click.IntRange(probing.MIN_UP_TO, probing.MAX_UP_TO),
    default=probing.DEFAULT_UP_TO,
    show_default=True,
    metavar="TOKENS",
    help="The largest window to look for. The worst-case cost grows with it.",
)
@click.option("--format", "format_", type=click.Choice(["text", "json"]), default="text", show_default=True)
def probe(endpoint: Endpoint | None, options: Options, up_to: int, format_: str, **_: object) -> None:
    """Measure an endpoint's real window, and what it does with a request that does not fit.

    Later checks use the result. It exits 1 if it cannot tell the window.

    \b
      unsilent probe --base-url http://localhost:11434/v1 --model qwen3
    """
    if endpoint is None or not endpoint.model:
        raise click.UsageError("name the endpoint with --base-url and --model")
    result = probing.probe(endpoint, up_to=up_to, **options)
    is_json = format_ == "json"
    emit(json_document(msgspec.to_builtins(result)) if is_json else str(result), as_utf8=is_json)
    sys.exit(0 if result.window else 1)
