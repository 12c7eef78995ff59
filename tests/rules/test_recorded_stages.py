"""What only our own recorder sees: declared records, nodes, the size of an index, settings and places."""

import json

import pytest
from recorded import call, checked, documents, event, prompt
from support import Agent, only, orders

ROWS = orders(50)
WHOLE = "What is the total amount of all orders?"
TOWNS = [a + b for a in ("Ash", "Clay", "Dun", "Elm") for b in ("ford", "mouth", "bury")]
REPORTS = [
    f"The {town} depot was inspected, and repairs should cost {900 + 37 * n} pounds." for n, town in enumerate(TOWNS)
]


def losses(*events):
    return [found for found in checked(*events).findings if found.loss]


def gist(found):
    return found.rule, found.severity, found.loss.before, found.loss.after


def test_declared_records_that_do_not_arrive_are_named_by_their_key():
    [found] = losses(
        event("source", "orders", output=ROWS, key="tracking", site="app.py:18"),
        call(prompt(ROWS[:20], WHOLE), site="app.py:41"),
    )
    assert gist(found) == ("records-dropped", "error", 50, 20)
    assert found.loss.missing == tuple(row["tracking"] for row in ROWS[20:])
    assert "between orders (app.py:18) and the request (app.py:41)" in found.cause


def test_keys_from_a_function_name_them_too():
    source = event("source", "orders", output=ROWS, keys=[f"k{n}" for n in range(50)])
    assert losses(source, call(prompt(ROWS[:48], WHOLE)))[0].loss.missing == ("k48", "k49")


def test_declared_records_that_all_arrive_are_no_finding():
    assert (
        losses(
            event("source", "orders", output=ROWS),
            event("stage", "sorted", output=ROWS[::-1]),
            call(prompt(ROWS, WHOLE)),
        )
        == []
    )


def test_a_stage_shows_where_they_went_and_is_no_second_finding():
    [found] = losses(
        event("source", "orders", output=ROWS),
        event("stage", "cleaned", output=ROWS),
        event("stage", "packed", output=ROWS[:20], site="app.py:30"),
        call(prompt(ROWS[:20], WHOLE)),
    )
    assert gist(found) == ("records-dropped", "error", 50, 20) and "before packed (app.py:30)" in found.cause


def test_an_undeclared_filter_on_declared_records_is_a_loss():
    [found] = losses(event("source", "orders", output=ROWS), call(prompt(ROWS[::3], "Write a note to the customers.")))
    assert gist(found) == ("records-dropped", "warning", 50, 17)


@pytest.mark.parametrize("named", [ROWS[20:], [row["id"] for row in ROWS[20:]]], ids=["records", "keys"])
def test_a_declared_drop_is_a_note_with_its_reason(named):
    [found] = losses(
        event("source", "orders", output=ROWS),
        event("dropped", output=named, reason="too old"),
        call(prompt(ROWS[:20], WHOLE)),
    )
    assert gist(found) == ("records-dropped", "note", 50, 20) and found.cause.endswith("on purpose: too old")


def test_a_declared_drop_excuses_only_its_own_records():
    [found] = losses(
        event("source", "orders", output=ROWS),
        event("dropped", output=ROWS[45:], reason="void"),
        call(prompt(ROWS[:20], WHOLE)),
    )
    assert gist(found) == ("records-dropped", "error", 45, 20) and "5 more were dropped on purpose" in found.cause


def test_declared_records_that_are_in_no_request():
    [found] = losses(event("source", "orders", output=ROWS), call(f"Orders:\n\n{WHOLE}"))
    assert gist(found) == ("records-dropped", "error", 50, 0)


def test_records_that_were_only_seen_may_be_for_something_else():
    assert [f.severity for f in losses(event("source", "load", output=ROWS, declared=False), call(WHOLE))] == ["note"]


def test_a_stage_that_makes_new_records_takes_over():
    found = losses(
        event("source", "orders", output=ROWS),
        event("stage", "reports", output=REPORTS),
        call("\n".join(REPORTS[:5]) + "\nSummarise all the reports."),
    )
    assert [gist(f) for f in found if f.severity != "note"] == [("records-dropped", "error", 12, 5)]


def test_a_first_call_that_only_routes_loses_nothing():
    found = losses(
        event("source", "orders", output=ROWS),
        call("Which team handles: " + WHOLE, "finance"),
        call(prompt(ROWS, WHOLE)),
    )
    assert all(f.severity == "note" for f in found)


@pytest.mark.parametrize(("pages", "expected"), [(1, [("pages-not-followed", "warning", 50, 25)]), (2, [])])
def test_a_declared_total_counts_over_pages(pages, expected):
    sources = [event("source", "orders", output=ROWS[25 * n : 25 * n + 25], total=50) for n in range(pages)]
    assert [gist(f) for f in losses(*sources, call(prompt(ROWS[: 25 * pages], WHOLE)))] == expected


@pytest.mark.parametrize(
    ("question", "severity"),
    [("List every depot that was inspected.", "warning"), ("What did the Ashford repairs cost?", "note")],
)
def test_the_size_of_an_index_that_was_built_earlier(question, severity):
    limit = {"setting": "similarity_top_k", "value": 2, "unit": "records"}
    search = event(
        "retrieval", "Retriever", documents=documents(REPORTS[:2]), total=9, top_k=2, limits=[limit], site="app.py:7"
    )
    report = checked(search, call("\n\n".join([*REPORTS[:2], question])))
    [found] = [f for f in report.findings if f.loss]
    assert gist(found) == ("top-k", severity, 9, 2)
    assert ("similarity_top_k=2 (app.py:7)" in found.help) == (severity == "warning")
    assert not [skipped for skipped in report.runs[0].skipped if skipped.rule == "top-k"]


def test_a_node_that_passes_on_a_retrievers_documents_is_no_second_source():
    state = {"docs": [{"page_content": text, "metadata": {}} for text in REPORTS]}
    node = event("node", "retrieve", output=state)
    search = event("retrieval", "Store", documents=documents(REPORTS), parent=node.head["id"])
    node.head["ended"] = search.head["ended"] + 0.1
    kept = event("node", "trim", output={"docs": state["docs"][:5]})
    [found] = losses(node, search, kept, call("\n\n".join([*REPORTS[:5], "List every depot that was inspected."])))
    assert gist(found) == ("top-k", "warning", 12, 5) and "in trim" in found.cause


def test_a_rerank_call_over_http_is_a_stage():
    request = {"model": "bge", "query": "depots", "documents": REPORTS, "top_n": 3}
    response = {"results": [{"index": n, "relevance_score": 0.5} for n in (7, 2, 4)]}
    rerank = event(
        "http", method="POST", url="http://localhost:8000/v1/rerank", status=200, request=request, response=response
    )
    [found] = losses(
        rerank, call("\n\n".join([REPORTS[7], REPORTS[2], REPORTS[4], "List every depot that was inspected."]))
    )
    assert gist(found) == ("top-k", "warning", 12, 3)


@pytest.mark.parametrize(
    ("library", "setting"),
    [
        ("langgraph 1.3", "set ChatOpenAI(stream_usage=True)"),
        ("openai-agents 0.28", "ModelSettings(include_usage=True)"),
        ("", "pass stream_options="),
    ],
)
def test_a_stream_without_counts_names_the_clients_setting(library, setting):
    request = {"model": "m", "stream": True, "messages": [{"role": "user", "content": "Hello"}]}
    stream = 'data: {"choices":[{"index":0,"delta":{"content":"Hi"},"finish_reason":"stop"}]}\n\ndata: [DONE]\n\n'
    asked = event(
        "http",
        method="POST",
        url="http://localhost:11434/v1/chat/completions",
        status=200,
        request=request,
        stream=stream,
    )
    [skipped] = checked(event("step", "agent", library=library), asked).runs[0].skipped
    assert setting in skipped.help and "--ask-usage" in skipped.help


@pytest.mark.parametrize("joined", ["\n".join, repr], ids=["lines", "on the question's line"])
def test_records_in_the_prompt_are_not_taken_for_the_ones_that_the_question_names(joined):
    shops = [f"第{n}号门店巡检报告：冷柜温度偏高，货架标价错误，整改费用约{800 + n * 53}元。" for n in range(50)]
    rows = shops if joined is not repr else [{"id": f"doc-{n}", "text": text} for n, text in enumerate(shops)]
    [found] = losses(event("source", "shops", output=rows), call(f"{joined(rows[:20])}\n汇总所有门店的整改费用。"))
    assert gist(found) == ("records-dropped", "error", 50, 20)


def test_what_a_retriever_inside_another_found_is_not_what_the_model_saw():
    outer = event("retrieval", "Compressing", documents=documents(REPORTS[:3]))
    inner = event("retrieval", "Store", documents=documents(REPORTS[:10]), total=15, parent=outer.head["id"])
    found = losses(outer, inner, call("\n\n".join([*REPORTS[:3], "List every depot that was inspected."])))
    assert [gist(f) for f in found if f.severity != "note"] == [("top-k", "warning", 15, 3)]


def test_a_window_that_the_framework_assumed_is_the_cause():
    texts = [report * 6 for report in REPORTS]
    limit = {"setting": "the LLM's context_window", "value": 1000, "unit": "tokens"}
    [found] = losses(
        event("retrieval", "Summary", documents=documents(texts)),
        event("step", "PromptHelper.truncate", limits=[limit], library="llama-index-core"),
        call("\n\n".join([*texts[:8], "List every depot that was inspected."])),
    )
    assert gist(found) == ("window-fitted", "error", 12, 8) and "context_window=1000" in found.cause


def test_a_declared_iterator_is_cannot_tell():
    gap = {"part": "output", "reason": "it is an iterator", "remedy": "make it a list"}
    assert "cannot tell: it is an iterator" in str(checked(event("source", "orders", gaps=[gap]), call(WHOLE)))


def test_a_last_batch_that_was_left_out_is_not_blamed_on_a_top_k():
    texts = [f"Report {n}: depot {n * 7 + 100} lost power for {n * 13 + 200} minutes." for n in range(35)]
    search = event("retrieval", "search", documents=documents(texts))
    batches = [call("\n".join(["Summarise all the reports:", *texts[n : n + 10]]), str(n)) for n in (0, 10, 20)]
    [found] = [finding for finding in checked(search, *batches).findings if finding.rule == "top-k"]
    assert found.loss.after == 30 and "the loop over the batches" in found.help


def test_a_question_that_opens_the_line_of_its_records():
    rows = [{"id": f"doc-{n}", "text": f"Depot {n * 7919} failed. It was mended."} for n in range(1, 51)]
    [found] = losses(event("source", "reports", output=rows), call(f"Count them all: {rows[:20]}"))
    assert gist(found) == ("records-dropped", "error", 50, 20)


def test_ids_that_stand_elsewhere_in_a_result_do_not_stand_for_their_records():
    names = ["Kettle", "Desk lamp", "Wall clock", "Bath mat", "Bookend"]
    items = [{"name": name, "item_id": f"{7919 * n + 1000003}", "price": 20.5 + n} for n, name in enumerate(names)]
    order = {"items": items, "parcels": [{"item_ids": [item["item_id"] for item in items]}]}
    [found] = losses(event("source", "order", output=order), call(json.dumps({**order, "items": items[:1]})))
    assert (found.loss.before, found.loss.after) == (5, 1)
    agent = Agent().ask("What is in my order?").call("get_order", order)
    agent.messages[-1]["content"] = json.dumps({**order, "items": items[:1]})
    assert only(agent.answer().otlp, "records-dropped").severity != "note"


def test_a_setting_that_the_recorder_read_is_named_for_the_cut():
    text, limit = json.dumps(ROWS), {"setting": "max_chars", "value": 2000, "unit": "characters"}
    source = event("source", "orders", output=text, limits=[limit], site="app.py:7")
    [found] = losses(source, call(f"{text[:2000]}\n\n{WHOLE}"))
    assert found.help == "the limit is max_chars=2000 (app.py:7); raise it"


def test_declared_records_in_no_request_point_at_the_template():
    [found] = losses(event("source", "orders", output=ROWS), call(f"Orders:\n\n{WHOLE}"))
    assert found.help.startswith("look for an empty or misnamed variable")


def test_of_two_searches_the_one_for_a_question_about_the_whole_is_shown():
    events = []
    for question in ("What did the Ashford repairs cost?", "List every depot that was inspected."):
        events.append(event("retrieval", "Retriever", documents=documents(REPORTS[:2]), total=9))
        events.append(call("\n\n".join([*REPORTS[:2], question])))
    assert [(found.severity, found.step) for found in losses(*events)] == [("warning", 3)]
