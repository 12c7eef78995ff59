"""The options that every experiment's command shares."""

from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any

import click

from unsilent.cli.refusals import Refusal
from unsilent.config import ConfigError
from unsilent.doctor import APIS
from unsilent.experiments.engine import Endpoint, ExperimentError
from unsilent.experiments.engine.options import Chosen
from unsilent.text.jsontext import loads
from unsilent.text.terminal import printable

_Command = Callable[..., None]
_ABOVE_ZERO = click.FloatRange(0, min_open=True)
_OPTIONS = (
    click.option("--base-url", metavar="URL", help="The endpoint, as its own client takes it."),
    click.option("--model", metavar="NAME", help="The model to ask."),
    click.option("--api", type=click.Choice(APIS), help="By default it follows from the URL, else it is openai."),
    click.option("--key-env", metavar="NAME", help="The variable that holds the endpoint's key."),
    click.option(
        "--field", "fields", multiple=True, metavar="PATH=JSON", help="Add to each request: options.num_ctx=8192."
    ),
    click.option("--yes", "-y", is_flag=True, help="Accept the stated cost."),
    click.option("--prices", type=float, nargs=2, metavar="IN OUT", help="For a million input and output tokens."),
    click.option("--cap-tokens", type=click.IntRange(1), metavar="N", help="Spend no more tokens than this."),
    click.option("--cap-cost", type=_ABOVE_ZERO, metavar="MONEY", help="Spend no more than this, at --prices."),
    click.option("--concurrency", type=click.IntRange(1, 256), metavar="N", help="Requests at once: 4, or 1 if local."),
    click.option("--requests-per-minute", type=_ABOVE_ZERO, metavar="N", help="Send no faster than this."),
    click.option("--tokens-per-minute", type=_ABOVE_ZERO, metavar="N", help="Send no faster than this."),
    click.option(
        "--timeout", type=_ABOVE_ZERO, default=600.0, show_default=True, metavar="SECONDS", help="For one request."
    ),
    click.option("--fresh", is_flag=True, help="Do not resume an interrupted experiment."),
)
_PLACES = ("store", "config")


def endpoint_options(command: _Command) -> _Command:
    """The command gets `endpoint`, which is None without --base-url, and the engine's `options`.

    `store_options` or `selection_options` goes above this, and then `options` has the store and the configuration.
    An `ExperimentError` becomes a message and exit status 2.
    """

    @wraps(command)
    def with_endpoint(base_url: str | None, model: str | None, api: Any, key_env: str | None, **given: Any) -> None:
        if (model or api or key_env) and not base_url:
            raise click.UsageError("--model, --api and --key-env need --base-url")
        options = {name: given.pop(name) for name in Chosen.__struct_fields__ if name not in ("quiet", *_PLACES)}
        options["fields"] = nested_fields(options["fields"])
        parsed = click.get_current_context().params
        options |= {name: parsed[name] for name in _PLACES if isinstance(parsed.get(name), Path)}
        try:
            Chosen(**options)
            endpoint = Endpoint(base_url, model or "", api=api, key_env=key_env) if base_url else None
        except ValueError as error:
            raise click.UsageError(printable(str(error))) from None
        try:
            command(endpoint=endpoint, options=options, **given)
        except (ExperimentError, ConfigError) as error:
            raise Refusal(error) from None

    decorated = with_endpoint
    for option in reversed(_OPTIONS):
        decorated = option(decorated)
    return decorated


def nested_fields(given: tuple[str, ...], flag: str = "--field") -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for text in given:
        path, equals, written = text.partition("=")
        *groups, last = names = path.split(".")
        if not equals or not all(names):
            raise click.BadParameter(printable(f"expected PATH=VALUE, not {text!r}"), param_hint=flag)
        place = fields
        for name in groups:
            if not isinstance(place.get(name), dict):
                place[name] = {}
            place = place[name]
        try:
            place[last] = loads(written)
        except ValueError:
            place[last] = written
    return fields
