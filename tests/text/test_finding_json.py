import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from unsilent.text.finding_json import find_json

VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=8),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=4), inner, max_size=3),
    max_leaves=8,
)
OBJECTS = st.dictionaries(st.text(max_size=4), VALUES, min_size=1, max_size=3)


@pytest.mark.parametrize(
    ("reply", "place", "after_thinking"),
    [
        (' {"a": 1}\n', "bare", False),
        ('```json\n{"a": 1}\n```', "fenced", False),
        ('For {"shape": "like this one"}:\n```\n{"a": 1}\n```', "fenced", False),
        ('As [1] says of {name}, it is {"a": 1}.', "prose", False),
        ('结果如下：{"a": 1}。', "prose", False),
        ('<think>maybe {"a": 22}</think>\n{"a": 1}', "bare", True),
        ('maybe {"a": 22}</think>```json\n{"a": 1}```', "fenced", True),
    ],
)
def test_says_where_it_stands(reply, place, after_thinking):
    found = find_json(reply)
    assert (found.state, found.value, found.place, found.after_thinking) == ("valid", {"a": 1}, place, after_thinking)
    assert reply[found.start : found.end] == '{"a": 1}'


@pytest.mark.parametrize(
    ("reply", "why", "at"),
    [
        ("{'a': 1}", "single quotes", 1),
        ('{"a": [1, 2], }', "trailing comma", 12),
        ('{"a": 1，"b": 2}', "full-width", 7),
        ('{"a": True}', "JSON lacks", 6),
        ('{"a": NaN}', "JSON lacks", 6),
        ('{"a": 1 // one\n}', "comment", 8),
        ('{"a": "x\ny"}', "raw line break", 8),
        ('{"a": "say "hi"", "b": {"c": 1}}', "not escaped", 12),
        ("{a: 1}", "double quotes", 1),
        ('```json\n{"a": {"b": 1}\n```', "closing bracket", 22),
    ],
)
def test_says_why_it_is_invalid(reply, why, at):
    found = find_json(reply)
    assert (found.state, found.value, found.problem_at) == ("invalid", None, at)
    assert why in found.problem


def test_absent_and_several():
    assert [find_json(reply).state for reply in ("", "No such order [1].", "<think>{}")] == ["absent", "absent", "cut"]
    assert find_json('{"a": 1}\n{"a": 2}').others == 1
    assert find_json("[" * 100_000).state != "valid"


@settings(derandomize=True, deadline=None)
@given(OBJECTS, st.sampled_from(["%s", "```json\n%s\n```", "Here: %s Done.", "<think>{</think>%s"]))
def test_finds_any_object(value, form):
    assert find_json(form % json.dumps(value)).value == value


@settings(derandomize=True, deadline=None)
@given(OBJECTS, st.sampled_from(["", "```json\n", "Here: "]))
def test_every_cut_is_called_cut(value, before):
    text = json.dumps(value)
    assert {find_json(before + text[:end]).state for end in range(1, len(text))} == {"cut"}
