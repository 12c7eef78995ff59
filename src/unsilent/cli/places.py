"""The options that say where runs are: a store, a project in it, or a server; and where the settings are."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

import click

from unsilent.config import ConfigError, load_settings
from unsilent.model import Settings
from unsilent.store import StoreError
from unsilent.store.location import PROJECT_VARIABLE, checked_project
from unsilent.text.terminal import printable

if TYPE_CHECKING:
    from unsilent.remote.address import Server

_Command = Callable[..., None]
_SERVER = "unsilent.server"
_PATH = click.Path(path_type=Path)


def store_options(command: _Command) -> _Command:
    """For a command that writes to a store. It gets `store` and `config`."""
    return store_option(project_option(refuse_server(config_option(command))))


def reading_options(command: _Command) -> _Command:
    """With --server too, which `server_to_read` goes by."""
    help = "Read from this `unsilent serve`, with the token in UNSILENT_READ_TOKEN."
    server = click.option("--server", metavar="URL", help=help, expose_value=False, callback=_keep)
    return store_option(project_option(server(config_option(command))))


def config_option(command: _Command) -> _Command:
    help = "Use this file, not the project's configuration."
    return click.option("--config", type=_PATH, metavar="FILE", help=help)(command)


def refuse_server(command: _Command) -> _Command:
    return click.option("--server", hidden=True, expose_value=False, callback=_refuse)(command)


def store_option(command: _Command) -> _Command:
    help = "Use this folder or postgresql:// URL, not the project's .unsilent."
    return click.option("--store", type=_PATH, metavar="FOLDER|URL", help=help)(command)


def project_option(command: _Command) -> _Command:
    help = "Use this project of the store, not the default one."
    return click.option("--project", metavar="NAME", help=help, expose_value=False, callback=_use_project)(command)


def settings_from(config: Path | None) -> Settings:
    try:
        return load_settings(config)
    except ConfigError as error:
        raise click.UsageError(printable(str(error))) from None


def server_to_read(store: Path | None) -> "Server | None":
    """A flag outranks a variable. Raises `StoreError`."""
    from unsilent.remote.address import Server, named_server  # it brings the database, which a file does not need

    context = click.get_current_context(silent=True)
    flag = context.meta.get(_SERVER) if context else None
    if flag and store:
        raise click.UsageError("give either --server or --store")
    url = flag or ("" if store else named_server())
    return Server.to_read(url) if url else None


def is_server_named() -> bool:
    return bool(click.get_current_context().meta.get(_SERVER))


def require_store(store: Path | str | None) -> None:
    """With the variable set, `ls` lists the server's runs, and `rm last` must not then remove another."""
    from unsilent.remote.address import SERVER_VARIABLE, named_server

    context = click.get_current_context(silent=True)
    if context and context.meta.get(_SERVER):
        raise _needs_store(context, "--server cannot be used")
    if context and not store and named_server():
        raise _needs_store(context, f"{SERVER_VARIABLE} is set")


def _needs_store(context: click.Context, because: str) -> click.UsageError:
    return click.UsageError(
        f"{because}: `{context.command.name}` works on a store itself, and not through a server; "
        "run it on the server's machine, or name the store's folder or postgresql:// URL with --store"
    )


def _keep(context: click.Context, parameter: click.Parameter, url: str | None) -> None:
    if url is not None and not url.strip():  # an unset shell variable must not mean the local store
        raise click.BadParameter("it is empty")
    context.meta[_SERVER] = url


def _refuse(context: click.Context, parameter: click.Parameter, url: str | None) -> None:
    if url is not None:
        raise _needs_store(context, "--server cannot be used")


def _use_project(context: click.Context, parameter: click.Parameter, name: str | None) -> None:
    """Through the variable, which whatever opens the store goes by, in the command's other processes too."""
    if name is None:
        return
    before = os.environ.get(PROJECT_VARIABLE)
    try:
        os.environ[PROJECT_VARIABLE] = checked_project(name)
    except StoreError as error:
        raise click.BadParameter(printable(str(error))) from None

    @context.find_root().call_on_close
    def restore() -> None:
        del os.environ[PROJECT_VARIABLE]
        os.environ.update({} if before is None else {PROJECT_VARIABLE: before})
