"""`unsilent bisect`."""

import os
import sys
from collections.abc import Callable
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from unsilent.cli.arguments import function_named, watched
from unsilent.cli.endpoint_options import endpoint_options
from unsilent.cli.naming import one_run
from unsilent.cli.places import reading_options
from unsilent.cli.refusals import Refusal
from unsilent.cli.result_options import result_options
from unsilent.cli.selecting import choice_of
from unsilent.cli.stores import reading
from unsilent.experiments import bisecting
from unsilent.experiments.bisecting.shrinking import MAX_TRIALS
from unsilent.experiments.engine import Endpoint
from unsilent.experiments.record_files import read_records
from unsilent.experiments.results import Result
from unsilent.experiments.scenes import ReplayError, Scene, load_scene
from unsilent.model import UnreadableInput
from unsilent.protocols import read_request
from unsilent.text.decoding import decode
from unsilent.text.jsontext import parsed

_FORMS = """\b
  unsilent bisect SCENE -- python app.py
  unsilent bisect --function app:build_prompt --records rows.json
  unsilent bisect --base-url URL --model NAME
  unsilent bisect --shrink RUN --base-url URL"""
_SEARCH = ("maximum", "repeats", "tokenizer")
_PROGRAM = ("tool", "last_request", "run_tools", "fake_vectors", "watch")
_EVERYWHERE = ("format_", "paths", "store", "project", "config", "timeout", "yes", "scene", "command")


@click.command(epilog=_FORMS)
@click.argument("scene", required=False)
@click.argument("command", nargs=-1, type=click.UNPROCESSED)
@click.option("--tool", metavar="STEP", help="The step or name of the tool or retriever to replace; else the largest.")
@click.option("--last-request", is_flag=True, help="Count only in the program's last request, as for a history.")
@click.option("--run-tools", is_flag=True, help="Really run the tools that cannot be stood in for, in every trial.")
@click.option("--fake-vectors", is_flag=True, help="Make embeddings up. Not for a program that keeps an index on disk.")
@click.option("--watch", multiple=True, callback=watched, metavar="[TOOL=]MODULE:FUNCTION", help="As it was recorded.")
@click.option("--function", metavar="MODULE:NAME", help="Takes a list of records, and returns what it would send.")
@click.option("--by-answer", is_flag=True, help="The function returns a model's answer, which lists the records.")
@click.option("--records", metavar="FILE", help="Records like yours: JSON, JSON Lines, CSV or lines.")
@click.option(
    "--maximum", "--up-to", type=int, metavar="N", help="The most records to try: 2,000, or 200 by a model's answer."
)
@click.option(
    "--repeats", "--times", type=click.IntRange(1), metavar="N", help="Trials for each vote: 1, or 3 by an answer."
)
@click.option("--tokenizer", metavar="NAME", help="Count tokens with this, and do not estimate them.")
@click.option("--shrink", metavar="RUN", help="Shrink the last failed request of a run, or the body in a file.")
@click.option("--max-trials", type=click.IntRange(1), default=MAX_TRIALS, show_default=True, help="For --shrink.")
@result_options
@reading_options
@endpoint_options
def bisect(endpoint: Endpoint | None, options: dict[str, Any], show: Callable[[Result], None], **given: Any) -> None:
    """Find how many records get through, which end is lost, and the unit of the limit.

    With --shrink, find the smallest part of a request that still fails. The exit status is 0 if the search was made,
    whatever it found, and 2 if it could not be.
    """
    try:
        with redirect_stdout(sys.stderr):  # a user's function may print
            found = _found(endpoint, options, given)
    except (UnreadableInput, ReplayError) as error:
        raise Refusal(error) from None
    show(found)


def _found(
    endpoint: Endpoint | None, options: dict[str, Any], given: dict[str, Any]
) -> bisecting.BisectResult | bisecting.ShrinkResult:
    search = {name: given[name] for name in _SEARCH}
    of_engine = (*options, "base_url", "model", "api", "key_env")
    if given["scene"] and given["command"]:
        _only("a program", *_SEARCH, *_PROGRAM)
        program = {name: given[name] for name in (*_PROGRAM, "store", "config")}
        program["tool"] = int(given["tool"]) if (given["tool"] or "").isdecimal() else given["tool"]
        scene, command = given["scene"], given["command"]
        return bisecting.bisect_program(scene, command, timeout=options["timeout"], **program, **search)
    if given["scene"]:
        raise click.UsageError("after the scene, give -- and the program's command")
    if bool(endpoint) == bool(given["function"]):
        raise click.UsageError("name one thing to bisect: SCENE -- COMMAND, --function or --base-url")
    if given["shrink"]:
        _only("--shrink", "shrink", "server", "max_trials", "function", *of_engine)
        request = _failed_request(given["shrink"], given["store"], given["config"])
        target = endpoint or function_named(given["function"])
        return bisecting.shrink(request, target, max_trials=given["max_trials"], **options)
    _only("a function or an endpoint", "function", "by_answer", "records", *_SEARCH, *of_engine)
    records = _records(given["records"]) if given["records"] else None
    target = endpoint or function_named(given["function"])
    return bisecting.bisect(target, records, by_answer=given["by_answer"], **search, **options)


def _only(form: str, *names: str) -> None:
    context = click.get_current_context()
    for each in context.command.params:
        is_given = context.get_parameter_source(each.name or "") is ParameterSource.COMMANDLINE
        if is_given and each.name not in (*names, *_EVERYWHERE):
            raise click.UsageError(f"{each.opts[0]} is not for {form}")


def _text_of(path: str) -> str:
    try:
        return decode(Path(path).read_bytes())
    except OSError as error:
        raise Refusal(f"cannot read {path}: {error.strerror}") from None


def _records(path: str) -> list[Any]:
    try:
        records = read_records(path)
    except OSError as error:
        raise Refusal(f"cannot read {path}: {error.strerror}") from None
    except ValueError as error:
        raise Refusal(f"{path} cannot be used as records: {error}") from None
    if not records or not all(isinstance(record, dict | str) for record in records):
        raise Refusal(f"{path} holds no list, table or lines of records")
    return records


def _failed_request(name: str, store: Path | None, config: Path | None) -> dict[str, Any]:
    if name.endswith(".json") and read_request(body := parsed(_text_of(name))) and "response" not in body:
        return dict(body)
    if os.path.lexists(name):
        scene = load_scene(name)
    else:
        choice = choice_of(store, config)
        with reading(choice) as runs:
            run = one_run(runs, name, choice)
            scene = Scene(name, {run.id: runs.events(run.id)})
    bodies = [parsed(call.request.decode(errors="replace")) for call in scene.calls if call.step.failure]
    if not bodies or not isinstance(bodies[-1], dict):
        raise Refusal(f"{name} has no failed model call with its raw request")
    return bodies[-1]
