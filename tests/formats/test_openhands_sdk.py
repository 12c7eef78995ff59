"""Shapes follow the event classes of openhands-sdk 1.58."""

from formats.agent_files import outline, read, sent


def event(kind, source="agent", **fields):
    return {"kind": f"{kind}Event", "source": source, **fields}


ASKED = event("Message", "user", llm_message={"role": "user", "content": "Test it"})
DONE = event("Message", llm_message={"role": "assistant", "content": "Done"})


def test_rules_that_a_result_triggered_were_shown_to_the_model():
    call, rules = {"tool_name": "view", "tool_call_id": "a"}, [{"type": "text", "text": "Use tabs."}]
    seen = event("Observation", "environment", **call, observation={"content": "x = 1"}, extended_content=rules)
    steps = read([ASKED, event("Action", **call), seen, DONE]).steps
    assert sent(steps[-1]) == [("tool", "x = 1"), ("system", "Use tabs.")]


def test_a_call_of_an_acp_agent_counts_once():
    call = event("ACPToolCall", tool_call_id="a", title="make", tool_kind="execute", raw_input={"command": "make"})
    ended = call | {"status": "failed", "raw_output": "no rule", "is_error": True}
    assert outline(read([ASKED, call | {"status": "pending"}, ended, DONE]).steps) == [
        ("", [("execute", '{"command": "make"}')], None, None),
        ("tool", "execute", "no rule", "no rule"),
        ("Done", [], None, None),
    ]


def test_an_error_that_ended_the_conversation_is_its_last_step():
    error = event("ConversationError", "environment", code="MaxIterationsReached", detail="Stopped at 500")
    assert outline(read([ASKED, DONE, error]).steps)[-1] == (
        "exception",
        "MaxIterationsReached",
        None,
        "Stopped at 500",
    )
