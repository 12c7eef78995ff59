"""The baseline file of `unsilent check`."""

from collections.abc import Sequence
from pathlib import Path

import click

from unsilent.cli.output import emit, tell
from unsilent.report import Format, Report, TextReport, Threshold, for_sharing
from unsilent.report.baseline import Comparison, Entry, entries_of, read_baseline, written_baseline
from unsilent.report.sharing import is_masked
from unsilent.text.phrasing import counted
from unsilent.text.saved import MAX_SETTINGS_BYTES, saved_bytes
from unsilent.text.terminal import printable


def read(path: Path, will_update: bool) -> list[Entry]:
    """Also before an update, so that a trace which was named by mistake is not written over."""
    try:
        data = saved_bytes(path, MAX_SETTINGS_BYTES)
        return [] if will_update and not data else read_baseline(data)
    except FileNotFoundError:
        if will_update:
            return []
        raise _refusal(path, "there is no such file; write it with --update-baseline") from None
    except (OSError, ValueError) as error:
        raise _refusal(path, str(getattr(error, "strerror", error))) from None


def update(path: Path, report: Report, old: list[Entry], crashed: bool) -> list[Entry]:
    if crashed or report.unreadable or not report.runs:
        tell(printable(f"{path} is left as it is, since not everything could be checked"))
        return old
    entries = entries_of(report)
    try:
        path.write_bytes(written_baseline(entries).encode(errors="backslashreplace"))
    except OSError as error:
        raise _refusal(path, f"it cannot be written: {error.strerror}") from None
    added, removed = len({*entries} - {*old}), len({*old} - {*entries})
    tell(printable(f"{path} holds {counted(len({*entries}), 'cause')}: {added} added, {removed} removed"))
    return entries


def show(
    report: Report, known: Sequence[Entry], format_: Format, text: TextReport, fail_on: Threshold, mask: bool | None
) -> bool:
    """True if a new cause reaches the threshold."""
    comparison = Comparison(report, known)
    shown = for_sharing(report) if is_masked(format_, mask) else report
    if format_ == "text":
        emit(comparison.text(shown, text))
    elif format_ == "junit":
        emit(comparison.junit(shown, fail_on), as_utf8=True)
    else:
        emit(comparison.json(shown) if format_ == "json" else comparison.markdown(shown), as_utf8=True)
    return comparison.failed(report, fail_on)


def _refusal(path: Path, reason: str) -> click.BadParameter:
    return click.BadParameter(printable(f"{path}: {reason}"), param_hint="--baseline")
