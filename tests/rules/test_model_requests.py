"""Calls to a model that failed, and replies that are no answer."""

import json

import pytest
from recorded import call, checked, event
from storytelling import Script
from support import URL, Agent, alarms, assistant, exchange, findings, only, user

ASK = [user("上海明天天气怎么样？")]


def failed(status, message, code=None, messages=ASK, **params):
    body = {"error": {"message": message, "code": code}}
    return exchange(messages, assistant(""), **params) | {"status": status, "response": body}


def answered(messages=ASK, text="明天多云。", **params):
    return exchange(messages, assistant(text), **params)


def streamed(*chunks, done=False):
    lines = [json.dumps(chunk) for chunk in chunks] + ["[DONE]"] * done
    stream = "".join(f"data: {line}\n\n" for line in lines)
    return {"url": URL, "request": answered(stream=True)["request"], "status": 200, "response_stream": stream}


def piece(text, reason=None):
    return {"choices": [{"index": 0, "delta": {"content": text}, "finish_reason": reason}]}


@pytest.mark.parametrize(
    ("line", "rule", "words"),
    [
        (failed(401, "Incorrect API key provided"), "request-failed", "401: the API key is missing or wrong"),
        (failed(403, "Forbidden"), "request-failed", "403: the caller is known"),
        (failed(429, "Rate limit reached for requests"), "request-failed", "too many requests"),
        (failed(429, "Check your plan", "insufficient_quota"), "request-failed", "no credit or quota left"),
        (failed(402, "账户余额不足"), "request-failed", "no credit or quota left"),
        (failed(500, "oops"), "request-failed", "500: the server failed"),
        (failed(529, "Overloaded"), "request-failed", "cannot take requests now"),
        (failed(404, "The model `test` does not exist"), "request-refused", 'has no model named "test"'),
        (failed(400, "We could not parse the JSON body"), "request-refused", "is not valid JSON"),
        (failed(413, "Request Entity Too Large"), "request-refused", "more bytes than a server"),
        (failed(400, "Output data may contain inappropriate content"), "request-refused", "filter"),
        (failed(400, "something odd"), "request-refused", "with 400: something odd"),
        (failed(200, "upstream is down"), "error-inside-reply", "200 with an error inside: upstream is down"),
    ],
)
def test_a_failure_is_named_for_what_it_means(line, rule, words):
    finding = only([line], rule)
    assert (finding.severity, finding.family, finding.layer) == ("error", "provider", "model")
    assert words in finding.message


@pytest.mark.parametrize(
    ("said", "params", "named"),
    [
        ("Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens'.", {"max_tokens": 500}, "max_tokens=500"),
        ("temperature does not support 0.2", {"temperature": 0.2, "top_p": 1}, "temperature=0.2"),
        ("Unsupported value: 'reasoning.effort'", {"reasoning": {"effort": "max"}}, 'reasoning.effort="max"'),
        ("No effort level 'xhigh' here", {"output_config": {"effort": "xhigh"}}, 'output_config.effort="xhigh"'),
        ("不支持的参数enable_thinking", {"enable_thinking": True}, "enable_thinking=true"),
    ],
)
def test_a_refused_field_is_given_with_its_value(said, params, named):
    assert f"refused {named} for test" in only([failed(400, said, **params)], "request-refused").message


def test_a_common_word_is_not_taken_for_a_field():
    finding = only([failed(400, "the user must stop sending this", user="u1", stop=["x"])], "request-refused")
    assert "refused the request" in finding.message


def test_a_network_error_is_external():
    finding = only([{"url": URL, "request": answered()["request"], "error": "Connection refused"}], "request-failed")
    assert (finding.layer, URL in finding.cause) == ("external", True)


def test_retries_are_one_finding_whatever_each_met():
    finding = only([failed(503, "busy"), failed(502, "Bad Gateway"), failed(503, "busy")], "request-failed")
    assert (finding.step, "sent 3 times" in finding.cause) == (3, True)


@pytest.mark.parametrize("model", ["test", "spare"])
def test_a_failure_that_a_retry_or_another_model_mended_is_a_note(model):
    trace = [failed(429, "slow down"), failed(429, "slow down"), answered(model=model)]
    (finding,) = findings(trace, "request-failed")
    assert (finding.severity, "step 3 went through" in finding.cause) == ("note", True)


def test_an_overflow_is_left_to_its_own_rule():
    trace = [
        failed(400, "This model's maximum context length is 8 tokens. However, your messages resulted in 99 tokens")
    ]
    assert not findings(trace, "request-refused")
    assert findings(trace, "window-refused")


def test_a_refusal_stands_under_the_finding_that_says_why():
    orphan = [*ASK, {"role": "tool", "tool_call_id": "call_1", "content": "多云"}]
    said = "messages with role 'tool' must be a response to a preceeding message with 'tool_calls'"
    found = {finding.rule: finding for finding in alarms([failed(400, said, messages=orphan)])}
    assert found["request-refused"].caused_by == found["result-without-call"].id


def test_retry_after_is_shown():
    line = failed(429, "slow down")
    fields = {"url": URL, "request": line["request"], "response": line["response"], "headers": {"retry-after": "20"}}
    assert "Retry-After is 20" in checked(event("http", method="POST", status=429, **fields)).findings[0].cause


def test_an_error_in_a_stream_is_reported_beside_the_cut():
    line = streamed(piece("明天", "length"), {"error": {"code": 400, "message": "Token limit reached"}}, done=True)
    assert {finding.rule for finding in alarms([line])} == {"error-inside-reply", "output-cut"}


def test_a_stop_reason_that_means_failure():
    assert (
        "insufficient_system" in only([answered(finish="insufficient_system_resource")], "error-inside-reply").message
    )


def test_a_stream_that_just_ends_is_not_mended_by_the_next_question():
    later = answered([*ASK, assistant("明天多"), user("后天呢？")])
    finding = only([streamed(piece("明天多")), later], "stream-ended-early")
    assert (finding.severity, "step 2 has it in its history" in finding.cause) == ("warning", True)


def test_a_stream_that_was_asked_for_again_is_a_note():
    assert only([streamed(piece("明天多")), answered()], "stream-ended-early").severity == "note"


@pytest.mark.parametrize("line", [streamed(piece("多云"), done=True), streamed(piece("多云", "stop"))])
def test_either_a_reason_or_a_marker_ends_a_stream(line):
    assert not alarms([line])


@pytest.mark.parametrize("outcome", ["abandoned", "cancelled", "disconnected"])
def test_a_stream_that_the_client_gave_up_is_no_failure(outcome):
    line = streamed(piece("明天多"))
    fields = {"url": URL, "request": line["request"], "stream": line["response_stream"], "outcome": outcome}
    assert not [
        f for f in checked(event("http", method="POST", status=200, **fields)).findings if f.family == "provider"
    ]


def test_a_filtered_reply_and_a_refusal():
    assert "filter" in only([answered(text="", finish="content_filter")], "reply-blocked").message
    refusal = exchange(ASK, {"role": "assistant", "content": None, "refusal": "I cannot help with that."})
    assert "refused" in only([refusal], "reply-blocked").message
    assert not alarms([answered(text="I cannot help with that.")])


def test_an_empty_reply():
    assert only([answered(text=" \n")], "reply-empty").severity == "warning"
    assert only([answered(text=""), answered()], "reply-empty").severity == "note"
    assert only(Agent().ask("Where is A1?").call("get_order", "shipped", id="A1").answer("").wire, "reply-empty")


@pytest.mark.parametrize(
    "trace",
    [
        [answered(text="", max_tokens=1)],
        [answered(text="", finish="length", max_tokens=500)],
        Agent().ask("Cancel A1").call("cancel_order", {"id": "A1", "status": "cancelled"}, id="A1").answer("").wire,
    ],
)
def test_an_empty_reply_that_has_its_reason(trace):
    assert not findings(trace, "reply-empty")


def test_a_call_that_the_program_died_waiting_for():
    waiting = event("http", method="POST", url=URL, request=answered()["request"], ended=None, timeout=600)
    assert not [f for f in checked(waiting).findings if f.family == "provider"]
    finding = checked(waiting, event("exit", status=1)).findings[0]
    assert (finding.rule, "time-out of 10m00s" in finding.cause) == ("request-failed", True)


def test_a_call_that_the_user_interrupted_is_no_failure():
    stopped = event("http", method="POST", url=URL, request=answered()["request"], error={"type": "KeyboardInterrupt"})
    assert not [f for f in checked(call("Hello"), stopped).findings if f.family == "provider"]


def test_a_call_that_is_open_at_the_gateway_is_not_blamed_on_the_log():
    def reasons(**fields):
        opened = event("http", lane=None, ended=None, method="POST", url=URL, request=answered()["request"], **fields)
        return [(skip.reason, skip.help) for skip in checked(opened).runs[0].skipped]

    [(reason, advice)] = reasons()
    assert reason == "the call had no response yet when the recording ended"
    assert advice.startswith("check again once it has ended")
    [(_, advice)] = reasons(response="<Response [200]>")
    assert advice.startswith("log the whole body")


def recorded(line, **fields):
    return event("http", method="POST", **line, **fields)


def of_the_provider(*events):
    return [finding for finding in checked(*events).findings if finding.family == "provider"]


def test_a_request_that_could_not_be_encoded_was_never_refused():
    said = "'utf-8' codec can't encode character '\\ud83d' in position 9: surrogates not allowed"
    (finding,) = findings([{"url": URL, "request": answered()["request"], "error": said}], "request-refused")
    assert finding.message.startswith("the request could not be sent")


def test_a_wrong_address_and_a_large_body_are_pointed_at():
    finding = only([failed(404, "Not Found")], "request-refused")
    assert (f"the address is {URL}" in finding.cause, "/v1 may be missing" in finding.help) == (True, True)
    finding = only([failed(413, "Request Entity Too Large")], "request-refused")
    assert "the longest is messages[0], with 10" in finding.cause


def test_a_time_out_says_how_long_the_client_waited():
    error = {"type": "ReadTimeout", "message": "timed out"}
    (finding,) = of_the_provider(recorded({"url": URL, "request": answered()["request"]}, error=error, timeout=30))
    assert "the client waited 30" in finding.cause


def test_a_failure_inside_a_tool_or_before_an_open_call_is_a_note():
    first, tool = call("Translate the page."), event("tool", "translate", output="untranslated")
    inner = recorded(failed(500, "oops"), parent=tool.head["id"])
    (finding,) = of_the_provider(first, tool, inner, call("And the next page."))
    assert (finding.severity, finding.cause.endswith("inside translate, and the run went on")) == ("note", True)
    (finding,) = of_the_provider(recorded(failed(500, "oops")), event("tool", "wait", ended=None))
    assert (finding.severity, finding.cause.endswith("the run is still going")) == ("note", True)


@pytest.mark.parametrize(("texts", "severity"), [(["上海"], "note"), (["北京"], "error")])
def test_only_the_same_texts_make_up_for_a_failed_embedding(texts, severity):
    def embedding(texts, status, response):
        request = {"model": "bge", "input": texts}
        return recorded(
            {"url": "https://llm.example.com/v1/embeddings", "request": request}, status=status, response=response
        )

    events = embedding(["上海"], 500, {"error": {"message": "oops"}}), embedding(texts, 200, {"data": []})
    assert [finding.severity for finding in of_the_provider(*events)] == [severity]


def test_a_turn_that_is_taken_up_again_without_the_fragment_mends_it():
    def severity(*added):
        line = streamed(piece("明天多"))
        broken = recorded({"url": URL, "request": line["request"]}, status=200, stream=line["response_stream"])
        later = call([*ASK, *added, {"role": "system", "content": "简短些。"}])
        return [finding.severity for finding in of_the_provider(broken, later)]

    assert (severity(), severity(assistant("明天多"))) == (["note"], ["warning"])


def test_a_stream_that_ends_in_a_call_names_it():
    delta = {"tool_calls": [{"index": 0, "id": "c1", "function": {"name": "get_weather", "arguments": '{"city'}}]}
    (finding,) = findings([streamed({"choices": [{"index": 0, "delta": delta}]})], "stream-ended-early")
    assert finding.message.endswith("in a call to get_weather")


@pytest.mark.parametrize(("spent", "count"), [(1, 1), (40, 0)])
def test_a_span_shows_an_empty_reply_only_by_its_count(spent, count):
    attributes = {
        "llm.input_messages.0.message.role": "user",
        "llm.input_messages.0.message.content": "Hello",
        "llm.output_messages.0.message.role": "assistant",
        "llm.output_messages.0.message.content": "",
        "llm.finish_reason": "stop",
        "llm.token_count.completion": str(spent),
    }
    assert len(findings(Agent().span("chat", "LLM", attributes).otlp, "reply-empty")) == count


@pytest.mark.parametrize(
    ("tool", "said", "count"), [("frobnicate", "On it.", 0), ("frobnicate", None, 1), ("get_order", "On it.", 1)]
)
def test_a_model_that_spoke_as_it_acted_may_have_no_more_to_say(tool, said, count):
    script = Script().user("See to A1.").call(tool, {"id": "A1"}, "all is well", said).say("")
    assert len(script.findings("reply-empty")) == count
