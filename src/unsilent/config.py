"""Settings from `unsilent.toml`, or from `[tool.unsilent]` in `pyproject.toml`."""

import difflib
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, get_args

import msgspec

from unsilent.ledger.markers import PLACEHOLDERS, unknown_placeholders
from unsilent.model import Grade, Settings
from unsilent.rules.registry import all_rules
from unsilent.text.decoding import decode

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib


class ConfigError(ValueError):
    """The configuration cannot be used. The text names the file and the key."""


def load_settings(path: Path | None = None) -> Settings:
    """From `path`, else from the nearest folder, going up from the current one, that has either file."""
    if path is not None:
        return settings_from(_table(path) or {}, str(path))
    for folder in (Path.cwd(), *Path.cwd().parents):
        for candidate in (folder / "unsilent.toml", folder / "pyproject.toml"):
            if candidate.is_file() and (table := _table(candidate)) is not None:
                return settings_from(table, str(candidate))
    return Settings()


def _table(path: Path) -> Mapping[str, Any] | None:
    try:
        text = decode(path.read_bytes())
        if path.name == "pyproject.toml" and "unsilent" not in text:
            return None  # someone else's file, which need not even parse
        document = tomllib.loads(text)
    except OSError as error:
        raise ConfigError(f"{path}: {error.strerror}") from None
    except tomllib.TOMLDecodeError as error:
        raise ConfigError(f"{path}: not valid TOML: {error}") from None
    tool = document.get("tool")
    table = tool.get("unsilent") if isinstance(tool, dict) else None
    return table if table is not None or path.name == "pyproject.toml" else document


def settings_from(table: Mapping[str, Any], origin: str) -> Settings:
    if isinstance(table, Mapping):
        for key in table:
            _require(key, Settings.__struct_fields__, f"{origin}: unknown key")
        tools = table.get("tools")
        for grades in (table.get("rules"), *(tools.values() if isinstance(tools, Mapping) else ())):
            for rule, grade in grades.items() if isinstance(grades, Mapping) else ():
                _require(rule, all_rules(), f"{origin}: unknown rule")
                _require(grade, get_args(Grade), f"{origin}: {rule} has the unknown grade")
    try:
        settings = msgspec.convert(table, Settings)
    except msgspec.ValidationError as error:
        raise ConfigError(f"{origin}: {error}") from None
    if bad := [model for model, window in settings.windows.items() if window <= 0]:
        raise ConfigError(f"{origin}: the window of {bad[0]!r} must be a positive number of tokens")
    if any(len(marker.text.strip()) < 3 for marker in settings.markers):
        raise ConfigError(f"{origin}: a marker's text must have at least 3 characters")
    for marker in settings.markers:
        if unknown := unknown_placeholders(marker.text):
            raise ConfigError(f"{origin}: a marker has the unknown placeholder {unknown[0]}; expected {PLACEHOLDERS}")
    return settings


def _require(value: object, allowed: Iterable[str], complaint: str) -> None:
    if value not in (choices := list(allowed)):
        raise ConfigError(f"{complaint} {value!r}; {suggestion(str(value), choices)}")


def suggestion(typed: str, choices: list[str]) -> str:
    close = difflib.get_close_matches(typed.lower(), choices, n=1)
    return f"did you mean {close[0]!r}?" if close else f"expected one of: {', '.join(choices)}"
