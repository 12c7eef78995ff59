"""What the log says about one call, and how that is taken from a stored run."""

import hashlib
from collections import Counter
from collections.abc import Iterator
from typing import Any

import msgspec
from msgspec import Struct

from unsilent.ledger import Ledger, Reconciler
from unsilent.model import Settings
from unsilent.store import RunEntry, RunResult, Store
from unsilent.story.results import outcome_of
from unsilent.story.risks import RiskyCall, risky_calls
from unsilent.text.jsontext import dumps, parsed
from unsilent.threads import group_into_runs, reply_of

ARGUMENT_CHARS = 2000
UNREADABLE = "unreadable"
_MOST_KEPT = 20


class Entry(Struct, frozen=True, kw_only=True):
    call: str
    """The same in every entry about one call."""
    time: float
    run: str
    step: int = 0
    user: str | None = None
    session: str | None = None
    request_id: str | None = None
    release: str | None = None
    recorded_by: str = ""
    tool: str = ""
    call_id: str | None = None
    risk: str
    arguments: str = ""
    arguments_chars: int = 0
    """Before they were shortened."""
    approval: str = "none"
    approved_by: str = ""
    approval_words: str = ""
    result: str = "unknown"
    result_words: str = ""
    violation: bool = False
    """It ran though it was denied, or with other arguments than were approved."""
    seen_to: int = 0
    """The last event of the store that went into it."""


class Sighting(Struct, frozen=True):
    entry: Entry
    is_inherited: bool
    """The run did not see the model ask for it: it is in the history that the run began with, or was resumed."""


class _Kept(Struct, frozen=True):
    settings: str
    sightings: list[Sighting]


def risk_digest(settings: Settings, key: bytes = b"") -> str:
    return hashlib.sha256(key + msgspec.json.encode(settings.risk)).hexdigest()[:16]


def kept_for_log(ledger: Ledger, stored: RunEntry) -> str:
    """For `RunResult.high_risk`. Nothing if that would make the result large, or on a crash, which the log notes."""
    try:
        if len(calls := risky_calls(ledger)) > _MOST_KEPT:
            return ""
        return msgspec.json.encode(_Kept(risk_digest(ledger.settings), list(_sightings(calls, stored)))).decode()
    except Exception:
        return ""


def sightings_kept(result: RunResult, settings: Settings) -> list[Sighting] | None:
    """None if its check kept none, or had other settings."""
    try:
        kept = msgspec.json.decode(result.high_risk, type=_Kept)
    except msgspec.DecodeError:
        return None
    return kept.sightings if kept.settings == risk_digest(settings) else None


def sightings_in(store: Store, stored: RunEntry, settings: Settings) -> Iterator[Sighting]:
    runs = group_into_runs(store.recording(stored.id))
    reconciler = Reconciler(runs, settings)
    return _sightings([call for run in runs for call in risky_calls(Ledger(run, settings, reconciler))], stored)


def _sightings(calls: list[RiskyCall], stored: RunEntry) -> Iterator[Sighting]:
    times: Counter[str] = Counter()
    for call in calls:
        action = call.action
        name = f"{stored.id} {action.tool} {action.call_id or action.asked_at.id}"
        times[name] += 1
        reply = reply_of(action.asked_at) if action.by_model else None
        is_asked = reply is not None and any(wish.id == action.call_id for wish in reply.tool_calls)
        yield Sighting(_entry(stored, call, f"{name} {times[name]}"), bool(action.call_id) and not is_asked)


def unreadable(stored: RunEntry, error: Exception) -> Sighting:
    words = f"unsilent crashed on this run with {type(error).__name__}, so its calls are not listed"
    entry = Entry(call=_digest(stored.id), time=stored.started, risk=UNREADABLE, result_words=words, **_tags(stored))
    return Sighting(entry, is_inherited=False)


def _entry(stored: RunEntry, call: RiskyCall, name: str) -> Entry:
    action, step = call.action, call.action.ran or call.action.asked_at
    given = (action.ran.input if action.ran else None) or action.arguments
    arguments = _encodable(given if (value := parsed(given)) is None else dumps(value))
    return Entry(
        call=_digest(name),
        time=step.started or stored.started,
        step=step.number,
        tool=_encodable(action.tool[:200]),
        call_id=action.call_id and _encodable(action.call_id[:200]),
        risk=call.risk,
        arguments=arguments[:ARGUMENT_CHARS],
        arguments_chars=len(arguments),
        approval=call.approval.state,
        approved_by=_encodable(call.approval.by[:200]),
        approval_words=_encodable(call.approval.words),
        result=call.result,
        result_words=_encodable(outcome_of(action).excerpt),
        violation=call.ran_though_denied or call.ran_changed,
        **_tags(stored),
    )


def _tags(stored: RunEntry) -> dict[str, Any]:
    names = ("user", "session", "request_id", "release", "recorded_by")
    return {"run": stored.id, "seen_to": stored.last_seq, **{name: getattr(stored, name) for name in names}}


def _digest(name: str) -> str:
    return hashlib.sha256(name.encode(errors="replace")).hexdigest()[:24]


def _encodable(text: str) -> str:
    return text.encode(errors="replace").decode()
