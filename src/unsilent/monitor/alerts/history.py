"""What became of a project's alerts."""

from typing import Annotated, get_args

from msgspec import Meta, Struct

from unsilent.model.alerts import AlertsSpec
from unsilent.store import Queued, Store
from unsilent.store.outbox import State

MAX_LISTED = 1000


class Asked(Struct, frozen=True, forbid_unknown_fields=True):
    state: State | None = None
    limit: Annotated[int, Meta(ge=1, le=MAX_LISTED)] = 10
    """For each state."""


class Tally(Struct, frozen=True, kw_only=True):
    name: str
    kind: str | None
    """None: it is no longer configured."""
    sent: int
    waiting: int
    given_up: int
    held_back: int
    """Runs that the next alerts will count."""


class Told(Struct, frozen=True, kw_only=True):
    id: str
    receiver: str
    state: State
    queued: float
    run: str
    cause: str
    rule: str | None
    """None if the run's present result does not have the cause."""
    held_back: int
    tries: int
    problem: str


class History(Struct, frozen=True):
    receivers: list[Tally]
    alerts: list[Told]
    left_out: int


def history_of(store: Store | None, spec: AlertsSpec, asked: Asked) -> History:
    """The tallies are for all time, though the outbox forgets what is settled."""
    states, limit = [asked.state] if asked.state else get_args(State), asked.limit
    counts = store.outbox.counts() if store else {}
    totals = {labels: int(n) for (name, labels), n in store.counters.all().items() if name == "alerts"} if store else {}
    tallies = [
        Tally(
            name=name,
            kind=spec.receivers[name].kind if name in spec.receivers else None,
            sent=totals.get((("outcome", "sent"), ("receiver", name)), 0),
            waiting=counts.get((name, "waiting"), 0),
            given_up=totals.get((("outcome", "given_up"), ("receiver", name)), 0),
            held_back=counts.get((name, "suppressed"), 0),
        )
        for name in dict.fromkeys([*spec.receivers, *sorted(name for name, _ in counts)])
    ]
    alerts = [_told(store, one) for state in states for one in store.outbox.latest(state, limit)] if store else []
    kept = sum(count for (_, state), count in counts.items() if state in states)
    return History(tallies, sorted(alerts, key=lambda one: -one.queued), max(0, kept - len(alerts)))


def _told(store: Store, alert: Queued) -> Told:
    listed = store.listing.one(alert.run)
    problems = listed.result.problems if listed and listed.result else ()
    return Told(
        id=f"msg_{alert.id}",
        receiver=alert.destination,
        state=alert.state,
        queued=alert.queued,
        run=alert.run,
        cause=alert.signature,
        rule=next((problem.rule for problem in problems if problem.signature == alert.signature), None),
        held_back=alert.suppressed,
        tries=alert.tries,
        problem=alert.problem,
    )
