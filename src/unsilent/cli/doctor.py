"""`unsilent doctor`."""

import sys
from collections.abc import Callable
from pathlib import Path

import click
import msgspec

from unsilent.cli.output import columns_for_tables, emit, format_option
from unsilent.cli.places import config_option, project_option, store_option
from unsilent.doctor import APIS, Api, Check, check_endpoint, check_setup
from unsilent.model import RedactSpec
from unsilent.report.jsonreport import json_document
from unsilent.text.redaction import Redactor
from unsilent.text.terminal import printable, wrapped

_INDENT = 15


@click.command()
@click.option("--base-url", "urls", multiple=True, metavar="URL", help="A model endpoint to try. It may be repeated.")
@click.option("--model", metavar="NAME", help="A name that the endpoint should list.")
@click.option("--key-env", metavar="NAME", help="The variable that holds the endpoint's key.")
@click.option("--api", type=click.Choice(APIS), help="By default it follows from the URL, else it is openai.")
@click.option(
    "--timeout",
    type=click.FloatRange(0, 600, min_open=True),
    default=10.0,
    show_default=True,
    metavar="SECONDS",
    help="For each check.",
)
@click.option("--python", metavar="FILE", help="The interpreter that your program runs in, if it is not this one.")
@store_option
@project_option
@config_option
@format_option
def doctor(
    urls: tuple[str, ...],
    model: str | None,
    key_env: str | None,
    api: Api | None,
    timeout: float,
    python: str | None,
    store: Path | None,
    config: Path | None,
    format_: str,
) -> None:
    """Check the set-up, and each named endpoint's DNS, port, TLS, key and model name.

    \b
      unsilent doctor --python .venv/bin/python
      unsilent doctor --base-url http://localhost:11434/v1 --model qwen3

    It contacts only the URLs that you give, and asks them only for their list of models. It exits 1 if a check fails.
    """
    if (model or key_env or api) and not urls:
        raise click.UsageError("--model, --key-env and --api need --base-url")
    if key_env and len(urls) > 1:
        raise click.UsageError("--key-env goes with one --base-url, so that a key is not sent to another provider")
    if key_env and not key_env.isidentifier():
        raise click.UsageError("--key-env takes the name of a variable, and not the key")
    groups = {"set-up": list(check_setup(config, store, python))}
    for url in urls:
        groups[url] = list(check_endpoint(url, api=api, model=model, key_variable=key_env, timeout=timeout))
    mask = Redactor(None, RedactSpec()).text
    if format_ == "json":
        checks = [{"of": of, **msgspec.to_builtins(check)} for of, found in groups.items() for check in found]
        emit(mask(json_document({"checks": checks})), as_utf8=True)
    else:
        blocks = ["\n".join([printable(of), *(_lines(check, mask) for check in found)]) for of, found in groups.items()]
        hint = [] if urls else ["to check an endpoint too: unsilent doctor --base-url URL --model NAME"]
        emit(mask("\n\n".join([*blocks, *hint])))
    sys.exit(int(any(check.state == "failed" for found in groups.values() for check in found)))


def _lines(check: Check, mask: Callable[[str], str]) -> str:
    """Masked first: a secret is known by the words before it."""
    texts = [f"{check.name}: {check.detail}", *[f"help: {check.help}"] * bool(check.help)]
    room = columns_for_tables() - _INDENT if sys.stdout.isatty() else sys.maxsize
    lines = [line for text in texts for line in wrapped(printable(mask(text)), room, "  ")]
    return f"  {check.state.replace('failed', 'FAILED')}".ljust(_INDENT) + f"\n{'':{_INDENT}}".join(lines)
