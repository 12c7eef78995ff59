"""`compact` and `delegate`, with scripted summarisers."""

import asyncio

import pytest
from random_talks import assistant, step, talk, user

from unsilent.context import SummaryError, acompact, adelegate, compact, delegate, fit

LONG = "word " * 250
OPENING = "I am with Oriel Vance. The order is A-1234. It cost $1,200.00."
TALK = talk(OPENING, *[LONG] * 4, "And now?")
WHOLE = "Oriel Vance paid 1200 for a-1234."
SMALL = {"window": 1200, "reserve": 0, "recent": 1, "summary_tokens": 100}


def scripted(*replies):
    def model(messages):
        model.asked.append(messages[0]["content"])
        return replies[min(len(model.asked), len(replies)) - 1]

    model.asked = []
    return model


def texts(facts):
    return [fact.text for fact in facts]


def test_under_the_limit_no_model_is_called():
    result = compact(TALK, model := scripted(), window=100_000)
    assert (result.messages, result.summary, model.asked) == (TALK, None, [])


def test_a_whole_summary_is_taken_with_the_pinned_facts():
    result = compact(TALK, model := scripted(WHOLE), pinned=["Never refund cash"], **SMALL)
    assert (result.summary, len(model.asked), result.check.lost) == (WHOLE, 1, ())
    assert "<pinned>\n- Never refund cash\n</pinned>" in result.messages[0]["content"]
    assert result.messages[2:] == TALK[-3:]
    grown = [*result.messages, *TALK[1:]]
    assert result.messages[0] in fit(grown, window=600, reserve=0).messages


def test_a_loss_is_asked_for_again_then_put_back():
    assert compact(TALK, model := scripted("An order.", WHOLE), **SMALL).summary == WHOLE
    assert "exactly: Oriel Vance, A-1234, 1,200.00" in model.asked[1]
    result = compact(TALK, scripted("Oriel Vance paid 1200 for A-12345."), **SMALL)
    assert result.summary.endswith("oldest first:\n- The order is A-1234.")
    check = result.check
    assert (texts(check.repaired), texts(check.unsupported), check.lost) == (["A-1234"], ["A-12345"], ())


def test_a_loss_may_be_refused_or_only_reported():
    with pytest.raises(SummaryError, match="the summary lost Oriel Vance, A-1234") as raised:
        compact(TALK, scripted("1200"), on_loss="raise", **SMALL)
    assert raised.value.summary == "1200"
    assert texts(compact(TALK, scripted("1200"), on_loss="report", **SMALL).check.lost) == ["Oriel Vance", "A-1234"]


def test_a_value_that_was_taken_back_is_not_put_back():
    messages = talk("My budget is $300.", "Actually my budget is $450.", *[LONG] * 4, "And now?")
    assert compact(messages, scripted("The budget is $450."), **SMALL).summary == "The budget is $450."


def test_a_second_summary_must_keep_what_the_first_kept():
    first = compact(TALK, scripted(WHOLE), **SMALL)
    second = compact([*first.messages, *TALK[1:]], scripted("Nothing much."), **SMALL)
    assert second.summary.endswith(WHOLE)


def test_chinese_names_and_numbers_are_followed():
    messages = talk("我叫王小明，订单号是２０２４０７，一共三百元。", *["随便聊聊" * 80] * 4, "怎么办？")
    assert compact(messages, scripted("王小明的订单202407，300元。"), on_loss="raise", **SMALL).removed
    check = compact(messages, scripted("用户有订单。"), on_loss="report", **SMALL).check
    assert sorted(texts(check.lost)) == ["202407", "三百", "王小明"]


@pytest.mark.parametrize(
    ("reply", "words"),
    [
        ("", "is empty"),
        ({"choices": [{"message": assistant(WHOLE), "finish_reason": "length"}]}, "cut by the output limit"),
        ({**assistant([{"type": "text", "text": WHOLE}]), "stop_reason": "max_tokens"}, "cut by the output limit"),
        ({**assistant(WHOLE), "stop_reason": "model_context_window_exceeded"}, "cut by the output limit"),
        (WHOLE + LONG * 4, "the budget is 960"),
    ],
)
def test_a_summary_that_cannot_be_used_is_refused(reply, words):
    with pytest.raises(SummaryError, match=words):
        compact(TALK, scripted(reply), **SMALL)


def test_a_history_beyond_the_window_is_read_in_parts_that_fit():
    compact(talk(OPENING, *[f"zebra {LONG}"] * 20, "And now?"), model := scripted(WHOLE), **SMALL)
    assert all(fit([user(text)], window=1200, reserve=0, margin=0) for text in model.asked)
    assert sum(text.count("zebra") for text in model.asked) == 19
    assert all(WHOLE in text for text in model.asked[1:])


def test_the_sub_agent_gets_the_task_alone():
    report = delegate("Who is late?", agent := scripted("Nobody."), documents=["The rota"], pinned=["Nobody"])
    [prompt] = agent.asked
    assert prompt.startswith("<documents>")
    assert prompt.endswith("Who is late?")
    assert (report.summary, report.check.lost) == ("Nobody.", ())


def test_a_long_report_is_shortened_checked_and_never_cut():
    long = f"Tickets T-1 and T-2 failed 9 times. {LONG * 10}"
    report = delegate("Look", scripted(long, "T-1 failed."))
    assert (report.summary, report.original) == ("T-1 failed.\nAlso: T-2", long.strip())
    assert (texts(report.check.repaired), texts(report.check.omitted)) == (["T-2"], ["9"])
    with pytest.raises(SummaryError, match="the report lost T-2"):
        delegate("Look", scripted(long), shorten=scripted("T-1 failed."), on_loss="raise")
    with pytest.raises(SummaryError, match="the limit is 2,000") as raised:
        delegate("Look", agent := scripted(long))
    assert (raised.value.summary, len(agent.asked)) == (long.strip(), 3)


def test_a_report_is_checked_against_what_the_sub_agent_read():
    work = step("anthropic", 0, [({}, "T-1 failed; T-2 passed")])
    check = delegate("Look", lambda messages: [*messages, *work, assistant("T-1 and T-7 failed.")]).check
    assert (texts(check.unsupported), texts(check.omitted)) == (["T-7"], ["T-2"])
    with pytest.raises(SummaryError, match="stopped before it"):
        delegate("Look", lambda messages: [*messages, *work])


def test_async_models():
    async def model(messages):
        return WHOLE

    assert asyncio.run(acompact(TALK, model, **SMALL)).summary == WHOLE
    assert asyncio.run(adelegate("Look", model)).summary == WHOLE
    with pytest.raises(TypeError, match="await acompact"):
        compact(TALK, model, **SMALL)
