"""Real exchanges with Ollama, checked by the product. The server's own log says which of them were cut."""

import pytest
from model_calls import ANALYST, chinese, order_lines
from support import assistant, user

import unsilent

pytestmark = pytest.mark.services

SMALL, LARGE = 512, 4096
PAGES = {
    "english": lambda page: order_lines(5, 5 * page + 1),
    "chinese": lambda page: chinese(2).replace("第", f"{page}区第"),
}
QUESTIONS = {"english": "Which order is the first?", "chinese": "第一家门店有什么问题？"}


def one_long_message(language):
    return [ANALYST, user("\n".join(map(PAGES[language], range(10))) + "\n\n" + QUESTIONS[language])]


def long_history(language):
    turns = [message for page in range(12) for message in (user(PAGES[language](page)), assistant("Noted."))]
    return [ANALYST, *turns, user(QUESTIONS[language])]


def findings(ollama, rule):
    return [f for run in unsilent.check(ollama.wire_log()).runs for f in run.findings if f.rule == rule]


# Each request takes a CPU many seconds, so these cover every pair of route, language and request, not every triple.
@pytest.mark.parametrize(
    ("api", "language", "request_of", "what_goes"),
    [
        ("native", "english", one_long_message, "the system prompt"),
        ("compatible", "chinese", one_long_message, "the system prompt"),
        ("native", "chinese", long_history, "messages from the start"),
        ("compatible", "english", long_history, "messages from the start"),
    ],
)
def test_both_stages_of_a_cut_are_found(ollama, api, language, request_of, what_goes):
    getattr(ollama, api)(request_of(language), window=SMALL, cap=48)
    assert ollama.logged_a_cut()
    [finding] = findings(ollama, "window-cut")
    assert finding.severity != "note"
    assert what_goes in finding.missing
    assert ("options.num_ctx" if api == "native" else "OLLAMA_CONTEXT_LENGTH") in finding.help


@pytest.mark.parametrize(
    ("api", "language", "request_of"),
    [("compatible", "english", one_long_message), ("native", "chinese", long_history)],
)
def test_the_same_requests_in_a_large_window_are_clean(ollama, api, language, request_of):
    getattr(ollama, api)(request_of(language), window=LARGE, cap=48)
    assert not ollama.logged_a_cut()
    assert findings(ollama, "window-cut") == []


def test_a_growing_conversation_gives_one_finding(ollama):
    messages = [ANALYST]
    for page in range(7):
        messages = [*messages, user(PAGES["english"](page))]
        ollama.compatible(messages, window=SMALL)
        messages = [*messages, ollama.exchanges[-1]["response"]["choices"][0]["message"]]
    assert ollama.logged_a_cut()
    assert len(findings(ollama, "window-cut")) == 1


def test_num_ctx_does_nothing_on_v1(ollama):
    ollama.compatible(one_long_message("english"), window=SMALL, options={"num_ctx": LARGE})
    assert "which Ollama ignores on /v1" in findings(ollama, "window-cut")[0].cause


def test_the_advice_to_turn_truncation_off_makes_the_cut_loud(ollama):
    ollama.native(one_long_message("english"), window=SMALL, truncate=False)
    assert (len(findings(ollama, "window-refused")), findings(ollama, "window-cut")) == (1, [])


def test_a_stream_can_be_checked_only_with_usage(ollama):
    ollama.compatible(one_long_message("english"), window=SMALL, stream=True)
    [run] = unsilent.check(ollama.wire_log()).runs
    assert "include_usage" in next(skip.help for skip in run.skipped if skip.rule == "window-cut")
    ollama.compatible(one_long_message("english"), window=SMALL, stream=True, stream_options={"include_usage": True})
    assert len(findings(ollama, "window-cut")) == 1


def test_a_reply_cut_by_num_predict(ollama):
    ollama.native([user("Describe the history of Paris in a long paragraph.")], window=SMALL, cap=20)
    [finding] = findings(ollama, "output-cut")
    assert (finding.severity, finding.message) == ("error", "the answer was cut at 20 tokens")
