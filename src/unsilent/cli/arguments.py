"""Kinds of argument that several commands take."""

import os
import pkgutil
import re
import sys
from collections.abc import Callable
from functools import reduce
from importlib import import_module
from typing import Any

import click

from unsilent.cli.refusals import Refusal
from unsilent.text.terminal import printable

_LENGTH = re.compile(r"([0-9]{1,9}(?:\.[0-9]{1,3})?)([km]?)")
_WATCHED = re.compile(r"([^=\s]+=)?[\w.]+:[\w.]+")
_UNITS = {"": 1, "k": 1000, "m": 1_000_000}


def token_length(text: str) -> int:
    if not (match := _LENGTH.fullmatch(text.strip().lower().replace("_", ""))):
        raise ValueError(printable(f"expected a number of tokens such as 2000 or 20k, not {text!r}"))
    return round(float(match[1]) * _UNITS[match[2]])


class Tokens(click.IntRange):
    """Also as `32k`."""

    name = "number of tokens"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        is_short = isinstance(value, str) and _LENGTH.fullmatch(value.lower()) and value[-1].isalpha()
        return super().convert(token_length(value) if is_short else value, param, ctx)


def watched(context: click.Context, parameter: click.Parameter, entries: tuple[str, ...]) -> tuple[str, ...]:
    if bad := [entry for entry in entries if not _WATCHED.fullmatch(entry)]:
        raise click.BadParameter(f"{bad[0]!r} is not module:function, module:Class.method or tool=module:function")
    return entries


def function_named(name: str) -> Callable[..., Any]:
    """`app.py:main` is taken for `app:main`."""
    if name.isidentifier():
        raise Refusal(f"name a function as MODULE:FUNCTION, not {name!r}")
    sys.path.insert(0, os.getcwd())
    module, colon, path = name.replace(".py:", ":").partition(":")
    try:  # `resolve_name` refuses files such as 01_demo.py and my-app.py
        found: object = reduce(getattr, path.split("."), import_module(module)) if colon else pkgutil.resolve_name(name)
    except (Exception, SystemExit) as error:
        raise Refusal(f"cannot load {name}: {type(error).__name__}: {error}") from None
    if not callable(found):
        raise Refusal(f"{name} is no function; expected MODULE:FUNCTION")
    return found
