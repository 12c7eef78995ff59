"""The real `openai`, `anthropic`, `google-genai` and `ollama` clients, against a scripted server for each API."""

import json
import os
import subprocess

import pytest
from frameworks import PROGRAMS, QUIET, frameworks_python
from probing import probed
from scripted_http import SSE, Answer, encoded, events, scripted_http

from unsilent.protocols import Exchange, Pool, read_exchange

pytestmark = pytest.mark.services

PARTS, TEXT = ("五十", "个"), "五十个"
MODES = ("sync", "async", "sync-stream", "async-stream")


def chat(request):
    usage = {"prompt_tokens": 11, "completion_tokens": 2, "total_tokens": 13}
    choice = {"index": 0, "message": {"role": "assistant", "content": TEXT}, "finish_reason": "stop"}
    chunks = [{"choices": [{"index": 0, "delta": {"content": part}, "finish_reason": None}]} for part in PARTS]
    chunks.append({"choices": [{"index": 0, "delta": {}, "finish_reason": "stop"}]})
    chunks += [{"choices": [], "usage": usage}] * ("stream_options" in request)
    return {"choices": [choice], "usage": usage}, events(*chunks, "[DONE]")


def responses(request):
    content = [{"type": "output_text", "text": TEXT, "annotations": []}]
    output = [{"type": "message", "id": "m", "role": "assistant", "status": "completed", "content": content}]
    usage = {"input_tokens": 11, "output_tokens": 2}
    whole = {"id": "r", "object": "response", "status": "completed", "output": output, "usage": usage}
    deltas = [{"type": "response.output_text.delta", "output_index": 0, "delta": part} for part in PARTS]
    return whole, events(*deltas, {"type": "response.completed", "response": whole}, named=True)


def claude(request):
    message = {"id": "m", "type": "message", "role": "assistant", "usage": {"input_tokens": 11, "output_tokens": 2}}
    return {**message, "content": [{"type": "text", "text": TEXT}], "stop_reason": "end_turn"}, events(
        {"type": "message_start", "message": {**message, "content": []}},
        {"type": "content_block_start", "index": 0, "content_block": {"type": "text", "text": ""}},
        *({"type": "content_block_delta", "index": 0, "delta": {"type": "text_delta", "text": p}} for p in PARTS),
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": "end_turn"}, "usage": {"output_tokens": 2}},
        {"type": "message_stop"},
        named=True,
    )


def gemini(request):
    def reply(text, **more):
        candidate = {"content": {"role": "model", "parts": [{"text": text}]}, **more}
        return {"candidates": [candidate], "usageMetadata": {"promptTokenCount": 11, "candidatesTokenCount": 2}}

    return reply(TEXT, finishReason="STOP"), events(reply(PARTS[0]), reply(PARTS[1], finishReason="STOP"))


def llama(request):
    def reply(text, **more):
        return {"model": "m", "message": {"role": "assistant", "content": text}, "done": False, **more}

    end = {"done": True, "done_reason": "stop", "prompt_eval_count": 11, "eval_count": 2}
    return reply(TEXT, **end), [encoded(line) + b"\n" for line in (*map(reply, PARTS), reply("", **end))]


APIS = {chat: "openai", responses: "openai", claude: "anthropic", gemini: "google-genai", llama: "ollama"}


def speaking(api):
    def answer(path, body):
        whole, pieces = api(request := json.loads(body))
        if request.get("stream") or ":stream" in path:
            return Answer(pieces, headers={"Content-Type": "application/x-ndjson"} if api is llama else SSE)
        return Answer(encoded(whole))

    return answer


SCRIPT = {api.__name__: speaking(api) for api in APIS}
SCRIPT["busy"] = [Answer(b"{}", 429, {"retry-after-ms": "1"}), Answer(encoded(chat({})[0]))]


def command(server):
    return [frameworks_python(), PROGRAMS / "model_clients.py", server.url]


@pytest.fixture(scope="module")
def run():
    with scripted_http(SCRIPT) as server:
        result = probed(PROGRAMS, command=command(server), env=QUIET, ask_usage=True)
    assert result.status == 0, result.stderr
    result.received = server.requests
    return result


def calls(run, name):
    return [step for step in run.steps("http") if step["url"].split("/")[3] == name]


def test_the_program_is_the_same_with_recording_on_and_off(run):
    with scripted_http(SCRIPT) as server:
        plain = subprocess.run(
            command(server), env={**os.environ, **QUIET}, capture_output=True, text=True, timeout=120
        )
    assert (json.loads(plain.stdout)["answers"], plain.stderr) == (run.json()["answers"], run.stderr)


@pytest.mark.parametrize("api", APIS)
@pytest.mark.parametrize("mode", MODES)
def test_each_call_is_recorded_as_it_was_on_the_wire_and_can_be_read(run, api, mode):
    step, received = calls(run, api.__name__)[MODES.index(mode)], run.received[api.__name__][MODES.index(mode)]
    whole, pieces = api(request := json.loads(received))
    assert step["request"].encode() == received
    assert step.get("stream") == (b"".join(pieces).decode() if "stream" in mode else None)
    assert step.get("response") == (None if "stream" in mode else encoded(whole).decode())
    assert step.keys().isdisjoint(["outcome", "error", "gaps"])
    assert (step["site"].split(":")[0], step["library"].split()[0]) == ("model_clients.py", APIS[api])

    answer = {"stream": step["stream"]} if "stream" in step else {"response": json.loads(step["response"])}
    read = read_exchange(
        Exchange(id="1", method="POST", url=step["url"], request=request, status=200, **answer), Pool()
    )
    assert (read.kind, read.name, read.request.messages[-1].text) == ("model", mode, "多少订单")
    assert (read.reply.message.text, read.reply.usage.input, read.reply.ended_early) == (TEXT, 11, False)


def test_each_retry_is_a_step(run):
    assert [step["status"] for step in calls(run, "busy")] == [429, 200]


def test_a_stream_left_by_break_keeps_what_was_read(run):
    step = calls(run, "chat")[len(MODES)]
    assert (step["outcome"], step["stream"].count("data:")) == ("abandoned", 1)


def test_a_refusal_reaches_the_program_as_it_is_and_is_not_retried(run):
    assert run.json()["refusals"] == [True] * 2 * len(APIS)
    assert [step["error"]["type"] for step in run.steps("http") if "error" in step] == ["Refused"] * 2 * len(APIS)
    assert sum(map(len, run.received.values())) == len(run.steps("http")) - 2 * len(APIS)
