import subprocess
import sys

import pytest
from probing import probed


def unchanged(folder, source, **options):
    """Under the probe, having checked that it does and prints the same without."""
    result = probed(folder, source, **options)
    plain = subprocess.run([sys.executable, "app.py"], cwd=folder, capture_output=True, text=True)
    assert (result.status, result.stdout, result.stderr) == (plain.returncode, plain.stdout, plain.stderr)
    return result


def test_warnings_and_errors_are_recorded_without_a_handler(tmp_path):
    result = unchanged(
        tmp_path,
        """
        import datetime, logging, sys
        log = logging.getLogger("shop")
        log.warning("只取前 %d 条 of %s on %s", 20, ["a"], datetime.date(2026, 1, 2))
        logging.basicConfig(level=logging.INFO, format="%(filename)s:%(lineno)d %(message)s")
        log.info("fine")
        logging.getLogger("unsilent.calls").error("ours")
        log.addFilter(lambda record: record.msg != "filtered")
        log.error("filtered")
        try:
            {}["key"]
        except KeyError as error:
            log.exception("failed: %(why)s", {"why": error})

        class Relay(logging.Handler):
            def emit(self, record):
                frame = sys._getframe(1)
                while frame.f_code.co_filename == logging.__file__:
                    frame = frame.f_back
                print(frame.f_code.co_filename, frame.f_lineno)

        log.addHandler(Relay())
        log.critical("100%")
        """,
    )
    logs = result.steps("log")
    assert [(log["name"], log["level"], log["site"], log["output"]) for log in logs] == [
        ("shop", "warning", "app.py:3", "只取前 20 条 of ['a'] on 2026-01-02"),
        ("shop", "error", "app.py:12", "failed: 'key'"),
        ("shop", "critical", "app.py:22", "100%"),
    ]
    assert [log.get("error", {}).get("type") for log in logs] == [None, "KeyError", None]


def test_arguments_are_not_run_and_a_wrong_format_is_no_fault(tmp_path):
    result = unchanged(
        tmp_path,
        """
        import logging

        class Query:
            def __str__(self):
                print("ran")
            __repr__ = __str__

        logging.getLogger().addHandler(logging.NullHandler())
        logging.warning("%s %r", Query(), {"rows": [Query()]})
        logging.warning("%d", "three")
        logging.warning("x" * 20_005)
        logging.warning("%s", list(range(32)))
        """,
    )
    lazy, wrong, long, many = (log["output"] for log in result.steps("log"))
    assert (lazy, wrong) == ("<Query> {'rows': [<Query>]}", "%d ('three',)")
    assert long.endswith("x\n[5 characters not recorded]")
    assert many.endswith("28, 29, [2 more]]")


def test_a_flood_is_capped_and_counted_and_hides_no_error(tmp_path):
    source = """
        import logging
        logging.getLogger().addHandler(logging.NullHandler())
        for _ in range(3000):
            logging.warning("again")
        logging.error("the one")
        """
    result = probed(tmp_path, source, faults=True)
    *warnings, error = result.steps("log")
    assert 200 <= len(warnings) < 1000
    assert len(warnings) + sum(lost["count"] for lost in result.steps("lost")) == 3000
    assert error["output"] == "the one"


@pytest.mark.parametrize("setup", ["", "import threading", "sys.excepthook = lambda *_: sys.exit(7)"])
def test_an_uncaught_exception_is_recorded_once(tmp_path, setup):
    result = unchanged(tmp_path, f"import json, sys\n{setup}\njson.loads('')")
    [crash] = result.steps()
    assert (crash["kind"], crash["site"], crash["error"]["type"]) == ("exception", "app.py:3", "JSONDecodeError")


def test_an_uncaught_exception_of_a_module_run_with_m(tmp_path):
    (tmp_path / "job.py").write_text("1 / 0")
    [crash] = probed(tmp_path, command=[sys.executable, "-m", "job"]).steps()
    assert crash["name"] == "ZeroDivisionError"


@pytest.mark.parametrize(
    "source",
    [
        "raise KeyboardInterrupt",
        "raise SystemExit(3)",
        "import sys, threading; threading.Thread(target=sys.exit).start()",
        "import code; code.InteractiveInterpreter().runsource('1 / 0')",
    ],
)
def test_what_is_no_crash(tmp_path, source):
    assert unchanged(tmp_path, source).steps() == []


def test_exceptions_in_threads_whoever_reports_them(tmp_path):
    source = """
        import threading

        def fail(error):
            def work():
                raise error
            thread = threading.Thread(target=work)
            thread.start(), thread.join()

        fail(ValueError("one"))
        threading.excepthook = lambda args: print("mine", args.exc_value)
        fail(OSError("two"))
        """
    assert [crash["error"]["message"] for crash in unchanged(tmp_path, source).steps("exception")] == ["one", "two"]


def test_children_that_die_unasked(tmp_path):
    source = """
        import asyncio, multiprocessing, os, signal, subprocess, time

        def die():
            os.kill(os.getpid(), signal.SIGKILL)

        def fail():
            raise ValueError("in the child")

        async def main():
            child = await asyncio.create_subprocess_exec("sh", "-c", "kill -USR2 $$")
            print(await child.wait())

        if __name__ == "__main__":
            print(subprocess.run(["sh", "-c", "kill -USR1 $$"]).returncode)
            print(subprocess.run(["sh", "-c", "kill -TERM $$"]).returncode, subprocess.run(["false"]).returncode)
            with subprocess.Popen(["sleep", "60"]) as sleeper:
                sleeper.kill()
            for method, work in [("fork", die), ("forkserver", die), ("spawn", fail), ("fork", lambda: time.sleep(60))]:
                child = multiprocessing.get_context(method).Process(target=work)
                child.start()
                if work not in (die, fail):
                    child.kill()
                child.join()
                print(child.exitcode, child.exitcode)
            asyncio.run(main())
        """
    result = probed(tmp_path, source)
    assert result.stdout == "-10\n-15 1\n-9 -9\n-9 -9\n1 1\n-9 -9\n-12\n" or sys.platform != "linux"
    assert [(child["name"], child["signal"]) for child in result.steps("exit")] == [
        ("sh", "SIGUSR1"),
        *[("a multiprocessing child", "SIGKILL")] * 2,
        ("sh", "SIGUSR2"),
    ]
    assert [crash["site"] for crash in result.steps("exception")] == ["app.py:7"]
