"""The effect of one call, as a value."""

import posixpath
from collections.abc import Iterable, Sequence
from typing import Literal

from msgspec import Struct

from unsilent.story.effects.shell import Command

Kind = Literal["read", "edit", "write", "run", "wait", "idle", "finish", "unknown"]
_WEIGHTIEST_FIRST: tuple[Kind, ...] = ("finish", "edit", "write", "run", "unknown", "wait", "read", "idle")


class Change(Struct, frozen=True):
    """Text that an edit takes out of a file, and what it puts there. `old` is empty where the edit does not say."""

    path: str
    old: str
    new: str


class Effect(Struct, frozen=True, kw_only=True):
    kind: Kind
    """`edit` changes a file's text, and `write` anything else. `idle` is thinking, planning or a to-do list."""
    command: str = ""
    """The shell command, if it is one."""
    verb: str = ""
    """The word that decided `kind`: a program, or a verb of the tool's name, which is given in English."""
    reads: tuple[str, ...] = ()
    edits: tuple[str, ...] = ()
    """May be empty for an edit that names no file, such as `git stash`."""
    ids: tuple[str, ...] = ()
    """The identifiers among the arguments."""
    creates: tuple[str, ...] = ()
    """Those of `edits` that are written whole, and so may be new."""
    removes: tuple[str, ...] = ()
    changes: tuple[Change, ...] = ()
    runs: bool = False
    """It runs a program or code, whatever else it does."""
    commands: tuple[Command, ...] = ()
    """`command`, taken apart."""


def combined(effects: Sequence[Effect], command: str = "", commands: tuple[Command, ...] = ()) -> Effect:
    main = min(effects, key=lambda effect: _WEIGHTIEST_FIRST.index(effect.kind), default=Effect(kind="idle"))
    reads: list[str] = []
    edits: list[str] = []
    creates: list[str] = []
    removes: list[str] = []
    changes: list[Change] = []
    runs = False
    for effect in effects:
        reads += effect.reads
        edits += effect.edits
        creates += effect.creates
        removes += effect.removes
        changes += effect.changes
        runs |= effect.runs
    return Effect(
        kind=main.kind,
        command=command,
        verb=main.verb,
        reads=distinct(reads),
        edits=distinct(edits),
        creates=distinct(creates),
        removes=distinct(removes),
        changes=tuple(changes),
        runs=runs,
        commands=commands,
    )


def distinct(items: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(items)) if items else ()


def placed(path: str, folder: str = "") -> str:
    """The path with forward slashes, as seen from where the command started."""
    path = path.replace("\\", "/")
    is_rooted = path[:1] in ("/", "~", "$") or path[1:2] == ":"
    return posixpath.normpath(path if is_rooted or not folder else f"{folder}/{path}")


def same_file(one: str, other: str) -> bool:
    """The working directory is seldom known, so a path is the same as any that it is the end of."""
    shorter, longer = sorted((one, other), key=len)
    return shorter == longer or longer.endswith(f"/{shorter.removeprefix('./')}")
