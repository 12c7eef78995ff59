"""Calls without results, results without calls, and reasoning or instructions that were not resent."""

import json

import pytest
from recorded import call, checked, event
from support import URL, Agent, assistant, exchange, orders, system, user

from unsilent.diagnosis import diagnose
from unsilent.formats import read_recording
from unsilent.model import Settings

ANTHROPIC = "https://api.anthropic.com/v1/messages"
RESPONSES = "https://api.openai.com/v1/responses"
DEEPSEEK = "https://api.deepseek.com/chat/completions"
ASK = user("杭州和苏州明天的天气怎么样，要不要带伞？")
ORPHAN = "messages with role 'tool' must be a response to a preceeding message with 'tool_calls'"
UNANSWERED = "An assistant message with 'tool_calls' must be followed by tool messages responding to each id"


def wish(*names, ids=True, **more):
    calls = [{"function": {"name": name, "arguments": "{}"}} | ({"id": id_of(name)} if ids else {}) for name in names]
    return {"role": "assistant", "content": None, "tool_calls": calls, **more}


def id_of(name):
    return f"call_0000000000_{name}"


def result(name, ids=True):
    return {"role": "tool", "content": f"{name}: 小雨，18度"} | ({"tool_call_id": id_of(name)} if ids else {})


def raw(url, request, response):
    return {"url": url, "request": request, "status": 200, "response": response}


def refused(line, words, status=400):
    return line | {"status": status, "response": {"error": {"message": words}}}


def runs(*lines):
    return list(diagnose(read_recording("wire", "\n".join(map(json.dumps, lines)).encode()), Settings()))


def found(*lines):
    return [finding for run in runs(*lines) for finding in run.findings if finding.family == "history"]


def brief(findings):
    return [(finding.rule, finding.severity) for finding in findings]


def round_trip(*second):
    return exchange([ASK], wish("rain")), exchange(list(second), assistant("带伞。"))


def test_a_window_that_splits_a_pair_is_named_once_however_often_it_is_refused():
    first, second = round_trip(system("你是天气助手。"), result("rain"), assistant("带伞。"), user("后天呢？"))
    (finding,) = found(refused(second, ORPHAN), refused(second, ORPHAN))
    assert (finding.rule, finding.severity) == ("result-without-call", "error")
    assert "keeps only the last 3 messages" in finding.cause and "2 calls" in finding.cause
    assert {seen.step for seen in finding.evidence} == {1, 2}
    assert brief(found(first, second)) == [("result-without-call", "warning")]


def test_a_reply_that_was_never_appended_is_told_from_a_window():
    (finding,) = found(*round_trip(ASK, result("rain")))
    assert "left out of the history" in finding.cause and "append" in finding.help


@pytest.mark.parametrize("call_id", [id_of("wind"), id_of("rain")], ids=["its own id", "an id that repeats"])
def test_a_result_that_follows_another_calls_result(call_id):
    so_far, second = [ASK, wish("rain"), result("rain")], wish("wind")
    second["tool_calls"][0]["id"] = call_id
    last = exchange([*so_far, result("wind") | {"tool_call_id": call_id}], assistant("带伞。"))
    (finding,) = found(exchange([ASK], wish("rain")), exchange(so_far, second), last)
    assert (finding.rule, finding.step) == ("result-without-call", 3) and "left out of the history" in finding.cause


def test_a_wrong_id_is_one_finding():
    (finding,) = found(*round_trip(ASK, wish("rain"), result("wind")))
    assert id_of("rain") in finding.cause and id_of("wind") in finding.cause


def test_a_refusal_that_was_mended_is_a_note():
    _, broken = round_trip(ASK, result("rain"))
    first, whole = round_trip(ASK, wish("rain"), result("rain"))
    events = [event("http", method="POST", **line) for line in (first, refused(broken, ORPHAN), whole)]
    assert brief(f for f in checked(*events).findings if f.family == "history") == [("result-without-call", "note")]


def test_a_failure_for_another_reason_is_not_called_a_refusal():
    (finding,) = found(refused(round_trip(ASK, result("rain"))[1], "Rate limit reached", 429))
    assert finding.severity == "warning" and "refused" not in finding.cause


def test_a_message_between_call_and_result_counts_only_if_refused():
    first, second = round_trip(ASK, wish("rain"), user("快点"), result("rain"))
    assert found(first, second) == []
    (finding,) = found(first, refused(second, UNANSWERED))
    assert "stands between" in finding.cause


@pytest.mark.parametrize("ids", [True, False])
def test_parallel_calls_need_a_result_each(ids):
    both = wish("rain", "wind", ids=ids)
    first = exchange([ASK], both)
    assert found(first, exchange([ASK, both, result("wind", ids), result("rain", ids)], assistant("好"))) == []
    (finding,) = found(first, refused(exchange([ASK, both, result("rain", ids)], assistant("")), UNANSWERED))
    assert (finding.rule, finding.severity, finding.tool) == ("call-without-result", "error", "wind")
    assert "only 1 of the 2" in finding.cause


@pytest.mark.parametrize(
    "messages",
    [
        [ASK, assistant('<tool_call>{"name": "rain"}</tool_call>'), result("rain", ids=False)],
        [ASK, result("rain", ids=False)],
        [ASK, wish("rain"), wish("wind"), result("rain"), result("wind")],
        [ASK, wish("rain"), result("rain", ids=False)],
        [ASK, wish("rain"), result("rain"), wish("rain"), result("rain")],
    ],
    ids=["call in text", "context", "a message for each call", "result with no id", "ids that repeat"],
)
def test_unusual_but_sound_histories(messages):
    assert found(exchange(messages, assistant("带伞。"))) == []


def test_a_tool_that_the_server_ran_needs_no_result():
    search = [{"type": "server_tool_use", "id": "srvtoolu_1", "name": "web_search", "input": {}}]
    request = {"model": "c", "messages": [ASK, {"role": "assistant", "content": search}, user("继续")]}
    assert found(raw(ANTHROPIC, request, {"content": [], "stop_reason": "end_turn"})) == []


def responses(number, output="好的", **request):
    output = [{"type": "message", "content": output}] if isinstance(output, str) else output
    reply = {"id": f"resp_{number}", "object": "response", "status": "completed", "output": output}
    return raw(RESPONSES, {"model": "gpt", **request}, reply)


FUNCTION = {"type": "function_call", "call_id": id_of("rain"), "name": "rain", "arguments": "{}"}
OUTPUT = {"type": "function_call_output", "call_id": id_of("rain"), "output": "小雨"}


def test_the_server_holds_the_call_of_a_chain():
    first = responses(1, [FUNCTION], input=[ASK], instructions="Be brief.")
    second = responses(2, input=[OUTPUT], previous_response_id="resp_1", instructions="Be brief.")
    assert found(first, second) == found(second) == []
    skipping = responses(2, input=[user("算了")], previous_response_id="resp_1", instructions="Be brief.")
    (finding,) = found(first, refused(skipping, "No tool output found for function call"))
    assert (finding.rule, finding.tool) == ("call-without-result", "rain")


def test_instructions_are_not_inherited_but_a_developer_message_is():
    following = responses(2, input="Und morgen?", previous_response_id="resp_1")
    first = responses(1, input=[ASK], instructions="只用中文回答。")
    assert brief(found(first, following)) == [("instructions-dropped", "warning")]
    assert found(responses(1, input=[{"role": "developer", "content": "只用中文回答。"}, ASK]), following) == []
    assert found(first, responses(2, input="Und?", previous_response_id="resp_1", instructions="Deutsch.")) == []
    assert found(first, responses(2, input="Give this chat a title.", previous_response_id="resp_1")) == []


def chat(history):
    agent = Agent("You are the desk of a dental clinic. Never give medical advice.", history)
    for day in ("Monday", "Tuesday", "Wednesday", "Thursday"):
        agent.ask(f"Is the hygienist free on {day} morning?").answer(f"Yes, there is a slot at ten on {day}.")
    return agent.wire


@pytest.mark.parametrize("kept", [3, 5])
def test_a_system_prompt_that_a_window_took_is_one_alarm(kept):
    (run,) = runs(*chat(lambda messages: messages[-kept:]))
    (finding,) = [finding for finding in run.findings if finding.severity != "note"]
    assert "system prompt" in finding.message + finding.cause
    assert found(*chat(lambda messages: messages[:1] + messages[1:][-kept:])) == []


def test_a_system_prompt_that_was_sent_with_the_first_turn_only():
    (finding,) = found(*chat(lambda messages: messages if len(messages) == 2 else messages[1:]))
    assert (finding.rule, finding.step) == ("instructions-dropped", 2) and "3 calls" in finding.cause


@pytest.mark.parametrize(("url", "severity"), [(DEEPSEEK, "warning"), (URL, "note")])
def test_reasoning_content_matters_where_the_api_asks_for_it(url, severity):
    thought = wish("rain", reasoning_content="先查天气。")
    first = exchange([ASK], thought, url=url)
    bare = [ASK, wish("rain"), result("rain")]
    assert brief(found(first, exchange(bare, assistant("带伞。"), url=url))) == [("reasoning-dropped", severity)]
    kept = exchange([ASK, thought, result("rain")], assistant("带伞。"), url=url)
    assert found(first, kept, exchange([*bare, assistant("带伞。"), user("谢谢")], assistant("不客气"), url=url)) == []


def test_a_streamed_thinking_block_must_come_back_with_its_signature():
    use = {"type": "tool_use", "id": id_of("rain"), "name": "rain", "input": {"signature": "A. Smith"}}
    thinking = {"type": "thinking", "thinking": "Look it up."}
    chunks = [
        {"type": "content_block_start", "index": 0, "content_block": thinking},
        {"type": "content_block_delta", "index": 0, "delta": {"type": "signature_delta", "signature": "EqQB"}},
        {"type": "content_block_start", "index": 1, "content_block": use},
        {"type": "message_delta", "delta": {"stop_reason": "tool_use"}},
    ]
    base = {"model": "claude", "thinking": {"type": "enabled"}}
    first = raw(ANTHROPIC, base | {"messages": [ASK]}, chunks)

    def resent(*blocks):
        answer = user([{"type": "tool_result", "tool_use_id": id_of("rain"), "content": "小雨"}])
        request = base | {"messages": [ASK, assistant(list(blocks)), answer]}
        return [f.message for f in found(first, raw(ANTHROPIC, request, {"content": [], "stop_reason": "end_turn"}))]

    assert resent(thinking | {"signature": "EqQB"}, use) == []
    assert resent(thinking, use) == ["the call to rain was sent back without its signature"]
    assert resent(use) == ["the call to rain was sent back without its thinking block"]


@pytest.mark.parametrize(("model", "severity"), [("gemini-3-pro", "warning"), ("gemini-2.5-pro", "note")])
def test_a_thought_signature(model, severity):
    url = f"https://generativelanguage.googleapis.com/v1beta/models/{model}:generateContent"
    part, question = {"functionCall": {"name": "rain"}}, {"role": "user", "parts": [{"text": ASK["content"]}]}
    signed = part | {"thoughtSignature": "EIFq"}

    def line(contents, said):
        return raw(
            url, {"contents": contents}, {"candidates": [{"content": {"parts": [said]}, "finishReason": "STOP"}]}
        )

    def resent(part):
        answer = {"role": "user", "parts": [{"functionResponse": {"name": "rain", "response": {"mm": 3}}}]}
        return found(
            line([question], signed), line([question, {"role": "model", "parts": [part]}, answer], {"text": "好"})
        )

    assert brief(resent(part)) == [("reasoning-dropped", severity)]
    assert resent(signed) == []


def test_a_reasoning_item():
    item = {"type": "reasoning", "id": "rs_1", "summary": []}
    first = responses(1, [item, FUNCTION], input=[ASK])
    assert found(first, responses(2, input=[ASK, item, FUNCTION, OUTPUT])) == []
    assert found(first, responses(2, input=[OUTPUT], previous_response_id="resp_1")) == []
    second = refused(responses(2, input=[ASK, FUNCTION, OUTPUT]), "was provided without its required 'reasoning' item")
    (finding,) = found(first, second)
    assert finding.severity == "error" and finding.message.endswith("reasoning item")


def ran(name):
    return event("tool", name, call_id=id_of(name), input="{}", output=result(name)["content"])


def recorded(*events):
    return brief(finding for finding in checked(*events).findings if finding.family == "history")


@pytest.mark.parametrize(("library", "expected"), [(None, [("result-never-sent", "note")]), ("langchain-core 1.0", [])])
def test_a_frameworks_tool_may_return_directly(library, expected):
    asking = call([ASK], wish("get_rain"))
    tool = event("tool", "get_rain", call_id=id_of("get_rain"), output="小雨", library=library)
    assert recorded(asking, tool) == expected


def test_a_result_that_no_later_request_carries():
    def then(*messages):
        return recorded(call([ASK], wish("get_rain")), ran("get_rain"), call(list(messages)))

    assert then(ASK) == [("result-never-sent", "warning")]
    assert then(ASK, wish("get_rain")) == [("call-without-result", "warning")]
    assert then(ASK, wish("get_rain"), result("get_rain")) == []
    assert then(ASK, assistant("有雨"), user("后天呢？")) == []


@pytest.mark.parametrize(
    ("tool", "expected"),
    [
        ("get_rain", [("result-never-sent", "warning")]),
        ("final_answer", []),
        ("transfer_to_billing", []),
        ("send_sms", []),
    ],
)
def test_a_program_that_ends_on_a_result(tool, expected):
    so_far = [ASK, wish("get_rain"), result("get_rain")]
    again = wish(tool)
    again["tool_calls"][0]["id"] = "call_00000000000_second"
    events = [call([ASK], wish("get_rain")), ran("get_rain"), call(so_far, again)]
    assert recorded(*events, event("tool", tool, call_id="call_00000000000_second", output="苏州：晴")) == expected


def causes(*events):
    return [finding.cause for finding in checked(*events).findings if finding.family == "history"]


@pytest.mark.parametrize(
    ("how", "cause"),
    [
        ({"error": {"type": "OSError"}}, "get_rain failed at step 2, and nothing was sent in its place"),
        ({"outcome": "cancelled"}, "get_rain did not return at step 2, and nothing was sent in its place"),
        ({"output": "小雨"}, "get_rain returned at step 2, but its result was not added"),
    ],
)
def test_what_became_of_the_call_that_has_no_result(how, cause):
    asking, tool = call([ASK], wish("get_rain")), event("tool", "get_rain", call_id=id_of("get_rain"), **how)
    assert causes(asking, tool, call([ASK, wish("get_rain"), user("喂？")])) == [f"{cause}; the server accepted it"]


def test_a_trim_that_takes_a_result_and_leaves_its_call():
    trimmed = exchange([ASK, wish("rain"), assistant("带伞。"), user("后天呢？")], assistant("晴。"))
    (finding,) = found(*round_trip(ASK, wish("rain"), result("rain")), trimmed)
    assert finding.cause.startswith("step 2 carried the result, and a trim or a filter has since taken it out")


def test_a_call_that_is_answered_twice():
    first, second = round_trip(ASK, wish("rain"), result("rain"), result("rain"))
    assert found(first, second) == []
    (finding,) = found(first, refused(second, ORPHAN))
    assert (finding.tool, finding.cause.partition(";")[0]) == ("rain", "the same call is answered twice")


@pytest.mark.parametrize(("words", "severity"), [("Bad Request", "error"), ("Incorrect API key provided", "warning")])
def test_a_refusal_that_gives_no_reason_is_put_down_to_the_break(words, severity):
    first, second = round_trip(ASK, result("rain"))
    assert brief(found(first, refused(second, words))) == [("result-without-call", severity)]


def test_a_refusal_that_lasts_outweighs_one_that_was_mended():
    first, whole = round_trip(ASK, wish("rain"), result("rain"))
    again = [ASK, wish("rain"), result("rain"), assistant("带伞。"), user("后天呢？"), result("wind")]
    lines = first, refused(round_trip(ASK, result("rain"))[1], ORPHAN), whole, refused(exchange(again, {}), ORPHAN)
    findings = checked(*(event("http", method="POST", **line) for line in lines)).findings
    assert [(f.severity, f.step) for f in findings if f.family == "history"] == [("error", 4)]


def test_a_refusal_counts_where_the_recording_shows_no_break():
    (finding,) = found(refused(exchange([ASK], {}), ORPHAN))
    assert (finding.rule, finding.cause.partition(";")[0]) == (
        "result-without-call",
        "the recording does not show which result",
    )


def test_a_result_after_a_reply_that_calls_in_words_is_sound_and_after_a_plain_one_is_not():
    assert found(exchange([ASK, assistant("Action: rain"), result("rain"), result("wind")], assistant("好"))) == []
    (finding,) = found(exchange([ASK, assistant("我查一下。"), result("rain")], assistant("好")))
    assert finding.cause.startswith("the model's message before it has no such call")


def test_a_result_with_no_id_is_an_orphan_once_the_model_has_called_a_tool():
    asking, bare = call([ASK], wish("rain", ids=False)), call([ASK, result("rain", ids=False)])
    assert recorded(asking, bare) == [("result-without-call", "warning")]


def test_a_window_that_keeps_the_opening_and_splits_a_pair():
    so_far = [ASK, wish("rain"), result("rain")]
    answer = assistant("两地明天都有小雨，气温十八度左右，出门记得带伞。")
    events = call([ASK], wish("rain")), call(so_far, answer), call([ASK, result("rain"), answer, user("后天呢？")])
    assert causes(*events)[0].startswith("a window keeps only the last 3 messages and the opening, and the cut fell")


def test_a_system_prompt_that_was_not_stored_is_told_from_one_that_a_window_took():
    (finding,) = found(*chat(lambda messages: messages if len(messages) == 2 else messages[1:]))
    assert finding.cause.startswith("step 1 had a system prompt; it was not stored with the history")


def test_one_last_request_about_the_conversation_needs_no_instructions():
    assert found(*chat(lambda messages: messages if len(messages) < 8 else messages[1:])) == []


def test_a_deepseek_model_behind_an_unknown_server_needs_its_reasoning_too():
    first = exchange([ASK], wish("rain", reasoning_content="先查天气。"), model="deepseek-reasoner")
    second = exchange([ASK, wish("rain"), result("rain")], assistant("带伞。"), model="deepseek-reasoner")
    assert brief(found(first, second)) == [("reasoning-dropped", "warning")]


@pytest.mark.parametrize(
    ("returned", "expected"), [("结果：get_rain: 小雨，18度", []), ("完成", [("result-never-sent", "note")])]
)
def test_a_result_may_be_what_the_program_returns(returned, expected):
    events = event("step", "agent", output=returned), call([ASK], wish("get_rain")), ran("get_rain")
    assert recorded(*events) == expected


def test_an_exit_shows_that_the_program_left_its_loop():
    events = call([ASK], wish("get_rain"), lane=None), ran("get_rain")
    assert recorded(*events) == []
    assert recorded(*events, event("exit", status=0)) == [("result-never-sent", "note")]


def test_a_second_result_under_an_id_that_the_server_reused_lacks_its_call():
    so_far, second = [ASK, wish("rain"), result("rain")], wish("wind")
    second["tool_calls"][0]["id"] = id_of("rain")
    last = refused(exchange([*so_far, result("wind") | {"tool_call_id": id_of("rain")}], {}), ORPHAN)
    (finding,) = found(exchange([ASK], wish("rain")), exchange(so_far, second), last)
    assert "left out of the history" in finding.cause


def test_records_that_were_never_sent_raise_one_alarm():
    events = call([ASK], wish("get_rain")), event("tool", "get_rain", call_id=id_of("get_rain"), output=orders(9))
    findings = checked(*events, call([ASK])).findings
    assert [finding.rule for finding in findings if finding.severity != "note"] == ["result-never-sent"]
