"""A result as objects with fields, whether it is JSON, a table, YAML or lines of `name: value`."""

from typing import Any

from msgspec import Struct

from unsilent.ledger.split import Collection, lone_row, split_records
from unsilent.story.effects import effect_of
from unsilent.story.moments import Action, Speech, Story
from unsilent.text.jsontext import parsed
from unsilent.text.patterns import compiled

MAX_CHARS = 200_000
"""A longer result is searched for ids and quotations, but not taken apart."""
MAX_RESULTS = 30
_MAX_DEPTH = 12
_NESTED = (dict, list)
_DOCUMENTS = (".json", ".jsonl", ".csv", ".tsv", ".xlsx", ".xml", ".yaml", ".yml", ".md", ".txt", ".pdf", ".docx")
_PAIR = compiled(r"(?m)(?:^|[,;，；|] ?)[ \t-]{0,8}([^\W\d][\w ]{0,30}?) ?[:：=] ?((?:[^,;，；|\n]|,(?=\d{3})){1,80})")


class Field(Struct, frozen=True, eq=False, gc=False):
    path: tuple[str, ...]
    value: Any
    owner: dict[str, Any]

    @property
    def name(self) -> str:
        return self.path[-1]

    def __str__(self) -> str:
        return f"{self.name}: {round(self.value, 6) if isinstance(self.value, float) else self.value}"


def results_before(story: Story, speech: Speech) -> list[Action]:
    """The latest first. Source code, and what a shell prints unless it is JSON, is no data of this kind."""
    return story.fact(_results_before)[speech]


def _results_before(story: Story) -> dict[Speech, list[Action]]:
    found: dict[Speech, list[Action]] = {}
    latest: list[Action] = []
    for moment in story.moments:
        if isinstance(moment, Speech):
            found[moment] = latest
        elif isinstance(moment, Action) and moment.result and moment.by_model and _gives_data(moment):
            latest = [moment, *latest[: MAX_RESULTS - 1]]
    return found


def _gives_data(action: Action) -> bool:
    effect = effect_of(action)
    if effect.command:
        return parsed((action.result or "")[:MAX_CHARS]) is not None
    return effect.kind not in ("edit", "idle") and all(path.lower().endswith(_DOCUMENTS) for path in effect.reads)


def collections_of(action: Action) -> list[Collection]:
    return action.fact(_collections)


def _collections(action: Action) -> list[Collection]:
    return split_records(action.result) if action.result and len(action.result) <= MAX_CHARS else []


def tree_of(action: Action) -> Any:
    return action.fact(_tree)


def _tree(action: Action) -> Any:
    text = action.result or ""
    if len(text) > MAX_CHARS:
        return None
    if (value := parsed(text)) is not None:
        return value
    tables = [collection for collection in collections_of(action) if not collection.is_prose]
    if tables:
        rows = ([dict(zip(row.names, row.values, strict=True)) for row in table.records] for table in tables)
        return {table.name or "rows": found for table, found in zip(tables, rows, strict=True)}
    if "{" in text and (row := lone_row(text)) and isinstance(row.raw, dict):
        return row.raw
    pairs = _PAIR.findall(text[:2000])
    return dict(pairs) if len(dict(pairs)) == len(pairs) else None


def fields_of(action: Action) -> list[Field]:
    return action.fact(_fields)


def _fields(action: Action) -> list[Field]:
    return fields_in(tree_of(action))


def fields_in(value: Any, path: tuple[str, ...] = ()) -> list[Field]:
    """Each plain value at any depth. JSON inside a string is opened."""
    found: list[Field] = []
    _gather(value, path, found)
    return found


def _gather(value: Any, path: tuple[str, ...], found: list[Field]) -> None:
    if len(path) > _MAX_DEPTH:
        return
    if isinstance(value, list):
        for item in value:
            if isinstance(item, _NESTED):
                _gather(item, path if isinstance(item, dict) else (*path, ""), found)
    elif isinstance(value, dict):
        for name, item in value.items():
            kind = type(item)
            if kind is str and item.startswith(("[", "{")) and (inner := parsed(item)):
                _gather(inner, (*path, str(name)), found)
            elif kind is dict or kind is list:
                _gather(item, (*path, str(name)), found)
            else:
                found.append(Field((*path, str(name)), item, value))
