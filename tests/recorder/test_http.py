"""One program, through each real HTTP client, against a scripted server."""

import gzip
import json
import os
import re
import subprocess
import sys
import zlib
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from types import SimpleNamespace

import brotli
import pytest
from backports import zstd
from frameworks import PROGRAMS
from probing import probed
from scripted_http import CUT, HANG, SSE, WAIT, Answer, encoded, events, scripted_http

CLIENTS = ["httpx", "httpx-async", "httpx2", "httpx2-async", "requests", "aiohttp-async"]
LOOPBACK = {"NO_PROXY": "127.0.0.1", "PYTHONWARNINGS": "ignore:This process:DeprecationWarning"}
ASK = {"model": "m", "messages": [{"role": "user", "content": "多少订单"}]}
REPLY = encoded({"choices": [{"message": {"content": "五十"}, "finish_reason": "stop"}]})
FIRST, STOP, TOOLS, USAGE, DONE = events(
    {"choices": [{"delta": {"content": "五十"}, "finish_reason": None}]},
    {"choices": [{"delta": {}, "finish_reason": "stop"}]},
    {"choices": [{"delta": {}, "finish_reason": "tool_calls"}]},
    {"choices": [], "usage": {"prompt_tokens": 9}},
    "[DONE]",
)
WHOLE = (FIRST + STOP + DONE).decode()
LINES = [b'{"message": {"content": "a"}, "done": false}\n', b'{"done": true}\n']
ARRAY = [b'[{\n"candidates": [{}]\n}', b',\r\n{\n"candidates": [{\n"finishReason": "STOP"\n}]\n}', b"]"]
VECTORS = {"data": [{"embedding": [0.123456] * 50}], "usage": {"prompt_tokens": 1}}
ENCODINGS = {
    "gzip": gzip.compress(REPLY, mtime=0),
    "deflate": zlib.compress(REPLY),
    "bare-deflate": zlib.compress(REPLY)[2:-4],
    "br": brotli.compress(REPLY),
    "zstd": zstd.compress(REPLY),
}


def stream(*pieces):
    return Answer(list(pieces), headers=SSE)


def zipped(*pieces):
    packer = zlib.compressobj(wbits=31)
    packed = [packer.compress(piece) + packer.flush(zlib.Z_SYNC_FLUSH) for piece in pieces]
    return Answer([*packed, packer.flush()], headers={**SSE, "Content-Encoding": "gzip"})


def counting(make, *first):
    return lambda path, body: make(*first, STOP, *[USAGE] * (b"include_usage" in body), DONE)


SCRIPT = {
    **dict.fromkeys(["plain", "traced", "custom", "uploaded", "target", "refused", "outside"], Answer(REPLY)),
    **dict.fromkeys(["mcp-call", "mcp-ping", "exporter"], Answer(b'{"jsonrpc": "2.0", "id": 1, "result": {}}')),
    **{name: Answer(body, headers={"Content-Encoding": name.split("-")[-1]}) for name, body in ENCODINGS.items()},
    **dict.fromkeys(["break", "at-exit", "stalled", "forgotten"], stream(FIRST, HANG)),
    **dict.fromkeys(["cancelled", "cancelled-elsewhere"], stream(FIRST, HANG)),
    "limited": Answer(b"{}", 429, {"Retry-After": "3", "X-RateLimit-Limit-Tokens": "9", "Set-Cookie": "a=hush"}),
    "moved": Answer(b"", 307, {"Location": "/target/v1/chat/completions"}),
    "hung-up": Answer([CUT], None),
    "silent": Answer([HANG], None),
    "vectors": Answer(encoded(VECTORS)),
    "inside": Answer(b"no such order", 404),
    "sse": stream(FIRST[:20], FIRST[20:] + STOP, DONE),
    "sse-gzip": zipped(FIRST, STOP, DONE),
    "ndjson": Answer(LINES, headers={"Content-Type": "application/x-ndjson"}),
    "array": Answer(ARRAY),
    "usage": counting(stream, FIRST),
    "usage-gzip": counting(zipped, FIRST),
    "usage-stepwise": counting(stream, FIRST, WAIT),
    "usage-moved": Answer(b"", 307, {"Location": "/usage-target/v1/chat/completions"}),
    "usage-target": counting(stream, FIRST),
    "stepwise": stream(FIRST, WAIT, STOP, DONE),
    "short": stream(FIRST),
    "cut": stream(FIRST, WAIT, CUT),
    "break-at-reason": stream(FIRST, STOP, HANG),
    "never-closed": stream(FIRST, STOP, DONE, HANG),
    "tool-call": stream(FIRST, TOOLS, HANG),
}
PYTHON = os.environ.get("HTTP_CLIENTS_PYTHON", sys.executable)
"""Set it to try other versions of the clients."""


def command(client, server):
    return [PYTHON, PROGRAMS / "http_clients.py", client, server.url]


def unrecorded(client):
    with scripted_http(SCRIPT) as server:
        environment = {**os.environ, **LOOPBACK}
        return subprocess.run(command(client, server), env=environment, capture_output=True, text=True, timeout=120)


def recorded(client, **options):
    with scripted_http(SCRIPT) as server:
        result = probed(PROGRAMS, command=command(client, server), env=LOOPBACK, **options)
    assert result.status == 0, result.stderr
    steps = {step["url"].split("/")[3]: step for step in result.steps("http")}
    assert len(steps) == len(result.steps("http"))
    return SimpleNamespace(probed=result, steps=steps, received=server.requests, **result.json())


@cache
def played(client):
    """Side by side, since each waits for a stream that stalls."""
    with ThreadPoolExecutor() as pool:
        return {
            "plain": pool.submit(unrecorded, client),
            "run": pool.submit(recorded, client),
            "asking": pool.submit(recorded, client, ask_usage=True, tool_bodies=True),
        }


@pytest.fixture(params=CLIENTS)
def client(request):
    return request.param


@pytest.fixture
def run(client):
    return played(client)["run"].result()


@pytest.fixture
def asking(client):
    return played(client)["asking"].result()


def ending(step):
    return step.get("outcome"), "error" in step


def test_the_program_gets_the_same_with_recording_on_and_off(client, run, asking):
    plain = played(client)["plain"].result()
    assert plain.returncode == 0, plain.stderr
    assert run.results == asking.results == json.loads(plain.stdout)["results"]
    assert run.results["stepwise"] == WHOLE  # the server sent the rest only once the program had the first event
    # On Python 3.10, asyncio complains of httpx2's generators; of which ones, depends on their addresses.
    closing = re.compile("an error occurred during closing.*?already running", re.DOTALL)
    said, *recorded = (closing.sub("closing", done.stderr) for done in (plain, run.probed, asking.probed))
    assert recorded == [said, said]


def test_a_call_has_its_bodies_site_and_library(client, run):
    step = run.steps["plain"]
    assert (step["method"], step["status"], step["response"]) == ("POST", 200, REPLY.decode())
    assert json.loads(step["request"]) == ASK
    assert step["site"].startswith("http_clients.py:")
    assert step["library"].split()[0] == client.partition("-")[0]
    assert ending(step) == (None, False)
    assert run.steps["traced"]["trace"] == "ab" * 16
    assert "external" not in run.steps["custom"]


def test_each_call_starts_once_with_its_request_and_ends_once(run):
    for name, step in run.steps.items():
        start, end = [event for event in run.probed.events if event.head["id"] == step["id"]]
        assert ("ended" in start.head, "ended" in end.head) == (False, True)
        assert ("request" in start.bodies) == (name not in ("uploaded", "inside"))


def test_content_encodings_are_undone(run):
    assert {run.steps[name]["response"] for name in ENCODINGS} == {REPLY.decode()}
    assert run.steps["sse-gzip"]["stream"] == WHOLE


def test_only_named_response_headers_are_kept(run):
    step = run.steps["limited"]
    assert step["status"] == 429
    assert step["headers"].keys() == {"server", "retry-after", "x-ratelimit-limit-tokens"}
    assert "hush" not in json.dumps(run.probed.steps())


def test_a_redirect_is_a_step_of_its_own(run):
    assert (run.steps["moved"]["status"], ending(run.steps["moved"])) == (307, (None, False))
    assert (json.loads(run.steps["target"]["request"]), run.steps["target"]["response"]) == (ASK, REPLY.decode())


def test_a_streamed_request_body_is_seen_going_by(run):
    assert json.loads(run.steps["uploaded"]["request"]) == json.loads(run.received["uploaded"][0]) == ASK


def test_vectors_are_left_out_and_usage_is_kept(run):
    assert json.loads(run.steps["vectors"]["response"]) == {**VECTORS, "data": [{"embedding": []}]}


def test_streams_of_each_framing(run):
    for name, body in {"sse": WHOLE.encode(), "ndjson": b"".join(LINES), "array": b"".join(ARRAY)}.items():
        assert (run.steps[name]["stream"], ending(run.steps[name])) == (body.decode(), (None, False))


def test_a_call_without_an_answer_has_its_error(run):
    for name in ("silent", "nobody", "hung-up"):
        step = run.steps[name]
        assert (step["error"]["type"], step.get("status"), step.get("outcome")) == (run.results[name], None, None)


def test_how_a_stream_stopped(client, run):
    expected = {"cut": ("cut", True), "short": ("cut", False), "stalled": (None, True)}
    expected |= dict.fromkeys(["break", "at-exit"], ("abandoned", False))
    if client.endswith("async"):
        expected |= dict.fromkeys(["cancelled", "cancelled-elsewhere"], ("cancelled", False))
    assert {name: ending(run.steps[name]) for name in expected} == expected
    assert {run.steps[name]["stream"] for name in expected} == {FIRST.decode()}


def test_a_stream_read_to_its_stop_reason_is_not_abandoned(run):
    assert {ending(run.steps[name]) for name in ("break-at-reason", "never-closed", "tool-call")} == {(None, False)}


@pytest.mark.parametrize("client", CLIENTS[:-1])
def test_an_unread_stream_ends_when_it_is_collected(run):
    assert ending(run.steps["forgotten"]) == ("abandoned", False)
    assert run.heard.index(["forgotten", 200, True, ""]) < run.heard.index("collected")


def test_listeners_hear_each_model_call_once_and_before_the_program_acts(run):
    assert run.heard.index(["never-closed", 200, True, WHOLE]) < run.heard.index("read never-closed")
    assert run.heard.index("streaming tool_calls") < run.heard.index("read tool-call")
    assert ["gzip", 200, False, REPLY.decode()] in run.heard
    unheard = {"vectors", "mcp-call", "inside", "refused", "at-exit", "tool-call"}  # the last two end after it prints
    names = [call[0] for call in run.heard if isinstance(call, list) and call[0] not in ("at-exit", "tool-call")]
    assert sorted(names) == sorted(run.steps.keys() - unheard)


def test_a_refused_request_does_not_leave(run):
    assert "refused with the same error: True" in run.heard
    assert "refused" not in run.received
    assert (json.loads(run.steps["refused"]["request"]), run.steps["refused"]["error"]["type"]) == (ASK, "Refused")


def test_other_calls_are_recorded_only_inside_a_step(run, asking):
    assert run.steps.keys().isdisjoint(["outside", "mcp-ping", "exporter"])
    assert "tools/call" in run.steps["mcp-call"]["request"]
    step, [tool] = run.steps["inside"], run.probed.steps("tool")
    assert (step["external"], step["status"], step["parent"]) == (True, 404, tool["id"])
    assert (step["request"], step["response"]) == ('{"order": 7}', "no such order")
    assert (asking.steps["inside"]["request"], asking.steps["inside"]["response"]) == ('{"order": 7}', "no such order")


def test_usage_is_asked_for_recorded_and_hidden(run, asking):
    for name in ("usage", "usage-gzip", "usage-stepwise", "usage-target"):
        assert json.loads(asking.received[name][0])["stream_options"] == {"include_usage": True}
        assert asking.steps[name]["stream"] == (FIRST + STOP + USAGE + DONE).decode()
        assert asking.results[name.replace("target", "moved")] == run.steps[name]["stream"] == WHOLE
    assert asking.received["plain"] == run.received["plain"]
