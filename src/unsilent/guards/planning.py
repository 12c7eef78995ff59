"""Checking a plan before it runs, and limiting an agent's steps."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from itertools import count
from typing import Any, get_type_hints

from unsilent.guards import recording
from unsilent.guards.errors import PlanError, StepLimitError
from unsilent.guards.wording import first_few

_ADVICE = "write the plan again with these problems mended"
_SCHEMAS = ("parameters", "input_schema", "inputSchema")


def check_plan(plan: object, tools: Iterable[Any] | Mapping[str, Any], *, max_steps: int | None = None) -> None:
    """Raise `PlanError` unless `plan` can be run in its order with `tools`.

    A tool is a function, an API's definition, a framework's tool, or just a name. A mapping gives each name its
    function or its arguments' JSON Schema.
    """
    from unsilent.plans import plan_problems, read_plan
    from unsilent.text.finding_json import find_json

    if isinstance(tools, Mapping):
        schemas = {name: _schema_of(tool) for name, tool in tools.items()}
    else:
        schemas = {_name_of(tool): _schema_of(tool) for tool in tools}
    with recording.step("check plan", layer="orchestration", input=plan):
        steps = read_plan(plan.model_dump() if hasattr(plan, "model_dump") else plan)
        message = "the plan has no steps: expected a list of them, or an object with one under `steps`"
        if steps is None and isinstance(plan, str):  # a model's reply, which may have a fence or words around it
            steps = read_plan((reply := find_json(plan)).value)
            message = f"the plan is not valid JSON: {reply.problem}" if reply.state in ("cut", "invalid") else message
        if not steps:
            raise PlanError(message, kind="no-plan", advice=_ADVICE, problems=[message])
        found = [(problem.kind.replace(" ", "-"), problem.message) for problem in plan_problems(steps, schemas)]
        if max_steps is not None and len(steps) > max_steps:
            found.append(("too-many-steps", f"the plan has {len(steps):,} steps, and may have {max_steps:,}"))
        if problems := [message for _, message in found]:
            raise PlanError(first_few(problems), kind=found[0][0], advice=_ADVICE, problems=problems)


class StepLimit:
    """`for number in StepLimit(10):` counts from 1, and raises `StepLimitError` where `range` would just end.

    Where a framework owns the loop, call `next(limit)` in each step.
    """

    def __init__(self, steps: int) -> None:
        if steps < 1:
            raise ValueError(f"guards.StepLimit: steps must be 1 or more, not {steps!r}")
        self._steps, self._numbers = steps, count(1)

    def __iter__(self) -> StepLimit:
        return self

    def __next__(self) -> int:
        if (number := next(self._numbers)) <= self._steps:
            return number
        with recording.step("step limit", layer="orchestration"):
            message = f"the agent used its maximum number of steps, {self._steps:,}, without finishing"
            raise StepLimitError(message, kind="step-limit", advice="tell the user what is done and what is not")


def _name_of(tool: Any) -> str:
    if isinstance(tool, Mapping):
        name = tool.get("function", tool).get("name") or tool.get("type")
    else:
        name = tool if isinstance(tool, str) else getattr(tool, "name", None) or getattr(tool, "__name__", None)
    if not isinstance(name, str):
        raise TypeError(f"guards.check_plan: cannot tell the name of a {type(tool).__name__}; pass a dict by name")
    return name


def _schema_of(tool: Any) -> Mapping[str, Any]:
    """Empty where it is not known."""
    if isinstance(tool, Mapping):
        definition = tool.get("function", tool)
        return next((definition[key] for key in _SCHEMAS if key in definition), definition) or {}
    for attribute in ("tool_call_schema", "params_json_schema", *_SCHEMAS):  # LangChain, the Agents SDK, MCP
        schema = getattr(tool, attribute, None)
        schema = schema.model_json_schema() if schema and hasattr(schema, "model_json_schema") else schema
        if isinstance(schema, Mapping):
            return schema
    return _schema_of_function(tool) if inspect.isroutine(tool) else {}


def _schema_of_function(function: Callable[..., Any]) -> dict[str, Any]:
    import msgspec

    try:
        hints = get_type_hints(function)
    except NameError:  # a type that is imported only for type checkers
        hints = {}
    every = inspect.signature(function).parameters.values()
    named = [one for one in every if one.kind not in (one.VAR_POSITIONAL, one.VAR_KEYWORD)]
    properties: dict[str, Any] = {one.name: {} for one in named}
    for name in properties.keys() & hints.keys():
        with suppress(TypeError):  # a type with no JSON form may be given anything
            properties[name] = msgspec.json.schema(hints[name])
    return {
        "type": "object",
        "properties": properties,
        "required": [one.name for one in named if one.default is one.empty],
    }
