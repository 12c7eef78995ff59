"""Whether a call ran tests, and how they went: by the runner's summary, since exit codes are lost in pipes."""

import re
from typing import Literal

from msgspec import Struct

from unsilent.story.moments import Action
from unsilent.story.programs import command_of, only_shows, programs_of
from unsilent.story.test_runs.asking import targets_of
from unsilent.story.test_runs.reports import summary_of, texts_in
from unsilent.story.test_runs.summaries import Summary, summaries_in
from unsilent.story.wrapping import Unwrapped, unwrapped
from unsilent.text.phrasing import head, tail

__all__ = ["TestRun", "test_run_of"]

State = Literal["green", "red", "none", "crashed", "silent"]

_EDGE = 20_000
_SHOWING_TOOL = re.compile(r"(?i)read|view|open|search|grep|fetch|retriev|edit|write|replace|think|(?<![a-z])cat|读|搜")
_RUNNING_TOOL = re.compile(r"(?i)run|exec|shell|bash|terminal|command|script|code|python|test|check|verify|build|(?<![a-z])ci|运行|执行|测试")  # fmt: skip
_SIGNS = ("test", "Test", "pass", "Pass", "PASS", "fail", "FAIL", "example", "ok ", "测试", "用例", "通过")
_CRASH = re.compile(
    r"(?m)^(?:[\w.]{0,200}(?:Error|Exception)\b|(?:ERROR|error|Error|fatal|panic)[:\[]|npm (?:ERR!|error)|Killed|"
    r"Segmentation fault|.{0,200}(?:command not found|No module named|No such file|: error: |timed out)).*"
)
_FAILING_FILE = re.compile(
    r"(?m)^\s{0,8}(?:(?:FAILED|ERROR|FAIL|rspec|_+ ERROR collecting) +([\w./\\-]{1,200}\.\w{1,4})(?=::|:\d|\s|$)"
    r"|(\w{1,100}_test\.go):\d+: |_+ ([\w./-]{1,200}\.py):\w|thread .{1,200} panicked at ([\w./-]{1,200}\.rs))"
)
_FAILING_FRAME = re.compile(r'(?m)^  File "([^"\n]{1,300})", line \d+, in test')


class TestRun(Struct, frozen=True, kw_only=True):
    __test__ = False

    state: State
    """`none`: no test ran, or all were skipped. `crashed`: the runner failed. `silent`: it shows no verdict."""
    passed: int | None = None
    failed: int | None = None
    """Errors included. None where the runner gives no count."""
    excerpt: str = ""
    targets: tuple[str, ...] = ()
    """The paths, names and filters that were asked for. Empty for all tests."""
    failing_files: tuple[str, ...] = ()


def test_run_of(action: Action) -> TestRun | None:
    return action.fact(_test_run)


test_run_of.__test__ = False  # type: ignore[attr-defined]


def _test_run(action: Action) -> TestRun | None:
    targets = targets_of(action)
    if action.result is None or (targets is None and not _may_run_tests(action)):
        return None
    result, is_asked = unwrapped(action), targets is not None
    text = result.text if result.data is None else "\n".join(texts_in(result.data))
    text = text if len(text) <= 2 * _EDGE else f"{text[:_EDGE]}\n{text[-_EDGE:]}"
    report = summary_of(result.data, is_asked=is_asked)
    summaries = [report] if report else [*summaries_in(text)] if is_asked or any(s in text for s in _SIGNS) else []
    if is_asked and not summaries:
        summaries = [*summaries_in(text, verdicts=True)]
    if not summaries:
        return _without_summary(result, text, targets) if targets is not None else None
    state, telling = _verdict(summaries)
    is_counted = all(summary.is_counted for summary in summaries)
    return TestRun(
        state=state,
        passed=sum(summary.passed for summary in summaries) if is_counted else None,
        failed=sum(summary.failed for summary in summaries) if is_counted else None,
        excerpt=head(telling.line, 160),
        targets=targets or (),
        failing_files=_failing_files(text) if state in ("red", "crashed") else (),
    )


def _may_run_tests(action: Action) -> bool:
    if programs_of(action):
        return not only_shows(action)
    return not command_of(action) and bool(_RUNNING_TOOL.search(action.tool)) and not _SHOWING_TOOL.search(action.tool)


def _verdict(summaries: list[Summary]) -> tuple[State, Summary]:
    """Of several runs in one output, any failure counts; one that ran nothing does not spoil the others."""
    latest_first = summaries[::-1]
    crash = next((summary for summary in latest_first if summary.is_crash), None)
    if crash and not any(summary.passed for summary in summaries):
        return "crashed", crash
    if red := next((summary for summary in latest_first if summary.failed), crash):
        return "red", red
    green = next((summary for summary in latest_first if summary.passed), None)
    return ("green", green) if green else ("none", summaries[-1])


def _without_summary(result: Unwrapped, text: str, targets: tuple[str, ...]) -> TestRun:
    errors = _CRASH.findall(text[-3_000:])
    refused = isinstance(result.data, dict) and bool(result.data.get("error"))
    if result.is_flagged or refused or result.exit_code not in (None, 0, -1) or errors:
        return TestRun(state="crashed", excerpt=head(errors[-1], 160) if errors else tail(text), targets=targets)
    return TestRun(state="silent", excerpt=tail(text), targets=targets)


def _failing_files(text: str) -> tuple[str, ...]:
    named = ["".join(groups) for groups in _FAILING_FILE.findall(text)]
    return tuple(dict.fromkeys(named or _FAILING_FRAME.findall(text)))
