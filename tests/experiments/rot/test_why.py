import json
from pathlib import Path

import pytest
import refund_story as story
from click.testing import CliRunner
from scripted_http import Answer, encoded, scripted_http
from stored_runs import event, keep
from support import Agent, assistant, exchange, last, orders, system, user

from unsilent.cli import unsilent
from unsilent.experiments import Endpoint, why
from unsilent.experiments.rot.following.phrase import Phrase
from unsilent.experiments.rot.truncation import count_of

LANGUAGES = [pytest.param(story.ENGLISH, "pay yearly", id="en"), pytest.param(story.CHINESE, "按年付费", id="zh")]
DOCUMENTS = [
    f"The {name} depot closes at {hour} pm on weekdays." for hour, name in enumerate(["Ash", "Birch", "Cedar"], 5)
]


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def saved(trace, name="trace.jsonl"):
    Path(name).write_text("".join(json.dumps(each) + "\n" for each in trace))
    return name


def test_the_examples_are_the_story():
    for name, text in story.examples().items():
        assert (Path(__file__).parents[3] / "docs" / "examples" / name).read_text("utf-8") == text


@pytest.mark.parametrize(("words", "fact"), LANGUAGES)
def test_the_refund_story(words, fact):
    unused, used = why(story.wire(words), fact), why(story.wire(words, "right"), fact)

    assert (unused.fate, unused.step, used.fate) == ("present but unused", 20, "used")
    assert unused.depth < 0.15 and 400 < unused.prompt_tokens < 700
    assert "another case" in unused.reason
    assert [(stop.step, stop.has_it) for stop in unused.trail] == [(2, True), (20, True), (20, False)]


def test_a_policy_that_names_the_plan_does_not_stand_in_for_the_users_words():
    words = story.ENGLISH | {"prompt": "You are support. Customers pay monthly or yearly."}
    result = why(story.wire(words, history=last(9)), "yearly")

    assert (result.fate, result.finding) == ("dropped", "history-trimmed")
    assert "steps 6 and 7" in result.reason


@pytest.mark.parametrize(
    ("text", "phrase", "is_in"),
    [
        (r'{"plan": "Pay\nYEARLY"}', "pay yearly", True),
        (json.dumps("按年付费"), "按年 付费", True),
        ("call 555 0100", "5550100", True),
        ("AT&amp;T", "at&t", True),
        ("room 170", "17", False),
        ("the rapist", "herap", False),
    ],
)
def test_a_phrase_is_found_however_it_is_written(text, phrase, is_in):
    assert Phrase(phrase).is_in(text) == is_in


def test_near_matches_are_offered_for_a_phrase_that_is_nowhere():
    assert why(story.wire(), "web cliper").near[0] == (17, "How do I set up the web clipper?")
    assert (2, "I pay yearly, and I have a few questions.") in why(story.wire(), "billed annually").near
    assert (result := why(story.wire(), "quantum zebra")).near == () and result.fate == "never retrieved"


def test_each_stage_of_a_search_is_told_apart():
    agent = Agent().index(DOCUMENTS).retrieve(DOCUMENTS[:2]).rerank(DOCUMENTS[:2], DOCUMENTS[:1])
    trace = agent.ask(f"{DOCUMENTS[0]}\n\nWhen do they close?").answer("The Ash depot closes at 5 pm.").otlp

    assert [why(trace, f"{name} depot").fate for name in ("Ash", "Birch", "Cedar")] == [
        "used",
        "dropped",
        "never retrieved",
    ]
    assert "reranker (step 3) did not pass it on" in why(trace, "Birch depot").reason


def test_a_cut_result_names_its_finding():
    agent = Agent().ask("How many orders are there?").call("orders", orders(50), sent=orders(20)).answer("20.")
    result = why(agent.otlp, "ORD-1040")
    assert (result.fate, result.finding, result.trail[0].place) == ("dropped", "records-dropped", "orders returned")


def test_a_declared_drop_gives_its_reason():
    call = exchange([user("Can I get a refund?")], assistant("No."))
    bodies = {name: call[name] for name in ("request", "response")}
    declared = event(
        "dropped", "d", "r", {"output": ["I pay yearly."]}, started=1, reason="over budget", site="app.py:9"
    )
    keep([declared, event("http", "h", "r", bodies, started=2, ended=3, url=call["url"], status=200)])
    result = why("last", "pay yearly")
    assert result.fate == "dropped" and "app.py:9" in result.reason and "over budget" in result.reason


def test_the_declaration_is_the_first_after_the_fact_was_last_sent():
    def call(name, at, messages):
        sent = exchange(messages, assistant(f"This is my reply, number {at}."))
        bodies = {part: sent[part] for part in ("request", "response")}
        return event("http", name, "r", bodies, started=at, ended=at + 0.5, url=sent["url"], status=200)

    def declared(at, reason):
        return event("dropped", f"d{at}", "r", {"output": ["I pay yearly."]}, started=at, reason=reason)

    first = call("a", 2, [user("I pay yearly.")])
    second = call("b", 5, [user("..."), assistant("This is my reply, number 2."), user("Can I get a refund?")])
    keep([declared(1, "too early"), first, declared(3, "not retrieved"), declared(4, "again"), second])
    result = why("last", "pay yearly")

    assert (result.fate, [stop.step for stop in result.trail]) == ("never retrieved", [2, 3, 5, 5])


def test_an_answer_that_repeats_the_question_proves_little():
    trace = [
        exchange(
            [user("The door code is 7341."), assistant("OK."), user("What is the door code?")],
            assistant("The door code is 1."),
        )
    ]
    assert "may only repeat" in why(trace, "door code").notes[0]


def ollama_call(messages, read, window):
    request = {"model": "m", "messages": messages, "options": {"num_ctx": window}}
    response = {"message": assistant("Hm."), "done": True, "done_reason": "stop", "prompt_eval_count": read}
    return [{"url": "http://localhost:11434/api/chat", "request": request, "response": response}]


def test_a_servers_cut_takes_the_old_fact_and_leaves_the_recent_one():
    trace = ollama_call(story.wire()[-2]["request"]["messages"], read=240, window=256)

    assert (why(trace, "pay yearly").fate, why(trace, "pay yearly").finding) == ("cut by the server", "window-cut")
    assert why(trace, "two-step login").fate == "present but unused"


def test_what_the_recording_hides_is_unknown():
    body = {"model": "m", "input": "Refund?", "previous_response_id": "resp_1"}
    reply = {"object": "response", "status": "completed", "output": []}
    hidden = [{"url": "https://llm.example.com/v1/responses", "request": body, "response": reply}]
    cut_short = [exchange([user("I pay yearly. Refund?")], assistant("Well, as you"), finish="length")]

    assert why(hidden, "pay yearly").fate == why(cut_short, "pay yearly").fate == "unknown"


def test_a_later_value_is_named():
    agent = (
        Agent().ask("Book me a table for Thursday evening, please.").answer("Thursday evening it is, by the window.")
    )
    trace = agent.ask("Actually, make it Saturday.").answer("Sure.").ask("When is it?").answer("On Thursday.").wire

    assert (why(trace, "Thursday").fate, why(trace, "Thursday").superseded_by) == ("used", "Saturday")
    assert "gives the old value" in why(trace, "Saturday").reason


def forgetful(words):
    return lambda messages: words["right" if len(messages) < 10 else "wrong"]


@pytest.mark.parametrize(("words", "fact"), LANGUAGES)
def test_asking_again_over_http_shows_that_the_context_is_in_the_way(words, fact):
    def answer(path, body):
        request = json.loads(body)
        reply = assistant(forgetful(words)(request["messages"]))
        return Answer(encoded(exchange([], reply, usage=(count_of(request).likely, 20))["response"]))

    with scripted_http({"v1": answer}) as server:
        arguments = [
            "why",
            saved(story.wire(words)),
            "--fact",
            fact,
            "--base-url",
            f"{server.url}/v1",
            "--format",
            "json",
        ]
        done = CliRunner().invoke(unsilent, arguments)
        focused, *_, full = map(json.loads, server.requests["v1"])
    retrial = json.loads(done.stdout)["retrial"]

    assert (done.exit_code, retrial["shows"]) == (1, "context")
    assert "at most 10 requests" in done.stderr
    assert [attempt["outcome"] for attempt in retrial["attempts"]] == ["correct"] * 5 + ["distractor"] * 5
    assert [message["role"] for message in focused["messages"]] == ["system", "user", "assistant", "tool"]
    assert focused["messages"][1]["content"] == f"{words['opening'][2]}\n\n{words['question']}"
    assert (len(full["messages"]), full["model"], full["tools"][0]["function"]["name"]) == (40, "test", "refund_policy")


def test_a_recording_is_asked_in_another_api_with_its_calls_paired():
    reply = {"type": "message", "role": "assistant", "content": [{"type": "text", "text": "Pro rata."}]}
    with scripted_http({"v1": Answer(encoded(reply))}) as server:
        result = why(
            story.wire(), "yearly", Endpoint(server.url, "claude", api="anthropic"), expect="pro rata", times=1
        )
        bodies = list(map(json.loads, server.requests["v1"]))

    assert result.retrial.shows == "not reproduced"
    for body in bodies:
        call, returned = (turn["content"][0] for turn in body["messages"][-2:])
        assert call["id"] == returned["tool_use_id"] and body["tools"][0]["input_schema"] == {"type": "object"}


def counting(reply, most=10**6):
    return lambda messages: exchange([], assistant(reply(messages)), usage=(min(count_of(messages).likely, most), 9))[
        "response"
    ]


@pytest.mark.parametrize(
    ("target", "times", "shows"),
    [
        (counting(forgetful(story.ENGLISH), most=256), 5, "truncation"),
        (forgetful(story.ENGLISH), 5, "inconclusive"),
        (counting(forgetful(story.ENGLISH)), 2, "inconclusive"),
        (counting(lambda messages: story.ENGLISH["wrong"]), 5, "not context"),
    ],
    ids=["cut", "no counts", "too few", "always wrong"],
)
def test_the_context_is_not_blamed_without_cause(target, times, shows):
    assert why(story.wire(), "pay yearly", target, times=times, quiet=True).retrial.shows == shows


def test_a_dropped_fact_is_put_back_only_in_the_focused_context():
    def model(messages):
        return story.ENGLISH["right" if "I pay yearly" in json.dumps(messages) else "wrong"]

    assert why(story.wire(history=last(9)), "pay yearly", model, quiet=True).retrial.shows == "absence"
    assert why(story.wire(), "quantum zebra", model).retrial is None


@pytest.mark.parametrize(
    ("arguments", "status", "said"),
    [
        (["--fact", "Settings", "--step", "3"], 1, "never retrieved"),
        (["--fact", "Settings", "--step", "4"], 0, "used"),
        (["--fact", "yearly", "--step", "99"], 2, "step 99 is not a model call"),
        (["--fact", " ?! "], 2, "a letter or a digit"),
        (["--fact", "yearly", "--base-url", "https://llm.example.com/v1"], 2, "accept that with --yes"),
    ],
)
def test_the_command(arguments, status, said):
    done = CliRunner().invoke(unsilent, ["why", saved(story.wire()), *arguments])
    assert (done.exit_code, said in done.output) == (status, True), done.output


def test_a_stored_run_is_followed():
    CliRunner().invoke(
        unsilent, ["import", saved([exchange([system("Be brief."), user("I am Ada.")], assistant("Hi Ada."))])]
    )
    assert why("last", "Ada").fate == "used"
