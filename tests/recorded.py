"""Builders for events, as the recorder would send them."""

import itertools
import json

from support import URL, as_text, assistant, exchange, user

from unsilent.checking import add_recording
from unsilent.formats.events import recording_of
from unsilent.model import Event, Settings
from unsilent.report import Report

_clock = itertools.count(1)
EPOCH = 1_800_000_000


def event(kind, name="", *, lane="1-a", **fields):
    """A whole step, later than all made before."""
    tick = next(_clock)
    parts = ("input", "output", "documents", "candidates", "request", "response", "stream")
    bodies = {part: as_text(fields.pop(part)).encode() for part in parts if part in fields}
    times = {"started": EPOCH + tick, "ended": EPOCH + tick + 0.5}
    if kind in ("source", "stage"):
        fields.setdefault("declared", True)
    head = {"kind": kind, "id": f"{tick:016x}", "name": name, "lane": lane, **times, **fields}
    return Event({field: value for field, value in head.items() if value is not None}, bodies)


def call(messages, reply="Here you are.", **fields):
    messages = [user(messages)] if isinstance(messages, str) else messages
    sent = exchange(messages, assistant(reply) if isinstance(reply, str) else reply)
    return event(
        "http", method="POST", url=URL, status=200, request=sent["request"], response=sent["response"], **fields
    )


def prompt(records, question):
    return "\n".join(json.dumps(record, ensure_ascii=False) for record in records) + f"\n\n{question}"


def documents(texts):
    return [{"text": text, "id": None} for text in texts]


def checked(*events):
    report = Report()
    add_recording(report, recording_of("run", events, "r"), Settings())
    return report
