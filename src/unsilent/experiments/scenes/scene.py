"""A scene: the black boxes of one command's runs, in one file."""

import os
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from importlib.metadata import version
from pathlib import Path

from msgspec import Struct

from unsilent.checking import add_recording
from unsilent.formats.blackbox import black_box_lines
from unsilent.formats.events import recording_of
from unsilent.formats.events.merging import merged
from unsilent.formats.recordings import read_event_log
from unsilent.model import Event, Recording, Settings, Step, UnreadableInput
from unsilent.protocols.values import as_dict
from unsilent.report import Report
from unsilent.store.exporting import for_strangers
from unsilent.text.jsontext import parsed
from unsilent.text.saved import saved_text
from unsilent.threads import group_into_runs

STALE = "x-unsilent-stale"
"""A header of a reply that was given to another request than the one before it."""
_HEADER_BYTES = 4096


class ReplayError(Exception):
    """What was asked cannot be done. The text says why."""


class Frozen(Struct, eq=False):
    """A step, and the event that has its bodies as they were."""

    number: int
    step: Step
    event: Event

    @property
    def request(self) -> bytes:
        return self.event.bodies.get("request", b"")

    @property
    def response(self) -> bytes:
        return self.event.bodies.get("stream") or self.event.bodies.get("response", b"")

    @property
    def is_stale(self) -> bool:
        headers = self.event.head.get("headers")
        return isinstance(headers, dict) and STALE in headers


class Scene:
    def __init__(self, source: str, runs: Mapping[str, Sequence[Event]], *, is_personal: bool = True) -> None:
        self.source, self.runs = source, runs
        self.is_personal = is_personal
        """Whether personal data is masked in its file."""

    def recordings(self) -> list[Recording]:
        return [recording_of(self.source, events, run) for run, events in self.runs.items()]

    @cached_property
    def events(self) -> list[Event]:
        """One for each step."""
        return merged(event for events in self.runs.values() for event in events)

    @cached_property
    def steps(self) -> list[Frozen]:
        """Numbered as `show` does. With several runs, the numbers go on from one to the next."""
        events = {event.head["id"]: event for event in self.events}
        steps = [step for recording in self.recordings() for run in group_into_runs(recording) for step in run.steps]
        return [Frozen(number, step, events.get(step.id, Event({}))) for number, step in enumerate(steps, 1)]

    @cached_property
    def calls(self) -> list[Frozen]:
        return [each for each in self.steps if each.step.kind == "model" and each.event.head.get("kind") == "http"]

    def step(self, number: int) -> Frozen:
        if not 1 <= number <= len(self.steps):
            raise ReplayError(f"there is no step {number}: {self.source} has steps 1 to {len(self.steps)}")
        return self.steps[number - 1]

    def report(self, settings: Settings) -> Report:
        report = Report()
        for recording in self.recordings():
            add_recording(report, recording, settings)
        return report

    def lines(self, settings: Settings, *, personal: bool = True) -> Iterator[bytes]:
        """The file. The same runs always give the same bytes, and one value has one placeholder in all of them."""
        personal = personal or settings.redact.personal
        about = {"masked": ["credentials", *["personal"] * personal], "written_by": version("unsilent")}
        everything = [event for events in self.runs.values() for event in events]
        masked = iter(for_strangers(everything, settings.redact, personal=personal, repeatable=True))
        for run, events in self.runs.items():
            yield from black_box_lines(run, [next(masked) for _ in events], about)


def load_scene(path: str | os.PathLike[str]) -> Scene:
    """From `freeze` or `export`. Raises `UnreadableInput`, also for a damaged file: half a scene proves nothing."""
    try:
        log = read_event_log(data := Path(path).read_bytes())
    except OSError as error:
        raise UnreadableInput(f"cannot read {path}: {error.strerror}") from None
    except UnreadableInput as error:
        raise UnreadableInput(f"{path}: {error}") from None
    if log.problems:
        raise UnreadableInput(f"{path} is damaged: {log.problems[0]}")
    runs: dict[str, list[Event]] = {}
    for event in log.events:
        runs.setdefault(str(event.head.get("run")), []).append(event)
    header = as_dict(parsed(saved_text(data[:_HEADER_BYTES]).lstrip().partition("\n")[0]))
    scene = Scene(os.fspath(path), runs, is_personal=header.get("masked") != ["credentials"])
    if not any("run" in event.head for event in log.events) or not scene.calls:
        raise UnreadableInput(f"{path} is not a scene with a model call; `unsilent freeze` writes one")
    return scene
