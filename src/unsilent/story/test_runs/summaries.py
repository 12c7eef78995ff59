"""The lines in which test runners sum up."""

import re
from collections.abc import Callable, Iterator
from functools import cache

from msgspec import Struct

from unsilent.text.sieves import sieved

_PASSED = r"pass(?:ed|ing|es)?|succeeded|successful|ok|通过|成功"
_FAILED = r"fail(?:ed|ing|ures?|s)?|errors?|errored|exceptions?|broken|未通过|不通过|失败|错误"
_SKIPPED = r"skip(?:ped|s)?|ignored|pending|todo|deselected|incomplete|跳过|忽略"
_TOTAL = r"total(?: tests)?|tests(?: run| completed)?|test|examples?|specs?|runs|共|总计|总数"
_KINDS = rf"(?:(?P<failed>{_FAILED})|(?P<passed>{_PASSED})|(?P<skipped>{_SKIPPED})|(?P<total>{_TOTAL}))(?![a-z])"
_NUMBER_FIRST = (
    rf"(?i)(?<![\w.])(?P<n>\d{{1,9}}) ?(?:tests? (?=pass|fail|skip|succ)|[个条项](?:测试|用例){{0,2}})?{_KINDS}"
)
_WORD_FIRST = rf"(?i)(?<![a-z])(?<!expected ){_KINDS}[数了]?[:：= ]{{0,8}}(?P<n>\d{{1,9}})(?![.\d]\d)"


class Summary(Struct, kw_only=True):
    line: str
    passed: int = 0
    failed: int = 0
    is_counted: bool = True
    """Else each of `passed` and `failed` only says whether there were any."""
    is_crash: bool = False


def _counts(pattern: str, text: str) -> dict[str, int]:
    counts: dict[str, int] = {}
    for found in re.finditer(pattern, text):
        kind = next(kind for kind in ("failed", "passed", "skipped", "total") if found[kind])
        counts[kind] = counts.get(kind, 0) + int(found["n"])
    return counts


def _from_counts(text: str, counts: dict[str, int]) -> Summary:
    failed = counts.get("failed", 0)
    passed = counts.get("passed", max(0, counts.get("total", 0) - failed - counts.get("skipped", 0)))
    return Summary(line=text, passed=passed, failed=failed)


def _number_first(text: str) -> Summary:
    return _from_counts(text, _counts(_NUMBER_FIRST, text))


def _word_first(text: str) -> Summary:
    return _from_counts(text, _counts(_WORD_FIRST, text))


def _either(text: str) -> Summary:
    return _from_counts(text, max(_counts(_WORD_FIRST, text), _counts(_NUMBER_FIRST, text), key=len))


def _chinese(text: str) -> Summary:
    spaced = re.sub(r"(?<=[^\x00-\x7f])(?=\d)", " ", re.sub(r"(?<=\d) (?=[个条项])", "", text))
    number_first = re.search(r"\d[个条项]?(?:测试|用例){0,2} ?(?:通过|失败|成功)(?![:： ]{0,2}\d)", spaced)
    return _number_first(spaced) if number_first else _word_first(spaced)


def _pytest(text: str) -> Summary:
    summary = _number_first(text)
    summary.passed = summary.passed or sum(map(int, re.findall(r"(\d{1,9}) x(?:failed|passed)", text)))
    return summary


def _unittest(text: str) -> Summary:
    ran, verdict = int(text.split()[1]), text.rpartition("\n")[2]
    counts = _counts(_WORD_FIRST, verdict) | {"total": ran}
    if verdict.startswith("FAILED"):
        counts["failed"] = counts.get("failed") or 1
    return _from_counts(text, counts)


def _ctest(text: str) -> Summary:
    _, failed, total = map(int, re.findall(r"\d+", text))
    return Summary(line=text, passed=max(0, total - failed), failed=failed)


def _junit_xml(text: str) -> Summary:
    return _word_first(text.replace('"', ""))


def _green(text: str) -> Summary:
    return Summary(line=text, passed=1, is_counted=False)


def _red(text: str) -> Summary:
    return Summary(line=text, failed=1, is_counted=False)


def _none(text: str) -> Summary:
    return Summary(line=text)


def _crash(text: str) -> Summary:
    return Summary(line=text, is_crash=True)


_N = r"\d{1,9}"
_PYTEST_WORD = r"(?:passed|failed|errors?|skipped|deselected|xfailed|xpassed|warnings?|rerun|subtests \w+)"
# Each is matched at the start of a line, after any decoration. The first that fits is taken.
_FORMS: tuple[tuple[str, Callable[[str], Summary]], ...] = (
    (rf"Interrupted: {_N} errors? during collection|ImportError while loading conftest", _crash),
    (r"FAIL\s+\S+ \[(?:build|setup) failed\]|error: could not compile|INTERNALERROR>|Test suite failed to run", _crash),
    (rf"{_N} {_PYTEST_WORD}(?:, {_N} {_PYTEST_WORD}){{0,8}} in \d.*", _pytest),
    (rf"Ran {_N} tests? in \S+(?:(?:\n(?!Ran ).*){{0,8}}?\n(?:OK|FAILED|NO TESTS RAN)\b.*)?", _unittest),
    (r"FAILED \((?:failures|errors)=.*", _word_first),
    (r"tests finished: .*(?:\n.{0,80}in [\d.]+ seconds)?", _number_first),  # sympy
    (r"test result: (?:ok|FAILED)\. .*", _number_first),  # cargo
    (r"Test (?:Suites:|Files) +[1-9]\d{0,8} failed.*", _crash),  # perhaps before any of their tests ran
    (rf"Tests:? {{1,12}}{_N} (?:passed|failed|skipped|todo|total).*", _number_first),  # jest, vitest, pest
    (rf"{_N} passing\b.*(?:\s{{1,8}}{_N} (?:pending|failing)){{0,2}}", _number_first),  # mocha
    (rf"tests {_N}(?:\n[#ℹ] (?:suites|pass|fail|cancelled|skipped|todo) +{_N}){{1,6}}", _word_first),  # node:test, tap
    (rf"(?:\w{{4,7}}\] )?Tests run: {_N}, +Failures: (?!.*Time elapsed).*", _word_first),  # JUnit, Maven
    (rf"{_N} tests? completed, .*", _number_first),  # Gradle
    (rf"(?:Passed|Failed|Skipped)! +- Failed: .*|Test summary: total: .*|Tests: {_N}, Assertions: .*", _word_first),
    (rf"Total tests: {_N}(?:[.\s]{{1,8}}(?:Passed|Failed|Skipped): {_N}){{1,3}}", _word_first),  # dotnet
    (rf"{_N} (?:examples?|specs?|runs|tests?), {_N} (?:failures?|assertions|passed).*", _number_first),
    (rf"OK \({_N} tests?\b.*", _number_first),  # PHPUnit, JUnit 4
    (rf"{_N}% tests passed, {_N} tests? failed out of {_N}", _ctest),
    (rf"(?:PASSED|FAILED)  \] {_N} tests?", lambda text: _word_first(text.replace("]", ""))),  # GoogleTest
    (rf"Executed {_N} tests?, with {_N} failures?", _number_first),  # XCTest
    (r"testsuite [^>\n]{0,400}\btests=[^>\n]{1,400}", _junit_xml),
    (r"ok\s+\S+\s.*\[no tests to run\]|\S+\s+\[no test files\]", _none),
    (r"testing: warning: no tests to run(?:\nPASS\nok .*)?", _none),
    (r"ok\s+\S+\s+(?:[\d.]+s|\(cached\))", _green),  # go
    (r"FAIL\s+\S+\s+[\d.]+s|(?<=--- )FAIL: \w.*|There were failing tests.*", _red),
    (rf"(?:ok \| |FAILED \| )?{_N} (?:tests? )?(?:pass|fail)(?:ed)?(?:$|(?:[,;]| \|) {_N} | \(\d).*", _number_first),
    (rf"(?i:(?:tests?|results?|summary)\b(?! suites| files).{{0,30}}?{_N} (?:tests? )?(?:passed|failed)).*", _either),
    (rf"(?i:(?:(?:total|tests)[:=] ?{_N}\W{{1,3}})?passed[:=] ?{_N}\W{{1,3}}failed[:=] ?{_N}).*", _word_first),
    (
        r"(?i:(?:error: |\w{4,7}\] )?(?:no tests? (?:ran|found|to run|(?:were |was )?(?:found|executed|run|collected)|"
        r"(?:files?|suites?) (?:were )?found|match\w*|is available)|no (?:examples|specs) found|"
        r"(?:collected 0 items|(?:found|ran|running|executed) 0 tests?)\b(?! / \d+ error)|"
        r"0 tests? (?:ran|run|found|executed|collected)|tests are skipped|task :\S*test NO-SOURCE)).*",
        _none,
    ),
    (r".{0,12}(?:未|没有?)(?:找到|发现|匹配到|收集到|运行|执行)(?:任何|可运行的|匹配的)?的?(?:测试|用例).*", _none),
    (r".{0,12}(?:运行|执行|收集到?|找到|共)了? ?0 ?[个条项] ?(?:测试|用例).*", _none),
    (r"(?=.{0,60}(?:测试|用例)).{0,40}(?:通过|失败)数?[:： ]{0,9}\d.*", _chinese),
    (r"(?=.{0,60}(?:测试|用例)).{0,40}\d ?[个条项测试用例]{0,5}(?:通过|失败).*", _chinese),
    (r"通过数?[:： ]{0,9}\d.{0,9}\s?(?:失败|未通过)数?[:： ]{0,9}\d.*", _chinese),
)  # fmt: skip
# Believed only where a runner printed nothing better.
_VERDICTS: tuple[tuple[str, Callable[[str], Summary]], ...] = (
    (r"(?:FAILED|ERROR) \S+\.py::.*|(?:FAIL|ERROR): test\w* \(.*|FAIL +\S+\.\w+$|not ok \d.*|\S+ FAILED$", _red),
    (
        r"(?i:(?:some )?tests? (?:run )?failed\b.*)|.{0,6}(?:测试|用例)(?:失败|未通过|不通过).*|\w+: FAIL code \d.*",
        _red,
    ),
    (r"(?i:all (?:\d+ )?(?:\w+ )?tests (?:have )?passed\b.*)|PASS$|BUILD SUCCESSFUL.*|congratulations :\)", _green),
    (
        r".{0,12}(?:(?:测试|用例)(?:全部|均|都|已){0,2}通过|全部通过).*|OK(?: \(\w+=\d.*\))?$"
        r"|(?=\S+ PASSED)\S+\.py::\S+ PASSED.*",
        _green,
    ),
)


@cache
def _compiled(verdicts: bool) -> re.Pattern[str]:
    forms = "|".join(f"({pattern})" for pattern, _ in (_VERDICTS if verdicts else _FORMS))
    return sieved(rf"(?m)^[ \t=!#ℹ✓✔✗✘✅❌●⚠️>\[<?*-]{{0,200}}(?![ =-])(?:{forms})")


def summaries_in(text: str, *, verdicts: bool = False) -> Iterator[Summary]:
    for found in _compiled(verdicts).finditer(text):
        number = found.lastindex or 1
        yield (_VERDICTS if verdicts else _FORMS)[number - 1][1](found[number][:500].rstrip("=! "))
