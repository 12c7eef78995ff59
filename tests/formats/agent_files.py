"""A small file of each format that agents, tracing platforms and HTTP recorders write."""

import base64
import gzip
import io
import json
import zipfile

import yaml

from unsilent.formats import read_recording
from unsilent.threads import group_into_runs

START = 1_767_225_600  # 2026-01-01


def at(second):
    return f"2026-01-01T00:00:{second:02}.000Z"


def as_lines(records):
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records).encode()


def read(records):
    return read_recording("file", records if isinstance(records, bytes) else as_lines(records))


def runs_of(records):
    return group_into_runs(read(records))


def outline(steps):
    """For a model its words, calls and input and output tokens; for anything else its name and result."""
    rows = []
    for step in steps:
        if step.kind == "model" and step.reply and (said := step.reply.message):
            calls = [(call.name, call.arguments) for call in said.tool_calls]
            rows.append((said.text, calls, step.reply.usage.input, step.reply.usage.output))
        else:
            rows.append((step.kind, step.name, step.remark or step.output, step.failure and step.failure.message))
    return rows


def sent(step):
    return [(message.role, message.text) for message in step.request.messages]


def claude(number, kind, content, *, after=None, reply=None, usage=None, stop=None, **fields):
    message = {"role": kind, "content": content}
    if reply:
        message |= {"id": reply, "model": "claude-x", "stop_reason": stop, "usage": usage}
    parent = f"u{after or number - 1}" if number > 1 else None
    line = {"type": kind, "uuid": f"u{number}", "parentUuid": parent, "sessionId": "s1", "timestamp": at(number)}
    return line | {"cwd": "/shop", "message": message} | fields


def use(id, name, **arguments):
    return [{"type": "tool_use", "id": id, "name": name, "input": arguments}]


def result(id, text, is_error=False):
    return [{"type": "tool_result", "tool_use_id": id, "content": text, "is_error": is_error}]


def tokens(output):
    return {"input_tokens": 3, "cache_read_input_tokens": 90, "cache_creation_input_tokens": 7, "output_tokens": output}


CLAUDE_CODE = [
    {"type": "file-history-snapshot", "snapshot": {}},
    claude(1, "user", "跑一下测试"),
    claude(2, "assistant", [{"type": "text", "text": "On it."}], reply="m1", usage=tokens(1)),
    claude(3, "assistant", use("a", "Read", path="a.py"), reply="m1", usage=tokens(1)),
    claude(4, "user", result("a", "x = 1")),
    claude(5, "assistant", use("b", "Bash", command="make"), reply="m1", usage=tokens(40), stop="tool_use"),
    claude(6, "user", result("b", "Exit code 2\nno rule", True), toolUseResult="Error: Exit code 2"),
    claude(7, "assistant", use("c", "Bash", command="rm -r x"), reply="m2", usage=tokens(1)),
    claude(8, "user", result("c", "The user doesn't want to proceed with this tool use. It was rejected.", True)),
    claude(9, "user", "[Request interrupted by user for tool use]"),
    claude(10, "user", [{"type": "image", "source": {}}, {"type": "text", "text": "Leave it"}]),
    claude(11, "assistant", [{"type": "text", "text": "Left."}], reply="m3", usage=tokens(4), stop="end_turn"),
]


def codex(kind, second=0, **payload):
    return {"timestamp": at(second), "type": kind, "payload": payload}


def codex_says(role, text, second=0):
    return codex("response_item", second, type="message", role=role, content=[{"type": "input_text", "text": text}])


def codex_count(prompt, total):
    last = {"input_tokens": prompt, "cached_input_tokens": 8, "output_tokens": 20, "reasoning_output_tokens": 5}
    info = {"total_token_usage": {"total_tokens": total}, "last_token_usage": last}
    return codex("event_msg", type="token_count", info=info)


def codex_call(id, second=0):
    return codex("response_item", second, type="function_call", name="shell", arguments='{"cmd":"ls"}', call_id=id)


def codex_output(id, output, second=0):
    return codex("response_item", second, type="function_call_output", call_id=id, output=output)


CODEX = [
    codex("session_meta", id="t1", base_instructions={"text": "Be brief."}),
    codex_says("user", "<environment_context>/shop</environment_context>", 1),
    codex_says("user", "List it", 1),
    codex("event_msg", 1, type="user_message", message="List it"),
    codex("turn_context", 1, model="gpt-x"),
    codex("event_msg", type="token_count", info=None),
    codex("response_item", 2, type="reasoning", summary=[{"type": "summary_text", "text": "Look."}]),
    codex_call("a", 2),
    codex_call("b", 2),
    codex_count(100, 120),
    codex_output("a", "Exit code: 2\nWall time: 0 seconds\nOutput:\nExit code: 0\n", 3),
    codex_output("b", "exec command rejected by user", 4),
    codex_count(100, 120),
    codex("event_msg", 5, type="agent_message", message="It failed."),
    codex_says("assistant", "It failed.", 5),
    codex_count(150, 290),
]


def gemini_call(id, status, **response):
    answer = {"functionResponse": {"id": id, "name": "shell", "response": response}}
    return {
        "id": id,
        "name": "shell",
        "args": {"command": id},
        "status": status,
        "result": [answer],
        "timestamp": at(3),
    }


GEMINI_HEAD = {"sessionId": "g1", "projectHash": "p"}
GEMINI_MESSAGES = [
    {"id": "1", "type": "user", "timestamp": at(1), "content": [{"text": "Build it"}]},
    {
        "id": "2",
        "type": "gemini",
        "timestamp": at(2),
        "model": "gemini-x",
        "content": "",
        "thoughts": [{"subject": "Plan", "description": "Run make."}],
        "tokens": {"input": 100, "output": 10, "cached": 60, "thoughts": 5},
        "toolCalls": [
            gemini_call("a", "success", output="Output: no rule\nExit Code: 2"),
            gemini_call("b", "error", error="no such file"),
            gemini_call("c", "cancelled", error="[Operation Cancelled] Reason: User denied execution."),
        ],
    },
    {"id": "3", "type": "info", "content": "Update available"},
    {"id": "4", "type": "gemini", "timestamp": at(4), "content": "It failed.", "tokens": None},
]
GEMINI = [GEMINI_HEAD | {"messages": GEMINI_MESSAGES}]


def inspect_call(second, message, usage, **fields):
    output = {"choices": [{"message": {"role": "assistant"} | message, "stop_reason": "stop"}], "usage": usage}
    event = {"event": "model", "timestamp": at(second), "model": "ollama/qwen", "config": {"max_tokens": 64}}
    return event | {"output": output, "tools": [{"name": "find"}]} | fields


INSPECT_HEAD = {"version": 2, "eval": {"run_id": "r", "task_id": "t", "task": "shop", "model": "ollama/qwen"}}
_FIND = {"id": "a", "function": "find", "arguments": {"q": "tea"}}
_ASKS = {"role": "assistant", "content": "", "tool_calls": [_FIND]}
_APART = {"input_tokens": 10, "output_tokens": 5, "input_tokens_cache_read": 90, "total_tokens": 105}
_INSIDE = {"input_tokens": 120, "output_tokens": 3, "input_tokens_cache_read": 90, "total_tokens": 123}
INSPECT_SAMPLE = {
    "id": 1,
    "epoch": 1,
    "input": "Find tea",
    "target": "THE-TARGET",
    "scores": {"judge": {"value": "THE-TARGET"}},
    "attachments": {"h1": "Find tea. " * 200, "h2": "2 teas"},
    "events_data": {
        "messages": [
            {"role": "user", "content": "attachment://h1"},
            _ASKS,
            {"role": "tool", "tool_call_id": "a", "function": "find", "content": "attachment://h2"},
        ]
    },
    "events": [
        inspect_call(1, _ASKS, _APART, input=[], input_refs=[[0, 1]]),
        {"event": "approval", "timestamp": at(3), "call": _FIND, "decision": "approve"},
        {"event": "tool", "timestamp": at(2), "result": "attachment://h2"} | _FIND,
        {"event": "span_begin", "id": "s", "type": "scorer"},
        {"event": "span_begin", "id": "s2", "parent_id": "s"},
        inspect_call(4, {"content": "C"}, None, input=[{"role": "user", "content": "THE-TARGET"}], span_id="s2"),
        inspect_call(5, {"content": [{"type": "text", "text": "Two."}]}, _INSIDE, input_refs=[[0, 1], [1, 3]]),
    ],
}
INSPECT = [INSPECT_HEAD | {"samples": [INSPECT_SAMPLE]}]


def eval_archive(*samples):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("_journal/start.json", json.dumps(INSPECT_HEAD, indent=2))
        for number, sample in enumerate(samples, 1):
            archive.writestr(f"samples/{number}_epoch_1.json", json.dumps(sample, indent=2))
    return file.getvalue()


QUESTION = {"role": "user", "content": "Find tea"}
WISH = {"id": "a", "type": "function", "function": {"name": "find", "arguments": '{"q": "tea"}'}}
ASKS = {"role": "assistant", "content": None, "tool_calls": [WISH]}
RESULT = {"role": "tool", "tool_call_id": "a", "content": "2 teas"}
ANSWER = {"role": "assistant", "content": "Two."}
DEFINITION = {"type": "function", "function": {"name": "find", "parameters": {}}}
FIRST_CALL, SECOND_CALL = ("", [("find", '{"q": "tea"}')], 100, 5), ("Two.", [], 120, 3)
FOUND = ("tool", "find", "2 teas", None)
_TOOL_MESSAGE = {"additional_kwargs": {}, "content": "2 teas", "type": "tool", "tool_call_id": "a"}


def observation(id, kind, given, made, **fields):
    known = {"id": str(id), "traceId": "t1", "type": kind, "name": "find", "startTime": at(id), "level": "DEFAULT"}
    return known | {"input": given, "output": made} | fields


LANGFUSE = [
    {
        "trace": {"id": "t1", "userId": "ann", "sessionId": "s1", "scores": [{"value": "THE-TARGET"}]},
        "observations": [
            observation(
                3,
                "GENERATION",
                [QUESTION, ASKS, RESULT],
                "Two.",
                usageDetails={"input": 120, "output": 3, "total": 123},
            ),
            observation(2, "SPAN", "{'q': 'tea'}", json.dumps(_TOOL_MESSAGE)),
            observation(
                1,
                "GENERATION",
                json.dumps([QUESTION, {"role": "tool", "content": DEFINITION}]),
                {"role": "assistant", "content": "", "additional_kwargs": {"tool_calls": [WISH]}},
                model="qwen",
                modelParameters={"max_tokens": "64"},
                usageDetails={"input": 10, "input_cache_read": 90, "output": 5, "total": 105},
            ),
            observation(4, "EVALUATOR", "THE-TARGET", 1),
            observation(5, "GENERATION", "THE-TARGET", "C", parentObservationId="4"),
        ],
    }
]


def completion(message, prompt, output, reason="stop"):
    usage = {"prompt_tokens": prompt, "completion_tokens": output}
    return {"id": "r", "choices": [{"message": message, "finish_reason": reason}], "usage": usage}


def smith(id, kind, given, made, **fields):
    known = {"id": f"r{id}", "trace_id": "t1", "name": "find", "run_type": kind, "start_time": at(id)}
    extra = {"metadata": {"thread_id": "s1"}}
    return known | {"inputs": given, "outputs": made, "session_id": "the-project", "extra": extra} | fields


def _dumped(name, **fields):
    return {"lc": 1, "type": "constructor", "id": ["langchain", "schema", "messages", name], "kwargs": fields}


_SAYS = _dumped(
    "AIMessage",
    content="",
    tool_calls=[{"id": "a", "name": "find", "args": {"q": "tea"}}],
    usage_metadata={"input_tokens": 100, "output_tokens": 5},
)
LANGSMITH = [
    smith(
        1,
        "llm",
        {"messages": [[_dumped("HumanMessage", content="Find tea")]]},
        {"generations": [[{"message": _SAYS, "generation_info": {"finish_reason": "tool_calls"}}]]},
    ),
    smith(2, "tool", {"input": "{'q': 'tea'}"}, {"output": _TOOL_MESSAGE}),
    smith(3, "llm", {"model": "qwen", "messages": [QUESTION, ASKS, RESULT]}, completion(ANSWER, 120, 3)),
]

_TOOL_SPAN = {"openinference.span.kind": "TOOL", "tool.name": "find", "output.value": "2 teas"}
_MODEL_SPAN = {
    "openinference.span.kind": "LLM",
    "llm.input_messages.0.message.role": "user",
    "llm.input_messages.0.message.content": "Find tea",
    "llm.output_messages.0.message.tool_calls.0.tool_call.function.name": "find",
    "llm.output_messages.0.message.tool_calls.0.tool_call.function.arguments": '{"q": "tea"}',
    "llm.token_count.prompt": 100,
    "llm.token_count.completion": 5,
}
SPAN_ATTRIBUTES = (_MODEL_SPAN, _TOOL_SPAN)
JAEGER = [
    {
        "data": [
            {
                "processes": {"p1": {"tags": [{"key": "service.version", "value": "7"}]}},
                "spans": [
                    {
                        "traceID": "ab",
                        "spanID": f"0{number}",
                        "operationName": "x",
                        "processID": "p1",
                        "references": [{"spanID": "09"}],
                        "startTime": (START + number) * 10**6,
                        "duration": 500_000,
                        "tags": [{"key": key, "value": value} for key, value in attributes.items()],
                    }
                    for number, attributes in enumerate(SPAN_ATTRIBUTES, 1)
                ],
            }
        ]
    }
]
_WISHES = [{"tool_call.function.name": "find", "tool_call.function.arguments": '{"q": "tea"}'}]
PHOENIX = [
    {
        "name": "x",
        "span_kind": "LLM",
        "context.span_id": "01",
        "context.trace_id": "ab",
        "start_time": (START + 1) * 1000,
        "attributes.llm.input_messages": [{"message.role": "user", "message.content": "Find tea"}],
        "attributes.llm.output_messages": [{"message.tool_calls": _WISHES}],
        "attributes.llm.token_count.prompt": 100.0,
        "attributes.llm.token_count.completion": 5.0,
        "attributes.tool.name": None,
    },
    {
        "name": "x",
        "span_kind": "TOOL",
        "context": {"span_id": "02", "trace_id": "ab"},
        "start_time": at(2),
        "attributes": {"tool": {"name": "find"}, "output": {"value": "2 teas"}},
    },
]

KEY = "hunter2hunter2"
URL = f"https://ann:{KEY}@llm.example/v1/chat/completions?key={KEY}"
_REQUESTS = [{"model": "qwen", "messages": messages} for messages in ([QUESTION], [QUESTION, ASKS, RESULT])]
PACKED_REPLY = gzip.compress(json.dumps(completion(ASKS, 100, 5, "tool_calls")).encode(), mtime=0)
_CHUNKS = [
    {"choices": [{"delta": {"content": "Tw"}}]},
    {"choices": [{"delta": {"content": "o."}, "finish_reason": "stop"}]},
    {"choices": [], "usage": {"prompt_tokens": 120, "completion_tokens": 3}},
]
_STREAM = "".join(f"data: {json.dumps(chunk)}\n\n" for chunk in _CHUNKS) + "data: [DONE]\n\n"


def har_entry(second, url, body, content, method="POST", status=200):
    headers = [{"name": "Authorization", "value": KEY}]
    request = {"method": method, "url": url, "headers": headers, "postData": {"text": json.dumps(body)}}
    response = {"status": status, "headers": headers, "content": content}
    return {"startedDateTime": at(second), "time": 500, "request": request, "response": response}


def har(*entries):
    return [{"log": {"version": "1.2", "entries": list(entries)}}]


HAR = har(
    har_entry(3, URL, _REQUESTS[1], {"text": _STREAM}),
    har_entry(0, "https://shop.example/app.js", None, {"text": "1"}, "GET", 404),
    har_entry(0, "https://shop.example/login", {"input": KEY}, {"text": "{}"}),
    har_entry(0, "https://shop.example/survey/responses", {"stars": KEY}, {"text": "{}"}),
    har_entry(1, URL, _REQUESTS[0], {"encoding": "base64", "text": base64.b64encode(PACKED_REPLY).decode()}),
)


def interaction(request, **response):
    asked = {"method": "POST", "uri": URL, "headers": {"authorization": [KEY]}, "body": json.dumps(request)}
    return {"request": asked, "response": {"status": {"code": 200}, "headers": {}} | response}


def cassette(*interactions):
    return yaml.safe_dump({"interactions": list(interactions), "version": 1}).encode()


VCR_YAML = cassette(
    interaction(_REQUESTS[0], body={"string": PACKED_REPLY}), interaction(_REQUESTS[1], body={"string": _STREAM})
)
VCR = [
    {
        "http_interactions": [
            interaction(_REQUESTS[0], body={"base64_string": base64.b64encode(PACKED_REPLY).decode()}),
            interaction(_REQUESTS[1], parsed_body=completion(ANSWER, 120, 3)),
        ]
    }
]

FILES = {
    "claude-code": CLAUDE_CODE,
    "codex": CODEX,
    "gemini-cli": GEMINI,
    "inspect": INSPECT,
    "langfuse": LANGFUSE,
    "langsmith": LANGSMITH,
    "spans": JAEGER + PHOENIX,
    "har": HAR,
    "vcr": VCR,
}
