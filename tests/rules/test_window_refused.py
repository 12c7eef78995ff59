import pytest
from model_calls import PROXY, alarms, chat, exchange, found, only, prose
from recorded import checked, event
from support import user

RULE = "window-refused"
ASK = [user("Summarise this."), user(prose(400))]
CONTEXT = "This model's maximum context length is 4096 tokens. However, "


def refusal(text, messages=ASK, status=400, **fields):
    return exchange(
        PROXY, {"model": "house-model", "messages": messages, **fields}, {"error": {"message": text}}, status
    )


@pytest.mark.parametrize(
    "text",
    [
        CONTEXT + "your messages resulted in 5000 tokens.",
        CONTEXT + "you requested 6000 tokens (5000 in the messages, 1000 in the completion).",
        CONTEXT + "your prompt contains at least 5000 input tokens",
        "prompt is too long: 5,000 tokens > 4,096 maximum",
        "The model returned the following errors: prompt is too long: 5000 tokens > 4096 maximum",
        "The input token count (5000) exceeds the maximum number of tokens allowed (4096).",
        "Input length (5000) exceeds model's maximum context length (4096).",
        "Input tokens exceed the configured limit of 4,096 tokens. Your messages resulted in 5,000 tokens.",
        "The input (5000 tokens) is longer than the model's context length (4096 tokens).",
        "Requested token count exceeds the model's maximum context length of 4096 tokens. You requested a total of "
        "6000 tokens: 5000 tokens from the input messages and 1000 tokens for the completion.",
        "`inputs` tokens + `max_new_tokens` must be <= 4096. Given: 5000 `inputs` tokens and 20 `max_new_tokens`",
        "This model's maximum prompt length is 4096 but the request contains 5000 tokens.",
        "Prompt contains 5000 tokens and 0 draft tokens, too large for model with 4096 maximum context length",
        "request (5000 tokens) exceeds the available context size (4096 tokens), try increasing it",
    ],
)
def test_the_numbers_are_read(text):
    finding = only(RULE, refusal(text))
    assert finding.message == "the server refused a request of 5,000 tokens: its window is 4,096"
    assert finding.cause.startswith("the input is 904 tokens over the window")
    assert finding.severity == "error"


@pytest.mark.parametrize(
    "text",
    [
        "Your input exceeds the context window of this model.",
        "Input is too long for requested model.",
        "The number of tokens to keep from the initial prompt is greater than the context length.",
        "Invalid request: Your request exceeded model token limit: 4096",
        "Error code: 400 - {'error': {'code': '1261', 'message': 'Prompt exceeds max length'}}",
        "Total tokens of image and text exceed max message tokens.",
        "invalid params, context window exceeds limit (2013)",
        "<400> InternalError.Algo.InvalidParameter: Range of input length should be [1, 4096]",
        CONTEXT + "your prompt contains 21000 characters",
        "the prompt is longer than the context length currently available to the model",
        "the input length exceeds the context length",
        "litellm.ContextWindowExceededError: too long",
    ],
)
def test_our_count_stands_in_where_the_server_gives_none(text):
    assert only(RULE, refusal(text)).message.startswith("the server refused a request of about 4,")


@pytest.mark.parametrize(
    "text",
    [
        "input length and `max_tokens` exceed context limit: 3000 + 2000 > 4096",
        CONTEXT + "you requested 5000 tokens (3000 in the messages, 2000 in the completion).",
        CONTEXT + "you requested 2000 output tokens and your prompt contains 3000 input tokens",
    ],
)
def test_a_smaller_cap_when_the_input_alone_fits(text):
    assert (
        only(RULE, refusal(text, max_tokens=2000)).help
        == "lower max_tokens to 1096 or less; the prompt need not change"
    )


def test_inside_a_success():
    assert alarms(refusal("request exceeds the available context size", status=200)) == ["input-too-long", RULE]


def test_retries_are_one_finding():
    assert "in 3 calls" in only(RULE, *[refusal("prompt is too long")] * 3).cause


def test_a_later_call_that_goes_through_makes_it_a_note():
    finding = only(
        RULE, refusal("exceed context limit: 3000 + 2000 > 4096", max_tokens=2000), chat(ASK, max_tokens=500)
    )
    assert finding.severity == "note"
    assert finding.cause.endswith("step 2 went through")


def test_other_errors_are_not_overflows():
    assert found(RULE, refusal("Rate limit reached: 30000 tokens per min", status=429)) == []
    assert found(RULE, refusal("Range of input length should be [1, 4096]", [user("")])) == []


def test_of_two_refusals_the_one_that_lasted_is_shown():
    said, other = CONTEXT + "your messages resulted in 5000 tokens.", [user(prose(400, "hills"))]
    calls = refusal(said), chat(ASK[1:], 900), refusal(said, other)
    events = [event("http", **call) for call in calls]
    [finding] = [found for found in checked(*events).findings if found.rule == RULE]
    assert (finding.severity, finding.step) == ("error", 3)


def test_a_total_less_the_output_gives_the_input():
    finding = only(RULE, refusal(CONTEXT + "you requested about 5000 tokens."))
    assert finding.message == "the server refused a request of 5,000 tokens: its window is 4,096"
