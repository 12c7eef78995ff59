"""`unsilent project`."""

import secrets
from collections.abc import Callable, Sequence
from typing import Any

import click
from msgspec.structs import asdict

from unsilent.cli.output import emit, emit_json, format_option
from unsilent.cli.refusals import Refusal, refusing
from unsilent.model import Settings
from unsilent.store import DEFAULT_PROJECT, Store, Token, list_projects, open_store
from unsilent.store.location import checked_project
from unsilent.store.tokens import Role
from unsilent.text.local_time import local_time
from unsilent.text.terminal import printable

_USES = {"write": "UNSILENT_TOKEN", "read": "UNSILENT_READ_TOKEN"}


def _options(command: Callable[..., None]) -> Callable[..., None]:
    return click.option("--store", metavar="FOLDER|URL", help="Use this store, not the project's.")(
        format_option(command)
    )


@click.group()
def project() -> None:
    """Keep teams apart on one server, each with its own tokens.

    \b
      unsilent project add shop
      unsilent project token shop --read --label grafana
      unsilent project revoke 3fa9c2d1
    """


@project.command()
@click.argument("name")
@_options
def add(name: str, store: str | None, format_: str) -> None:
    """Make a project, with one token to write and one to read.

    \b
      unsilent project add shop
    """
    with refusing():
        if checked_project(name) in list_projects(store) and name != DEFAULT_PROJECT:
            raise Refusal(f"the project {name} exists; for another token, see `unsilent project token --help`")
        with _holder(store) as holder:
            open_store(holder.location, Settings(), project=name).close()
            _make_tokens(holder, name, ("write", "read"), "", format_)


@project.command()
@click.argument("name")
@click.option("--write", is_flag=True, help="For programs that record, and clients of the gateway.")
@click.option("--read", is_flag=True, help="For the page, the API, --server and Prometheus.")
@click.option("--label", default="", help="Who it is for.")
@_options
def token(name: str, write: bool, read: bool, label: str, store: str | None, format_: str) -> None:
    """Make another token for a project.

    \b
      unsilent project token shop --read --label grafana
    """
    if write == read:
        raise click.UsageError("give either --write or --read")
    with refusing():
        if checked_project(name) not in (names := list_projects(store)) and name != DEFAULT_PROJECT:
            known = f"there is {', '.join(names)}" if names else "there is none"
            raise Refusal(f"no project is called {name}: {known}; make it with `unsilent project add {name}`")
        with _holder(store) as holder:
            _make_tokens(holder, name, ("write",) if write else ("read",), label, format_)


@project.command()
@_options
def ls(store: str | None, format_: str) -> None:
    """List the projects and their tokens.

    \b
      unsilent project ls --format json
    """
    with refusing():
        names, tokens = list_projects(store), list[Token]()
        if DEFAULT_PROJECT in names:
            with _holder(store, create=False) as holder:
                tokens = holder.tokens.all()
    held = {name: [one for one in tokens if one.project == name] for name in names}
    if format_ == "json":
        projects = [{"name": name, "tokens": list(map(asdict, own))} for name, own in held.items()]
        emit_json({"projects": projects})
        return
    for name, own in held.items():
        emit(name if own else f"{name} (no tokens)")
        for one in own:
            emit(f"  {one.id}  {one.role:5}  {local_time(one.created)}  {printable(one.label)}".rstrip())
    if not held:
        emit("there is no project yet; make one with `unsilent project add NAME`")


@project.command()
@click.argument("id")
@_options
def revoke(id: str, store: str | None, format_: str) -> None:
    """End a token. Servers refuse it within seconds.

    \b
      unsilent project revoke 3fa9c2d1
    """
    with refusing():
        exists = DEFAULT_PROJECT in list_projects(store)
        if exists:
            with _holder(store) as holder:
                exists = holder.tokens.revoke(id)
    if not exists:  # what was given may be the secret itself, so it is not repeated
        raise Refusal("no token has this id; `unsilent project ls` lists the ids")
    if format_ == "json":
        emit_json({"revoked": id})
    else:
        emit(f"revoked {id}")


def _make_tokens(holder: Store, name: str, roles: Sequence[Role], label: str, format_: str) -> None:
    made: list[dict[str, Any]] = []
    for role in roles:
        secret = f"uns_{role[0]}_{secrets.token_hex(20)}"
        made.append(asdict(holder.tokens.add(secret, name, role, label)) | {"secret": secret})
    if format_ == "json":
        emit_json({"tokens": made})
        return
    for one in made:
        emit(f"{_USES[one['role']]}={one['secret']}")
    emit("keep what is printed: the store has only its digest", err=True)


def _holder(store: str | None, create: bool = True) -> Store:
    """The default project holds the tokens of all."""
    return open_store(store, Settings(), create, project=DEFAULT_PROJECT)
