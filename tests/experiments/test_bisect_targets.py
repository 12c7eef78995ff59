"""Functions, endpoints and failing requests, through the engine and the command."""

import asyncio
import json
import re
import sys
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from click.testing import CliRunner

from unsilent.cli import unsilent
from unsilent.experiments import Endpoint, ExperimentError, bisect, shrink
from unsilent.experiments.bisecting.parts import calls_with_results
from unsilent.experiments.bisecting.shrinking import Shrinker


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("UNSILENT_STORE", str(tmp_path / "store"))
    monkeypatch.setattr(sys, "path", list(sys.path))


@contextmanager
def scripted(reply):
    """`reply` gives a body's status and text."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            status, text = reply(json.loads(self.rfile.read(int(self.headers["content-length"]))))
            choice = {"message": {"role": "assistant", "content": text}, "finish_reason": "stop"}
            data = json.dumps({"choices": [choice]} if status == 200 else {"error": {"message": text}}).encode()
            self.send_response(status)
            self.send_header("content-length", str(len(data)))
            self.end_headers()
            self.wfile.write(data)

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        thread = threading.Thread(target=server.serve_forever, args=(0.01,))
        thread.start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/v1"
        finally:
            server.shutdown()
            thread.join()


def invoke(*arguments):
    return CliRunner().invoke(unsilent, ["bisect", *arguments])


def test_an_async_function_inside_a_running_loop():
    async def build(rows):
        return [{"role": "user", "content": str(rows[-7:])}]

    async def cell():
        return bisect(build)

    found = asyncio.run(cell())
    assert (found.records, found.unit, found.lost, found.counted_by) == (7, "records", "head", "request")


def test_an_exception_is_the_limit_and_is_shown_as_text():
    def build(rows):
        if len(rows) > 5:
            raise ValueError("<b>\x1b too many")
        return rows

    found = bisect(build)
    assert (found.records, found.unit, found.error) == (5, "records", "ValueError: <b>\x1b too many")
    assert "\x1b" not in str(found)
    assert "&lt;b&gt;" in found._repr_html_()


def test_a_failed_control_is_not_resumed():
    state = {"mended": False}

    def build(rows):
        return rows[:4] if state["mended"] else ""

    with pytest.raises(ExperimentError, match="not even one record"):
        bisect(build)
    state["mended"] = True
    assert bisect(build).records == 4


def test_a_server_that_drops_the_head_is_measured_by_answers():
    def reply(body):
        kept = body["messages"][0]["content"].encode()[-2500:].decode(errors="ignore")
        return 200, "\n".join(re.findall(r'"text": "(\w{8})', kept))

    with scripted(reply) as url:
        found = bisect(Endpoint(url, "m"), maximum=60, repeats=1)
    assert (found.unit, found.lost, found.counted_by) == ("bytes", "head", "answer")
    assert found.limit[0] - 50 <= 2500 + 110 <= found.limit[1]  # the task at the start is not needed


def test_a_model_that_cannot_list_is_not_taken_for_a_limit():
    with scripted(lambda body: (200, "1, 2, 3")) as url:
        done = invoke("--base-url", url, "--model", "m")
    assert done.exit_code == 2
    assert "does not name the code of even one record" in done.stderr


def test_the_command_takes_a_function_and_records(tmp_path):
    (tmp_path / "chatty_app.py").write_text("def build(rows):\n    print('hi')\n    return rows[:2] + rows[2:][-2:]\n")
    (tmp_path / "rows.csv").write_text("id,note\n1,第一个仓库的检查报告\n2,第二个仓库的检查报告\n", "utf-8")
    found = json.loads(invoke("--function", "chatty_app:build", "--records", "rows.csv", "--format", "json").stdout)
    assert (found["records"], found["unit"], found["lost"]) == (4, "records", "middle")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "name one thing to bisect"),
        (["scene.jsonl"], "give -- and the program's command"),
        (["scene.jsonl", "--", "python"], "cannot read scene.jsonl"),
        (["--base-url", "http://127.0.0.1", "scene.jsonl", "--", "python"], "--base-url is not for a program"),
        (["--function", "absent:f"], "cannot load absent:f"),
        (["--function", "json:dumps", "--maximum", "0"], "the maximum must be"),
        (["--function", "json:dumps", "--records", "absent.json"], "cannot read absent.json"),
        (["--shrink", "last"], "name one thing to bisect"),
    ],
)
def test_bad_input_is_refused(arguments, message):
    done = invoke(*arguments)
    assert done.exit_code == 2
    assert message in done.stderr


def conversation():
    messages = [{"role": "system", "content": "Be brief."}]
    for n in range(8):
        call = {"id": f"c{n}", "type": "function", "function": {"name": "read", "arguments": "{}"}}
        messages += [
            {"role": "user", "content": f"Read file {n}."},
            {"role": "assistant", "content": None, "tool_calls": [call]},
            {"role": "tool", "tool_call_id": f"c{n}", "content": "line " * 50 + "\0" * (n == 5) + "end " * 50},
        ]
    tools = [{"type": "function", "function": {"name": f"t{n}", "parameters": {"type": "object"}}} for n in range(6)]
    return {"model": "m", "max_tokens": 5, "temperature": 0, "messages": messages, "tools": tools}


def test_a_failed_run_shrinks_to_one_character_with_its_call():
    def reply(body):
        calls = [call["id"] for message in body["messages"] for call in message.get("tool_calls", ())]
        if calls != [message["tool_call_id"] for message in body["messages"] if message["role"] == "tool"]:
            unpaired.append(body)
        bad = [n for n, message in enumerate(body["messages"]) if "\0" in (message.get("content") or "")]
        return (400, f"invalid character in messages[{bad[0]}]") if bad else (200, "ok")

    unpaired = []
    with scripted(reply) as url:
        assert not shrink(conversation(), Endpoint(url), max_trials=1).finished  # and stores the failed run
        [run] = json.loads(CliRunner().invoke(unsilent, ["ls", "--all", "--format", "json"]).stdout)["runs"]
        found = json.loads(invoke("--shrink", run["id"], "--base-url", url, "--format", "json").stdout)
    call, result = found["request"].pop("messages")
    assert (call["tool_calls"][0]["id"], result["content"]) == ("c5", "\0")
    assert (found["request"], found["finished"]) == ({"model": "m", "max_tokens": 5}, True)
    assert not unpaired


def test_another_failure_is_not_the_same():
    def send(body):
        if "temperature" not in body:
            return "400 temperature is required"
        schemas = [tool.get("function", {}).get("parameters", {}) for tool in body.get("tools", ())]
        return "400 oneOf is not permitted" if any("oneOf" in schema for schema in schemas) else ""

    body = conversation()
    body["tools"][4]["function"]["parameters"]["oneOf"] = [{"required": ["a"]}, {"required": ["b"]}]
    found = Shrinker(body, send).run()
    assert (found.error, found.request["temperature"]) == ("400 oneOf is not permitted", 0)
    assert found.request["tools"] == [{"type": "function", "function": {"parameters": {"oneOf": [{}]}}}]


@pytest.mark.parametrize(
    "turn",
    [
        [
            {"role": "assistant", "content": [{"type": "tool_use", "id": "a", "name": "f", "input": {}}]},
            {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "a", "content": "x"}]},
        ],
        [
            {"role": "model", "parts": [{"functionCall": {"name": "f"}}]},
            {"role": "user", "parts": [{"functionResponse": {"name": "f"}}]},
        ],
        [{"type": "reasoning"}, {"type": "function_call"}, {"type": "function_call"}, {"type": "function_call_output"}],
    ],
    ids=["anthropic", "gemini", "responses"],
)
def test_calls_stay_with_their_results(turn):
    question = {"role": "user", "content": "Why?"}
    assert calls_with_results([question, *turn, question]) == [[question], turn, [question]]


def test_a_request_that_is_too_long_shrinks_to_just_over_the_limit():
    def send(body):
        size = sum(len(message.get("content", "")) for message in body["messages"])
        return f"400 {size} is more than 700" if size > 700 else ""

    found = Shrinker({"model": "m", "messages": [{"role": "user", "content": "x" * 5000}] * 4}, send).run()
    assert (found.error, found.finished) == ("400 701 is more than 700", True)
    assert found.trials < 25


def test_a_request_that_works_is_not_shrunk(tmp_path):
    (tmp_path / "request.json").write_text(json.dumps(conversation()))
    with scripted(lambda body: (200, "ok")) as url:
        done = invoke("--shrink", "request.json", "--base-url", url)
    assert done.exit_code == 2
    assert "does not fail at this endpoint" in done.stderr
