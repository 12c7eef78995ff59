"""The steps of a plan, under whatever names its planner gives their fields."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from msgspec import Struct

from unsilent.text.jsontext import dumps, parsed
from unsilent.text.patterns import compiled

_LISTS = ("steps", "plan", "tasks", "todos", "subtasks", "actions", "tasklist", "items", "步骤", "计划", "任务")
_IDS = ("id", "stepid", "taskid", "idx", "stepnumber", "编号", "序号")
_TOOLS = ("tool", "toolname", "function", "工具")
_ARGUMENTS = (
    "arguments", "args", "parameters", "params", "toolargs", "toolinput", "actioninput", "input", "inputs", "参数",
)  # fmt: skip
_NEEDS = ("dependson", "dependencies", "depends", "deps", "dep", "needs", "after", "requires", "blockedby", "依赖")
_WORDS = (
    "description", "content", "title", "task", "goal", "text", "step", "name", "action", "描述", "内容", "任务", "步骤",
)  # fmt: skip
_STATUS = ("status", "state", "状态")
_NOTHING = ("", "none", "null", "n/a", "-1", "无")
_NAME = compiled(r"[\w.:/-]{1,80}")
_STEP_NUMBER = compiled(r"(?i)(?:step|task|步骤|[est])?[ _-]?(\d{1,4})")
_REFERENCE = compiled(r"(?:\$\{?|\{\{ ?|#(?=E\d))(?:steps\.)?([\w-]{1,40})")
_STAND_IN = compiled(r"\$\{?[\w-]|\{\{|#E\d|^<.*>$|^\{[\w.\[\]-]+\}$|(?i:\bstep[ _]?\d)|步骤 ?\d")
_SEARCHED_CHARS = 20_000
_MAX_DEPTH = 3


class PlanStep(Struct, frozen=True, kw_only=True):
    id: str
    """Its own, or its position from 1."""
    words: str = ""
    tool: str | None = None
    arguments: Any = None
    """None where the plan gives none."""
    needs: tuple[str, ...] = ()
    """The ids of the steps that it waits for, or whose results its arguments refer to."""
    status: str = ""


def read_plan(plan: object) -> list[PlanStep] | None:
    """`plan` is a list of steps, an object that holds one, or either as JSON. None if it is no plan."""
    items = _items(parsed(plan) if isinstance(plan, str) else plan, _MAX_DEPTH)
    if items is None:
        return None
    fields = [_fields(item) if isinstance(item, Mapping) else {"description": item} for item in items]
    own_ids = [_own_id(step) for step in fields]
    # Steps without ids are referred to by position, and a reference to 0 shows where the count starts.
    from_zero = not any(own_ids) and any("0" in _stated_needs(step) for step in fields)
    ids = [own or str(position) for position, own in enumerate(own_ids, 0 if from_zero else 1)]
    aliases = {_bare(name): name for name in ids} | {name: name for name in ids}
    steps = [_step(name, step, aliases) for name, step in zip(ids, fields, strict=True)]
    by_words = {label: step.id for step in reversed(steps) for label in (step.tool, step.words) if label} | aliases
    return [_step(name, step, by_words) for name, step in zip(ids, fields, strict=True)]


def refers_to_a_result(value: object) -> bool:
    """It stands for a value that only running the plan will give, as `$1` and `{{search.output}}` do."""
    if isinstance(value, Mapping):
        return any(_key(name) in ("ref", "fromstep", "from") for name in value)
    return isinstance(value, str) and _STAND_IN.search(value[:_SEARCHED_CHARS]) is not None


def _items(value: object, depth: int) -> Sequence[Any] | None:
    if isinstance(value, list | tuple):
        return value if all(isinstance(item, Mapping | str) for item in value) else None
    if not isinstance(value, Mapping) or not depth:
        return None
    fields = _fields(value)
    found = (_items(fields[name], depth - 1) for name in _LISTS if name in fields)
    return next((items for items in found if items is not None), None)


def _key(name: object) -> str:
    return re.sub(r"[\s_$-]", "", str(name).lower())


def _fields(item: Mapping[Any, Any]) -> dict[str, Any]:
    return {_key(name): value for name, value in item.items() if value is not None}


def _first(fields: Mapping[str, Any], names: Sequence[str], kind: Any = object) -> Any:
    return next((fields[name] for name in names if name in fields and isinstance(fields[name], kind)), None)


def _own_id(fields: Mapping[str, Any]) -> str:
    if (own := _first(fields, _IDS, str | int)) is not None:
        return str(own)
    number = str(_first(fields, ("step", "步骤"), str | int))
    return number if _STEP_NUMBER.fullmatch(number) else ""


def _bare(name: str) -> str:
    number = _STEP_NUMBER.fullmatch(name)
    return number[1] if number else name


def _stated_needs(fields: Mapping[str, Any]) -> list[str]:
    stated = _first(fields, _NEEDS)
    if isinstance(stated, str):
        stated = re.split("[,，、]", stated)
    values = stated if isinstance(stated, list | tuple) else [stated]
    names = [str(value).strip() for value in values if type(value) in (str, int)]
    return [name for name in names if name.lower() not in _NOTHING]


def _step(name: str, fields: dict[str, Any], aliases: Mapping[str, str]) -> PlanStep:
    if isinstance(function := fields.get("function"), Mapping):
        fields = {**fields, **_fields(function), "tool": function.get("name")}
    arguments = _first(fields, _ARGUMENTS)
    if isinstance(arguments, str) and isinstance(decoded := parsed(arguments), dict):
        arguments = decoded
    tool = _first(fields, _TOOLS, str)
    if tool is None and isinstance(arguments, Mapping):
        tool = _first(fields, ("action", "name"), str)
        tool = tool if tool and _NAME.fullmatch(tool) else None
    words = (fields[key] for key in _WORDS if isinstance(fields.get(key), str) and fields[key] not in (name, tool))
    needs = [aliases.get(need) or aliases.get(_bare(need), need) for need in _stated_needs(fields)]
    referred = _REFERENCE.findall(dumps(arguments)[:_SEARCHED_CHARS]) if arguments else []
    # `$5` may be a price, so a reference counts only if it is a whole value or is not a bare number.
    values = [*arguments.values()] if isinstance(arguments, Mapping) else [arguments]
    for reference in referred:
        known = aliases.get(reference) or aliases.get(_bare(reference))
        if known and known != name and (not reference.isdecimal() or f"${reference}" in values):
            needs.append(known)
    return PlanStep(
        id=name,
        words=next(words, ""),
        tool=None if tool is None or tool.strip().lower() in _NOTHING else tool,
        arguments=arguments,
        needs=tuple(dict.fromkeys(needs)),
        status=_first(fields, _STATUS, str) or "",
    )
