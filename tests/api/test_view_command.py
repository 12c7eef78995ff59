import json
import os
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import parse_qs

import pytest
from api.asking import Api
from stored_runs import ROWS, agent_events, cli, keep
from support import Agent

RELEASED = Path(__file__).parents[1] / "commands" / "version-1" / "store.db"
pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="it is stopped with a signal")


@contextmanager
def viewing(*arguments, **variables):
    command = [sys.executable, "-m", "unsilent", "view", *arguments]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, env=os.environ | variables, **pipes) as process:
        try:
            process.stdout.readline()
            link = process.stdout.readline().strip()
            url, _, fragment = link.partition("/_ui/#")
            fields = parse_qs(fragment)
            api = Api(url, fields["token"][0])
            api.link, api.run = link, fields.get("run", [None])[0]
            yield api
        finally:
            process.terminate()
        assert (process.communicate(timeout=60)[1], process.returncode) == ("", 0)


def eventually(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_a_file_opens_in_the_browser_on_its_run_and_leaves_nothing(project, tmp_path_factory, monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "gbk")  # which lacks a character of the file's name
    trace = Agent().ask("How many in all?").call("list_orders", ROWS, sent=ROWS[:10]).answer().otlp
    Path("🧾.json").write_text(json.dumps(trace))
    scratch, opened = tmp_path_factory.mktemp("scratch"), tmp_path_factory.mktemp("browser") / "opened"
    with viewing("🧾.json", TMPDIR=str(scratch), BROWSER=f"sh -c 'echo \"$0\" > {opened}' %s") as api:
        assert api.get(f"runs/{api.run}")["headline"] == "the model saw 10 of the 30 records from list_orders"
        eventually(lambda: api.ids(severity="error") == [api.run])
        eventually(lambda: opened.exists() and opened.read_text().endswith(".html\n"))
        page = Path(opened.read_text().strip().removeprefix("file://"))
        assert api.link.partition("token=")[2][:20] not in str(page) and page.parent.stat().st_mode & 0o077 == 0
        assert f'content="0;url={api.link.replace("&", "&amp;")}"' in page.read_text()
        assert api.send("/v1/traces", b"{}").status == 404
    assert (sorted(os.listdir(project)), os.listdir(scratch)) == (["pyproject.toml", "🧾.json"], [])


def test_a_read_only_store_of_the_released_version(project):
    (folder := project / "kept").mkdir()
    shutil.copyfile(RELEASED, folder / "store.db")
    (folder / "store.db").chmod(0o400)
    folder.chmod(0o500)
    is_read_only = not os.access(folder, os.W_OK)  # not for root
    with viewing("last", "--store", "kept", "--no-browser") as api:
        eventually(lambda: api.get("about")["checked"] == api.get("about")["runs"] > 0)
        assert api.get(f"runs/{api.run}")["headline"] == api.get("runs")["runs"][0]["problems"][0]["message"]
        api.get("audit")
    folder.chmod(0o700)
    assert not is_read_only or (folder / "store.db").read_bytes() == RELEASED.read_bytes()


def test_with_nothing_recorded_runs_appear_as_they_come():
    with viewing("--no-browser") as api:
        assert (api.run, api.ids()) == (None, [])
        keep(agent_events("aaaa1111", sent=ROWS[:10]))
        eventually(lambda: api.ids(severity="error") == ["aaaa1111"])


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["trace.jsn"], "there is no file 'trace.jsn', and nothing is recorded in"),
        (["pyproject.toml"], "pyproject.toml: the file is empty"),
        (["--store", "mistyped"], "nothing is recorded in"),
    ],
)
def test_a_mistake_is_named_and_makes_no_store(project, arguments, words):
    result = cli("view", *arguments, "--no-browser")
    assert (result.exit_code, words in result.stderr, os.listdir(project)) == (2, True, ["pyproject.toml"])
