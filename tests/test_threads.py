"""Which calls are one conversation, and which are one run."""

import json
from itertools import chain

from support import Agent, assistant, exchange, last, orders, system, user

from unsilent.formats import read_recording
from unsilent.threads import group_into_runs
from unsilent.threads.grouping import Groups


def runs_of(exchanges):
    """For each run, the line and thread of each model call."""
    recording = read_recording("log", "\n".join(map(json.dumps, exchanges)).encode())
    return [[(step.line, step.thread) for step in run.calls] for run in group_into_runs(recording)]


def customer(number):
    agent = Agent("You are the help desk.").ask(f"Hi, I am customer {number}.").answer("Hello! How can I help?")
    return agent.ask("Where is my order?").answer("It is on its way.").ask("Thanks").answer("You're welcome!")


def test_interleaved_conversations_with_the_same_prompt_and_replies_stay_apart():
    exchanges = chain.from_iterable(zip(*(customer(number).wire for number in range(3)), strict=True))
    assert runs_of(exchanges) == [[(line, 1) for line in (first, first + 3, first + 6)] for first in (1, 2, 3)]


def test_a_trimmed_history_still_continues_its_thread():
    agent = Agent(history=last(2)).ask("Count the orders.")
    for page in range(3):
        agent.call("list_orders", orders(3, 3 * page), page=page)
    assert runs_of(agent.answer().wire) == [[(1, 1), (2, 1), (3, 1), (4, 1)]]


def test_a_greeting_alone_joins_nothing():
    first = exchange([user("Hi")], assistant("Hello!"))
    second = exchange([user("Good morning"), assistant("Hello!"), user("Help")], assistant("With what?"))
    assert len(runs_of([first, second])) == 2


def test_different_users_never_join():
    one, two = customer(1).wire[:2]
    assert len(runs_of([one, two])) == 1
    assert len(runs_of([{**one, "user": "a"}, {**two, "user": "b"}])) == 2


def test_if_several_threads_fit_none_is_joined():
    one, two = customer(1).wire[:2]
    assert len(runs_of([one, one, two])) == 3


def test_a_retry_after_a_cut_reply_is_the_same_thread():
    messages = [user("Write it all out.")]
    assert runs_of([exchange(messages, assistant("It"), "length"), exchange(messages, assistant("It is done."))]) == [
        [(1, 1), (2, 1)]
    ]


def test_a_message_shortened_in_the_middle_is_still_that_message():
    pasted = json.dumps(orders(12))
    shortened = pasted[:300] + ".." + pasted[-300:]
    later = exchange([user(shortened), assistant("OK"), user("Sum them.")], assistant("99"))
    assert runs_of([exchange([user(pasted)], assistant("OK")), later]) == [[(1, 1), (2, 1)]]


def test_a_summariser_is_another_thread_of_the_same_run():
    agent = customer(1)
    helper = exchange([user("Condense this chat:\nHi, I am customer 1.\nWhere is my order?")], assistant("A chat."))
    assert runs_of([*agent.wire[:2], helper, agent.wire[2]]) == [[(1, 1), (2, 1), (3, 2), (4, 1)]]


def test_a_handoff_that_strips_the_history_goes_on_in_the_thread():
    triage = Agent("You route requests.").ask("Plan the menu.").call("transfer_to_catering", "ok")
    heir = exchange([system("You plan menus."), user("Plan the menu.")], assistant("Soup."))
    assert runs_of([*triage.wire, heir]) == [[(1, 1), (2, 1)]]


def test_a_tool_call_resent_as_text_is_recognised_by_its_id():
    agent = Agent().ask("Find the cheapest campsite on this page for me.").call("visit", "Larch, 9.50")
    call_id = agent.messages[-1]["tool_call_id"]
    messages = [agent.messages[0], assistant(f"Calling tools: [{{'id': '{call_id}'}}]"), user("Observation: Larch")]
    assert runs_of([*agent.wire, exchange(messages, assistant("Larch."))]) == [[(1, 1), (2, 1)]]


def test_a_long_request_sent_again_is_a_retry_but_not_under_another_system_prompt():
    messages = [user(json.dumps(orders(12)))]
    first = exchange([system("Be exact."), *messages], assistant("Twelve."))
    assert runs_of([first, first]) == [[(1, 1), (2, 1)]]
    assert len(runs_of([first, exchange(messages, assistant("Twelve."))])) == 2


def test_a_long_chain_of_joins_stays_one_group():
    groups = Groups()
    for number in range(8):
        groups.join(number, number + 1)
    assert {groups.find(number) for number in range(9)} == {8}
