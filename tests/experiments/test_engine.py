import asyncio
import io
import json
import os
import signal
import sqlite3
import subprocess
import sys
import threading
import time
from email.utils import formatdate

import pytest
from click.testing import CliRunner
from four_apis import APIS, Raw, Said, refusal, serving

from unsilent.cli import unsilent
from unsilent.experiments.engine import Cost, Endpoint, Engine, ExperimentError, Trial
from unsilent.experiments.engine import engine as engine_module
from unsilent.experiments.engine.bodies import request_for
from unsilent.experiments.engine.endpoint import proxy_of
from unsilent.experiments.engine.pacing import Pacer
from unsilent.model import Settings, Usage
from unsilent.store import open_store
from unsilent.text.retry_after import seconds_in

KEY = "made-up-key-0123456789"
TALK = [
    {"role": "system", "content": "Be brief."},
    {"role": "user", "content": "a"},
    {"role": "assistant", "content": "b"},
    {"role": "user", "content": "订单 c"},
]


@pytest.fixture(autouse=True)
def store(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("UNSILENT_STORE", str(tmp_path / "store"))
    monkeypatch.setattr(engine_module, "BACKOFF_SECONDS", (0, 0, 0))
    return tmp_path / "store"


@pytest.fixture
def paid(monkeypatch):
    """The scripted server stands for one that is not on this machine."""
    monkeypatch.setattr(engine_module, "is_loopback", lambda _: False)


class Terminal(io.StringIO):
    def isatty(self):
        return True


def in_turn(*answers):
    left = list(answers)
    return lambda _: left.pop(0) if len(left) > 1 else left[0]


@pytest.mark.parametrize("api", APIS)
def test_each_api_is_asked_in_its_own_terms(api, monkeypatch, store):
    monkeypatch.setenv("MY_KEY", KEY)
    with serving(api=api, key_env="MY_KEY") as server:
        trial = Trial(TALK, 5, temperature=0, seed=3)
        [answer] = Engine(server.endpoint, fields={"options": {"num_ctx": 9}}).run([trial])
    assert (answer.text, answer.stop, answer.error) == ("订单 C", "finished", None)
    assert answer.usage == Usage(input=7, output=1)
    [(path, headers, body)] = server.seen
    window, plain = {"options": {"num_ctx": 9}}, {"model": "m", "max_tokens": 5, "temperature": 0}
    turns = [{"role": r, "parts": [{"text": t}]} for r, t in (("user", "a"), ("model", "b"), ("user", "订单 c"))]
    gemini = {
        "contents": turns,
        "systemInstruction": {"parts": [{"text": "Be brief."}]},
        "generationConfig": {"maxOutputTokens": 5, "temperature": 0, "seed": 3},
    }
    options = {"num_ctx": 9, "num_predict": 5, "temperature": 0, "seed": 3}
    assert (path, body) == {
        "openai": ("/v1/chat/completions", {"messages": TALK, "seed": 3, **plain, **window}),
        "anthropic": ("/v1/messages", {"system": "Be brief.", "messages": TALK[1:], **plain, **window}),
        "gemini": ("/v1beta/models/m:generateContent", gemini | window),
        "ollama": ("/api/chat", {"model": "m", "messages": TALK, "stream": False, "options": options}),
    }[api]
    assert headers[{"anthropic": "x-api-key", "gemini": "x-goog-api-key"}.get(api, "Authorization")].endswith(KEY)
    with open_store(store, Settings()) as opened:
        assert opened.find(answer.run)
        assert opened.recording(answer.run).steps[0].reply.message.text == "订单 C"


def test_a_recorded_body_is_sent_as_it_is_and_its_stream_is_read():
    chunks = [
        {"choices": [{"delta": {"content": text}, "finish_reason": end}]}
        for text, end in (("a", None), ("b", "length"))
    ]
    lines = [f"data: {json.dumps(chunk)}\n\n".encode() for chunk in chunks]
    body = {"model": "old", "messages": TALK, "stream": True}
    with serving(in_turn(Raw(200, lines[0]), Raw(200, b"".join(lines)))) as server:
        [answer] = Engine(Endpoint(server.endpoint.base_url)).run([Trial(body=body)])
    assert (answer.text, answer.stop, answer.error) == ("ab", "cut", None)
    assert [sent for *_, sent in server.seen] == [body, body]


def test_a_body_gets_its_route_and_its_own_kind_of_limit():
    endpoint = Endpoint("http://localhost:1/v1")
    assert request_for(endpoint, Trial(body={"input": "a"}, max_tokens=9)) == (
        "http://localhost:1/v1/responses",
        {"input": "a", "max_output_tokens": 9},
    )
    newer = Trial(body={"messages": [], "max_completion_tokens": 1, "seed": 1}, max_tokens=9)
    assert request_for(endpoint, newer, {"seed": None})[1] == {"messages": [], "max_completion_tokens": 9}


def test_another_providers_key_is_not_sent_and_no_redirect_is_followed(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    monkeypatch.delenv("OPENAI_BASE_URL", raising=False)
    with serving() as other, serving(lambda _: Raw(307, b"", {"Location": other.endpoint.base_url})) as server:
        engine = Engine(server.endpoint)
        with pytest.raises(ExperimentError, match="no redirect is followed"):
            engine.run([Trial("a")])
    assert (other.seen, server.seen[0][1]["Authorization"]) == ([], None)


@pytest.mark.parametrize(
    ("failure", "asked"),
    [
        (refusal(429, "Rate limit reached", Retry_After="0"), 4),
        (refusal(503, "overloaded"), 4),
        (Raw(200, b"{", {"Content-Length": 99}), 4),
        (refusal(400, "prompt is too long"), 1),
        (refusal(500, "the request exceeds the available context size"), 1),
    ],
)
def test_only_what_may_clear_is_retried(failure, asked):
    with serving(lambda _: failure) as server:
        [answer] = Engine(server.endpoint).run([Trial("a")])
    assert (len(server.seen), answer.error.status) == (asked, failure.status)


@pytest.mark.parametrize(
    ("failure", "said"),
    [
        (refusal(401, f"Incorrect API key: {KEY}"), r"401 Incorrect API key: \[the key\]"),
        (refusal(429, "You exceeded your current quota, please check your plan and billing details"), "quota"),
        (refusal(429, "Rate limit reached", Retry_After="3600"), "pause of 3,600 seconds"),
        (Raw(200, b"<html>"), "not a reply of this API"),
    ],
)
def test_a_hopeless_endpoint_is_asked_once(failure, said, monkeypatch):
    monkeypatch.setenv("MY_KEY", KEY)
    with serving(lambda _: failure, key_env="MY_KEY") as server, pytest.raises(ExperimentError, match=said):
        Engine(server.endpoint).run([Trial("a")] * 5)
    assert len(server.seen) == 1


def test_a_pause_that_the_server_asks_for_is_kept(monkeypatch):
    holds = []
    monkeypatch.setattr(Pacer, "hold", lambda _, until: holds.append(until))
    before = time.monotonic()
    with serving(in_turn(refusal(429, "Rate limit reached", Retry_After="200"), Said())) as server:
        assert Engine(server.endpoint).run([Trial("a")])[0].text == "ok"
    assert before + 200 <= holds[0] <= time.monotonic() + 200
    assert 100 < seconds_in(formatdate(time.time() + 200, usegmt=True)) <= 200
    assert seconds_in("soon") is None


def test_pacing_by_requests_and_tokens():
    pacer = Pacer(30, 1000)
    assert [pacer.take(*at) for at in ((0, 600), (0.5, 1), (2, 400), (4, 1), (60, 601), (62, 5000))] == [
        0,
        1.5,
        0,
        56,
        2,
        0,
    ]
    pacer.hold(500)
    assert pacer.take(400, 1) == 100


def test_concurrency_is_reached_and_not_passed():
    together, now, most = threading.Barrier(3), [], []

    def model(texts):
        now.append(1)
        most.append(len(now))
        together.wait(60)
        now.pop()
        return Said(texts[0])

    with serving(model) as server:
        answers = Engine(server.endpoint, concurrency=3).run([Trial(str(n)) for n in range(9)])
    assert ([answer.text for answer in answers], max(most)) == (list("012345678"), 3)


def test_a_cap_stops_an_experiment_before_anything_is_sent():
    trials = [Trial("a", 1000, input_tokens=9000)] * 10
    with serving() as server:
        with pytest.raises(ExperimentError, match="100,000 tokens, and the cap is 99,999; nothing was sent"):
            Engine(server.endpoint, cap_tokens=99_999).run(trials)
        with pytest.raises(ExperimentError, match=r"0\.42, and the cap is 0\.40; nothing"):
            Engine(server.endpoint, prices=(3, 15), cap_cost=0.4).run(trials)
        with pytest.raises(ExperimentError, match="nothing was sent"), Engine(server.endpoint, cap_tokens=9) as engine:
            engine.expect(Cost(2, 9, 1))
    assert server.seen == []


def test_a_cap_holds_across_rounds_and_when_the_server_counts_more():
    trial = Trial("a", 1, input_tokens=9)
    with serving(lambda _: Said(tokens=49)) as server:
        with Engine(server.endpoint, cap_tokens=105) as engine:
            engine.run([trial])
            with pytest.raises(ExperimentError, match="it could cost 110 tokens"):
                engine.run([trial] * 6)
            with pytest.raises(ExperimentError, match="could bring it to 110 tokens"):
                engine.run([trial] * 3)
        assert (len(server.seen), engine.spent) == (2, Cost(2, 98, 2))


def test_a_remote_endpoint_needs_a_yes(paid, monkeypatch):
    trials = [Trial("a", 10, input_tokens=90)] * 2
    with serving() as server:
        with pytest.raises(ExperimentError, match="at most 2 requests, 180 input and 20 output tokens; accept that"):
            Engine(server.endpoint).run(trials)
        monkeypatch.setattr(sys, "stdin", Terminal("\ny\nn\n"))
        monkeypatch.setattr(sys, "stderr", screen := Terminal())
        with pytest.raises(ExperimentError, match="not accepted"):
            Engine(server.endpoint).run(trials)
        assert server.seen == []
        with Engine(server.endpoint, prices=(1000, 1000)) as engine:
            engine.expect(engine.worst_case(trials))
            engine.run(trials[:1])
            engine.run(trials[:1])
            with pytest.raises(ExperimentError, match="not accepted"):
                engine.run(trials * 2)
        Engine(server.endpoint, yes=True).run(trials)
    assert len(server.seen) == 4
    assert "costing 0.20" in screen.getvalue()
    assert "[############------------] 1/2" in screen.getvalue()


PROGRAM = """
import sys
from unsilent.experiments.engine import Endpoint, Engine, Trial
Engine(Endpoint(sys.argv[1], "m")).run([Trial(text) for text in "aabc"])
"""


@pytest.mark.skipif(os.name == "nt", reason="signals")
@pytest.mark.parametrize("how", ["SIGINT", "SIGKILL"])
def test_finished_trials_are_not_paid_for_twice(how, store):
    def model(texts):
        if len(server.seen) == 3:
            child.send_signal(getattr(signal, how))
            child.wait(60)
        return Said(str(len(server.seen)))

    trials = [Trial(text) for text in "aabc"]
    with serving(model) as server:
        start = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)"
        child = subprocess.Popen([sys.executable, "-c", start + PROGRAM, server.endpoint.base_url])
        assert child.wait(120) == -getattr(signal, how)
        answers = Engine(server.endpoint).run(trials)
        assert [(answer.text, answer.resumed) for answer in answers] == [
            ("1", True),
            ("2", True),
            ("4", False),
            ("5", False),
        ]
        assert [answer.text for answer in Engine(server.endpoint).run(trials)] == list("6789")
    assert list((store / "unfinished").iterdir()) == []


def test_rounds_resume_with_their_seed_unless_fresh():
    asked = []

    def target(prompt):
        asked.append(prompt)
        if prompt == "stop":
            raise KeyboardInterrupt
        return {"got": prompt}

    def interrupted(**options):
        with pytest.raises(KeyboardInterrupt), Engine(target, **options) as engine:
            assert engine.run([Trial(engine.seed)])[0].value == {"got": engine.seed}
            engine.run([Trial("stop")])
        return engine.seed

    first, again, fresh = interrupted(), interrupted(), interrupted(fresh=True)
    assert first == again != fresh
    assert asked == [first, "stop", "stop", fresh, "stop"]


def test_a_failure_is_asked_again_on_resuming():
    with serving(in_turn(refusal(400, "no chat template"), Said())) as server:
        with pytest.raises(KeyboardInterrupt), Engine(server.endpoint) as engine:
            assert engine.run([Trial("a")])[0].error
            raise KeyboardInterrupt
        assert Engine(server.endpoint).run([Trial("a")])[0].text == "ok"


def test_two_experiments_at_once_share_no_answers():
    with Engine(str.upper) as one, Engine(str.upper) as other:
        assert one.run([Trial("a")])[0].run != other.run([Trial("a")])[0].run
        assert one.seed != other.seed


def test_callables_work_inside_a_running_loop():
    async def notebook():
        database = sqlite3.connect(":memory:")  # it is bound to this thread

        def plain(prompt, max_tokens, tone):
            return database.execute("SELECT ?", [f"{prompt} {max_tokens} {tone}"]).fetchone()[0]

        async def response(prompt):
            await asyncio.sleep(0)
            return {
                "choices": [{"message": {"content": prompt}, "finish_reason": "length"}],
                "usage": {"prompt_tokens": 4},
            }

        answers = Engine(plain, fields={"tone": "dry"}).run([Trial("a", 3, seed=1)])
        database.close()
        with serving() as server:
            targets = (response, server.endpoint, lambda _: 1 / 0, sys.exit)
            return answers + [Engine(target, concurrency=2).run([Trial("b")])[0] for target in targets]

    plain, response, served, broken, exited = asyncio.run(notebook())
    assert (plain.text, served.text) == ("a 3 dry", "B")
    assert (response.text, response.stop, response.usage.input) == ("b", "cut", 4)
    assert broken.error.message == "ZeroDivisionError: division by zero"
    assert "SystemExit('b')" in exited.error.message


def test_trials_stay_out_of_the_users_way(tmp_path):
    def command(*words):
        return CliRunner().invoke(unsilent, words).stdout

    reply = {"choices": [{"message": {"role": "assistant", "content": "hi"}, "finish_reason": "stop"}]}
    own = {"url": "http://localhost/v1/chat/completions", "request": {"messages": TALK}, "response": reply}
    (tmp_path / "own.jsonl").write_text(json.dumps(own) + "\n")
    command("import", "own.jsonl")
    before = command("check", "--format", "json")
    with serving() as server:
        answers = Engine(server.endpoint).run([Trial("a needle")] * 3)
    assert command("check", "--format", "json") == before != ""
    assert command("ls").splitlines()[2:] == ["3 trials of experiments; --all lists them"]
    assert len(json.loads(command("ls", "--all", "--format", "json"))["runs"]) == 4
    assert "A NEEDLE" in command("show", answers[0].run)


@pytest.mark.parametrize(
    ("make", "said"),
    [
        (lambda: Endpoint("localhost:8000"), "must start with http"),
        (lambda: Endpoint("http://a:b@localhost"), "no user, password or query"),
        (lambda: Endpoint("http://localhost", key_env="sk-1"), "and not the key"),
        (lambda: Engine(str, cap_cost=1), "needs prices"),
        (lambda: Engine(str, cap_tokens=float("nan")), "above 0"),
    ],
)
def test_bad_options_are_named(make, said):
    with pytest.raises(ValueError, match=said):
        make()


@pytest.mark.parametrize(
    ("api", "setting", "words"),
    [
        ("anthropic", "temperature", "`temperature` is deprecated for this model."),
        ("openai", "temperature", "Unsupported value: 'temperature' does not support 0 with this model."),
        ("openai", "temperature", "invalid temperature: only 1 is allowed for this model"),
        ("openai", "seed", 'Invalid JSON payload received. Unknown name "seed": Cannot find field.'),
    ],
)
def test_a_setting_that_the_model_refuses_is_left_out(api, setting, words, capsys):
    with serving(lambda _: refusal(400, words) if setting in server.seen[-1][2] else Said(), api) as server:
        answers = Engine(server.endpoint).run([Trial(text, temperature=0, seed=1) for text in "ab"])
    assert [answer.text for answer in answers] == ["ok", "ok"]
    assert [setting in body for *_, body in server.seen] == [True, False, False]
    assert ("temperature" in server.seen[-1][2]) == (setting == "seed")
    assert capsys.readouterr().err.count(f"refuses the {setting}") == 1


@pytest.mark.parametrize(
    ("words", "fields"),
    [("temperature is too high", {"temperature": 9}), ("no such role in {'messages': [], 'temperature': 0}", {})],
)
def test_the_users_setting_stays_and_so_does_one_that_is_only_repeated(words, fields):
    with serving(lambda _: refusal(400, words)) as server:
        [answer] = Engine(server.endpoint, fields=fields).run([Trial("a", temperature=0)])
    assert (answer.error.message, len(server.seen)) == (words, 1)


def test_no_proxy_may_name_a_host_with_its_port(monkeypatch):
    monkeypatch.setenv("http_proxy", "proxy.example:3128")
    monkeypatch.setenv("no_proxy", "gpu.example:8000")
    hosts = ("gpu.example:8000", "localhost:8000", "gpu.example:9000")
    assert [proxy_of(Endpoint(f"http://{host}/v1")) for host in hosts] == [None, None, "http://proxy.example:3128"]
