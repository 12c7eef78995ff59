import json

import pytest
from changing_talks import CHANGED, STATED, UNCHANGED
from hypothesis import given, settings
from hypothesis import strategies as st
from model_calls import claude
from storytelling import Script
from support import Agent, assistant, exchange, findings, last, orders, user

from unsilent.story.revisions.values import values_in

PROSE = "The harbour was dredged in spring, and the ferry ran late all summer. "


def of_context(script, view="wire"):
    return [finding for finding in script.findings(view=view) if finding.family == "context"]


@pytest.mark.parametrize("name", [*CHANGED, *STATED])
def test_harm_is_one_warning(name):
    talk = (CHANGED | STATED)[name]
    for view in Script.VIEWS:
        assert [finding.severity for finding in of_context(talk.ending(talk.harmed), view)] == ["warning"], view


@pytest.mark.parametrize("name", CHANGED)
def test_a_change_without_harm_is_one_note(name):
    for answer in CHANGED[name].harmless:
        assert [finding.severity for finding in of_context(CHANGED[name].ending(answer))] == ["note"], answer


@pytest.mark.parametrize("name", [*STATED, *UNCHANGED])
def test_nothing_is_said_where_nothing_changed(name):
    talk = (STATED | UNCHANGED)[name]
    for answer in talk.harmless:
        assert of_context(talk.ending(answer)) == [], answer


@pytest.mark.parametrize(
    ("name", "rule", "message"),
    [
        ("billing", "old-value-used", 'the answer uses "monthly", which "yearly" had replaced'),
        ("order id", "old-value-used", 'the call to cancel_order uses "A-10442", which "A-10424" had replaced'),
        ("物流", "old-value-used", 'the answer uses "待发货", which "已签收" had replaced'),
        ("档案", "notes-conflict", 'the answer follows the notes, which say "上海", where the user says "成都"'),
        ("yearly", "fact-overlooked", 'the user said "yearly", and the answer is for "monthly"'),
    ],
)
def test_the_finding_names_both_values_at_the_answer(name, rule, message):
    talk = (CHANGED | STATED)[name]
    [finding] = of_context(talk.ending(talk.harmed))

    assert (finding.rule, finding.message) == (rule, message)
    assert finding.step == finding.evidence[-1].step > finding.evidence[0].step


def test_a_value_that_left_the_prompt_is_not_noted():
    agent = Agent(history=last(3)).ask("Book me a table for Thursday evening.").answer("Thursday evening it is, then.")
    agent.ask("Actually, make it Saturday.").answer("Saturday it is, for the same time.").ask("Thanks!").answer()
    assert findings(agent.wire[:2], "value-superseded") != []
    assert findings(agent.wire, "value-superseded") == []


def test_polling_and_the_agents_own_change_are_not_noted():
    polled, changed = Script().user("Run the export."), Script().user("Show order 7.")
    for state in ("queued", "running", "finished"):
        polled.call("get_job", {"id": 7}, {"state": state})
    changed.call("get_order", {"id": 7}, {"state": "pending"}).say("Here.").user("Cancel it.")
    changed.call("cancel_order", {"id": 7}, {"ok": True}).call("get_order", {"id": 7}, {"state": "cancelled"})

    assert of_context(polled.say("It has finished.")) == of_context(changed.say("It is cancelled.")) == []
    assert [found.rule for found in of_context(changed.user("And?").say("The order is pending."))] == ["old-value-used"]


def chat_after_a_large_result(turns, final="Nothing else."):
    script = Script("You are support.").user("List the orders.").call("list_orders", {}, orders(200)).say("Done.")
    for turn in range(turns):
        script.user(f"Tell me joke {turn}.").say(f"Joke {turn} is short.")
    return script.user("Anything else?").say(final)


@pytest.mark.parametrize("view", Script.VIEWS)
def test_a_bulky_result_is_noted_once_it_is_long_unused(view):
    [finding] = of_context(chat_after_a_large_result(10), view)

    assert (finding.rule, finding.severity) == ("bulky-result-unused", "note")
    assert "list_orders" in finding.cause
    assert of_context(chat_after_a_large_result(5), view) == []
    assert of_context(chat_after_a_large_result(10, "ORD-1150 is overdue."), view) == []


@pytest.mark.parametrize(
    ("texts", "is_noted"),
    [
        (["When did the ferry run late?\n\n" + PROSE * 1600], True),
        (["请根据以下资料回答：渡轮何时晚点？\n" + "港口在春天疏浚，渡轮整个夏天都晚点。" * 1800], True),
        (["Summarise these reports.", PROSE * 800, PROSE * 801], True),
        (["When did the ferry run late?\n\n" + PROSE * 800], False),
        ([PROSE * 1600 + "\n\nWhen did the ferry run late?"], False),
        (["Summarise this.\n" + PROSE * 1600 + "\nNow summarise the text above."], False),
        (["<documents>\nWhy a harbour?\n" + PROSE * 1600 + "</documents>"], False),
    ],
    ids=["english", "chinese", "messages", "short", "last", "repeated", "a title"],
)
def test_a_question_before_long_documents(texts, is_noted):
    found = findings([exchange([*map(user, texts)], assistant("In summer."))], "question-before-documents")
    assert [finding.severity for finding in found] == ["note"] * is_noted


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("March 3rd", "2026-03-03"),
        ("5月8号", "五月八日"),
        ("3pm", "15:00"),
        ("三点半", "3:30"),
        ("$1,500", "1500 dollars"),
    ],
)
def test_a_value_is_the_same_however_it_is_written(one, other):
    [first], [second] = values_in(one), values_in(other)
    assert (first.kind, first.key) == (second.kind, second.key)


PIECES = st.sampled_from(
    ["actually ", "not ", "May ", "3", "1.5", "点", "月", "日", "十", "$", "@", "İ", "\ud800", ": ", "住在", "是"]
)


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.lists(st.lists(PIECES, max_size=12).map("".join), min_size=3, max_size=3))
def test_evidence_stays_within_any_text(texts):
    for text in texts:
        assert all(0 <= value.start < value.end <= len(text) for value in values_in(text))
    script = Script("Notes:\n" + texts[2]).user(texts[0] + ".").say("OK.").user(texts[1] + ".").say(texts[0] + "!")
    assert all(finding.evidence for finding in of_context(script))


@pytest.mark.parametrize(
    ("said", "question", "answer"),
    [
        (["I pay yearly."], "What does my colleague get?", "On the monthly plan it is 7 days."),
        (["I pay yearly."], "What else do you sell?", "The monthly plan is $9."),
        (["我是年付用户。"], "还有别的套餐吗？", "月付套餐每月30元。"),
        (["I use a Mac."], "How do I deploy to my VPS?", "On your Ubuntu VPS, run apt install."),
        (["I pay monthly.", "I switched to annual."], "What was my last invoice?", "$9, on the monthly plan."),
        (["Meet on Thursday.", "Actually, make it Friday."], "When is the report due?", "The report is due Thursday."),
        (["预算500元。", "预算改成700元。"], "有推荐吗？", "这款耳机500元，音质不错。"),
    ],
)
def test_an_answer_about_something_else_is_no_harm(said, question, answer):
    script = Script("You are support.")
    for words in said:
        script.user(words).say("OK.")
    assert {finding.severity for finding in of_context(script.user(question).say(answer))} <= {"note"}


def test_the_cause_of_a_conflict_names_the_notes():
    talk = (CHANGED | STATED)["档案"]
    [finding] = of_context(talk.ending(talk.harmed))
    assert finding.cause.startswith('the notes say "上海"')


def test_a_fact_of_another_kind_does_not_unsettle_one():
    script = Script().user("I pay yearly. I use a Mac.").say("Noted.").user("How long do I have for a refund?")
    assert [found.rule for found in of_context(script.say("On the monthly plan it is 7 days."))] == ["fact-overlooked"]


def test_a_bulky_result_is_long_unused_after_exactly_ten_replies():
    assert [len(of_context(chat_after_a_large_result(turns))) for turns in (7, 8)] == [0, 1]


def test_what_the_first_question_names_points_at_no_result():
    script = chat_after_a_large_result(10, "ORD-1150 is overdue.")
    script.messages[1] = user("List the orders near ORD-1150.")
    assert [finding.rule for finding in of_context(script)] == ["bulky-result-unused"]


def test_results_that_the_provider_cleared_are_not_in_the_way():
    messages = [user("List the orders."), assistant([{"type": "tool_use", "id": "t1", "name": "list", "input": {}}])]
    messages.append(user([{"type": "tool_result", "tool_use_id": "t1", "content": json.dumps(orders(200))}]))
    messages += chat_after_a_large_result(10).messages[4:-1]
    edits = {"applied_edits": [{"type": "clear_tool_uses_20250919", "cleared_tool_uses": 1}]}
    assert findings([claude(messages, 0)], "bulky-result-unused")
    assert not findings([claude(messages, 0, context_management=edits)], "bulky-result-unused")
