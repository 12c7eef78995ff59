"""Checking the runs that are due, and storing the results."""

import hashlib
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext, suppress

from msgspec import Struct
from msgspec.structs import asdict, replace

from unsilent.audit.entries import kept_for_log
from unsilent.checking.edition import edition
from unsilent.diagnosis import Diagnosis, diagnose_run, ledgers_of
from unsilent.entry_points import described
from unsilent.formats.events import as_one_run, read_events
from unsilent.ledger import Ledger
from unsilent.model import Event, Recording, Settings, Step
from unsilent.monitor.consequences import Consequences
from unsilent.monitor.counting import Labels, crash_totals
from unsilent.monitor.hanging import with_waits
from unsilent.monitor.limits import OutOfTime
from unsilent.monitor.summaries import result_of, texts_of
from unsilent.report.views.first import first_views
from unsilent.rules.from_plugins import PluginFailure
from unsilent.rules.registry import all_rules
from unsilent.store import Claim, RunEntry, RunResult, Store, StoreError
from unsilent.store.checks import LEASE_SECONDS, QUIET_SECONDS
from unsilent.store.windows import with_measured_windows

MAX_TRIES = 4
WHOLE_CHECK = "(all)"
_DECIDING = ("rules", "tools", "windows", "tokenizers", "markers", "redact", "risk", "measured")


class Checked(Struct, frozen=True):
    result: RunResult
    ledger: Ledger | None = None
    """This and `diagnosis` are None if the check as a whole crashed, or the run has no steps."""
    diagnosis: Diagnosis | None = None
    crashed: tuple[str, ...] = ()
    """The names of the rules that did, or `WHOLE_CHECK`."""
    damage: tuple[str, ...] = ()
    again_in: float | None = None
    """In so many seconds, an open call will be overdue."""

    @property
    def texts(self) -> list[str]:
        return texts_of(self.ledger.run) if self.ledger else []


class Checker:
    """Of one project's runs."""

    def __init__(
        self, store: Store, settings: Settings, limits: Callable[[], AbstractContextManager[object]] = nullcontext
    ) -> None:
        self._store, self._settings, self._limits = store, settings, limits
        self._labels = Labels(store)
        all_rules()  # not on the first run's time

    def check(self, claim: Claim) -> tuple[Checked, list[str] | None]:
        """Also the signatures that no worker has alerted for this run, or None if another has taken it over.

        Raises only `StoreError`: any other crash is in the result that is saved.
        """
        store = self._store
        settings = with_measured_windows(self._settings, store.location)
        if claim.tries > MAX_TRIES:
            failure = f"was given up: {claim.tries - 1} workers died on this run"
            return self._saved(claim, failed_check(settings, failure), Consequences())
        try:
            with store.database.using("read"):  # a slow store is not the run's fault, so it is read before the limits
                kept, now = store.checks.take_reading(claim.entry.id), store.database.now()
                events = [stored.event for stored in kept.events] if kept else store.events(claim.entry.id)
            with self._limits():
                read = (kept.reading.steps, kept.reading.problems) if kept and kept.reading else None
                checked = check_events(events, claim.entry, now, settings, read)
                follows = self._consequences(claim, checked, events, now)
        except StoreError:
            raise
        except OutOfTime as error:
            failure = f"was given up: {error}; see check_seconds under [monitor]"
        except MemoryError:
            failure = "was given up: it ran out of memory; see check_megabytes under [monitor]"
        except Exception as error:
            failure = f"crashed: {described(error)}"
        else:
            return self._saved(claim, checked, follows)
        return self._saved(claim, failed_check(settings, failure), Consequences())

    def _consequences(self, claim: Claim, checked: Checked, events: Sequence[Event], now: float) -> Consequences:
        """Nothing has happened in a run of the backlog, so it must set off no alert, nor a rule of Prometheus."""
        follows, entry, ledger, diagnosis = Consequences(), claim.entry, checked.ledger, checked.diagnosis
        if ledger and diagnosis and not claim.is_backlog:
            settled = follows.settle(ledger, diagnosis, events, now - entry.received)
            follows.count(entry, ledger, settled, checked.result, self._labels)
            follows.alert(entry, ledger, diagnosis, checked.result, self._store)
        return follows

    def _saved(self, claim: Claim, checked: Checked, follows: Consequences) -> tuple[Checked, list[str] | None]:
        result = replace(checked.result, crashes=(*checked.result.crashes, *follows.crashes.values()))
        checked = replace(checked, result=result, crashed=(*checked.crashed, *follows.crashes))
        new = self._store.checks.save(
            claim,
            result,
            texts=checked.texts,
            again_in=min((wait for wait in (checked.again_in, follows.settles_in) if wait is not None), default=None),
            alerts=follows.alerts,
            totals=follows.totals | crash_totals(checked.crashed),
            unsettled=follows.unsettled,
        )
        return checked, None if new is None else [*new, *follows.unsettled]


def check_due(
    store: Store, settings: Settings, *, limit: int = 20, quiet: float = QUIET_SECONDS, lease: float = LEASE_SECONDS
) -> int:
    """One batch, in this process. Returns how many runs it took, so 0 means that none is due."""
    claims = store.checks.claim(limit, quiet=quiet, lease=lease)
    waiting, checker = list(claims), Checker(store, settings)
    try:
        for claim in claims:
            checker.check(claim)
            waiting.remove(claim)
    finally:
        if waiting:
            with suppress(StoreError):
                store.checks.release(waiting)
    return len(claims)


def failed_check(settings: Settings, how: str) -> Checked:
    result = RunResult(fingerprint=fingerprint_of(settings), crashes=(f"the check {how}",))
    return Checked(result, crashed=(WHOLE_CHECK,))


def check_events(
    events: Sequence[Event],
    entry: RunEntry,
    now: float,
    settings: Settings,
    read: tuple[list[Step], list[str]] | None = None,
) -> Checked:
    """Of one stored run, as it stands at the store's time `now`. `read`: what `read_events` has made of them."""
    recording = as_one_run(f"run {entry.id[:16]}", *(read or read_events(events)), entry.id)
    recording, again_in = with_waits(recording, entry, now, settings)
    checked = replace(check_recording(recording, settings), again_in=again_in, damage=recording.problems)
    if not checked.ledger or not checked.diagnosis:
        return checked
    damaged = [*checked.damage, *checked.result.crashes]
    views = first_views(checked.ledger, checked.diagnosis, events, damaged, entry.id, recording.steps)
    high_risk = kept_for_log(checked.ledger, entry)
    return replace(checked, result=replace(checked.result, first_views=views, high_risk=high_risk))


def check_recording(recording: Recording, settings: Settings) -> Checked:
    """Of one stored run."""
    for ledger in ledgers_of(recording, settings):
        errors: dict[str, Exception] = {}
        diagnosis = diagnose_run(ledger, errors)
        crashes = {rule: f"the rule {rule} crashed: {described(error)}" for rule, error in errors.items()}
        crashes |= {one.rule: one.reason for one in diagnosis.skipped if isinstance(one, PluginFailure)}
        result = result_of(ledger, diagnosis, fingerprint_of(settings), list(crashes.values()))
        return Checked(result, ledger, diagnosis, crashed=tuple(crashes))
    return Checked(RunResult(fingerprint=fingerprint_of(settings)))


def fingerprint_of(settings: Settings) -> str:
    """Changes with the rules, and with any setting that can change what they find."""
    deciding = {name: value for name, value in asdict(settings).items() if name in _DECIDING}
    return hashlib.sha256(f"{edition()} {deciding!r}".encode(errors="replace")).hexdigest()[:12]
