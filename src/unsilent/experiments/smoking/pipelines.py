"""The three ways for records to reach a model. Each gives what came back, and what was recorded on the way."""

import json
import shlex
import subprocess
from collections.abc import Callable, Sequence
from copy import deepcopy
from pathlib import Path
from typing import Any

from unsilent.config import load_settings
from unsilent.experiments.engine import Answer, Endpoint, Engine, ExperimentError, Options, Trial
from unsilent.experiments.smoking.material import Material
from unsilent.formats.events import recording_of
from unsilent.recorder import capturing
from unsilent.recorder.capturing import Captured
from unsilent.recorder.session import Session

Pipeline = Endpoint | Callable[..., Any] | Sequence[str]
_TOKENS_PER_ID, _TOKENS_TO_SPARE = 12, 64


class Sender:
    def __init__(self, pipeline: Pipeline, options: Options) -> None:
        self._pipeline, self._timeout = pipeline, options.get("timeout", 600.0)
        store, config = options.get("store"), options.get("config")
        self._store, self._config = Path(store) if store else None, Path(config) if config else None
        self._settings = load_settings(self._config)
        self._captured = Captured((), self._settings)
        target: Endpoint | Callable[..., Any]
        if isinstance(pipeline, Endpoint):
            target = pipeline
        else:

            def target(given: dict[str, Any], **fields: Any) -> Any:
                if callable(pipeline):
                    return pipeline(deepcopy(given["records"]), given["question"], **fields)
                return self._run_command(pipeline, {**given, **({"fields": fields} if fields else {})})

            target.__name__ = getattr(pipeline, "__name__", "a function") if callable(pipeline) else pipeline[0]
            # An earlier answer says nothing of a pipeline that may have changed since.
            options = {**options, "fresh": True, "concurrency": 1}
        self.engine = Engine(target, name="smoke", **options)

    def trial(self, material: Material, label: str) -> Trial:
        room = _TOKENS_TO_SPARE + _TOKENS_PER_ID * len(material.records)
        if isinstance(self._pipeline, Endpoint):
            return Trial(material.prompt, max_tokens=room, temperature=0, label=label)
        return Trial({"records": material.records, "question": material.question}, max_tokens=room, label=label)

    def send(self, trial: Trial) -> tuple[Answer, Captured]:
        if callable(self._pipeline):
            return self._call(trial)
        self._captured = Captured((), self._settings)
        [answer] = self.engine.run([trial])
        if isinstance(self._pipeline, Endpoint):
            store = self.engine.store
            return answer, Captured([store.recording(run.id) for run in store.find(answer.run)], self._settings)
        return answer, self._captured

    def _call(self, trial: Trial) -> tuple[Answer, Captured]:
        capturing.prepare(str(self._store or ""), str(self._config or ""))
        capture = capturing.Capture(f"smoke, {trial.label}", self._settings)
        try:
            [answer] = self.engine.run([trial])
        finally:
            capture.end()
        try:
            return answer, capture.read()
        except capturing.NotRecorded as error:
            raise ExperimentError(f"the pipeline could not be recorded: {error}") from None

    def _run_command(self, command: Sequence[str], given: dict[str, Any]) -> str:
        with Session(command, self._settings, self._store, self._config) as session:
            try:
                done = subprocess.run(
                    command,
                    input=json.dumps(given, default=str).encode(),  # ASCII, which any locale reads
                    stdout=subprocess.PIPE,
                    env=session.environment_with_probe({}),
                    timeout=self._timeout,
                )
            except OSError as error:
                raise ExperimentError(f"cannot run {command[0]}: {error.strerror}") from None
            except subprocess.TimeoutExpired:
                raise ExperimentError(f"{shlex.join(command)} did not end in {self._timeout:g} seconds") from None
            runs = [recording_of(f"run {run[:16]}", events, run) for run, events in session.events().items()]
            self._captured = Captured(runs, self._settings, session.troubles)
        if done.returncode:
            raise ChildProcessError(f"its exit status was {done.returncode}")
        return done.stdout.decode(errors="replace")
