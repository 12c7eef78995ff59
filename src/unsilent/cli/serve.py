"""`unsilent serve`."""

import re
from contextlib import ExitStack, closing
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from unsilent.cli.output import emit, text_report
from unsilent.config import ConfigError, load_settings
from unsilent.model import Settings
from unsilent.store import StoreError, Writer, open_store
from unsilent.text.terminal import printable

if TYPE_CHECKING:
    from unsilent.server.serving import Options

ORIGIN = "unsilent serve"
"""The same at every start, so that a trace or a conversation goes on across a restart."""
_TOKEN = re.compile(r"[!-~]{16,}")


class _CannotServe(click.ClickException):
    exit_code = 2


@click.command()
@click.option(
    "--upstream",
    "upstreams",
    multiple=True,
    metavar="[NAME=]URL",
    help="Relay calls to this model API or MCP server. Those with a NAME are under /NAME.",
)
@click.option("--host", default="127.0.0.1", show_default=True, help="Any address but loopback needs a token.")
@click.option("--port", type=click.IntRange(0, 65535), default=4318, show_default=True, help="0 takes a free one.")
@click.option("--token", envvar="UNSILENT_TOKEN", show_envvar=True, help="Require it in the header x-unsilent-token.")
@click.option("--strict", is_flag=True, help="Refuse a request that is known not to fit the window.")
@click.option("--ask-usage", is_flag=True, help="Ask streams for token counts, and hide the extra chunk.")
@click.option("--findings", is_flag=True, help="Check each run once it goes quiet, and print errors and warnings.")
@click.option("--store", "folder", type=click.Path(path_type=Path), help="Use this folder, not the project's store.")
@click.option("--config", type=click.Path(path_type=Path), help="Use this file, not the project's configuration.")
def serve(upstreams: tuple[str, ...], findings: bool, folder: Path | None, config: Path | None, **given: Any) -> None:
    """Record OTLP traces and relayed calls.

    One port receives OTLP/HTTP at /v1/traces and /v1/logs, and is a gateway to each upstream.
    """
    # aiohttp is slow to import, and `unsilent --help` imports every command.
    from unsilent.server.listening import CannotListen
    from unsilent.server.serving import Options
    from unsilent.server.upstreams import BadUpstream, parse_upstreams

    try:
        options = Options(upstreams=parse_upstreams(upstreams), **given)
        _reject_mistakes(options)
        _serve(options, load_settings(config), folder, findings)
    except (BadUpstream, ConfigError) as error:
        raise click.UsageError(printable(str(error))) from None
    except (CannotListen, StoreError) as error:
        raise _CannotServe(printable(str(error))) from None


def _reject_mistakes(options: "Options") -> None:
    from unsilent.server.upstreams import is_loopback

    if options.token is not None and not _TOKEN.fullmatch(options.token):
        raise click.UsageError("a token needs at least 16 ASCII characters, and no spaces")
    if not options.token and not is_loopback(options.host):
        raise click.UsageError(f"other machines may reach --host {options.host!r}; set UNSILENT_TOKEN to a secret")
    if (options.strict or options.ask_usage) and not options.upstreams:
        raise click.UsageError("--strict and --ask-usage apply to relayed calls; name an --upstream")
    if any(is_loopback(known.url.host or "") and known.url.port == options.port for known in options.upstreams):
        raise click.UsageError("an upstream has the server's own port; choose another with --port")


def _serve(options: "Options", settings: Settings, folder: Path | None, findings: bool) -> None:
    from unsilent.server.notices import Notices
    from unsilent.server.serving import build_app, serve_until_signal
    from unsilent.server.watching import watching

    notices = Notices()
    with ExitStack() as stack:
        stack.callback(notices.show_totals)
        store = stack.enter_context(open_store(folder, settings))
        if findings:
            reader = stack.enter_context(open_store(store.folder, settings))
            stack.enter_context(
                watching(reader, settings, ORIGIN, notices, lambda new: emit(text_report().render(new)))
            )
        writer = stack.enter_context(closing(Writer(store, ORIGIN)))
        app = build_app(options, settings, writer, notices)
        serve_until_signal(app, options, notices, lambda url: emit(_greeting(url, options, store.folder)))


def _greeting(url: str, options: "Options", folder: Path) -> str:
    lines = [f"listening on {url}", f"  OTLP:     OTEL_EXPORTER_OTLP_ENDPOINT={url} (http/protobuf or http/json)"]
    lines += [f"  base URL: {url}{known.prefix} in place of {known.url}" for known in options.upstreams]
    if options.token:
        lines.append("  token:    clients send it in the header x-unsilent-token")
    lines.append(f"  store:    {folder}; see `unsilent ls` and `unsilent check`")
    return "\n".join(map(printable, lines))
