import pytest
from formats.agent_files import (
    CLAUDE_CODE,
    CODEX,
    GEMINI,
    GEMINI_HEAD,
    GEMINI_MESSAGES,
    START,
    claude,
    codex,
    codex_call,
    codex_count,
    codex_output,
    codex_says,
    gemini_call,
    outline,
    read,
    result,
    runs_of,
    sent,
    use,
)


def says(number, text, **fields):
    return claude(number, "assistant", [{"type": "text", "text": text}], reply=f"m{number}", **fields)


def test_claude_code():
    [run] = runs_of(CLAUDE_CODE)
    assert outline(run.steps) == [
        ("On it.", [("Read", '{"path": "a.py"}'), ("Bash", '{"command": "make"}')], 100, 40),
        ("tool", "Read", "x = 1", None),
        ("tool", "Bash", "Exit code 2\nno rule", "Exit code 2\nno rule"),
        ("", [("Bash", '{"command": "rm -r x"}')], 100, None),
        ("approval", "Bash", "rejected", None),
        ("Left.", [], 100, 4),
    ]
    assert [(step.line, step.started - START, step.ended - START) for step in run.steps[:3]] == [
        (3, 1, 5),
        (5, 3, 4),
        (7, 5, 6),
    ]
    assert (run.session, run.steps[2].exit_code, run.steps[4].call_id) == ("s1", 2, "c")
    assert sent(run.steps[0]) == [("system", "Working directory: /shop"), ("user", "跑一下测试")]
    assert [(m.role, m.attachments) for m in run.steps[5].request.messages] == [("tool", 0), ("system", 0), ("user", 1)]


def test_claude_code_resumed_and_compacted_is_one_conversation():
    boundary = {"type": "system", "subtype": "compact_boundary", "uuid": "u12", "logicalParentUuid": "u11"}
    later = [
        boundary | {"parentUuid": None, "sessionId": "s2"},
        claude(13, "user", "So far: nothing", isCompactSummary=True, sessionId="s2"),
        says(14, "Right.", sessionId="s2"),
    ]
    [run] = runs_of(CLAUDE_CODE + CLAUDE_CODE + later)
    assert [step.name for step in run.steps[5:]] == ["claude-x", "history compacted", "claude-x"]
    assert (sent(run.steps[-1]), run.steps[-1].thread) == ([("system", "So far: nothing")], 1)


def test_claude_code_keeps_both_sides_of_a_rewind():
    lines = [claude(1, "user", "Hi"), says(2, "Hi."), claude(3, "user", "A"), says(4, "a")]
    steps = read([*lines, claude(5, "user", "B", after=2), says(6, "b")]).steps
    assert [row[0] for row in outline(steps)] == ["Hi.", "a", "span", "b"]
    assert steps[2].name == "rewound to before line 3"


@pytest.mark.parametrize(
    ("prompt", "own", "details"),
    [
        ("Count them", {"isSidechain": True}, {}),
        ("Other words", {"isSidechain": True, "agentId": "x1"}, {"agentId": "x1"}),
        ("Other words", {"parent_tool_use_id": "a"}, {}),
    ],
)
def test_claude_code_sub_agent_runs_inside_its_call(prompt, own, details):
    helper = [claude(3, "user", prompt, parentUuid=None, **own), says(4, "Three.", **own)]
    asks = claude(2, "assistant", use("a", "Task", prompt="Count them"), reply="m2")
    done = claude(5, "user", result("a", "Three."), after=2, toolUseResult=details)
    [run] = runs_of([claude(1, "user", "Go"), asks, *helper, done, says(6, "3")])
    assert [(step.kind, step.thread) for step in run.steps] == [
        ("model", 1),
        ("tool", None),
        ("model", 2),
        ("model", 1),
    ]
    assert run.steps[2].parent == run.steps[1].id
    assert runs_of(helper)[0].id != run.id


def test_claude_code_errors_of_the_api_are_failed_calls():
    retried = {"type": "system", "subtype": "api_error", "uuid": "u2", "parentUuid": "u1"}
    last, idle = says(3, "API Error: 529", isApiErrorMessage=True), says(4, "No response requested.")
    idle["message"]["model"] = "<synthetic>"
    steps = read([claude(1, "user", "Hi"), retried | {"error": {"status": 529, "message": "busy"}}, last, idle]).steps
    assert [(step.failure.message, step.failure.status) for step in steps] == [("busy", 529), ("API Error: 529", None)]


def test_claude_code_keeps_a_result_before_and_after_its_cut():
    whole, shown = "row\n" * 100, "<persisted-output>\nrow"
    cut = claude(3, "user", result("a", shown), toolUseResult={"stdout": whole})
    steps = read(
        [claude(1, "user", "Go"), claude(2, "assistant", use("a", "Bash"), reply="m"), cut, says(4, "Ok")]
    ).steps
    assert (steps[1].output, sent(steps[2])) == (whole, [("tool", shown)])


def test_codex():
    [run] = runs_of(CODEX)
    assert outline(run.steps) == [
        ("", [("shell", '{"cmd":"ls"}')] * 2, 100, 20),
        ("tool", "shell", "Exit code: 2\nWall time: 0 seconds\nOutput:\nExit code: 0\n", None),
        ("approval", "shell", "rejected", None),
        ("It failed.", [], 150, 20),
    ]
    first = run.steps[0]
    assert [role for role, _ in sent(first)] == ["system", "system", "user"]
    assert (first.name, first.line, first.reply.message.reasoning, first.reply.usage.cached) == ("gpt-x", 7, "Look.", 8)
    assert (run.session, run.steps[1].exit_code, run.steps[1].ended - START) == ("t1", 2, 3)


@pytest.mark.parametrize("order", ["1ao2r", "a1or2", "ao1r2", "a1o1r22"])
def test_codex_counts_tokens_wherever_the_count_stands(order):
    lines = {"1": codex_count(100, 120), "2": codex_count(150, 290), "r": codex_says("assistant", "Done")}
    lines |= {"a": codex_call("a"), "o": codex_output("a", "x")}
    [run] = runs_of([codex_says("user", "Go"), *(lines[letter] for letter in order)])
    assert [call.reply.usage.input for call in run.calls] == [100, 150]


@pytest.mark.parametrize(
    ("output", "end", "expected"),
    [
        ('{"output":"x","metadata":{"exit_code":3}}', {}, (3, False, None)),
        ("Chunk ID: 1\nWall time: 1 seconds\nProcess exited with code 1\nOutput:\n", {}, (1, False, None)),
        ("Wall time: 9 seconds\nProcess running with session ID 4\n", {"exit_code": 0}, (None, False, None)),
        ("no such tool", {"result": {"Err": "no such tool"}}, (None, True, None)),
        ("aborted by user after 2.0s", {}, (None, False, "cancelled")),
    ],
)
def test_codex_outcomes(output, end, expected):
    ended = codex("event_msg", type="exec_command_end", call_id="a", **end)
    step = read([codex_call("a"), ended, codex_output("a", output)]).steps[1]
    assert (step.exit_code, step.failure is not None, step.outcome) == expected


def test_codex_keeps_a_result_before_and_after_its_cut():
    whole, shown = "row\n" * 100, "row…90 tokens truncated…row"
    ended = codex("event_msg", type="item_completed", item={"id": "a", "aggregated_output": whole})
    steps = read([codex_call("a"), ended, codex_output("a", shown), codex_says("assistant", "Ok")]).steps
    assert (steps[1].output, sent(steps[2])[-1]) == (whole, ("tool", shown))


def test_codex_joined_files_are_runs_and_sub_agents():
    parent = [codex("session_meta", id="t0"), codex_call("a"), codex_output("a", '{"agent_id":"t9"}')]
    child = [codex("session_meta", id="t9", parent_thread_id="t0"), codex_says("assistant", "Here", 1)]
    first, second = runs_of(parent + child + CODEX)
    assert (first.steps[2].parent, len(second.steps)) == (first.steps[1].id, 4)


def test_codex_sub_agent_does_not_do_again_what_it_inherited():
    lines = [
        codex("session_meta", id="t9", base_instructions={"text": "Be brief."}, subagent_history_start_ordinal=4),
        codex("turn_context", model="gpt-x"),
        codex_says("user", "Mend it"),
        codex_says("assistant", "All tests pass."),
        codex("inter_agent_communication", author="/root", recipient="/root/a", content="Review it"),
        codex_says("assistant", "Fine."),
    ]
    [step] = read([line | {"ordinal": number} for number, line in enumerate(lines)]).steps
    assert sent(step)[1:] == [("system", "Mend it"), ("system", "All tests pass."), ("user", "Review it")]
    assert (step.name, step.reply.message.text) == ("gpt-x", "Fine.")


def test_codex_settings_are_no_turns_and_a_fork_s_past_is_unknown():
    head = codex("session_meta", id="t2", base_instructions={"text": "Hi"}, history_base={"thread_id": "t1"})
    update = codex("response_item", type="configuration_update", reasoning={"effort": "high"})
    plugins = codex_says("user", "<recommended_plugins>none</recommended_plugins>")
    [step] = read([head, update, plugins, codex_says("user", "Go"), codex_says("assistant", "Done")]).steps
    assert [role for role, _ in sent(step)] == ["system", "system", "system", "user"]
    assert step.request.messages[0].attachments == 1


def test_claude_code_tells_the_user_s_words_from_reminders_and_other_agents():
    relayed, reminder = (
        '<teammate-message teammate_id="a">Go</teammate-message>',
        "<system-reminder>!</system-reminder>",
    )
    later = [claude(3 + n, "user", text) for n, text in enumerate([relayed, reminder, f"{reminder}\nStop"])]
    first, second = read([claude(1, "user", relayed), says(2, "Ok"), *later, says(6, "Ok")]).steps
    assert [role for role, _ in [*sent(first)[1:], *sent(second)]] == ["user", "system", "system", "user"]


def test_codex_first_releases():
    items = [line["payload"] for line in (codex_says("user", "Go"), codex_says("assistant", "Done"))]
    recording = read([{"id": "t1", "instructions": None}, {"record_type": "state"}, *items])
    assert (recording.format, outline(recording.steps)) == ("codex", [("Done", [], None, None)])


_GEMINI_STEPS = [
    ("", [("shell", f'{{"command": "{id}"}}') for id in "abc"], 100, 15),
    ("tool", "shell", "Output: no rule\nExit Code: 2", None),
    ("tool", "shell", "no such file", "no such file"),
    ("approval", "shell", "rejected", None),
    ("It failed.", [], None, None),
]


def test_gemini_cli():
    [run] = runs_of(GEMINI)
    assert outline(run.steps) == _GEMINI_STEPS
    assert (run.session, run.steps[1].exit_code, run.steps[0].reply.message.reasoning) == ("g1", 2, "Plan\nRun make.")
    assert run.steps[1].output_path == "messages[1].toolCalls[0].result"


def test_gemini_cli_lines_change_earlier_messages():
    asked, reply, _, answer = GEMINI_MESSAGES
    echo = {"id": "9", "type": "user", "content": reply["toolCalls"][0]["result"]}
    masked = {"$patch": {"id": "2", "toolCalls": [gemini_call("a", "success", output="<tool_output_masked>")]}}
    early = reply | {"tokens": None, "toolCalls": []}
    lines = [GEMINI_HEAD, asked, early, {"$set": {"summary": "x"}}, reply, echo, answer, masked, {"$rewindTo": "4"}]
    steps = read(lines).steps
    assert outline(steps) == [*_GEMINI_STEPS, ("span", "rewound", None, None)]
    assert [step.line for step in steps] == [3, 3, 3, 3, 7, 9]
