"""One small log for each format that tells a conversation, and a short way to write down what was read."""

import json

from unsilent.formats import read_recording

DIFF = "diff --git a/sum.py b/sum.py\n-    return a - b\n+    return a + b\n"
WEATHER = {"type": "function", "function": {"name": "weather", "parameters": {"type": "object"}}}


def document(value):
    return json.dumps(value, indent=2, ensure_ascii=False).encode()


def lines(values):
    return "".join(json.dumps(value, ensure_ascii=False) + "\n" for value in values).encode()


def read(data):
    return read_recording("file", data)


def told(steps):
    """Each message that a reply came after, each reply and each result, in order."""
    rows = []
    for step in steps:
        if step.kind == "tool":
            rows.append(("result", step.name, step.output, step.exit_code, step.failure is not None))
            continue
        rows += [(message.role, message.text) for message in step.request.messages if message.role != "tool"]
        reply = step.reply
        calls = [(call.name, json.loads(call.arguments)) for call in reply.message.tool_calls]
        rows.append(("reply", reply.message.text, calls, reply.usage.input, reply.usage.output, reply.stop))
    return rows


def says(role, content, **more):
    return {"role": role, "content": content, **more}


def call(id, name, **arguments):
    return {"id": id, "type": "function", "function": {"name": name, "arguments": json.dumps(arguments)}}


def completion(message, prompt, output, reason="stop", id="r1"):
    choice = {"index": 0, "message": message, "finish_reason": reason}
    usage = {"prompt_tokens": prompt, "completion_tokens": output}
    return {"id": id, "object": "chat.completion", "model": "m", "choices": [choice], "usage": usage}


CHAT = [
    says("system", "Be brief."),
    says("user", "北京 or Oslo?"),
    says("assistant", None, tool_calls=[call("a", "weather", city="北京"), call("b", "weather", city="Oslo")]),
    says("tool", "2 C", tool_call_id="b"),
    says("tool", "30 C", tool_call_id="a"),
    says("assistant", "北京 is warmer."),
]
ANTHROPIC = {
    "system": "Be brief.",
    "tools": [{"name": "weather", "input_schema": {"type": "object"}}],
    "messages": [
        says("user", "Oslo?"),
        says(
            "assistant",
            [
                {"type": "text", "text": "Looking."},
                {"type": "tool_use", "id": "a", "name": "weather", "input": {"city": "Oslo"}},
            ],
            type="message",
            stop_reason="tool_use",
            usage={"input_tokens": 5, "cache_read_input_tokens": 20, "output_tokens": 7},
        ),
        says("user", [{"type": "tool_result", "tool_use_id": "a", "content": "down", "is_error": True}]),
        says("assistant", "No answer."),
    ],
}
RESPONSES = [
    says("user", "Oslo?"),
    {"type": "reasoning", "summary": [{"type": "summary_text", "text": "Look it up."}]},
    says("assistant", [{"type": "output_text", "text": "Looking."}], type="message"),
    {"type": "function_call", "call_id": "a", "name": "weather", "arguments": '{"city": "Oslo"}'},
    {"type": "function_call_output", "call_id": "a", "output": "2 C"},
    says("assistant", "2 C."),
]
CALLS = [
    {
        "messages": CHAT[:count],
        "kwargs": {"tools": [WEATHER], "max_tokens": 50},
        "response": completion(CHAT[count], 10 * count, count, id=f"r{count}"),
        "timestamp": 1700000000 + count,
        "cost": 0.1,
    }
    for count in (2, 5)
]
TAU = [{"task_id": 1, "trial": trial, "reward": 1.0, "info": {"answer": "LABEL"}, "traj": CHAT} for trial in (0, 1)]
TAU2 = {
    "info": {"agent_info": {"llm": "m"}, "environment_info": {"policy": "Be kind."}},
    "tasks": [{"answer": "LABEL"}],
    "simulations": [
        {
            "id": "s1",
            "reward_info": {"answer": "LABEL"},
            "messages": [
                says("assistant", "Hello."),
                says("user", "No signal.", usage={"prompt_tokens": 999, "completion_tokens": 9}),
                says(
                    "assistant",
                    None,
                    tool_calls=[{"id": "a", "name": "line", "arguments": {"n": 7}}],
                    usage={"prompt_tokens": 30, "completion_tokens": 4},
                    raw_data={"finish_reason": "tool_calls", "message": {"role": "assistant"}},
                ),
                says("tool", "no such line", id="a", error=True, requestor="assistant"),
                says("assistant", "Restart it.", raw_data={"stop_reason": "max_tokens"}),
                says("user", None, tool_calls=[{"id": "u", "name": "reboot", "arguments": {}, "requestor": "user"}]),
                says("tool", "rebooted", id="u", error=False, requestor="user"),
                says("user", "Done."),
                says("assistant", "Good."),
            ],
        }
    ],
}
MINI = {
    "info": {"exit_status": "Submitted", "submission": DIFF, "mini_version": "1.15.0"},
    "messages": [
        says("system", "One command a reply."),
        says("user", "Fix sum."),
        says("assistant", "```bash\nls\n```\n```bash\npwd\n```"),
        says("user", "Give one command."),
        says("assistant", "Test.\n```bash\npytest\n```", extra={"response": completion(says("assistant", ""), 40, 6)}),
        says("user", "<returncode>1</returncode>\n<output>\n1 failed\n</output>"),
        says("assistant", "```bash\ngit diff\n```"),
        says("user", DIFF),
    ],
    "trajectory_format": "mini-swe-agent-1",
}
MINI2 = {
    "info": {"exit_status": "Submitted", "submission": DIFF},
    "messages": [
        says("user", "Fix sum."),
        says("assistant", "Test.", tool_calls=[call("a", "bash", command="pytest")]),
        says("tool", "1 failed", tool_call_id="a", extra={"returncode": 1}),
        says("assistant", "Done.", extra={"actions": [{"command": "git diff"}]}),
        says("exit", DIFF, extra={"submission": DIFF}),
    ],
    "trajectory_format": "mini-swe-agent-1.1",
}
SWE_AGENT = {
    "trajectory": [
        {"action": "open sum.py\n", "observation": "1: a - b", "response": "Look.", "thought": "Look.", "state": "{}"},
        {"action": "submit\n", "observation": DIFF, "response": "Done.", "thought": "Done.", "state": "{}"},
    ],
    "history": [
        says("assistant", "An example.", action="rm -r x", is_demo=True),
        says("user", "Fix sum."),
        says("assistant", "Look.", action="open sum.py\n"),
        says("user", "1: a - b\nbash-$"),
        says("assistant", "Edit.", action="edit 1", tool_calls=[call("a", "edit", line=1)]),
        says("tool", "File updated.", tool_call_ids=["a"]),
        says("assistant", "Done.", action="submit\n"),
    ],
    "info": {"exit_status": "submitted", "submission": DIFF},
}


def _action(id, action, source="agent", meta=None, **args):
    return {"id": id, "source": source, "action": action, "args": args, "tool_call_metadata": meta}


def _observation(id, cause, observation, content, **extras):
    return {
        "id": id,
        "source": "agent",
        "cause": cause,
        "observation": observation,
        "content": content,
        "extras": extras,
    }


_BOTH = says(
    "assistant", "Look.", tool_calls=[call("a", "execute_bash", command="pytest"), call("b", "view", path="x")]
)
OPENHANDS = [
    _action(0, "message", "user", content="Fix sum."),
    _observation(1, None, "agent_state_changed", ""),
    _action(2, "run", meta={"tool_call_id": "a", "model_response": completion(_BOTH, 40, 6)}, command="pytest"),
    _observation(3, 2, "run", "1 failed", metadata={"exit_code": 1, "suffix": "\n[exit code 1]"}),
    _action(4, "read", meta={"tool_call_id": "b", "model_response": completion(_BOTH, 40, 6)}, path="x"),
    _observation(5, 4, "error", "no file x"),
    _action(6, "finish", thought="Done.", outputs={}),
]


def _event(kind, source="agent", **fields):
    return {"kind": kind, "source": source, **fields}


def _wish(id, tool, thought, arguments):
    fields = {"tool_name": tool, "tool_call_id": id, "tool_call": {"arguments": json.dumps(arguments)}}
    return _event("ActionEvent", thought=[{"type": "text", "text": thought}], llm_response_id="r1", **fields)


OPENHANDS_SDK = [
    _event("SystemPromptEvent", system_prompt={"type": "text", "text": "Be brief."}, tools=[WEATHER]),
    _event("MessageEvent", "user", llm_message=says("user", [{"type": "text", "text": "Fix sum."}])),
    _wish("a", "terminal", "Look.", {"command": "pytest"}),
    _event("ConversationStateUpdateEvent", "environment", key="status"),
    _wish("b", "view", "", {"path": "x"}),
    _event(
        "ObservationEvent",
        "environment",
        tool_call_id="a",
        observation={"content": [{"type": "text", "text": "1 failed"}], "metadata": {"exit_code": 1}},
    ),
    _event("AgentErrorEvent", tool_call_id="b", error="no file x"),
    _event("MessageEvent", llm_message=says("assistant", "Stuck.")),
]
ATIF = {
    "schema_version": "ATIF-v1.7",
    "session_id": "s1",
    "agent": {"name": "helper", "model_name": "m", "tool_definitions": [WEATHER]},
    "steps": [
        {"step_id": 1, "source": "user", "message": "Oslo?", "is_copied_context": True},
        {"step_id": 2, "source": "agent", "message": "Said before.", "is_copied_context": True},
        {
            "step_id": 3,
            "source": "agent",
            "message": "Looking.",
            "tool_calls": [
                {"tool_call_id": "a", "function_name": "weather", "arguments": {"city": "Oslo"}},
                {"tool_call_id": "b", "function_name": "time", "arguments": {}},
            ],
            "observation": {"results": [{"content": "2 C"}]},
            "metrics": {"prompt_tokens": 40, "completion_tokens": 6},
        },
        {"step_id": 4, "source": "agent", "message": "noon", "extra": {"tool_call_id": "b"}},
        {"step_id": 5, "source": "system", "message": "Summarised.", "extra": {"context_management": {}}},
        {
            "step_id": 6,
            "source": "agent",
            "message": '{"commands": [{"keystrokes": "ls\\n"}, {"keystrokes": "pwd\\n"}]}',
            "observation": {"results": [{"content": "/app"}]},
            "metrics": {"prompt_tokens": 12, "completion_tokens": 3},
        },
    ],
    "continued_trajectory_ref": "missing.json",
}

SAMPLES = {
    "chat": ("messages", CHAT),
    "anthropic": ("messages", ANTHROPIC),
    "responses": ("messages", RESPONSES),
    "calls": ("calls", CALLS),
    "tau": ("tau-bench", TAU),
    "tau2": ("tau-bench", TAU2),
    "mini": ("mini-swe-agent", MINI),
    "mini2": ("mini-swe-agent", MINI2),
    "swe-agent": ("swe-agent", SWE_AGENT),
    "openhands": ("openhands", OPENHANDS),
    "openhands-sdk": ("openhands-sdk", OPENHANDS_SDK),
    "atif": ("atif", ATIF),
}
