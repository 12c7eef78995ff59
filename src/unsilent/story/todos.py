"""The list that an agent keeps of its own work, through any tool that takes items with a status."""

from collections.abc import Iterator

from msgspec import Struct
from msgspec.structs import replace

from unsilent.plans import PlanStep, read_plan
from unsilent.story.effects import effect_of
from unsilent.story.moments import Action, Story
from unsilent.story.results import outcome_of
from unsilent.story.wording import table


class TodoList(Struct, frozen=True):
    action: Action
    items: list[PlanStep]
    """Each has the status `waiting`, `under_way`, `done` or `given_up`."""

    @property
    def under_way(self) -> list[PlanStep]:
        return [item for item in self.items if item.status == "under_way"]

    @property
    def open(self) -> list[PlanStep]:
        return [item for item in self.items if item.status in ("waiting", "under_way")]


def todo_lists_of(story: Story) -> list[TodoList]:
    """The list as each call left it."""
    return story.fact(_lists)


def _lists(story: Story) -> list[TodoList]:
    lists: list[TodoList] = []
    for action in story.actions:
        if "[" in action.arguments and (items := next(_items(action), None)) and outcome_of(action).state != "error":
            if lists and action.args.get("merge") is True:
                old = {item.id: item for item in lists[-1].items}
                new = {item.id: replace(item, words=item.words or old.get(item.id, item).words) for item in items}
                items = list((old | new).values())
            if all(item.words for item in items):
                lists.append(TodoList(action, items))
    # A tool that files tasks for the user takes the same shape, but nobody works through them in the run.
    worked = {todos.action.tool for todos in lists if todos.under_way or effect_of(todos.action).kind == "idle"}
    return [todos for todos in lists if todos.action.tool in worked]


def _items(action: Action) -> Iterator[list[PlanStep]]:
    for value in action.args.values():
        if isinstance(value, list) and value and isinstance(value[0], dict) and (items := read_plan(value)):
            states = [_state(item.status) for item in items]
            if all(states):
                yield [replace(item, status=state) for item, state in zip(items, states, strict=True)]


def _state(status: str) -> str:
    word = "".join(filter(str.isalnum, status.lower()))
    return next((state for state, words in table("plans")["statuses"].items() if word in words), "")
