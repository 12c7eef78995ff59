"""The `fetch` hook, in a real Node."""

import json
import os
import shutil
import socket
import subprocess
from functools import cache

import pytest
from frameworks import PROGRAMS, SERVICES, scripted_model
from hypothesis import given, settings
from hypothesis import strategies as st
from probing import probed, write_program

from unsilent.recorder import environment
from unsilent.recorder.probe import routes, usage
from unsilent.recorder.unpacking import Unpacker

pytestmark = pytest.mark.services

HOOK = environment.INJECTED / "node-probe"
FOLDER = PROGRAMS / "node"
BODY = {"model": "m", "messages": [{"role": "user", "content": "问题"}], "stream": True}
ASK = """
    const ask = async (content) => {
      const body = JSON.stringify({ model: "m", messages: [{ role: "user", content }] });
      return (await fetch(`${process.env.MODEL_URL}/chat/completions`, { method: "POST", body })).json();
    };
"""


@cache
def node():
    """The hook works on Node 18 too, but the programs here use what only later ones have."""
    on_path = shutil.which("node")
    if on_path and int(subprocess.check_output([on_path, "-p", "parseInt(process.versions.node)"])) >= 20:
        return on_path
    installed = SERVICES / "node" / "bin" / "node"
    if not installed.exists():
        assert shutil.which("micromamba"), "these tests need Node 20 on PATH, or `micromamba` to install it"
        subprocess.run(
            ["micromamba", "create", "-y", "-p", SERVICES / "node", "-c", "conda-forge", "nodejs=22"], check=True
        )
    return str(installed)


class Calls:
    def __init__(self, **options):
        self.run = probed(FOLDER, command=[node(), "--expose-gc", "calls.mjs"], **options)
        assert self.run.status == 0, self.run.stderr
        self.names = [step["url"].split("/")[3] for step in self.run.steps("http")]

    def __getitem__(self, name):
        return self.run.steps("http")[self.names.index(name)]


@pytest.fixture(scope="module")
def calls():
    return Calls()


@pytest.fixture(scope="module")
def asking():
    return Calls(ask_usage=True)


@pytest.fixture
def model(tmp_path):
    with scripted_model({"steps": [{"text": "done"}]}, tmp_path) as url:
        yield {"MODEL_URL": url}


def run(folder, source, env=None, **options):
    return probed(folder, command=[node(), write_program(folder, ASK + source, "app.cjs").name], env=env, **options)


def run_with_collector(folder, source, address, env):
    command = [node(), write_program(folder, ASK + source, "app.cjs")]
    variables = environment.with_probe({**os.environ, **env}, address, {})
    return subprocess.run(command, env=variables, capture_output=True, text=True, timeout=120)


def test_the_program_sees_the_same_without_the_hook(calls, asking):
    plain = subprocess.run([node(), "--expose-gc", "calls.mjs"], cwd=FOLDER, capture_output=True, timeout=120)
    assert calls.run.json() == asking.run.json() == json.loads(plain.stdout)
    assert calls.run.json()["moved"][0][0] is True


def test_a_call(calls):
    step = calls["plain"]
    lines = (FOLDER / "calls.mjs").read_text("utf-8").split("\n")
    [line] = [number for number, text in enumerate(lines, 1) if "// the site" in text]
    assert (step["name"], step["status"], step["site"]) == ("POST /plain/chat/completions", 200, f"calls.mjs:{line}")
    assert json.loads(step["request"]) == BODY
    assert step["headers"] == {"content-type": "application/json", "x-request-id": "r-1"}
    assert step["response"] == calls["zipped"]["response"] == calls["moved"]["response"] == calls.run.json()["plain"][2]
    assert (calls["limited"]["status"], calls["limited"]["headers"]) == (429, {"retry-after": "3"})
    assert calls["stream"]["stream"] == calls.run.json()["stream"][2]
    assert "hidden" not in str(calls.run.events)


def test_what_is_recorded(calls):
    assert "other" not in calls.names
    assert json.loads(calls["mcp"]["request"])["params"] == {"name": "orders"}
    assert json.loads(calls["vectors"]["response"]) == {"data": [{"embedding": []}]}
    assert calls["together-1"]["lane"] != calls["together-2"]["lane"]
    assert all("ended" in step for step in calls.run.steps())


def test_request_bodies_of_other_types(calls):
    assert [json.loads(calls[name]["request"]) for name in ("bytes", "blob", "request")] == [BODY] * 3
    assert [gap["part"] for gap in calls["upload"]["gaps"]] == ["input"]


@pytest.mark.parametrize(
    ("name", "outcome", "error"),
    [
        ("stream", None, None),
        ("empty", None, None),
        ("answered", None, None),
        ("unfinished", "cut", None),
        ("held-cut", "cut", "TypeError"),
        ("held-break", "abandoned", None),
        ("held-forgotten", "abandoned", None),
        ("held-abort", "cancelled", None),
        ("held-unread", "cancelled", None),
        ("silent-abort", "cancelled", None),
        ("silent-timeout", None, "TimeoutError"),
        ("silent-refused", None, "TypeError"),
    ],
)
def test_how_a_call_ended(calls, name, outcome, error):
    assert (calls[name].get("outcome"), calls[name].get("error", {}).get("type")) == (outcome, error)


def test_nothing_is_read_ahead_of_the_program(calls):
    [stream] = [
        e.bodies["stream"] for e in calls.run.events if e.head["id"] == calls["flood"]["id"] and "ended" in e.head
    ]
    assert len(stream) == json.loads(calls.run.stderr.splitlines()[-1])["read"] < 1_000_000


@pytest.mark.parametrize("name", ["stream", "stream-sized", "stream-null", "stream-other", "stream-byob"])
def test_usage_is_asked_for_only_on_request(calls, asking, name):
    assert json.loads(asking[name]["request"])["stream_options"]["include_usage"] is True
    assert "prompt_tokens" in asking[name]["stream"]
    assert "prompt_tokens" not in calls[name]["stream"]


def test_asking_for_usage_changes_nothing_else(asking):
    assert json.loads(asking["stream-other"]["request"]) == {
        "stream": True,
        "seed": 12345678901234567890,
        "stream_options": {"a": 1, "include_usage": True},
    }


@pytest.mark.parametrize("ending", ["process.exit(3)", "process.kill(process.pid, 'SIGKILL')"])
def test_a_large_call_survives_a_sudden_end(tmp_path, model, ending):
    # The hook's clock stands still, so that it waits for a collector that a busy machine holds up.
    first = write_program(tmp_path, "process.hrtime.bigint = () => 1n", "first.cjs")
    options = {"NODE_OPTIONS": f'--require "{first}" --require "{HOOK / "preload.cjs"}"'}
    [step] = run(tmp_path, f"ask('字'.repeat(1e6)).then(() => {ending});", model | options).steps()
    assert json.loads(step["request"])["messages"][0]["content"] == "字" * 1_000_000
    assert "done" in step["response"]


def test_the_start_is_sent_before_the_request(tmp_path, model):
    [step] = run(tmp_path, "ask('a'); process.kill(process.pid, 'SIGKILL');", model).steps()
    assert "request" in step
    assert "ended" not in step


def test_workers_and_children(tmp_path, model):
    source = """
    const { Worker, isMainThread } = require("node:worker_threads");
    if (!isMainThread) ask("worker");
    else if (process.send) ask("child").then(() => process.disconnect());
    else ask("main").then(() => [new Worker(__filename), require("node:child_process").fork(__filename)]);
    """
    steps = run(tmp_path, source, model).steps()
    asked = sorted(json.loads(step["request"])["messages"][0]["content"] for step in steps if "response" in step)
    assert asked == ["child", "main", "worker"]
    assert len({step["lane"] for step in steps}) == 3


@pytest.mark.parametrize("statement", ["throw new RangeError('太多')", "Promise.reject(new RangeError('太多'))"])
def test_an_uncaught_exception(tmp_path, statement):
    done = run(tmp_path, f"    {statement};")
    plain = subprocess.run([node(), "app.cjs"], cwd=tmp_path, capture_output=True, text=True)
    assert (done.status, done.stdout, done.stderr) == (plain.returncode, plain.stdout, plain.stderr)
    [step] = done.steps()
    assert (step["kind"], step["name"], step["error"]["message"]) == ("exception", "RangeError", "太多")
    assert step["site"] == "app.cjs:5"


def test_an_exception_that_the_program_handles_is_its_own_affair(tmp_path):
    done = run(tmp_path, "process.on('uncaughtException', () => console.log('handled')); throw new Error();")
    assert (done.stdout, done.events) == ("handled\n", [])


def test_it_is_inert_without_fetch(tmp_path):
    first = write_program(tmp_path, "delete globalThis.fetch", "first.cjs")
    options = f'--require "{first}" --require "{HOOK / "preload.cjs"}"'
    done = run(tmp_path, "console.log(typeof fetch); throw 1;", {"NODE_OPTIONS": options})
    assert (done.stdout, done.events) == ("undefined\n", [])


def test_the_users_options_stay_and_the_hooks_path_may_be_odd(tmp_path, model, monkeypatch):
    monkeypatch.setattr(environment, "INJECTED", tmp_path / 'my "new" 目录\'s')
    shutil.copytree(HOOK, environment.INJECTED / HOOK.name)
    options = {"NODE_OPTIONS": "--stack-trace-limit=33"}
    done = run(tmp_path, "ask('a').then(() => console.log(Error.stackTraceLimit));", {**model, **options})
    assert (done.stdout, len(done.steps("http"))) == ("33\n", 1)
    once = environment.with_probe(options, "", {})
    assert environment.with_probe(once, "", {})["NODE_OPTIONS"] == once["NODE_OPTIONS"]


def test_a_node_that_may_not_read_the_hook_runs_without_it(tmp_path):
    flags = subprocess.check_output([node(), "--help"], text=True)
    flag = "--permission" if " --permission" in flags else "--experimental-permission"
    command = [node(), flag, "-p", "7"]
    variables = environment.with_probe(os.environ, str(tmp_path / "s"), {}, command)
    assert subprocess.run(command, env=variables, capture_output=True, text=True).stdout == "7\n"
    assert environment.with_probe({"NODE_OPTIONS": flag}, "", {})["NODE_OPTIONS"] == flag


def test_a_collector_that_is_gone(tmp_path, model):
    done = run_with_collector(tmp_path, "ask('a').then(() => console.log('ok'));", str(tmp_path / "gone"), model)
    assert (done.returncode, done.stdout) == (0, "ok\n")
    assert done.stderr == "unsilent: 2 events were not recorded: the collector could not be reached\n"


def test_a_collector_that_does_not_read(tmp_path, model):
    with socket.socket(socket.AF_UNIX) as server:
        server.bind(path := str(tmp_path / "s"))
        server.listen()
        done = run_with_collector(tmp_path, "ask('a'.repeat(3e6)).then(() => console.log('ok'));", path, model)
        server.accept()[0].close()  # it holds half a frame
        with server.accept()[0] as second, second.makefile("rb") as received:
            lost, end = Unpacker().feed(received.read())
    assert (done.returncode, done.stdout) == (0, "ok\n")
    assert (lost.head["kind"], lost.head["name"], lost.head["count"]) == ("lost", "the recorder could not keep up", 1)
    assert end.head["status"] == 200


@pytest.mark.parametrize("source", ["ask('a').then(() => process.exit());", "ask('a');", "ask('a'); process.exit();"])
def test_a_collector_on_tcp(tmp_path, model, source):
    """As on Windows."""
    with socket.create_server(("127.0.0.1", 0)) as server:
        done = run_with_collector(tmp_path, source, f"tcp:{server.getsockname()[1]}:token", model)
        with server.accept()[0] as connection, connection.makefile("rb") as received:
            greeting, start, end = Unpacker().feed(received.read())
    assert (done.returncode, done.stderr, greeting.head) == (0, "", {"token": "token"})
    assert ("request" in start.bodies, "ended" in end.head) == (True, True)


@pytest.fixture(scope="module")
def evaluate():
    """Evaluates expressions in one Node that has the hook's modules."""
    source = f"""
        const {{ kindOf }} = require({json.dumps(str(HOOK / "routes.cjs"))});
        const {{ UsageFilter }} = require({json.dumps(str(HOOK / "usage.cjs"))});
        const {{ siteIn }} = require({json.dumps(str(HOOK / "sites.cjs"))});
        const {{ withoutVectors }} = require({json.dumps(str(HOOK / "exchange.cjs"))});
        const filtered = (chunks, filter = new UsageFilter()) =>
          [...Buffer.concat([...chunks.map((chunk) => filter.feed(Buffer.from(chunk))), filter.end()])];
        const lines = require("readline").createInterface(process.stdin);
        lines.on("line", (line) => console.log(JSON.stringify(eval(line))));
    """
    with subprocess.Popen([node(), "-e", source], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as child:

        def ask(expression):
            print(expression, file=child.stdin, flush=True)
            return json.loads(child.stdout.readline())

        yield ask


PATHS = [
    "/v1/chat/completions",
    "/v1/chat/completions/",
    "/v1beta/models/g:generateContent",
    "/m/g:streamGenerateContent",
    "/publishers/anthropic/models/c:streamRawPredict",
    "/services/aigc/text-generation/generation",
    "/deployments/d/completions",
    "/model/m/converse",
    "/model/arn/m/converse-stream",
    "/v1/messages",
    "/api/chat",
    "/api/generate",
    "/responses/compact",
    "/v1/responses",
    "/v1/completions",
    "/beta/completions",
    "/completion",
    "/m/e:embedContent",
    "/m/e:batchEmbedContents",
    "/text-embedding",
    "/api/embed",
    "/v1/embeddings",
    "/v1/rerank",
    "/text-rerank",
    "/reranking",
    "/v1/messages/count_tokens",
    "/m/g:countTokens",
    "/tokenize",
    "/v1/moderations",
    "/api/create",
    "/v1/audio/speech",
    "/v1/threads/t/runs",
    "/image-synthesis",
    "/v1/traces",
    "/runs/batch",
    "/api/public/ingestion",
    "/api/7/envelope",
    "/v0.4/traces",
    "/mcp",
    "/invoke",
    "/",
]
REQUESTS = [
    BODY,
    {**BODY, "response": "a log"},
    {"messages": [{"role": "user"}]},
    {"messages": [{"role": "user"}], "temperature": 0},
    {"contents": [{"parts": []}]},
    {"prompt": "a", "n_predict": 1},
    {"model": "m", "input": {"messages": [{"role": "user"}]}},
    {"model": "m", "input": [{"role": "user"}]},
    {"model": "m", "input": "a", "encoding_format": "float"},
    {"model": "m", "query": "a", "documents": []},
    {"texts": []},
    {"jsonrpc": "2.0", "method": "tools/call"},
    {"jsonrpc": "2.0", "method": "tools/list"},
    ["model"],
    {},
]


def test_the_choice_of_requests_is_that_of_the_python_probe(evaluate):
    bodies = [*map(json.dumps, REQUESTS), '{"model"', "", None]
    cases = [(path, body) for path in PATHS for body in bodies]
    kinds = evaluate(f"{json.dumps(cases)}.map(([path, b]) => kindOf(path, b === null ? b : Buffer.from(b)))")
    in_python = [routes.kind_of("POST", path, body if body is None else body.encode(), {}.get) for path, body in cases]
    recorded = [None if kind in (routes.OTHER, routes.NOISE) else kind for kind in in_python]
    assert dict(zip(cases, kinds, strict=True)) == dict(zip(cases, recorded, strict=True))
    assert set(kinds) == {"model", "embedding", "rerank", "mcp", None}


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("kindOf('/'.repeat(3e6) + 'api/chat//', null)", "model"),
        ("kindOf('tokeniz'.repeat(1e6) + '!', Buffer.from('{}')) ?? null", None),
        ("siteIn('  at f' + ' (/'.repeat(1e6) + '\\n  at async g (/a (b)/app.js:4:2)')", "/a (b)/app.js:4"),
        ("withoutVectors(Buffer.from(`[${'1,'.repeat(1e7)}1]`)).toString()", "[]"),
    ],
)
def test_long_runs_of_one_word_are_got_through(evaluate, expression, expected):
    """In quadratic time, each would take hours."""
    assert evaluate(expression) == expected


PIECES = [
    'data: {"choices":[],"usage":{"total_tokens":1}}',
    'data: {"choices":["字"]}',
    "event: a",
    ": b",
    "\r",
    "\n",
    "\n",
]


@settings(derandomize=True, deadline=None, max_examples=300, database=None)
@given(st.lists(st.sampled_from(PIECES), max_size=12), st.integers(1, 60))
def test_the_usage_filter_passes_what_the_python_probes_does(evaluate, pieces, size):
    stream, reference = "".join(pieces).encode(), usage.UsageFilter()
    chunks = [stream[at : at + size] for at in range(0, len(stream), size)]
    expected = b"".join([*map(reference.feed, chunks), reference.end()])
    assert bytes(evaluate(f"filtered({[list(chunk) for chunk in chunks]})")) == expected


def test_an_error_is_recorded_though_the_program_reads_only_its_status(tmp_path):
    source = """
    const server = require("node:http").createServer((_, reply) => reply.writeHead(400).end('{"error": "too long"}'));
    server.listen(0, "127.0.0.1", async () => {
      const url = `http://127.0.0.1:${server.address().port}/v1/chat/completions`;
      const post = () => fetch(url, { method: "POST", body: '{"model": "m", "messages": []}' });
      const [unread, read] = [await post(), await post()];
      console.log(unread.status, unread.bodyUsed, await read.text());
      server.close();
      server.closeAllConnections();
    });
    """
    done = run(tmp_path, source)
    assert done.stdout == '400 false {"error": "too long"}\n'
    assert [step["response"] for step in done.steps()] == ['{"error": "too long"}'] * 2
