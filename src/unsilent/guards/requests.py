"""Checking a request to a model before it is sent."""

import inspect
import math
import re
from collections.abc import Mapping
from typing import Any

from unsilent.guards import recording
from unsilent.guards.errors import RequestError
from unsilent.guards.histories import Problem, history_problems
from unsilent.guards.wording import first_few

_MAX_DEPTH = 100
_SURROGATE = re.compile("[\ud800-\udfff]")
_LEFT_OUT = ("NotGiven", "Omit")  # the clients' markers


def check_request(body: Mapping[str, Any], *, window: int | None = None) -> None:
    """Raise `RequestError` for a body that a server would refuse or cut. It is never changed.

    `window` is in tokens. Without it, the request's `num_ctx` or a hosted model's listed window is used, if any.
    """
    if not isinstance(body, Mapping):
        raise TypeError(f"guards.check_request takes the request as a dict, not {type(body).__name__}")
    with recording.step("check request", layer="orchestration"):
        found: list[Problem] = []
        plain = _as_json(body, "", found, 0)
        found = found or [*history_problems(plain)] or _overflow(plain, window)
        if problems := [words for _, words in found]:
            kind = found[0][0]
            layer: Any = "input" if kind == "lone-surrogate" else None
            raise RequestError(
                f"the request was not sent: {first_few(problems)}", kind=kind, layer=layer, problems=problems
            )


def _as_json(value: Any, path: str, found: list[Problem], depth: int) -> Any:
    """A copy. The clients take their own pydantic objects in a history, and a pydantic class as a format."""
    if depth > _MAX_DEPTH:
        raise RequestError("the request holds itself, or is nested too deeply", kind="not-serialisable")
    if hasattr(value, "model_dump"):
        is_class = bool(inspect.isclass(value))
        value = value.model_json_schema() if is_class else value.model_dump(mode="json", exclude_none=True)
    if isinstance(value, Mapping):
        copy = {}
        for key, item in value.items():
            if type(item).__name__ not in _LEFT_OUT:
                name = str(key).encode("utf-8", "backslashreplace").decode()
                here = f"{path}.{name}".removeprefix(".")
                if not isinstance(key, str | int | float | None) or name != str(key):
                    found.append(("not-serialisable", f"{here} has a key that JSON cannot hold"))
                copy[name] = _as_json(item, here, found, depth + 1)
        return copy
    if isinstance(value, list | tuple):
        return [_as_json(item, f"{path}[{number}]", found, depth + 1) for number, item in enumerate(value)]
    if isinstance(value, str):
        if not value.isascii() and (half := _SURROGATE.search(value)):
            found.append(
                ("lone-surrogate", f"{path} has the surrogate U+{ord(half[0]):04X} at position {half.start()}")
            )
    elif isinstance(value, float) and not math.isfinite(value):
        found.append(("not-serialisable", f"{path} is {value}, which JSON cannot hold"))
    elif not isinstance(value, int | float | None):
        found.append(("not-serialisable", f"{path} is of type {type(value).__name__}, which JSON cannot hold"))
    return value


def _overflow(body: dict[str, Any], window: int | None) -> list[Problem]:
    from unsilent import budget
    from unsilent.model import Limit, Settings
    from unsilent.protocols import read_request

    if not (request := read_request(body)):
        return []
    subject = budget.Subject(description="the request", request=request, window=request.window)
    limit = budget.window_of(subject, Settings()) if window is None else Limit(window, "`window`")
    if limit is None:
        return []
    fit = budget.plan(subject, limit, Settings(), margin=0)
    is_listed = window is None and request.window is None  # the table's figure is for the input alone
    size, reserve = fit.input + fit.system_prompt + fit.tool_definitions, 0 if is_listed else fit.output_reserve
    if size + reserve <= limit.value:
        return []
    output = f" and {reserve:,} for the reply" if reserve else ""
    words = f"it needs about {size:,} tokens{output}, and the window is {limit.value:,} (from {limit.setting})"
    return [("context-overflow", words)]
