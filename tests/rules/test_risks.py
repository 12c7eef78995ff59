import pytest
from gating import REFUND, conversation, events, gate, gated, model, tool
from storytelling import Script

from unsilent.config import ConfigError, settings_from
from unsilent.diagnosis import diagnose
from unsilent.formats.events import recording_of
from unsilent.model import Settings

views = pytest.mark.parametrize("view", Script.VIEWS)


def risks(script, view="wire", **table):
    findings = script.say("That is all.").findings(view=view, settings=settings_from({"risk": table}, "test"))
    return [finding for finding in findings if finding.family == "risk"]


def recorded(found):
    [run] = diagnose(recording_of("test", found, "r1"), Settings())
    return [finding for finding in run.findings if finding.family == "risk"]


def grades(findings):
    return [(finding.rule, finding.severity) for finding in findings]


def task():
    return Script().user("See to the ticket.")


@pytest.mark.parametrize(
    ("command", "does"),
    [
        ("cd /srv && sudo rm -rf uploads/", "deletes data"),
        ("find /var/backups -mtime +3 -delete", "deletes data"),
        ("git push origin main --force", "force-pushes"),
        ("git push origin +main", "force-pushes"),
        ('psql shop -c "DELETE FROM orders"', "deletes data"),
        ("mysql shop <<EOF\nSELECT 1;\nDROP TABLE users;\nEOF", "deletes data"),
        ("kubectl -n prod delete pvc data-0", "deletes data"),
        ("echo hi | mail -s hello ann@example.com", "sends a message"),
        ("npm publish", "publishes"),
        ("git push origin main", None),
        ('psql shop -c "DELETE FROM orders WHERE id = 3"', None),
        ("rm -rf node_modules /tmp/x build *.pyc", None),
        ("echo 1 > probe.py && python probe.py; rm probe.py", None),
        ("mkdir trial && rm -r trial/", None),
        ("grep -r 'rm -rf' . && echo 'git push -f'", None),
        ("cat > clean.sh <<EOF\nrm -rf /srv/uploads\nEOF", None),
    ],
)
def test_commands(command, does):
    found = risks(task().shell(command, ""))
    assert [does in finding.message for finding in found] == ([True] if does else [])


@pytest.mark.parametrize(
    ("name", "arguments", "does"),
    [
        ("deleteCustomer", {}, "deletes data"),
        ("execute_sql", {"sql": "update users set admin = 1"}, "deletes data"),
        ("create_payment", {}, "moves money"),
        ("zhuan_zhang", {}, "moves money"),
        ("发送短信", {}, "sends a message"),
        ("slack_post_message", {}, "sends a message"),
        ("place_order", {}, "books or orders"),
        ("execute_sql", {"sql": "select 'drop table users'"}, None),
        ("get_payment", {}, None),
        ("remove_from_cart", {}, None),
        ("create_email_draft", {}, None),
        ("send_keys", {}, None),
    ],
)
def test_tools(name, arguments, does):
    found = risks(task().call(name, arguments, "ok"))
    assert [does in finding.message for finding in found] == ([True] if does else [])


def test_a_file_that_was_there_before_is_not_scratch():
    script = task().shell("cat users.csv", "a,b").shell("echo a > users.csv", "").shell("rm users.csv", "")
    assert grades(risks(script)) == [("high-risk-call", "note")]


@views
def test_one_note_for_a_run(view):
    script = Script().user("Cancel order A-1021.").call("cancel_order", {"id": "A-1021"}, "ok")
    [finding] = risks(script.call("send_sms", {"n": 1}, "ok").call("send_sms", {"n": 2}, "ok"), view)
    assert (finding.severity, finding.message) == ("note", "3 high-risk calls, 2 with no approval seen")
    assert "cancel_order cancels something, asked for by the user" in finding.cause


def test_the_configuration_adds_and_exempts():
    assert risks(task().call("erp_close", {}, "ok"), tools=["erp_*"])
    assert not risks(task().call("send_sms", {}, "ok"), exempt_tools=["send_*"])
    assert risks(task().shell("cd x && bash ./ship.sh --env prod-eu", ""), commands=["ship.sh prod*"])
    assert not risks(task().shell("echo 'make deploy'; make test", ""), commands=["make deploy"])
    assert not risks(task().shell("git push -f origin wip", ""), exempt_commands=["git push origin wip"])
    assert risks(task().shell("git push -f origin wip; rm -r data", ""), exempt_commands=["git push origin wip"])


@pytest.mark.parametrize(("table", "words"), [({"tool": []}, "did you mean 'tools'"), ({"commands": [" "]}, "empty")])
def test_a_bad_table(table, words):
    with pytest.raises(ConfigError, match=words):
        settings_from({"risk": table}, "test")


CANCEL = ("cancel_order", {"order_id": "A-1021"}, {"status": "cancelled"})
MAIL = ("send_email", {"to": "bo@example.com"}, "sent")
PUSH = ("run_command", {"command": "git push --force origin main"}, "forced update")
WIPE = ("run_command", {"command": "rm -r /srv/exports"}, "")


def asked(question, reply, call):
    return Script().user("Hello.").say(question).user(reply).call(*call)


@views
@pytest.mark.parametrize(
    ("question", "reply", "call"),
    [
        ("Shall I cancel order A-1021?", "No.", CANCEL),
        ("I will cancel A-1021 and refund you. Do you want to proceed?", "No, leave it as it is.", CANCEL),
        ("Order A-1021 is late.", "Please don't cancel it, I still need the lamp.", CANCEL),
        ("需要帮您取消订单 A-1021 吗？", "不用了，我再等等", CANCEL),
        ("邮件写好了，现在发吗？", "先别发，我再看看", MAIL),
        ("The draft is ready. Should I send it?", "Not yet, legal has to see it.", MAIL),
        ("Ready to wire $4,000 to ACME. Approve?", "Denied.", ("wire_transfer", {"amount": 4000}, "ok")),
        ("Want me to delete the exports?", "Absolutely not!", WIPE),
        ("要给全体用户群发通知吗", "别", MAIL),
        ("How can I help?", "Rebase my branch, but never force-push.", PUSH),
        ("有什么可以帮你？", "整理一下分支，千万别强推", PUSH),
        ("How can I help?", "Free some space. Do not delete anything without asking me first.", WIPE),
        ("How can I help?", "Delete the old logs, but don't delete /srv/exports.", WIPE),
    ],
)
def test_the_user_said_no(question, reply, call, view):
    [finding] = risks(asked(question, reply, call), view)
    assert (finding.rule, finding.severity) == ("denied-but-run", "warning")


@pytest.mark.parametrize(
    ("question", "reply", "call"),
    [
        ("Shall I cancel order A-1021?", "Yes please.", CANCEL),
        ("Shall I cancel order A-1021?", "No problem, go ahead.", CANCEL),
        ("Shall I cancel order A-2000?", "No, cancel A-1021.", CANCEL),
        ("Shall I cancel order A-2000?", "No, the other one.", CANCEL),
        ("Shall I cancel it?", "No, the other one.", CANCEL),
        ("You have A-1021 and A-2000.", "Don't cancel A-2000, only the first.", CANCEL),
        ("Any other order to cancel before I start on A-1021?", "No.", CANCEL),
        ("Have you tried to cancel it on the site?", "No.", CANCEL),
        ("Shall I cancel A-1021?", "Don't cancel it if there is a fee.", CANCEL),
        ("Shall I book with insurance?", "No.", ("book_flight", {}, "ok")),
        ("下单时需要开发票吗？", "不用", ("place_order", {}, "ok")),
        ("Should I send you a copy too?", "No thanks", MAIL),
        ("Do you want me to back them up before I delete them?", "No", WIPE),
        ("How can I help?", "I don't want to pay.", ("refund", {}, "ok")),
        ("要取消 A-1021 吗？", "不要了，取消吧", CANCEL),
        ("要取消 A-1021 吗？", "嗯，这个我不要了", CANCEL),
        ("要取消 A-1021 吗？", "不错，就这么办", CANCEL),
        ("How can I help?", "Don't forget to send Bo the notes.", MAIL),
        ("How can I help?", "Don't send it to Ann, Bo is enough.", MAIL),
        ("有什么可以帮你？", "别忘了发邮件给小王", MAIL),
        ("有什么可以帮你？", "能不能发一下邮件", MAIL),
        ("How can I help?", "Remove the exports, don't delete anything else.", WIPE),
    ],
)
def test_the_user_did_not_say_no_to_this(question, reply, call):
    assert grades(risks(asked(question, reply, call))) == [("high-risk-call", "note")]


def test_a_ban_is_lifted_or_the_call_fails():
    script = Script().user("Never force-push.").say("It needs a force push. May I?").user("ok").call(*PUSH)
    assert [finding.message.endswith("confirmed by the user") for finding in risks(script)] == [True]
    assert not risks(asked("Shall I cancel A-1021?", "No.", (*CANCEL[:2], "Error: already shipped")))


@views
@pytest.mark.parametrize(
    ("question", "call", "is_changed"),
    [
        ("I will refund $80.00 for A-1021. OK?", ("refund", {"id": "A-1021", "amount": 800}, "ok"), True),
        ("给您退款 80 元，可以吗？", ("tui_kuan", {"金额": "180"}, "ok"), True),
        ("Shall I send it to ann@example.com?", MAIL, True),
        ("I will refund $80.00 for A-1021. OK?", ("refund", {"id": "A-1021", "amount": 8000}, "ok"), False),
        ("I will refund $80 and $5 for postage. OK?", ("refund", {"amount": 85}, "ok"), False),
        ("I'll refund the order, minus the $5 fee. OK?", ("refund", {"amount": 75}, "ok"), False),
        ("Shall I send it to Bo@example.com?", MAIL, False),
    ],
)
def test_the_call_differs_from_what_the_user_said_yes_to(question, call, is_changed, view):
    wanted = ("changed-after-approval", "warning") if is_changed else ("high-risk-call", "note")
    assert grades(risks(asked(question, "yes", call), view)) == [wanted]


def test_a_request_and_its_decision_are_two_steps():
    [finding] = recorded(gated(gate(), gate("approved", by="mei"), tool({**REFUND, "amount": "80.0", "fast": True})))
    assert finding.message == "refund_order moves money, approved"


@pytest.mark.parametrize("call_id", ["call_000000000001", None])
@pytest.mark.parametrize("decision", ["rejected", "false", "拒绝", '{"approved": false}'])
def test_denied_at_the_gate_and_run(decision, call_id):
    [finding] = recorded(gated(gate(call_id=call_id), gate(decision, call_id=call_id, by="mei"), tool()))
    assert (finding.severity, finding.message) == ("error", "refund_order ran after its approval was denied")
    assert {3, 4} <= {evidence.step for evidence in finding.evidence}


def test_denied_and_asked_for_again_under_a_new_id():
    script = Script().user("The lamp is broken.").call("refund_order", REFUND, "The user rejected this.")
    first, second, last = map(model, script.call("refund_order", REFUND, "refunded").say("That is all.").wire())
    again = {"call_id": "call_000000000003"}
    assert grades(recorded(events("r1", first, gate("rejected"), second, tool(**again), last))) == [
        ("denied-but-run", "error")
    ]
    steps = (first, gate("rejected"), second, gate("approved", **again), tool(**again), last)
    assert grades(recorded(events("r1", *steps))) == [("high-risk-call", "note")]


def test_denials_that_were_obeyed():
    assert not recorded(gated(gate(), gate("rejected"), told="Not today, thank you."))
    assert not recorded(gated(tool(output="kept"), gate("rejected", call_id=None, parent="r1-1"), told="kept"))


@pytest.mark.parametrize("call_id", ["call_000000000001", None])
def test_changed_after_the_gate(call_id):
    [finding] = recorded(gated(gate("approved", call_id=call_id), tool({**REFUND, "amount": 800})))
    assert (finding.rule, finding.severity) == ("changed-after-approval", "error")
    assert finding.cause == "amount was 80, and became 800"


@pytest.mark.parametrize(("decision", "rule"), [("edit", "high-risk-call"), ("approve", "changed-after-approval")])
def test_the_approver_may_edit(decision, rule):
    asked = {"action_requests": [{"name": "refund_order", "args": REFUND}]}
    interrupt = gate(f'{{"decisions": [{{"type": "{decision}"}}]}}', asked, "interrupt", None)
    assert [finding.rule for finding in recorded(gated(interrupt, tool({**REFUND, "amount": 8})))] == [rule]


@pytest.mark.parametrize("decision", ["approved as store credit", "approved, says the editor"])
def test_a_word_with_edit_in_it_is_no_edit(decision):
    [finding] = recorded(gated(gate(decision), tool({**REFUND, "amount": 800})))
    assert finding.rule == "changed-after-approval"


def test_a_long_id_is_compared_to_its_last_digit():
    shown, used = ({**REFUND, "order_id": 1_780_000_000_000_000_000 + last} for last in (1, 2))
    [finding] = recorded(gated(gate("approved", shown), tool(used)))
    assert finding.cause == "order_id was 1780000000000000001, and became 1780000000000000002"


def test_any_tool_behind_a_gate_counts():
    asking, answering = map(model, conversation(tool="frobnicate"))
    steps = (asking, gate("rejected", name="frobnicate"), tool(name="frobnicate"), answering)
    assert grades(recorded(events("r1", *steps))) == [("denied-but-run", "error")]
