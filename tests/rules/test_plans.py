"""Plans, to-do lists, tools that were not offered, and step limits."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from recorded import call, checked, event
from storytelling import Script
from support import Agent, system, user

from unsilent.diagnosis import ledgers_of
from unsilent.errors import kind_of_error
from unsilent.formats.events import recording_of
from unsilent.model import Settings
from unsilent.plans import near_name, plan_problems, read_plan
from unsilent.story.plans import plan_step_behind

SEARCH = {"properties": {"query": {"type": "string"}, "limit": {"type": "integer"}}, "required": ["query"]}
TOOLS = {"search_orders": SEARCH, "send_email": {}}
FIND = {"id": "find", "description": "find late orders", "tool": "search_orders", "args": {"query": "late"}}
MAIL = {"id": "mail", "tool": "send_email", "args": {"body": "{{find.output}}"}}


@pytest.mark.parametrize(
    ("steps", "messages"),
    [
        ([FIND, MAIL], []),
        ([FIND, FIND | {"id": "more", "args": {"query": "x", "limit": "${find.count}"}}], []),
        ([{"args": {"price": "costs $2"}}, {}], []),
        ([{}, {"depends_on": [0]}], []),
        ([{"步骤": 1, "工具": "send_email"}, {"步骤": 2, "依赖": "步骤1"}], []),
        ([MAIL, FIND], ["step mail comes before step find, which it needs"]),
        ([FIND | {"needs": ["login"]}], ["step find needs login, which is not in the plan"]),
        ([FIND | {"dependsOn": "mail"}, MAIL], ["steps wait for each other: find needs mail needs find"]),
        ([FIND, FIND], ["2 steps have the id find"]),
        ([FIND | {"args": {}}], ["step find calls search_orders without `query`"]),
        (
            [FIND | {"args": {"query": "x", "limit": "ten"}}],
            ['step find gives search_orders "ten" for `limit`, which takes an integer'],
        ),
        ([{"tool": "sendMail"}], ["step 1 uses sendMail, which is not among the tools (the nearest is send_email)"]),
    ],
)
def test_the_problems_of_a_plan(steps, messages):
    assert [problem.message for problem in plan_problems(read_plan({"steps": steps}), TOOLS)] == messages


_KEYS = st.sampled_from(["id", "tool", "args", "needs", "step", "steps", "function", "name", "status", "query"])
_VALUES = st.recursive(
    st.none() | st.booleans() | st.integers(-1, 3) | st.sampled_from(["", "1", "$1", "search_orders", "{{2}}"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(_KEYS, inner, max_size=4),
    max_leaves=8,
)


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.lists(st.dictionaries(_KEYS, _VALUES, max_size=4), max_size=4))
def test_any_list_of_objects_is_read_step_for_step(items):
    steps = read_plan(items)
    assert len(steps) == len(items) and steps == read_plan(json.dumps(items))
    assert all(problem.step in steps for problem in plan_problems(steps, TOOLS))


def test_a_name_that_is_like_none_has_no_nearest():
    assert near_name("functions.send_email", TOOLS) == "send_email"
    assert near_name("book_flight", TOOLS) is None


def declared(steps):
    return event("plan", "plan", output=steps, input=[{"name": name, "parameters": s} for name, s in TOOLS.items()])


def ran(step, **fields):
    return event("tool", step["tool"], input=step["args"], **(fields or {"output": "3 orders"}))


def found(*events):
    return [finding for finding in checked(*events).findings if finding.family == "plan"]


def brief(findings):
    return [(finding.rule, finding.severity) for finding in findings]


def test_a_sound_plan_that_ran_is_left_alone():
    assert found(declared([FIND, MAIL]), ran(FIND), ran(MAIL), call("Report.")) == []


def test_an_invalid_plan_cites_the_failure_that_it_caused():
    steps = [FIND, MAIL | {"tool": "send_mail"}]
    crash = {"error": {"type": "KeyError", "message": "'send_mail'"}}
    (finding,) = found(declared(steps), ran(FIND), event("exception", "KeyError", **crash))
    assert (finding.severity, [seen.step for seen in finding.evidence]) == ("error", [1, 3])
    assert brief(found(declared(steps), ran(FIND), call("Report."))) == [("plan-invalid", "warning")]
    assert brief(found(declared(steps), declared([FIND, MAIL]), ran(FIND), ran(MAIL))) == [("plan-invalid", "note")]


def test_order_is_judged_by_what_ran():
    assert brief(found(declared([MAIL, FIND]), ran(FIND), ran(MAIL))) == [("plan-invalid", "note")]
    assert brief(found(declared([MAIL, FIND]), ran(MAIL), ran(FIND))) == [("plan-invalid", "warning")]
    (finding,) = found(declared([FIND, MAIL]), ran(MAIL), ran(FIND))
    assert finding.message == "in the plan, step mail ran before step find, which it needs"


def test_a_step_that_never_ran():
    (finding,) = found(declared([FIND, MAIL]), ran(FIND), call("Report."))
    assert brief([finding]) == [("plan-step-not-run", "warning")]
    assert finding.message == "step mail (send_email) of the plan never ran"
    assert found(declared([FIND, MAIL | {"description": "如果有逾期订单就发邮件"}]), ran(FIND), call("Report.")) == []
    assert found(declared([FIND, MAIL]), ran(FIND, error={"message": "no database"}), call("Report.")) == []
    assert found(declared([FIND, MAIL]), call("Report.")) == []


def test_a_plan_that_cannot_be_read_is_said_to_be_unchecked():
    (run,) = checked(event("plan", "plan", output="first search, then mail"), call("Go.")).runs
    assert "plan-invalid" in [skipped.rule for skipped in run.skipped]


def test_a_plan_in_a_reply_is_held_to_the_tools_of_its_prompt():
    def planned(prompt, steps):
        return call([system(prompt), user("Chase late orders.")], f"Plan:\n```json\n{json.dumps(steps)}\n```")

    prompt, wrong = "Plan with these tools: search_orders, send_email.", [FIND, MAIL | {"tool": "send_fax"}]
    assert found(planned(prompt, [FIND, MAIL]), ran(FIND), ran(MAIL)) == []
    assert brief(found(planned(prompt, wrong), ran(FIND))) == [("plan-invalid", "warning")]
    assert brief(found(planned(prompt, wrong))) == [("plan-invalid", "note")]
    assert found(planned("You design workflows for customers.", wrong)) == []


def test_the_plan_step_behind_a_call():
    other = FIND | {"id": "lost", "args": {"query": "lost"}}
    events = [declared([FIND, other]), ran(other), ran(FIND), ran(MAIL)]
    events.append(event("step", "inside", parent=events[2].head["id"]))
    (ledger,) = ledgers_of(recording_of("run", events, "r"), Settings())
    places = [plan_step_behind(ledger, step) for step in ledger.run.steps]
    assert [place and place.id for place in places] == [None, "lost", "find", None, "find"]
    assert (places[2].declared_at.number, places[2].words, places[2].arguments) == (1, "find late orders", FIND["args"])


def with_todos(answer, *statuses, tool="write_todos", work=0):
    items = [{"content": words, "status": s} for words, s in zip(["改配置", "Add a migration"], statuses, strict=True)]
    script = Script().user("Move the service to the new database.").shell("ls", "app.py")
    script.call(tool, {"todos": items}, "ok")
    for number in range(work):
        script.shell(f"touch migration_{number}.sql", "written")
    return script.say(answer)


@pytest.mark.parametrize("view", Script.VIEWS)
def test_open_items_are_graded_by_the_work_that_followed(view):
    for work, severity in ((0, "warning"), (1, "note")):
        (finding,) = with_todos("All done.", "completed", "pending", work=work).findings("todos-left-open", view)
        assert (finding.severity, finding.missing) == (severity, '"Add a migration"')
    assert with_todos("All done.", "completed", "cancelled").findings("todos-left-open", view) == []


@pytest.mark.parametrize(
    ("answer", "fires"),
    [
        ("I've finished everything you asked for.", True),
        ("The migration is complete and the service uses the new database.", True),
        ("Done! The service now talks to the new database.", True),
        ("All three changes are in place.", True),
        ("I have successfully completed the move to the new database.", True),
        ("都弄好了，服务已经连到新库。", True),
        ("数据库迁移已完成。", True),
        ("好了，全部搞定。", True),
        ("The config is changed. Shall I add the migration now?", False),
        ("All done except the migration, which needs your password.", False),
        ("I will tell you when everything is done.", False),
        ("配置改完了，还剩迁移脚本。", False),
        ("第一项已完成。", False),
    ],
)
def test_only_a_claim_about_the_whole_counts(answer, fires):
    assert bool(with_todos(answer, "completed", "pending").findings("todos-left-open")) == fires


def test_tasks_that_are_filed_for_the_user_are_no_plan():
    assert with_todos("All done.", "pending", "pending", tool="create_reminders").findings("todos-left-open") == []
    assert with_todos("All done.", "进行中", "待办", tool="track").findings("todos-left-open")


def asking_for(tool, result, prompt="You run a shop."):
    offered = [{"type": "function", "function": {"name": name, "parameters": {}}} for name in TOOLS]
    return Script(prompt, offered).user("Any late orders?").call(tool, {}, result)


@pytest.mark.parametrize("view", Script.VIEWS[::2])
def test_a_tool_that_was_not_offered(view):
    script = asking_for("search_order", "Error: search_order is not a valid tool", "先用search_order查订单。")
    (finding,) = script.say("I cannot look that up.").findings("tool-not-offered", view)
    assert finding.severity == "warning"
    assert "the nearest is search_orders; the prompt mentions it" in finding.cause
    script = asking_for("search_order", "Unknown tool: search_order").call("search_orders", {}, "ORD-1").say("One.")
    assert script.alarms(view) == [] and script.findings("tool-not-offered", view)
    assert asking_for("loaded_later", "ORD-1").say("One.").findings("tool-not-offered", view) == []


def at_work(rounds, result="page {}"):
    agent = Agent().ask("Find the invoice of the Borealis order.")
    events = []
    for number in range(rounds):
        agent.call("read_page", result.format(number), page=number)
        events += [
            event("http", method="POST", **agent.wire[-1]),
            event("tool", "read_page", output=result.format(number)),
        ]
    return events


def raised(kind, message):
    return event("exception", kind, error={"type": kind, "message": message})


def test_the_limit_from_its_exception_says_what_the_steps_went_on():
    (finding,) = found(*at_work(4, "Error: 503 from the archive"), raised("MaxTurnsExceeded", "Max turns (4) exceeded"))
    assert (finding.severity, finding.message) == ("error", "the agent reached its step limit of 4")
    assert "4 calls to read_page failed" in finding.cause and "raising max_turns will not help" in finding.help
    (finding,) = found(*at_work(4), raised("GraphRecursionError", "Recursion limit of 8 reached"))
    assert finding.help.startswith("raise recursion_limit")


def test_a_tool_that_runs_out_of_iterations_is_not_the_agent():
    error = {"type": "RuntimeError", "message": "no root after max iterations"}
    assert (
        found(*at_work(2), event("tool", "solve", error=error), event("exception", "RuntimeError", error=error)) == []
    )


def test_the_limit_from_closing_words_and_from_the_ending():
    words = "Agent stopped due to iteration limit or time limit."
    assert brief(found(*at_work(3), event("step", "agent", output=words))) == [("step-limit-reached", "error")]
    assert found(*at_work(3, words + " {}"), event("step", "agent", output=words)) == []
    assert brief(found(*at_work(10))) == [("step-limit-reached", "warning")]
    assert found(*at_work(7)) == []


def test_a_crash_on_an_unknown_tool_is_one_alarm():
    first = event("http", method="POST", **asking_for("search_order", "").wire()[0])
    crash = raised("ModelBehaviorError", "Tool search_order not found in agent shop")
    findings = checked(first, crash).findings
    assert brief(f for f in findings if f.severity != "note" and not f.caused_by) == [("tool-not-offered", "error")]
    assert kind_of_error("ModelBehaviorError: Tool search_order not found in agent shop").name == "unknown-tool"


def test_the_other_problems_of_a_plan_are_listed_after_the_worst():
    (finding,) = found(declared([FIND | {"args": {}}, MAIL | {"tool": "send_fax"}]))
    assert finding.message == "in the plan, step find calls search_orders without `query`"
    assert finding.cause.endswith("also, step mail uses send_fax, which is not among the tools")


def test_a_step_that_worked_all_the_same_is_a_note():
    bare = FIND | {"args": {}}
    assert brief(found(declared([bare]), ran(bare))) == [("plan-invalid", "note")]


@pytest.mark.parametrize(
    ("message", "severity"),
    [("no step named login", "error"), ("circular dependency", "error"), ("disk full", "warning")],
)
def test_only_an_error_about_the_order_is_put_down_to_it(message, severity):
    steps = [FIND | {"needs": ["login"]}]
    assert brief(found(declared(steps), raised("ValueError", message))) == [("plan-invalid", severity)]


def test_the_step_around_a_plan_may_be_the_one_that_failed_on_it():
    agent = event("step", "agent", error={"type": "KeyError", "message": "'send_fax'"})
    plan = declared([MAIL | {"tool": "send_fax", "args": {}}])
    agent.head["ended"] = plan.head["ended"] + 1
    (finding,) = found(agent, plan)
    assert (finding.severity, [evidence.step for evidence in finding.evidence]) == ("error", [2])


def test_a_plan_in_a_reply_that_the_run_failed_on_and_one_whose_tool_is_known_by_running():
    fax = MAIL | {"tool": "send_fax"}

    def planned():
        return call([system("Plan with search_orders."), user("Chase late orders.")], json.dumps([FIND, fax]))

    assert brief(found(planned(), raised("KeyError", "'send_fax'"))) == [("plan-invalid", "error")]
    assert found(planned(), ran(FIND), ran(fax)) == []


def test_a_step_may_run_as_a_span_and_an_answer_may_own_up():
    assert found(declared([FIND, MAIL]), ran(FIND), event("step", "send_email"), call("Report.")) == []
    admitted = declared([FIND, MAIL]), ran(FIND), call("Report.", "I could not send the mail.")
    assert brief(found(*admitted)) == [("plan-step-not-run", "note")]


def test_a_tool_that_was_not_offered_and_failed_in_the_dispatcher():
    (finding,) = asking_for("look_up", "Error: KeyError").say("Sorry.").findings("tool-not-offered")
    assert finding.cause == "it offered search_orders and send_email"


def test_the_nearest_tool_is_the_one_that_mends_it():
    script = asking_for("search_order", "Unknown tool: search_order").call("send_email", {}, "sent")
    (finding,) = script.call("search_orders", {}, "ORD-1").say("One.").findings("tool-not-offered")
    assert finding.cause.endswith("the model then called search_orders")


@pytest.mark.parametrize(("prompt", "is_mentioned"), [("Use `search` first.", True), ("You search a shop.", False)])
def test_a_plain_word_in_the_prompt_names_a_tool_only_in_quotes(prompt, is_mentioned):
    (finding,) = asking_for("search", "Unknown tool: search", prompt).say("Sorry.").findings("tool-not-offered")
    assert ("the prompt mentions it" in finding.cause) == is_mentioned


def test_an_unknown_call_that_a_wire_log_ends_on_is_a_warning():
    first = event("http", method="POST", **asking_for("search_order", "").wire()[0])
    assert brief(found(first)) == [("tool-not-offered", "warning")]


def test_only_the_calls_of_the_last_task_were_spent():
    (finding,) = found(call("Hello"), *at_work(4), raised("ModelCallLimitExceededError", "Model call limits exceeded"))
    assert finding.cause == "4 model calls went on read_page (4 times)"


def test_a_limit_that_a_model_answered_after():
    def grade(kind, error=None, **fields):
        return brief(found(*at_work(3), event(kind, "agent", error=error, **fields), call("Sum up what you have.")))

    error = {"type": "MaxTurnsExceeded", "message": "Max turns (3) exceeded"}
    assert grade("exception", error) == [("step-limit-reached", "error")]
    assert grade("step", error) == [("step-limit-reached", "note")]
    assert grade("step", output="Agent stopped due to iteration limit or time limit.") == [
        ("step-limit-reached", "warning")
    ]


def test_closing_words_count_in_a_reply_and_not_from_the_user():
    words = "Agent stopped due to iteration limit or time limit."
    assert Script().user("Go.").call("read_page", {}, "page 1").say(words).findings("step-limit-reached")
    assert not Script().user(f"It said: {words}").say(words).findings("step-limit-reached")


@pytest.mark.parametrize(("rounds", "expected"), [(5, []), (10, [("step-limit-reached", "note")])])
def test_a_log_that_ends_on_a_call_may_just_have_been_read_early(rounds, expected):
    assert brief(found(*at_work(rounds)[::2])) == expected


def test_a_plan_that_can_be_read_leaves_nothing_unchecked():
    (run,) = checked(declared([FIND]), ran(FIND), call("Report.")).runs
    assert "plan-invalid" not in [skipped.rule for skipped in run.skipped]


def test_an_error_from_before_the_plan_is_not_put_down_to_it():
    earlier = event("step", "load", error={"type": "KeyError", "message": "'send_fax'"})
    assert brief(found(earlier, declared([MAIL | {"tool": "send_fax", "args": {}}]))) == [("plan-invalid", "warning")]


def test_a_plan_in_a_reply_that_was_begun_before_the_step_around_it_failed():
    agent = event("step", "agent", error={"type": "KeyError", "message": "'send_fax'"})
    plan = json.dumps([FIND, MAIL | {"tool": "send_fax"}])
    events = agent, call([system("Plan with search_orders."), user("Chase late orders.")], plan), ran(FIND)
    agent.head["ended"] = events[-1].head["ended"] + 1
    assert brief(found(*events)) == [("plan-invalid", "error")]


def test_a_tool_exists_if_it_ran_and_failed_or_gave_a_result():
    fax = MAIL | {"tool": "send_fax"}
    planned = call([system("Plan with search_orders."), user("Chase late orders.")], json.dumps([FIND, fax]))
    assert found(planned, ran(FIND), ran(fax, error={"message": "line busy"})) == []
    script = Script("Plan with search_orders.").user("Chase late orders.").say(json.dumps([FIND, fax])).user("Go.")
    script.call("search_orders", FIND["args"], "3 orders").call("send_fax", {}, "sent").say("Done.")
    assert script.findings("plan-invalid") == []


def test_the_last_call_counts_where_only_the_ending_shows_the_limit():
    assert found(*at_work(10))[0].message.startswith("the run stops after exactly 10 model calls")
