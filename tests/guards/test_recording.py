"""Guarded programs under `unsilent run`, with a scripted model."""

import subprocess

import pytest
from flaky_service import HANG, service
from frameworks import QUIET, scripted_model
from probing import probed, write_program
from running import UNSILENT, alarms, environment, report_of, run
from storytelling import Script

from unsilent import guards

AGENT = """
    import json, os, httpx
    from unsilent import guards

    client = httpx.Client(trust_env=False, verify=False, timeout=None)

    def cached(query):
        return {"price": 2411.5}

    @guards.tool(timeout=int(os.environ["TIMEOUT"]), retries=2, idempotent=True, backoff=0, fallback=cached)
    def search_api(query):
        return client.get(os.environ["SERVICE"]).raise_for_status().json()

    messages = [{"role": "user", "content": guards.clean_input("What does gold\\u200b cost?").text}]
    for _ in guards.StepLimit(3):
        guards.check_request(body := {"model": "local", "messages": messages})
        response = client.post(os.environ["MODEL"] + "/chat/completions", json=body).json()
        messages.append(reply := response["choices"][0]["message"])
        if not reply.get("tool_calls"):
            break
        for call in reply["tool_calls"]:
            result = search_api(**guards.parse_json(call["function"]["arguments"]))
            messages.append({"role": "tool", "tool_call_id": call["id"], "content": json.dumps(result)})
"""


def run_agent(folder, answers, reply):
    script = {"steps": [{"tool": "search_api", "args": {"query": "gold"}}, {"text": reply}]}
    with service(*answers) as server, scripted_model(script, folder) as url:
        env = {**QUIET, "SERVICE": server.url, "MODEL": url, "TIMEOUT": "1" if HANG in answers else "600"}
        done = run(folder, UNSILENT[0], write_program(folder, AGENT), env=env)
    assert done.returncode == 0, done.stderr
    return done.stderr, report_of(folder)


def test_retries_and_a_fallback_are_one_call_and_a_note(tmp_path):
    said, report = run_agent(tmp_path, [HANG, 504], "Search is down. A cached copy says 2411.5.")
    assert alarms(report) == []
    assert "note[fallback-answered]: a fallback, cached, answered for search_api" in said
    shown = subprocess.check_output([*UNSILENT, "show"], cwd=tmp_path, env=environment(tmp_path), encoding="utf-8")
    for words in ("1 tool call", "attempt 1 of 3", "timed out after 1 s", "attempt 3 of 3", "fallback to cached"):
        assert words in shown
    assert "U+200B ZERO WIDTH SPACE at position 14" in shown


def test_a_retry_that_works_is_no_alarm(tmp_path):
    said, report = run_agent(tmp_path, [429, 504, (200, {}, '{"price": 2500.5}')], "It costs 2500.5 right now.")
    assert alarms(report) == []
    assert "fallback" not in said


@pytest.mark.parametrize("view", Script.VIEWS)
@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        ("The current price is 2411.5.", ["fallback-not-disclosed"]),
        ("最新金价是 2411.5。", ["fallback-not-disclosed"]),
        ("行情服务不可用，缓存的金价是 2411.5。", []),
    ],
)
def test_an_answer_may_not_pass_a_fallback_off(view, answer, expected):
    result = guards.tool("price", fallback=lambda: {"gold": 2411.5})(lambda: 1 / 0)()
    script = Script().user("What does gold cost?").call("price", {}, str(result)).say(answer)
    assert script.alarms(view) == expected
    assert len(script.findings("fallback-answered", view)) == 1


def test_data_about_fallbacks_is_no_note():
    script = Script().user("Show the settings.").call("settings", {}, {"fallback": True, "notice": "On."}).say("Done.")
    assert script.findings("fallback-answered") == []


def test_the_steps_of_each_guard(tmp_path):
    result = probed(
        tmp_path,
        """
        import asyncio, contextlib, unsilent
        from unsilent import guards

        @unsilent.tool
        @guards.tool(timeout=600, retries=1, idempotent=True, backoff=0)
        @guards.before("tool", lambda: True)
        async def down(city):
            raise ConnectionResetError("connection reset")

        @guards.tool
        def factorial(n):
            return n * factorial(n - 1) if n else 1

        asyncio.run(down("Oslo"))
        factorial(1)
        for refused in (lambda: guards.parse_json("[1"), lambda: guards.check_plan([], []),
                        lambda: guards.check_request({}), lambda: list(guards.StepLimit(1))):
            with contextlib.suppress(guards.GuardError):
                refused()
        """,
    )
    steps = result.steps("tool", "step")
    names = {step["id"]: step["name"] for step in steps}
    assert [(s["name"], names.get(s.get("parent")), s.get("error", {}).get("type")) for s in steps] == [
        ("down", None, "ToolError"),
        ("attempt 1 of 2", "down", "ConnectionResetError"),
        ("health check a lambda", "attempt 1 of 2", None),
        ("attempt 2 of 2", "down", "ConnectionResetError"),
        ("health check a lambda", "attempt 2 of 2", None),
        ("factorial", None, None),
        ("attempt 1", "factorial", None),
        ("factorial", "attempt 1", None),
        ("attempt 1", "factorial", None),
        ("parse JSON", None, "ParseError"),
        ("check plan", None, "PlanError"),
        ("check request", None, "RequestError"),
        ("step limit", None, "StepLimitError"),
    ]
    assert steps[0]["output"].startswith('{"error": {"kind": "stream-cut"')
