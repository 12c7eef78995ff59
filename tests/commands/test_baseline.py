import json
from pathlib import Path
from xml.etree import ElementTree

import pytest
from click.testing import CliRunner
from support import Agent, orders

from unsilent.cli import unsilent


def lossy(tool):
    agent = Agent().ask("Count all orders.").call(tool, json.dumps(orders(30))[:1000]).answer()
    Path(f"{tool}.json").write_text(json.dumps(agent.otlp))
    return f"{tool}.json"


def check(*arguments):
    return CliRunner().invoke(unsilent, ["check", "--baseline", "known.json", *arguments])


@pytest.fixture(autouse=True)
def known(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert check("--update-baseline", lossy("list_orders"), lossy("fixed")).exit_code == 0
    return Path("known.json")


def test_the_file_has_a_sorted_line_for_each_cause_and_nothing_of_the_runs(known):
    assert known.read_text().splitlines() == [
        "{",
        '  "unsilent_baseline": 1,',
        '  "causes": [',
        '    {"rule": "result-broken", "tool": "fixed", "severity": "error"},',
        '    {"rule": "result-broken", "tool": "list_orders", "severity": "error"}',
        "  ]",
        "}",
    ]


def test_personal_data_in_a_name_is_masked_and_still_known(known):
    check("--update-baseline", trace := lossy("orders of ana.lima@gmail.com"))
    assert "ana.lima" not in known.read_text()
    assert check(trace).exit_code == 0


def test_known_causes_pass_and_are_shown():
    done = check("list_orders.json")
    assert done.exit_code == 0
    assert "known: error[result-broken] from list_orders, in 1 run" in done.stdout
    assert "gone: error[result-broken] from fixed is in none of these runs" in done.stdout
    assert "no loss found" not in done.stdout


def test_a_new_cause_fails_in_every_format():
    traces = ["list_orders.json", lossy("search")]
    done = {name: check("--format", name, *traces) for name in ("text", "json", "markdown", "junit")}
    assert [result.exit_code for result in done.values()] == [1] * 4
    assert "--> search.json" in done["text"].stdout
    assert "--> list_orders.json" not in done["text"].stdout
    states = json.loads(done["json"].stdout)["baseline"]
    assert {state: [cause["tool"] for cause in causes] for state, causes in states.items()} == {
        "new": ["search"],
        "known": ["list_orders"],
        "gone": ["fixed"],
    }
    assert "against the baseline: 1 new cause, 1 known, 1 gone\n\n- **New:**" in done["markdown"].stdout
    suites = ElementTree.fromstring(done["junit"].stdout)
    assert {s.get("name"): s.get("failures") for s in suites} == {traces[0]: "0", traces[1]: "1", "baseline": "0"}


def test_a_cause_that_became_worse_is_new(known):
    known.write_text(known.read_text().replace("error", "warning"))
    assert check("list_orders.json").exit_code == 1


def test_an_update_destroys_nothing(known):
    before = known.read_text()
    assert check("--update-baseline", "list_orders.json", "absent.json").exit_code == 2
    assert known.read_text() == before
    known.write_text('{"resourceSpans": []}')
    done = check("--update-baseline", "list_orders.json")
    assert (done.exit_code, known.read_text()) == (2, '{"resourceSpans": []}')
    assert "it is not a baseline" in done.output


def test_a_missing_file_is_refused(known):
    known.unlink()
    done = check("list_orders.json")
    assert done.exit_code == 2
    assert "write it with --update-baseline" in done.output
