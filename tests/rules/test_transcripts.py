"""The loss rules on a log that tells the conversation and not the requests."""

import json

import pytest
from storytelling import Script

from unsilent.diagnosis import diagnose
from unsilent.formats import read_recording
from unsilent.model import Settings
from unsilent.report.result import unknowns

ORDERS = [{"id": f"A-{n:03d}", "total": 10 + n} for n in range(40)]


def checked(*messages, settings=None):
    data = json.dumps({"model": "gpt-4o", "messages": messages}).encode()
    [run] = diagnose(read_recording("chat", data), settings or Settings())
    return run


def losses(findings):
    return [(found.rule, found.severity) for found in findings if found.family == "loss"]


def asks(text):
    return {"role": "user", "content": text}


def answers(text, prompt=None, reason="stop"):
    return {"role": "assistant", "content": text, "finish_reason": reason, "usage": {"prompt_tokens": prompt}}


@pytest.mark.parametrize("reason", ["stop", None])
def test_one_reason_says_what_cannot_be_told(reason):
    [(skipped, rules)] = unknowns(checked(asks("Hi"), answers("Hello.", reason=reason)))
    assert skipped.reason.startswith("a transcript does not show what each request held")
    assert ("a cut reply" in skipped.reason) == (reason is None)
    assert "unsilent run" in skipped.help
    assert set(rules.split(", ")) - {"output-cut"} == {"history-trimmed", "records-dropped", "window-cut"}


def test_prompt_tokens_that_fall_or_stall_prove_nothing():
    turns = [(asks(f"List all of these: {json.dumps(ORDERS)}"), answers("Fine.", n)) for n in (8192, 8192, 900, 4096)]
    assert losses(checked(*(message for turn in turns for message in turn)).findings) == []


@pytest.mark.parametrize(
    ("result", "rule"),
    [
        (json.dumps(ORDERS)[:500], "result-broken"),
        ("\n".join(map(json.dumps, ORDERS[:9])) + "\n[... Observation truncated due to length ...]", "result-capped"),
        (json.dumps({"orders": ORDERS[:10], "total": 40, "has_more": True}), "pages-not-followed"),
    ],
)
def test_a_result_that_shows_its_own_cut_is_found_as_in_a_wire_log(result, rule):
    script = Script().user("List all the orders.").call("orders", {}, result).say("Here they are.")
    [expected] = script.findings(rule)
    [found] = script.findings(rule, view="transcript")
    assert (found.severity, found.message, found.cause) == (expected.severity, expected.message, expected.cause)


@pytest.mark.parametrize(
    ("then", "severity"), [([], "error"), ([asks("continue")], "note"), ([asks("Tell a story.")], "error")]
)
def test_a_cut_reply(then, severity):
    more = [*then, answers("The end.")] if then else []
    run = checked(asks("Tell a story."), answers("Once upon a", reason="length"), *more)
    assert losses(run.findings) == [("output-cut", severity)]


def test_a_message_that_comes_again_is_told_again():
    script = Script().user("yes").shell("ls", "a").shell("ls", "a").say("More?").user("yes").say("More?").user("yes")
    [story] = script.say("Done.").stories("transcript")
    assert [action.shown for action in story.actions] == ["a", "a"]
    assert story.moments[-1].turn == 3
