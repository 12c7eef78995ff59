import json
import sys
import time
import timeit
import uuid

import pytest
from hypothesis import given
from hypothesis import strategies as st
from model_calls import FORMAL_CHINESE

from unsilent.text.tokens import (
    TokenizerUnavailable,
    by_model,
    estimate,
    estimate_tokens,
    exact_counter,
    tokenizer_for,
)

ROWS = [{"id": f"ORD-{1000 + n}", "customer": "Alice", "total": n * 37.5, "status": "shipped"} for n in range(40)]
TEXTS = {
    "english": "The committee met on Tuesday to review the delayed shipments, and agreed to write again. " * 9,
    "chinese": "你好，我昨天买的那个水壶到现在还没发货，能不能帮我查一下是什么情况？" * 9,
    "json": json.dumps(ROWS),
    "indented json": json.dumps(ROWS, indent=2),
    "csv": "\n".join(",".join(map(str, row.values())) for row in ROWS),
    "uuids": "\n".join(str(uuid.uuid5(uuid.NAMESPACE_DNS, str(n))) for n in range(40)),
}


@pytest.mark.parametrize("kind", TEXTS)
def test_the_estimate_is_near_o200k(kind):
    assert estimate_tokens(TEXTS[kind]) == pytest.approx(exact_counter("o200k_base")(TEXTS[kind]), rel=0.15)


@pytest.mark.parametrize("tokenizer", ["o200k_base", "cl100k_base", "qwen3", "deepseek_v3", "llama2", "gemma3"])
def test_the_range_holds_every_tokenizer(tokenizer):
    for text in [*TEXTS.values(), FORMAL_CHINESE * 9]:
        assert estimate(text).least <= exact_counter(tokenizer)(text) <= estimate(text).most


@pytest.mark.parametrize("unit", ["-", "=", " ", "\n", ".", "a", "0", "─", "\t", "*", "/", "!"])
def test_the_floor_holds_for_runs_of_one_character(unit):
    assert estimate(unit * 4000).least <= exact_counter("o200k_base")(unit * 4000)


@given(st.text(st.characters(exclude_categories=())))
def test_any_text_has_an_ordered_range(text):
    count = estimate(text)
    assert count.least <= count.likely <= count.most
    assert bool(count.likely) == bool(text)


def test_a_long_text_is_sampled_evenly_and_fast():
    english, chinese = TEXTS["english"] * 6000, TEXTS["chinese"] * 6000
    text = english + chinese
    assert min(timeit.repeat(lambda: estimate_tokens(text), timer=time.thread_time, number=1, repeat=3)) < 0.15
    parts = estimate_tokens(TEXTS["english"]) + estimate_tokens(TEXTS["chinese"])
    assert estimate_tokens(text) == pytest.approx(6000 * parts, rel=0.03)


def test_exact_counts_survive_lone_surrogates_and_special_tokens():
    count = exact_counter("o200k_base")
    assert count("hello world") == 2
    assert count("half \ud83d") == count("half \ufffd")
    assert count("<|endoftext|>") > 1


@pytest.mark.parametrize(
    ("model", "tokenizer"),
    [
        ("gpt-4o-mini", "o200k_base"),
        ("openai/gpt-5", "o200k_base"),
        ("o3-mini", "o200k_base"),
        ("gpt-4-turbo", "cl100k_base"),
        ("Qwen/Qwen3-8B", "qwen3"),
        ("qwen2.5:7b", "qwen3"),
        ("DeepSeek-R1-Distill-Qwen-7B", "qwen3"),
        ("llama3.2:latest", "llama3"),
        ("codellama:34b", "llama2"),
        ("deepseek-chat", "deepseek_v3"),
        ("qwen3.5:9b", None),
        ("deepseek-r1:7b", None),
        ("claude-sonnet-4-5", None),
    ],
)
def test_a_name_implies_a_tokenizer(model, tokenizer):
    assert tokenizer_for(model, {}) == tokenizer


def test_configuration_outranks_the_name_and_a_local_alias_implies_nothing():
    assert tokenizer_for("gpt-4o", {"gpt-*": "qwen3"}) == "qwen3"
    assert tokenizer_for("gpt-4o", {}, local=True) is None


def test_the_most_particular_entry_wins():
    table = {"*": 1, "qwen*": 2, "Qwen3": 3}
    assert [by_model(table, name) for name in ("phi", "qwen2", "qwen3:latest")] == [1, 2, 3]


def test_an_unknown_tokenizer_is_named_with_the_choices():
    with pytest.raises(TokenizerUnavailable, match=r"cannot load the tokenizer 'nope'.*o200k_base"):
        exact_counter("nope")
    with pytest.raises(TokenizerUnavailable, match=r"absent\.json"):
        exact_counter("absent.json")


def test_without_the_extra_only_a_configured_tokenizer_is_an_error(monkeypatch):
    monkeypatch.setitem(sys.modules, "splintr", None)
    assert tokenizer_for("gpt-4o", {}) is None
    with pytest.raises(TokenizerUnavailable, match=r"unsilent\[tokenizers\]"):
        exact_counter.__wrapped__("qwen3")
