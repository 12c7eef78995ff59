"""`unsilent replay`."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any, get_args

import click

from unsilent.cli.arguments import watched
from unsilent.cli.endpoint_options import endpoint_options, nested_fields
from unsilent.cli.output import emit, emit_json
from unsilent.cli.places import store_options
from unsilent.cli.refusals import Refusal
from unsilent.cli.result_options import result_options
from unsilent.cli.saving import save
from unsilent.experiments.engine import Endpoint, Options, Trial
from unsilent.experiments.engine.bodies import request_for
from unsilent.experiments.scenes.curl import KEY_VARIABLE, curl_command
from unsilent.experiments.scenes.director import Director
from unsilent.experiments.scenes.isolating import described, isolate, unit_of
from unsilent.experiments.scenes.live import replay_live
from unsilent.experiments.scenes.running import Program
from unsilent.experiments.scenes.scene import ReplayError, Scene, load_scene
from unsilent.experiments.scenes.updating import updated
from unsilent.model import UnreadableInput
from unsilent.protocols.values import Json, as_dict
from unsilent.report import Threshold
from unsilent.report.jsonreport import json_document
from unsilent.text.decoding import decode
from unsilent.text.jsontext import loads, parsed
from unsilent.text.terminal import printable

FINDINGS, STOPPED = 1, 2
_RESULT = "result:"
_Results = dict[int | str, object]


@click.command()
@click.argument("path", metavar="SCENE", type=click.Path(path_type=Path))
@click.argument("command", nargs=-1, type=click.UNPROCESSED, metavar="[-- COMMAND...]")
@click.option("--run-tools", is_flag=True, help="Really run the tools that cannot be stood in for.")
@click.option("--fake-vectors", is_flag=True, help="Make embeddings up. Not for a program that keeps an index on disk.")
@click.option("--watch", multiple=True, callback=watched, metavar="[TOOL=]MODULE:FUNCTION", help="As it was recorded.")
@click.option("--update", is_flag=True, help="Freeze this replay in the scene's place.")
@click.option("--step", type=int, metavar="N", help="Only this model call or tool, as `unsilent show` numbers it.")
@click.option("--curl", is_flag=True, help="Print the request of --step, or the last one, as a command.")
@click.option("--live", is_flag=True, help="Ask the model at --base-url, with temperature and seed pinned.")
@click.option("--times", "--repeats", type=click.IntRange(1, 100), metavar="N", help="Attempts with --live: 3.")
@click.option("--expect", metavar="TEXT", help="With --live, the symptom is that the answer lacks this.")
@click.option("--restore", is_flag=True, help="With --live, try it with the lost records put back too.")
@click.option("--set", "sets", multiple=True, metavar="CHANGE", help="max_tokens=4000, or result:TOOL=JSON or =@FILE.")
@click.option(
    "--fail-on",
    type=click.Choice(get_args(Threshold)),
    default="never",
    show_default=True,
    help="The least severe finding that turns an exit status of 0 into 1.",
)
@result_options
@store_options
@endpoint_options
def replay(path: Path, command: tuple[str, ...], endpoint: Endpoint | None, options: Options, **given: Any) -> None:
    """Run a program again, offline, with a scene's model replies and tool results.

    \b
      unsilent replay scene.jsonl -- python app.py
      unsilent replay scene.jsonl --step 3 --curl
      unsilent replay scene.jsonl --live --base-url URL --set max_tokens=4000
    """
    given |= {name: click.get_current_context().params[name] for name in ("format_", "paths")}
    fields, results = _changes(given["sets"])
    _check_options(given, command, endpoint, fields, results)
    is_json, step = given["format_"] == "json", given["step"]
    try:
        scene = load_scene(path)
        if given["curl"]:
            return _curl(scene, step, endpoint, options, is_json)
        if endpoint:
            more = {name: given[name] for name in ("step", "expect", "restore", "run_tools", "fake_vectors", "watch")}
            verdict = replay_live(
                scene, endpoint, command, times=given["times"] or 3, change=fields, results=results, **more, **options
            )
            given["show"](verdict)
            return None
        if not command:
            return _say(*described(unit_of(scene, step)), is_json)
        is_ours = given["format_"] != "text"
        program = Program(command, watch=given["watch"], store=given["store"], config=given["config"], capture=is_ours)
        if step is None:
            sys.exit(_offline(scene, path, program, results, given))
        lines, data = isolate(scene, unit_of(scene, step), program, **_leave(given))
        _say(lines, data, is_json, err=True)
        sys.exit(FINDINGS * data["failed"])
    except (ReplayError, UnreadableInput) as error:
        raise Refusal(error) from None


def _check_options(
    given: dict[str, Any], command: Sequence[str], endpoint: Endpoint | None, fields: Json, results: _Results
) -> None:
    is_live, is_curl, has_step = given["live"], given["curl"], given["step"] is not None
    is_whole_and_offline = not (is_live or is_curl or has_step)
    has_no_sheet = is_curl or (has_step and not is_live)
    needs_live = fields or given["restore"] or given["times"] or given["expect"] is not None
    for is_wrong, why in (
        (is_curl and (is_live or command), "--curl only prints a request, so it takes no --live and no command"),
        (is_live and not endpoint, "--live needs --base-url: no request goes to an address from the scene"),
        (endpoint and not (is_live or is_curl), "--base-url needs --live"),
        (needs_live and not is_live, "--restore, --expect, --times and --set of a request's field need --live"),
        (results and not (is_live or is_whole_and_offline), "a result cannot be set with --step or --curl"),
        (given["update"] and (results or not is_whole_and_offline), "--update goes with a plain replay alone"),
        (given["fail_on"] != "never" and not is_whole_and_offline, "--fail-on cannot go with --live or --step"),
        (
            has_no_sheet and (given["paths"] or given["format_"] in ("csv", "html")),
            "--step and --curl give text or JSON",
        ),
        (is_whole_and_offline and not command, "name a command, as in `unsilent replay SCENE -- python app.py`"),
    ):
        if is_wrong:
            raise click.UsageError(why)


def _changes(sets: Sequence[str]) -> tuple[Json, _Results]:
    if len(sets) > 1:
        raise click.UsageError("give --set once: change one thing at a time")
    if not sets or not sets[0].startswith(_RESULT):
        return nested_fields(tuple(sets), "--set"), {}
    call, equals, text = sets[0].removeprefix(_RESULT).partition("=")
    if not call or not equals:
        raise click.BadParameter("expected result:TOOL=VALUE or result:STEP=VALUE", param_hint="--set")
    try:
        text = decode(Path(text[1:]).read_bytes()) if text.startswith("@") else text
    except OSError as error:
        raise Refusal(f"cannot read {text[1:]}: {error}") from None
    try:
        value = loads(text)
    except ValueError:
        value = text
    return {}, {int(call) if call.isdecimal() else call: value}


def _leave(given: dict[str, Any]) -> dict[str, Any]:
    return {name: given[name] for name in ("run_tools", "fake_vectors")}


def _offline(scene: Scene, path: Path, program: Program, results: _Results, given: dict[str, Any]) -> int:
    replayed = program.run(scene, Director(scene, program.settings, results=results, **_leave(given)))
    program.keep(replayed)
    lines, is_updated = replayed.lines(), False
    if given["update"]:
        if is_updated := bool(replayed.scene.calls) and not (replayed.stopped or replayed.status):
            save(path, updated(scene, replayed.scene).lines(program.settings, personal=scene.is_personal), force=True)
        lines.append(f"froze it again in {path}" if is_updated else f"{path} is unchanged: the replay did not succeed")
    is_plain = given["format_"] in ("text", "json")
    if is_plain:
        _say(lines, replayed.as_json() | {"updated": is_updated}, given["format_"] == "json", err=True)
    given["show"](replayed, only_files=is_plain)
    if replayed.stopped or not replayed.served:
        return STOPPED
    status = replayed.status if replayed.status >= 0 else 128 - replayed.status
    return status or FINDINGS * (given["fail_on"] != "never" and replayed.report.failed(given["fail_on"]))


def _curl(scene: Scene, step: int | None, endpoint: Endpoint | None, options: Options, is_json: bool) -> None:
    call = scene.calls[-1] if step is None else scene.step(step)
    if call not in scene.calls:
        raise ReplayError(f"step {step} is not a model call")
    url, body = str(call.event.head.get("url")), as_dict(parsed(call.request.decode(errors="replace")))
    if not body:
        raise ReplayError(f"the request of step {call.number} was not recorded as JSON")
    if endpoint:
        url, body = request_for(endpoint, Trial(body=body), options.get("fields"))
    text = curl_command(url, body, (endpoint.key_env if endpoint else None) or KEY_VARIABLE)
    emit(json_document({"step": call.number, "curl": text}) if is_json else text, as_utf8=True)


def _say(lines: Sequence[str], data: Json, is_json: bool, *, err: bool = False) -> None:
    """Where the program has standard output, we speak on standard error."""
    if is_json:
        emit_json(data)
    else:
        emit("\n".join(map(printable, lines)), err=err)
