"""The command line. Each command is a module of its own name, imported only when it is used."""

import sys
from importlib import import_module
from keyword import iskeyword

import click

from unsilent.cli.crashes import CRASH, report_crash

_COMMANDS = (
    "run",
    "check",
    "ls",
    "show",
    "brief",
    "diff",
    "freeze",
    "replay",
    "bisect",
    "export",
    "import",
    "rm",
    "audit",
    "serve",
    "explain",
    "learn",
    "smoke",
    "doctor",
    "probe",
    "budget",
    "demo",
)


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        name = cmd_name + "_" * iskeyword(cmd_name)
        return getattr(import_module(f"{__name__}.{name}"), name) if cmd_name in _COMMANDS else None


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120})
@click.version_option(package_name="unsilent")
def unsilent() -> None:
    """Find what an LLM agent lost without saying so.

    \b
    Start with:
      unsilent demo
      unsilent run -- python app.py
      unsilent check trace.json
    """


def main() -> None:
    try:
        unsilent(prog_name="unsilent")
    except Exception as error:
        report_crash(error)
        sys.exit(CRASH)
