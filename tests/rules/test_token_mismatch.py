import pytest
from model_calls import OLLAMA_V1, OPENAI, PROXY, chat, estimated, found, only, prose
from support import assistant, user

RULE = "token-mismatch"
ASK = [user(prose(100))]
EXACT = 1207


def counted_exactly(read, url=OPENAI):
    return chat(ASK, read, url=url, model="gpt-4o")


@pytest.mark.parametrize("share", [0.75, 0.91, 1, 1.09, 1.25])
def test_within_thirty_percent_is_quiet(share):
    assert found(RULE, counted_exactly(int(share * EXACT))) == []


def test_a_higher_count_is_never_a_loss():
    finding = only(RULE, counted_exactly(2414))
    assert finding.message == "the server reports 2,414 input tokens where we count 1,207: miscounting is likelier"
    assert (finding.severity, finding.cause[:35]) == ("note", "the count is 100% off our exact one")


def test_a_provider_that_refuses_overflows_has_not_cut():
    assert only(RULE, counted_exactly(601)).message.endswith("miscounting is likelier")


def test_a_count_that_no_tokenizer_could_give():
    assert only(RULE, counted_exactly(201, PROXY)).message.endswith("loss is likelier")


def test_cached_tokens_left_out_of_a_calibrated_count():
    finding = only(RULE, chat(ASK, estimated(ASK)), chat([*ASK, assistant("Noted."), user("Go on")], 14))
    assert "off our calibrated one" in finding.cause
    assert "cached tokens are probably left out" in finding.cause


def test_an_estimate_accuses_nobody():
    assert found(RULE, chat(ASK, 3000)) == []


def test_it_never_doubles_window_cut():
    call = chat(ASK, 512, url=OLLAMA_V1, model="qwen3:8b")
    assert (len(found("window-cut", call)), found(RULE, call)) == (1, [])
