"""`unsilent rot growth`."""

from collections.abc import Callable, Iterator
from typing import Any

import click
from msgspec.structs import replace

from unsilent.cli.naming import chosen, none_found
from unsilent.cli.opening import IN_A_FILE, open_runs
from unsilent.cli.refusals import Refusal
from unsilent.cli.result_options import result_options
from unsilent.cli.selecting import SELECTING, Choice, selection_options
from unsilent.cli.stores import reading
from unsilent.doctor import APIS
from unsilent.experiments.engine import Endpoint, ExperimentError
from unsilent.experiments.results import Result
from unsilent.experiments.rot.growing.measuring import measured
from unsilent.experiments.rot.reviewing import Reader
from unsilent.formats import find_inputs
from unsilent.model import UnreadableInput
from unsilent.report.review import Review, reviews
from unsilent.text.terminal import printable
from unsilent.text.tokens import TokenizerUnavailable


@click.command(epilog=f"{IN_A_FILE}\n\n{SELECTING}")
@click.argument("names", nargs=-1, metavar="[RUN | FILE]...")
@click.option("--all", "everything", is_flag=True, help="Every run in the store.")
@click.option("--base-url", metavar="URL", help="Send calls that have no usage to this endpoint, to be counted.")
@click.option("--model", metavar="NAME", help="Count for this model, not the recorded one.")
@click.option("--api", type=click.Choice(APIS), help="By default it follows from the URL, else it is openai.")
@click.option("--key-env", metavar="NAME", help="The variable that holds the endpoint's key.")
@result_options
@selection_options
def growth(
    names: tuple[str, ...],
    everything: bool,
    base_url: str | None,
    model: str | None,
    api: Any,
    key_env: str | None,
    show: Callable[[Result], None],
    choice: Choice,
) -> None:
    """Show how the input grew from call to call, and whether failures gather where it is long.

    \b
      unsilent rot growth last
      unsilent rot growth --since 1w --save growth.html

    Each call's input is split into system prompt, tools, history and tool results. A FILE may be a folder or a glob.
    With no RUN, FILE or selection, the last stored run is shown. Growth alone does not show rot.
    """
    if everything and names:
        raise click.UsageError("give either runs and files, or --all")
    if (model or api or key_env) and not base_url:
        raise click.UsageError("--model, --api and --key-env need --base-url")
    try:
        endpoint = Endpoint(base_url, model or "", api=api, key_env=key_env) if base_url else None
    except ValueError as error:
        raise click.UsageError(printable(str(error))) from None
    reader = Reader(choice.settings, choice.folder)
    try:
        result = measured(_named(names, everything, choice, reader), endpoint, reader.problems)
    except (ExperimentError, UnreadableInput, TokenizerUnavailable) as error:
        raise Refusal(error) from None
    show(result)


def _named(names: tuple[str, ...], everything: bool, choice: Choice, reader: Reader) -> Iterator[Review]:
    stored = []
    for name in dict.fromkeys(names):
        is_found = not next(find_inputs([name])).problem
        if is_found and not choice.has_conditions:
            yield from reader.files(name)
        elif is_found or not name.replace("-", "").replace("_", "").isalnum():
            found = open_runs(name, choice)
            reader.problems += (f"{problem.source}: {problem.reason}" for problem in found.problems)
            yield from found.runs
        else:
            stored.append(name)
    if names and not stored:
        return
    is_last = not (names or everything or choice.has_conditions)
    with reading(choice) as store:
        if not (runs := chosen(store, stored, replace(choice.conditions, limit=1 if is_last else None))):
            raise Refusal(none_found(store, choice))
        for run in reversed(runs):
            yield from reviews(store.recording(run.id), choice.settings)
