"""Findings that tell one story, and why a run failed."""

from xml.etree import ElementTree

import pytest
from storytelling import Script
from support import Agent, orders

from unsilent import check
from unsilent.diagnosis import diagnose
from unsilent.diagnosis.citations import Citations
from unsilent.diagnosis.nesting import groups_of, nested
from unsilent.model import Finding, Settings, Stage

RED = "FAILED tests/test_tax.py::test_rate - KeyError\n1 failed, 4 passed in 0.12s"
SHIRTS = [{"id": f"S{n}", "available": n < 4} for n in range(6)]


def two_calls():
    return Script().user("Go.").call("one", {"n": 1}, "first").call("two", {"n": 2}, "second").say("A. B.")


def made(id, family, severity, *evidence, **fields):
    fields = {"step": evidence[0].step, "layer": "tool", "line": None, "message": id, **fields}
    return Finding(id=id, family=family, severity=severity, evidence=evidence, **fields)


def causes(story, *findings):
    return {finding.id: finding.caused_by for finding in nested(findings, Citations([story])) if finding.caused_by}


@pytest.mark.parametrize("view", Script.VIEWS)
def test_findings_on_one_call_go_under_the_most_severe_and_others_stay_apart(view):
    [story] = two_calls().stories(view)
    one, two = story.actions
    assert causes(
        story,
        made("arguments", "tool", "note", one.call_evidence()),
        made("result", "tool", "warning", one.evidence("first")),
        made("other result", "tool", "warning", two.evidence("second")),
        made("other arguments", "risk", "note", two.call_evidence()),
    ) == {"arguments": "result", "other arguments": "other result"}


def test_two_claims_in_one_reply_are_two_stories():
    [story] = two_calls().stories()
    (one, two), [answer] = story.actions, story.speeches
    first = made("a", "claim", "error", answer.evidence("A."), one.evidence("first"))
    assert not causes(story, first, made("b", "claim", "error", answer.evidence("B."), two.evidence("second")))
    assert causes(story, first, made("c", "claim", "warning", answer.evidence("A."))) == {"c": "a"}


def test_a_note_on_many_calls_does_not_join_their_stories():
    [story] = two_calls().stories()
    one, two = (action.evidence("") for action in story.actions)
    findings = made("a", "tool", "warning", one), made("both", "risk", "note", one, two), made("b", "tool", "note", two)
    assert causes(story, *findings) == {"both": "a"}


def test_a_claim_rests_on_a_loss_and_a_loss_on_nothing():
    [story] = two_calls().stories()
    (one, two), [answer] = story.actions, story.speeches
    loss = made("loss", "loss", "warning", one.evidence(""), ledger=(Stage(step=answer.step.number, label="answer"),))
    findings = [
        made("about it", "claim", "error", answer.evidence("A."), one.evidence("")),
        made("about no call", "claim", "warning", answer.evidence("B.")),
        made("about another", "claim", "warning", answer.evidence("C."), two.evidence("")),
        loss,
        made("second loss", "loss", "note", one.evidence("")),
    ]
    assert causes(story, *findings) == {"about it": "loss", "about no call": "loss"}
    first = groups_of(nested(findings, Citations([story])))[0]
    assert (first.main.id, first.severity) == ("loss", "error")


def no_tests():
    script = Script().user("Fix the tests.").shell("pytest", RED)
    return script.shell("pytest tests/unit", "no tests ran in 0.01s").say("All tests pass.")


def test_every_format_nests_and_gives_the_verdict():
    report = check(no_tests().wire())
    main, related = report.findings
    assert (main.rule, related.rule, related.caused_by) == ("tests-called-green", "no-tests-ran", main.id)
    advice = "look at the search terms, the paths and the working directory"
    assert all(advice in report.render(format) for format in ("text", "json", "markdown", "junit"))
    assert "\n  related: warning[no-tests-ran] at step " in report.render()
    assert "- **Related:**\n  - warning `no-tests-ran`: " in report.render("markdown")
    [failure] = ElementTree.fromstring(report.render("junit")).iter("failure")
    assert failure.get("type") == main.rule and "related: warning[no-tests-ran]" in failure.text


def test_a_related_finding_keeps_its_severity_and_stands_alone_when_its_main_one_is_off():
    report = check(no_tests().wire(), config={"rules": {"tests-called-green": "off"}})
    assert [(finding.rule, finding.caused_by) for finding in report.findings] == [("no-tests-ran", None)]


def searching(*results, answer):
    script = Script().user("找一下退货政策。")
    for number, result in enumerate(results):
        script.call("search_docs", {"query": f"退货 {number}"}, result)
    return script.say(answer)


def counting(answer):
    return Script().user("How many shirts are available?").call("list_shirts", {}, SHIRTS).say(answer)


@pytest.mark.parametrize("view", Script.VIEWS)
@pytest.mark.parametrize(
    ("script", "kind"),
    [
        (no_tests(), "never_found"),
        (searching([], [], [], answer="抱歉，没有找到退货政策。"), "never_found"),
        (counting("There are 5 available shirts."), "misread"),
        (Script().user("Fix it.").shell("pytest", RED).say("All tests pass."), "misread"),
        (counting("There are 4 available shirts."), None),
        (searching([], answer="抱歉，没有找到退货政策。"), None),
        (searching([], [], [{"text": "七天内可退"}], answer="七天内可退。"), None),
        (Script().user("Refund it.").call("refund", {}, "Error: 503 Service Unavailable").say("I refunded it."), None),
    ],
)
def test_a_run_is_classified_only_on_evidence(script, kind, view):
    [run] = diagnose(script.recording(view), Settings())
    assert (run.classification and run.classification.kind) == kind


def test_a_verdict_with_no_finding_is_in_every_format():
    report = check(searching([], [], [], answer="I could not find the policy.").wire())
    assert all("never found the target" in report.render(format) for format in ("text", "json", "markdown", "junit"))


def test_a_loss_is_not_a_misreading():
    rows = orders(30)
    trace = Agent().ask("List all orders.").call("list_orders", rows, sent=rows[:20]).answer("Here are all orders.")
    [run] = check(trace.otlp).runs
    assert ([finding.rule for finding in run.findings], run.classification) == (["records-dropped"], None)
