import pytest
from model_calls import (
    OLLAMA_V1,
    OPENAI,
    chat,
    chinese,
    claude,
    estimated,
    native,
    order_lines,
    prose,
    turns,
    wire,
)
from support import assistant, user

import unsilent
from unsilent.formats import read_recording
from unsilent.ledger.reconcile import Reconciler, counting
from unsilent.ledger.reconcile.servers import is_local, is_provider, listed_window
from unsilent.ledger.reconcile.signs import halves
from unsilent.model import Endpoint, Limit, Settings, Step
from unsilent.text.tokens import TokenizerUnavailable, exact_counter
from unsilent.threads import group_into_runs

ASK = [user(prose(50))]


def readings(*exchanges, **settings):
    runs = group_into_runs(read_recording("log", wire(*exchanges)))
    reconciler = Reconciler(runs, Settings(**settings))
    return [reconciler.reading(step) for run in runs for step in run.calls]


def test_a_known_model_is_counted_exactly():
    [reading] = readings(chat(ASK, 607, url=OPENAI, model="gpt-4o"))
    assert (reading.basis, reading.sent) == ("exact", exact_counter("o200k_base")(prose(50)) + 7)
    assert reading.summary == "607 tokens, all that was sent"


def test_an_estimate_never_claims_that_all_was_read():
    assert readings(chat(ASK, estimated(ASK)))[0].summary == f"{estimated(ASK)} tokens, about what was sent"
    assert readings(chat(ASK, 900))[0].summary == "900 tokens"
    assert readings(native(ASK, 607))[0].summary == "607 tokens"


@pytest.mark.parametrize("read", [None, 0])
def test_missing_usage_is_not_zero(read):
    [reading] = readings(chat(ASK, read))
    assert (reading.reported, reading.summary, reading.cut) == (None, "not reported", None)


def test_other_runs_of_the_same_model_calibrate_a_call():
    small, large = [user(chinese(20))], [user(chinese(40))]
    first, second, other = readings(chat(small, 2 * estimated(small)), chat(large), chat(large, model="another"))
    assert (first.basis, second.basis, other.basis) == ("estimate", "calibrated", "estimate")
    assert second.sent == pytest.approx(2 * estimated(large), rel=0.03)


def test_chinese_does_not_calibrate_english():
    costly = [user(chinese(12))]
    english = readings(native(costly, 2 * estimated(costly)), native(ASK, estimated(ASK)))[1]
    assert (english.basis, english.cut) == ("estimate", None)


def test_a_cut_call_calibrates_nothing():
    long = [user(prose(100))]
    first, second = readings(native(long, 512, num_ctx=512), native([user(prose(110))], 512, num_ctx=512))
    assert (first.basis, second.basis, first.sent) == ("estimate", "estimate", estimated(long))


def test_a_reply_shows_what_chinese_costs_on_ollama():
    ask = [user(chinese(20))]
    [costly] = readings(native(ask, 1500, reply="这些门店都需要尽快整改消防设施", spent=30))
    [thinking] = readings(native(ask, 1500, reply="这些门店都需要尽快整改消防设施", spent=300))
    assert costly.sent > 1.8 * estimated(ask)
    assert thinking.sent == estimated(ask)


def test_each_distinct_message_is_counted_once(monkeypatch):
    counted = []
    real = counting.estimate
    monkeypatch.setattr(counting, "estimate", lambda text: counted.append(text) or real(text))
    assert all(reading.sent for reading in readings(*(chat(messages, 100) for messages in turns(30))))
    assert len(counted) == len(set(counted)) == 32


@pytest.fixture
def loaded(monkeypatch):
    names = []
    monkeypatch.setattr(counting, "exact_counter", lambda name: names.append(name) or exact_counter(name))
    return names


@pytest.mark.parametrize(
    ("url", "read"), [(OPENAI, 607), (OPENAI, None), ("https://gateway.example/v1/chat/completions", 900)]
)
def test_a_check_loads_no_vocabulary_where_the_estimate_leaves_no_doubt(loaded, url, read):
    report = unsilent.check(wire(chat(ASK, read, url=url, model="gpt-4o")))
    assert [finding.rule for finding in report.runs[0].findings] == ["limits-in-force"]
    assert loaded == []


@pytest.mark.parametrize(
    ("url", "read"), [(OPENAI, 300), (OPENAI, 1100), ("https://gateway.example/v1/chat/completions", 3001)]
)
def test_a_count_far_from_the_estimate_is_set_against_an_exact_one(loaded, url, read):
    report = unsilent.check(wire(chat(ASK, read, url=url, model="gpt-4o")))
    [found] = [finding for finding in report.runs[0].findings if finding.rule == "token-mismatch"]
    assert "off our exact one" in found.cause
    assert loaded == ["o200k_base"]


@pytest.mark.parametrize(
    ("url", "local", "provider"),
    [("127.0.0.1:8000", True, False), ("[::1]:8000", True, False), ("api.openai.com", False, True), ("", False, False)],
)
def test_the_address_of_a_span_needs_no_scheme(url, local, provider):
    step = Step(id="1", kind="model", endpoint=Endpoint(url=url))
    assert (is_local(step), is_provider(step)) == (local, provider)


def test_a_huge_request_is_estimated():
    assert readings(chat([user(prose(40_000))], url=OPENAI, model="gpt-4o"))[0].basis == "estimate"


def test_a_configured_tokenizer_is_used_or_is_an_error():
    assert readings(chat(ASK), tokenizers={"house-*": "qwen3"})[0].basis == "exact"
    with pytest.raises(TokenizerUnavailable):
        readings(chat(ASK), tokenizers={"house-*": "nope"})


def test_where_a_window_comes_from():
    def window(exchange, **settings):
        return readings(exchange, **settings)[0].window

    assert window(native(ASK, 600, num_ctx=2048), windows={"*": 999}) == Limit(2048, "options.num_ctx")
    assert window(chat(ASK, 600, url=OLLAMA_V1, options={"num_ctx": 2048})) is None
    assert window(chat(ASK, 600, url=OPENAI, model="gpt-4o")).value == 128_000
    assert window(chat(ASK, 600, url=OPENAI, model="gpt-4o"), windows={"gpt-4*": 8000}).value == 8000
    assert window(chat(ASK, 600, url="http://localhost:1234/v1/chat/completions", model="gpt-4o")) is None
    assert window(chat(ASK, 600), windows={"*": 500}) is None  # the count disproves it


@pytest.mark.parametrize(
    "model", ["claude-sonnet-4-5", "anthropic/claude-sonnet-4-5", "us.anthropic.claude-sonnet-4-5-20250929-v1:0"]
)
def test_the_table_knows_a_model_under_its_resellers_names(model):
    assert listed_window(model).value == 200_000


def test_cached_tokens_count_as_read():
    [reading] = readings(claude(ASK, 7, usage={"cache_read_input_tokens": 640}))
    assert (reading.reported, reading.cut, reading.miscount) == (647, None, "")


def test_thinking_widens_the_range_and_is_not_expected():
    plain = [user(order_lines(5)), assistant("Five."), user("Sure?")]
    thought = [plain[0], assistant(f"<think>{prose(90)}</think>Five."), plain[2]]
    [reading] = readings(native(thought, estimated(plain)))
    assert (reading.sent, reading.cut) == (estimated(plain), None)


def test_the_half_windows_that_users_report():
    assert (halves(4096), halves(32768), halves(65536)) == ({2050, 2051}, {16386, 16387}, {32770, 32771})
