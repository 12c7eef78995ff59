"""`unsilent run`."""

import os
import re
import sys
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import NoReturn, get_args

import click

from unsilent.cli.arguments import watched
from unsilent.cli.crashes import report_crash
from unsilent.cli.output import emit, tell
from unsilent.cli.places import config_option, project_option, store_option
from unsilent.cli.telling import Teller
from unsilent.config import ConfigError, load_settings
from unsilent.model import Settings
from unsilent.recorder.environment import given_environment
from unsilent.recorder.probe.options import DISABLED_VARIABLE, is_disabled
from unsilent.recorder.process import end_like, run_to_end
from unsilent.recorder.redirection import GATEWAY_VARIABLE, redirected
from unsilent.recorder.session import Session
from unsilent.recorder.silence import why_nothing
from unsilent.remote.address import Server, named_server
from unsilent.report import Threshold
from unsilent.store import StoreError
from unsilent.text.terminal import printable

FINDINGS, NOTHING_CHECKED, CANNOT_EXECUTE, NOT_FOUND = 1, 2, 126, 127


@click.command(context_settings={"allow_interspersed_args": False})
@click.argument("command", nargs=-1, type=click.UNPROCESSED, metavar="-- COMMAND...")
@click.option(
    "--fail-on",
    type=click.Choice(get_args(Threshold)),
    default="never",
    show_default=True,
    help="The least severe finding that turns an exit status of 0 into 1.",
)
@click.option(
    "--watch",
    multiple=True,
    callback=watched,
    metavar="[TOOL=]MODULE:FUNCTION",
    help="Record what this function returns: a tool that was not seen, or any other source of records.",
)
@click.option("--ask-usage", is_flag=True, help="Ask streams for their token counts, and hide the extra chunk.")
@click.option("--tool-bodies", is_flag=True, help="Also keep the bodies of HTTP calls that tools make.")
@click.option("--strict", is_flag=True, help="Stop a request that lacks declared records; in a gateway, one too large.")
@click.option("--gateway", metavar="UPSTREAM", help="Record through a gateway to this URL, and not with hooks.")
@click.option("--gateway-var", multiple=True, metavar="NAME", help="Give the gateway's URL to the program in NAME.")
@store_option
@project_option
@click.option("--server", metavar="URL", help="Send the recording to this `unsilent serve`, with UNSILENT_TOKEN.")
@config_option
@click.option("-v", "--verbose", is_flag=True, help="Show notes in full, and the evidence for each finding.")
def run(
    command: tuple[str, ...],
    fail_on: Threshold,
    watch: tuple[str, ...],
    ask_usage: bool,
    tool_bodies: bool,
    strict: bool,
    gateway: str | None,
    gateway_var: tuple[str, ...],
    store: Path | None,
    server: str | None,
    config: Path | None,
    verbose: bool,
) -> None:
    """Run a program unchanged, record it, and say what it lost.

    Its input, output, signals and exit status are its own. The diagnosis goes to standard error.

    \b
      unsilent run -- python app.py
      unsilent run -- uvicorn app:app --workers 2
      unsilent run --gateway http://localhost:8000/v1 -- ./agent
    """
    if not command:
        raise click.UsageError("name a command, as in `unsilent run -- python app.py`")
    if gateway_var and not gateway:
        raise click.UsageError("--gateway-var needs --gateway")
    if gateway and (watch or tool_bodies):
        raise click.UsageError("a gateway sees only requests, so --watch and --tool-bodies cannot go with it")
    if is_disabled():
        _run_unrecorded(command, gateway, gateway_var, fail_on)
    try:
        settings = load_settings(config)
        url = named_server() if server is None else server
        url = Server.to_write(url).url if url or server is not None else ""
    except (ConfigError, StoreError) as error:
        raise click.UsageError(printable(str(error))) from None
    teller = Teller(verbose)
    with Session(command, settings, store, config, url) as session:
        session.say = _say
        with ExitStack() as running:
            if gateway:
                address = _start_gateway(running, session, gateway, settings, strict=strict, ask_usage=ask_usage)
                environment = _sent_to_gateway(gateway, address, gateway_var)
            else:
                options = {"watch": watch, "ask_usage": ask_usage, "tool_bodies": tool_bodies, "strict": strict}
                environment = session.environment_with_probe(options)
            try:
                ending = session.run(environment, teller.tell)
            except OSError as error:
                _cannot_run(command, error)
        try:
            rest = session.rest()
            if ending.signal and ending.signal not in ("SIGINT", "SIGPIPE"):
                _say(f"the program was killed by {ending.signal}" + " for lack of memory" * ending.out_of_memory)
            # The server gives a conversation an id of its own, and with its variable set `show` would look there.
            is_kept, saw_sources = not session.troubles, bool(gateway) or session.saw_sources
            teller.finish(rest, is_kept=is_kept and not url, saw_sources=saw_sources)
            if url and is_kept and teller.whole.runs:
                tell(f"to see what was recorded: unsilent ls --server {url}")
            session.update_audit_log()
        except Exception as error:  # the program's status is still passed on
            report_crash(error)
        for trouble in session.troubles:
            _say(trouble)
        if not teller.whole.runs and not session.troubles:
            first, *more = why_nothing(
                command, was_loaded=session.was_loaded, was_nested=session.was_nested, through_gateway=bool(gateway)
            )
            _say(f"no model call was recorded: {first}", *more)
    if ending.status or fail_on == "never":
        end_like(ending)
    sys.exit(FINDINGS * teller.whole.failed(fail_on) if teller.whole.runs else NOTHING_CHECKED)


def _run_unrecorded(command: Sequence[str], gateway: str | None, named: Sequence[str], fail_on: Threshold) -> NoReturn:
    """With no hook, collector or gateway. What was to point at the gateway points at its upstream."""
    environment = given_environment()
    if gateway:
        upstream = re.sub(r"^[\w-]+=", "", gateway).rstrip("/")
        environment |= {**redirected(os.environ, upstream, upstream, named), GATEWAY_VARIABLE: upstream}
    try:
        ending = run_to_end(command, environment, lambda: None)
    except OSError as error:
        _cannot_run(command, error)
    _say(f"no model call was recorded: {DISABLED_VARIABLE} is set")
    if ending.status or fail_on == "never":
        end_like(ending)
    sys.exit(NOTHING_CHECKED)


def _cannot_run(command: Sequence[str], error: OSError) -> NoReturn:
    hint = f"; try `unsilent run -- python {command[0]}`" if command[0].endswith(".py") else ""
    _say(f"cannot run {command[0]}: {error.strerror}{hint}")
    sys.exit(NOT_FOUND if isinstance(error, FileNotFoundError) else CANNOT_EXECUTE)


def _start_gateway(
    running: ExitStack, session: Session, upstream: str, settings: Settings, *, strict: bool, ask_usage: bool
) -> str:
    from unsilent.server.background import gateway_in_thread  # aiohttp is slow to import

    try:
        return running.enter_context(
            gateway_in_thread(upstream, session.send, settings=settings, strict=strict, ask_usage=ask_usage)
        )
    except ValueError as error:
        raise click.BadParameter(printable(str(error)), param_hint="--gateway") from None


def _sent_to_gateway(upstream: str, address: str, named: tuple[str, ...]) -> dict[str, str]:
    changed = redirected(os.environ, upstream, address, named)
    settings = ", ".join(f"{name}={value}" for name, value in changed.items())
    _say(f"set {settings}" if changed else f"the gateway is at {address}; name a variable for it with --gateway-var")
    return {**given_environment(), **changed, GATEWAY_VARIABLE: address}


def _say(text: str, *details: str) -> None:
    emit("\n".join([f"unsilent: {printable(text)}", *(f"  {printable(line)}" for line in details)]), err=True)
