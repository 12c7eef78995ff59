"""Settings from `unsilent.toml`, or from `[tool.unsilent]` in `pyproject.toml`."""

import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, get_args

import msgspec

from unsilent.ledger.markers import PLACEHOLDERS, unknown_placeholders
from unsilent.model import Grade, RedactSpec, RetentionSpec, RiskSpec, Settings
from unsilent.model.alerts import AlertsSpec, Kind, ReceiverSpec
from unsilent.model.settings import MonitorSpec
from unsilent.rules.registry import all_rules
from unsilent.text.receivers import receiver_problem
from unsilent.text.redaction.names import normal
from unsilent.text.redaction.patterns import compile_pattern
from unsilent.text.saved import MAX_SETTINGS_BYTES, read_toml, saved_bytes, saved_text
from unsilent.text.sizes import read_age, read_size


class ConfigError(ValueError):
    """The configuration cannot be used. The text names the file and the key."""


def load_settings(path: Path | None = None) -> Settings:
    """From `path`, else from the nearest folder, going up from the current one, that has either file."""
    if path is not None:
        return settings_from(_table(path) or {}, str(path))
    try:
        here = Path.cwd()
    except OSError:  # it has been removed, and no configuration is in it
        return Settings()
    for folder in (here, *here.parents):
        for candidate in (folder / "unsilent.toml", folder / "pyproject.toml"):
            if os.path.isfile(candidate) and (table := _table(candidate)) is not None:
                return settings_from(table, str(candidate))
    return Settings()


def _table(path: Path) -> Mapping[str, Any] | None:
    try:
        text = saved_text(saved_bytes(path, MAX_SETTINGS_BYTES))
        if path.name == "pyproject.toml" and "unsilent" not in text:
            return None  # someone else's file, which need not even parse
        document = read_toml(text)
    except OSError as error:
        raise ConfigError(f"{path}: {error.strerror}") from None
    except ValueError as error:
        raise ConfigError(f"{path}: {error}") from None
    tool = document.get("tool")
    table = tool.get("unsilent") if isinstance(tool, dict) else None
    return table if table is not None or path.name == "pyproject.toml" else document


def settings_from(table: Mapping[str, Any], origin: str) -> Settings:
    if isinstance(table, Mapping):
        for key in table:
            _require(key, (name for name in Settings.__struct_fields__ if name != "measured"), f"{origin}: unknown key")
        for name, spec in (
            ("redact", RedactSpec),
            ("risk", RiskSpec),
            ("retention", RetentionSpec),
            ("monitor", MonitorSpec),
        ):
            for key in table[name] if isinstance(table.get(name), Mapping) else ():
                _require(key, spec.__struct_fields__, f"{origin}: {name} has the unknown key")
        tools = table.get("tools")
        for grades in (table.get("rules"), *(tools.values() if isinstance(tools, Mapping) else ())):
            for rule, grade in grades.items() if isinstance(grades, Mapping) else ():
                _require(rule, all_rules(), f"{origin}: unknown rule")
                _require(grade, get_args(Grade), f"{origin}: {rule} has the unknown grade")
        _check_alert_keys(table.get("alerts"), origin)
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
    if blank := [key for key in RiskSpec.__struct_fields__ if not all(map(str.strip, getattr(settings.risk, key)))]:
        raise ConfigError(f"{origin}: risk.{blank[0]} has an empty entry")
    _check_redaction(settings.redact, origin)
    _check_retention(settings.retention, origin)
    _check_alerts(settings.alerts, origin)
    return settings


def _check_alert_keys(alerts: object, origin: str) -> None:
    if not isinstance(alerts, Mapping):
        return
    for key in alerts:
        _require(key, AlertsSpec.__struct_fields__, f"{origin}: alerts has the unknown key")
    for name, receiver in receivers.items() if isinstance(receivers := alerts.get("receivers"), Mapping) else ():
        if not re.fullmatch(r"[\w-]{1,40}", name):
            raise ConfigError(f"{origin}: a receiver's name must be up to 40 letters, digits, _ or -")
        place = f"{origin}: alerts.receivers.{name}"
        if not isinstance(receiver, Mapping) or receiver.get("kind") not in get_args(Kind):
            raise ConfigError(f"{place} must be a table whose kind is one of: {', '.join(get_args(Kind))}")
        for key in receiver:
            _require(key, ReceiverSpec.__struct_fields__, f"{place} has the unknown key")
        _require(receiver.get("severity", "error"), ("error", "warning"), f"{place} has the unknown severity")


def _check_alerts(alerts: AlertsSpec, origin: str) -> None:
    if not re.fullmatch(r"|https?://[\w.:\[\]-]{1,200}(?:/[\w./~%-]{0,100})?", alerts.link_base):
        raise ConfigError(
            f"{origin}: alerts.link_base must be the server's address, as https://unsilent.example.com, "
            "with no token, password, ? or #"
        )
    for name, receiver in alerts.receivers.items():
        place = f"{origin}: alerts.receivers.{name}"
        for rule in (*receiver.rules, *receiver.except_rules):
            _require(rule, all_rules(), f"{place} has the unknown rule")
        if problem := receiver_problem(receiver):
            raise ConfigError(f"{place}: {problem}")


def _check_retention(limits: RetentionSpec, origin: str) -> None:
    for key, read in (("max_age", read_age), ("max_size", read_size)):
        try:
            if (text := getattr(limits, key)) is not None:
                read(text)
        except ValueError as error:
            raise ConfigError(f"{origin}: retention.{key}: {error}") from None


def _check_redaction(rules: RedactSpec, origin: str) -> None:
    for pattern in rules.patterns:
        try:
            compile_pattern(pattern)
        except ValueError as error:
            raise ConfigError(f"{origin}: redact.patterns cannot use {pattern!r}: {error}") from None
    for name in (*rules.fields, *rules.keep_fields):
        if not re.fullmatch(r"(?=.{0,63}[^\W_])[\w.-]{1,64}", name):
            raise ConfigError(f"{origin}: {name!r} is no field's name; expected up to 64 letters, digits, _, - or .")
    if both := {normal(name) for name in rules.fields} & {normal(name) for name in rules.keep_fields}:
        raise ConfigError(f"{origin}: {min(both)!r} is in both redact.fields and redact.keep_fields")
    for host in rules.hosts:
        if not re.fullmatch(r"(?:\*?\.)?[A-Za-z0-9][A-Za-z0-9.-]*[A-Za-z0-9]", host):
            raise ConfigError(f"{origin}: redact.hosts cannot use {host!r}; expected a name such as 'corp.example.com'")


def _require(value: object, allowed: Iterable[str], complaint: str) -> None:
    if value not in (choices := list(allowed)):
        raise ConfigError(f"{complaint} {value!r}; {suggestion(str(value), choices)}")


def suggestion(typed: str, choices: list[str]) -> str:
    import difflib  # slow to import, and only a mistake needs it

    close = difflib.get_close_matches(typed.lower(), choices, n=1)
    return f"did you mean {close[0]!r}?" if close else f"expected one of: {', '.join(choices)}"
