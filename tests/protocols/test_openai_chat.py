import pytest
from protocols.http_calls import HELLO, call, completion, delta, sse

from unsilent.model import Failure, Limit, Message, Reply, ToolCall, Usage
from unsilent.protocols import read_request

URL = "https://llm.example.com/v1/chat/completions"


def chat(response=None, url=URL, **fields):
    return call(url, {"model": "m", "messages": HELLO}, response, **fields)


def test_request():
    function = {"name": "rows", "arguments": '{"page":1'}
    request = read_request(
        {
            "model": "m",
            "messages": [
                {"role": "developer", "content": "Be exact."},
                {"role": "user", "content": [{"type": "text", "text": "a"}, {"type": "image_url"}, "b"]},
                {"role": "assistant", "reasoning_content": "hm", "tool_calls": [{"id": "c", "function": function}]},
                {"role": "tool", "tool_call_id": "c", "content": [{"id": 1}]},
            ],
            "tools": [{"type": "function", "function": {"name": "rows"}}],
            "max_completion_tokens": 9,
            "stream": True,
        }
    )
    assert request.messages == (
        Message("system", "Be exact."),
        Message("user", "a\nb", attachments=1),
        Message("assistant", tool_calls=(ToolCall("rows", '{"page":1', "c"),), reasoning="hm"),
        Message("tool", '[{"id": 1}]', call_id="c"),
    )
    assert request.paths == ("messages[0]", "messages[1]", "messages[2]", "messages[3]")
    assert [tool.name for tool in request.tools] == ["rows"]
    assert (request.output_cap, request.streamed) == (Limit(9, "max_completion_tokens"), True)
    assert request.params == {"max_completion_tokens": 9, "stream": True}


@pytest.mark.parametrize(
    ("params", "window"),
    [
        ({"options": {"num_ctx": 8192}}, Limit(8192, "options.num_ctx")),
        ({"num_ctx": "8192"}, Limit(8192, "num_ctx")),
        ({"truncate_prompt_tokens": 500.0}, Limit(500, "truncate_prompt_tokens")),
        ({"truncate_prompt_tokens": -1}, None),
        ({"num_ctx": 0}, None),
        ({"num_ctx": True}, None),
        ({"num_ctx": float("nan")}, None),
    ],
)
def test_window_asked_for(params, window):
    assert read_request({"messages": HELLO, **params}, URL).window == window


@pytest.mark.parametrize(
    ("finish", "native", "stop", "raw"),
    [
        ("tool_calls", None, "finished", "tool_calls"),
        ("length", None, "cut", "length"),
        ("repetition", None, "cut", "repetition"),
        ("content_filter", None, "blocked", "content_filter"),
        ("insufficient_system_resource", None, "failed", "insufficient_system_resource"),
        ("brand_new", None, "unknown", "brand_new"),
        (None, None, "unknown", None),
        ("stop", "MALFORMED_FUNCTION_CALL", "failed", "MALFORMED_FUNCTION_CALL"),
        ("stop", "brand_new", "unknown", "brand_new"),
        ("length", "pause_turn", "paused", "pause_turn"),
    ],
)
def test_stop_reasons_with_litellms_rewriting_undone(finish, native, stop, raw):
    reply = chat(completion(finish, {"provider_specific_fields": {"native_finish_reason": native}})).reply
    assert (reply.stop, reply.raw_stop) == (stop, raw)


@pytest.mark.parametrize(
    ("fields", "usage"),
    [
        ({}, Usage()),
        ({"usage": {"prompt_tokens": 0, "completion_tokens": 0}}, Usage()),
        (
            {"usage": {"prompt_tokens": 90, "completion_tokens_details": {"reasoning_tokens": 4}}},
            Usage(input=90, reasoning=4),
        ),
        ({"usage": {"prompt_tokens": 90, "prompt_cache_hit_tokens": 64}}, Usage(input=90, cached=64)),
        ({"usage": {"prompt_tokens": 90, "cache_read_input_tokens": 64}}, Usage(input=90, cached=64)),
        ({"timings": {"cache_n": 344, "prompt_n": 1, "predicted_n": 5}}, Usage(input=345, output=5, cached=344)),
        ({"timings": {"prompt_n": 1, "predicted_n": 5}}, Usage(output=5)),
    ],
)
def test_usage(fields, usage):
    assert chat(completion(**fields)).reply.usage == usage


def test_stream_with_interleaved_calls_and_a_second_choice():
    step = chat(
        stream=": keep-alive\n\n"
        + sse(
            {"id": "r1", **delta(reasoning_content="hm")},
            delta(content="a\u2028"),
            {"choices": [{"index": 1, "delta": {"content": "other"}}]},
            delta(content="b", tool_calls=[{"index": 0, "id": "c1", "function": {"name": "f", "arguments": '{"a"'}}]),
            delta(tool_calls=[{"index": 1, "id": "c2", "function": {"name": "g", "arguments": '{"b'}}]),
            delta(tool_calls=[{"index": 0, "function": {"arguments": ":1}"}}]),
            delta("length"),
            {"choices": [], "usage": {"prompt_tokens": 5, "completion_tokens": 7}},
            "[DONE]",
        )
    )
    calls = (ToolCall("f", '{"a":1}', "c1"), ToolCall("g", '{"b', "c2"))
    assert step.reply == Reply(
        id="r1",
        message=Message("assistant", "a\u2028b", calls, reasoning="hm"),
        stop="cut",
        raw_stop="length",
        usage=Usage(input=5, output=7),
    )
    assert step.request.streamed


def test_numbers_written_as_text():
    reply = chat(completion(choice={"index": "0"}, usage={"prompt_tokens": "9"})).reply
    assert (reply.message.text, reply.usage) == ("Hi", Usage(input=9))


def test_calls_that_share_an_index_stay_apart():
    pieces = [{"index": 0, "id": name, "function": {"name": "f", "arguments": "{}"}} for name in "ab"]
    reply = chat(stream=sse(*(delta(tool_calls=[piece]) for piece in pieces))).reply
    assert reply.message.tool_calls == (ToolCall("f", "{}", "a"), ToolCall("f", "{}", "b"))


@pytest.mark.parametrize(("pieces", "text"), [(["I", "I am", "I am here"], "I am here"), (["ha"] * 3, "hahaha")])
def test_chunks_that_repeat_all_the_text(pieces, text):
    assert chat(stream=sse(*(delta(content=piece) for piece in pieces))).reply.message.text == text


@pytest.mark.parametrize(
    ("stream", "early"),
    [
        (sse(delta(content="a")), True),
        ("", True),
        (sse(delta(content="a"), "[DONE]"), False),
        (sse(delta("stop")), False),
    ],
)
def test_ended_early_needs_neither_reason_nor_marker(stream, early):
    assert chat(stream=stream).reply.ended_early is early


def test_error_inside_a_stream_keeps_the_text_so_far():
    step = chat(stream=sse(delta(content="a"), {"error": {"message": "boom", "code": 500}}), status=200)
    assert step.failure == Failure(message="boom", code="500", status=200)
    assert step.reply == Reply(message=Message("assistant", "a"), stop="failed")


def test_damaged_chunk_is_a_gap():
    step = chat(stream=sse(delta(content="a"), '{"choi', delta("stop")))
    assert [(gap.part, gap.reason) for gap in step.gaps] == [("output", "1 chunk of the logged stream cannot be read")]


@pytest.mark.parametrize(
    ("status", "body", "failure"),
    [
        (200, {"error": {"message": "no", "code": "quota"}}, {"message": "no", "code": "quota"}),
        (
            400,
            {"object": "error", "message": "no", "type": "BadRequest", "code": 400},
            {"message": "no", "code": "BadRequest"},
        ),
        (404, {"detail": "Not Found"}, {"message": "Not Found"}),
        (502, "<h1>Bad Gateway</h1>\n", {"message": "<h1>Bad Gateway</h1>"}),
        (500, None, {"message": "HTTP 500"}),
        (
            400,
            {"error": {"code": 400, "message": "no", "type": "too_big", "n_prompt_tokens": 345, "n_ctx": 256}},
            {"message": "no", "code": "too_big", "prompt_tokens": 345, "window": 256},
        ),
    ],
)
def test_failures(status, body, failure):
    step = chat(body, status=status)
    assert (step.failure, step.reply, step.gaps) == (Failure(status=status, **failure), None, ())


@pytest.mark.parametrize(
    ("host", "fields", "server"),
    [
        ("box", {"system_fingerprint": "fp_ollama"}, "ollama"),
        ("localhost:11434", {}, "ollama"),
        ("box", {"system_fingerprint": "b9222-3c585b3"}, "llama.cpp"),
        ("box", {"prompt_logprobs": None}, "vllm"),
        ("box", {"usage": {"prompt_cache_hit_tokens": 0}}, "deepseek"),
        ("dashscope-intl.aliyuncs.com", {}, "dashscope"),
        ("openrouter.ai", {}, "openrouter"),
        ("localhost:4000", {}, "litellm"),
        ("localhost:8000", {}, ""),
    ],
)
def test_server(host, fields, server):
    assert chat(completion(**fields), url=f"http://{host}/v1/chat/completions").endpoint.server == server


def test_url_loses_credentials_and_query_and_may_name_the_model():
    url = "https://me:p@ss@x.example.com/openai/deployments/big/chat/completions?key=secret"
    step = call(url, {"messages": HELLO}, completion())
    assert (step.endpoint.url, step.name) == ("https://x.example.com/openai/deployments/big/chat/completions", "big")


def test_legacy_completions():
    chunks = [{"choices": [{"text": "a"}]}, {"choices": [{"text": "b", "finish_reason": "length"}]}]
    step = call("/v1/completions", {"prompt": ["Once"], "max_tokens": 2}, stream=sse(*chunks))
    assert (step.endpoint.protocol, step.request.messages) == ("openai-completions", (Message("user", "Once"),))
    assert step.reply == Reply(message=Message("assistant", "ab"), stop="cut", raw_stop="length")
