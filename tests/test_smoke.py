import json
import os
import re
import shutil
import subprocess
import sys
import threading
from collections import Counter
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from click.testing import CliRunner
from frameworks import PROGRAMS

from unsilent.cli import unsilent
from unsilent.experiments import Endpoint, smoke
from unsilent.text.tokens import estimate_tokens


class ScriptedModel(BaseHTTPRequestHandler):
    """It lists the ids that it reads. The model's name says what goes wrong."""

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        prompt, fault = body["messages"][-1]["content"], body["model"]
        tokens, stop = estimate_tokens(prompt) + 8, "stop"
        if "window" in fault and tokens > 512:
            prompt, tokens = prompt[-len(prompt) * 512 // tokens :], 512
        ids = re.findall(r"\[(\w{6})\]", prompt)
        text = "\n".join(ids[:9] + ids[12:] if "skips" in fault else ids)
        if "limit" in fault and len(ids) > 10:
            text, stop = text[:73], "length"
        if "rambles" in fault:
            text, stop = f"{ids[0]} is a record. " + "The branch received boxes. " * 20, "length"
        if "echoes" in fault:
            text, stop = prompt.partition(ids[1])[0] + ids[1], "length"
        choice = {"message": {"role": "assistant", "content": text}, "finish_reason": stop}
        reply, status = {"choices": [choice], "usage": {"prompt_tokens": tokens, "completion_tokens": 20}}, 200
        if "refuses" in fault and tokens > 512:
            reply, status = {"error": {"message": "This model's maximum context length is 512 tokens <b>"}}, 400
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(reply).encode())

    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def url():
    with ThreadingHTTPServer(("127.0.0.1", 0), ScriptedModel) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/v1"
        server.shutdown()


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    (tmp_path / "pyproject.toml").touch()
    shutil.copy(PROGRAMS / "smoked_app.py", tmp_path / "app.py")
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("language", ["en", "zh"])
@pytest.mark.parametrize(
    ("fault", "blamed", "fates"),
    [
        ("none", (), {"listed": 50}),
        ("skips", ("model",), {"listed": 47, "not_listed": 3}),
        ("limit", ("output_limit",), {"listed": 10, "output_cut": 40}),
        ("rambles", ("model",), {"listed": 1, "not_listed": 49}),
        ("echoes", ("model",), {"listed": 2, "not_listed": 48}),
        ("refuses", ("server",), {"request_failed": 50}),
    ],
)
def test_each_fault_is_told_from_the_others(url, language, fault, blamed, fates):
    result = smoke(Endpoint(url, fault), language=language, quiet=True)
    assert (result.blamed, Counter(result.fates.values()), result.passed) == (blamed, fates, not blamed)
    assert ("did not list even 5 ids" in str(result)) == (fault in ("rambles", "echoes"))
    assert "<b>" not in result._repr_html_()


@pytest.mark.parametrize("language", ["en", "zh"])
def test_a_cut_by_the_server_is_placed_by_the_list(url, language):
    result = smoke(Endpoint(url, "window"), language=language, quiet=True)
    assert (result.blamed, result.sent, result.control_listed) == (("server",), 50, 5)
    assert list(result.fates.values()) == ["cut_by_server"] * (50 - result.listed) + ["listed"] * result.listed


def test_the_control_is_tagged_in_the_same_field_as_the_rest(url):
    records = [{"body": f"call {n} " * (n if n > 4 else 1)} for n in range(12)]
    records[0]["remark"] = "only the first record has one, and it is longer than the first five bodies"
    result = smoke(Endpoint(url, "m"), records, quiet=True)
    assert (result.passed, result.control_listed, result.listed) == (True, 5, 12)


def test_ids_differ_each_time(url):
    assert not smoke(Endpoint(url, "m"), 3, quiet=True).fates.keys() & smoke(Endpoint(url, "m"), 3, quiet=True).fates


def command(url, *arguments):
    line = [sys.executable, "-m", "unsilent", "smoke", "--format", "json", *arguments]
    return subprocess.run(line, env={**os.environ, "MODEL_URL": url}, capture_output=True, text=True, timeout=300)


@pytest.mark.parametrize("pipeline", [["app:sliced"], ["--", sys.executable, "app.py"]], ids=["function", "command"])
def test_a_slice_is_never_sent(url, pipeline):
    done = command(url, *pipeline)
    assert done.returncode == 1, done.stderr
    result = json.loads(done.stdout)
    assert list(result["fates"].values()) == ["listed"] * 20 + ["never_sent"] * 30
    assert (result["blamed"], result["sent"], result["listed"]) == (["pipeline"], 20, 20)


def test_own_records_through_batches(url, tmp_path):
    records = [{"no": n, "city": "杭州", "body": f"客户第{n}次来电，要求在{n + 3}天内退款并道歉。"} for n in range(12)]
    (tmp_path / "own.jsonl").write_text("\n".join(map(json.dumps, records)))
    done = command(url, "app:batched", "--records", "own.jsonl", "--language", "zh")
    assert list(json.loads(done.stdout)["fates"].values()) == ["shortened", *["listed"] * 10, "lost_afterwards"]


def test_a_pipeline_that_calls_no_model_does_not_pass(url):
    done = command(url, "app:offline")
    assert (done.returncode, done.stdout) == (2, "")
    assert "no model call was recorded" in done.stderr


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [([], "give one of"), (["app:f", "--records", "a.json"], "cannot be used"), (["absent_module:f"], "cannot load")],
)
def test_bad_usage_is_explained(arguments, reason, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    Path("a.json").write_text('[{"id": 1}, {"id": ')
    done = CliRunner().invoke(unsilent, ["smoke", *arguments])
    assert done.exit_code == 2
    assert reason in done.output
