import pytest
from model_calls import alarms, chat, claude, found, only, order_lines, prose, skipped, turns
from recorded import checked, event
from storytelling import Script
from support import URL, assistant, system, user

from unsilent.diagnosis import diagnose
from unsilent.model import Settings

RULE = "output-cut"
ASK = [user("Describe the road from the village to the coast.")]
HALF = prose(5) + " After that it"


def cut(messages=ASK, reply=HALF, cap=64, **fields):
    return chat(messages, 20, reply=reply, finish="length", spent=cap, max_tokens=cap, **fields)


def test_cut_and_used():
    finding = only(RULE, cut())
    assert (finding.severity, finding.message) == ("error", "the answer was cut at 64 tokens")
    assert finding.cause == "the reply reached max_tokens=64; the stop reason is length"
    assert finding.help.startswith("raise max_tokens")
    assert (finding.loss.kind, finding.loss.before) == ("output", None)


def test_records_are_counted_when_the_answer_was_listing_them():
    finding = only(RULE, cut([user(order_lines(30) + "\n\nList them all.")], order_lines(12) + "\nORD-10", 200))
    assert finding.message == "the answer was cut at 200 tokens, after 12 of 30 records"
    assert finding.loss.missing == tuple(f"ORD-{n}" for n in range(1013, 1031))


def test_but_not_when_it_only_quoted_a_few():
    assert only(RULE, cut([user(order_lines(30))], order_lines(2) + "\n" + prose(20), 200)).loss.before is None


@pytest.mark.parametrize(
    ("second", "how"),
    [
        (ASK, "asked again"),
        ([*ASK, assistant(HALF)], "continued it"),
        ([*ASK, assistant(HALF), user("Continue where you left off.")], "continued it"),
        ([*ASK, assistant(HALF), user("请继续")], "continued it"),
    ],
)
def test_cut_and_recovered(second, how):
    finding = only(RULE, cut(), chat(second, reply="reaches the sea.", max_tokens=500))
    assert finding.severity == "note"
    assert finding.cause.endswith(f"step 2 {how} and finished")


def test_a_continuation_that_is_cut_too_recovers_nothing():
    finding = only(RULE, cut(), cut([*ASK, assistant(HALF), user("continue")], prose(5, "hills")))
    assert (finding.severity, finding.step) == ("error", 1)


def test_a_new_question_is_no_recovery():
    assert only(RULE, cut(), chat([*ASK, assistant(HALF), user("What about trains?")])).severity == "error"


def test_many_cuts_by_one_cap_are_one_finding():
    assert "in 30 calls" in only(RULE, *(cut(messages, "Noted.") for messages in turns(30, 1))).cause


@pytest.mark.parametrize(
    "call",
    [
        cut(reply="The", cap=1),
        cut([user("ping")], "Pong! How can I", cap=5),
        cut([system("Answer yes or no."), *ASK], "Yes, it", cap=3),
        cut(reply="B) the", cap=4, logprobs=True),
        claude(ASK, 20, content=[], stop="max_tokens", spent=0, max_tokens=0),
    ],
)
def test_a_tiny_cap_on_purpose(call):
    assert only(RULE, call).severity == "note"


@pytest.mark.parametrize("question", ["What is the capital of France?", "法国的首都是哪里？", "Name three rivers."])
def test_a_tiny_cap_by_mistake(question):
    assert alarms(cut([user(question)], "The capital of", cap=4)) == [RULE]


def test_a_cap_that_is_not_in_the_request():
    assert "a default of the server" in only(RULE, chat(ASK, 20, reply=HALF, finish="length", spent=4096)).cause
    assert "a lower limit applied" in only(RULE, chat(ASK, 20, finish="length", spent=4096, max_tokens=9000)).cause


def test_without_a_stop_reason():
    assert only(RULE, chat(ASK, 20, finish=None, spent=64, max_tokens=64)).severity == "warning"
    assert skipped(RULE, chat(ASK, 20, finish=None, spent=30, max_tokens=64)) == []
    assert skipped(RULE, chat(ASK, finish=None))[0].reason == "the recording has no known stop reason"


def test_a_finished_reply_as_long_as_its_cap_is_whole():
    assert found(RULE, chat(ASK, 20, spent=64, max_tokens=64)) == []


def test_a_retry_with_a_new_system_prompt_is_asking_again():
    finding = only(RULE, cut([system("Be thorough."), *ASK]), chat([system("Be brief."), *ASK], max_tokens=64))
    assert finding.cause.endswith("step 2 asked again and finished")


def test_a_reply_that_the_program_stopped_reading_needs_no_advice_on_recording():
    stream = 'data: {"choices":[{"index":0,"delta":{"content":"The"}}]}\n\n'
    request = {"model": "m", "messages": ASK, "stream": True}
    given_up = event("http", method="POST", url=URL, status=200, request=request, stream=stream, outcome="abandoned")
    assert [(skip.rule, skip.help) for skip in checked(given_up).runs[0].skipped] == [(RULE, "")]


def test_a_transcript_with_no_stop_reason_says_so():
    [run] = diagnose(Script().user("Describe the road.").say(HALF).recording("transcript"), Settings())
    assert ["no stop reason" in skip.reason for skip in run.skipped if skip.rule == RULE] == [True]
