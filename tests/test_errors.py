import json

import pytest
from click.testing import CliRunner

from unsilent.cli import unsilent
from unsilent.errors import kind_of_error, kinds_of_error, status_in

REFUSED = """Traceback (most recent call last):
  File "/app/client.py", line 9, in send
    return pool.request(url, timeout=timeout)
           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
httpx.ConnectError: [Errno 111] Connection refused

The above exception was the direct cause of the following exception:

Traceback (most recent call last):
  File "/app/rate_limit.py", line 3, in <module>
    raise on_timeout() from error
openai.APIConnectionError: Connection error.
"""


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("Agent execution terminated due to error.", "terminated"),
        ("Agent execution terminated due to error: 504", "gateway-timeout"),
        ("model request failed", "model-request-failed"),
        ("模型调用失败：请求过于频繁", "rate-limited"),
        ("422", "unprocessable"),
        ("Error code: 418 - I am a teapot", "bad-request"),
        ("HTTP 599", "server-error"),
        ("timeout", "timeout"),
        ("MCP error -32001: Request timed out", "timeout"),
        (REFUSED, "connection-refused"),
        ("CUDA out of memory. Tried to allocate 512 MiB", "out-of-memory"),
        ("[Errno 13] Permission denied: '/etc/app'", "permission-denied"),
        ("Error code: 429 - You exceeded your current quota (insufficient_quota)", "quota-spent"),
        ("429 Throttling.AllocationQuota: You exceeded your current quota", "rate-limited"),
        ("Error code: 400 - prompt is too long: 210000 tokens > 200000 maximum", "context-overflow"),
        ("Range of input length should be [1, 30720]", "context-overflow"),
        (
            "messages with role 'tool' must be a response to a preceeding message with 'tool_calls'",
            "result-without-call",
        ),
        ("The `reasoning_content` in the thinking mode must be passed back to the API.", "reasoning-not-resent"),
        ("The request body is not valid JSON: no low surrogate in string", "lone-surrogate"),
        ('model "qwen3:8b" not found, try pulling it first', "unknown-model"),
        ("json.decoder.JSONDecodeError: Expecting value: line 1 column 1 (char 0)", "unparsable-output"),
        ("Recursion limit of 25 reached without hitting a stop condition", "step-limit"),
        ("ConnectError: [Errno 24] Too many open files", "out-of-descriptors"),
        ("HTTP 504: the upstream index timed out", "gateway-timeout"),
        ("ZeroDivisionError: division by zero", None),
        ("order 404123 took 500 ms", None),
    ],
)
def test_what_a_text_means(text, name):
    assert getattr(kind_of_error(text), "name", None) == name


@pytest.mark.parametrize("status", [400, 401, 403, 413, 422, 429, 500, 502, 503, 504])
def test_each_usual_status_has_its_own_entry_and_the_right_advice_on_retrying(status):
    others = {
        kind_of_error("", other) for other in (400, 401, 403, 413, 422, 429, 500, 502, 503, 504) if other != status
    }
    kind = kind_of_error(str(status))
    assert kind not in others and (kind.retry == "yes") == (status == 429 or status >= 500)


@pytest.mark.parametrize(
    ("text", "status"),
    [
        ('{"status_code": 503}', 503),
        ("HTTP/1.1 404 Not Found", 404),
        ("接口返回502", 502),
        ("error on line 404", None),
        ("500 ms", None),
        ("code 4041", None),
    ],
)
def test_only_a_stated_status_is_one(text, status):
    assert status_in(text) == status


def test_every_kind_says_where_to_look_first_and_second():
    assert {len(set(kind.layers)) for kind in kinds_of_error().values()} == {2}


@pytest.mark.parametrize(
    ("text", "first", "second"),
    [
        ("Agent execution terminated due to error", "tool", "plan"),
        ("model request failed", "model", "network"),
        ("422", "tool, or the model", "input"),
        ("timeout", "tool", "model"),
        ("connection refused", "service", "network"),
        ("out of memory", "runtime", "tool"),
        ("permission denied", "credentials", "tool"),
    ],
)
def test_explain_says_where_to_look_first_and_second(text, first, second):
    lines = CliRunner().invoke(unsilent, ["explain", *text.split()]).stdout.splitlines()
    assert lines[2].startswith("  look first:") and first in lines[2] and second in lines[3]


def test_explain_reads_a_traceback_from_standard_input():
    done = CliRunner().invoke(unsilent, ["explain", "-", "--format", "json"], input=REFUSED.encode())
    assert json.loads(done.stdout)["error"]["layers"] == ["external", "runtime"]


def test_explain_does_not_guess():
    done = CliRunner().invoke(unsilent, ["explain", "division by zero"])
    assert done.exit_code == 2 and "no error that we know" in done.stderr
