"""`check`, `explain` and `demo`, as a user runs them."""

import gzip
import json
import os
import subprocess
import sys
from xml.etree import ElementTree

import pytest
from click.testing import CliRunner
from support import Agent, orders

from unsilent import check
from unsilent.cli import unsilent
from unsilent.report import TextReport

ROWS = orders(30)


def trace(sent, question="How many orders are there?", tool="list_orders", rows=ROWS):
    return json.dumps(Agent().ask(question).call(tool, rows, sent=sent).answer().otlp)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "error.json").write_text(trace(ROWS[:20]))
    (tmp_path / "warning.json").write_text(trace(ROWS[:20], "What about the orders?"))
    (tmp_path / "clean.json").write_text(trace(ROWS))
    return tmp_path


def run(*arguments, **options):
    return CliRunner().invoke(unsilent, arguments, catch_exceptions=False, **options)


def report(*arguments, **options):
    return json.loads(run("check", "--format", "json", *arguments, **options).stdout)


@pytest.mark.parametrize(
    ("arguments", "status"),
    [
        ("clean.json", 0),
        ("warning.json", 0),
        ("warning.json --fail-on warning", 1),
        ("error.json clean.json", 1),
        ("error.json --fail-on never", 0),
        ("error.json absent.json --fail-on never", 2),
        ("", 2),
        ("clean.json --format yaml", 2),
    ],
)
def test_exit_status(arguments, status):
    assert run("check", *arguments.split()).exit_code == status


def test_an_unreadable_input_does_not_cost_the_others_their_report(folder):
    (folder / "broken.json").write_text('{"resourceSpans": [}')
    found = report("broken.json", "error.json")
    assert [run["source"] for run in found["runs"]] == ["error.json"]
    assert [problem["source"] for problem in found["unreadable"]] == ["broken.json"]
    assert "line 1" in found["unreadable"][0]["reason"]


def test_the_json_contract():
    found = report("error.json")
    (checked,) = found["runs"]
    (finding,) = checked["findings"]
    assert (found["schema"], checked["format"], checked["steps"]) == (1, "otlp", 3)
    expected = {"rule": "records-dropped", "family": "loss", "severity": "error", "step": 3, "line": None}
    assert expected.items() <= finding.items()
    assert {"kind": "tool_result", "before": 30, "after": 20}.items() <= finding["loss"].items()
    assert set(finding["evidence"][0]) == {"step", "line", "path", "excerpt"}
    assert report("error.json") == found


def test_folders_globs_gzip_and_standard_input(folder):
    (folder / "notes.txt").write_text("no trace")
    (folder / "packed.gz").write_bytes(gzip.compress(trace(ROWS).encode()))
    everything = report(".")
    assert (len(everything["runs"]), len(everything["passed_over"]), everything["unreadable"]) == (4, 1, [])
    assert len(report("*.json")["runs"]) == 3
    assert report("-", input=trace(ROWS[:20]))["runs"][0]["findings"][0]["rule"] == "records-dropped"


def test_a_torn_last_line_costs_that_line_and_says_so(folder):
    lines = [json.dumps(line) for line in Agent().ask("Hello there").answer().ask("Bye").answer().wire]
    (folder / "torn.jsonl").write_text(f"{lines[0]}\n{lines[1][:90]}")
    result = run("check", "torn.jsonl")
    assert result.exit_code == 0
    assert "damaged: torn.jsonl: line 2" in result.stdout and "1 damaged part left out" in result.stdout


@pytest.mark.parametrize("format_", ["text", "json", "markdown", "junit"])
def test_control_characters_from_a_trace_never_come_out_raw(folder, format_):
    rows = [{**row, "id": f"{row['id']}\x1b[2J\x07\x9b\u202e\ud83d"} for row in ROWS]
    (folder / "hostile.json").write_text(trace(json.dumps(rows[:20]), tool="x\x1b]0;title\x07", rows=json.dumps(rows)))
    printed = run("check", "-v", "--format", format_, "hostile.json", color=True).stdout
    assert "ORD-1021" in printed
    assert not set(printed) & set("\x1b\x07\x9b\u202e\ud83d")


def test_markdown_keeps_trace_text_as_text(folder):
    (folder / "hostile.json").write_text(trace(ROWS[:20], tool="<img src=x>|[a](http://example.com) @team"))
    printed = run("check", "--format", "markdown", "hostile.json").stdout
    assert r"\<img src=x\>\|\[a\](`http://example.com)` `@team`" in printed
    assert "| 3 | request, messages\\[2\\] | 20 |" in printed


def test_junit_fails_what_the_threshold_fails():
    def counts(*options):
        root = ElementTree.fromstring(
            run("check", "--format", "junit", "error.json", "warning.json", "no", *options).stdout
        )
        return root.get("failures"), root.get("errors")

    assert counts() == ("1", "1")
    assert counts("--fail-on", "warning") == ("2", "1")


def test_a_console_that_cannot_show_chinese_gets_escapes(folder):
    (folder / "zh.json").write_text(trace(ROWS[:20], tool="查订单"))
    command = [sys.executable, "-m", "unsilent", "check", "zh.json"]
    done = subprocess.run(command, capture_output=True, env={**os.environ, "PYTHONIOENCODING": "ascii"}, check=False)
    assert (done.returncode, done.stderr) == (1, b"")
    assert rb"from \u67e5\u8ba2\u5355" in done.stdout


def test_our_own_crash_is_status_3_and_spares_the_other_inputs(monkeypatch):
    from unsilent import checking

    def diagnose(recording, settings, real=checking.diagnose):
        return 1 / 0 if recording.source == "clean.json" else real(recording, settings)

    monkeypatch.setattr(checking, "diagnose", diagnose)
    result = run("check", "clean.json", "error.json")
    assert result.exit_code == 3
    assert "error[records-dropped]" in result.stdout and "a bug in unsilent" in result.stderr


@pytest.mark.parametrize(
    ("file", "text", "severities"),
    [
        ("unsilent.toml", '[rules]\nrecords-dropped = "off"', []),
        ("pyproject.toml", '[tool.unsilent.rules]\nrecords-dropped = "note"', ["note"]),
        (
            "unsilent.toml",
            '[rules]\nrecords-dropped = "off"\n[tools."list_*"]\nrecords-dropped = "warning"',
            ["warning"],
        ),
    ],
)
def test_rules_are_switched_off_or_regraded_and_that_is_counted(folder, file, text, severities):
    (folder / file).write_text(text, encoding="utf-8-sig")
    (checked,) = report("error.json")["runs"]
    assert [finding["severity"] for finding in checked["findings"]] == severities
    assert checked["silenced"] == {"records-dropped": 1}
    assert "silenced or lowered 1 finding: records-dropped 1" in run("check", "error.json").stdout


def test_a_grade_for_another_tool_changes_nothing(folder):
    (folder / "unsilent.toml").write_text('[tools.read_file]\nrecords-dropped = "off"')
    assert run("check", "error.json").exit_code == 1


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('[rules]\nrecord-dropped = "off"', "did you mean 'records-dropped'?"),
        ('[rules]\ntop-k = "warn"', "did you mean 'warning'?"),
        ("[rule]", "unknown key 'rule'"),
        ('[windows]\nqwen = "big"', "Expected `int`"),
        ("[rules", "not valid TOML"),
        ('[[markers]]\ntext = "[cut {limit:words}]"\nsource = "us"', "unknown placeholder {limit:words}"),
    ],
)
def test_a_bad_configuration_names_the_file_and_the_cause(folder, text, words):
    (folder / "unsilent.toml").write_text(text)
    result = run("check", "error.json")
    assert result.exit_code == 2
    assert "unsilent.toml" in result.stderr and words in result.stderr


def test_explain():
    assert "top-k" in run("explain").stdout
    assert run("explain", "error[records-dropped]").stdout.startswith("# records-dropped\n")
    assert "did you mean 'top-k'?" in run("explain", "topk").stderr


def test_the_demo_goes_through_the_real_pipeline(folder):
    printed = run("demo", "--save", "out").stdout
    assert "the model saw 20 of the 50 records from search_docs" in printed
    assert printed.endswith("checked 1 run (3 steps): no loss found\n")
    assert (run("check", "out/lossy.json").exit_code, run("check", "out/mended.json").exit_code) == (1, 0)


def test_dotted_keys_in_pyproject_are_read(folder):
    (folder / "pyproject.toml").write_text('[tool]\nunsilent.rules.records-dropped = "off"')
    assert run("check", "error.json").stdout.count("no errors or warnings") == 1


def test_a_response_that_cannot_be_read_is_cannot_tell(folder):
    line = {**Agent().ask("Hello").answer().wire[0], "response": "ChatCompletion(finish_reason='length')"}
    (folder / "repr.jsonl").write_text(json.dumps(line))
    assert "cannot tell: the log has no response that can be read" in run("check", "repr.jsonl").stdout


@pytest.mark.parametrize("columns", [50, 80, 100])
def test_the_text_report_fits_a_narrow_terminal(columns):
    printed = TextReport(columns=columns).render(check("error.json"))
    assert max(map(len, printed.split("\n"))) <= columns
    assert "<- lost here" in printed and "30 records" in printed


def test_a_closed_pipe_does_not_change_the_exit_status():
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-m", "unsilent", "check", "clean.json"]
    done = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE, check=False)
    os.close(writer)
    assert (done.returncode, done.stderr) == (0, b"")
