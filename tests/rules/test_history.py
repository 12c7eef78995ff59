"""history-trimmed, history-cleared and history-summarised."""

import json

import pytest
from recorded import checked, event
from shapes import SHAPES
from support import Agent, alarms, assistant, exchange, findings, last, only, orders, user

QUESTION = "Go through all the orders and count the overdue ones."


def paged(history, question=QUESTION, answer="Seven.", **details):
    agent = Agent("You are careful.", history=history, **details).ask(question)
    for page in range(4):
        agent.call("list_orders", orders(10, 1 + 10 * page), page=page)
    return agent.answer(answer)


def keeping_the_question(messages):
    return messages[:2] + messages[2:][-4:]


def clearing(text_of):
    def edit(messages):
        old = [message for message in messages if message["role"] == "tool"][:-2]
        return [{**m, "content": text_of(m["content"])} if m in old else m for m in messages]

    return edit


@pytest.mark.parametrize("view", ["wire", "otlp"])
def test_pages_trimmed_within_the_task(view):
    found = only(getattr(paged(keeping_the_question), view), "history-trimmed")
    assert (found.severity, found.loss.kind, found.loss.before, found.loss.after) == ("error", "history", 40, 20)
    assert found.missing == "ORD-1001 to ORD-1020 (the head)"
    assert found.step == {"wire": 4, "otlp": 7}[view]
    assert found.cause.startswith("requests keep the first 1 and the last 4 messages")


def test_the_help_names_the_settings_of_the_framework_that_wrote_the_trace():
    found = only(paged(keeping_the_question, library="autogen-core").otlp, "history-trimmed")
    assert "buffer_size" in found.help and "LangChain" not in found.help


def test_the_question_went():
    found = only(paged(last(4), "Is ORD-1033 paid?").wire, "history-trimmed")
    assert found.severity == "error"
    assert found.missing.endswith('the question ("Is ORD-1033 paid?")')


def test_the_system_prompt_went():
    agent = Agent("Answer in French.", history=lambda messages: messages[-3:])
    for turn in range(4):
        agent.ask(f"Tell me something about the number {turn}, please.").answer(f"Le nombre {turn} est un bon nombre.")
    found = only(agent.wire, "history-trimmed")
    assert (found.severity, found.message) == ("error", "the model answered without the system prompt")


def test_a_question_that_names_a_record_that_stayed_is_a_note():
    assert only(paged(keeping_the_question, "Is ORD-1033 paid?").wire, "history-trimmed").severity == "note"


def test_cleared_results():
    found = only(paged(clearing(lambda text: "[cleared]")).wire, "history-cleared")
    assert (found.severity, found.loss.after) == ("warning", 20)
    assert "ClearToolUsesEdit" in found.help


def test_paging_through_everything_shows_that_the_whole_was_wanted():
    history = clearing(lambda text: "[removed]")
    assert only(paged(history, "Would the pot stretch?").wire, "history-cleared").severity == "warning"
    assert only(paged(history, "Find me a good one.", "Take ORD-1035.").wire, "history-cleared").severity == "note"


def test_results_shortened_with_no_marker():
    found = only(paged(clearing(lambda text: text[:500])).wire, "history-cleared")
    assert found.severity == "error"
    assert found.help == "look for a limit of 500 on old messages"


def test_old_results_rewritten_with_every_record_lose_nothing():
    assert findings(paged(clearing(lambda text: SHAPES["csv"](json.loads(text)))).wire) == []


def test_a_summariser_is_no_batch():
    summary = "The user wants overdue orders counted; two pages were read."

    def summarise(messages):
        return messages if len(messages) < 8 else [messages[0], user(f"Summary so far: {summary}"), *messages[-4:]]

    agent = paged(summarise)
    read = "\n".join(str(message["content"]) for message in agent.messages[1:6])
    agent.wire.insert(3, exchange([user(f"Condense this:\n{read}")], assistant(summary)))
    found = only(agent.wire, "history-summarised")
    assert (found.severity, found.loss.before, found.loss.after) == ("warning", 40, 20)


def finished_turns(*turns):
    agent = Agent("You help.", history=last(4))
    agent.ask("Load the orders, please.").call("list_orders", orders(20)).answer("The orders are loaded and ready.")
    agent.ask("What is the weather like in Lyon today?").answer("I cannot see the weather from here.")
    agent.ask("Never mind, tell me a joke.").answer("A cursor walks into a page.")
    for question in turns:
        agent.ask(question).answer()
    return agent


@pytest.mark.parametrize(
    ("question", "severity"),
    [
        ("How many orders did you load?", "warning"),
        ("Was ORD-1004 paid?", "warning"),
        ("How many planets are there?", "note"),
        ("Who are you?", "note"),
        ("Make me a list of everything I should pack", "note"),
        ("Thanks, that is all.", "note"),
    ],
)
def test_finished_turns_matter_only_when_asked_about(question, severity):
    assert only(finished_turns(question).wire, "history-trimmed").severity == severity


def test_a_question_that_fetches_again_needs_no_history():
    agent = finished_turns().ask("How many orders are there?").call("list_orders", orders(20)).answer()
    assert alarms(agent.wire) == []


def test_a_conversation_flattened_into_one_prompt():
    def flatten(messages):
        turns = (f"{'Human' if m['role'] == 'user' else 'AI'}: {m['content']}" for m in messages[-5:])
        return [user("A friendly conversation.\n\n" + "\n".join(turns) + "\nAI:")]

    agent = Agent(history=flatten)
    for part in range(3):
        agent.ask("出差的发票：\n" + SHAPES["csv"](orders(5, 5 * part)).strip()).answer("收到。")
    found = only(agent.ask("这趟出差能报多少钱？").answer("可以报销1200元。").wire, "history-trimmed")
    assert (found.severity, found.loss.before, found.loss.after) == ("warning", 15, 10)


def test_a_reminder_that_comes_and_goes_is_no_lost_question():
    assert findings(paged(lambda messages: [*messages, user(f"Reminder: {len(messages)} steps used.")]).wire) == []


def test_a_side_call_for_a_title_has_no_system_prompt_to_lose():
    agent = (
        Agent("You help.").ask("Tell me about the number seven, please.").answer("Seven is a prime, and a lucky one.")
    )
    title = exchange([*agent.messages[1:], user("Name this in three words.")], assistant("Lucky number seven"))
    assert alarms([*agent.wire, title]) == []


def test_a_result_that_only_refused_requests_carried_did_not_leave_the_history():
    agent = Agent().ask(QUESTION).call("list_orders", orders(10)).answer()
    agent.wire[-1] |= {"status": 400, "response": {"error": {"message": "the body is not valid JSON"}}}
    assert [finding.rule for finding in findings(agent.wire)] == ["request-refused"]


def test_a_copy_with_dots_for_its_middle_is_named_as_litellms():
    found = only(paged(clearing(lambda text: f"{text[:150]}..{text[-150:]}")).wire, "history-cleared")
    assert "LiteLLM's trim_messages" in found.cause


def test_the_table_and_the_evidence_show_where_the_pages_went():
    found = only(paged(keeping_the_question).wire, "history-trimmed")
    assert [(stage.step, stage.label) for stage in found.ledger if stage.lost_here] == [(4, "first short request")]
    assert (found.ledger[0].label, found.evidence[0].step) == ("list_orders returned", 2)


def test_results_that_hold_no_records_are_named_by_their_tool():
    agent = Agent("You help.", history=last(4)).ask("Is the site healthy?")
    for host in ("web", "api", "db", "cache"):
        agent.call("ping", f"The {host} host answered in time, and its certificate is good " * 8, host=host)
    assert only(agent.answer("Yes.").wire, "history-trimmed").missing.endswith("2 tool results of ping")


def test_a_default_that_fits_the_trim_is_named():
    agent = Agent("You are careful.", history=lambda messages: messages[:1] + messages[1:][-40:]).ask(QUESTION)
    for page in range(22):
        agent.call("list_orders", orders(2, 1 + 2 * page), page=page)
    assert (
        "such as Strands' SlidingWindowConversationManager" in findings(agent.answer().wire, "history-trimmed")[0].help
    )


def recorded(agent, *before):
    events = [*before, *(event("http", method="POST", **line) for line in agent.wire)]
    return [finding for finding in checked(*events).findings if finding.rule == "history-trimmed"]


@pytest.mark.parametrize(
    ("limits", "named"),
    [
        ([], "trim_messages (app.py:9)"),
        ([{"setting": "max_tokens", "value": 900, "unit": "tokens"}], "max_tokens=900 (app.py:9)"),
    ],
)
def test_what_the_recorder_saw_cut_is_named(limits, named):
    trim = event("step", "trim_messages", library="langchain-core", site="app.py:9", limits=limits)
    [found] = recorded(paged(keeping_the_question), trim)
    assert found.help == f"it was cut by {named}; let that keep more"


def test_data_that_the_user_pasted_is_labelled_so():
    agent = Agent(history=last(3))
    for part in range(3):
        agent.ask("More invoices:\n" + SHAPES["csv"](orders(5, 5 * part))).answer(f"Got batch {part}, thank you.")
    found = only(agent.ask("How many invoices did I send in all?").answer("Five.").wire, "history-trimmed")
    assert found.ledger[0].label == "the user sent"


@pytest.mark.parametrize(
    ("question", "advice"), [(QUESTION, "counting in a tool"), ("Is ORD-1033 paid?", "rot compare")]
)
def test_a_declared_trim_gets_advice_by_the_question(question, advice):
    agent = paged(keeping_the_question, question)
    [found] = recorded(agent, event("dropped", output=[m["content"] for m in agent.messages[2:6]], reason="old"))
    assert (found.severity, advice in found.help) == ("note", True)
