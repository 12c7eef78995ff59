"""Files and stored runs as jobs."""

import os
from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

from unsilent.checking import add_input, add_recording, add_trace, is_too_large_to_hold
from unsilent.checking.workers import Job, Work
from unsilent.formats import Input
from unsilent.formats.events import recording_of
from unsilent.model import Event, Settings
from unsilent.report import Report

if TYPE_CHECKING:
    from unsilent.remote import Runs
    from unsilent.store import RunEntry

_GZIP_RATIO = 8
_BYTES_PER_STEP = 10_000


def file_job(found: Input, settings: Settings) -> Job:
    def load() -> Work:
        return partial(add_trace, source=found.source, data=found.read(), settings=settings, named=found.named)

    try:
        size = os.path.getsize(found.source)
    except (OSError, ValueError):
        size = 0
    from_disk = partial(add_input, found=found, settings=settings) if is_too_large_to_hold(found) else None
    return Job(found.source, size * (_GZIP_RATIO if found.source.endswith(".gz") else 1), load, from_disk)


def stored_job(store: "Runs", run: "RunEntry", settings: Settings) -> Job:
    source = f"run {run.id[:16]}"

    def load() -> Work:
        return partial(_add_events, source, store.events(run.id), run.id, settings)

    return Job(source, run.steps * _BYTES_PER_STEP, load)


def _add_events(source: str, events: Sequence[Event], run: str, settings: Settings, report: Report) -> None:
    add_recording(report, recording_of(source, events, run), settings)
