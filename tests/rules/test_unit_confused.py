import json

from support import Agent, only, orders

from unsilent.text.tokens import estimate_tokens

RULE = "unit-confused"
TEXT = json.dumps(orders(200))


def test_an_argument_in_tokens_applied_to_characters():
    agent = Agent().ask("Count all orders.").call("fetch", TEXT, sent=TEXT[:2000], max_tokens=2000).answer()
    found = only(agent.otlp, RULE)
    assert (
        found.message == "a limit in tokens was applied to characters: the model saw 19 of the 200 records from fetch"
    )
    assert found.cause.startswith(
        "the argument max_tokens says 2,000 tokens, and the text was cut at exactly 2,000 char"
    )
    assert (found.severity, found.loss.kind) == ("error", "unit")


def test_the_window_applied_to_characters():
    agent = Agent(num_ctx=8192).ask("Count all orders.").call("fetch", TEXT, sent=TEXT[:8192]).answer()
    assert only(agent.otlp, RULE).cause.startswith("num_ctx says 8,192 tokens")


def test_a_marker_that_says_tokens_after_a_cut_in_characters():
    sent = TEXT[:3000] + "\n[truncated to 3000 tokens]"
    found = only(Agent().ask("Count all orders.").call("fetch", TEXT, sent=sent).answer().otlp, RULE)
    assert found.cause.startswith("the marker says 3,000 tokens")


def test_an_argument_in_characters_applied_to_tokens():
    size = next(size for size in range(2001, len(TEXT), 7) if estimate_tokens(TEXT[:size]) >= 1000)
    agent = Agent().ask("Count all orders.").call("fetch", TEXT, sent=TEXT[:size], max_chars=1000).answer()
    assert only(agent.otlp, RULE).message.startswith("a limit in characters was applied to tokens")


def test_a_limit_in_its_own_unit_is_no_confusion():
    agent = Agent().ask("Count all orders.").call("fetch", TEXT, sent=TEXT[:2000], max_chars=2000).answer()
    assert only(agent.otlp, "records-dropped").loss.kind == "tool_result"
