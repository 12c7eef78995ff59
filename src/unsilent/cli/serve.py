"""`unsilent serve`."""

import re
import secrets
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from msgspec.structs import replace

from unsilent.cli.output import emit, text_report
from unsilent.cli.places import config_option
from unsilent.cli.refusals import Refusal
from unsilent.config import ConfigError, load_settings
from unsilent.model import Settings
from unsilent.report import Report
from unsilent.store import Location, StoreError
from unsilent.store.opening import located
from unsilent.text.terminal import printable

if TYPE_CHECKING:
    from unsilent.server.options import Options
    from unsilent.server.site import Site

_TOKEN = re.compile(r"[!-~]{16,}")


@click.command()
@click.option(
    "--upstream",
    "upstreams",
    multiple=True,
    metavar="[NAME=]URL",
    help="Relay calls to this model API or MCP server. Those with a NAME are under /NAME.",
)
@click.option("--host", default="127.0.0.1", show_default=True, help="Any address but loopback needs a token.")
@click.option(
    "--port", type=click.IntRange(0, 65535), default=4318, show_default=True, metavar="N", help="0 takes a free one."
)
@click.option("--token", envvar="UNSILENT_TOKEN", show_envvar=True, help="Require it of clients that record.")
@click.option("--read-token", envvar="UNSILENT_READ_TOKEN", show_envvar=True, help="The one for the page and the API.")
@click.option("--strict", is_flag=True, help="Refuse a request that is known not to fit the window.")
@click.option("--ask-usage", is_flag=True, help="Ask streams for token counts, and hide the extra chunk.")
@click.option("--no-record", is_flag=True, help="Relay calls without recording them.")
@click.option("--findings", is_flag=True, help="Print each run's errors and warnings as they are found.")
@click.option(
    "--workers",
    "-j",
    "--jobs",
    type=click.IntRange(0, 64),
    default=1,
    show_default=True,
    metavar="N",
    help="Processes that check runs.",
)
@click.option(
    "--max-rate", type=click.IntRange(1), default=1000, show_default=True, help="Uploads a second for each project."
)
@click.option(
    "--grace",
    type=click.IntRange(1, 3600),
    default=4,
    show_default=True,
    help="Seconds that calls get to finish when it stops.",
)
@click.option("--store", metavar="FOLDER|URL", help="Use this store, not the project's.")
@click.option("--project", metavar="NAME", help="The project of clients that have no token from the store.")
@config_option
def serve(
    upstreams: tuple[str, ...], store: str | None, project: str | None, config: Path | None, **given: Any
) -> None:
    """Record, check and show runs as they arrive.

    \b
      unsilent serve
      unsilent serve --upstream http://localhost:11434 --findings

    One port receives OTLP/HTTP at /v1/traces and /v1/logs, is a gateway to each upstream, and serves the page.
    """
    # aiohttp is slow to import, and neither --help nor completion needs it.
    from unsilent.server.listening import CannotListen
    from unsilent.server.options import Options
    from unsilent.server.upstreams import BadUpstream, parse_upstreams

    try:
        options = Options(upstreams=parse_upstreams(upstreams), **given)
        _reject_mistakes(options)
        _serve(options, load_settings(config), located(store, project))
    except (BadUpstream, ConfigError) as error:
        raise click.UsageError(printable(str(error))) from None
    except (CannotListen, StoreError) as error:
        raise Refusal(error) from None


def _reject_mistakes(options: "Options") -> None:
    from unsilent.remote.proxies import is_loopback

    if any(token is not None and not _TOKEN.fullmatch(token) for token in (options.token, options.read_token)):
        raise click.UsageError("a token needs at least 16 ASCII characters, and no spaces")
    if (options.strict or options.ask_usage or options.no_record) and not options.upstreams:
        raise click.UsageError("--strict, --ask-usage and --no-record are for relayed calls; name an --upstream")
    if options.findings and not options.workers:
        raise click.UsageError("--findings prints what this server's workers find; it cannot go with --workers 0")
    if any(is_loopback(known.url.host or "") and known.url.port == options.port for known in options.upstreams):
        raise click.UsageError("an upstream has the server's own port; choose another with --port")


def _serve(options: "Options", settings: Settings, location: Location) -> None:
    from unsilent.remote.proxies import is_loopback
    from unsilent.server.serving import build_app, serve_until_signal
    from unsilent.server.site import open_site
    from unsilent.server.working import workers

    # A secret that the user chose is never printed, and nor is one that other machines could use.
    link_token = secrets.token_urlsafe(16) if is_loopback(options.host) and not options.read_token else None
    with open_site(replace(options, read_token=options.read_token or link_token), settings, location) as site:
        _require_tokens(site)
        _require_store(site)
        with workers(site, _print if options.findings else None):
            serve_until_signal(build_app(site), site, lambda url: emit(_greeting(url, site, link_token)))
            site.projects.finish_writing()  # the workers check what is left


def _print(findings: Report) -> None:
    emit(text_report().render(findings))


def _require_tokens(site: "Site") -> None:
    options, keys = site.options, site.keys
    if keys.failure and not keys.can_write_without_store:
        raise StoreError(keys.failure)
    for name, secret in (("UNSILENT_TOKEN", options.token), ("UNSILENT_READ_TOKEN", options.read_token)):
        if secret and not keys.failure and not keys.knows(secret):
            site.notices.add(f"{name} will be refused: it has been revoked, or was made for another store")
    if not (keys.is_open or keys.can_write_without_store or keys.has_stored):
        raise click.UsageError(
            f"other machines may reach --host {options.host!r}; set UNSILENT_TOKEN to a secret, "
            "or make tokens with `unsilent project add NAME`"
        )


def _require_store(site: "Site") -> None:
    location = site.projects.location
    try:
        site.projects.writer(location.project)
    except StoreError as error:
        if not (location.url and site.options.upstreams):
            raise
        site.notices.add(f"calls are relayed, but not recorded until this is over: {error}")


def _greeting(url: str, site: "Site", link_token: str | None) -> str:
    lines = [f"listening on {url}", f"  OTLP:     OTEL_EXPORTER_OTLP_ENDPOINT={url} (http/protobuf or http/json)"]
    lines += [f"  base URL: {url}{known.prefix} in place of {known.url}" for known in site.options.upstreams]
    if site.options.no_record:
        lines.append("  off:      relayed calls are not recorded")
    if not site.keys.is_open:
        lines.append("  token:    clients send it in the header x-unsilent-token")
    page = f"#token={link_token}" if link_token else " (it needs a token that may read)"
    lines.append(f"  page:     {url}/_ui/{page}")
    if link_token and site.keys.has_stored:
        lines.append(f"            (of the project {site.projects.location.project}; another needs its own token)")
    lines.append(f"  store:    {site.projects.location}; see `unsilent ls` and `unsilent check`")
    return "\n".join(map(printable, lines))
