import copy
import datetime

import pytest

from unsilent.guards import RequestError, check_request

ASK = {"role": "user", "content": "Which orders are late? 👩‍💻"}


def calls(*ids, arguments="{}"):
    made = [{"id": id_, "type": "function", "function": {"name": "orders", "arguments": arguments}} for id_ in ids]
    return {"role": "assistant", "content": None, "tool_calls": made}


def result(id_, content="[]"):
    return {"role": "tool", "tool_call_id": id_, "content": content}


def uses(*ids):
    return {"role": "assistant", "content": [{"type": "tool_use", "id": i, "name": "orders", "input": {}} for i in ids]}


def results(*ids, before=(), content="[]"):
    parts = [{"type": "tool_result", "tool_use_id": id_, "content": content} for id_ in ids]
    return {"role": "user", "content": [*before, *parts]}


def chat(*messages, **more):
    return {"model": "local", "messages": list(messages), **more}


CALL = {"type": "function_call", "call_id": "a", "name": "orders", "arguments": "{}"}
OUTPUT = {"type": "function_call_output", "call_id": "a", "output": "[]"}


@pytest.mark.parametrize(
    "body",
    [
        chat(ASK, calls("a", "b"), result("b"), result("a", "")),
        chat(ASK, calls("a"), result("a"), calls("a"), result("a")),
        chat(ASK, uses("a", "b"), results("a", "b"), system="Be brief.", max_tokens=9),
        chat(ASK, uses("a", "b"), results("a"), results("b")),
        chat({"role": "user", "content": [{"type": "image_url", "image_url": {"url": "data:,"}}]}),
        {"input": [ASK, {"type": "reasoning", "summary": []}, CALL, OUTPUT]},
        {"input": [OUTPUT], "previous_response_id": "resp_1"},
        {"input": "Hello"},
    ],
)
def test_a_sound_request_passes_unchanged(body):
    before = copy.deepcopy(body)
    check_request(body, window=1000)
    assert body == before


@pytest.mark.parametrize(
    ("body", "kind", "words"),
    [
        (chat(ASK, result("a")), "result-without-call", "messages[1]"),
        (chat(ASK, calls("a"), result("a"), result("a")), "result-without-call", "messages[3]"),
        (chat(ASK, calls("a", "b"), result("a")), "call-without-result", "call b in messages[1]"),
        (chat(ASK, calls("a"), ASK, result("a")), "call-without-result", "call a"),
        (chat(results("a")), "result-without-call", "messages[0]"),
        (chat(ASK, uses("a", "b"), results("a"), uses("c"), results("c")), "call-without-result", "call b"),
        (chat(ASK, uses("a"), results("a", before=[{"type": "text", "text": "So:"}])), "call-without-result", "call a"),
        ({"input": [OUTPUT]}, "result-without-call", "input[0]"),
        ({"input": [ASK, CALL]}, "call-without-result", "input[1]"),
        (chat(ASK, calls("a"), result("a", {"n": 1})), "wrong-type", "messages[2].content is an object"),
        (chat(ASK, calls("a"), result("a", None)), "wrong-type", "messages[2].content is null"),
        (chat(ASK, uses("a"), results("a", content=[{"n": 1}])), "wrong-type", "messages[2].content[0].content[0]"),
        (chat(ASK, calls("a", arguments={}), result("a")), "wrong-type", "function.arguments"),
        (chat({"role": "human", "content": "Hi"}), "wrong-type", "role"),
        (chat("Hi"), "wrong-type", "messages[0] is text"),
        ({}, "wrong-type", "messages is null"),
        (chat(), "empty-content", "messages is empty"),
        (chat({"role": "user", "content": [{"type": "text", "text": " "}]}), "empty-content", "content[0].text"),
        (chat({"role": "user", "content": "Hi \ud83d"}), "lone-surrogate", "U+D83D at position 3"),
        (chat(ASK, metadata={"on": datetime.date.min}), "not-serialisable", "metadata.on is of type date"),
        (chat(ASK, metadata={(1, 2): 3}), "not-serialisable", "key"),
        (chat(ASK, temperature=float("nan")), "not-serialisable", "temperature"),
        (chat(ASK, max_tokens=995), "context-overflow", "995 for the reply"),
        (chat({"role": "user", "content": "订单已经发货。" * 1000}), "context-overflow", "the window is 1,000"),
    ],
)
def test_a_refusal_names_the_cause_and_the_field(body, kind, words):
    with pytest.raises(RequestError) as raised:
        check_request(body, window=1000)
    assert raised.value.kind == kind
    assert words in raised.value.message


def test_the_window_comes_from_the_request_or_the_table_and_may_be_unknown():
    long = {"role": "user", "content": "late order " * 10_000}
    check_request(chat(long))
    for body in (chat(long, options={"num_ctx": 2048}), chat(long, model="gpt-4")):
        with pytest.raises(RequestError, match="context-overflow"):
            check_request(body)


def test_a_request_that_holds_itself_is_refused():
    body = chat(ASK)
    body["messages"] += [body, body]
    with pytest.raises(RequestError, match="holds itself"):
        check_request(body)
