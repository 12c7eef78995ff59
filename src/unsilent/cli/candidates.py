"""What a shell may complete. An argument's usage line says what it takes, so no command has to say it again."""

import glob
import re
from collections.abc import Iterator
from contextlib import suppress

import click
from click.shell_completion import CompletionItem
from click.types import StringParamType

_FILES = {"FILE", "TRACE", "SCENE", "COMMAND"}
_RUNS_OFFERED = 30
_TITLE_CHARS = 50


class _Named(StringParamType):
    def __init__(self, kinds: set[str]) -> None:
        self._kinds = kinds

    def shell_complete(self, ctx: click.Context, param: click.Parameter, incomplete: str) -> list[CompletionItem]:
        """The shells take either files or a list. Files go first, as they do in the commands."""
        files = [CompletionItem(incomplete, type="file")] if self._kinds & _FILES else []
        if files and glob.glob(glob.escape(incomplete) + "*"):
            return files
        found = _rules() if "RULE" in self._kinds else _runs(ctx) if "RUN" in self._kinds else ()
        return [CompletionItem(name, help=what) for name, what in found if name.startswith(incomplete)] or files


def offer_candidates(command: click.Command) -> None:
    for parameter in command.params:
        kinds = set(re.findall("[A-Z]+", parameter.metavar or parameter.human_readable_name))
        if kinds & {*_FILES, "RUN", "RULE"} and parameter.type in (click.STRING, click.UNPROCESSED):
            parameter.type = _Named(kinds)


def _rules() -> Iterator[tuple[str, str]]:
    from unsilent.rules.registry import all_rules

    return ((name, rule.summary) for name, rule in all_rules().items())


def _runs(ctx: click.Context) -> Iterator[tuple[str, str]]:
    """Those of a local store only: a key press must not reach the network."""
    from unsilent.cli.naming import LAST, LAST_COMMAND, short_id
    from unsilent.config import ConfigError, load_settings
    from unsilent.remote.address import named_server
    from unsilent.store import Selection, StoreError, open_store
    from unsilent.store.opening import located
    from unsilent.text.phrasing import head
    from unsilent.text.terminal import printable

    yield LAST, "the last run"
    yield LAST_COMMAND, "all runs of the last command"
    with suppress(StoreError, ConfigError):
        folder = ctx.params.get("store")
        if (location := located(folder)).url or (named_server() and not folder):
            return
        with open_store(location, load_settings(ctx.params.get("config")), create=False) as store:
            for run in store.runs(Selection(limit=_RUNS_OFFERED)):
                # An id comes from a trace, and bash would put it on the command line unquoted.
                if re.fullmatch(r"\w[\w.-]*", name := short_id(store, run.id)):
                    yield name, printable(head(run.title, _TITLE_CHARS))
