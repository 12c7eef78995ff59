import pytest
from protocols.http_calls import HELLO, call, ndjson, sse

from unsilent.model import ContextEdit, Failure, Limit, Message, Reply, ToolCall, Usage

DASHSCOPE = "https://dashscope.aliyuncs.com/api/v1/services/aigc/text-generation/generation"


def test_ollama_chat_stream():
    calls = [{"function": {"name": "f", "arguments": {"p": page}}} for page in (1, 2)]
    stream = ndjson(
        {"message": {"thinking": "hm"}, "done": False},
        {"message": {"content": "a", "tool_calls": calls}, "done": False},
        {"message": {"content": "b"}, "done": True, "done_reason": "length", "prompt_eval_count": 512, "eval_count": 2},
    )
    step = call("/api/chat", {"messages": HELLO, "options": {"num_ctx": 512, "num_predict": -1}}, stream=stream)
    assert (step.request.window, step.request.output_cap) == (Limit(512, "options.num_ctx"), None)
    assert step.reply == Reply(
        message=Message("assistant", "ab", (ToolCall("f", '{"p": 1}'), ToolCall("f", '{"p": 2}')), reasoning="hm"),
        stop="cut",
        raw_stop="length",
        usage=Usage(input=512, output=2),
    )


def test_ollama_generate_with_a_context_and_no_reason():
    request = {"system": "S", "prompt": "P", "images": ["AA"], "context": [1, 2]}
    step = call("/api/generate", request, {"response": "R", "done": True, "done_reason": ""})
    assert step.request.messages == (Message("system", "S"), Message("user", "P", attachments=1))
    assert (step.request.server_history, step.reply) == (True, Reply(message=Message("assistant", "R")))


def test_ollama_error_line():
    stream = ndjson({"message": {"content": "a"}, "done": False}, {"error": "out of memory"})
    step = call("/api/chat", {"messages": HELLO}, stream=stream, status=200)
    assert step.failure == Failure(message="out of memory", status=200)


@pytest.mark.parametrize(
    ("fields", "stop", "shifted"),
    [
        ({"stop_type": "eos"}, "finished", False),
        ({"stop_type": "limit"}, "cut", False),
        ({"stopped_limit": True}, "cut", False),
        ({"stop_type": "limit", "truncated": True}, "window_full", False),
        ({"stop_type": "limit", "truncated": True, "generation_settings": {"n_predict": 35}}, "cut", True),
        ({"stop_type": "eos", "truncated": True}, "finished", True),
    ],
)
def test_llamacpp_completion(fields, stop, shifted):
    last = {"content": "", "stop": True, "tokens_evaluated": 221, "tokens_predicted": 35, **fields}
    step = call("/completion", {"prompt": "P", "n_predict": 200}, stream=sse({"content": "a", "stop": False}, last))
    assert (step.endpoint.server, step.request.output_cap) == ("llama.cpp", Limit(200, "n_predict"))
    assert (step.reply.message.text, step.reply.stop, step.reply.usage) == ("a", stop, Usage(input=221, output=35))
    assert step.reply.edits == (ContextEdit(kind="truncation", setting="--context-shift"),) * shifted


@pytest.mark.parametrize("texts", [["你", "你好", "你好。"], ["你", "好", "。"]])
@pytest.mark.parametrize("as_message", [True, False])
def test_dashscope_cumulative_or_incremental(texts, as_message):
    def output(text, finish):
        if as_message:
            return {"choices": [{"message": {"role": "assistant", "content": text}, "finish_reason": finish}]}
        return {"text": text, "finish_reason": finish}

    usage = {"input_tokens": 9, "output_tokens": 3}
    chunks = [{"output": o, "usage": usage, "request_id": "r"} for o in map(output, texts, ["null", "null", "length"])]
    request = {"input": {"messages": HELLO}, "parameters": {"max_tokens": 3}}
    step = call(DASHSCOPE, request, stream="id:1\nevent:result\n:HTTP_STATUS/200\n" + sse(*chunks))
    assert (step.request.paths, step.request.output_cap) == (("input.messages[0]",), Limit(3, "parameters.max_tokens"))
    assert step.reply == Reply(
        id="r", message=Message("assistant", "你好。"), stop="cut", raw_stop="length", usage=Usage(input=9, output=3)
    )
    assert call(DASHSCOPE, request, stream=sse(*chunks[:2])).reply.ended_early


def test_dashscope_error():
    step = call(DASHSCOPE, {"input": {"prompt": "P"}}, {"request_id": "r", "code": "InvalidParameter", "message": "no"})
    assert step.failure == Failure(message="no", code="InvalidParameter")
