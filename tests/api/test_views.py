import base64
import json
import random

import msgspec
import pytest
from api.asking import views_of
from secrets_made_up import email, key
from support import TRACES, Agent, last, orders

import unsilent
from unsilent.report.views import ViewError, offline, whole_run
from unsilent.report.views.readable import readable

ROWS = orders(50)
PICTURE = base64.b64encode(b"\x89PNG\r\n\x1a\n" + random.Random(1).randbytes(3000)).decode()


def lossy(sent, rows=ROWS):
    return Agent().ask("How many orders are there in all?").call("list_orders", rows, sent=sent).answer().otlp


def first_loss(views, **page):
    return views.loss(next(p.id for p in views.run().problems if p.finding.loss), **page)


def as_text(reply):
    return msgspec.json.encode(reply).decode()


def test_a_run_opens_on_what_check_finds():
    run = views_of(trace := lossy(ROWS[:20])).run()
    [finding] = unsilent.check(trace).findings
    assert (run.severity, run.headline) == ("error", "the model saw 20 of the 50 records from list_orders")
    assert [(problem.id, problem.step) for problem in run.problems] == [(finding.id, finding.step)]
    assert [(one.point, one.stage.records, one.stage.lost_here) for one in run.flows[0].stages] == [
        ("source", 50, False),
        ("request", 20, True),
        ("request", None, False),
        ("read", None, False),
        ("answer", None, False),
    ]


def test_records_that_all_arrived_are_a_flow_too():
    run = views_of(lossy(None)).run()
    assert (run.severity, run.problems) == (None, [])
    assert [(flow.finding, flow.before, flow.after) for flow in run.flows] == [(None, 50, 50)]


def test_what_is_not_recorded_is_not_drawn_as_arrived():
    run = views_of(Agent().ask("How many?").call("list_orders", ROWS, sent=ROWS[:20]).answer().wire).run()
    assert run.flows == []
    assert "what the tools returned is not recorded" in run.unchecked[0].reason
    assert "could not be checked" in run.headline


def test_missing_records_come_in_pages():
    views = views_of(lossy(ROWS[:20]))
    first, rest = first_loss(views, limit=25).records, first_loss(views, offset=25).records
    assert (first.total, first.next, rest.next) == (30, 25, None)
    assert [json.loads(record.text) for record in first.items + rest.items] == ROWS[20:]
    assert [(one.fate, one.records) for one in first_loss(views).stretches] == [("whole", 20), ("missing", 30)]


def test_the_cut_is_at_the_character():
    whole = json.dumps(ROWS)
    cut = first_loss(views_of(lossy(whole[:2000]))).cut
    assert (cut.source.at, cut.request.at, cut.request.after) == (2000, 2000, "")
    assert cut.source.before == cut.request.before == "..." + whole[1600:2000]
    assert cut.source.after == whole[2000:2600] + "..."


def test_the_cut_is_found_though_the_records_were_reformatted():
    table = "".join(" | ".join(map(str, row.values())) + "\n" for row in ROWS[:20]) + "That is all."
    cut = first_loss(views_of(lossy(table))).cut
    assert cut.source.after.startswith(json.dumps(ROWS[20]))
    assert (cut.request.before.endswith(ROWS[19]["tracking"]), cut.request.after) == (True, "\nThat is all.")


@pytest.mark.parametrize(
    "trace",
    [
        "frameworks/langchain-trim-messages-lossy/otlp.json.gz",
        "frameworks/langchain-max-tokens-json-lossy/otlp.json.gz",
        "frameworks/llamaindex-top-k-lossy/otlp.json.gz",
        "servers/ollama-native-long-zh-stream-lossy/wire.jsonl.gz",
    ],
)
def test_each_kind_of_loss_has_its_records_and_its_cut(trace):
    loss = first_loss(views_of(TRACES / trace))
    assert loss.records.total == loss.finding.loss.before - loss.finding.loss.after
    assert all(record.text for record in loss.records.items)
    assert loss.cut.source.after != loss.cut.request.after


def test_pages_that_were_never_fetched_cannot_be_named():
    loss = first_loss(views_of(TRACES / "frameworks/pydantic-ai-pagination-lossy/otlp.json.gz"))
    assert (loss.records.items, loss.cut) == ([], None)
    assert "never fetched" in loss.why_unnamed


@pytest.mark.parametrize(
    ("recorded", "shown"),
    [
        (r'{"名": "\u8ba2\u5355 \ud83d\ude00"}', '{"名": "订单 😀"}'),
        (r"\\u8ba2\\u5355", "订单"),
        (r"\u8ba2\u53...", "订..."),
        (r"A-\u200b1 \ud800 C:\users", r"A-\u200b1 \ud800 C:\users"),
        ("a\ud800 \u202eb\n\x1b[31mred", "a<U+D800> <U+202E>b\nred"),
        (f'"data:image/png;base64,{PICTURE}"', '"[image/png in base64, 4,034 characters]"'),
        (f"x {PICTURE} y", "x [image/png in base64, 4,012 characters] y"),
        (f"{PICTURE[40:120]}...", "[base64]..."),
        ("/usr/lib/python3/site-packages" * 9, "/usr/lib/python3/site-packages" * 9),
        ("0123456789abcdef" * 20, "0123456789abcdef" * 20),
    ],
    ids=range(10),
)
def test_readable(recorded, shown):
    assert readable(recorded) == shown


def test_any_text_can_be_sent():
    chance = random.Random(7)
    pieces = ["\\", "u", "\\u", "d83d", "de00", "4e2d", "...", "\ud800", "data:", ";base64,", "Ab9" * 25, "\n", "\x1b["]
    for _ in range(2000):
        readable("".join(chance.choices(pieces, k=8))).encode()


def test_no_view_has_an_escape_a_picture_or_a_key():
    rows = [
        {"id": f"D-{n}", "标题": f"第{n}号订单的说明", "key": key(n), "picture": PICTURE[n:]} for n in range(10, 22)
    ]
    views = views_of(lossy(json.dumps(rows[:4]), json.dumps(rows)))
    everything = as_text([whole_run(views.review, mask=False), views.raw("3"), views.step("3")])
    assert "第21号订单的说明" in everything
    assert "\\u8ba2" not in everything
    assert PICTURE[30:100] not in everything
    assert not any(row["key"] in everything for row in rows)


def long_run(calls=40):
    agent = Agent().ask("How many orders are there in all?")
    for shop in range(calls):
        rows = orders(30, 5000) if shop == 30 else orders(2, 2 * shop + 1)
        agent.call("list_orders", rows, sent=rows[:10], shop=shop)
    return agent.answer()


def test_the_timeline_is_paged_and_finds_a_finding():
    views = views_of(long_run().otlp)
    problem, page = views.run().problems[0], views.timeline(limit=20).rows
    assert (len(page.items), page.total, page.next) == (20, 42, 20)
    for show in ("tools", "all", "trouble"):
        there = views.timeline(show, around=problem.step, limit=20)
        row = there.rows.items[there.found - there.rows.offset]
        assert problem.id in [finding.id for finding in row.findings]
        assert problem.id in [finding.id for finding in views.step(row.label).findings]
    assert [row.step for row in views.timeline("all").rows.items] == list(range(1, 82))


def test_a_call_with_no_step_of_its_own_and_its_retry():
    agent = Agent().ask("Go.").call("fetch", "Error: timed out", page=1).call("fetch", "fine", page=1).answer("Done.")
    views = views_of(agent.wire)
    assert [(row.label, row.kind, row.status, row.is_retry) for row in views.timeline().rows.items] == [
        ("1", "user", "", False),
        ("1.1", "call", "failed", False),
        ("2.1", "call", "ok", True),
        ("3", "answer", "", False),
    ]
    assert [(one.title, one.text.text) for one in views.step("2.1").sections.items] == [
        ("arguments", "page: 1"),
        ("result, as step 3 sent it", "fine"),
    ]


def test_a_long_text_is_read_to_its_end():
    words = " ".join(f"word{n}" for n in range(12_000))
    views = views_of(Agent().ask(words).answer().wire)
    parts = [views.step("1").messages.items[0].text]
    while parts[-1].next:
        parts.append(views.text(parts[-1].next))
    assert ("".join(part.text for part in parts), len(parts), parts[0].left) == (words, 4, len(words) - 4000)


def test_what_changed_since_the_previous_request():
    def cleared(messages):
        return [m | {"content": "[cleared]"} if m["role"] == "tool" and m is not messages[-1] else m for m in messages]

    def third(history):
        agent = Agent(history=history).ask("Go.").call("a", "first result").call("b", "second result")
        agent.params["temperature"] = 0
        return views_of(agent.answer().wire).step("3").change

    grown, edited, trimmed = third(list), third(cleared), third(last(4))
    assert (grown.previous, grown.added, grown.summary) == (2, [3, 4], "2 messages added and 3 messages kept")
    assert [(change.path, change.a, change.b) for change in grown.settings] == [("temperature", None, "0")]
    assert [(e.was_at, e.now_at, e.changes[0].b) for e in edited.edits] == [(2, 2, "[cleared]")]
    assert [(e.role, e.now_at, e.excerpt) for e in trimmed.edits] == [("user", None, "Go.")]


def test_a_claim_stands_beside_the_result_that_it_contradicts():
    agent = Agent().ask("Fix it.").call("bash", "no tests ran in 0.01s", command="pytest").answer("All tests pass.")
    reading = views_of(agent.otlp).reading()
    assert [(claim.verdict, claim.call) for claim in reading.claims] == [("contradicted", "2")]
    assert [(one.call.result, one.said) for one in reading.paraphrases] == [
        ("no tests ran in 0.01s", "All tests pass.")
    ]
    assert [finding.rule for finding in reading.findings["answer"]] == ["tests-called-green"]


def test_a_failure_has_its_chain_from_the_root():
    agent = Agent().ask("Where is order A-\u200b1042?")
    agent.call("get_order", "Error: no such order: A-\u200b1042", id="A-\u200b1042").answer("I could not find it.")
    [problem] = views_of(agent.otlp).run().problems
    assert (problem.finding.rule, problem.layer, problem.can_learn) == ("hidden-characters", "input", True)
    assert problem.signature == problem.chain.signature
    assert (problem.chain.links[0].layer, "get_order" in [link.tool for link in problem.chain.links]) == ("input", True)


def test_a_flow_counts_in_the_words_of_its_title():
    flow = views_of(TRACES / "more-frameworks/openai-loop-middle-out-lossy/otlp.json.gz").run().flows[0]
    assert (flow.noun, "49 lines" in flow.title) == ("line", True)


def test_tokens_against_the_window():
    [thread] = views_of(TRACES / "servers/ollama-native-long-zh-stream-lossy/wire.jsonl.gz").tokens().threads
    assert thread.calls[-1].read < thread.calls[-1].tokens
    assert thread.figure.limit == thread.calls[-1].window


def test_two_runs_part_at_the_result():
    found = views_of(lossy(None)).compare(views_of(lossy(ROWS[:20])))
    assert found.first_difference.aspect == "result"
    assert (found.a.only_here, [finding.rule for finding in found.b.only_here]) == ([], ["records-dropped"])


def test_a_whole_run_holds_each_message_once_and_is_masked():
    views = views_of(long_run(5).ask(f"Write to {email()}").answer("Sent.").otlp)
    whole = whole_run(views.review)
    assert (len(whole.messages), whole.requests["12"], whole.run.source) == (13, [(0, 13)], "trace.json")
    assert set(whole.steps) == {row.label for row in whole.timelines["all"].rows.items}
    assert email() not in as_text(whole)
    assert email() in as_text(whole_run(views.review, mask=False))


def test_a_whole_run_says_what_it_shortened(monkeypatch):
    monkeypatch.setattr(offline, "MAX_TOTAL_CHARS", 3000)
    text = whole_run(views_of(Agent().ask("word " * 2000).answer().wire).review).messages[0].text
    assert (len(text.text), text.left, text.next) == (2500, 7500, None)


@pytest.mark.parametrize("ask", [("step", "0"), ("step", "9"), ("raw", "x"), ("loss", "x"), ("text", "1:m9.text:0")])
def test_what_is_not_there_is_refused(ask):
    with pytest.raises(ViewError):
        getattr(views_of(lossy(None)), ask[0])(ask[1])


def test_a_call_is_counted_once_though_the_reply_that_asked_for_it_is_not_recorded():
    views = views_of(TRACES / "frameworks/openai-agents-session-limit-lossy/otlp.json.gz")
    calls = [(row.label, row.arguments, row.times) for row in views.timeline().rows.items if row.kind == "call"]
    assert (views.run().tool_calls, calls) == (3, [("4", "page=1", 1), ("9", "page=2", 1), ("14", "page=3", 1)])
