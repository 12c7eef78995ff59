"""`unsilent rot compare`."""

import sys
from collections.abc import Callable
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any, get_args

import click

from unsilent.cli.arguments import function_named, token_length
from unsilent.cli.endpoint_options import endpoint_options
from unsilent.cli.places import store_options
from unsilent.cli.refusals import Refusal
from unsilent.cli.result_options import result_options
from unsilent.doctor import APIS
from unsilent.experiments.engine import Endpoint, Options
from unsilent.experiments.results import Result
from unsilent.experiments.rot import comparing
from unsilent.experiments.rot.comparing.arms import BUILT_IN
from unsilent.experiments.rot.comparing.result import BAD
from unsilent.experiments.rot.comparing.running import DEFAULT_MAX_TOKENS
from unsilent.experiments.rot.comparing.support import DEFAULT_COUNT, Language

_FUNCTION = "MODULE:FUNCTION"
_FILE = click.Path(path_type=Path)


@click.command()
@click.argument("cases", required=False, type=_FILE)
@click.option(
    "--remedy",
    "remedies",
    multiple=True,
    metavar="NAME",
    help=f"A further arm: {', '.join(BUILT_IN)}, all, or your MODULE:FUNCTION. With settings: retrieve:k=8,recent=1.",
)
@click.option("--retriever", metavar=_FUNCTION, help="A further arm: from a query and texts to the best of them.")
@click.option("--scorer", metavar=_FUNCTION, help="From a reply and its case to True or False.")
@click.option("--judge", metavar="MODEL", help="Have this model grade the replies.")
@click.option("--judge-base-url", metavar="URL", help="Where the judge is, if not at --base-url.")
@click.option("--judge-api", type=click.Choice(APIS), help="As --api, for --judge-base-url.")
@click.option("--judge-key-env", metavar="NAME", help="As --key-env, for --judge-base-url.")
@click.option("--scored", type=_FILE, nargs=2, metavar="FOCUSED FULL", help="Read results that were scored elsewhere.")
@click.option("--count", type=int, metavar="N", help=f"Conversations to generate: {DEFAULT_COUNT}.")
@click.option("--length", type=token_length, metavar="N", help="Their tokens: 20k, or less to fit a known window.")
@click.option("--language", type=click.Choice(get_args(Language)), help="Their language: en.")
@click.option("--seed", type=int, help="Generate the same ones as an earlier experiment.")
@click.option("--max-tokens", type=int, default=DEFAULT_MAX_TOKENS, show_default=True, help="For each reply.")
@result_options
@store_options
@endpoint_options
def compare(
    endpoint: Endpoint | None,
    options: Options,
    show: Callable[[Result], None],
    store: Path | None,
    config: Path | None,
    remedies: tuple[str, ...],
    **choices: Any,
) -> None:
    """Ask the same questions with the focused context, the full one, and each remedy.

    CASES is a JSON Lines or CSV file with a question, its expected answer, the deciding fact, and the full context or
    a recorded run. Without it, support conversations with a changed plan are generated. It exits 1 if the full
    context does worse or is cut.

    \b
      unsilent rot compare --base-url http://localhost:11434/v1 --model qwen3
      unsilent rot compare cases.jsonl ... --remedy retrieve --remedy notes
      unsilent rot compare --scored focused.csv full.csv
    """
    if not choices["scored"] and (endpoint is None or not endpoint.model):
        raise click.UsageError("name the endpoint with --base-url and --model, or give --scored")
    try:
        judge = _judge(endpoint, *(choices.pop(f"judge{part}") for part in ("", "_base_url", "_api", "_key_env")))
        with redirect_stdout(sys.stderr):  # what the user's functions print is no part of the result
            choices |= {name: function_named(choices[name]) for name in ("retriever", "scorer") if choices[name]}
            arms = [function_named(each) if _is_function(each) else each for each in remedies]
            result = comparing.compare(endpoint, remedies=arms, judge=judge, **choices, **options)
    except ValueError as error:
        raise Refusal(error) from None
    show(result)
    sys.exit(1 if result.finding in BAD else 0)


def _is_function(remedy: str) -> bool:
    """`notes:keep` may be the user's own, but `notes:recent` lacks its number."""
    kind, _, rest = remedy.partition(":")
    settings = BUILT_IN[kind][1] if kind in BUILT_IN else {}
    return rest.replace(".", "_").isidentifier() and rest not in settings


def _judge(beside: Endpoint | None, model: str | None, url: str | None, api: Any, key: str | None) -> Endpoint | None:
    """The endpoint's key never goes to another address."""
    if (url and not model) or ((api or key) and not url):
        raise click.UsageError("--judge-api and --judge-key-env need --judge-base-url, and that needs --judge")
    if not model:
        return None
    if url:
        return Endpoint(url, model, api=api, key_env=key)
    if beside is None:
        raise click.UsageError("--judge grades new replies, so it needs --base-url and no --scored")
    return Endpoint(beside.base_url, model, api=beside.api, key_env=beside.key_env)
