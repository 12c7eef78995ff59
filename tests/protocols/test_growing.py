import json

import pytest

from unsilent.protocols.growing import GrowingBodies
from unsilent.text.jsontext import parsed

LONG, MORE = {"role": "user", "content": "词 " * 5000}, {"role": "assistant", "content": ["a"]}
FIRST = {"model": "m", "messages": [LONG, MORE], "tools": [{"name": "a"}]}


@pytest.mark.parametrize("separators", [(",", ":"), (", ", ": ")])
def test_messages_that_are_sent_again_are_not_parsed_again(separators):
    bodies, sent = GrowingBodies(), [FIRST | {"messages": [LONG, *[MORE] * n], "seed": n} for n in range(3)]
    read = [bodies.parsed(json.dumps(body, separators=separators)) for body in sent]
    assert read == sent
    assert read[2]["messages"][0] is read[0]["messages"][0]


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (FIRST, FIRST | {"tools": [{"name": "a"}, {"name": "b"}]}),
        (FIRST, FIRST | {"messages": [LONG, MORE | {"content": ["a", "b"]}]}),
        ({"messages": [LONG, "a]"]}, {"messages": [LONG, "a,"]}),
        ({"meta": {"messages": [LONG]}, "messages": [1]}, {"meta": {"messages": [LONG, 2]}, "messages": [1]}),
        (FIRST, json.dumps(FIRST).replace('], "tools', ',], "tools')),
        (FIRST, json.dumps(FIRST | {"messages": [LONG, MORE, MORE]})[:-5]),
    ],
    ids=["more tools", "more blocks", "in a string", "another list", "a last comma", "cut off"],
)
def test_any_other_change_reads_as_it_would_alone(first, second):
    bodies, text = GrowingBodies(), second if isinstance(second, str) else json.dumps(second)
    bodies.parsed(json.dumps(first))
    assert bodies.parsed(text) == parsed(text)
