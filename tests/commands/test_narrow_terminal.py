"""Every table, in a terminal of 50 columns and with Chinese in it."""

import os
import sys
from pathlib import Path

import click.testing
import pytest
from gating import gate, gated, tool
from monitoring import check_all
from stored_runs import ROWS, agent_events, cli, keep, the_store, write_lines
from support import Agent

from unsilent.config import load_settings
from unsilent.experiments.engine.progress import Progress
from unsilent.experiments.probing.results import ProbeResult
from unsilent.text.terminal import width

QUESTION = "上个月一共有多少笔订单申请了退款？"


@pytest.fixture(autouse=True)
def terminal(project, monkeypatch):
    monkeypatch.setattr(click.testing._NamedTextIOWrapper, "isatty", lambda self: True, raising=False)
    monkeypatch.setenv("COLUMNS", "50")
    monkeypatch.setenv("NO_COLOR", "1")
    keep(gated(gate("rejected", by="王经理"), tool(), run="aaaa1111", user="李雷"))
    keep(agent_events("bbbb2222", question=QUESTION, sent=ROWS[:10], user="韩梅梅"))


def printed(*arguments):
    output = cli(*arguments).stdout
    assert [line for line in output.splitlines() if width(line) > 50 and ": unsilent " not in line] == []
    return " ".join(output.split())


def test_audit_keeps_every_cell():
    assert "user: 李雷 risk: pay approval: denied by 王经理 result: RAN ANYWAY call: refund_order" in printed("audit")


def test_budget():
    Path("上个季度的全部订单.json").write_text(str(ROWS).replace("'", '"'))
    assert "the file, by the estimator fits" in printed("budget", "上个季度的全部订单.json", "--window", "1m")
    assert "does not fit" in printed("budget", "上个季度的全部订单.json", "--window", "200", "--max-tokens", "10")


@pytest.mark.parametrize("run", ["aaaa", "bbbb"])
def test_show_with_the_models(run):
    assert "sent 1 user" in printed("show", run, "--models")


def test_the_lists_of_runs():
    assert QUESTION[:6] in printed("ls")
    lines = [
        Agent().ask(f"{QUESTION}{n}").call("list_orders", ROWS[n:], sent=ROWS[n:9]).answer().otlp for n in range(6)
    ]
    for number, line in enumerate(lines):
        for span in line["resourceSpans"][0]["scopeSpans"][0]["spans"]:
            span["traceId"] = str(number + 1) * 32
    write_lines(Path("runs.jsonl"), lines)
    assert "the file holds 6 runs" in printed("show", "runs.jsonl")


def test_alerts():
    Path("unsilent.toml").write_text('[alerts.receivers."值班群"]\nkind = "feishu"\nurl_env = "HOOK"', "utf-8")
    with the_store() as store:
        check_all(store, load_settings())
    assert "receiver: 值班群 state: waiting run: bbbb2222 rule: records-dropped" in printed("alerts")


@pytest.mark.parametrize("module", ["01_应用", "my-app.py"])
def test_bisect_of_a_file_whose_name_is_no_identifier(module, monkeypatch):
    monkeypatch.setattr(sys, "path", [*sys.path])
    Path(module).with_suffix(".py").write_text("def build(rows):\n    return str(rows[:7])\n")
    shown = printed("bisect", "--function", f"{module}:build", "--maximum", "20")
    assert shown.startswith("7 records get through; with more, the last records are lost (the tail)")
    assert "single 7 " in shown and shown.endswith("tokens estimated")


def test_a_probes_result():
    text = ProbeResult(target="本地模型 at http://127.0.0.1:11434", window=4096, evidence=QUESTION * 3).to_text(40)
    assert max(map(width, text.split("\n"))) <= 40
    assert "window: 4,096 tokens" in text and QUESTION * 3 in "".join(text.split())


def test_a_step_keeps_its_name_and_status_in_40_columns(monkeypatch):
    monkeypatch.setenv("COLUMNS", "40")
    shown = cli("show", str(Path(__file__).parent / "version-1/run.jsonl"), "--models").stdout
    assert "HTTP 501" in shown and "approval refund  approved" in shown and "exception PermissionError" in shown


def test_where_records_were_lost_in_40_columns(monkeypatch):
    monkeypatch.setenv("COLUMNS", "40")
    [line] = [line for line in cli("check", "bbbb").stdout.splitlines() if "<- lost here" in line]
    assert width(line) <= 40


def test_the_progress_bar_keeps_to_one_line(capsys, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    monkeypatch.setattr(sys.stderr, "fileno", lambda: 2)
    monkeypatch.setattr(os, "get_terminal_size", lambda _: os.terminal_size((40, 24)))
    progress = Progress("bisect", quiet=False)
    progress.done, progress.total = 71, 142
    progress.draw("waiting for the rate limit")
    assert capsys.readouterr().err == "\rbisect [######-------] 71/142 waitin..."
