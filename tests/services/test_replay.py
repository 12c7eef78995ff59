"""A program of each framework gives the same answer with its model gone."""

import json
import shutil

import pytest
from click.testing import CliRunner
from frameworks import PROGRAMS, frameworks_environment, frameworks_python, scripted_model
from running import run

from unsilent.cli import unsilent
from unsilent.experiments import replay

pytestmark = pytest.mark.services


def check_replay(folder, program, script):
    shutil.copy(program, folder / "app.py")
    command, store, scene = [frameworks_python(), "app.py"], folder / ".unsilent", folder / "scene.jsonl"
    with scripted_model(script, folder) as url:
        done = run(folder, *command, env=frameworks_environment(url))
    assert (done.returncode, bool(done.stdout)) == (0, True), done.stderr
    CliRunner().invoke(unsilent, ["freeze", "last-command", "--store", str(store), "-o", str(scene)])
    (folder / "ran").unlink(missing_ok=True)
    # A tool that really ran would now return other data.
    (folder / "app.py").write_text(program.read_text("utf-8").replace("random.Random(", "random.Random(1 + "), "utf-8")
    replayed = replay(scene, command, cwd=folder, store=store, env=frameworks_environment(url))
    assert (replayed.output, replayed.status, replayed.stale) == (done.stdout, 0, []), f"{replayed}\n{replayed.errors}"
    assert all(change.state == "same" for change in replayed.changes), replayed
    return replayed


@pytest.mark.parametrize(
    "name",
    [
        "langchain-context-editing-lossy",
        "openai-agents-output-trimmer-lossy",
        "pydantic-ai-slice-2000-lossy",
        "smolagents-print-limit-lossy",
    ],
)
def test_a_framework_program(tmp_path, name):
    case = PROGRAMS / "frameworks" / name
    assert "random.Random(" in (case / "app.py").read_text("utf-8")
    replayed = check_replay(tmp_path, case / "app.py", json.loads((case / "script.json").read_text("utf-8")))
    assert replayed.as_json()["tools_frozen"]


def test_llamaindex_retrievers_and_requests(tmp_path):
    script = {"steps": [{"tool": "depots", "args": {"query": "all"}}, {"text": "One depot."}]}
    replayed = check_replay(tmp_path, PROGRAMS / "own" / "retrieving.py", script)
    assert len(replayed.as_json()["tools_frozen"]) == 4
    assert sum(bool(each.event.head.get("frozen")) for each in replayed.scene.steps) == 2
    assert not (tmp_path / "ran").exists()
