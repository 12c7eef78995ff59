import os
import shutil
import subprocess
import sys
from xml.etree import ElementTree

import pytest
from frameworks import PROGRAMS
from sdk_programs import model

from unsilent.model import Settings
from unsilent.store import Selection, open_store

LOSING = ["in_a_fixture", "loss", "async", "old_thread", "inner_run"]
FAILING = {*LOSING, "own_failure", "no_call", "misspelt"}


def run_tests(folder, *arguments, through=(), **variables):
    """The text of each failure, by the test's name."""
    shutil.copy(PROGRAMS / "recorded_tests.py", folder / "test_app.py")
    (folder / "pyproject.toml").write_text("")
    options = ["-p", "no:hypothesispytest", "-W", "error", "--strict-markers", "--junitxml=out.xml", *arguments]
    environment = {**os.environ, "UNSILENT_DEBUG": "1", **variables}
    command = [*through, sys.executable, "-m", "pytest", *options]
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True, timeout=300)
    assert done.returncode in (0, 1), done.stdout + done.stderr
    cases = ElementTree.parse(folder / "out.xml").iter("testcase")
    return {case.get("name")[5:]: case[0].text for case in cases if len(case)}, done.stdout


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    folder = tmp_path_factory.mktemp("plain")
    return folder, *run_tests(folder)


def test_a_loss_fails_the_test_with_its_diagnosis(plain):
    _, failures, output = plain
    assert failures.keys() == FAILING, output
    for name in LOSING:
        assert failures[name].startswith("error[records-dropped]")
        assert "doc-21 to doc-50" in failures[name]


def test_other_failures_say_why(plain):
    _, failures, output = plain
    assert failures["no_call"].startswith("no model call was recorded")
    assert "not 'warn'" in failures["misspelt"]
    assert "KeyError" in failures["own_failure"]
    assert "error[records-dropped]" in output.partition("Captured unsilent call")[2].partition("test_no_call")[0]


def test_tests_that_do_not_ask_are_not_recorded(plain):
    with open_store(plain[0] / ".unsilent", Settings(), create=False) as store:
        assert len(store.runs(Selection(text="How many reports"))) == 12
        assert not store.runs(Selection(text="not asked for", inactive_too=True))


def test_under_unsilent_run(tmp_path):
    through = [sys.executable, "-m", "unsilent", "run", "--"]
    failures, _ = run_tests(tmp_path, "-k", "test_loss or whole", through=through)
    assert failures.keys() == {"loss"}
    assert "doc-21 to doc-50" in failures["loss"]


def test_under_xdist_with_another_threshold(tmp_path):
    chosen = "test_loss or no_call or whole or old_thread"
    failures, output = run_tests(tmp_path, "-n", "2", "-k", chosen, "--unsilent-fail-on=never", "-rP")
    assert failures.keys() == {"no_call"}
    assert output.count("error[records-dropped]: the model saw 20 of the 50") == 2


def test_a_test_that_cannot_be_recorded_does_not_pass(tmp_path):
    failures, _ = run_tests(tmp_path, "-k", "test_loss", UNSILENT_DISABLED="1")
    assert "turned off by UNSILENT_DISABLED" in failures["loss"]


PROGRAM = """
import os, httpx, unsilent
docs = [{"id": f"doc-{n}", "text": f"Store {n} passed inspection {n * 13}."} for n in range(1, 51)]
kept = unsilent.source("reports", docs, key="id")[: int(os.environ["KEEP"])]
messages = [{"role": "system", "content": str(kept)}, {"role": "user", "content": "How many reports are there?"}]
httpx.post(os.environ["MODEL_URL"] + "/chat/completions", json={"model": "m", "messages": messages})
"""
SCENE_TESTS = """
import sys, pytest

@pytest.mark.parametrize("keep", ["20", "50", "crash"])
def test_scene(unsilent_run, keep):
    assert unsilent_run.replay("scene.jsonl", [sys.executable, "app.py"], env={"KEEP": keep}).served
"""


def test_a_frozen_scene_guards_a_fix_with_no_server(tmp_path):
    for name, text in (("app.py", PROGRAM), ("test_scene.py", SCENE_TESTS), ("pyproject.toml", "")):
        (tmp_path / name).write_text(text)
    with model(tmp_path) as variables:
        for words in (["run", "--", sys.executable, "app.py"], ["freeze", "last", "-o", "scene.jsonl"]):
            environment = {**os.environ, **variables, "KEEP": "20"}
            subprocess.run([sys.executable, "-m", "unsilent", *words], cwd=tmp_path, env=environment, check=True)
    failures, output = run_tests(tmp_path, "test_scene.py", **variables)
    assert failures.keys() == {"scene[20]", "scene[crash]"}, output
    assert "the model saw 20 of the 50" in failures["scene[20]"]
    assert "invalid literal for int()" in failures["scene[crash]"]
