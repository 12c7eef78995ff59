"""A real package with entry points, in a folder of its own. Its working parts are the manual's examples."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

EXAMPLES = re.findall(r"(?sm)^```python\n(.*?)^```", (Path(__file__).parents[1] / "docs/plugins.md").read_text("utf-8"))
FAULTS = """
def crashes(run, stories):
    yield Finding(severity="note", layer="output", step=1, line=None, message="before the crash")
    raise ValueError("out of tea")

def exits(run, stories):
    raise SystemExit(0)

def gives_text(run, stories):
    return ["bad"]

def misspells(run, stories):
    yield Finding(severity="fatal", layer="output", step=1, line=None, message="x")

def overshoots(run, stories):
    yield Finding(severity="note", layer="output", step=99, line=None, message="x")

BLIND = Format(name="blind", recognises=lambda content: 1 / 0, read=read)
CLUMSY = Format(name="clumsy", recognises=DIARY.recognises, read=lambda content: 1 / 0)
GREEDY = Format(name="greedy", recognises=lambda content: True, read=read)
"""
DIARY = [("asked", "My kettle broke."), ("called", "orders"), ("returned", "[]"), ("said", "We will refund it.")]
CUT_CHAT = [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Hel", "finish_reason": "length"}]


class Installed:
    def __init__(self, folder, formats="", rules=""):
        self.folder, info = folder, folder / "site" / "my_plugin-1.0.dist-info"
        info.mkdir(parents=True)
        (info / "METADATA").write_text("Metadata-Version: 2.1\nName: my-plugin\nVersion: 1.0\n")
        (info / "entry_points.txt").write_text(f"[unsilent.formats]\n{formats}\n[unsilent.rules]\n{rules}\n")
        (folder / "site" / "my_plugin.py").write_text("\n".join([*EXAMPLES, FAULTS]), "utf-8")
        (folder / "diary.jsonl").write_text(
            "\n".join(json.dumps({"diary": kind, "text": text}) for kind, text in DIARY)
        )
        (folder / "chat.json").write_text(json.dumps(CUT_CHAT))

    def run(self, *arguments):
        environment = os.environ | {"PYTHONPATH": str(self.folder / "site")}
        command = [sys.executable, "-m", "unsilent", *arguments]
        return subprocess.run(command, cwd=self.folder, env=environment, capture_output=True, encoding="utf-8")

    def check(self, *arguments):
        done = self.run("check", *arguments, "--format", "json")
        report = json.loads(done.stdout)
        found = [(item["rule"], item["severity"], item["line"]) for run in report["runs"] for item in run["findings"]]
        return done.returncode, found, [problem["reason"] for problem in report["unreadable"] + report["damaged"]]


@pytest.fixture
def working(tmp_path):
    return Installed(tmp_path, "diary = my_plugin:DIARY", "promises_refund = my_plugin:promises_refund")


def test_a_format_and_a_rule_work_in_check_and_after_import(working):
    assert ("promises-refund", "warning", 4) in working.check("diary.jsonl")[1]
    assert working.run("import", "diary.jsonl", "--store", "store").returncode == 0
    assert ("promises-refund", "warning", 4) in working.check("--store", "store")[1]


def test_a_rule_is_explained_and_configured(working):
    assert working.run("explain", "promises-refund").stdout.endswith("and calls no tool that makes one.\n")
    (working.folder / "unsilent.toml").write_text('[rules]\npromises-refund = "error"\n')
    status, found, problems = working.check("diary.jsonl")
    assert (status, found[0], problems) == (1, ("promises-refund", "error", 4), [])


def test_broken_plugins_are_named_once_and_cost_no_other_finding(tmp_path):
    rules = [f"{name} = my_plugin:{name}" for name in ("crashes", "exits", "gives_text", "misspells", "overshoots")]
    rules += ["absent = no_such_module:rule", "output-cut = my_plugin:crashes", "constant = my_plugin:DIARY"]
    installed = Installed(tmp_path, "gone = my_plugin:GONE\nwrong = my_plugin:read", "\n".join(rules))
    (tmp_path / "again.json").write_text(json.dumps(CUT_CHAT))
    status, found, problems = installed.check("chat.json", "again.json")
    assert (status, found) == (2, [("output-cut", "error", None), ("crashes", "note", None)] * 2)
    expected = {
        "absent": "could not be loaded: ModuleNotFoundError: No module named 'no_such_module'",
        "constant": "is not a function",
        "crashes": "crashed: ValueError: out of tea (my_plugin.py:",
        "exits": "crashed: SystemExit: 0",
        "gives_text": "gave a str; expected a Finding or a Skipped",
        "gone": "could not be loaded: AttributeError",
        "misspells": "gave a Finding that is not valid: Invalid enum value 'fatal'",
        "output-cut": "has the name of another rule",
        "overshoots": "gave a Finding at step 99, which the run does not have",
        "wrong": "is not an unsilent.plugins.Format",
    }
    for problem, (name, fault) in zip(sorted(problems), expected.items(), strict=True):
        assert problem.startswith(f"the plugin {name} of the package my-plugin {fault}")


def test_a_broken_rule_can_be_switched_off(tmp_path):
    (tmp_path / "unsilent.toml").write_text('[rules]\nabsent = "off"\n')
    assert Installed(tmp_path, rules="absent = no_such_module:rule").check("chat.json")[::2] == (1, [])


def test_a_format_that_crashes_costs_only_its_own_files(tmp_path):
    installed = Installed(tmp_path, "blind = my_plugin:BLIND\nclumsy = my_plugin:CLUMSY")
    status, found, problems = installed.check("chat.json", "diary.jsonl")
    assert (status, found) == (2, [("output-cut", "error", None)])
    assert [problem.partition(":")[0] for problem in problems] == [
        f"the plugin {name} of the package my-plugin crashed on it" for name in ("clumsy", "blind")
    ]


def test_a_plugin_cannot_take_a_wire_log(tmp_path):
    example = Path(__file__).parents[1] / "docs" / "examples" / "trimmed.jsonl"
    done = Installed(tmp_path, "greedy = my_plugin:GREEDY").run("check", str(example), "--format", "json")
    assert {run["format"] for run in json.loads(done.stdout)["runs"]} == {"wire"}


def test_without_plugins_the_slow_search_is_not_even_imported():
    code = (
        "import sys; from unsilent.entry_points import *; print(plugins_in(RULES), 'importlib.metadata' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "() False\n"
