import pytest
from model_calls import (
    ANALYST,
    FORMAL_CHINESE,
    LLAMACPP,
    OLLAMA_V1,
    OPENAI,
    PROXY,
    ROUTER,
    alarms,
    chat,
    chinese,
    claude,
    estimated,
    exchange,
    found,
    native,
    only,
    order_lines,
    prose,
    skipped,
    tool_call,
    tool_result,
    turns,
)
from recorded import checked, event
from support import assistant, system, user

from unsilent.text.tokens import exact_counter

RULE = "window-cut"
LONG = [ANALYST, user(order_lines(100) + "\n\nWho bought ORD-1003?")]
HISTORY = [
    ANALYST,
    FORMAL_CHINESE,
    *(m for n in range(10) for m in (user(order_lines(10, 10 * n + 1)), assistant("Noted."))),
    user("Thanks"),
]


def test_a_count_equal_to_num_ctx():
    finding = only(RULE, native(LONG, 512, num_ctx=512))
    assert finding.severity == "error"
    assert finding.message == f"Ollama cut the request: the model read 512 of about {estimated(LONG):,} tokens"
    assert finding.missing.startswith(
        "the system prompt and the start of the user's message; estimated from token counts"
    )
    assert finding.cause.startswith("the count is exactly the window of 512 tokens (options.num_ctx)")
    assert finding.help.startswith("set options.num_ctx to 4096")
    assert (finding.loss.kind, finding.loss.before, finding.loss.estimated) == ("window", 100, True)
    assert finding.loss.after == pytest.approx(100 * 512 / estimated(LONG), abs=2)
    assert finding.loss.missing[0] == "ORD-1001"
    assert [stage.lost_here for stage in finding.ledger] == [False, True, False]


@pytest.mark.parametrize(("read", "options"), [(2050, {}), (2051, {"num_ctx": 4096}), (2060, {"num_keep": 24})])
def test_the_half_window_of_newer_ollama(read, options):
    finding = only(RULE, native([ANALYST, user(order_lines(400))], read, **options))
    assert "leave of a window of 4,096 tokens" in finding.cause
    assert finding.severity == "error"


def test_the_oldest_messages_go_and_the_system_prompt_stays():
    finding = only(RULE, native(HISTORY, 480, num_ctx=512))
    assert finding.missing.startswith("15 messages from the start")
    assert (finding.loss.before, finding.loss.after) == (100, 30)
    assert "drops the oldest messages" in finding.cause


def test_a_tool_result_pushes_out_the_question():
    messages = [ANALYST, user("Who bought lamps?"), tool_call("{}"), tool_result(order_lines(100))]
    finding = only(RULE, native(messages, 512, num_ctx=512))
    assert finding.missing.startswith(
        "the system prompt, the user's question, 1 other message and the start of a tool result"
    )


def test_num_ctx_is_ignored_on_v1():
    finding = only(RULE, chat(LONG, 1024, url=OLLAMA_V1, options={"num_ctx": 8192}))
    assert "asks for num_ctx 8192, which Ollama ignores on /v1" in finding.cause
    assert "OLLAMA_CONTEXT_LENGTH=4096" in finding.help
    assert "options.num_ctx" not in finding.help


def test_num_ctx_above_the_trained_length():
    assert "was not granted" in only(RULE, native([user(order_lines(300))], 2048, num_ctx=100_000)).cause


def test_a_count_that_stalls():
    requests = turns(4, 18)
    counts = [int(1.2 * estimated(messages)) for messages in requests[:3]]
    counts.append(counts[-1] + 10)
    finding = only(
        RULE, *(chat(messages, read, url=OLLAMA_V1) for messages, read in zip(requests, counts, strict=True))
    )
    assert (finding.step, finding.severity) == (4, "warning")
    assert finding.cause.startswith("the request grew from about")


def test_a_fault_in_thirty_requests_is_one_finding():
    finding = only(RULE, *(native(messages, min(estimated(messages), 990), num_ctx=1000) for messages in turns(33)))
    assert "this happens in 30 calls, from step 4 to step 33" in finding.cause
    assert [evidence.step for evidence in finding.evidence] == [33, 33, 4]


def test_a_guard_of_four_characters_a_token_is_named_only_when_it_would_pass():
    assert "count_tokens_approximately" in only(RULE, native([user(chinese(60))], 1024, num_ctx=1024)).cause
    assert "count_tokens_approximately" not in only(RULE, native([user(prose(200))], 1024, num_ctx=1024)).cause


def test_a_context_shift():
    call = chat([user(order_lines(14))], 221, spent=150, marks=LLAMACPP)
    finding = only(RULE, call, windows={"*": 256})
    assert finding.message == "llama.cpp discarded part of the prompt when the reply outgrew its 256-token window"
    assert found(RULE, call, windows={"*": 512}) == []


@pytest.mark.parametrize(("side", "gone"), [("left", "ORD-1001"), ("right", "ORD-1100")])
def test_truncate_prompt_tokens(side, gone):
    finding = only(RULE, chat(LONG, 700, truncate_prompt_tokens=700, truncation_side=side))
    assert gone in finding.loss.missing
    assert finding.help.startswith("remove truncate_prompt_tokens")


@pytest.mark.parametrize("opt_in", [{"transforms": ["middle-out"]}, {"plugins": [{"id": "context-compression"}]}])
def test_middle_out(opt_in):
    finding = only(RULE, chat(HISTORY, 700, url=ROUTER, **opt_in))
    assert "from the middle" in finding.missing
    assert {"ORD-1001", "ORD-1050", "ORD-1100"}.intersection(finding.loss.missing) == {"ORD-1050"}


def test_truncation_auto():
    def responses(truncation):
        request = {"model": "gpt-4o", "input": HISTORY, "truncation": truncation}
        usage = {"input_tokens": 700, "output_tokens": 3}
        response = {"object": "response", "status": "completed", "output": [], "usage": usage}
        return exchange("https://api.openai.com/v1/responses", request, response)

    assert only(RULE, responses("auto")).help.startswith('set truncation: "disabled"')
    assert found(RULE, responses("disabled")) == []


@pytest.mark.parametrize("read", [1024, 731])
def test_an_unknown_server_is_only_suspected(read):
    finding = only(RULE, chat(LONG, read))
    assert finding.severity == "warning"
    assert finding.missing.startswith("if the server keeps the end")


def test_an_input_cut_and_an_output_cut_are_two_findings():
    assert alarms(native(LONG, 512, num_ctx=512, num_predict=40, spent=40, done="length")) == ["output-cut", RULE]


def test_a_stream_without_usage_cannot_be_told():
    stream = 'data: {"object":"chat.completion.chunk","choices":[{"delta":{"content":"x"},"finish_reason":"stop"}]}\n\n'
    call = chat(LONG, url=OLLAMA_V1, stream=True) | {"response": None, "response_stream": stream}
    [skip] = skipped(RULE, call)
    assert (skip.steps, skip.help) == ((1,), 'send stream_options: {"include_usage": true}')


def test_a_less_usual_window_size():
    assert "exactly 1,500" in only(RULE, chat([user(prose(150))], 1500, url=OLLAMA_V1)).cause


def test_what_an_estimate_cannot_settle_is_said():
    ask = [user(prose(86))]
    assert "may be the window" in skipped(RULE, chat(ask, 1024, url=OLLAMA_V1))[0].reason
    assert "so close to the window" in skipped(RULE, native(ask, 1010, num_ctx=1100))[0].reason


def test_a_huge_request_says_that_its_records_were_not_counted():
    finding = only(RULE, native([user(prose(150_000))], 4096))
    assert finding.missing.endswith("the request is too large to name the records")


def test_attachments_cannot_be_counted():
    call = native([user(order_lines(100)) | {"images": ["AAAA"]}], 300)
    assert found(RULE, call) == []
    assert "attachments" in skipped(RULE, call)[0].reason


def test_chinese_far_over_a_known_window():
    history = [message for _ in range(12) for message in (user(chinese(2)), assistant("Noted."))]
    finding = only(RULE, native([*history, user("Thanks")], 503, num_ctx=512))
    assert (finding.severity, finding.message[:19]) == ("warning", "Ollama probably cut")


class TestQuiet:
    @pytest.mark.parametrize("tokenizer", ["qwen3", "deepseek_v3", "kimi_k2"])
    @pytest.mark.parametrize("url", [OLLAMA_V1, PROXY])
    def test_a_tokenizer_that_spends_half_the_estimate(self, url, tokenizer):
        text = FORMAL_CHINESE * 61
        assert alarms(chat([user(text)], exact_counter(tokenizer)(text) + 8, url=url)) == []

    def test_a_table_drawn_with_box_characters(self):
        table = "\n".join(f"├{'─' * 100}┤\n│ row {n} │" for n in range(50))
        assert found(RULE, native([user(table)], exact_counter("o200k_base")(table))) == []

    @pytest.mark.parametrize("url", [OLLAMA_V1, OPENAI, PROXY])
    def test_a_round_count_that_the_request_explains(self, url):
        assert found(RULE, chat([user(prose(86))], 1024, url=url)) == []

    def test_a_round_count_under_a_known_window(self):
        assert found(RULE, native([user(order_lines(70))], 1024, num_ctx=4096)) == []

    def test_a_round_count_that_a_later_call_exceeds(self):
        assert (
            alarms(chat([user(order_lines(70))], 1024, url=OLLAMA_V1), chat([user(prose(200))], 2407, url=OLLAMA_V1))
            == []
        )

    @pytest.mark.parametrize("url", [ROUTER, PROXY, OPENAI])
    def test_a_router_switches_to_a_tokenizer_that_spends_half(self, url):
        first = [user(chinese(40))]
        second = [*first, assistant("Noted."), user("请继续分析这些记录。")]
        assert (
            alarms(
                chat(first, int(1.7 * estimated(first)), url=url), chat(second, int(0.8 * estimated(second)), url=url)
            )
            == []
        )

    @pytest.mark.parametrize("url", [OLLAMA_V1, PROXY])
    def test_thinking_is_dropped_between_turns(self, url):
        first = [user(prose(30)), tool_call("{}") | {"reasoning_content": prose(200)}, tool_result("done")]
        second = [*first, assistant("Noted."), user("And now?")]
        assert alarms(chat(first, estimated(first) + 2400, url=url), chat(second, estimated(second), url=url)) == []

    @pytest.mark.parametrize("url", [OLLAMA_V1, PROXY, OPENAI])
    def test_cached_tokens_are_left_out_of_the_count(self, url):
        first = [system(prose(200)), user("Hello")]
        second = [*first, assistant("Noted."), user(prose(30))]
        assert alarms(chat(first, estimated(first), url=url), chat(second, 370, url=url)) == []

    def test_anthropic_counts_its_cache_apart(self):
        assert alarms(claude([user(order_lines(300))], 512, usage={"cache_read_input_tokens": 4600})) == []

    def test_a_gateway_guesses_four_characters_a_token(self):
        assert alarms(chat([user(chinese(60))], len(chinese(60)) // 4)) == []

    def test_a_template_leaves_the_tools_out_after_a_result(self):
        tools = {"tools": [{"type": "function", "function": {"name": "save", "description": prose(100)}}]}
        first = [user(prose(20))]
        second = [*first, tool_call("{}"), tool_result(prose(5))]
        calls = (
            native(first, estimated(first) + 1250, reply=second[1], fields=tools),
            native(second, estimated(second), fields=tools),
        )
        assert alarms(*calls) == []


@pytest.mark.parametrize(
    ("fields", "remedy"),
    [
        ({"marks": {"system_fingerprint": "vllm-0.11.0"}}, "start vLLM with --max-model-len"),
        ({"url": "http://localhost:1234/v1/chat/completions"}, "raise the server's context window"),
        ({}, "send less in one request"),
    ],
)
def test_the_remedy_fits_the_server(fields, remedy):
    assert only(RULE, chat(LONG, 1024, **fields), windows={"*": 1024}).help.startswith(remedy)


def test_only_ollamas_own_api_can_be_told_not_to_cut():
    assert '"truncate": false' in only(RULE, native(LONG, 512, num_ctx=512)).help
    assert '"truncate": false' not in only(RULE, chat(LONG, 1024, url=OLLAMA_V1)).help


def test_a_count_far_under_the_request_says_what_it_is_set_against():
    assert only(RULE, chat(LONG, 331)).cause.startswith("the request cannot take fewer than")


def test_a_request_that_was_sent_again_and_read_whole_is_a_note():
    finding = only(RULE, native(LONG, 512, num_ctx=512), native(LONG, estimated(LONG), num_ctx=8192))
    assert (finding.severity, finding.cause.endswith("step 2 sent it again and it was read whole")) == ("note", True)


@pytest.mark.parametrize(("question", "severity"), [("Thanks", "warning"), ("How many lamps in all?", "error")])
def test_old_messages_matter_to_a_question_about_the_whole(question, severity):
    assert only(RULE, native([*HISTORY[:-1], user(question)], 512, num_ctx=512)).severity == severity


def test_why_a_count_cannot_be_judged():
    assert skipped(RULE, chat(LONG))[0].reason == "the recording has no count of input tokens"
    no_body = chat(LONG, 900) | {"request": {"model": "house-model"}}
    assert skipped(RULE, no_body)[0].reason == "the log has no whole request body"


def test_a_count_that_may_leave_out_the_cache_is_in_doubt_only_where_the_server_cuts():
    first = [system(prose(200)), user("Hello")]
    second = [*first, assistant("Noted."), user(prose(30))]

    def reasons(url):
        return [
            skip.reason for skip in skipped(RULE, chat(first, estimated(first), url=url), chat(second, 370, url=url))
        ]

    assert reasons(PROXY) == []
    assert "cached tokens are probably left out" in reasons(OLLAMA_V1)[0]


def test_a_count_far_under_the_models_own_rate():
    other = [ANALYST, user(order_lines(40, 500))]
    calls = chat(other, 2 * estimated(other), url=OLLAMA_V1), chat(LONG, estimated(LONG), url=OLLAMA_V1)
    assert only(RULE, *calls).cause.startswith("at the rate of this model's other calls")


def test_a_cut_takes_at_least_the_oldest_message():
    history = [ANALYST, user(order_lines(60)), assistant("Noted."), user("Thanks")]
    finding = only(RULE, native(history, estimated(history) - 200, num_ctx=estimated(history) - 200))
    assert finding.missing.startswith("1 message from the start")


def test_a_stream_that_the_program_gave_up_is_not_asked_for_its_counts():
    stream = 'data: {"choices":[{"index":0,"delta":{"content":"The"}}]}\n\n'
    request = {"model": "m", "messages": LONG, "stream": True}
    given_up = event("http", method="POST", url=PROXY, status=200, request=request, stream=stream, outcome="abandoned")
    assert RULE not in [skip.rule for skip in checked(given_up).runs[0].skipped]
