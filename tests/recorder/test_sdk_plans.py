"""`unsilent.plan`."""

import json

import pytest
from probing import probed

import unsilent

PROGRAM = """
import dataclasses
import unsilent

@dataclasses.dataclass
class Step:
    id: str
    tool: str

def search(query): ...

steps = [Step("a", "search")]
assert unsilent.plan(steps, tools=[search, "mail"]) is steps
unsilent.plan([], tools={"search": search, "mail": {"properties": {}}})
unsilent.plan([])
"""


def test_a_plan_is_recorded_with_its_tools(tmp_path):
    plans = [event for event in probed(tmp_path, PROGRAM).events if event.head["kind"] == "plan"]
    assert [{name: json.loads(body) for name, body in event.bodies.items()} for event in plans] == [
        {"input": ["search", "mail"], "output": [{"id": "a", "tool": "search"}]},
        {"input": ["search", {"name": "mail", "parameters": {"properties": {}}}], "output": []},
        {"output": []},
    ]


@pytest.mark.parametrize(("steps", "tools"), [(iter([]), None), (None, None), ([], "search")])
def test_a_wrong_argument_is_refused_at_once(steps, tools):
    with pytest.raises(TypeError, match=r"unsilent\.plan"):
        unsilent.plan(steps, tools=tools)
