"""Errors that end a command with a message and exit status 2."""

from collections.abc import Iterator
from contextlib import contextmanager

import click

from unsilent.store.errors import StoreError
from unsilent.text.terminal import printable


class Refusal(click.ClickException):
    exit_code = 2

    def __init__(self, message: object) -> None:
        super().__init__(printable(str(message)))


class NoSuchRun(Refusal):
    pass


@contextmanager
def refusing() -> Iterator[None]:
    try:
        yield
    except StoreError as error:
        raise Refusal(error) from None
