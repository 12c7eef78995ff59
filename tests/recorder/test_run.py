"""`unsilent run`, against a scripted model."""

import os
import pty
import resource
import select
import shutil
import signal
import subprocess
import sys
import threading
import time
from contextlib import suppress

import pytest
from frameworks import PROGRAMS, scripted_model
from probing import write_program
from running import UNSILENT, alarms, environment, recordings, report_of, run, wait_until

from unsilent.recorder.process import run_to_end

PYTHON = sys.executable
SCRIPT = {"steps": [{"tool": "search_docs", "args": {"query": "depots"}}, {"text": "All {seen} documents agree."}]}
SCRIPT["count"] = [f'"doc-{n}"' for n in range(1, 51)]


@pytest.fixture
def model(tmp_path):
    shutil.copy(PROGRAMS / "own" / "loop.py", tmp_path)
    with scripted_model(SCRIPT, tmp_path) as url:
        yield {"OPENAI_BASE_URL": url}


def started(folder, source, env=None, **more):
    """Returns once the program has printed its first line."""
    command = [*UNSILENT, "run", "--", PYTHON, write_program(folder, source)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    process = subprocess.Popen(command, cwd=folder, env=environment(folder, env), **pipes, **more)
    return process, process.stdout.readline().strip()


def test_a_hand_written_loop_is_diagnosed_with_both_places(tmp_path, model):
    done = run(tmp_path, PYTHON, "loop.py", env=model)
    [finding] = alarms(report_of(tmp_path))
    assert (done.returncode, done.stdout) == (0, "All 22 documents agree.\n")
    assert (finding.rule, finding.severity, finding.loss.before, finding.loss.after) == (
        "records-dropped",
        "error",
        50,
        22,
    )
    assert (
        finding.cause
        == "cut at exactly 4,000 characters, between search_docs (loop.py:13) and the request (loop.py:20)"
    )
    assert "error[records-dropped]: the model saw 22 of the 50 records from search_docs" in done.stderr


@pytest.mark.parametrize(("limit", "status"), [("4000", 1), ("99999", 0)])
def test_findings_fail_the_command_when_asked(tmp_path, model, limit, status):
    assert (
        run(tmp_path, PYTHON, "loop.py", env={**model, "LIMIT": limit}, flags=["--fail-on", "error"]).returncode
        == status
    )


def test_a_gate_that_checked_nothing_does_not_pass(tmp_path):
    assert run(tmp_path, PYTHON, "-c", "pass", flags=["--fail-on", "error"]).returncode == 2


def test_a_child_process_is_recorded(tmp_path, model):
    run(
        tmp_path,
        "sh",
        "-c",
        f"{PYTHON} -c \"import subprocess, sys; subprocess.run([sys.executable, 'loop.py'])\"",
        env=model,
    )
    assert [finding.rule for finding in alarms(report_of(tmp_path))] == ["records-dropped"]


def test_input_output_arguments_and_status_are_the_programs(tmp_path):
    program = "import sys; print(sys.stdin.read().upper(), sys.argv[1:]); print('own', file=sys.stderr); sys.exit(7)"
    done = run(tmp_path, PYTHON, "-c", program, "--fail-on", "中 文", input="abc", flags=["--fail-on", "warning"])
    assert (done.returncode, done.stdout) == (7, "ABC ['--fail-on', '中 文']\n")
    assert done.stderr.startswith("own\n")


def test_the_program_sees_its_own_path_and_sitecustomize_and_no_base_url(tmp_path):
    (tmp_path / "lib").mkdir()
    write_program(tmp_path / "lib", "MINE = 1", "sitecustomize.py")
    program = "import os, sys, sitecustomize as s; print(s.MINE, sys.path, [n for n in os.environ if 'URL' in n])"
    env = {"PYTHONPATH": str(tmp_path / "lib")}
    plain = subprocess.run([PYTHON, "-c", program], env={**os.environ, **env}, capture_output=True, text=True)
    assert run(tmp_path, PYTHON, "-c", program, env=env).stdout == plain.stdout != ""


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ([PYTHON, "-I", "loop.py"], "`python -I` does not load the recorder"),
        ([PYTHON, "-c", "pass"], "the recorder was loaded, and saw no model call"),
        (["env", "-i", PYTHON, "-c", "pass"], "env replaces the environment"),
        (["sh", "-c", f"PYTHONPATH=. {PYTHON} loop.py"], "PYTHONPATH or NODE_OPTIONS is replaced"),
    ],
)
def test_when_nothing_was_recorded_it_says_why(tmp_path, model, command, words):
    done = run(tmp_path, *command, env=model)
    assert done.returncode == 0 and "no model call was recorded" in done.stderr and words in done.stderr


@pytest.mark.parametrize(("name", "status"), [("no-such-command", 127), ("./loop.py", 126)])
def test_a_command_that_cannot_start(tmp_path, model, name, status):
    done = run(tmp_path, name)
    assert done.returncode == status and done.stderr.startswith(f"unsilent: cannot run {name}: ")


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT, signal.SIGHUP])
def test_a_signal_reaches_the_program(tmp_path, number):
    source = f"""
        import signal, sys, time
        signal.signal({number}, lambda *_: sys.exit(42))
        print("ready", flush=True)
        for _ in range(600):
            time.sleep(0.1)
    """
    process, _ = started(
        tmp_path, source, start_new_session=True, preexec_fn=lambda: signal.signal(number, signal.SIG_DFL)
    )
    with process:
        process.send_signal(number)
        process.communicate(timeout=60)
    assert process.returncode == 42


def test_a_signal_that_another_of_our_threads_takes_reaches_the_program():
    def signal_this_thread():
        time.sleep(0.2)
        signal.pthread_kill(threading.get_ident(), signal.SIGTERM)

    ending = run_to_end([shutil.which("sleep"), "30"], {}, threading.Thread(target=signal_this_thread).start)
    assert ending.signal == "SIGTERM"


def test_ctrl_c_on_a_terminal_reaches_the_program_once(tmp_path):
    # The program polls: Python runs no handler for a signal that comes just before a call blocks, until it returns.
    source = """
        import signal, sys, time
        seen = []
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda number, _: seen.append(number))

        def wait_for(number):
            while number not in seen:
                time.sleep(0.01)

        print("ready", sys.stdout.isatty(), flush=True)
        print("read", input(), flush=True)
        wait_for(signal.SIGINT)
        print("signalled", flush=True)
        wait_for(signal.SIGTERM)
        sys.exit(10 + seen.count(signal.SIGINT))
    """
    ours, theirs = pty.openpty()
    command = [*UNSILENT, "run", "--", PYTHON, write_program(tmp_path, source)]
    screen = bytearray()

    def take_the_terminal():
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        os.close(os.open(os.ttyname(0), os.O_RDWR))

    def read_until(text):
        while text not in screen:
            assert select.select([ours], [], [], 60)[0], screen
            screen.extend(os.read(ours, 1000))

    streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
    process = subprocess.Popen(
        command, env=environment(tmp_path), start_new_session=True, preexec_fn=take_the_terminal, **streams
    )
    try:
        read_until(b"ready True")
        os.write(ours, b"typed\n")
        read_until(b"read typed")
        # Until we know that the program has started, we pass on every signal. Our first thread starts after that.
        wait_until(lambda: sys.platform != "linux" or len(os.listdir(f"/proc/{process.pid}/task")) > 1)
        # While we are stopped, a second Ctrl-C of ours cannot merge with the terminal's.
        process.send_signal(signal.SIGSTOP)
        os.waitpid(process.pid, os.WUNTRACED)
        os.write(ours, b"\x03")
        read_until(b"signalled")
        process.send_signal(signal.SIGCONT)
        process.terminate()
        assert process.wait(60) == 11
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()
        os.close(ours), os.close(theirs)


HANGS = """
    import os, time, loop
    loop.answer("Summarise all the documents.")
    import unsilent
    for n in range(300):
        unsilent.source(f"page-{n}", [{"id": n, "text": "x" * 5000}])
    with unsilent.step("never returns"):
        print(os.getpid(), flush=True)
        time.sleep(60)
"""


def finished_and_open(folder):
    steps = [step for recording in recordings(folder) for step in recording.steps if step.kind != "exit"]
    return sum(step.ended is not None for step in steps), [step.name for step in steps if step.outcome == "unfinished"]


def test_after_kill_9_of_the_program_every_finished_step_is_there_and_so_is_its_death(tmp_path, model):
    process, pid = started(tmp_path, HANGS, model)
    with process:
        os.kill(int(pid), signal.SIGKILL)
        said = process.communicate(timeout=60)[1]
    assert process.returncode == -signal.SIGKILL
    assert "the program was killed by SIGKILL" in said and "error[records-dropped]" in said
    assert finished_and_open(tmp_path) == (303, ["never returns"])
    assert recordings(tmp_path)[-1].steps[-1].failure.message == "killed by SIGKILL"


def test_after_kill_9_of_us_and_the_program_together_too(tmp_path, model):
    process, _ = started(tmp_path, HANGS, model, start_new_session=True)
    with process:
        os.killpg(process.pid, signal.SIGKILL)
    wait_until((tmp_path / ".unsilent" / "store.db").exists)
    wait_until(lambda: finished_and_open(tmp_path) == (303, ["never returns"]))


def test_an_uncaught_exception_and_a_warning_are_in_the_run(tmp_path, model):
    source = "import logging, loop; loop.answer('Hello'); logging.warning('low on %s', 'fuel'); 1 / 0"
    done = run(tmp_path, PYTHON, "-c", source, env=model)
    [recording] = recordings(tmp_path)
    log, exception, ending = recording.steps[-3:]
    assert done.returncode == 1
    assert (log.output, exception.failure.code, ending.remark) == ("low on fuel", "ZeroDivisionError", "status 1")


BULKY = """
    import os, loop, unsilent
    print(loop.answer("Summarise all the documents."))
    for n in range(40):
        unsilent.source("noise", [os.urandom(20_000).hex()])
"""


def mounted(folder, options):
    """A command prefix that puts a real file system with these options on `folder`, where that is allowed."""
    folder.mkdir()
    prefix = ["unshare", "-rm", "sh", "-c", f'mount -t tmpfs -o {options} none "$0" && exec "$@"', str(folder)]
    return (
        prefix
        if shutil.which("unshare") and not subprocess.run([*prefix, "true"], capture_output=True).returncode
        else []
    )


def test_a_full_disk_changes_nothing_for_the_program_and_the_loss_is_counted(tmp_path, model):
    prefix = mounted(tmp_path / "small", "size=400k")

    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (400_000, 400_000))

    command = [*prefix, *UNSILENT, "run", "--store", "small/s", "--", PYTHON, write_program(tmp_path, BULKY)]
    done = subprocess.run(
        command,
        cwd=tmp_path,
        env=environment(tmp_path, model),
        capture_output=True,
        text=True,
        preexec_fn=None if prefix else limit_files,
    )
    assert (done.returncode, done.stdout) == (0, "All 22 documents agree.\n")
    assert "of the events could not be stored: cannot write the store" in done.stderr
    assert "Traceback" not in done.stderr


def test_a_read_only_folder_still_gives_the_diagnosis(tmp_path, model):
    prefix = mounted(tmp_path / "frozen", "ro")
    store = "frozen/s" if prefix else "loop.py/s"
    command = [*prefix, *UNSILENT, "run", "--store", store, "--", PYTHON, "loop.py"]
    done = subprocess.run(command, cwd=tmp_path, env=environment(tmp_path, model), capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, "All 22 documents agree.\n")
    assert "error[records-dropped]" in done.stderr and "this recording is not kept" in done.stderr


def test_no_credential_reaches_the_disk(tmp_path, model):
    key = "sk-proj-" + "Zq7Lm2Xv9Kd4" * 4
    source = (
        f"import logging, loop; loop.answer('my key is {key}'); logging.error('bad key {key}'); raise KeyError('{key}')"
    )
    run(tmp_path, PYTHON, "-c", source, env=model)
    [recording] = recordings(tmp_path)
    assert "my key is sk-" in repr(recording) and key[12:] not in repr(recording)
    assert not any(key[12:].encode() in path.read_bytes() for path in (tmp_path / ".unsilent").iterdir())


def test_a_program_that_no_hook_sees_is_recorded_through_the_gateway(tmp_path, model):
    source = """
        import json, os, urllib.request
        body = json.dumps({"model": "m", "messages": [{"role": "user", "content": "Hello"}]}).encode()
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        print(opener.open(os.environ["OPENAI_BASE_URL"] + "/chat/completions", body).status)
    """
    url = model["OPENAI_BASE_URL"]
    done = run(tmp_path, PYTHON, "-I", write_program(tmp_path, source), env=model, flags=["--gateway", url])
    [recording] = recordings(tmp_path)
    assert done.stdout == "200\n" and "unsilent: set OPENAI_BASE_URL=http://127.0.0.1:" in done.stderr
    assert [(step.kind, step.endpoint.url) for step in recording.steps] == [("model", f"{url}/chat/completions")]


def test_a_tool_that_was_not_seen_is_named_and_can_be_watched(tmp_path, model):
    source = (
        (tmp_path / "loop.py").read_text().replace("def search_docs", "def find").replace("(search_docs(", "(find(")
    )
    (tmp_path / "loop.py").write_text(source)
    said = " ".join(run(tmp_path, PYTHON, "loop.py", env=model).stderr.split())
    assert "the model asked for search_docs, and no function of that name was seen" in said
    with scripted_model(SCRIPT, tmp_path) as url:
        done = run(
            tmp_path, PYTHON, "loop.py", env={"OPENAI_BASE_URL": url}, flags=["--watch", "search_docs=__main__:find"]
        )
    assert "the model saw 22 of the 50 records from search_docs" in done.stderr


def test_a_marked_run_that_a_signal_cut_short_holds_the_death(tmp_path, model):
    source = "import os, loop, unsilent\nwith unsilent.record():\n  loop.answer('Hello'); os.kill(os.getpid(), 9)"
    run(tmp_path, PYTHON, "-c", source, env=model)
    [recording] = recordings(tmp_path)
    assert [step.kind for step in recording.steps] == ["model", "tool", "model", "exit"]


def through_a_shell(folder, line, env):
    command = ["sh", "-c", f'"$@" {line}', "sh", *UNSILENT, "run", "--", PYTHON, "app.py"]
    return subprocess.run(command, cwd=folder, env=environment(folder, env), timeout=300)


@pytest.mark.parametrize("redirection", ["<&-", ">&-", "2>&-", "<&- >&- 2>&-", "2>/dev/full"])
def test_a_closed_or_full_stream_changes_neither_the_status_nor_the_recording(tmp_path, model, redirection):
    source = """
        import loop, os, pathlib, sys
        loop.answer("Summarise all the reports")
        closed = [n for n in range(3) if not os.path.exists(f"/dev/fd/{n}")]
        pathlib.Path("closed").write_text(str(closed))
        sys.exit(7)
    """
    write_program(tmp_path, source)
    assert through_a_shell(tmp_path, redirection, model).returncode == 7
    closed = [number for number, form in enumerate(("<&-", ">&-", "2>&-")) if form in redirection.split()]
    assert (tmp_path / "closed").read_text() == str(closed)
    assert [finding.rule for finding in report_of(tmp_path).findings].count("records-dropped") == 1


def test_a_locale_that_cannot_spell_the_folder_still_gives_the_diagnosis(tmp_path, model):
    folder = tmp_path / "我的 项目"
    folder.mkdir()
    done = run(folder, PYTHON, tmp_path / "loop.py", env={**model, "LC_ALL": "C", "PYTHONUTF8": "0"})
    assert "error[records-dropped]" in done.stderr


@pytest.mark.skipif(sys.platform != "linux", reason="needs /proc")
def test_the_locale_that_python_sets_for_us_is_not_passed_on(tmp_path):
    done = run(tmp_path, "sh", "-c", "echo $LC_CTYPE", env={"LC_ALL": "", "LC_CTYPE": "C"})
    assert done.stdout == "C\n"


def test_an_outer_run_says_that_an_inner_one_took_the_recording(tmp_path, model):
    done = run(tmp_path, *UNSILENT, "run", "--", PYTHON, "loop.py", env=model)
    assert done.stderr.count("error[records-dropped]") == 1 and "an `unsilent run` of its own" in done.stderr


@pytest.mark.parametrize(("flags", "is_hinted"), [([], True), (["--watch", "__main__:load"], False)])
def test_a_run_of_model_calls_alone_says_how_to_name_their_source(tmp_path, flags, is_hinted):
    source = """
        import httpx, os
        def load():
            return "Hello"
        body = {"model": "m", "messages": [{"role": "user", "content": load()}]}
        httpx.post(os.environ["OPENAI_BASE_URL"] + "/chat/completions", json=body)
    """
    with scripted_model({"steps": [{"text": "Hello"}]}, tmp_path) as url:
        done = run(tmp_path, PYTHON, write_program(tmp_path, source), env={"OPENAI_BASE_URL": url}, flags=flags)
    assert "checked 1 run" in done.stderr and ("--watch module:function" in done.stderr) == is_hinted
