"""The shipped rules, with the real promtool, Prometheus and Alertmanager."""

import re
import runpy
import shutil
import subprocess
from contextlib import ExitStack
from pathlib import Path

import pytest
import requests
from monitoring import started, until
from stored_runs import cli

pytestmark = pytest.mark.services
ROOT = Path(__file__).parents[2]
SERVICE = runpy.run_path(str(ROOT / "scripts" / "prometheus_service.py"))
TOKEN = "a-token-that-may-read"


def promtool(*arguments, **options):
    done = subprocess.run([SERVICE["program"]("promtool"), *arguments], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr


def test_the_rules_pass_their_unit_tests_and_the_manuals_configuration_is_valid(tmp_path):
    rules = cli("worker", "--prometheus-rules").stdout
    for name, text in {"rules.yml": rules, "unsilent.rules.yml": rules, "unsilent.token": TOKEN}.items():
        (tmp_path / name).write_text(text)
    shutil.copy(ROOT / "tests/monitor/prometheus_rules_test.yml", tmp_path)
    promtool("test", "rules", "prometheus_rules_test.yml", cwd=tmp_path)
    [config] = re.findall(r"(?sm)^```yaml\n(.*?)^```", (ROOT / "docs/monitoring.md").read_text("utf-8"))
    (tmp_path / "prometheus.yml").write_text(config)
    promtool("check", "config", "prometheus.yml", cwd=tmp_path)


def test_the_first_lossy_run_reaches_alertmanager_once_from_two_nodes(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    Path("unsilent.toml").write_text("[monitor]\nquiet_seconds = 0\n")
    with ExitStack() as stack:
        nodes = []
        for workers in (1, 0):
            options = ("--port", 0, "--store", "s", "--workers", workers, "--read-token", TOKEN)
            nodes.append(stack.enter_context(started("serve", *options)).stdout.readline().split("//")[1].strip())
        monitoring = stack.enter_context(SERVICE["Monitoring"](nodes, TOKEN))
        until(lambda: monitoring.query("unsilent_lost_records_total") == [0, 0])
        assert not monitoring.alerts()
        trace, json = (ROOT / "docs/examples/lossy.json").read_bytes(), {"Content-Type": "application/json"}
        assert requests.post(f"http://{nodes[1]}/v1/traces", trace, headers=json).ok
        [alert] = until(monitoring.alerts)
        until(lambda: monitoring.query("unsilent_lost_records_total") == [30, 30])
        until(lambda: monitoring.query("unsilent:lost_records:new10m") == [30])
        promtool("check", "metrics", input=requests.get(f"http://{nodes[0]}/_metrics").text)
    assert (alert["labels"]["alertname"], alert["labels"]["project"]) == ("UnsilentRecordsLost", "default")
    assert alert["annotations"]["summary"] == "default: 30 records were at the source and not in the request"


def test_the_machines_own_service_policy_is_put_back(tmp_path):
    (policy := tmp_path / "policy-rc.d").write_text("mine")
    with SERVICE["_no_service_starts"](policy):
        assert "exit 101" in policy.read_text()
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("policy-rc.d", "mine")]
