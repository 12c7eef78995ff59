"""Record this process for a while, and read the recording back."""

from collections.abc import Sequence

from msgspec import Struct

from unsilent.checking import add_recording
from unsilent.checking.broken_plugins import add_broken_plugins
from unsilent.checking.concluding import conclude
from unsilent.diagnosis import ledgers_of
from unsilent.ledger import Ledger
from unsilent.model import Recording, Settings
from unsilent.probes import probe
from unsilent.recorder.probe.launch import troubles
from unsilent.report import InputProblem, Report
from unsilent.store import Location, StoreError, locate, open_store


class NotRecorded(Exception):
    """The text says why."""


class Captured(Struct, frozen=True):
    recordings: Sequence[Recording]
    settings: Settings
    troubles: Sequence[str] = ()

    def ledgers(self) -> list[Ledger]:
        return [ledger for recording in self.recordings for ledger in ledgers_of(recording, self.settings)]

    @property
    def has_call(self) -> bool:
        return any(step.kind == "model" for recording in self.recordings for step in recording.steps)

    def report(self) -> Report:
        report = Report(damaged=[InputProblem("the recording", trouble) for trouble in self.troubles])
        for recording in self.recordings:
            add_recording(report, recording, self.settings)
        add_broken_plugins(report)
        conclude(report)
        return report


def prepare(store: str = "", config: str = "") -> None:
    """The first call decides on the store and the configuration. By default they are those of the current folder."""
    probe("sdk.captures").prepare(store, config)


class Capture:
    """It records from now until `end`. Call `prepare` first."""

    def __init__(self, name: str, settings: Settings) -> None:
        self._settings, self._capture = settings, probe("sdk.captures").Capture(name)

    def end(self) -> None:
        self._capture.end()

    def read(self) -> Captured:
        """What was recorded so far. Raises `NotRecorded`."""
        runs = list(self._capture.runs)
        folder, problems = self._stored()
        if not runs:
            return Captured((), self._settings, problems)
        try:
            with open_store(folder, self._settings, create=False) as store:
                found = [entry.id for run in runs for entry in store.find(run)]
                problems += ["some of its runs are not in the store"] * (len(found) < len(runs))
                return Captured([store.recording(run) for run in found], self._settings, problems)
        except StoreError as error:
            raise NotRecorded(str(error)) from None

    def as_stored(self, value: object) -> str:
        """Copied and masked as the recording is, so that the two can be compared."""
        data, problem = probe("values").snapshot(value)
        if problem:
            raise ValueError(f"the records cannot be read: {problem}")
        with open_store(self._stored()[0], self._settings, create=False) as store:
            return store.masked(data.decode(errors="replace"))

    def _stored(self) -> tuple[Location, list[str]]:
        try:
            answer = self._capture.stored()
        except OSError as error:
            raise NotRecorded(str(error)) from None
        if "store" not in answer:
            raise NotRecorded("; ".join(troubles(answer)) or "there is no store")
        return locate(answer["store"], answer["project"]), troubles(answer)
