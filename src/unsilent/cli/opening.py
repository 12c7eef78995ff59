"""How `show`, `brief` and `diff` name one run, in the store or in a file."""

import os

import click
from msgspec import Struct

from unsilent.cli.naming import one_run, short_id
from unsilent.cli.refusals import NoSuchRun, Refusal
from unsilent.cli.selecting import Choice, only_stored_runs
from unsilent.cli.stores import reading
from unsilent.formats import Input, read_event_log, read_recording
from unsilent.formats.events import FORMAT_NAME, recording_of
from unsilent.formats.inputs import STANDARD_INPUT
from unsilent.model import Recording, Settings, UnreadableInput
from unsilent.remote import RemoteStore, digest_key
from unsilent.report import InputProblem
from unsilent.report.review import Review, reviews
from unsilent.store import Store
from unsilent.text.phrasing import counted, first_few
from unsilent.text.terminal import printable
from unsilent.text.tokens import TokenizerUnavailable

IN_A_FILE = "FILE#RUN is one run of a file that holds several."
_IDS_SHOWN = 5


class Opened(Struct, frozen=True):
    name: str
    """The file as it was given, or a stored run's id."""
    recording: Recording
    runs: list[Review]
    """Those that were named."""
    total: int

    @property
    def problems(self) -> list[InputProblem]:
        return [InputProblem(self.recording.source, problem) for problem in self.recording.problems]

    def name_of(self, review: Review) -> str:
        return f"{self.name}#{review.run.id}" if self.total > 1 else self.name

    def one(self) -> Review:
        if len(self.runs) > 1:
            raise _ambiguous(self.name, self.total, self.runs)
        return self.runs[0]


def open_runs(name: str | None, choice: Choice, within: str | None = None) -> Opened:
    """A path that exists outranks a run, and outranks `FILE#RUN`."""
    if name and not within and not _is_file(name):
        name, within = file_and_run(name) or (name, None)
    found = _read(name, choice, within) if name and _is_file(name) else _stored(name, choice, within)
    if not found.runs:
        raise Refusal("; ".join([f"{found.recording.source} holds no steps", *(p.reason for p in found.problems)]))
    try:
        for review in found.runs if choice.settings.tokenizers else ():
            _ = review.diagnosis  # a tokenizer is loaded on first use
    except TokenizerUnavailable as error:
        raise click.UsageError(printable(str(error))) from None
    return found


def file_and_run(name: str) -> tuple[str, str] | None:
    """Of `FILE#RUN`, where either may hold a # too."""
    splits = ((name[:at], name[at + 1 :]) for at, char in enumerate(name) if char == "#")
    return next((split for split in splits if _is_file(split[0])), None)


def reviews_of_file(path: str, data: bytes, settings: Settings) -> tuple[Recording, list[Review]]:
    recording = read_recording(path, data)
    events = read_event_log(data).events if recording.format == FORMAT_NAME else []
    return recording, reviews(recording, settings, events)


def reviews_of_stored(store: Store | RemoteStore, run: str, settings: Settings) -> tuple[Recording, list[Review]]:
    events = store.events(run)
    recording = recording_of(f"run {run[:16]}", events, run)
    return recording, reviews(recording, settings, events, digest_key(store))


def _is_file(name: str) -> bool:
    return name == STANDARD_INPUT or os.path.lexists(name)


def _read(path: str, choice: Choice, prefix: str | None) -> Opened:
    if choice.has_conditions:
        raise only_stored_runs(path)
    try:
        recording, found = reviews_of_file(path, Input(path, named=True).read(), choice.settings)
    except UnreadableInput as error:
        raise Refusal(f"{path}: {InputProblem(path, str(error)).reason}") from None
    picked = [each for each in found if each.run.id == prefix] or [
        each for each in found if each.run.id.startswith(prefix or "")
    ]
    if prefix and found and len(picked) != 1:
        raise _ambiguous(path, len(found), picked or found)
    return Opened(path, recording, picked, len(found))


def _stored(name: str | None, choice: Choice, within: str | None) -> Opened:
    try:
        with reading(choice) as store:
            run = one_run(store, name, choice)
            if within:
                raise click.UsageError("give one run")
            return Opened(short_id(store, run.id), *reviews_of_stored(store, run.id, choice.settings), 1)
    except NoSuchRun as error:
        raise Refusal(f"there is no file {name!r}, and {error.message}" if name else error.message) from None


def _ambiguous(path: str, total: int, candidates: list[Review]) -> Refusal:
    ids = first_few([review.run.id for review in candidates], _IDS_SHOWN)
    return Refusal(f"{path} holds {counted(total, 'run')}; after the file and a #, name one of {ids}")
