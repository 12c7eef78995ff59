"""The JSON in a model's reply, or a refusal. Nothing is repaired."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, TypeVar, overload

from unsilent.guards import recording
from unsilent.guards.errors import ParseError
from unsilent.guards.wording import first_few

if TYPE_CHECKING:
    from unsilent.text.finding_json import FoundJson

T = TypeVar("T")

_MAX_VALUES = 10
_SHORTER = "reply again, more briefly"
_AGAIN = "reply again with one valid JSON value and nothing else"


@overload
def parse_json(reply: object, schema: type[T]) -> T: ...
@overload
def parse_json(reply: object, schema: object = None) -> Any: ...
def parse_json(reply: object, schema: object = None) -> Any:
    """The JSON in `reply`, which may stand in a fence, in prose or after `<think>`. Raises `ParseError`.

    `reply` is text, or a whole response, whose stop reason is then heeded. `schema` is a JSON Schema, or a type such
    as a dataclass or a pydantic model, which the value is returned as.
    """
    from unsilent.guards.shapes import shaper

    shape, (text, stop) = shaper(schema), _text_and_stop(reply)
    with recording.step("parse JSON", layer="parse", input=text):
        _require_an_end(stop)
        fitting: list[tuple[FoundJson, Any]] = []
        refusals: list[ParseError] = []
        for found in _values_in(text):
            value, problems = shape(found.value, text[found.start : found.end])
            if problems:
                message = f"the reply's JSON has the wrong shape: {first_few(problems)}"
                refusals.append(ParseError(message, kind="wrong-shape", advice=_AGAIN, problems=problems))
            else:
                fitting.append((found, value))
        if not fitting:
            raise refusals[0]
        if any(other.value != fitting[0][0].value for other, _ in fitting[1:]):
            raise _ambiguous(len(fitting))
        return fitting[0][1]


def _values_in(text: str) -> list[FoundJson]:
    """At least one. Beside JSON in a fence, any in the prose is only talk about it."""
    from unsilent.text.finding_json import find_json

    found = [best := find_json(text)]
    if best.state == "cut":
        raise ParseError(f"the reply was cut: {best.problem}", kind="cut-reply", layer="model", advice=_SHORTER)
    if best.state == "invalid":
        message = f"the reply has invalid JSON at position {best.problem_at:,}: {best.problem}"
        raise ParseError(message, kind="invalid-json", advice=_AGAIN)
    if best.state == "absent":
        raise ParseError(f"the reply cannot be parsed: {best.problem}", kind="no-json", advice=_AGAIN)
    while (last := found[-1]).others:
        if len(found) == _MAX_VALUES:
            raise _ambiguous(best.others + 1)
        text = f"{text[: last.start]}{'.' * (last.end - last.start)}{text[last.end :]}"
        other = find_json(text)
        if best.place == "fenced" and other.place != "fenced":
            break
        found.append(other)
    return [one for one in found if one.state == "valid"]


def _ambiguous(count: int) -> ParseError:
    return ParseError(f"the reply holds {count} JSON values, and any may be meant", kind="ambiguous", advice=_AGAIN)


def _require_an_end(reason: str | None) -> None:
    from unsilent.protocols.stops import classify

    stop = classify(reason)
    if stop in ("cut", "window_full"):
        message = f"the reply was cut: its stop reason is {reason}"
        raise ParseError(message, kind="cut-reply", layer="model", advice=_SHORTER)
    if stop in ("blocked", "failed"):
        raise ParseError(
            f"the reply was not finished: its stop reason is {reason}", kind="stopped-reply", layer="model"
        )


def _text_and_stop(reply: Any) -> tuple[str, str | None]:
    """A message with no content is an empty reply."""
    if reply is None or isinstance(reply, str):
        return reply or "", None
    from unsilent.protocols.choosing import api_of_reply

    if isinstance(about := getattr(reply, "response_metadata", None), Mapping):  # LangChain's message
        cut = about.get("incomplete_details") or {}
        reason = about.get("finish_reason") or about.get("stop_reason") or about.get("done_reason") or cut.get("reason")
        return reply.text if isinstance(reply.text, str) else reply.text(), reason
    body = reply.model_dump(mode="json", exclude_none=True, warnings=False) if hasattr(reply, "model_dump") else reply
    if not (isinstance(body, dict) and (api := api_of_reply([body]))):
        raise TypeError(f"guards.parse_json takes text or a model's whole response, not this {type(reply).__name__}")
    read = api.read_reply(body)
    return read.message.text if read.message else "", read.raw_stop
