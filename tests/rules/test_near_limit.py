from model_calls import chat, found, native, only, prose
from support import user

RULE = "near-limit"
ASK = [user(prose(66))]


def test_a_request_within_a_fifth_of_the_window():
    finding = only(RULE, native(ASK, 800, num_ctx=1000))
    assert (finding.severity, finding.message) == ("note", "the request takes 80% of the window")
    assert finding.cause == "800 of 1,000 tokens (options.num_ctx)"
    assert found(RULE, native(ASK, 799, num_ctx=1000)) == []


def test_a_reply_within_a_fifth_of_its_cap():
    assert only(RULE, chat(ASK, 800, spent=90, max_tokens=100)).message == "the reply takes 90% of its output cap"
    assert found(RULE, chat(ASK, 800, spent=79, max_tokens=100)) == []


def test_a_limit_that_was_hit_is_not_also_near():
    assert found(RULE, native(ASK, 512, num_ctx=512)) == []
    assert found(RULE, chat(ASK, 800, spent=100, max_tokens=100, finish="length")) == []
