"""What the fixture gives a test."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from unsilent.ledger.match import WHOLE, best_of
from unsilent.model import Recording
from unsilent.pytest_plugin.expected import looking_for
from unsilent.recorder.capturing import Capture, Captured
from unsilent.report import Report, TextReport
from unsilent.rules.registry import all_rules
from unsilent.text.phrasing import counted, listed
from unsilent.text.terminal import printable

if TYPE_CHECKING:
    from unsilent.experiments.scenes import Replayed

_NAMES_SHOWN = 8
_ERROR_LINES_SHOWN = 30


class RecordedTest:
    """Each method looks at what the test has done so far, and waits until that is stored."""

    def __init__(self, capture: Capture) -> None:
        self._capture = capture
        self._replays: list[Recording] = []

    def __repr__(self) -> str:
        return "<the test's recording>"

    def check(self) -> Report:
        return self._read().report()

    def replay(
        self, scene: str | os.PathLike[str], command: Sequence[str | os.PathLike[str]], **options: Any
    ) -> Replayed:
        """Run a program offline against a frozen scene. What it does counts as the test's own."""
        __tracebackhide__ = True
        from unsilent.experiments.scenes import run_program

        replayed = run_program(scene, command, **options)
        self._replays += replayed.scene.recordings()
        if replayed.stopped or replayed.status or not replayed.served:
            errors = map(printable, replayed.errors.splitlines()[-_ERROR_LINES_SHOWN:])
            raise AssertionError("\n".join(["the replay did not succeed", str(replayed), *errors]))
        return replayed

    def _read(self) -> Captured:
        own = self._capture.read()
        return replace(own, recordings=[*own.recordings, *self._replays])

    def assert_all_reached(self, records: object, *, key: str = "") -> None:
        """Every record stood whole in a request that was answered, and that the server is not seen to have cut."""
        __tracebackhide__ = True
        if isinstance(records, Iterator):
            raise TypeError("assert_all_reached: the records are an iterator, which the test may have used up")
        matcher = looking_for(self._capture.as_stored(records), key)
        read, sent = list[str](), list[str]()
        for ledger in self._read().ledgers():
            for call in ledger.run.calls:
                cut = ledger.reading(call).cut
                was_read = call.reply and not call.failure and (not cut or cut.sign == "shifted")
                (read if was_read else sent).extend(m.text for m in (call.request.messages if call.request else ()))
        names = matcher.names
        account = best_of(len(names), map(matcher.account, dict.fromkeys(read)))
        if account.complete and account.certain:
            return
        missing = [name for name, fate in zip(names, account.fates, strict=True) if fate != WHOLE]
        shown = missing[:_NAMES_SHOWN] + [f"{len(missing) - _NAMES_SHOWN:,} more"] * (len(missing) > _NAMES_SHOWN)
        problem = f"{account.whole:,} of {counted(len(names), 'record')} reached the model; missing: {listed(shown)}"
        if (in_vain := best_of(len(names), map(matcher.account, dict.fromkeys(read + sent))).whole) > account.whole:
            problem = f"{in_vain:,} of {counted(len(names), 'record')} were sent, but {in_vain - account.whole:,} "
            problem += "only in requests that failed or that the server cut"
        elif not account.certain:
            problem = "the records cannot be told apart in a prompt; give each an id or a text of its own"
        raise AssertionError(printable(problem))

    def assert_no_finding(self, *rules: str) -> None:
        """None of these rules found anything, not even a note. With no names, no rule at all."""
        __tracebackhide__ = True
        if unknown := [rule for rule in rules if rule not in all_rules()]:
            raise ValueError(f"assert_no_finding: there is no rule {unknown[0]!r}; `unsilent explain` lists them")
        found = [
            "\n".join(TextReport().finding(finding, run.source))
            for run in self.check().runs
            for finding in run.findings
            if finding.rule in rules or not rules
        ]
        if found:
            raise AssertionError("\n\n".join(found))
