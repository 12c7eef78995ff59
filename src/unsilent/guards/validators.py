"""Ready validators for a tool's result."""

from typing import Any

from unsilent.guards.errors import ToolError
from unsilent.guards.wording import presentable

_REFUSALS = {
    "none": ("no-tests-ran", "no test ran"),
    "crashed": ("tests-crashed", "the test runner failed"),
    "silent": ("no-tests-ran", "the output does not show that any test ran"),
}
_ADVICE = "do not say that the tests pass: check the path, the filter and the working directory, and run them again"


def require_tests(result: object) -> None:
    """Raise `ToolError` unless a test runner's output shows that a test ran. Failing tests are a valid result.

    `result` is text, a `CompletedProcess`, or a dict with the output or a runner's report.
    """
    from unsilent.model import Step
    from unsilent.story import Action
    from unsilent.story.test_runs import test_run_of

    action = Action(Step(id="", kind="tool"), "run_tests", "{}", None)
    action.shown = _text(result)
    run = test_run_of(action)
    if refusal := _REFUSALS.get(run.state if run else "silent"):
        kind, words = refusal
        shown = f": {presentable(run.excerpt)}" if run and run.excerpt else ""
        raise ToolError(words + shown, kind=kind, advice=_ADVICE)


def _text(value: Any) -> str:
    from subprocess import CompletedProcess

    from unsilent.text.decoding import decode
    from unsilent.text.jsontext import dumps

    if isinstance(value, CompletedProcess):
        value = {"stdout": _text(value.stdout), "stderr": _text(value.stderr), "exit_code": value.returncode}
    if isinstance(value, bytes):
        return decode(value)
    return "" if value is None else value if isinstance(value, str) else dumps(value)
