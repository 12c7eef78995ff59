import json
from dataclasses import dataclass

import pytest
from flaky_service import service
from hypothesis import given, settings
from hypothesis import strategies as st

from unsilent.guards import ParseError, parse_json

quick = settings(derandomize=True, deadline=None, max_examples=60, database=None)
texts = st.text(max_size=6) | st.sampled_from(["```", "</think>", "<think>", '{"a": 1}', "]", "\\", "中文"])
values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | texts,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(texts, inner, max_size=3),
    max_leaves=8,
)
objects = st.dictionaries(texts, values, min_size=1, max_size=3)
documents = objects | st.lists(objects, min_size=1, max_size=3)
wrappings = st.sampled_from(
    [
        ("", ""),
        ("```json\n", "\n```"),
        ("Here it is [1]:\n", "\nAsk for {more}."),
        ("结果如下：\n```\n", "\n```\n请查收。"),
        ('<think>perhaps {"draft": 1}</think>\n', ""),
    ]
)
ORDER = {"type": "object", "properties": {"id": {"type": "integer"}}, "required": ["id"]}


@dataclass
class Order:
    id: int


def kind_of(reply, schema=None):
    with pytest.raises(ParseError) as raised:
        parse_json(reply, schema)
    return raised.value.kind


@quick
@given(documents, wrappings, st.sampled_from([None, 2]))
def test_a_value_comes_out_of_any_wrapping(value, wrapping, indent):
    assert parse_json(json.dumps(value, indent=indent, ensure_ascii=False).join(wrapping)) == value


@quick
@given(documents, wrappings)
def test_no_part_of_a_cut_value_is_ever_returned(value, wrapping):
    text = json.dumps(value)
    for end in range(1, len(text)):
        assert kind_of(wrapping[0] + text[:end]) == "cut-reply"


@quick
@given(st.text('{}[]",:1a` \n\\\ud800', max_size=30))
def test_any_text_gives_a_value_or_a_parse_error(text):
    try:
        assert isinstance(parse_json(text, list), list)
    except ParseError as error:
        assert json.loads(error.for_model().encode())["error"]["kind"] == error.kind


@pytest.mark.parametrize(
    ("reply", "kind"),
    [
        (None, "no-json"),
        ("I cannot do that.", "no-json"),
        ("{'id': 1}", "invalid-json"),
        ('{"orders": [{"id": 1},], "more": {"id": 2}}', "invalid-json"),
        ('<think>so {"id": 1} would', "cut-reply"),
        ('Like {"id": 1}. The answer: {"orders": [{"id": 2}', "cut-reply"),
        ('Either {"id": 1} or {"id": 22}.', "ambiguous"),
        ('```json\n{"id": 1}\n```\nor\n```json\n{"id": 2}\n```', "ambiguous"),
        ('{"id": 1} ' * 11, "ambiguous"),
    ],
)
def test_each_refusal_names_its_cause(reply, kind):
    assert kind_of(reply) == kind


def test_of_several_values_the_fenced_or_the_fitting_one_is_taken():
    assert parse_json('Not {"id": 100000} but\n```json\n{"id": 2}\n```') == {"id": 2}
    assert parse_json('Given {"customer": "a long name"}, it is {"id": 2}.', Order) == Order(2)
    assert parse_json('It is {"id": 2}. Again: {"id": 2}') == {"id": 2}


@pytest.mark.parametrize(("schema", "value"), [(ORDER, {"id": 7}), (Order, Order(7)), (dict[str, int], {"id": 7})])
def test_a_schema_or_a_type_is_checked(schema, value):
    assert parse_json('{"id": 7}', schema) == value
    with pytest.raises(ParseError, match=r"\$(\.id|\[\.\.\.\]).*wrong-shape, parse layer"):
        parse_json('{"id": "7"}', schema)


def test_a_reference_is_followed_within_the_schema_and_never_fetched():
    assert kind_of("[{}]", {"items": {"$ref": "#/$defs/order"}, "$defs": {"order": ORDER}}) == "wrong-shape"
    with service(200) as server, pytest.raises(ValueError, match="never fetched"):
        parse_json("{}", {"$ref": f"{server.url}/order.json"})
    assert server.seen == []


def test_a_mistake_of_the_caller_is_not_blamed_on_the_model():
    with pytest.raises(ValueError, match="schema is not valid"):
        parse_json("{}", {"type": "order"})
    with pytest.raises(TypeError, match="whole response"):
        parse_json({"id": 1})


def openai(reason):
    return {"choices": [{"index": 0, "message": {"role": "assistant", "content": "[1]"}, "finish_reason": reason}]}


def anthropic(reason):
    return {"type": "message", "role": "assistant", "content": [{"type": "text", "text": "[1]"}], "stop_reason": reason}


def test_a_stop_reason_counts_even_when_the_json_is_whole():
    assert parse_json(openai("stop")) == parse_json(anthropic("end_turn")) == [1]
    assert kind_of(openai("length")) == kind_of(anthropic("max_tokens")) == "cut-reply"
    assert kind_of(openai("content_filter")) == "stopped-reply"
