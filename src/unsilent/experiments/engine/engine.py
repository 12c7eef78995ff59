"""Runs trials: within a cap, at a pace, each one stored, and none paid for twice.

    answers = Engine(target, name="smoke", **options).run([Trial("Hello", max_tokens=5)])

An experiment that asks in rounds states its worst case once. It can be resumed until its block ends without an error:

    with Engine(target, name="bisect", **options) as engine:
        engine.expect(engine.worst_case([largest]) * rounds)
        [answer] = engine.run([Trial(prompt_made_from(engine.seed))])
"""

import asyncio
import os
import sqlite3
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import replace

from unsilent.config import load_settings
from unsilent.experiments.engine.askers import CallableAsker, HttpAsker, Prepared
from unsilent.experiments.engine.costs import Account, Cost
from unsilent.experiments.engine.endpoint import Endpoint, Target, host_of
from unsilent.experiments.engine.journal import Journal, digest
from unsilent.experiments.engine.options import Chosen, Options
from unsilent.experiments.engine.outcomes import answer_in, cost_of, refused_settings, verdict_on
from unsilent.experiments.engine.pacing import Pacer
from unsilent.experiments.engine.progress import Progress, tell
from unsilent.experiments.engine.threads import Bridge
from unsilent.experiments.engine.trials import Answer, ExperimentError, Trial
from unsilent.model import Event
from unsilent.remote.proxies import is_loopback
from unsilent.store import StoreError, open_store
from unsilent.store.entries import TRIAL_ORIGIN
from unsilent.store.location import make_folder
from unsilent.text.phrasing import head
from unsilent.text.retry_after import seconds_in

if TYPE_CHECKING:
    from typing_extensions import Unpack

BACKOFF_SECONDS = (1.0, 4.0, 15.0)
MAX_RETRY_AFTER = 300
_REMOTE_CONCURRENCY = 4


class Engine:
    def __init__(self, target: Target, *, name: str = "experiment", **options: "Unpack[Options]") -> None:
        """Raises `ValueError` for a bad option, and `ExperimentError` from here on."""
        self.target, self._name = target, name
        self._options = chosen = Chosen(**options)
        is_remote = isinstance(target, Endpoint) and not is_loopback(host_of(target))
        self._at_once = chosen.concurrency or (_REMOTE_CONCURRENCY if is_remote else 1)
        self._bridge = Bridge()
        self._asker: HttpAsker | CallableAsker
        if isinstance(target, Endpoint):
            self._asker = HttpAsker(target, chosen.fields or {}, chosen.timeout)
        elif callable(target):
            self._asker = CallableAsker(target, chosen.fields or {}, self._bridge, self._at_once)
        else:
            raise TypeError(f"expected an Endpoint or a callable, not {type(target).__name__}")
        self.target_name = self._asker.name
        self._account = Account(f"{name} of {self._asker.name}", chosen, is_free=not is_remote)
        self._pacer = Pacer(chosen.requests_per_minute, chosen.tokens_per_minute)
        self._progress = Progress(name, quiet=chosen.quiet)
        self._opened: ExitStack | None = None
        self._refused: set[str] = set()

    def __enter__(self) -> "Engine":
        chosen = self._options
        with _storing(), ExitStack() as stack:
            self.settings = load_settings(None if chosen.config is None else Path(chosen.config))
            self.store = stack.enter_context(open_store(chosen.store, self.settings))
            if self.store.location.url:
                make_folder(self.store.folder)
            self._journal = Journal(self.store.folder, digest(self._name, self._asker.identity), fresh=chosen.fresh)
            self._opened = stack.pop_all()
        self.seed = self._journal.seed
        """Random, and the same after resuming: trials that are made from it are recognised."""
        self._origin = f"{TRIAL_ORIGIN}{self._name} #{os.urandom(4).hex()}"
        self._asked: Counter[str] = Counter()
        self._has_resumed = False
        return self

    def __exit__(self, kind: object, *_: object) -> None:
        opened, self._opened = self._opened, None
        with opened or ExitStack(), _storing():
            self._progress.clear()
            self._journal.close(is_finished=kind is None)

    @property
    def spent(self) -> Cost:
        return self._account.spent

    def worst_case(self, trials: Sequence[Trial]) -> Cost:
        return sum((self._asker.prepare(trial).worst for trial in trials), Cost())

    def expect(self, worst: Cost, *, likely: str = "") -> None:
        """States the cost of the rounds to come, and has it accepted. A round that goes beyond it asks again.

        `likely` is said after it, where the worst case is far above the usual one.
        """
        self._progress.clear()
        self._account.allow(worst, likely)
        self._progress.total = self._progress.done + worst.requests

    def run(self, trials: Sequence[Trial]) -> list[Answer]:
        """In the trials' order. A trial that is given twice is asked twice."""
        if self._opened is None:
            with self:
                return self.run(trials)
        prepared = [self._asker.prepare(trial) for trial in trials]
        keys = [self._key(each) for each in prepared]
        with _storing():
            answers = {number: answer for number, key in enumerate(keys) if (answer := self._earlier(key))}
            todo = [(number, keys[number], each) for number, each in enumerate(prepared) if number not in answers]
            self._progress.clear()
            if todo:
                self._account.allow(sum((each.worst for *_, each in todo), Cost()))
            self._progress.total = max(self._progress.total, self._progress.done + len(trials))
            self._progress.done += len(answers)
            if todo:
                self._bridge.wait_for(self._run(iter(todo), min(self._at_once, len(todo)), answers))
        return [answers[number] for number in range(len(trials))]

    def _key(self, prepared: Prepared) -> str:
        content = digest(prepared.url, prepared.data)
        self._asked[content] += 1
        return f"{content}-{self._asked[content]}"

    def _earlier(self, key: str) -> Answer | None:
        run = self._journal.run_of(key)
        events = self.store.events(run) if run and self.store.find(run) else []
        attempts = [event for event in events if event.head["kind"] != "run"]
        if not run or not attempts:
            return None
        if not self._has_resumed and not self._options.quiet:
            self._progress.clear()
            tell(f"{self._name}: resuming with the trials that finished earlier; --fresh starts again")
        self._has_resumed = True
        try:
            return replace(answer_in(attempts[-1], run), resumed=True)
        except ValueError:  # masking has broken its JSON
            return None

    async def _run(self, todo: Iterator[tuple[int, str, Prepared]], workers: int, answers: dict[int, Answer]) -> None:
        errors: list[Exception] = []

        async def work() -> None:
            """After an error nothing new is asked, but what is under way has been paid for, and is kept."""
            try:
                while not errors and (job := next(todo, None)):
                    answers[job[0]] = await self._try(*job[1:])
                    self._progress.done += 1
                    self._progress.draw()
            except Exception as error:
                errors.append(error)

        self._progress.draw()
        try:
            await asyncio.gather(*(work() for _ in range(workers)), return_exceptions=True)
        finally:
            await self._asker.close()
        if errors:
            raise errors[0]

    async def _try(self, key: str, prepared: Prepared) -> Answer:
        run, attempts = os.urandom(8).hex(), list[Event]()
        try:
            for backoff in (*BACKOFF_SECONDS, None):
                event, answer = await self._attempt_as_allowed(run, prepared)
                attempts.append(event)
                verdict = verdict_on(event, answer.error)
                if verdict != "passing" or backoff is None:
                    break
                wish = seconds_in(event.head.get("headers", {}).get("retry-after", ""))
                if wish is not None and wish > MAX_RETRY_AFTER:
                    raise ExperimentError(f"{self._asker.name} asks for a pause of {wish:,.0f} seconds; resume then")
                self._pacer.hold(time.monotonic() + (pause := backoff if wish is None else wish))
                self._progress.draw(f"retrying in {pause:.0f} s")
            if verdict == "final" and _is_worth_resuming(event, answer):
                self._journal.note(key, run)
        finally:
            if attempts:
                self._keep(run, prepared.trial, attempts)
        if verdict == "hopeless" and answer.error:
            said = self.store.masked(f"{answer.error.status or ''} {head(answer.error.message, 300)}".strip())
            raise ExperimentError(f"{self._asker.name} cannot be used: {said}; `unsilent doctor` checks an endpoint")
        return answer

    async def _attempt_as_allowed(self, run: str, prepared: Prepared) -> tuple[Event, Answer]:
        """Without those of the experiment's own settings that the endpoint refuses. The user's fields stay."""
        given = {*(self._options.fields or ()), *prepared.trial.fields}
        ours = {name for name in ("temperature", "seed") if getattr(prepared.trial, name) is not None} - given
        while True:
            dropped = ours & self._refused
            allowed = self._asker.prepare(replace(prepared.trial, **dict.fromkeys(dropped))) if dropped else prepared
            event, answer = await self._attempt(run, allowed)
            refused = refused_settings(answer.error) & (ours - dropped)
            if not refused:
                return event, answer
            for name in sorted(refused - self._refused):
                self._progress.clear()
                tell(f"{self._name}: {self._asker.name} refuses the {name}, so none is set and answers may vary")
            self._refused |= refused

    async def _attempt(self, run: str, prepared: Prepared) -> tuple[Event, Answer]:
        await self._pacer.wait(prepared.worst.tokens)
        self._account.reserve(prepared.worst)
        started, cost = time.time(), prepared.worst
        try:
            event, value = await self._asker.ask(prepared)
            event.head.update(id=os.urandom(8).hex(), run=run, started=started, ended=time.time())
            answer = replace(answer_in(event, run), value=value)
            cost = cost_of(event, answer, prepared.worst)
        finally:
            self._account.settle(prepared.worst, cost)
        return event, answer

    def _keep(self, run: str, trial: Trial, attempts: list[Event]) -> None:
        name = f"{self._name}, {trial.label}" if trial.label else self._name
        times = {"started": attempts[0].head["started"], "ended": attempts[-1].head["ended"]}
        self.store.add([Event({"kind": "run", "id": run, "run": run, "name": name, **times}), *attempts], self._origin)


def _is_worth_resuming(event: Event, answer: Answer) -> bool:
    """A refusal was free, and a crash may have been mended since."""
    return answer.error is None and event.head.get("returned") != "other"


@contextmanager
def _storing() -> Iterator[None]:
    try:
        yield
    except (StoreError, sqlite3.Error) as error:
        raise ExperimentError(f"trials cannot be stored: {error}") from None
