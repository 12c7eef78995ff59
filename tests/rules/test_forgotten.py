"""A window of the last messages drops what the user said to remember."""

import pytest
from support import Agent, alarms, last

BUDGET, PLAN = "Remember: our budget is $5,000.", "Which plan fits the budget?"


def talk(first, question, *, between="It depends.", kept=3):
    agent = Agent("You advise buyers.", history=last(kept)).ask(first).answer("Noted.")
    for topic in ("warranties", "arbitration", "renewals"):
        agent.ask(f"Tell me about {topic}.").answer(between if topic == "renewals" else f"On {topic}: it varies.")
    return alarms(agent.ask(question).answer("Take the large one.").otlp)


@pytest.mark.parametrize(
    ("first", "question"), [(BUDGET, PLAN), ("记住：我们的预算上限是 50 万元。", "推荐一个方案吧，预算你知道的。")]
)
def test_the_question_comes_back_to_it(first, question):
    [found] = talk(first, question)
    assert (found.rule, found.severity, found.step) == ("history-trimmed", "warning", 5)
    assert found.message.endswith(f'the request lacks it: "{first}"')


@pytest.mark.parametrize(
    ("first", "question", "options"),
    [
        (BUDGET, PLAN, {"kept": 20}),
        (BUDGET, PLAN, {"between": "They would stay within your $5000."}),
        (BUDGET, "Which plan fits a budget of $5,000?", {}),
        (BUDGET, "What is an escrow?", {}),
        ("Remember: the budget is tight.", PLAN, {"between": "Money is tight, I know."}),
        ("I can't remember what our budget was.", PLAN, {}),
        ("Remember our budget meeting?", PLAN, {}),
    ],
)
def test_nothing_that_matters_went(first, question, options):
    assert talk(first, question, **options) == []
