"""The model's server refused a request for what is in it.

## What it finds

A body that is malformed or too large, an unknown model, a parameter that the model does not take, a request stopped by
a filter, and any other 400, 404, 413 or 422. Where the error names a field, the finding gives the value that was sent.
A request and its retries are one finding. If another rule has found what was wrong with the request, this one stands
under it. A request that does not fit the window is left to `window-refused`.

## Severity

Error when the run ends there, and warning when it went on without the answer. Note when a later call did the job.

## What to do

Change the request: sent again as it is, it will fail again. `unsilent show --step N` has it in full.
"""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from unsilent.ledger import Ledger
from unsilent.model import Finding, Request, Step
from unsilent.rules import _calls as calls
from unsilent.rules.provider._requests import server_of, setbacks
from unsilent.story.course import error_of, kind_of
from unsilent.text.jsontext import dumps
from unsilent.text.phrasing import head
from unsilent.threads import path_of

_ABOUT_A_FIELD = ("unsupported-parameter", "bad-request", "unprocessable", "wrong-shape")
_SEARCHED_CHARS = 2000


def check(ledger: Ledger) -> Iterator[Finding]:
    for setback in setbacks(ledger, "refused"):
        step, status = setback.step, setback.failure.status
        if (kind := kind_of(step)) is None:
            continue
        request, detail, help = calls.request_of(step), "", kind.next
        refused = f"{server_of(step)} refused the request" + (f" with {status}" if status else "")
        message = f"{refused}: {head(setback.failure.message, 100) if kind.vague else kind.means}"
        if kind.name in _ABOUT_A_FIELD and (field := _named_field(request, setback.failure.message, step.answered)):
            message = f"{server_of(step)} refused {field[0]}={head(dumps(field[1]), 60)}"
            message += f" for {request.model}" if request.model else ""
            help = f"leave {field[0]} out, or give it the name or value that the error asks for"
        elif kind.name == "unknown-model" and request.model:
            message = f"{server_of(step)} has no model named {dumps(request.model)}"
        elif kind.name == "too-large":
            detail = _largest_part(step)
        elif kind.name == "not-found":
            detail = f"; the address is {step.endpoint.url}" if step.endpoint.url else ""
            help = "check the base URL, where /v1 may be missing or there twice, and then the model's name"
        elif not status and kind.name in ("lone-surrogate", "wrong-encoding"):
            message = f"the request could not be sent: {kind.means}"
        yield setback.finding(message, f'the error is "{head(error_of(step), 200)}"{detail}', help)


def _named_field(request: Request, said: str, body: str) -> tuple[str, Any] | None:
    """The first that the error names: a later one is usually what to use instead."""
    text = f"{said[:_SEARCHED_CHARS]} {body[:_SEARCHED_CHARS]}"
    found = []
    for path, value in _fields(request.params):
        name = re.escape(path.rpartition(".")[2])
        # A plain word such as `stop` or `user` is a field only where it is set apart as one.
        shape = name if "_" in name or name == "temperature" else rf"(?<=['\"`]){name}(?=['\"`])|(?<=: ){name}|^{name}"
        shape += f"|{re.escape(path)}" if "." in path else ""
        at = re.search(rf"(?<![a-zA-Z0-9_-])(?:{shape})(?![a-zA-Z0-9_-])", text)
        if at is None and isinstance(value, str) and name in text:
            at = re.search(rf"['\"`]{re.escape(value[:80])}['\"`]", text)
        if at:
            found.append((at.start(), -len(path), path, value))
    return min(found, key=lambda entry: entry[:3])[2:] if found else None


def _fields(params: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    for name, value in params.items():
        yield name, value
        if isinstance(value, dict):
            yield from ((f"{name}.{key}", inner) for key, inner in value.items() if key not in ("type", "message"))


def _largest_part(step: Step) -> str:
    messages = calls.request_of(step).messages
    if not messages:
        return ""
    at = max(range(len(messages)), key=lambda index: len(messages[index].text))
    files = sum(message.attachments for message in messages)
    return (
        f"; its messages have {sum(len(message.text) for message in messages):,} characters"
        f"{f' and {files:,} images or files' if files else ''}, and the longest is {path_of(step, at)}, "
        f"with {len(messages[at].text):,}"
    )
