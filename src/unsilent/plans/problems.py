"""What can be known to be wrong with a plan from the plan and the tools alone."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from graphlib import CycleError, TopologicalSorter
from typing import Any, Literal

from msgspec import Struct

from unsilent.plans.reading import PlanStep, refers_to_a_result
from unsilent.text.jsontext import dumps
from unsilent.text.phrasing import head, listed

Kind = Literal["unknown tool", "arguments", "duplicate id", "missing dependency", "misordered", "cycle"]
_TYPES: dict[str, Any] = {
    "string": str, "integer": int, "number": int | float, "boolean": bool, "array": list | tuple, "object": Mapping,
    "null": type(None),
}  # fmt: skip
_NAME_CHARS = 80


class Problem(Struct, frozen=True):
    kind: Kind
    step: PlanStep
    message: str


def plan_problems(steps: Sequence[PlanStep], tools: Mapping[str, Mapping[str, Any]] | None = None) -> list[Problem]:
    """`tools` has the JSON Schema of each tool's arguments, or an empty one. With None, tools are not checked."""
    return [*(problem for step in steps for problem in _of_the_call(step, tools)), *_of_the_order(steps)]


def near_name(name: str, names: Iterable[str]) -> str | None:
    """The one that was probably meant: misspelt, in another case or order of words, or with a prefix more or less."""
    by_words = {_words(other): other for other in names}
    words = _words(name)
    holding = [other for other in by_words if other and words and (other <= words or words <= other)]
    if holding:
        return by_words[min(holding, key=lambda other: len(other ^ words))]
    spellings = {other[:_NAME_CHARS].lower(): other for other in by_words.values()}
    from difflib import get_close_matches  # slow to import, and every check imports this module

    close = get_close_matches(name[:_NAME_CHARS].lower(), spellings, 1, 0.7)
    return spellings[close[0]] if close else None


def _words(name: str) -> frozenset[str]:
    return frozenset(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name[:_NAME_CHARS]).lower()))


def _of_the_call(step: PlanStep, tools: Mapping[str, Mapping[str, Any]] | None) -> Iterator[Problem]:
    if step.tool is None or tools is None:
        return
    if step.tool not in tools:
        hint = f" (the nearest is {near})" if (near := near_name(step.tool, tools)) else ""
        yield Problem(
            "unknown tool", step, f"step {step.id} uses {head(step.tool)}, which is not among the tools{hint}"
        )
        return
    schema, arguments = tools[step.tool], step.arguments
    if not isinstance(arguments, Mapping):
        return
    properties, required = schema.get("properties"), schema.get("required")
    for name, value in arguments.items():
        if isinstance(properties, Mapping) and (wanted := _wanted_instead(value, properties.get(name))):
            given = head(dumps(value), 40)
            yield Problem(
                "arguments", step, f"step {step.id} gives {step.tool} {given} for `{name}`, which takes {wanted}"
            )
    # The results of the steps that it waits for may fill in the rest.
    if (
        isinstance(required, list)
        and not step.needs
        and (lacking := [n for n in map(str, required) if n not in arguments])
    ):
        names = listed([f"`{name}`" for name in lacking])
        yield Problem("arguments", step, f"step {step.id} calls {step.tool} without {names}")


def _wanted_instead(value: object, schema: object) -> str:
    if not isinstance(schema, Mapping) or value is None or refers_to_a_result(value):
        return ""
    choices = schema.get("anyOf") or schema.get("oneOf")
    if isinstance(choices, list):
        wanted = [_wanted_instead(value, choice) for choice in choices]
        return listed(wanted, "or") if all(wanted) else ""
    named = schema.get("type")
    types = [str(name).lower() for name in (named if isinstance(named, list) else [named])]
    if all(name in _TYPES for name in types) and not any(_is_a(value, name) for name in types):
        return listed(
            [name if name == "null" else f"{'an' if name[0] in 'aio' else 'a'} {name}" for name in types], "or"
        )
    if isinstance(allowed := schema.get("enum"), list) and value not in allowed:
        return listed([dumps(choice) for choice in allowed[:8]] + ["others"] * (len(allowed) > 8), "or")
    return ""


def _is_a(value: object, name: str) -> bool:
    if isinstance(value, bool):
        return name == "boolean"
    return isinstance(value, _TYPES[name]) or (name == "integer" and isinstance(value, float) and value.is_integer())


def _of_the_order(steps: Sequence[PlanStep]) -> Iterator[Problem]:
    places = {step.id: place for place, step in reversed(list(enumerate(steps)))}
    for name, count in Counter(step.id for step in steps).items():
        if count > 1:
            yield Problem("duplicate id", steps[places[name]], f"{count} steps have the id {name}")
    cycle = _a_cycle({name: steps[place].needs for name, place in places.items()})
    if cycle:
        first = min(cycle, key=places.__getitem__)
        around = [*cycle[cycle.index(first) :], *cycle[: cycle.index(first)], first]
        words = (
            f"steps wait for each other: {' needs '.join(around)}" if cycle[1:] else f"step {first} waits for itself"
        )
        yield Problem("cycle", steps[places[first]], words)
    for place, step in enumerate(steps):
        for need in step.needs:
            if need not in places:
                yield Problem(
                    "missing dependency", step, f"step {step.id} needs {head(need)}, which is not in the plan"
                )
            elif places[need] > place and step.id not in cycle:
                yield Problem("misordered", step, f"step {step.id} comes before step {need}, which it needs")


def _a_cycle(needs: Mapping[str, Sequence[str]]) -> list[str]:
    """Each id in it needs the next, and the last the first."""
    try:
        TopologicalSorter(needs).prepare()
    except CycleError as error:
        return list(reversed(error.args[1][1:]))
    return []
