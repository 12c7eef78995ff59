"""Which folder a project's store is in."""

import os
from pathlib import Path

FOLDER = ".unsilent"
VARIABLE = "UNSILENT_STORE"
_PROJECT_MARKS = (".git", "unsilent.toml", "pyproject.toml", "package.json")


def store_folder(named: Path | None = None) -> Path:
    """The one that is named; else the nearest that exists within the project; else a new one at the project's root."""
    if named or (named := Path(os.environ[VARIABLE]) if os.environ.get(VARIABLE) else None):
        return named.absolute()
    here = Path.cwd()
    for folder in (here, *here.parents):
        if _is_own(folder / FOLDER) or any(_is_own(folder / mark) for mark in _PROJECT_MARKS):
            return folder / FOLDER
    return here / FOLDER


def make_private(folder: Path, database: Path) -> None:
    """SQLite gives its journal files the mode of the database."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    folder.mkdir(mode=0o700, exist_ok=True)
    if not database.exists():
        # A folder that holds other things, such as a project's root, must not be hidden from git.
        is_ours = all(path.name.startswith(database.name) for path in folder.iterdir())
        if is_ours:
            (folder / ".gitignore").write_text("*\n")
        os.close(os.open(database, os.O_CREAT | os.O_WRONLY, 0o600))


def _is_own(path: Path) -> bool:
    """Another user's folder, as in /tmp, must not receive our prompts."""
    try:
        owner = path.stat().st_uid
    except OSError:
        return False
    return not hasattr(os, "getuid") or owner in (os.getuid(), Path.cwd().stat().st_uid)
