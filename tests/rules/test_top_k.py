import pytest
from support import Agent, only, orders

import unsilent

RULE = "top-k"
PLACES = ["Ashbury", "Brookford", "Claywick", "Dunstead", "Elmmouth", "Fernbury", "Glenford", "Holtwick"]
REPORTS = [
    f"The {place} depot was inspected. Repairs will take {n + 2} days. The fee is {n}40."
    for n, place in enumerate(PLACES)
]
STORES = [
    f"{name}门店巡检记录：冷柜温度偏高，整改需要{n + 2}天。"
    for n, name in enumerate(["北城", "南山", "东湖", "西塘", "新林", "老街"])
]


def rag(question, texts=REPORTS, library=""):
    agent = Agent(library=library).index(texts).retrieve(texts[:2])
    return agent.ask("\n\n".join(texts[:2]) + f"\n\nQuestion: {question}").answer()


@pytest.mark.parametrize(
    ("question", "texts", "severity"),
    [
        ("List all depots.", REPORTS, "warning"),
        ("How many depots were inspected?", REPORTS, "warning"),
        ("Which depot has the highest fee?", REPORTS, "warning"),
        ("What is the fee at Holtwick?", REPORTS, "warning"),
        ("What is the total fee at Ashbury?", REPORTS, "note"),
        ("How many days do repairs take?", REPORTS, "note"),
        ("What is the total fee for a repair?", REPORTS, "note"),
        ("汇总所有门店的问题。", STORES, "warning"),
        ("一共巡检了多少家门店？", STORES, "warning"),
        ("北城门店的整改一共要多少天？", STORES, "note"),
    ],
)
def test_top_k_warns_only_on_a_question_about_the_whole_or_about_what_went(question, texts, severity):
    agent = rag(question, texts)
    for trace in (agent.otlp, agent.wire):
        found = only(trace, RULE)
        assert (found.severity, found.loss.kind, found.loss.before, found.loss.after) == (
            severity,
            "top_k",
            len(texts),
            2,
        )


def test_a_default_is_named_only_for_the_framework_that_wrote_the_trace():
    assert "similarity_top_k" in only(rag("List all depots.", library="instrumentation.llama_index").otlp, RULE).help
    assert "similarity_top_k" not in only(rag("List all depots.", library="instrumentation.langchain").otlp, RULE).help


def test_a_reranker_is_the_stage_that_chose():
    kept = [REPORTS[5], REPORTS[1]]
    agent = Agent().retrieve(REPORTS).rerank(REPORTS, kept).ask("\n\n".join(kept) + "\n\nList every depot.").answer()
    assert only(agent.otlp, RULE).cause.startswith("the top 2 were kept, by reranker")


def test_a_model_that_ranks_is_no_batch():
    agent = Agent(history=lambda messages: messages[-1:]).retrieve(REPORTS)
    agent.ask("Rank these.\n\n" + "\n\n".join(REPORTS)).answer("3, 1")
    agent.ask(f"{REPORTS[2]}\n\n{REPORTS[0]}\n\nList every depot.").answer()
    assert "after the model call at step 2 ranked them" in only(agent.otlp, RULE).cause


def test_batches_cover_the_records():
    agent = Agent(history=lambda messages: messages[-1:]).retrieve(REPORTS)
    for batch in (REPORTS[:4], REPORTS[4:]):
        agent.ask("\n\n".join(batch) + "\n\nList every depot.").answer()
    assert only(agent.otlp, "records-dropped").message.endswith("but together they did")


@pytest.mark.parametrize(("question", "severity"), [("How many are overdue?", "note"), ("How many orders?", "warning")])
def test_a_filter_is_fine_when_the_question_asks_for_it(question, severity):
    rows = orders(30)
    agent = Agent().ask(question).call("list_orders", rows, sent=[row for row in rows if row["status"] == "overdue"])
    found = only(agent.answer().otlp, RULE)
    assert found.severity == severity
    assert found.cause.startswith("a filter kept those with status=overdue")


def test_an_index_of_unknown_size_is_cannot_tell():
    agent = Agent().retrieve(REPORTS[:4]).ask("\n\n".join(REPORTS[:4]) + "\n\nList all depots.").answer()
    (run,) = unsilent.check(agent.otlp, config={}).runs
    assert run.findings == ()
    assert [skipped.steps for skipped in run.skipped if skipped.rule == RULE] == [(1,)]


def test_a_threshold_that_the_question_gives_is_no_slice():
    rows = orders(30)
    agent = (
        Agent().ask("List all orders above 300.").call("list_orders", rows, sent=[r for r in rows if r["amount"] > 300])
    )
    found = only(agent.answer().otlp, RULE)
    assert (found.severity, found.cause.partition(",")[0]) == (
        "note",
        "a filter kept those whose amount is on one side of 300",
    )
