"""The cause that is given when records go here and there, or the limit is not seen at once."""

import json
import pprint
import textwrap

import pytest
from support import Agent, only, orders

ROWS = [row | {"buyer": f"buyer {n % 31}"} for n, row in enumerate(orders(40))]


def sent(text):
    return Agent().ask("List all orders.").call("get_orders", ROWS, text).answer().otlp


@pytest.mark.parametrize(
    ("kept", "cause"),
    [
        (list({row["buyer"]: row for row in ROWS}.values()), "one record was kept for each buyer,"),
        (
            [row for start in range(0, 40, 10) for row in ROWS[start : start + 9]],
            "one record in every 10 was left out,",
        ),
        ([row for n, row in enumerate(ROWS) if n not in (4, 8, 12)], "a filter kept 37 of them,"),
        ([row for n, row in enumerate(ROWS) if n not in (9, 19, 30, 39)], "a filter kept 36 of them,"),
    ],
)
def test_a_pattern_is_named(kept, cause):
    assert only(sent(kept), "top-k").cause.startswith(cause)


def test_a_cut_between_words_just_under_a_round_length():
    finding = only(sent(textwrap.shorten(json.dumps(ROWS), 3000, placeholder="")), "records-dropped")
    assert finding.help.startswith("look for a limit of 3000 that cuts between words")


def test_records_folded_by_a_printers_depth_are_lost():
    finding = only(sent(pprint.pformat({"data": ROWS}, depth=2)), "records-dropped")
    assert (finding.severity, finding.loss.before, finding.loss.after) == ("error", 40, 0)


def test_a_trim_that_takes_the_system_prompt_is_not_said_to_spare_it():
    agent = Agent("Name every overdue order.", history=lambda messages: messages[-4:]).ask("List all orders.")
    for page in range(4):
        agent.call("get_orders", ROWS[10 * page : 10 * page + 10], page=page)
    assert only(agent.answer().wire, "history-trimmed").cause.startswith("requests keep the last 4 messages and stay")
