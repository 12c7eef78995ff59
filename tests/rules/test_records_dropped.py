import json

import pytest
from recorded import checked, event
from shapes import SHAPES
from support import Agent, alarms, findings, only, orders

import unsilent

ROWS = orders(50)
TEXT = json.dumps(ROWS)
RULE = "records-dropped"


def run(sent, question="How many orders are overdue?", returned=ROWS, answer="Here you are."):
    return Agent().ask(question).call("list_orders", returned, sent=sent).answer(answer).otlp


def test_a_slice_of_characters_is_counted_placed_and_explained():
    found = only(run(TEXT[:2048]), RULE)
    assert (found.severity, found.layer, found.step, found.tool) == ("error", "orchestration", 3, "list_orders")
    assert found.message == "the model saw 19 of the 50 records from list_orders"
    assert found.missing == "ORD-1020 to ORD-1050 (the tail; ORD-1020 is cut mid-text)"
    assert found.cause == "cut at exactly 2,048 characters, between list_orders and the request"
    assert (found.loss.before, found.loss.after, found.loss.cut) == (50, 19, ("ORD-1020",))
    assert found.loss.missing == tuple(row["id"] for row in ROWS[19:])
    rows = [(stage.step, stage.label, stage.records, stage.lost_here) for stage in found.ledger[:2]]
    assert rows == [(2, "list_orders returned", 50, False), (3, "request, messages[2]", 19, True)]
    assert [stage.chars for stage in found.ledger[:2]] == [len(TEXT), 2048]
    assert found.ledger[2].messages == {"user": 1, "assistant": 1, "tool": 1}


def test_a_cap_in_bytes_on_chinese():
    rows = [{"单号": f"BX{3000 + n}", "事由": "客户招待与市内交通", "城市": "成都"} for n in range(60)]
    sent = json.dumps(rows, ensure_ascii=False).encode()[:2048].decode(errors="ignore")
    found = only(run(sent, "一共有多少笔报销？", rows), RULE)
    assert found.severity == "error"
    assert found.cause.startswith("cut at exactly 2,048 bytes")


@pytest.mark.parametrize(
    ("kept", "missing", "words"),
    [
        (ROWS[:20], "ORD-1021 to ORD-1050 (the tail)", "`[:20]`"),
        (ROWS[-10:], "ORD-1001 to ORD-1040 (the head)", "`[-10:]`"),
        (ROWS[:5] + ROWS[-5:], "ORD-1006 to ORD-1045 (the middle)", "a limit of 10 items"),
    ],
)
def test_whole_records_dropped_and_reformatted(kept, missing, words):
    found = only(run(SHAPES["markdown"](kept)), RULE)
    assert found.missing == missing
    assert words in found.help


@pytest.mark.parametrize(
    ("question", "answer", "severity"),
    [
        ("List every order.", "Done.", "error"),
        ("What about the orders?", "I checked all 20 orders.", "error"),
        ("What about the orders?", "They look fine.", "warning"),
        ("What is the total of ORD-1044?", "I cannot find it.", "warning"),
        ("What is the total of ORD-1004?", "It is 73.48.", "note"),
        ("订单ORD-1004一共多少钱？", "73.48元。", "note"),
    ],
)
def test_severity_follows_the_question_and_the_answer(question, answer, severity):
    assert only(run(ROWS[:20], question, answer=answer), RULE).severity == severity


def test_a_marked_cut_warns_only_when_the_model_answers_from_it():
    sent = TEXT[:1000] + "\n[output truncated]"
    assert only(run(sent), RULE).severity == "warning"
    assert only(run(sent, answer="The list was truncated, so I only saw the first few."), RULE).severity == "note"
    agent = Agent().ask("How many orders are overdue?").call("list_orders", ROWS, sent=sent)
    agent.call("list_orders", orders(3, 200), status="overdue").answer()
    assert only(agent.otlp, RULE).severity == "note"


def test_pages_count_together_and_give_one_finding():
    agent = Agent().ask("Count all orders.")
    for page in range(3):
        rows = orders(20, 1 + 20 * page)
        agent.call("list_orders", rows, sent=rows if page == 1 else rows[:15], page=page)
    found = only(agent.answer().otlp, RULE)
    assert (found.loss.before, found.loss.after) == (60, 50)


def test_the_same_fault_in_many_tasks_is_reported_once():
    agent = Agent()
    for turn in range(5):
        rows = orders(10, 10 * turn)
        agent.ask(f"List all orders of shop {turn}.").call("list_orders", rows, sent=rows[:5], shop=turn).answer()
    assert only(agent.otlp, RULE).cause.endswith("the same in 4 more tasks")


def test_records_fetched_again_are_a_note():
    agent = Agent().ask("Count all orders.").call("list_orders", ROWS, sent=ROWS[:20])
    found = only(agent.call("list_orders", ROWS[20:], offset=20).answer().otlp, RULE)
    assert (found.severity, found.loss.after) == ("note", 50)


def test_an_id_that_survives_elsewhere_does_not_stand_for_its_record():
    ids = [row["id"] for row in ROWS]
    found = only(run({"ids": ids, "items": ROWS[:20]}, returned={"ids": ids, "items": ROWS}), RULE)
    assert (found.loss.before, found.loss.after) == (50, 20)


def test_an_id_is_not_found_inside_a_longer_one():
    rows = [{"id": f"doc-{n}", "kind": "memo"} for n in (170, 171, 172, 1700, 17)]
    assert only(run(rows[:4], returned=rows), RULE).loss.missing == ("doc-17",)


def test_rows_with_no_id_are_compared_as_rows():
    rows = [
        {"store": store, "month": month, "returns": (store + month) % 4} for store in (1, 2, 3) for month in (1, 2, 3)
    ]
    found = only(run(SHAPES["csv"](rows[:7]), returned=rows), RULE)
    assert found.loss.missing == ("(store=3, month=2, returns=1)", "(store=3, month=3, returns=2)")


def test_only_the_first_mcp_block():
    blocks = "\n".join(json.dumps({"room": name, "seats": 4}) for name in ("Birch", "Cedar", "Elm", "Hazel"))
    found = only(run(blocks.split("\n")[0], "Which rooms do we have?", blocks), RULE)
    assert found.loss.missing == ("Cedar", "Elm", "Hazel")
    assert "`[0]`" in found.help


def test_a_result_that_was_dropped_whole():
    agent = Agent(history=lambda messages: [m for m in messages if m["role"] == "user"])
    agent.ask("Please count every one of the orders in the system for me.").call("list_orders", ROWS)
    agent.history = lambda messages: messages[:2]
    found = only(agent.answer().otlp, RULE)
    assert (found.severity, found.message) == ("error", "the model saw none of the 50 records from list_orders")


def test_the_span_that_cut_is_named():
    texts = [f"Report {n} of depot D-{n}00. " + "The yard was tidy. " * 8 + f"It cost {n}99." for n in range(1, 30)]
    context = "\n\n".join(texts)[:3000]
    agent = Agent().retrieve(texts).span("format_docs", "CHAIN", {"output.value": context})
    found = only(agent.ask(f"{context}\n\nQuestion: List all depots.").answer().otlp, RULE)
    assert found.cause == "cut at exactly 3,000 characters, in format_docs"


def test_data_given_to_a_plain_span_is_a_source():
    report = "\n".join(f"{n}. Snag S-{n}0: the door catches on the frame, quoted {n * 17}" for n in range(1, 31))
    agent = Agent().span("build_prompt", "CHAIN", {"input.value": json.dumps({"report": report})})
    found = only(agent.ask(f"{report[:1000]}\n\nWhat do the quotes add up to?").answer().otlp, RULE)
    assert (found.loss.before, found.loss.after) == (30, 17)


@pytest.mark.parametrize(
    "sent",
    [
        *(write(ROWS) for write in SHAPES.values()),
        [{"ref": row["id"], "state": row["status"]} for row in ROWS],
        [{"total": f"${row['amount'] * 10:,.2f}", **row, "amount": None} for row in reversed(ROWS)],
    ],
    ids=[*SHAPES, "fields left out", "numbers rewritten"],
)
def test_reformatting_loses_nothing(sent):
    assert findings(run(sent)) == []


def test_removing_duplicates_loses_nothing():
    assert findings(run(ROWS, returned=ROWS + ROWS[:9])) == []


def test_a_pivot_is_cannot_tell_not_a_loss():
    rows = [
        {"store": s, "month": m, "sold": 3 * s + len(m) * n} for s in (1, 2, 3) for n, m in enumerate(["jan", "feb"])
    ]
    pivot = [{"store": s, **{row["month"]: row["sold"] for row in rows if row["store"] == s}} for s in (1, 2, 3)]
    assert alarms(run(SHAPES["csv"](pivot), returned=rows)) == []


def test_a_round_size_is_chance_when_the_text_was_rebuilt():
    overdue = SHAPES["csv"]([row for row in ROWS if row["status"] == "overdue"])
    assert alarms(run(overdue.ljust(1000))) == []


def test_a_wire_log_says_that_it_cannot_see_the_tools():
    agent = Agent().ask("Count all orders.").call("list_orders", ROWS, sent=ROWS[:20]).answer()
    report = unsilent.check(agent.wire, config={})
    assert report.findings == []
    assert [s.help for s in report.runs[0].skipped if s.rule == RULE] == [
        "trace the tool calls too, as OTLP spans with their output"
    ]


def test_the_first_row_alone_is_a_skipped_header():
    assert "`[1:]`" in only(run(ROWS[1:]), RULE).help


@pytest.mark.parametrize("sent", ["[object Object]", "<generator object rows at 0x7f3a>", "None", ""])
def test_a_result_with_no_content_in_its_place(sent):
    found = only(run(sent), RULE)
    assert (found.severity, found.loss.after) == ("error", 0)


def test_the_tail_of_a_text_inside_a_wrapper():
    log = "\n".join(f"ok {n} - case c{n}x passes # time={n * 37}ms" for n in range(1, 80))
    assert only(run({"stdout": log[-1500:]}, returned={"stdout": log}), RULE).cause.startswith("cut at exactly 1,500")


PAYMENTS = [{"paid_at": f"2026-03-{n + 1:02}T08:10:00Z", "cents": 50 * n * n + 100} for n in range(10)]
COLUMNS = [{"name": name, "type": "text", "oid": 16400 + n} for n, name in enumerate([*ROWS[0], "region"])]


@pytest.mark.parametrize(
    ("returned", "sent"),
    [
        (ROWS, {"count": 50, "sum": round(sum(row["amount"] for row in ROWS), 2), "largest": ROWS[-1]}),
        (PAYMENTS, "\n".join(f"3月{n + 1}日消费{row['cents'] / 100:g}元" for n, row in enumerate(PAYMENTS))),
        ({"data": ROWS[:3], "columns": COLUMNS}, SHAPES["markdown"](ROWS[:3])),
    ],
    ids=["summed up by the program", "every value rewritten", "metadata left out"],
)
def test_deliberate_replacements_are_no_alarm(returned, sent):
    assert alarms(run(sent, "What is the total of all of them?", returned)) == []


def test_a_preview_of_a_saved_file_that_the_model_goes_on_to_use():
    agent = Agent().ask("Sum all orders.")
    agent.call("list_orders", orders(200), sent=f"200 rows saved to /data/o.json. Preview:\n{json.dumps(ROWS[:2])}")
    assert alarms(agent.call("python", "61234.5", path="/data/o.json").answer().otlp) == []


@pytest.mark.parametrize("quoted", [dict.fromkeys(range(11), 3), {2: 3, 5: 3, 8: 2}])
def test_a_title_that_is_left_out_of_every_record_is_no_loss_where_texts_quote_it(quoted):
    topics = "refunds shipping warranty passwords vouchers loyalty opening pricing damage tracking bulk privacy"
    rows = [{"id": f"KB-{100 + n}", "title": f"{topic} handbook chapter"} for n, topic in enumerate(topics.split())]
    for n, row in enumerate(rows):
        words = " ".join(row["title"].split()[: quoted.get(n, 0)])
        row["text"] = f"Customers wrote in {n * 37 + 101} times. See {words} for what was decided on day {n}."
    assert findings(run("\n".join(row["text"] for row in rows), "Summarise all articles", rows)) == []


def test_a_cut_in_characters_may_be_a_limit_in_tokens():
    assert only(run(TEXT[:2048]), RULE).help.endswith("if it was meant as tokens, it is being applied to characters")


def test_a_round_number_of_lines_is_told_from_a_count_of_records():
    pretty = json.dumps(ROWS, indent=1)
    found = only(run("\n".join(pretty.split("\n")[:50]), returned=pretty), RULE)
    assert "50 lines" in found.cause


def test_a_result_that_is_not_sent_says_what_stood_in_its_place():
    assert only(run(""), RULE).cause.startswith("an empty result was sent in its place")


def recorded_call(tool_name, **fields):
    agent = Agent().ask("Count all orders.").call("list_orders", ROWS).answer()
    first, ran = event("http", method="POST", **agent.wire[0], **fields), event("tool", tool_name, output=ROWS)
    [checked_run] = checked(first, ran, event("http", method="POST", **agent.wire[1], **fields)).runs
    return [skip.help for skip in checked_run.skipped if skip.rule == RULE]


def test_a_tool_that_the_recorder_did_not_see_is_named_with_the_way_to_watch_it():
    assert recorded_call("list_orders") == []
    assert "--watch list_orders=module:function" in recorded_call("log_usage")[0]
    assert "unsilent smoke -- node" in recorded_call("log_usage", site="app.mjs:9")[0]


def test_records_that_nothing_sets_apart_are_cannot_tell():
    rows = [{"floor": floor, "open": side == "a"} for floor in (1, 2, 3) for side in "ab"]
    [checked_run] = unsilent.check(run("Three floors, half of them open.", returned=rows), config={}).runs
    assert [skip.steps for skip in checked_run.skipped if skip.rule == RULE] == [(2,)]


def test_a_frameworks_default_is_named_only_for_its_own_traces():
    def advice(library):
        agent = Agent(library=library).ask("Count all orders.").call("requests_get", ROWS, sent=TEXT[:5000])
        return only(agent.answer().otlp, RULE).help

    assert "response_length" in advice("instrumentation.langchain")
    assert "response_length" not in advice("")


def test_a_cut_at_a_word_just_under_a_round_length():
    text = "\n".join(f"Depot D-{n}00 was inspected in May and its yard was found tidy enough" for n in range(1, 40))
    found = only(run(text[:994].rpartition(" ")[0] + "...", "List all depots.", text), RULE)
    assert "`truncate(1000)`" in found.help


def test_whole_records_that_fill_a_round_number_of_lines():
    text = "id,amount\n" + "".join(f"{row['id']},{row['amount']}\n" for row in ROWS)
    assert only(run("".join(text.splitlines(True)[:20]), returned=text), RULE).help == "look for a limit of 20 lines"


def test_a_frameworks_marker_is_not_blamed_on_a_span_that_passed_it_on():
    sent = TEXT[:1000] + "\n\n[Content truncated]"
    agent = Agent().ask("Count all orders.").call("list_orders", ROWS, sent=sent)
    found = only(agent.span("tools", "CHAIN", {"output.value": sent}).answer().otlp, RULE)
    assert "between list_orders and the request" in found.cause


def test_a_result_that_the_program_summed_up_says_what_was_sent():
    sent = {"count": 50, "sum": round(sum(row["amount"] for row in ROWS), 2)}
    assert only(run(sent, "What is the total?"), RULE).cause.startswith("the program sent its own text instead")


def test_a_tool_that_ran_and_returned_nothing_was_seen():
    agent = Agent().ask("Clear the cart.").call("clear_cart", "done").answer()
    first, ran = event("http", method="POST", **agent.wire[0]), event("tool", "clear_cart")
    [checked_run] = checked(first, ran, event("http", method="POST", **agent.wire[1])).runs
    assert [skip for skip in checked_run.skipped if skip.rule == RULE] == []
