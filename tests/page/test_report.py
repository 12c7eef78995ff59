"""`--format html`."""

import json
import re

import pytest
from page_scenes import CUT, ROWS, long_agent
from playwright.sync_api import expect
from stored_runs import cli
from support import Agent

from unsilent.page import offline
from unsilent.page.bundling import STATIC

EMAIL = "ann.lee@gmail.com"


@pytest.fixture(autouse=True)
def traces(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "private").mkdir()
    agents = {
        "clean": Agent().ask("Sum up all, again.").call("search", ROWS).answer(),
        "lossy": Agent().ask(f"Sum up all for {EMAIL}.").call("search", ROWS, CUT).answer(),
    }
    for name, agent in agents.items():
        (tmp_path / "private" / f"{name}.json").write_text(json.dumps(agent.otlp))


def data_of(result):
    return json.loads(re.search(r'id="data">(.*?)</script>', result.stdout, re.DOTALL)[1])


def test_check_keeps_its_status_and_puts_the_worst_run_first():
    result = cli("check", "private", "--format", "html")
    runs = [whole["run"] for whole in data_of(result)["runs"]]
    assert result.exit_code == 1
    assert [run["severity"] for run in runs] == ["error", None]
    assert [run["id"] for run in runs] == ["ab" * 16, "ab" * 16 + "-2"]


@pytest.mark.parametrize("command", ["show", "check"])
def test_personal_data_and_folders_stay_out(command):
    page = cli(command, "private/lossy.json", "--format", "html").stdout
    assert "ORD-1050" in page
    assert EMAIL not in page and "private" not in page


def test_personal_data_is_kept_only_when_asked_for():
    result = cli("check", "private/lossy.json", "--format", "html", "--no-mask")
    assert EMAIL in result.stdout and not data_of(result)["is_masked"]


def test_standard_input_is_read_once(tmp_path):
    result = cli("check", "-", "--format", "html", input=(tmp_path / "private/lossy.json").read_text())
    assert data_of(result)["runs"][0]["run"]["headline"] == "the model saw 19 of the 50 records from search"


def test_an_unreadable_input_is_named_in_the_report():
    result = cli("check", "private/lossy.json", "private/gone.json", "--format", "html")
    assert result.exit_code == 2
    assert data_of(result)["notes"][0].startswith("unreadable: gone.json: ")


@pytest.mark.parametrize("limit", ["MAX_RUNS", "MAX_BYTES"])
def test_runs_past_a_limit_are_counted(limit, monkeypatch):
    monkeypatch.setattr(offline, limit, 1)
    data = data_of(cli("check", "private", "--format", "html"))
    assert [whole["run"]["severity"] for whole in data["runs"]] == ["error"]
    assert data["notes"][0].startswith("1 run left out")


@pytest.mark.parametrize("command", ["show private/lossy.json --read", "check private --baseline known.json"])
def test_options_that_a_page_cannot_honour_are_refused(command):
    result = cli(*command.split(), "--format", "html")
    assert result.exit_code == 2 and "cannot go with --format html" in result.stderr


def test_the_script_is_small_and_makes_no_markup_from_text():
    scripts = [path.read_text(encoding="utf-8") for path in STATIC.rglob("*.js")]
    assert 0 < sum(len(script.encode()) for script in scripts) < 300_000
    assert not re.findall(r"innerHTML|outerHTML|insertAdjacentHTML|document\.write|eval\(|</script", "".join(scripts))


@pytest.mark.services
def test_a_report_works_from_a_file_with_no_network(page, tmp_path):
    (tmp_path / "private/long.json").write_text(json.dumps(long_agent(12).otlp))
    (report := tmp_path / "report.html").write_bytes(cli("check", "private", "--format", "html").stdout_bytes)
    page.goto("about:blank")
    page.requested.clear()
    page.context.set_offline(True)
    page.goto(report.as_uri())
    page.locator("tbody tr").first.click()
    page.get_by_role("link", name="31 records lost here").click()
    expect(page.locator(".records tbody tr")).to_have_count(31)
    page.get_by_role("link", name="Runs").click()
    page.get_by_role("link", name="Look up each parcel.").click()
    page.get_by_role("link", name="Tokens").click()
    page.locator("tbody tr").last.click()
    page.get_by_role("button", name="Show earlier (20 messages)").click()
    expect(page.locator(".message")).to_have_count(27)
    assert page.requested == [report.as_uri()]


@pytest.mark.services
def test_a_report_of_one_run_opens_on_it_and_runs_no_other_script(page, tmp_path):
    html = cli("show", "private/lossy.json", "--format", "html").stdout
    (report := tmp_path / "report.html").write_text(
        html.replace("<body>", "<body><script>planted = 1</script>"), "utf-8"
    )
    page.expected.append("Content Security Policy")
    page.goto(report.as_uri())
    expect(page.locator(".flow")).to_be_visible()
    assert page.evaluate("'planted' in window") is False


def test_a_run_is_named_by_the_question_that_was_answered(tmp_path):
    planner = Agent().ask("Make a plan. Which tools would you use?").answer("Search first.")
    agent = Agent().ask("Find the late orders.").call("search", ROWS).answer()
    spans = planner.spans + [span | {"spanId": f"f{span['spanId'][1:]}"} for span in agent.spans]
    (tmp_path / "two.json").write_text(json.dumps({"resourceSpans": [{"scopeSpans": [{"spans": spans}]}]}))
    [whole] = data_of(cli("show", "two.json", "--format", "html"))["runs"]
    assert whole["run"]["question"] == "Find the late orders."
