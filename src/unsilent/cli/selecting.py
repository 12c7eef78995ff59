"""The options that select stored runs."""

import time
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any

import click
from msgspec import Struct

from unsilent.cli.places import reading_options, settings_from, store_options
from unsilent.model import Settings
from unsilent.store import Selection
from unsilent.store.windows import with_measured_windows
from unsilent.text.local_time import local_time, read_period
from unsilent.text.terminal import printable

SELECTING = """\
A RUN is an id, its first 4 characters or more, `last`, or `last-command` for all that were recorded with the last.
A TIME is local: 2026-12-24, '2026-12-24 22:00', 22:00, 90m, 2h, 3d, yesterday, 'last night', 昨晚, 2小时前."""
_CONDITIONS = {
    "user": ("ID", "Only this user's runs."),
    "session": ("ID", "Only this session's runs."),
    "request_id": ("ID", "Only the runs with this request id."),
    "release": ("NAME", "Only this release's runs."),
    "since": ("TIME", "Only runs that were going at this time or later."),
    "until": ("TIME", "Only runs that started before this time, or the end of this day."),
    "text": ("WORDS", "Only runs with this in a message, a tool's arguments or result, or an error."),
}
_Command = Callable[..., None]


class Choice(Struct, frozen=True):
    """What the shared options say."""

    conditions: Selection
    folder: Path | None
    """Or a store's URL."""
    settings: Settings

    @property
    def has_conditions(self) -> bool:
        return self.conditions != Selection()

    @property
    def conditions_as_typed(self) -> str:
        return " ".join(
            f"{_flag(name)} {local_time(value) if isinstance(value, float) else value!r}"
            for name in _CONDITIONS
            if (value := getattr(self.conditions, name)) is not None
        )


def choice_of(store: Path | None, config: Path | None, conditions: Selection | None = None) -> Choice:
    return Choice(conditions or Selection(), store, with_measured_windows(settings_from(config), store))


def only_stored_runs(path: str) -> click.UsageError:
    return click.UsageError(printable(f"only stored runs can be selected; first `unsilent import {path}`"))


def selection_options(command: _Command) -> _Command:
    """For a command that reads runs. It gets them all as one `choice`."""
    return _with_choice(command, reading_options)


def changing_options(command: _Command) -> _Command:
    """The same for a command that changes the runs that it selects."""
    return _with_choice(command, store_options)


def _with_choice(command: _Command, places: Callable[[_Command], _Command]) -> _Command:
    @wraps(command)
    def with_choice(store: Path | None, config: Path | None, **options: Any) -> None:
        conditions = _conditions({name: options.pop(name) for name in _CONDITIONS})
        command(choice=choice_of(store, config, conditions), **options)

    decorated = places(with_choice)
    for name, (metavar, help) in reversed(_CONDITIONS.items()):
        decorated = click.option(_flag(name), metavar=metavar, help=help)(decorated)
    return decorated


def _flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def _conditions(given: dict[str, Any]) -> Selection:
    now = time.time()
    for name, value in given.items():
        try:
            if value is not None and not value.strip():  # an unset shell variable must not select everything
                raise ValueError("it is empty")
            if value and name == "since":
                given[name] = read_period(value, now)[0]
            elif value and name == "until":
                given[name] = read_period(value, now, after=given["since"])[1]
        except ValueError as error:
            raise click.BadParameter(printable(str(error)), param_hint=_flag(name)) from None
    since, until = given["since"], given["until"]
    if since is not None and until is not None and until <= since:
        raise click.UsageError(f"--since is {local_time(since)}, which is not before --until, {local_time(until)}")
    return Selection(**given)
