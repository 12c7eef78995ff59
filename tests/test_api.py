import json
import subprocess
import sys

import pytest
from support import Agent, orders

import unsilent

LOSSY = Agent().ask("Count all orders.").call("list_orders", json.dumps(orders(30))[:1000]).answer()


def test_every_kind_of_input(tmp_path):
    path = tmp_path / "trace.json"
    path.write_text(json.dumps(LOSSY.otlp))
    report = unsilent.check(path, str(tmp_path / "*.none"), path.read_bytes(), LOSSY.otlp, LOSSY.wire, config={})
    assert [finding.rule for finding in report.findings] == ["result-broken"] * 4
    assert len(report.unreadable) == 1


def test_failed_follows_the_threshold():
    report = unsilent.check(LOSSY.wire, config={"rules": {"result-broken": "warning"}})
    assert (report.failed(), report.failed("warning"), report.failed("never")) == (False, True, False)
    assert str(report).startswith("warning[result-broken]")


def test_reading_nothing_is_an_error_not_a_clean_report():
    with pytest.raises(unsilent.UnreadableInput, match=r"absent\.json"):
        unsilent.check("absent.json", config={})
    with pytest.raises(unsilent.ConfigError, match="unknown rule"):
        unsilent.check(LOSSY.wire, config={"rules": {"nope": "off"}})


def test_importing_the_package_loads_no_dependency():
    code = "import sys, unsilent; print([name for name in sys.modules if name.startswith(('unsilent.', 'msgspec'))])"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout == "[]\n"
