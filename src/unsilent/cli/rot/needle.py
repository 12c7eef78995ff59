"""`unsilent rot needle`."""

import sys
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Any, get_args

import click

from unsilent.cli.arguments import token_length
from unsilent.cli.endpoint_options import endpoint_options
from unsilent.cli.places import reading_options, server_to_read
from unsilent.cli.refusals import Refusal
from unsilent.cli.result_options import result_options
from unsilent.cli.selecting import choice_of
from unsilent.cli.stores import reading
from unsilent.experiments.engine import Endpoint, Options
from unsilent.experiments.results import Result
from unsilent.experiments.rot import needles
from unsilent.experiments.rot.needles import plan
from unsilent.experiments.rot.needles.phrasebook import Language
from unsilent.experiments.rot.needles.recorded import Elsewhere
from unsilent.store import StoreError
from unsilent.text.terminal import printable


def _lengths(text: str) -> list[int]:
    parts = _split(text)
    if any(part.startswith("0") and len(part) == 3 and part.isdigit() for part in parts):
        raise ValueError("commas separate the lengths, so write 20000 or 20k, and not 20,000")
    return list(map(token_length, parts))


def _depths(text: str) -> list[float]:
    try:
        return [float(part[:-1]) / 100 if part.endswith("%") else float(part) for part in _split(text)]
    except ValueError:
        raise ValueError(printable(f"expected numbers from 0 to 1 such as 0,0.5,1, not {text!r}")) from None


def _split(text: str) -> list[str]:
    return text.replace(",", " ").replace("，", " ").split()


@click.command()
@click.option("--lengths", type=_lengths, metavar="N,...", help="In tokens: 2k,20k,100k, as far as the window goes.")
@click.option("--depths", type=_depths, metavar="D,...", default="0,0.5,1", show_default=True, help="0 is the start.")
@click.option(
    "--repeats", "--times", type=int, metavar="N", help=f"Trials at each length and depth: {plan.DEFAULT_REPEATS}."
)
@click.option("--search", is_flag=True, help="Double the length from 1k until accuracy falls.")
@click.option("--up-to", type=token_length, metavar="N", help="The longest length: what your agent really sends.")
@click.option("--language", type=click.Choice(get_args(Language)), help="By default that of --facts or --filler.")
@click.option(
    "--facts", type=click.Path(path_type=Path), help="Your own, in JSON Lines or CSV: fact, question, answer."
)
@click.option(
    "--filler", multiple=True, metavar="SOURCE", help="A trace file or folder, a run's id, `last` or `stored`."
)
@click.option("--distractors", type=int, metavar="0|1|4", default=0, help="Near misses with answers of their own.")
@click.option("--stale", is_flag=True, help="State a value first, and correct it later.")
@click.option("--literal", is_flag=True, help="Ask in the fact's own words, for a weak model.")
@click.option(
    "--max-tokens",
    type=int,
    metavar="TOKENS",
    default=plan.DEFAULT_MAX_TOKENS,
    show_default=True,
    help="For each reply.",
)
@click.option("--seed", type=int, metavar="N", help="Write the same trials as an earlier experiment.")
@result_options
@reading_options
@endpoint_options
def needle(
    endpoint: Endpoint | None,
    options: Options,
    show: Callable[[Result], None],
    store: Path | None,
    config: Path | None,
    **choices: Any,
) -> None:
    """Hide a fact in more and more text, and see how long the model still finds it.

    It exits 1 if it finds rot or truncation.

    \b
      unsilent rot needle --base-url http://localhost:11434/v1 --model qwen3
      unsilent rot needle ... --search --up-to 32k --distractors 4 --filler stored
    """
    if endpoint is None or not endpoint.model:
        raise click.UsageError("name the endpoint with --base-url and --model")
    try:
        with ExitStack() as stack:
            if choices["filler"] and server_to_read(store):
                runs = stack.enter_context(reading(choice_of(store, config)))
                choices["filler"] = [Elsewhere(name, runs) for name in choices["filler"]]
            result = needles.needle(endpoint, **choices, **options)
    except (ValueError, StoreError) as error:
        raise Refusal(error) from None
    show(result)
    sys.exit(1 if result.finding in ("rot", "truncation") else 0)
