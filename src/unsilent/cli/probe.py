"""`unsilent probe`."""

import sys
from collections.abc import Callable

import click

from unsilent.cli.arguments import Tokens
from unsilent.cli.endpoint_options import endpoint_options
from unsilent.cli.places import store_options
from unsilent.cli.result_options import result_options
from unsilent.experiments import probing
from unsilent.experiments.engine import Endpoint, Options
from unsilent.experiments.results import Result


@click.command()
@store_options
@endpoint_options
@click.option(
    "--up-to",
    type=Tokens(probing.MIN_UP_TO, probing.MAX_UP_TO),
    default=probing.DEFAULT_UP_TO,
    show_default=True,
    metavar="TOKENS",
    help="The largest window to look for. The worst-case cost grows with it.",
)
@result_options
def probe(endpoint: Endpoint | None, options: Options, up_to: int, show: Callable[[Result], None], **_: object) -> None:
    """Measure an endpoint's real window, and what it does with a request that does not fit.

    Later checks use the result. It exits 1 if it cannot tell the window.

    \b
      unsilent probe --base-url http://localhost:11434/v1 --model qwen3
    """
    if endpoint is None or not endpoint.model:
        raise click.UsageError("name the endpoint with --base-url and --model")
    result = probing.probe(endpoint, up_to=up_to, **options)
    show(result)
    sys.exit(0 if result.window else 1)
