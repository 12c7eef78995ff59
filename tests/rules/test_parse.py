import json

import pytest
from recorded import call, checked, event
from secrets_made_up import key
from storytelling import Script
from support import URL, assistant, exchange, system, user

from unsilent.diagnosis import diagnose
from unsilent.formats import read_recording
from unsilent.model import Settings

ASK = "Extract the city. Return only JSON with the key city."
SCHEMA = {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]}
STRICT = {"response_format": {"type": "json_schema", "json_schema": {"name": "place", "schema": SCHEMA}}}
TOOLS = [{"type": "function", "function": {"name": "get_weather", "parameters": SCHEMA}}]
HERMES = '<tool_call>\n{"name": "get_weather", "arguments": {"city": "Oslo"}}\n</tool_call>'


def on_the_wire(*lines):
    runs = diagnose(read_recording("wire", "\n".join(map(json.dumps, lines)).encode()), Settings())
    return [finding for run in runs for finding in run.findings if finding.family == "parse"]


def recorded(*events):
    return [finding for run in checked(*events).runs for finding in run.findings if finding.family == "parse"]


def verdicts(findings):
    return [(finding.rule, finding.severity) for finding in findings]


def raised(kind, message, **fields):
    return event("exception", kind, error={"type": kind, "message": message}, **fields)


def failing_to_load(text):
    with pytest.raises(json.JSONDecodeError) as caught:
        json.loads(text)
    return raised("JSONDecodeError", str(caught.value))


@pytest.mark.parametrize(
    ("reply", "rule", "said"),
    [
        ('{"city": "Oslo",}', "invalid-json", "trailing comma, at character 16"),
        ('{"city": "Oslo"', "invalid-json", "ends before its brackets close"),
        ("It is Oslo.", "invalid-json", "holds no JSON"),
        ('```json\n{"city": "Oslo"}\n```', "json-wrapped", "in a code fence"),
        ('好的：{"city": "Oslo"}', "json-wrapped", "among other text"),
        ('<think>hm</think>{"city": "Oslo"}', "json-wrapped", "after the model's reasoning"),
    ],
)
def test_a_reply_that_does_not_parse(reply, rule, said):
    for question in (ASK, "Which city?"):
        (finding,) = recorded(call(question, reply), failing_to_load(reply))
        assert (finding.rule, finding.severity, finding.layer) == (rule, "error", "parse")
        assert said in f"{finding.message} {finding.cause}"
        assert [evidence.step for evidence in finding.evidence] == [1, 2]
    assert verdicts(on_the_wire(exchange([user(ASK)], assistant(reply), **STRICT))) == [(rule, "warning")]
    assert all(finding.severity == "note" for finding in recorded(call(ASK, reply)))
    assert recorded(call("Which city?", reply)) == []


def test_a_cut_reply_and_another_texts_error_are_left_alone():
    assert on_the_wire(exchange([user(ASK)], assistant('{"city": "Os'), finish="length", **STRICT)) == []
    assert recorded(call(ASK, "Oslo"), event("tool", "load", output="<html>"), failing_to_load("<html>")) == []
    assert recorded(call("Which city?", "Oslo"), failing_to_load('{"a": 1,,}')) == []


@pytest.mark.parametrize(("second", "severity"), [('{"city": "Oslo"}', "note"), ("{city: Oslo}", "warning")])
def test_a_retry(second, severity):
    script = Script().user(ASK).say("{'city': 'Oslo'}").user("That was not valid JSON. Try again.").say(second)
    assert verdicts(script.findings("invalid-json")) == [("invalid-json", severity)]


@pytest.mark.parametrize(
    "params",
    [
        STRICT,
        {"text": {"format": {"type": "json_schema", "schema": SCHEMA}}},
        {"format": SCHEMA},
        {"generationConfig": {"responseMimeType": "application/json", "responseSchema": SCHEMA}},
    ],
)
def test_the_wrong_shape(params):
    (finding,) = on_the_wire(exchange([user(ASK)], assistant('{"town": "Oslo"}'), **params))
    assert (finding.rule, finding.severity) == ("wrong-shape", "warning")
    assert "`reply` lacks `city`" in finding.cause
    assert on_the_wire(exchange([user(ASK)], assistant('{"city": "Oslo"}'), **params)) == []


def test_the_shape_of_an_array_and_of_a_forced_call():
    array = {"type": "array", "items": {"$ref": "#/$defs/place"}, "$defs": {"place": SCHEMA}}
    (finding,) = on_the_wire(exchange([user(ASK)], assistant('[{"city": 7}]'), format=array))
    assert "`reply[0].city` is 7" in finding.cause
    reply = {"role": "assistant", "tool_calls": [{"id": "c", "function": {"name": "get_weather", "arguments": "{}"}}]}
    forced = on_the_wire(exchange([user(ASK)], reply, tools=TOOLS, tool_choice="required"))
    assert verdicts(forced) == [("wrong-shape", "warning")]
    assert on_the_wire(exchange([user(ASK)], reply, tools=TOOLS)) == []


@pytest.mark.parametrize(
    ("kind", "message", "expected"),
    [
        ("KeyError", "'city'", [("wrong-shape", "error")]),
        ("ValidationError", "1 validation error for Place\ncity\n  Field required", [("wrong-shape", "error")]),
        ("KeyError", "'SMTP_HOST'", []),
    ],
)
def test_the_shape_by_the_programs_error(kind, message, expected):
    assert verdicts(recorded(call(ASK, '{"town": "Oslo"}'), raised(kind, message))) == expected


@pytest.mark.parametrize(
    ("text", "parser"),
    [
        (f"Let me look.\n{HERMES}", "hermes"),
        ('<tool_call>{"arguments": {"name": "Oslo"}, "name": "get_weather"}</tool_call>', "hermes"),
        ("<tool_call>\n<function=get_weather>\n<parameter=city>\nOslo\n</parameter>\n</function>", "qwen3_xml"),
        ("<｜tool▁call▁begin｜>function<｜tool▁sep｜>get_weather\n```json\n{}\n```", "deepseek_v3"),
        ("<｜tool▁call▁begin｜>get_weather<｜tool▁sep｜>{}<｜tool▁call▁end｜>", "deepseek_v31"),
        ('<|python_tag|>{"name": "get_weather", "parameters": {}}', "llama3_json"),
        ("[get_weather(city='Oslo')]", "pythonic"),
        ('[TOOL_CALLS][{"name": "get_weather", "arguments": {}}]', "mistral"),
        ("[TOOL_CALLS]get_weather[ARGS]{}", "mistral"),
        ("<tool_call>get_weather\n<arg_key>city</arg_key><arg_value>Oslo</arg_value></tool_call>", "glm45"),
        ("<|tool_call_begin|>functions.get_weather:0<|tool_call_argument_begin|>{}", "kimi_k2"),
        ("<|channel|>commentary to=functions.get_weather <|constrain|>json<|message|>{}<|call|>", "openai"),
        ('```json\n{"name": "get_weather", "arguments": {"city": "Oslo"}}\n```', "NAME"),
    ],
)
def test_a_call_left_in_the_text(text, parser):
    (finding,) = on_the_wire(exchange([user("Weather?")], assistant(text), tools=TOOLS))
    assert (finding.rule, finding.severity, finding.tool) == ("tool-call-in-text", "error", "get_weather")
    assert f"--enable-auto-tool-choice --tool-call-parser {parser}," in finding.help
    assert on_the_wire(exchange([user("Weather?")], assistant(text))) == []


def test_a_call_in_the_reasoning_counts_only_with_no_answer():
    reply = {"role": "assistant", "content": "", "reasoning_content": f"I need it. {HERMES}"}
    url = "http://localhost:11434/v1/chat/completions"
    (finding,) = on_the_wire(exchange([user("Weather?")], reply, tools=TOOLS, url=url))
    assert "reasoning" in finding.message
    assert "ollama show" in finding.help
    assert on_the_wire(exchange([user("Weather?")], reply | {"content": "Which day?"}, tools=TOOLS)) == []


def test_a_call_that_was_run_explained_or_made_again():
    def asked():
        return Script(tools=TOOLS).user("Weather?")

    ran = asked().say(HERMES).user("<tool_response>3 C</tool_response>").say("3 C.")
    explained = asked().say(f"The model writes this:\n```\n{HERMES}\n```\nand the server reads it.")
    again = asked().say(HERMES).user("Go on").call("get_weather", {"city": "Oslo"}, "3 C").say("3 C.")
    found = [verdicts(script.findings("tool-call-in-text")) for script in (ran, explained, again)]
    assert found == [[], [], [("tool-call-in-text", "note")]]


def test_an_answer_only_in_the_reasoning():
    reply = {"role": "assistant", "content": "", "reasoning_content": "It is 3 C in Oslo."}
    (finding,) = on_the_wire(exchange([user("Weather?")], reply))
    assert (finding.rule, finding.severity, finding.layer) == ("answer-not-delivered", "warning", "output")
    assert on_the_wire(exchange([user("Weather?")], reply, finish="length")) == []


def served(*steps, **ending):
    return recorded(*steps, event("run", "POST /ask", id="r", run="r", **ending))


@pytest.mark.parametrize(
    ("ending", "expected"),
    [
        ({"status": 200}, []),
        ({"status": 502}, [("error", "the web request ended with status 502")]),
        ({"status": 500, "error": {"type": "TemplateNotFound"}}, [("error", "the web request ended with status 500")]),
        ({"status": 500, "error": {"type": "MemoryError"}}, []),
        ({"status": 200, "outcome": "disconnected"}, [("warning", "the client had left")]),
    ],
)
def test_how_the_web_request_ended(ending, expected):
    found = served(call("Hi", run="r"), **ending)
    assert [(each.severity, each.message.partition("but ")[2]) for each in found] == expected


def test_a_failed_response_is_not_blamed_for_what_came_before():
    down = event("http", method="POST", url=URL, status=503, request={"messages": [user("Hi")]}, response="", run="r")
    assert served(down, status=502) == []
    error = {"type": "JSONDecodeError", "message": "Expecting value: line 1 column 1 (char 0)"}
    assert verdicts(served(call(ASK, "Oslo", run="r"), status=500, error=error)) == [("invalid-json", "error")]


def test_an_output_step_that_failed_and_one_that_was_redone():
    def sending(**fields):
        return event("step", "send_reply", layer="output", **fields)

    error = {"type": "ConnectionResetError", "message": "reset by peer"}
    (finding,) = recorded(call("Hi"), sending(error=error))
    assert (finding.message, finding.step) == ("the model's answer was whole, but send_reply failed", 2)
    assert recorded(call("Hi"), sending(error=error), sending()) == []


def test_the_general_findings_stand_under_the_cause():
    def mains(runs):
        return [f.rule for run in runs for f in run.findings if f.severity != "note" and not f.caused_by]

    assert mains(checked(call(ASK, "Oslo"), failing_to_load("Oslo")).runs) == ["invalid-json"]
    thinking = {"role": "assistant", "content": "", "reasoning_content": "It is 3 C in Oslo."}
    assert mains(checked(call("Weather?", thinking)).runs) == ["answer-not-delivered"]


def test_the_help_follows_what_asked_for_json():
    def advice(reply, **params):
        (finding,) = on_the_wire(exchange([user(ASK)], assistant(reply), **params))
        return finding.help

    assert "enforce response_format" in advice("{city: Oslo}", **STRICT)
    assert advice("{city: Oslo}").startswith("ask with a JSON schema")
    assert advice('```json\n{"city": "Oslo"}\n```', **STRICT).endswith("does not enforce response_format")
    assert "--reasoning-parser" in advice('<think>hm</think>{"city": "Oslo"}', **STRICT)


def test_the_programs_error_is_quoted_by_its_own_name():
    (finding,) = recorded(call(ASK, "Oslo"), raised("json.decoder.JSONDecodeError", "Expecting value: line 1"))
    assert "the program then failed with JSONDecodeError: Expecting value" in finding.cause


def test_a_parse_error_that_was_only_logged_is_a_warning():
    asked = call(ASK, "Oslo")
    logged = event("log", "app", level="WARNING", output="JSONDecodeError: Expecting value: line 1 column 1 (char 0)")
    assert verdicts(recorded(asked, logged)) == [("invalid-json", "warning")]


def test_the_step_around_the_call_may_be_the_one_that_failed():
    error = {"type": "JSONDecodeError", "message": "Expecting value: line 1 column 1 (char 0)"}
    around = event("step", "extract", error=error)
    assert verdicts(recorded(around, call(ASK, "Oslo", parent=around.head["id"]))) == [("invalid-json", "error")]


def test_the_same_request_again_is_a_retry_and_each_bad_reply_is_cited():
    (finding,) = recorded(call(ASK, "{city: Oslo}"), call(ASK, "{city: Oslo}"), call(ASK, "{city: Oslo}"))
    assert (finding.severity, [evidence.step for evidence in finding.evidence]) == ("warning", [1, 2])
    assert "it was asked again, in vain" in finding.cause


def test_a_handler_may_turn_the_parse_error_into_a_response():
    asked = event("http", method="POST", run="r", **exchange([user(ASK)], assistant("Oslo"), **STRICT))
    assert verdicts(served(asked, status=500)) == [("invalid-json", "error")]


@pytest.mark.parametrize(
    ("message", "rule"),
    [
        ("1 validation error for Place\n  Invalid JSON: expected value at line 1 column 1", "json-wrapped"),
        ("1 validation error for Place\ncity\n  Field required", "wrong-shape"),
    ],
)
def test_the_error_tells_a_fence_from_a_missing_field(message, rule):
    fenced = call(ASK, '```json\n{"town": "Oslo"}\n```')
    assert verdicts(recorded(fenced, raised("ValidationError", message))) == [(rule, "error")]


def test_a_call_left_in_the_text_cites_the_crash_that_followed():
    asked = event("http", method="POST", **exchange([user("Weather?")], assistant(HERMES), tools=TOOLS))
    (finding,) = recorded(asked, raised("TypeError", "'NoneType' object is not iterable"))
    assert [evidence.step for evidence in finding.evidence] == [1, 2]


def test_only_a_proper_call_to_that_tool_mends_it():
    script = Script(tools=TOOLS).user("Weather?").say(HERMES).user("Go on").call("get_time", {}, "noon").say("Noon.")
    assert verdicts(script.findings("tool-call-in-text")) == [("tool-call-in-text", "warning")]
    script = Script(tools=TOOLS).user("Weather?").say(HERMES).user("Go on").call("get_weather", {"city": "Oslo"}, "3 C")
    (finding,) = script.say("3 C.").user("And tomorrow?").say(HERMES).findings("tool-call-in-text")
    assert (finding.severity, finding.step) == ("error", 4)


THINKING = {"role": "assistant", "content": "", "reasoning_content": "It is 3 C in Oslo."}


@pytest.mark.parametrize(
    "reply",
    [assistant("3 C."), {"role": "assistant", "tool_calls": [{"id": "c", "function": {"name": "get_weather"}}]}],
)
def test_an_answer_in_the_reasoning_is_a_note_once_a_reply_has_content(reply):
    assert verdicts(recorded(call("Weather?", THINKING), call("Weather?", reply))) == [("answer-not-delivered", "note")]


def test_an_answer_that_was_not_delivered_cites_the_error_and_not_the_exit():
    (finding,) = recorded(call("Weather?", THINKING), raised("ValueError", "empty answer"))
    assert [evidence.step for evidence in finding.evidence] == [1, 1, 2]
    sending = call("Hi"), event("step", "send_reply", layer="output", error={"type": "OSError", "message": "reset"})
    (finding,) = recorded(*sending, event("exit", status=1))
    assert [evidence.step for evidence in finding.evidence] == [1, 2]


def test_a_call_left_in_the_text_is_not_also_bad_json():
    line = exchange([user(ASK)], assistant(HERMES), tools=TOOLS, **STRICT)
    assert verdicts(on_the_wire(line)) == [("tool-call-in-text", "error")]


def test_a_reply_that_parses_cannot_have_caused_the_error():
    assert recorded(call("What is 0 / 0?", "NaN"), failing_to_load("<html>")) == []


def test_a_masked_value_is_not_judged_but_a_field_that_is_missing_beside_it_is():
    schema = {"properties": {"token": {"type": "integer"}}}

    def judged(schema):
        return verdicts(on_the_wire(exchange([user(ASK)], assistant(json.dumps({"token": key()})), format=schema)))

    assert (judged(schema), judged(schema | {"required": ["city"]})) == ([], [("wrong-shape", "warning")])


def test_an_array_where_the_program_wants_an_object():
    events = call(ASK, '[{"city": "Oslo"}]'), raised("TypeError", "list indices must be integers or slices, not str")
    (finding,) = recorded(*events)
    assert finding.cause.startswith("the program wants an object, and the reply is an array")


def test_json_is_asked_for_by_ollamas_format_or_by_the_system_prompt():
    (finding,) = on_the_wire(exchange([user("Which city?")], assistant("{city: Oslo}"), format="json"))
    assert finding.cause.endswith("asks for JSON in format")
    (finding,) = on_the_wire(exchange([system(ASK), user("I live in Oslo.")], assistant("{city: Oslo}")))
    assert finding.cause.endswith("asks for JSON in words only")
