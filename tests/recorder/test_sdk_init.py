"""The SDK with a real collector and store."""

import json
import re
import subprocess
import sys

from running import environment
from sdk_programs import program, run_alone

from unsilent.recorder.call_line import describe_call

LOSSY = """
    def lossy(user):
        with unsilent.record(user=user, session="s") as run:
            ask(unsilent.source("reports", DOCS, key="id")[:20])
        return run
"""


def test_record_alone_stores_a_run_and_checks_it(tmp_path):
    source = """
    with unsilent.record() as empty:
        pass
    print(empty.check().failed(), empty.check().unreadable[0].reason, os.path.exists(".unsilent"))
    run = lossy("ana")
    [checked] = run.check().runs
    [finding] = checked.findings
    loss = finding.loss
    print(checked.id == run.id, checked.user, type(finding) is unsilent.Finding, loss.before, loss.after)
    """
    done = run_alone(tmp_path, program(LOSSY + source))
    assert (done.stdout, done.stderr) == ("True no step was recorded in it False\nTrue ana True 50 20\n", "")


def test_findings_reach_the_callback_once_also_after_an_error_a_fork_and_at_exit(tmp_path):
    source = """
    import logging, warnings
    warnings.simplefilter("ignore", DeprecationWarning)  # of forking with threads
    told = threading.Semaphore(0)

    def tell(report):
        for run in report.runs:
            print(json.dumps([run.user, run.session, [finding.rule for finding in run.findings]]), flush=True)
        raise OSError("the pager is down")

    class Telling(logging.StreamHandler):
        def emit(self, record):
            super().emit(record)
            told.release()  # a fork in the middle of the writing would inherit the stream's lock

    logging.getLogger("unsilent").addHandler(Telling())

    unsilent.init(on_findings=print, store="kept")
    unsilent.init(on_findings=tell)
    assert threading.active_count() == 1
    lossy("first")
    assert told.acquire(timeout=100)
    if not os.fork():
        lossy("child")
        sys.exit()
    os.wait()
    assert ask("nothing is lost").is_success
    lossy("last")
    """
    done = run_alone(tmp_path, program(LOSSY + source))
    told = map(json.loads, done.stdout.splitlines())
    assert sorted(told) == [[user, "s", ["records-dropped"]] for user in ("child", "first", "last")]
    assert "the `on_findings` callback raised" in done.stderr
    assert ((tmp_path / "kept").is_dir(), (tmp_path / ".unsilent").exists()) == (True, False)


def test_under_unsilent_run_there_is_one_recorder(tmp_path):
    source = """
    unsilent.init(store="unused")
    with unsilent.record():
        print(refusal(unsilent.source("reports", DOCS)[:20]), "unsilent.recorder.probe" in sys.modules)
    """
    through = [sys.executable, "-m", "unsilent", "run", "--strict", "--"]
    assert run_alone(tmp_path, program(source), through=through).stdout == "30 False\n"
    assert not (tmp_path / "unused").exists()


def test_the_variable_turns_everything_off(tmp_path):
    source = """
    unsilent.init(strict=True, log_calls=True, on_findings=print)
    print(lossy("ana").check().unreadable[0].reason)
    """
    done = run_alone(tmp_path, program(LOSSY + source), UNSILENT_DISABLED="1")
    assert (done.stdout, done.stderr) == ("recording is turned off by UNSILENT_DISABLED\n", "")
    assert not (tmp_path / ".unsilent").exists()


def test_each_call_is_logged_once_with_or_without_logging_set_up(tmp_path):
    source = """
    unsilent.init(log_calls=True)
    unsilent.init(log_calls=True)
    ask("a secret")
    client.post(URL + "/embeddings", json={"model": "e", "input": "a secret"})
    import logging
    logging.basicConfig(format="%(levelname)s %(name)s %(message)s")
    ask("a secret", stream=True, max_tokens=2)
    logging.getLogger("unsilent").setLevel(logging.WARNING)
    ask("unheard")
    """
    first, second = run_alone(tmp_path, program(source)).stderr.splitlines()
    line = r"m at app.py:11: 1 message \(1 user\); tokens: \d+ estimated, \d+ reported, \d+ written; finish reason: "
    assert re.fullmatch(f"unsilent: {line}stop", first)
    assert re.fullmatch(f"INFO unsilent {line}length", second)


def test_a_line_quotes_no_error_and_takes_no_missing_count_for_zero():
    url, request = "http://h/v1/chat/completions", b'{"model": "m\\n", "messages": [{"role": "user", "content": "x"}]}'
    line = describe_call(url, request, 400, b'{"error": {"message": "bad prompt: x"}}', False, None)
    assert re.fullmatch(r"m\\n: 1 message \(1 user\); tokens: \d+ estimated, none reported; failed: status 400", line)
    assert describe_call(url, request, None, b"", False, None).endswith("failed: no response")


def test_entering_a_run_imports_nothing_heavy(tmp_path):
    source = """
    import sys
    before = set(sys.modules)
    import unsilent
    with unsilent.record():
        print(sorted({"typing", "inspect", "logging", "subprocess", "msgspec"} & set(sys.modules) - before))
    """
    assert run_alone(tmp_path, source).stdout == "[]\n"


def test_a_program_whose_standard_input_is_closed_is_recorded(tmp_path):
    source = "import os, unsilent; os.close(0)\nwith unsilent.record() as run: unsilent.tool(lambda: 1)()\n"
    command = [sys.executable, "-c", source + "print(len(run.check().runs), os.open(os.devnull, os.O_RDONLY))"]
    done = subprocess.run(command, env=environment(tmp_path), capture_output=True, text=True, timeout=60)
    assert (done.stdout, done.stderr) == ("1 0\n", "")
