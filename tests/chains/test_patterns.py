"""An error that comes and goes."""

import pytest
from recorded import call, checked, event
from stored_runs import write_lines
from support import URL, assistant, exchange, user

import unsilent


def pattern(project, failing, passing):
    """Each request is a run, in a file of its own."""
    for number, (text, params) in enumerate([*failing, *passing]):
        sent = exchange([user(text)], assistant("Done."), **params)
        if number < len(failing):
            sent |= {"status": 500, "response": {"error": {"message": "internal error"}}}
        write_lines(project / f"{number}.jsonl", [sent])
    [found] = {chain.pattern for chain in unsilent.check(project / "*.jsonl").chains}
    return found


PLAIN = [("Say one.", {"seed": 1}), ("Say two.", {"seed": 2})]


@pytest.mark.parametrize(
    ("failing", "shared"),
    [
        ([("Say six.", {"logprobs": True}), ("Say ten.", {"logprobs": True})], "the parameter logprobs=true"),
        ([("Say 🙂", {}), ("Say 🎉", {})], "an emoji or another character past U+FFFF"),
        ([("a " * 200, {}), ("b " * 300, {})], "400 characters or more (the largest that passed has 8)"),
    ],
)
def test_what_failing_runs_share(project, failing, shared):
    told = f"all 2 requests that failed this way have {shared}; none of the 2 that passed does"
    assert pattern(project, failing, PLAIN) == told


@pytest.mark.parametrize(
    ("failing", "passing"),
    [
        ([("Say 🙂", {})], PLAIN),
        ([("Say 🙂", {}), ("Say 🎉", {})], PLAIN[:1]),
        ([("Say 🙂", {}), ("Say 🎉", {})], [*PLAIN, ("Say 👍", {})]),
        ([("Say 🙂", {}), ("Say 🎉", {}), ("Say six.", {})], PLAIN),
    ],
)
def test_nothing_is_said_of_too_few_or_of_a_split_that_is_not_clean(project, failing, passing):
    assert pattern(project, failing, passing) == ""


def test_an_argument_within_one_run():
    error = {"type": "ValueError", "message": "bad region"}
    passing = [event("tool", "price", input={"item": n, "region": "us"}, output="12 dollars") for n in (1, 2)]
    failing = [event("tool", "price", input={"item": n, "region": "eu"}, error=error) for n in (3, 4)]
    [chain] = checked(*passing, *failing, event("exception", error=error)).chains
    assert chain.pattern.startswith('all 2 calls of price that failed this way have the argument region="eu";')


def test_retries_are_one_request():
    request = {"model": "test", "messages": [user("Say 🙂")]}
    passed = call("Say one."), call("Say two.")
    tries = [event("http", method="POST", url=URL, status=500, request=request, response="oops") for _ in range(3)]
    assert [chain.pattern for chain in checked(*passed, *tries).chains] == [""]
