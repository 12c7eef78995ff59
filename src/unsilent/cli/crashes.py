"""Our own bugs."""

import click

from unsilent.text.terminal import printable

CRASH = 3


def report_crash(error: BaseException | str) -> None:
    """A crash in another process comes as the text of its traceback."""
    import traceback  # slow to import, and every command imports this module

    lines = (error if isinstance(error, str) else "".join(traceback.format_exception(error))).split("\n")
    click.echo("\n".join(map(printable, lines)), err=True, nl=False)
    click.echo("this is a bug in unsilent, not in your trace; please report it with the lines above", err=True)
