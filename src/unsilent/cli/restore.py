"""`unsilent restore`."""

from pathlib import Path

import click
from msgspec.structs import asdict

from unsilent.cli.backup import described
from unsilent.cli.output import emit, emit_json, format_option
from unsilent.cli.places import project_option, refuse_server, require_store, store_option
from unsilent.cli.refusals import refusing
from unsilent.store import backups, locate
from unsilent.text.terminal import printable


@click.command()
@click.argument("file", type=click.Path(path_type=Path))
@store_option
@project_option
@refuse_server
@click.option("--verify", "only_verify", is_flag=True, help="Only check that the file is whole.")
@format_option
def restore(file: Path, store: Path | None, only_verify: bool, format_: str) -> None:
    """Make a store from a backup. It overwrites none.

    \b
      unsilent restore 2026-12-24.backup --store restored
      unsilent restore 2026-12-24.backup --store postgresql://unsilent@db.example.com/traces
    """
    if not only_verify:
        require_store(store)
    with refusing():
        target = None if only_verify else locate(store)
        found = backups.restore(file, target) if target else backups.verify(file)
    if format_ == "json":
        emit_json({"file": str(file), "store": target and str(target), **asdict(found)})
    else:
        emit(printable(f"{f'restored {file} to {target}' if target else f'{file} is whole'}: {described(found)}"))
