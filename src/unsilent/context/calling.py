"""Work that calls the user's function is written once, as a generator, and run with or without `await`."""

import json
from collections.abc import Awaitable, Callable, Coroutine, Generator, Mapping
from typing import Any, TypeVar

from unsilent.context.entries import Entry, get, read_content

T = TypeVar("T")
Work = Generator[Callable[[], Any], Any, T]
Model = Callable[[list[dict[str, Any]]], Any]
"""From messages to the reply: its text, or the client's response."""
_CUT = ("length", "max_tokens", "incomplete", "model_context_window_exceeded", "model_length")


def run(work: Work[T], async_name: str) -> T:
    value = None
    while True:
        try:
            call = work.send(value)
        except StopIteration as end:
            return end.value  # type: ignore[no-any-return]
        if isinstance(value := call(), Awaitable):
            if isinstance(value, Coroutine):
                value.close()
            raise TypeError(f"the function that you passed is async: use `await {async_name}(...)`")


async def arun(work: Work[T]) -> T:
    value = None
    while True:
        try:
            call = work.send(value)
        except StopIteration as end:
            return end.value  # type: ignore[no-any-return]
        if isinstance(value := call(), Awaitable):
            value = await value


def reply_in(response: Any) -> tuple[str, bool]:
    """Its text, and whether the output limit or the window cut it."""
    if response is None or isinstance(response, str):
        return (response or "").strip(), False
    choice = (get(response, "choices") or [response])[0]
    message = get(choice, "message") or choice
    reasons = [get(choice, name) for name in ("finish_reason", "stop_reason", "done_reason", "status")]
    is_cut = any(reason in _CUT for reason in reasons)
    if isinstance(output := get(response, "output"), list):
        content = [part for item in output if get(item, "type") == "message" for part in get(item, "content")]
    elif (content := get(message, "content")) is None and not get(message, "role"):
        raise TypeError(f"expected the reply's text or the client's response, not {type(response).__name__}")
    return read_content(Entry(0, None, "assistant"), content).text.strip(), is_cut


def arguments_in(arguments: Any) -> Mapping[str, Any]:
    """Those of a tool call, which a model may have got wrong."""
    try:
        value = json.loads(arguments) if isinstance(arguments, str) else arguments
    except (ValueError, RecursionError):
        return {}
    return value if isinstance(value, Mapping) else {}
