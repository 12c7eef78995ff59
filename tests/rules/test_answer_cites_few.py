import pytest
from support import Agent, findings, only, orders

ROWS = orders(30)


def run(question, cited):
    return Agent().ask(question).call("list_orders", ROWS).answer(", ".join(row["id"] for row in ROWS[:cited])).wire


def test_all_arrived_and_the_answer_cites_few():
    found = only(run("List all orders.", 8), "answer-cites-few")
    assert (found.severity, found.layer) == ("note", "model")
    assert found.message == "all 30 records from list_orders arrived; the answer cites 8"


@pytest.mark.parametrize(("question", "cited"), [("List all orders.", 30), ("Show me a few orders.", 8)])
def test_quiet_otherwise(question, cited):
    assert findings(run(question, cited)) == []


def test_documents_that_a_retriever_found_count_too():
    texts = [f"Depot {town} was inspected in May." for town in ("Ashford", "Brook", "Clay", "Dunmore", "Elm", "Fern")]
    texts = [f"DEP-{100 + n}: {text}" for n, text in enumerate(texts)]
    agent = Agent().retrieve(texts).ask("\n\n".join([*texts, "List all depots."])).answer("DEP-100 and DEP-101.")
    assert only(agent.otlp, "answer-cites-few").message == "all 6 documents from retriever arrived; the answer cites 2"
