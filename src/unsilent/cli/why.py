"""`unsilent why`."""

import sys
from collections.abc import Callable

import click

from unsilent.cli.endpoint_options import endpoint_options
from unsilent.cli.opening import IN_A_FILE, open_runs
from unsilent.cli.output import tell
from unsilent.cli.refusals import Refusal
from unsilent.cli.result_options import result_options
from unsilent.cli.selecting import SELECTING, Choice, selection_options
from unsilent.experiments.engine import Endpoint, Options
from unsilent.experiments.results import Result
from unsilent.experiments.rot.following import running


@click.command(epilog=f"{IN_A_FILE}\n\n{SELECTING}")
@click.argument("name", required=False, metavar="[RUN | FILE]")
@click.option("--fact", required=True, metavar="PHRASE", help="A few words of the fact, as the source has them.")
@click.option(
    "--step", type=click.IntRange(1), metavar="N", help="The model call to look at. By default, the last answer."
)
@click.option("--expect", multiple=True, metavar="TEXT", help="What a right answer says, if not the phrase itself.")
@click.option("--stale", multiple=True, metavar="TEXT", help="What an answer says that goes by the old or wrong value.")
@click.option(
    "--times",
    "--repeats",
    metavar="N",
    type=click.IntRange(1, running.MAX_TIMES),
    default=running.TIMES,
    show_default=True,
    help="How often to ask with each context.",
)
@result_options
@selection_options
@endpoint_options
def why(
    name: str | None,
    fact: str,
    step: int | None,
    expect: tuple[str, ...],
    stale: tuple[str, ...],
    times: int,
    endpoint: Endpoint | None,
    options: Options,
    show: Callable[[Result], None],
    choice: Choice,
) -> None:
    """Follow one fact to the answer: never retrieved, dropped, cut by the server, present but unused, or used.

    \b
      unsilent why last --fact "budget of 500"
      unsilent why trace.json --fact 退款 --base-url URL --model NAME

    With --base-url, that turn is asked again with a focused and with the full context.

    The exit status is 0 if the answer used the fact, 1 if it did not, and 2 if the recording cannot tell.
    """
    opened = open_runs(name, choice)
    for problem in opened.problems:
        tell(f"{problem.source}: {problem.reason}")
    try:
        result = running.why(
            opened.one(), fact, endpoint, step=step, expect=expect, stale=stale, times=times, **options
        )
    except ValueError as error:
        raise Refusal(error) from None
    show(result)
    sys.exit({"used": 0, "unknown": 2}.get(result.fate, 1))
