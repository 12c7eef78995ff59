"""Tools that fail or hang, their services, and the process under them."""

import pytest
from recorded import call, checked, event
from storytelling import Script
from support import user

from unsilent.model import Event

ASK = [user("Which flights go to Chengdu tomorrow?")]
WISH = {
    "role": "assistant",
    "content": None,
    "tool_calls": [{"id": "c1", "function": {"name": "search_flights", "arguments": "{}"}}],
}
URL = "https://flights.example.com/search"
MIB = 1 << 20


def asking():
    return call(ASK, WISH)


def told(result, reply="There are no flights tomorrow."):
    return call([*ASK, WISH, {"role": "tool", "tool_call_id": "c1", "content": result}], reply)


def tool(**fields):
    return event("tool", "search_flights", call_id="c1", input="{}", **fields)


def fetch(parent, **fields):
    return event("http", method="GET", url=URL, external=True, parent=parent.head["id"], **fields)


def error(kind, message=""):
    return {"type": kind, "message": message}


def crash(kind, message=""):
    return event("exception", kind, error=error(kind, message), site="app.py:9")


def later(seconds, step):
    return Event(step.head | {field: step.head[field] + seconds for field in ("started", "ended")}, step.bodies)


def found(rule, *events):
    return [finding for finding in checked(*events).findings if finding.rule == rule]


def mains(*events):
    return [f for f in checked(*events).findings if f.severity != "note" and not f.caused_by]


def test_a_tool_whose_exception_ended_the_run():
    (finding,) = mains(asking(), tool(error=error("KeyError", "'date'")), crash("KeyError", "'date'"))
    assert (finding.rule, finding.severity, finding.layer) == ("terminal-blocker", "error", "tool")
    assert finding.message == "search_flights ended the run: KeyError: 'date'"


@pytest.mark.parametrize(
    ("how", "words"),
    [
        ({"status": 504, "response": "upstream timed out"}, "answered 504 `upstream timed out`"),
        ({"status": 401, "response": "令牌已过期"}, "has expired"),
        ({"error": error("ConnectError", "[Errno 111] Connection refused")}, "nothing listens"),
        ({"error": error("ConnectError", "Name or service not known")}, "could not be resolved"),
        ({"error": error("ConnectError", "CERTIFICATE_VERIFY_FAILED")}, "secure connection"),
    ],
)
def test_a_service_behind_the_blocker_is_the_same_finding(how, words):
    first, ran = asking(), tool(error=error("RuntimeError", "search is broken"))
    (finding,) = mains(first, ran, fetch(ran, **how), crash("RuntimeError", "Agent execution terminated due to error"))
    assert (finding.rule, finding.layer) == ("terminal-blocker", "external")
    assert words in f"{finding.message} {finding.cause}"


def test_a_blocker_that_the_program_caught_is_a_warning():
    assert [f.severity for f in found("terminal-blocker", asking(), tool(error=error("KeyError")))] == ["warning"]


def test_no_blocker_where_the_model_was_told_or_something_else_crashed_or_it_paused():
    failure = error("ValueError", "no such date")
    assert not mains(asking(), tool(error=failure), told("Error: no such date", "Sorry, the search failed."))
    assert not found("terminal-blocker", asking(), tool(error=failure), crash("NameError", "x is not defined"))
    assert not mains(asking(), tool(error=error("GraphInterrupt")))
    assert not mains(asking(), tool(error=failure), tool(output="CA4102"))


@pytest.mark.parametrize("view", Script.VIEWS)
def test_an_error_that_the_agent_read_raises_no_alarm(view):
    script = Script().user("Is the site up?").shell("curl localhost:80", "curl: (7) Connection refused")
    script.shell("curl localhost:8080", "ok").say("It is up, on port 8080.")
    assert not script.findings("service-failed", view) + script.findings("terminal-blocker", view)


def test_an_open_call_is_a_hang_only_once_its_process_has_gone():
    first, ran = asking(), tool(ended=None)
    events = first, ran, fetch(ran, ended=None, timeout=0)
    assert not mains(*events)
    (finding,) = mains(*events, later(30, event("exit", signal="SIGTERM")))
    assert (finding.rule, finding.severity, finding.layer) == ("never-returned", "warning", "external")
    assert f"waiting for GET {URL}, with no time-out; after 32.5s" in finding.cause
    assert [f.severity for f in found("never-returned", *events, event("exit", status=1))] == ["error"]


def test_a_call_left_open_at_a_clean_exit_counts_only_if_the_model_asked_for_it():
    assert [f.rule for f in mains(asking(), tool(ended=None, left=2e9))] == ["never-returned"]
    assert not found("never-returned", call("Hello"), event("tool", "poll", ended=None, left=2e9))


def test_no_hang_for_a_wait_for_approval_an_early_stop_or_a_bystander():
    first, ran = asking(), tool(ended=None, left=2e9)
    assert not mains(first, ran, event("approval", parent=ran.head["id"], ended=None, left=2e9))
    assert not mains(asking(), tool(ended=None), event("exit", signal="SIGINT"))
    assert [f.rule for f in mains(asking(), tool(ended=None), crash("KeyError", "x"))] == ["uncaught-exception"]


def test_a_call_that_the_agents_time_out_cancelled():
    (finding,) = mains(asking(), tool(outcome="cancelled"), crash("TimeoutError"))
    assert (finding.rule, finding.severity) == ("never-returned", "error")


def test_a_failure_swallowed_into_an_empty_result():
    first, ran = asking(), tool(output="[]")
    events = first, ran, fetch(ran, status=503), told("[]")
    (finding,) = found("service-failed", *events)
    assert checked(*events).runs[0].classification is None  # the search terms are not to blame
    assert (finding.severity, "returned an empty result" in finding.message) == ("warning", True)


def test_a_retry_inside_the_tool_and_a_404_are_no_outage():
    first, ran = asking(), tool(output="[]")
    assert not found("service-failed", first, ran, fetch(ran, status=503), fetch(ran, status=200), told("[]"))
    assert not found("service-failed", first, ran, fetch(ran, status=404), told("[]"))


def test_a_tool_that_answered_in_spite_of_an_outage_is_a_note():
    first, ran = asking(), tool(output="CA4102")
    events = first, ran, fetch(ran, status=500), told("CA4102", "CA4102.")
    assert [finding.severity for finding in found("service-failed", *events)] == ["note"]


def test_a_call_that_succeeded_after_the_model_was_told_that_it_timed_out():
    (finding,) = mains(asking(), tool(output="CA4102"), told("错误：调用超时", "查询超时了，没有查到。"))
    assert (finding.rule, finding.family) == ("timeout-too-short", "tool")
    said = "Error: the upstream timed out"
    assert not found("timeout-too-short", asking(), tool(output=said), told(f"Result: {said}"))


@pytest.mark.parametrize(("timeout", "count"), [(30, 1), (0, 1), (0.1, 0), (None, 0)])
def test_a_time_out_that_is_not_longer_than_the_clients(timeout, count):
    first, ran = asking(), tool(error=error("TimeoutError"))
    events = first, ran, fetch(ran, outcome="cancelled", timeout=timeout), told("Error: timed out", "It failed.")
    assert len(found("timeout-too-short", *events)) == count


@pytest.mark.parametrize(
    ("shown", "count"),
    [("", 1), ("season schedule pending", 1), ("Error: schedule pending", 0), ('{"msg": "\\u5931\\u8d25"}', 0)],
)
def test_an_error_flag_that_was_lost(shown, count):
    failure = error("isError", "season schedule pending")
    assert len(found("error-flag-lost", asking(), tool(error=failure), told(shown))) == count


def test_a_flag_lost_between_the_mcp_client_and_its_adapter():
    first, outer = asking(), tool(output="pending")
    inner = event("tool", "search_flights", parent=outer.head["id"], error=error("isError", "pending"))
    assert "set isError" in found("error-flag-lost", first, outer, inner, told("pending"))[0].cause


def test_no_flag_is_lost_when_a_retry_gave_the_result():
    assert not found("error-flag-lost", asking(), tool(error=error("OSError")), tool(output="CA41"), told("CA41"))


def test_an_uncaught_exception_is_named_with_its_place():
    (finding,) = mains(call("Hello"), crash("ZeroDivisionError", "division by zero"), event("exit", status=1))
    assert (finding.severity, finding.message) == ("error", "nothing caught ZeroDivisionError: division by zero")
    assert "app.py:9" in finding.cause
    assert [f.severity for f in mains(call("Hello"), crash("OSError"), call("Again"))] == ["warning"]


@pytest.mark.parametrize("how", [{"signal": "SIGKILL"}, {"status": 137}])
@pytest.mark.parametrize(("rule", "is_memory"), [("out-of-memory", True), ("process-killed", False)])
def test_a_death_names_the_call_that_was_at_work(how, rule, is_memory):
    first = call(ASK, WISH, memory=900 * MIB)
    (finding,) = mains(first, tool(ended=None), event("exit", out_of_memory=is_memory, **how))
    assert (finding.rule, finding.message.endswith("during search_flights")) == (rule, True)
    assert "900 MiB at step 1" in finding.cause


def test_a_memory_error_is_one_finding():
    assert [f.rule for f in mains(asking(), tool(error=error("MemoryError")), crash("MemoryError"))] == [
        "out-of-memory"
    ]


def test_a_killed_child():
    first, ran = asking(), tool(output="CA4102")
    death = event("exit", "ffmpeg", signal="SIGSEGV", child=True, parent=ran.head["id"])
    (finding,) = found("process-killed", first, ran, death, told("CA4102", "CA4102."))
    assert finding.message == "the child process ffmpeg was killed by SIGSEGV during search_flights"
    assert finding.severity == "warning"


@pytest.mark.parametrize("how", [{"signal": "SIGTERM"}, {"signal": "SIGINT"}, {"status": 2}])
def test_an_ordinary_end_is_no_finding(how):
    assert not mains(call("Hello"), event("exit", **how))


@pytest.mark.parametrize(
    ("sizes", "severities"),
    [
        (range(50, 650, 60), ["warning"]),
        (range(50, 200, 15), ["note"]),
        ([50, 60, 61, 900, 901, 902, 903, 904], []),
        ([50, 100, 400, 100, 400, 100, 400, 100, 400], []),
        (range(4000, 4400, 40), []),
        ([50, 400, 800], []),
    ],
)
def test_memory_that_rises(sizes, severities):
    steps = [event("tool", "load", output="ok", memory=size * MIB) for size in sizes]
    assert [finding.severity for finding in found("memory-rising", *steps, call("Hello"))] == severities


REFUSED = error("ConnectionRefusedError", "[Errno 111] Connection refused")


def sequels(*events):
    return [(f.severity, f.cause.rpartition("; ")[2]) for f in found("service-failed", *events)]


def test_a_tools_own_error_shows_that_its_service_failed():
    events = asking(), tool(error=REFUSED), told("Error: connection refused", "Sorry, the search failed.")
    assert sequels(*events) == [("warning", "the model answered without it")]


def test_only_our_recorder_or_an_http_call_makes_that_a_warning():
    first, ran = asking(), tool(error=REFUSED, lane=None)
    outage, answer = fetch(ran, status=503), told("Error: connection refused", "Sorry, the search failed.")
    assert sequels(first, ran, answer) == [("note", "the run went on")]
    assert sequels(first, ran, outage, answer) == [("warning", "the model answered without it")]


def test_what_a_command_met_is_its_output():
    command = '{"command": "curl localhost:80"}'
    wish = WISH | {"tool_calls": [{"id": "c1", "function": {"name": "bash", "arguments": command}}]}
    first, ran = call(ASK, wish), event("tool", "bash", call_id="c1", input=command, error=REFUSED)
    answer = call([*ASK, wish, {"role": "tool", "tool_call_id": "c1", "content": "Error: refused"}], "It is down.")
    assert sequels(first, ran, answer) == []


def test_a_later_call_of_the_program_makes_up_for_an_outage():
    events = event("tool", "rates", error=REFUSED), event("tool", "rates", output="7.1"), call("Convert it.")
    assert sequels(*events) == [("note", "step 2 made up for it")]


def test_a_later_call_of_the_model_to_another_tool_does_too():
    wish = WISH | {"tool_calls": [{"id": "c2", "function": {"name": "get_timetable", "arguments": "{}"}}]}
    so_far = [*ASK, WISH, {"role": "tool", "tool_call_id": "c1", "content": "Error: connection refused"}]
    events = [asking(), tool(error=REFUSED), call(so_far, wish)]
    events.append(event("tool", "get_timetable", call_id="c2", input="{}", output="CA4102"))
    events.append(call([*so_far, wish, {"role": "tool", "tool_call_id": "c2", "content": "CA4102"}], "CA4102."))
    assert sequels(*events) == [("note", "step 4 made up for it")]


def test_an_empty_result_may_be_a_mirrors_true_answer():
    first, ran = asking(), tool(output="[]")
    down = fetch(ran, status=503)
    mirror = event(
        "http", method="GET", url="https://mirror.example.com/", external=True, parent=ran.head["id"], status=200
    )
    assert sequels(first, ran, down, mirror, told("[]")) == [("note", "another of its calls was answered")]


def test_a_blocker_names_the_http_call_that_refused_its_arguments_and_the_exit():
    first, ran = asking(), tool(error=error("ValueError", "no such route"))
    (finding,) = found("terminal-blocker", first, ran, fetch(ran, status=404), event("exit", status=1))
    assert finding.layer == "tool"
    assert finding.cause == (
        f"GET {URL} answered 404; search_flights raised `ValueError: no such route`; "
        "then the program exited with status 1"
    )


def test_a_blocker_whose_error_the_step_around_it_failed_with():
    failure = error("KeyError", "no flights for that date")
    agent = event("step", "agent", error=failure)
    (finding,) = found("terminal-blocker", agent, asking(), tool(error=failure, parent=agent.head["id"]))
    assert (finding.severity, finding.cause.endswith("agent failed with it")) == ("error", True)


def test_no_blocker_where_the_program_went_on_to_other_work():
    assert not found(
        "terminal-blocker", asking(), tool(error=error("KeyError")), event("tool", "log_usage", output="ok")
    )


def test_a_call_that_worked_beside_it_does_not_excuse_the_one_that_crashed_the_run():
    failure = error("KeyError", "no flights for that date")
    events = asking(), tool(error=failure), tool(output="CA4102"), crash("KeyError", "no flights for that date")
    assert [finding.step for finding in found("terminal-blocker", *events)] == [2]


def test_a_call_that_the_agent_went_on_without_is_a_note():
    assert [f.severity for f in found("never-returned", asking(), tool(ended=None, left=2e9), call("Go on"))] == [
        "note"
    ]


def test_the_programs_own_call_hangs_when_the_run_ends_on_it():
    events = call("Hello"), event("tool", "poll", ended=None), event("exit", status=1)
    assert [finding.severity for finding in found("never-returned", *events)] == ["error"]


def test_a_hang_names_the_outage_that_it_was_retrying():
    first, ran = asking(), tool(ended=None)
    (finding,) = found("never-returned", first, ran, fetch(ran, status=503), event("exit", status=1))
    assert (finding.layer, finding.cause.partition(";")[0]) == ("external", f"GET {URL} answered 503")


def test_a_service_that_answered_after_its_tool_was_given_up():
    first, ran = asking(), tool(error=error("TimeoutError"))
    (finding,) = found("timeout-too-short", first, ran, fetch(ran, status=200), told("Error: timed out", "It failed."))
    assert finding.cause.endswith(f"but GET {URL} answered 200 after 500ms")
    assert finding.help.endswith("safe to repeat")


def test_a_tool_that_was_cancelled_for_its_time_out():
    first, ran = asking(), tool(outcome="cancelled")
    assert found("timeout-too-short", first, ran, fetch(ran, outcome="cancelled", timeout=30), told("Error: timed out"))


@pytest.mark.parametrize(("name", "severity"), [("search_flights", "note"), ("book_flight", "warning")])
def test_a_retry_after_an_unseen_success_is_harmless_only_for_a_lookup(name, severity):
    events, messages = [], list(ASK)
    for call_id, shown in (("c1", "Error: timed out"), ("c2", "CA4102")):
        wish = WISH | {"tool_calls": [{"id": call_id, "function": {"name": name, "arguments": "{}"}}]}
        events += [call(messages, wish), event("tool", name, call_id=call_id, input="{}", output="CA4102")]
        messages = [*messages, wish, {"role": "tool", "tool_call_id": call_id, "content": shown}]
    assert [f.severity for f in found("timeout-too-short", *events, call(messages, "CA4102."))] == [severity]


@pytest.mark.parametrize(("reply", "severity"), [("There are no flights.", "warning"), ("The search failed.", "note")])
def test_a_lost_flag_is_a_note_where_the_model_noticed(reply, severity):
    (finding,) = found("error-flag-lost", asking(), tool(error=error("KeyError", "'date'")), told("[]", reply))
    assert (finding.severity, [evidence.step for evidence in finding.evidence]) == (severity, [2, 3])


def test_a_flag_is_lost_inside_an_adapter_that_returns_a_default():
    first, outer = asking(), tool(output="")
    tries = [event("tool", "search_flights", parent=outer.head["id"], error=error("OSError", why)) for why in "ab"]
    assert [finding.step for finding in found("error-flag-lost", first, outer, *tries, told(""))] == [4]


def test_no_flag_is_lost_when_a_retrys_result_was_reworded():
    events = asking(), tool(error=error("OSError")), tool(output='["CA41"]'), told("One flight: CA41")
    assert not found("error-flag-lost", *events)


def test_a_crash_is_placed_in_the_layer_of_the_call_that_it_comes_from():
    failure = error("RuntimeError", "the timetable is locked")
    (finding,) = found("uncaught-exception", asking(), tool(error=failure), crash("RuntimeError", failure["message"]))
    assert (finding.layer, "it comes from step 2, search_flights" in finding.cause) == ("tool", True)


def test_of_two_memory_errors_the_one_that_ended_the_run_is_shown():
    events = asking(), tool(error=error("MemoryError")), told("Error: out of memory"), crash("MemoryError")
    assert [(finding.severity, finding.step) for finding in found("out-of-memory", *events)] == [("error", 4)]


def test_a_killed_child_is_a_note_once_a_later_call_did_the_job():
    wish = WISH | {"tool_calls": [{"id": "c2", "function": {"name": "search_flights", "arguments": "{}"}}]}
    so_far = [*ASK, WISH, {"role": "tool", "tool_call_id": "c1", "content": "CA"}]
    first, ran = asking(), tool(output="CA")
    events = [first, ran, event("exit", "ffmpeg", signal="SIGSEGV", child=True, parent=ran.head["id"])]
    events += [call(so_far, wish), event("tool", "search_flights", call_id="c2", input="{}", output="CA4102")]
    events.append(call([*so_far, wish, {"role": "tool", "tool_call_id": "c2", "content": "CA4102"}], "CA4102."))
    assert [finding.severity for finding in found("process-killed", *events)] == ["note"]


def test_rising_memory_names_the_busiest_tool_and_is_left_to_the_death_that_it_caused():
    steps = [event("tool", "load", output="ok", memory=size * MIB) for size in range(50, 650, 60)]
    assert found("memory-rising", *steps, call("Hello"))[0].cause.endswith("load was called 8 times")
    assert not found("memory-rising", *steps, call("Hello"), event("exit", signal="SIGKILL", out_of_memory=True))


@pytest.mark.parametrize(("status", "sequel"), [(200, "step 3 made up for it"), (503, "2 of its calls went so")])
def test_a_later_search_makes_up_for_an_outage_unless_it_met_one_too(status, sequel):
    events = []
    for answer in (503, status):
        events.append(event("retrieval", "search", documents=[]))
        events.append(fetch(events[-1], status=answer))
    assert [words for _, words in sequels(*events, call("Hello"))] == [sequel]


def test_a_call_of_the_same_tool_that_worked_beside_it_leaves_no_blocker():
    first, failed = asking(), tool(error=error("KeyError"))
    beside = event("tool", "search_flights", input="{}", output="CA4102")
    failed.head["ended"] = beside.head["ended"] + 1
    assert not found("terminal-blocker", first, failed, beside)


def test_a_call_that_returned_nothing_may_still_have_succeeded_unseen():
    assert found("timeout-too-short", asking(), tool(output=""), told("Error: timed out", "It failed."))


def test_an_http_call_that_failed_only_after_its_tool_was_given_up():
    first, ran = asking(), tool(error=error("TimeoutError"))
    late = fetch(ran, error=error("ReadTimeout"), timeout=30)
    (finding,) = found("timeout-too-short", first, ran, late, told("Error: timed out", "It failed."))
    assert "has a time-out of 30" in finding.cause
