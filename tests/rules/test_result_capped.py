import json

import pytest
from shapes import SHAPES
from support import Agent, findings, only, orders

RULE = "result-capped"
TABLE = SHAPES["csv"](orders(20))


def run(result, answer="Seven."):
    return Agent().ask("How many orders are overdue?").call("export", result).answer(answer).wire


@pytest.mark.parametrize(
    ("marker", "words"),
    [
        ("... Output truncated at 100 lines (observed 137).", "raise max_output_lines, now 100, in LangChain's shell"),
        ("\n[Content truncated]", "max_content_length"),
        ("…1200 tokens truncated…", "max_output_tokens"),
        ("[output shortened]", "search your code"),
        ("... (30 more rows)", "search your code"),
        ("……（内容过长，已截断）", "search your code"),
    ],
)
def test_markers_known_and_homemade(marker, words):
    found = only(run(TABLE + marker), RULE)
    assert (found.severity, found.loss.after) == ("warning", 20)
    assert words in found.help


def test_a_marker_in_a_wrapper():
    assert only(run({"exit": 0, "output": TABLE + "[output truncated]"}), RULE).loss.after == 20


def test_the_length_before_a_homemade_marker_gives_the_limit():
    found = only(run(json.dumps(orders(50))[:2000] + "... [truncated]"), RULE)
    assert found.help.endswith("look for a limit of 2000")


def test_it_is_a_note_when_the_model_looks_again_or_says_so():
    cut = TABLE + "[output truncated]"
    agent = Agent().ask("How many orders are overdue?").call("export", cut).call("export", "7", count=True).answer()
    assert only(agent.wire, RULE).severity == "note"
    assert only(run(cut, "The export was truncated; seven so far."), RULE).severity == "note"


def test_an_agent_that_browses_does_not_rest_on_its_last_view():
    agent = Agent().ask("Fix the failing build.")
    for number in range(8):
        agent.call(
            "shell", f"def f{number}():\n    return {number}\n\n\nprint(f{number}())\n[output truncated]", n=number
        )
    found = only(agent.answer("Fixed.").wire, RULE)
    assert (found.severity, found.cause.endswith("the same in 7 more results")) == ("note", True)


@pytest.mark.parametrize(
    "result",
    [
        'LIMIT = 2000\nNOTICE = "[output truncated]"\nOTHER = "\\n\\n[Content truncated]"\n',
        "if terminated or truncated:\n    reset()\n",
        [{"job": n, "message": "[output truncated]" if n == 3 else "done"} for n in range(9)],
        "   a  ...  z\n0  1  ...  2\n1  3  ...  4\n\n[2 rows x 26 columns]",
    ],
    ids=["source code", "a variable", "a record", "pandas with every row"],
)
def test_text_that_only_speaks_of_truncation(result):
    assert findings(run(result)) == []


def test_users_add_their_own_markers():
    marker = {"text": "@@cut {limit:bytes}/{total:rows}@@", "source": "our proxy", "setting": "PROXY_CAP"}
    assert findings(run(TABLE + "@@cut 900/75@@")) == []
    found = only(run(TABLE + "@@cut 900/75@@"), RULE, markers=[marker])
    assert (found.loss.before, found.help) == (75, "raise PROXY_CAP, now 900, in our proxy")


def test_a_marker_that_counts_the_rest_gives_the_total():
    found = only(run(TABLE + "（篇幅有限，后面还有27条未列出）"), RULE)
    assert (found.loss.before, found.loss.after) == (47, 20)


def test_an_answer_taken_from_a_later_result_does_not_rest_on_the_preview():
    agent = Agent().ask("How many orders are overdue?").call("peek", TABLE + "[output truncated]")
    assert only(agent.call("sql", "[(41,)]").answer("41 are overdue.").wire, RULE).severity == "note"


def test_of_one_tools_cut_results_the_one_that_matters_is_shown():
    cut = TABLE + "[output truncated]"
    agent = Agent().ask("Show me some orders.").call("export", cut).answer("The export was truncated.")
    found = only(agent.ask("How many are overdue?").call("export", cut, year=2025).answer("Seven.").wire, RULE)
    assert (found.severity, found.step, found.cause.endswith("the same in 1 more result")) == ("warning", 4, True)


NODE = "[\n" + "".join(f"  {{ id: 'A-{n}', n: {n} }},\n" for n in range(100)) + "  ... 30 more items\n]"
POLARS = "shape: (1_200, 2)\n│ id ┆ n │\n│ A-0 ┆ 0 │\n│ … ┆ … │\n│ A-1199 ┆ 1199 │"


@pytest.mark.parametrize(("text", "source", "total"), [(NODE, "util.inspect", 130), (POLARS, "Polars", 1200)])
def test_what_a_printer_leaves_out(text, source, total):
    finding = only(Agent().ask("List all parts.").call("stock", text).answer().wire, "result-capped")
    assert (source in finding.cause, finding.loss.before) == (True, total)


@pytest.mark.parametrize(
    ("result", "message", "missing"),
    [
        (
            TABLE + "... (30 more rows)",
            "the model saw 20 of the 50 records from export",
            "30 more after ORD-1020; the uncut result is not in the recording",
        ),
        (
            TABLE.replace("ORD-1011", "...[output truncated]...\nORD-1011"),
            "the result of export was cut; the model saw 20 records",
            "whatever stood between ORD-1010 and ORD-1011; the uncut result is not in the recording",
        ),
        ("Some words [output truncated]", "the result of export was cut", ""),
    ],
    ids=["the end", "the middle", "no records"],
)
def test_what_is_missing_is_placed(result, message, missing):
    found = only(run(result), RULE)
    assert (found.message, found.missing) == (message, missing)


def test_a_markers_own_line_is_no_record():
    lines = "".join(f"- Shop S-{n}00 opens at nine\n" for n in range(1, 9))
    assert only(run(lines + "- [output truncated]"), RULE).loss.after == 8


def test_a_marker_that_counts_lines_names_those_that_are_missing():
    found = only(run("Status: Showing lines 1-20 of 75 total lines.\n" + TABLE), RULE)
    assert (found.message, found.missing) == ("the model saw 20 of the 75 lines from export", "lines 21 to 75")


def test_the_strings_of_a_cut_list_are_not_named():
    notes = [f"Shop S-{n}00 opens at nine and closes at five" for n in range(1, 9)]
    assert only(run(json.dumps(notes) + "\n[output truncated]"), RULE).missing == ""
    assert "after ORD-1020" in only(run(json.dumps(orders(20)) + "\n[output truncated]"), RULE).missing
