import asyncio
import contextvars
import inspect
import json
import pickle
import random
import socket
import subprocess
import sys
import threading
import time
import urllib.error
import urllib.request
from email.utils import formatdate

import aiohttp
import httpx
import pytest
import requests
from flaky_service import DROP, HANG, service
from running import wait_until

from unsilent import guards
from unsilent.guards import running

RETRYING = {"retries": 2, "idempotent": True, "backoff": 0}
KEY = "sk-proj-" + "Zx8Qm2Lr7Tb4Vn9Kc1Hd6Fs3" * 2


def with_httpx(url):
    with httpx.Client(trust_env=False, verify=False, timeout=None) as client:  # loading certificates is slow
        return client.get(url).raise_for_status().json()


def with_requests(url):
    with requests.Session() as session:
        session.trust_env = False
        response = session.get(url)
    response.raise_for_status()
    return response.json()


def with_urllib(url):
    try:
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url) as response:
            return json.load(response)
    except urllib.error.HTTPError as error:
        error.close()
        raise


async def with_aiohttp(url):
    async with aiohttp.ClientSession(raise_for_status=True) as session, session.get(url) as response:
        return await response.json(content_type=None)


def with_its_own_error(url):
    try:
        return with_httpx(url)
    except httpx.HTTPError as error:
        raise RuntimeError("the search went wrong") from error


every_client = pytest.mark.parametrize(
    "fetch", [with_httpx, with_requests, with_urllib, with_aiohttp, with_its_own_error]
)
both_kinds = pytest.mark.parametrize("fetch", [with_httpx, with_aiohttp])


def call(function, *args, **options):
    result = guards.tool(**options)(function)(*args)
    return asyncio.run(result) if inspect.iscoroutine(result) else result


def raising(error, kind="sync"):
    def fails():
        raise error

    async def fails_later():
        raise error

    return fails if kind == "sync" else fails_later


def told(result):
    assert isinstance(result, guards.Failure)
    return json.loads(result)["error"]


@pytest.fixture
def pauses(monkeypatch):
    taken = []

    async def sleep(_, seconds):
        taken.append(float(seconds))

    monkeypatch.setattr(running.Blocking, "sleep", sleep)
    monkeypatch.setattr(running.Awaiting, "sleep", sleep)
    return taken


@every_client
def test_errors_that_may_pass_are_retried(fetch):
    with service(504, 429, (200, {}, "[1]")) as server:
        assert call(fetch, server.url, **RETRYING) == [1]
    assert len(server.seen) == 3


@every_client
@pytest.mark.parametrize(("status", "kind"), [(400, "bad-request"), (401, "unauthorised"), (404, "not-found")])
def test_a_refusal_is_not_retried_whatever_its_url_says(fetch, status, kind):
    with service(status) as server:
        error = told(call(fetch, f"{server.url}/timeout/rate_limit", **RETRYING))
    assert (len(server.seen), error["kind"], error["retryable"]) == (1, kind, False)
    assert str(status) in error["message"]


@every_client
def test_a_dropped_or_refused_connection_is_retried(fetch):
    with service(DROP) as server:
        assert told(call(fetch, server.url, **RETRYING))["kind"] == "stream-cut"
    assert len(server.seen) >= 3  # aiohttp tries once more by itself
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        result = call(fetch, f"http://127.0.0.1:{closed.getsockname()[1]}", **RETRYING)
    assert (result.error.kind, result.error.layer) == ("connection-refused", "external")
    assert "after 3 attempts" in result


def test_a_spent_quota_is_not_retried():
    with service((429, {}, '{"error": {"code": "insufficient_quota"}}')) as server:
        assert told(call(with_httpx, server.url, **RETRYING))["kind"] == "quota-spent"
    assert len(server.seen) == 1


@pytest.mark.parametrize("error", [ValueError("timeout must be positive"), KeyError("timeout"), ZeroDivisionError()])
def test_a_slip_in_the_code_is_not_retried(error, pauses):
    result = call(raising(error), **RETRYING)
    assert (pauses, result.error.kind, result.error.__cause__) == ([], "exception", error)


def test_a_tool_may_say_itself_what_can_be_retried(pauses):
    error = guards.ToolError("the index is being rebuilt", kind="rebuilding", retryable=True, retry_after=3)
    assert told(call(raising(error), **RETRYING))["kind"] == "rebuilding"
    assert pauses == [3, 3]


@every_client
def test_retry_after_is_heeded_in_seconds_and_as_a_date(fetch, pauses):
    date = formatdate(time.time() + 50, usegmt=True)
    with service((429, {"Retry-After": "7"}, ""), (503, {"retry-after": date}, ""), 200) as server:
        assert call(fetch, server.url, **RETRYING) == {}
    assert pauses[0] == 7
    assert 10 < pauses[1] <= 50


@pytest.mark.parametrize("value", ["soon", "-5", "nan", "inf", "", "Thu, 01 Jan 1970 00:00:00 GMT"])
def test_a_useless_retry_after_gives_no_pause(value, pauses):
    with service((429, {"Retry-After": value}, ""), 200) as server:
        assert call(with_urllib, server.url, **RETRYING) == {}
    assert pauses == [0]


@pytest.mark.parametrize(("wait", "deadline"), [(3600, None), (50, 40)])
def test_a_wait_that_is_too_long_is_passed_on_instead(wait, deadline, pauses):
    with service((429, {"Retry-After": wait}, "")) as server:
        error = told(call(with_urllib, server.url, deadline=deadline, **RETRYING))
    assert (pauses, error["retry_after_seconds"], error["retryable"]) == ([], wait, True)


def test_pauses_grow_with_jitter_and_leave_random_alone(pauses):
    state = random.getstate()
    call(raising(TimeoutError()), retries=30, idempotent=True, backoff=1)
    assert all(2**n / 2 <= pause <= 2**n for n, pause in enumerate(pauses[:5]))
    assert max(pauses) <= 60
    assert len(set(pauses[10:])) > 1
    assert random.getstate() == state


@both_kinds
def test_a_service_that_hangs_and_then_fails_gets_a_marked_fallback(fetch):
    def cached(url):
        return {"名字": url}

    with service(HANG, 504) as server:
        result = call(fetch, server.url, timeout=1, fallback=cached, **RETRYING)
    assert isinstance(result, guards.Fallback)
    assert result.value == json.loads(result)["result"] == {"名字": server.url}
    assert json.loads(result)["fallback"] is True
    assert "fallback from cached" in result
    assert "after 3 attempts" in result.error.message


@both_kinds
def test_the_deadline_covers_all_attempts(fetch):
    with service(HANG) as server:
        result = call(fetch, server.url, timeout=600, deadline=0.05, retries=1000, idempotent=True)
    assert told(result)["message"].startswith(f"{fetch.__name__} failed: timed out")


@pytest.mark.parametrize(("answer", "retryable"), [(HANG, False), (504, False), (429, True)])
def test_a_write_is_not_repeated_and_the_model_is_told_when_it_may_have_happened(answer, retryable):
    with service(answer) as server:
        error = told(call(with_urllib, server.url, timeout=0.05 if answer == HANG else None))
        wait_until(lambda: server.seen)
    assert (len(server.seen), error["retryable"]) == (1, retryable)
    assert ("may have taken effect" in error["try"]) is not retryable


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"retries": 1}, "idempotent=True"),
        ({"timeout": 0}, "positive"),
        ({"backoff": -1}, "0 or more"),
        ({"fallback": []}, "must be a function"),
        ({"fallback": with_aiohttp}, "is async"),
    ],
)
def test_bad_options_are_refused_at_once(options, words):
    with pytest.raises((ValueError, TypeError), match=words):
        guards.tool(**options)(with_httpx)


def test_what_cannot_be_guarded_is_refused():
    with pytest.raises(TypeError, match="generator"):
        guards.tool(lambda: (yield))
    with pytest.raises(TypeError, match="decorates a function"):
        guards.tool(object())
    assert "make it an `async def`" in guards.tool(lambda: with_aiohttp(""))()


def test_a_fallback_that_fails_too_is_named():
    error = told(call(raising(OSError("no disk")), fallback=raising(KeyError("cold"))))
    assert error["message"] == "fails failed: OSError: no disk; its fallback failed too: KeyError: 'cold'"


def test_an_async_tool_may_have_either_kind_of_fallback():
    async def later():
        return 2

    assert [call(raising(OSError(), "async"), fallback=one).value for one in (lambda: 1, later)] == [1, 2]


def test_the_model_gets_no_credential_and_no_traceback():
    trace = 'Traceback (most recent call last):\n  File "app.py", line 3, in go\n    go(secret)\nOSError: bad'
    text = f"{KEY} at https://ann:hunter2@example.com/a?k=opensesame \ud83d\n{trace}" + " more" * 500
    result = call(raising(RuntimeError(text)))
    for hidden in (KEY[10:], "hunter2", "opensesame", "Traceback", "app.py", "go(secret)"):
        assert hidden not in result
    assert "OSError: bad" in result
    assert len(result.encode()) < 800
    assert KEY[10:] not in call(raising(guards.ToolError(f"refused {KEY}")))


def test_it_can_raise_instead():
    cause = OSError("no disk")
    with pytest.raises(guards.ToolError, match=r"no disk \[exception, tool layer\]") as raised:
        call(raising(cause), raises=True)
    assert raised.value.__cause__ is cause


@pytest.mark.parametrize("validate", [len, lambda rows: rows[0]])
def test_an_invalid_result_is_an_error_and_so_is_an_invalid_fallback(validate, pauses):
    assert told(call(lambda: (), validate=validate, fallback=list, **RETRYING))["kind"] == "invalid-result"
    assert call(lambda: [1], validate=validate) == [1]
    assert pauses == []


@pytest.mark.parametrize(
    ("output", "kind"),
    [
        ("collected 0 items\n\n=== no tests ran in 0.01s ===", "no-tests-ran"),
        ("Ran 0 tests in 0.000s\n\nOK", "no-tests-ran"),
        ("=== 3 skipped in 0.01s ===", "no-tests-ran"),
        ("", "no-tests-ran"),
        ({"passed": 0, "failed": 0, "total": 0}, "no-tests-ran"),
        ("bash: pytest: command not found", "tests-crashed"),
        ("=== 3 passed in 0.01s ===", None),
        (b"=== 1 failed, 2 passed in 0.01s ===", None),
    ],
)
def test_zero_tests_is_an_error(output, kind):
    result = call(lambda: output, validate=guards.require_tests)
    assert told(result)["kind"] == kind if kind else result is output


def test_a_real_run_of_no_tests_is_an_error(tmp_path):
    done = subprocess.run([sys.executable, "-m", "unittest"], cwd=tmp_path, capture_output=True)
    with pytest.raises(guards.ToolError, match="no test ran"):
        guards.require_tests(done)


class GraphBubbleUp(Exception):
    pass


@pytest.mark.parametrize("timeout", [None, 600])
@pytest.mark.parametrize("kind", ["sync", "async"])
@pytest.mark.parametrize("error", [KeyboardInterrupt, SystemExit, asyncio.CancelledError, GraphBubbleUp])
def test_control_flow_passes_untouched(error, kind, timeout, pauses):
    thrown = error("timed out")
    guarded = guards.tool(timeout=timeout, fallback=list, **RETRYING)(raising(thrown, kind))

    async def caught():
        with pytest.raises(error) as raised:
            await guarded()
        return [raised.value]

    assert (asyncio.run(caught()), pauses) == ([thrown], [])


def test_an_async_tool_is_cancelled_by_its_time_limit_and_by_its_caller():
    ended, started = [], asyncio.Event()

    async def hangs():
        try:
            started.set()
            await asyncio.Event().wait()
        finally:
            ended.append(True)

    async def main():
        task = asyncio.create_task(guards.tool(timeout=600, fallback=list)(hangs)())
        await started.wait()
        task.cancel()
        with pytest.raises(asyncio.CancelledError):
            await task
        assert ended == [True]
        assert told(await guards.tool(timeout=0.01)(hangs)())["kind"] == "timeout"
        assert ended == [True, True]

    asyncio.run(main())


def test_a_tool_that_swallows_its_cancellation_still_times_out(monkeypatch):
    async def stubborn():
        try:
            await asyncio.Event().wait()
        except asyncio.CancelledError:
            await asyncio.Event().wait()

    monkeypatch.setattr(running, "_CLEAN_UP_SECONDS", 0.01)
    assert told(call(stubborn, timeout=0.01))["kind"] == "timeout"


def test_a_thread_has_the_callers_context():
    user = contextvars.ContextVar("user")
    user.set("ann")
    assert call(lambda: user.get(), timeout=600) == "ann"


def test_an_abandoned_thread_does_not_hold_up_the_exit_and_nothing_heavy_is_imported():
    program = (
        "import sys, threading; from unsilent import guards\n"
        "print(sorted({'msgspec', 'tenacity', 'asyncio', 'jsonschema', 'unsilent.recorder'} & set(sys.modules)))\n"
        "print(guards.tool(timeout=0.01)(lambda: threading.Event().wait())().error.kind)"
    )
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, timeout=120)
    assert (done.stdout, done.stderr, done.returncode) == ("[]\ntimeout\n", "", 0)


def test_abandoned_threads_are_limited(monkeypatch):
    monkeypatch.setattr(running, "MAX_ABANDONED", 2)
    over = threading.Event()
    guarded = guards.tool(timeout=0.01)(lambda: over.wait())
    assert [guarded().error.kind for _ in range(3)] == ["timeout", "timeout", "still-hanging"]
    over.set()
    wait_until(lambda: guarded() is True)


@both_kinds
def test_the_function_looks_the_same(fetch):
    guarded = guards.tool("search", timeout=1)(fetch)
    assert (inspect.signature(guarded), guarded.__name__) == (inspect.signature(fetch), fetch.__name__)
    assert inspect.iscoroutinefunction(guarded) == inspect.iscoroutinefunction(fetch)


def test_a_method_is_guarded_and_the_answers_can_be_pickled():
    class Shop:
        @guards.tool(fallback=lambda self, item: {item})
        def stock(self, item):
            raise TimeoutError

    copy = pickle.loads(pickle.dumps(result := Shop().stock("tea")))
    assert (copy, copy.value, copy.error.kind, str(copy.error)) == (result, {"tea"}, "timeout", str(result.error))
    assert json.loads(result)["result"] == ["tea"]


@pytest.mark.parametrize("stage", ["tool", "model", "parse"])
def test_a_failed_health_check_stops_its_stage(stage):
    ran = []
    guarded = guards.before(stage, lambda: None, lambda text: text != "")(lambda text: ran.append(text) or 1)
    assert guarded("a") == 1
    with pytest.raises(guards.HealthError) as raised:
        guarded(text="")
    assert (ran, raised.value.layer, raised.value.kind) == (["a"], stage, "unhealthy")


def test_a_fallback_answers_for_an_unhealthy_tool():
    with service(503) as server:

        async def ping():
            await with_aiohttp(f"{server.url}/health")

        result = call(guards.before("tool", ping)(with_aiohttp), server.url, fallback=len, **RETRYING)
    assert (server.seen, result.error.kind) == (["/health"], "unhealthy")
    assert "503" in result.error.message


def test_a_stop_iteration_stays_what_it_is():
    def first_match():
        return next(iter(()))

    with pytest.raises(StopIteration):
        guards.before("tool", lambda: True)(first_match)()
    assert guards.tool(first_match)().error.message == "first_match failed: StopIteration"
