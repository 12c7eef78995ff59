from model_calls import OPENAI, chat, found, only, prose
from support import user

RULE = "window-overcommitted"
ASK = [user(prose(583))]
WINDOWS = {"*": 8000}


def test_the_worked_example():
    finding = only(RULE, chat(ASK, 7000, max_tokens=2000), windows=WINDOWS)
    assert finding.message == "7,000 tokens of input plus 2,000 for output exceed the window of 8,000"
    assert "less max_tokens=2000 leaves 6,000 for input" in finding.cause
    assert finding.help.startswith("lower max_tokens to 1000, or ")
    assert finding.severity == "note"


def test_a_warning_when_the_reply_is_not_known_to_have_finished():
    assert only(RULE, chat(ASK, 7000, max_tokens=2000, finish=None), windows=WINDOWS).severity == "warning"


def test_an_exact_fit_is_quiet():
    assert found(RULE, chat(ASK, 7000, max_tokens=1000), windows=WINDOWS) == []


def test_a_window_from_the_table_is_only_a_hint():
    assert found(RULE, chat(ASK, 7000, max_tokens=2000, url=OPENAI, model="gpt-4")) == []


def test_a_reply_that_was_cut_is_left_to_its_own_rule():
    assert found(RULE, chat(ASK, 7000, max_tokens=2000, spent=1000, finish="length"), windows=WINDOWS) == []


def test_an_input_that_cannot_fit_needs_no_usage_to_show_it():
    finding = only(RULE, chat(ASK), windows={"*": 4096})
    assert finding.severity == "warning"
    assert finding.message.endswith("tokens of input exceed the window of 4,096")
