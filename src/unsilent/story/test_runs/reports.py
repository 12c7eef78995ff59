"""Test results that come as data."""

from collections.abc import Iterator
from typing import Any

from unsilent.story.test_runs.summaries import Summary

_FIELDS = {
    "passed": ("passed", "numpassedtests", "passes", "pass", "passing", "testspassed", "passedcount", "通过", "通过数"),
    "failed": (
        "failed", "numfailedtests", "failures", "fail", "failing", "testsfailed", "failedcount", "failurecount",
        "失败", "失败数",
    ),
    "errors": ("errors", "error", "numruntimeerrortestsuites", "错误"),
    "skipped": ("skipped", "numpendingtests", "pending", "pendingcount", "deselected", "跳过"),
    "total": ("total", "numtotaltests", "tests", "testsrun", "totaltests", "examplecount", "collected", "总数"),
}  # fmt: skip
_OWN_WORDS = ("numtotaltests", "testsrun", "totaltests", "examplecount", "testspassed", "testsfailed")


def summary_of(data: Any, *, is_asked: bool, depth: int = 0) -> Summary | None:
    """Unless tests were asked for, `passed` and `failed` may count anything."""
    if not isinstance(data, dict) or len(data) > 60:
        return None
    fields = {key.lower().replace("_", ""): value for key, value in data.items()}
    counts = {kind: count for kind, names in _FIELDS.items() if (count := _count(fields, names)) is not None}
    says_enough = "passed" in counts or {"total", "failed"} <= counts.keys() or counts.get("total") == 0
    if says_enough and (is_asked or any(word in fields for word in _OWN_WORDS)):
        failed = counts.get("failed", 0) + counts.get("errors", 0)
        passed = counts.get("passed", max(0, counts.get("total", 0) - failed - counts.get("skipped", 0)))
        return Summary(
            line=", ".join(f"{count} {kind}" for kind, count in counts.items()), passed=passed, failed=failed
        )
    inner = (summary_of(value, is_asked=is_asked, depth=depth + 1) for value in (data.values() if depth < 2 else ()))
    return next(filter(None, inner), None)


def texts_in(data: Any, depth: int = 0) -> Iterator[str]:
    if isinstance(data, str):
        yield data
    elif isinstance(data, dict | list) and depth < 3 and len(data) <= 60:
        for value in data.values() if isinstance(data, dict) else data:
            yield from texts_in(value, depth + 1)


def _count(fields: dict[str, Any], names: tuple[str, ...]) -> int | None:
    values = (fields[name] for name in names if name in fields)
    return next((len(v) if type(v) is list else v for v in values if type(v) in (int, list)), None)
