"""The command line. Each command is a module of its own name, imported only when it is used."""

import atexit
import gc
import io
import os
import sys

import click

from unsilent.cli.crashes import CRASH, report_crash
from unsilent.cli.lazy import LazyGroup

_TASKS = {
    "Record": {
        "run": "Run a program unchanged, record it, and say what it lost.",
        "serve": "Record, check and show runs as they arrive.",
        "import": "Add traces to the store, with their credentials masked.",
    },
    "Find what went wrong": {
        "check": "Find lost records, false claims and the causes of errors.",
        "view": "Open a trace or the stored runs in the browser.",
        "ls": "List the stored runs, the newest first.",
        "show": "Show a run's tool calls, their results and its findings.",
        "brief": "Sum a run up for a colleague.",
        "diff": "Show where two runs part, and what each did after that.",
        "why": "Follow one fact from its source to the answer.",
        "explain": "Say what a rule finds, or where an error's cause may lie.",
        "demo": "Show a diagnosis, offline.",
    },
    "Prove it": {
        "freeze": "Write a run as a scene: one file, to commit and to replay.",
        "replay": "Run a program again, offline, against a scene.",
        "bisect": "Find how many records get through, and the limit's unit.",
        "smoke": "Send tagged records through a pipeline, and count them.",
        "probe": "Measure an endpoint's real window.",
        "rot": "Measure whether a long context hurts, and what helps.",
        "budget": "Say whether a request fits its window.",
        "doctor": "Check the set-up, and an endpoint's address, key and model.",
    },
    "Keep and share": {
        "learn": "Save the cause and the fix of a failure.",
        "export": "Write one run as a black-box file, to share or keep.",
        "audit": "List high-risk calls and their approvals.",
        "mcp": "Let a coding agent read runs and their diagnoses.",
        "rm": "Remove stored runs for good.",
    },
    "Operate": {
        "worker": "Check stored runs as they arrive, until stopped.",
        "recheck": "Apply today's rules to stored runs, and say what changed.",
        "alerts": "List the alerts, or send a test.",
        "project": "Keep teams apart on one server, each with its own tokens.",
        "prune": "Remove the oldest runs, and give their space back.",
        "backup": "Write a project's whole store to one file, and verify it.",
        "restore": "Make a store from a backup.",
        "migrate": "Copy a local store into PostgreSQL, and verify every run.",
        "completion": "Set up Tab completion for bash, zsh or fish.",
    },
}
_HELP = {"help_option_names": ["-h", "--help"], "max_content_width": 120}


@click.group(cls=LazyGroup, package=__name__, tasks=_TASKS, context_settings=_HELP)
@click.version_option(package_name="unsilent")
def unsilent() -> None:
    """Find what an LLM agent lost without saying so.

    \b
    Start with:
      unsilent demo
      unsilent run -- python app.py
      unsilent check trace.json

    `unsilent COMMAND --help` has examples.
    """
    if not gc.isenabled():  # the command has been imported by now
        gc.freeze()
        gc.enable()


def main() -> None:
    gc.disable()  # imports make many objects and no garbage
    gc.set_threshold(50_000, 4)
    atexit.register(gc.freeze)  # spares a last search for garbage
    _stand_in_for_closed_streams()
    if isinstance(sys.stdout, io.TextIOWrapper):  # the help holds Chinese, which not every console has
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        unsilent(prog_name="unsilent")
    except Exception as error:
        report_crash(error)
        sys.exit(CRASH)


def _stand_in_for_closed_streams() -> None:
    """The stand-ins are not inherited, so the program of `run` finds closed what was closed."""
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:  # it takes the lowest free descriptor, which is the stream's own
            setattr(sys, name, os.fdopen(os.open(os.devnull, os.O_RDWR), mode, encoding="utf-8"))
