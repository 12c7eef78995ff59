"""One stored run: finding it, reading it, and its bytes."""

import json
import time
from collections.abc import Sequence
from functools import partial
from importlib.metadata import version

from unsilent.api.holding import Diagnosed, Held
from unsilent.formats.blackbox import MAX_BYTES, black_box_lines
from unsilent.formats.events import recording_of
from unsilent.formats.events.merging import merged
from unsilent.model import Event, Settings, Step
from unsilent.monitor.hanging import with_waits
from unsilent.remote import digest_key
from unsilent.report.review import Review, reviews
from unsilent.report.views import ViewError
from unsilent.store import Listed, RunEntry, Selection, Store
from unsilent.store.exporting import for_strangers
from unsilent.text.decoding import decode
from unsilent.text.jsontext import parsed
from unsilent.text.phrasing import counted, head

LAST = "last"


def entry_of(store: Store, name: str) -> RunEntry:
    return listed_of(store, name).entry


def listed_of(store: Store, name: str) -> Listed:
    """By its id, the start of it, or `last`."""
    if listed := store.listing.one(name):
        return listed
    found = store.runs(Selection(limit=1)) if name == LAST else store.find(name)
    if len(found) > 1:
        raise ViewError("bad_request", f"{head(name)!r} could be {counted(len(found), 'run')}; give more of the id")
    if not found:
        raise ViewError(
            "not_found", f"no run has the id {head(name)!r}; it may have been removed, or joined to another"
        )
    return store.listing.one(found[0].id) or Listed(found[0], None)


def review_of(store: Store, entry: RunEntry, settings: Settings, held: Held) -> tuple[Review, Sequence[str]]:
    """With the parts that could not be read. It notes on `held` how large the run is, and for how long this holds."""
    events = store.events(entry.id)
    with store.database.using("read"):
        now = store.database.now()
    recording, again_in = with_waits(recording_of(f"run {entry.id[:16]}", events, entry.id), entry, now, settings)
    if not (found := reviews(recording, settings, events, digest_key(store))):
        raise ViewError("unreadable", "; ".join([f"run {entry.id[:16]} holds no steps", *recording.problems[:3]]))
    held.bytes = sum(len(body) for event in events for body in event.bodies.values())
    held.expires = held.expires if again_in is None else time.monotonic() + again_in
    return found[0], recording.problems


def diagnose(store: Store, entry: RunEntry, settings: Settings, held: Held) -> None:
    review, damaged = review_of(store, entry, settings, held)
    held.runs = [Diagnosed(review, entry.id, damaged, partial(_bytes_of, store, entry.id, settings))]


def _bytes_of(store: Store, run: str, settings: Settings, step: Step) -> str | None:
    """Read again when they are asked for: with each request whole, they are far larger than the run."""
    events = merged(event for event in store.events(run) if event.head.get("id") == step.id)
    return "\n\n".join(map(_in_full, for_strangers(events, settings.redact, personal=False, repeatable=True))) or None


def _in_full(event: Event) -> str:
    parts = [_indented(event.head)]
    for name, body in event.bodies.items():
        is_text = b"\0" not in body[:4096]
        text = decode(body) if is_text else f"[binary data, {len(body):,} bytes]"
        parts.append(f"--- {name} ---\n{text if (value := parsed(text)) is None else _indented(value)}")
    return "\n\n".join(parts)


def _indented(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, indent=2, default=str)


def black_box(store: Store, entry: RunEntry, settings: Settings, mask: bool) -> bytes:
    """As `unsilent export` writes it."""
    events = store.events(entry.id)
    if sum(len(body) for event in events for body in event.bodies.values()) > MAX_BYTES:
        raise ViewError("too_large", f"the run has over {MAX_BYTES / 2**30:g} GiB of bodies, the limit for a black box")
    is_personal = mask or settings.redact.personal
    about = {"masked": ["credentials", *["personal"] * is_personal], "written_by": version("unsilent")}
    return b"".join(black_box_lines(entry.id, for_strangers(events, settings.redact, personal=is_personal), about))
