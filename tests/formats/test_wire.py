import gzip
import json
import re
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from protocols.http_calls import HELLO, completion, delta, sse

from unsilent.formats import read_recording
from unsilent.model import Failure, Limit


def exchange(text="Hello", **fields):
    return {"request": {"messages": [{"role": "user", "content": text}]}, "response": completion(), **fields}


def lines(*exchanges):
    return "".join(json.dumps(line, ensure_ascii=False) + "\n" for line in exchanges)


def read(text):
    return read_recording("log", text.encode() if isinstance(text, str) else text)


def prompts(recording):
    return [(step.line, step.request.messages[0].text) for step in recording.steps]


TWO = [exchange("第一个订单"), exchange("second")]


@pytest.mark.parametrize(
    ("data", "numbers"),
    [
        (lines(*TWO), [1, 2]),
        ("\r\n" + lines(*TWO).replace("\n", "\r\n\r\n"), [2, 4]),
        (lines(*TWO).replace("\n", "\r"), [1, 2]),
        ("".join("\ufeff" + lines(line) for line in TWO), [1, 2]),
        (lines(*TWO).encode("utf-16"), [1, 2]),
        (lines(*TWO).encode("gbk"), [1, 2]),
        (b"".join(gzip.compress(lines(line).encode(), mtime=0) for line in TWO), [1, 2]),
        (json.dumps(TWO), [1, 1]),
        (json.dumps(TWO, indent=2), [2, 23]),
        (json.dumps(TWO, indent=0), [2, 23]),
        ("\n".join(json.dumps(line, indent=2) for line in TWO), [1, 22]),
    ],
    ids=range(11),
)
def test_layout_and_encoding_change_only_line_numbers(data, numbers):
    recording = read(data)
    assert (recording.format, recording.problems) == ("wire", ())
    assert prompts(recording) == list(zip(numbers, ["第一个订单", "second"], strict=True))
    assert [step.id for step in recording.steps] == [step.id for step in read(lines(*TWO)).steps]


def test_broken_lines_cost_only_themselves():
    good = lines(exchange())
    recording = read(good + good[:20] + "\n" + '{"request": 1 2}\n{"note": 1}\n' + good + "Killed\n" + good[:50])
    assert prompts(recording) == [(1, "Hello"), (5, "Hello")]
    assert recording.problems == (
        "line 2, column 21: the JSON is cut off; expected more; the line was skipped",
        "line 3, column 15: expected a comma or a closing bracket; the line was skipped",
        "line 4: expected an object with `request` and `response`; the line was skipped",
        "line 6, column 1: expected a JSON object; the line was skipped",
        "line 7, column 51: the JSON is cut off; expected more; the line was skipped",
    )
    assert recording.steps[1].id == recording.steps[0].id + "-2"


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.integers(0, 2), st.integers(1, len(lines(exchange("订单0")).encode()) - 2))
def test_any_line_torn_anywhere(torn, length):
    rows = [lines(exchange(f"订单{number}")).encode() for number in range(3)]
    rows[torn] = rows[torn][:length] + b"\n"
    recording = read(b"".join(rows))
    assert prompts(recording) == [(number + 1, f"订单{number}") for number in range(3) if number != torn]
    assert [problem.partition(",")[0] for problem in recording.problems] == [f"line {torn + 1}"]


def test_torn_array_keeps_its_whole_elements():
    whole = json.dumps(TWO, indent=2)
    recording = read(whole[: whole.rindex("finish_reason")])
    assert prompts(recording) == [(2, "第一个订单")]
    assert recording.problems == (
        "line 39, column 12: the JSON is cut off; expected more; lines 23 to 39 were skipped",
    )


def test_nan_and_lone_surrogates():
    assert prompts(read(json.dumps(exchange("\ud83d", cost=float("nan"))))) == [(1, "\ud83d")]


def test_bodies_as_strings():
    request = json.dumps({"messages": HELLO})
    responses = (json.dumps(completion()), sse(delta("stop", content="Hi")))
    steps = read(lines(*({"request": request, "response": response} for response in responses))).steps
    assert [(step.request.messages[0].text, step.reply.message.text) for step in steps] == [("Hello", "Hi")] * 2


def test_missing_bodies_and_connection_errors():
    torn = exchange(url="/v1/chat/completions", request='{"messages": [{"ro')
    steps = read(lines(torn, exchange(response=None), exchange(response=None, error="timed out"))).steps
    assert [[gap.part for gap in step.gaps] for step in steps] == [["input"], ["output"], []]
    assert steps[2].failure == Failure(message="timed out")


def test_order_of_start_in_any_notation():
    times = ["1970-01-01T08:00:09.123456789+08:00", None, 5, "1970-01-01 00:00:07Z", 1_700_000_000_000, "soon"]
    steps = read(lines(*(exchange(started=time) for time in times))).steps
    assert [(step.line, step.started) for step in steps] == [
        (3, 5.0),
        (4, 7.0),
        (1, pytest.approx(9.123456789)),
        (2, None),
        (5, 1.7e9),
        (6, None),
    ]


def test_identities_on_the_line_outrank_the_requests():
    request = {"messages": HELLO, "user": "bob", "metadata": {"session_id": "s1"}}
    steps = read(lines(exchange(request=request), exchange(request=request, user=7, session="s2", trace="t"))).steps
    assert [(step.user, step.session, step.trace) for step in steps] == [("bob", "s1", None), ("7", "s2", "t")]


def test_equal_messages_are_one_object():
    answer = {"role": "assistant", "content": "Hi"}
    histories = (HELLO, [*HELLO, answer], [answer])
    first, second, trimmed = read(lines(*(exchange(request={"messages": history}) for history in histories))).steps
    assert first.request.messages[0] is second.request.messages[0]
    assert first.reply.message is second.request.messages[1] is trimmed.request.messages[0]


@pytest.mark.parametrize(
    ("path", "response", "server", "setting"),
    [
        ("/api/ps", {"models": [{"name": "m:latest", "context_length": 512}]}, "ollama", "num_ctx"),
        ("/props", {"default_generation_settings": {"n_ctx": 512}}, "llama.cpp", "--ctx-size"),
        ("/v1/models", {"data": [{"id": "m", "max_model_len": 512}]}, "vllm", "--max-model-len"),
    ],
)
def test_window_that_the_server_stated(path, response, server, setting):
    def chat(host):
        return exchange(url=f"http://{host}/v1/chat/completions", request={"model": "m", "messages": HELLO})

    probe = {"method": "GET", "url": f"http://box{path}", "response": response}
    before, _, after, elsewhere = read(lines(chat("box"), probe, chat("box"), chat("other"))).steps
    assert before.endpoint == after.endpoint
    assert (after.endpoint.server, after.endpoint.window) == (server, Limit(512, setting))
    assert (elsewhere.endpoint.server, elsewhere.endpoint.window) == ("", None)


def test_ollamas_window_holds_only_until_the_model_is_reloaded():
    def chat(size):
        return {"url": "/api/chat", "request": {"model": "m", "messages": HELLO, "options": {"num_ctx": size}}}

    probe = {"url": "/api/ps", "response": {"models": [{"name": "m", "context_length": 8192}]}}
    clamped, _, other = read(lines(chat(100_000), probe, chat(512))).steps
    assert (clamped.endpoint.window, other.endpoint.window) == (Limit(8192, "num_ctx"), None)


def test_example_in_the_manual():
    manual = (Path(__file__).parents[2] / "docs" / "formats.md").read_text(encoding="utf-8")
    (step,) = read(re.search(r"```json\n(.*?)```", manual, re.DOTALL)[1]).steps
    assert (step.reply.message.text, step.reply.stop, step.gaps) == ("Paris.", "finished", ())
