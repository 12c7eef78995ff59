import json
import subprocess
import sys

import pytest
from support import as_text

from unsilent.model import Step
from unsilent.story import Action
from unsilent.story.test_runs import test_run_of


def run_of(command, result, tool="terminal"):
    arguments = {"command": command} if isinstance(command, str) else command
    action = Action(Step(id="1", kind="model"), tool, json.dumps(arguments), "call")
    action.shown = as_text(result)
    return test_run_of(action)


SUMMARIES = [
    ("==== 3 passed, 1 xfailed, 2 warnings in 0.31s ====", "green", 3, 0),
    ("\x1b[31m== \x1b[1m2 failed\x1b[0m, \x1b[32m9 passed\x1b[0m, 1 error in 61.20s (0:01:01) ==", "red", 9, 3),
    ("==== 2 failed, 31 passed ====", "red", 31, 2),
    ("collected 8 items / 8 deselected / 0 selected\n\n== 8 deselected in 0.1s ==", "none", 0, 0),
    ("sss\n3 skipped in 0.01s", "none", 0, 0),
    ("!!! Interrupted: 1 error during collection !!!\n=== 1 error in 0.1s ===", "crashed", 0, 1),
    ("Ran 12 tests in 0.4s\n\nOK (skipped=2, expected failures=1)\nDestroying test database...", "green", 10, 0),
    ("Ran 12 tests in 0.4s\n\nFAILED (failures=1, errors=2)", "red", 9, 3),
    ("Ran 12 tests in 0.4s\nsome log line\nFAILED (errors=2)", "red", 10, 2),
    ("Found 0 test(s).\nRan 0 tests in 0.000s\n\nOK", "none", 0, 0),
    ("=== tests finished: 40 passed, 2 expected to fail, 1 exceptions, in 3.1 seconds ===", "red", 40, 1),
    ("5 passed in 1.0s\npy311: OK\n1 failed, 4 passed in 1.1s\npy312: FAIL code 1", "red", 9, 1),
    ("no tests ran in 0.01s\n4 passed in 0.2s", "green", 4, 0),
    ("Test Suites: 1 failed, 2 passed, 3 total\nTests:       1 failed, 17 passed, 18 total", "red", 17, 1),
    ("Test Suites: 1 failed, 2 passed, 3 total\nTests:       17 passed, 17 total", "red", 17, 0),
    ("Test Suites: 2 skipped, 0 of 2 total\nTests:       9 skipped, 9 total", "none", 0, 0),
    ("Tests:       0 total", "none", 0, 0),
    ("No tests found, exiting with code 0", "none", 0, 0),
    (" Test Files  2 passed (2)\n      Tests  11 passed | 1 skipped (12)", "green", 11, 0),
    ("No test files found, exiting with code 1", "none", 0, 0),
    ("  7 passing (20ms)\n  1 pending\n  2 failing", "red", 7, 2),
    ("  0 passing (1ms)", "none", 0, 0),
    ("ℹ tests 3\nℹ suites 0\nℹ pass 2\nℹ fail 1\nℹ cancelled 0\nℹ skipped 0", "red", 2, 1),
    (" 4 pass\n 0 fail\n 9 expect() calls\nRan 4 tests across 2 files. [20.00ms]", "green", 4, 0),
    ("?   \tshop/cmd\t[no test files]\nok  \tshop/cart\t0.012s", "green", None, None),
    ("ok  \tshop/cart\t0.002s [no tests to run]", "none", 0, 0),
    ("testing: warning: no tests to run\nPASS\nok  \tshop/cart\t0.002s", "none", 0, 0),
    ("--- FAIL: TestSum (0.00s)\nFAIL\nFAIL\tshop/cart\t0.01s\nok  \tshop/tax\t(cached)", "red", None, None),
    ("FAIL\tshop/cart [build failed]", "crashed", 0, 0),
    (
        "test result: ok. 6 passed; 0 failed; 0 ignored\n\nrunning 0 tests\n\ntest result: ok. 0 passed; 0 failed",
        "green",
        6,
        0,
    ),
    ("test result: ok. 0 passed; 0 failed; 0 ignored; 0 measured; 14 filtered out", "none", 0, 0),
    ("     Summary [   0.02s] 5 tests run: 4 passed, 1 failed, 0 skipped", "red", 4, 1),
    ("[ERROR] Tests run: 9, Failures: 1, Errors: 1, Skipped: 2\n[INFO] BUILD FAILURE", "red", 5, 2),
    ("[INFO] Tests run: 0, Failures: 0, Errors: 0, Skipped: 0\n[INFO] BUILD SUCCESS", "none", 0, 0),
    ("[INFO] No tests to run.\n[INFO] BUILD SUCCESS", "none", 0, 0),
    ("14 tests completed, 3 failed, 1 skipped", "red", 10, 3),
    ("> Task :app:test NO-SOURCE\nBUILD SUCCESSFUL in 1s", "none", 0, 0),
    ("Passed!  - Failed:     0, Passed:    21, Skipped:     0, Total:    21, Duration: 9 ms", "green", 21, 0),
    ("No test matches the given testcase filter `Cart` in shop.dll", "none", 0, 0),
    ("12 examples, 1 failure, 2 pending", "red", 9, 1),
    ("0 examples, 0 failures", "none", 0, 0),
    ("8 runs, 20 assertions, 0 failures, 1 errors, 0 skips", "red", 7, 1),
    ("OK (5 tests, 9 assertions)", "green", 5, 0),
    ("FAILURES!\nTests: 5, Assertions: 9, Failures: 2.", "red", 3, 2),
    ("No tests executed!", "none", 0, 0),
    ("75% tests passed, 1 tests failed out of 4", "red", 3, 1),
    ("No tests were found!!!", "none", 0, 0),
    ("[  PASSED  ] 0 tests.", "none", 0, 0),
    ("Executed 6 tests, with 1 failure (0 unexpected) in 0.1 seconds", "red", 5, 1),
    ('<testsuite name="a" errors="0" failures="1" skipped="0" tests="4">', "red", 3, 1),
    ({"numTotalTests": 4, "numPassedTests": 3, "numFailedTests": 1}, "red", 3, 1),
    ("共运行 12 个测试，通过 10 个，失败 2 个", "red", 10, 2),
    ("测试完成：8 个通过，0 个失败", "green", 8, 0),
    ("用例总数: 5\n通过: 4\n失败: 1", "red", 4, 1),
    ("未找到任何测试用例", "none", 0, 0),
    ("共执行 0 个用例", "none", 0, 0),
]


@pytest.mark.parametrize(("output", "state", "passed", "failed"), SUMMARIES)
def test_a_summary_is_read_whatever_ran_it(output, state, passed, failed):
    run = run_of("./check.sh", output)
    assert (run.state, run.passed, run.failed) == (state, passed, failed)


@pytest.mark.parametrize(
    ("command", "output", "state"),
    [
        ("pytest", "", "silent"),
        ("pytest > out.txt", {"stdout": "", "exit_code": 0}, "silent"),
        ("pytest", "bash: pytest: command not found", "crashed"),
        ("python -m unittest", "Traceback (most recent call last):\nImportError: no", "crashed"),
        ("pytest | head -3", "FAILED tests/test_a.py::test_b - assert 1 == 2", "red"),
        ("./gradlew test", "> Task :test\nBUILD SUCCESSFUL in 4s", "green"),
        ("npm test", {"status": "error", "error": "not allowed here"}, "crashed"),
    ],
)
def test_a_runner_that_gives_no_summary(command, output, state):
    assert run_of(command, output).state == state


@pytest.mark.parametrize(
    ("command", "output"),
    [
        ("cat ci.log", "3 passed in 0.1s"),
        ("git log -1", "    3 passed in 0.1s"),
        ("grep -rn pytest .", "a.md:1: pytest"),
        ("pip install pytest", "Successfully installed pytest"),
        ("pytest --collect-only", "no tests ran in 0.01s"),
        ("test -f a.txt", ""),
        ("cat > run.sh <<EOF\npytest\nEOF", ""),
        ("python import.py", "导入完成：成功 10 条，失败 2 条"),
        ("python grade.py", {"passed": 30, "failed": 2}),
    ],
)
def test_what_is_no_run(command, output):
    assert run_of(command, output) is None


def test_tools_other_than_a_shell():
    assert run_of({"path": "ci.log"}, "3 passed in 0.1s", "read_file") is None
    assert run_of({"path": "check.py"}, {"stdout": "..\n4 passed in 0.03s\n"}, "run_script").passed == 4
    run = run_of({"suite": "cart"}, {"summary": {"passed": 0, "failed": 0, "total": 0}}, "runTests")
    assert (run.state, run.targets) == ("none", ("cart",))
    assert run_of({}, "测试全部通过", "运行测试").state == "green"


@pytest.mark.parametrize(
    ("command", "targets"),
    [
        ("cd api && python -m pytest -q -n 4 tests/unit -k 'not slow' 2>&1 | tail", ("tests/unit", "-k not slow")),
        ("npm test -- --testPathPattern=src/cart", ("--testPathPattern=src/cart",)),
        ("go test ./cart -run TestSum", ("./cart", "-run TestSum")),
        ("python manage.py test shop --settings ci", ("shop",)),
        ("cargo test", ()),
    ],
)
def test_targets(command, targets):
    assert run_of(command, "").targets == targets


@pytest.mark.parametrize(
    ("arguments", "state", "files"),
    [
        ("pytest --color=yes", "red", ["test_sum.py"]),
        ("pytest -q -k good", "green", []),
        ("pytest -k neither", "none", []),
        ("unittest", "red", ["test_sum.py"]),
        ("unittest -k neither", "none", []),
    ],
)
def test_real_runners(tmp_path, monkeypatch, arguments, state, files):
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    cases = "    def test_good(self): pass\n    def test_bad(self): self.fail()\n"
    (tmp_path / "test_sum.py").write_text(f"import unittest\nclass Sum(unittest.TestCase):\n{cases}")
    done = subprocess.run([sys.executable, "-m", *arguments.split()], cwd=tmp_path, capture_output=True, text=True)
    run = run_of(f"python -m {arguments}", {"stdout": done.stdout, "stderr": done.stderr})
    assert (run.state, [name[-len("test_sum.py") :] for name in run.failing_files]) == (state, files)
