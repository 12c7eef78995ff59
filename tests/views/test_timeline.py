"""`show`: the tool-only timeline, and `--read`."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from stored_runs import agent_events, as_json, cli, event, keep, write_lines
from storytelling import Script
from support import Agent

from unsilent.model import Settings
from unsilent.report.digests import around
from unsilent.report.layout import folded
from unsilent.report.review import reviews
from unsilent.report.run_text import Filter, RunText
from unsilent.report.text import plain
from unsilent.text.terminal import width

AT = 1_800_000_000


def text_of(script, columns=80, view="transcript"):
    [review] = reviews(script.recording(view), Settings())
    return RunText(review, "run", columns=columns, paint=plain)


def body(output):
    return output.split("\n\n")[1]


def paying():
    script = Script().user("Pay the bill.").call("get_bill", {"id": 7}, {"due": 12}, say="Let me think about it.")
    script.call("pay_bill", {"card": "a"}, "Error: card expired").call("pay_bill", {"card": "b"}, {"paid": True})
    for _ in range(2):
        script.call("get_status", {}, "pending")
    return script.say("It is on its way.")


@pytest.fixture
def log(tmp_path):
    (tmp_path / "unsilent.toml").write_text('[rules]\nhigh-risk-call = "off"\nerror-inside-success = "off"')
    return write_lines("log.jsonl", paying().wire())


def test_a_wire_log_has_a_tool_only_timeline(log):
    assert body(cli("show", log).stdout) == """\
     user    Pay the bill.
1.1  ok      get_bill  id=7
             -> {"due": 12}
2.1  failed  pay_bill  card=a
             -> Error: card expired
3.1  ok        retry pay_bill  card=b
               -> {"paid": true}
4.1  ok      get_status
             -> pending
               repeated with the same result at 5.1
  6  answer  It is on its way."""  # fmt: skip
    assert "Let me think about it." in cli("show", log, "--models").stdout


@pytest.mark.parametrize(
    ("flags", "steps"),
    [("--errors", ["2.1"]), ("--tool pay_bill", ["2.1", "3.1"]), ("--tool get_*", ["1.1", "4.1", "5.1"])],
)
def test_filters(log, flags, steps):
    assert [call["step"] for call in as_json("show", log, *flags.split())["runs"][0]["calls"]] == steps
    assert body(cli("show", log, *flags.split()).stdout).startswith(steps[0])


def test_a_filter_that_leaves_nothing_says_why(log):
    assert "no call of pay; its tools are get_bill, pay_bill and get_status" in cli("show", log, "--tool", "pay").stdout
    assert "no such step failed" in cli("show", log, "--tool", "get_bill", "--errors").stdout
    assert "--read cannot go with --errors" in cli("show", log, "--read", "--errors").stderr


def test_a_long_result_is_a_digest_that_can_be_opened():
    result = "\n".join(f"line {number}" for number in range(500))
    write_lines("log.jsonl", Script().user("Read.").call("read_file", {"path": "a"}, result).say("Read.").wire())
    shown = cli("show", "log.jsonl").stdout
    assert "[500 lines]" in shown and "line 499" not in shown and "unsilent show log.jsonl --step N" in shown
    assert "\n  line 499" in cli("show", "log.jsonl", "--step", "1.1").stdout
    assert as_json("show", "log.jsonl", "--step", "1.1")["runs"][0]["calls"][0]["result"] == result
    assert "1 to 2, and calls such as 1.1" in cli("show", "log.jsonl", "--step", "1.2").stderr


def test_a_sub_agent_and_a_failed_request_come_under_their_call():
    inner = Agent("You count.").ask("Count them.").call("count", "30").answer("Thirty.").wire
    calls = [
        event("http", f"in{n}", "aaaa1111", {part: line[part] for part in ("request", "response")}, url=line["url"],
              status=200, parent="aaaa1111-2", started=AT + 1.1 + n / 20, ended=AT + 1.12 + n / 20)
        for n, line in enumerate(inner)
    ]  # fmt: skip
    stock = {"external": True, "method": "GET", "url": "http://127.0.0.1/stock", "status": 503}
    failed = event("http", "e", "aaaa1111", parent="aaaa1111-2", started=AT + 1.2, ended=AT + 1.21, **stock)
    keep([*agent_events("aaaa1111", at=AT), *calls, failed])
    lines = [line for line in body(cli("show").stdout).splitlines() if "^ " not in line]
    assert lines[3:9] == [
        "               sub-agent, from step 3",
        "     user        Count them.",
        "3.1  ok          count",
        "                 -> 30",
        "  5  failed    external GET http://127.0.0.1/stock  HTTP 503",
        "  6  answer  Here you are.",
    ]


def test_a_run_with_no_tool_call_shows_its_model_calls():
    write_lines("log.jsonl", Agent().ask("Hello").answer("Hi.").wire)
    assert "says    Hi." in cli("show", "log.jsonl").stdout


def test_in_a_long_run_only_trouble_takes_more_than_a_line():
    script = Script().user("Look around.")
    for number in range(150):
        result = "Error: permission denied" if number == 70 else f"text {number}\n" * 40
        script.call("read_file", {"path": f"/srv/checkouts/shop-backend/src/{number}.py"}, result)
    timeline, hints = text_of(script.say("Looked.")).timeline(Filter(), models=False)
    assert len(timeline.splitlines()) < 162 and max(map(width, timeline.splitlines())) <= 80
    assert "read_file  path=<dir>/3.py  [40 lines]" in timeline and "-> Error: permission denied" in timeline
    assert "<dir> is /srv/checkouts/shop-backend/src" in timeline and "--errors" in hints
    assert len(text_of(script).walk()[0].splitlines()) < 120


def test_a_file_of_many_runs_is_listed():
    write_lines("log.jsonl", [line for n in range(6) for line in Agent().ask(f"Question {n}?").answer(f"{n}").wire])
    run = cli("show", "log.jsonl").stdout.splitlines()[3].split()[0]
    assert "Question 2?" in cli("show", f"log.jsonl#{run}", "--step", "1").stdout


def shirts():
    stock = [{"编号": f"S{n}", "available": n < 4} for n in range(6)]
    script = Script().user("有几件衬衫有货？").call("list_shirts", {"类别": "衬衫"}, stock)
    return script.say("目前有5件衬衫有货。")


def test_result_and_paraphrase_stand_side_by_side_in_chinese():
    walk = text_of(shirts()).walk()[0]
    titles = [line.split(":")[0] for line in walk.splitlines() if line.endswith("---")]
    assert titles == ["1. Timeline", "2. Arguments", "3. Results", "4. Paraphrase", "5. Answer"]
    rows = [line for line in walk.splitlines() if " |" in line]
    assert len(rows) > 2 and {width(row.partition("|")[0]) for row in rows} == {40}
    assert rows[1].endswith("| 目前有5件衬衫有货。")
    assert 'contradicted  "目前有5件衬衫有货。"' in walk


def test_in_a_narrow_terminal_they_are_stacked():
    walk = text_of(shirts(), columns=50).walk()[0]
    assert "  step 3, the model said\n    目前有5件衬衫有货。" in walk and " |" not in walk
    assert max(map(width, walk.splitlines())) <= 50


def test_each_claim_has_its_verdict():
    script = Script().user("Cancel it.").call("cancel_order", {"id": "A-1001"}, {"status": "cancelled"})
    script.shell("pytest", "")
    write_lines("log.jsonl", script.say("I cancelled the order. All tests pass.").wire())
    verdicts = {claim["verdict"] for claim in as_json("show", "log.jsonl", "--read")["runs"][0]["claims"]}
    shown = cli("show", "log.jsonl", "--read").stdout
    assert verdicts == {"supported", "guess"}
    assert 'supported     "I cancelled the order."  by step 1.1' in shown and "\n  guess         " in shown


@pytest.mark.parametrize("command", ["show", "show --read", "show --step 1.1", "brief", "diff other.jsonl"])
def test_control_characters_never_come_out_raw(command):
    evil = "\x1b[2J\u202e\x07"
    write_lines("log.jsonl", Script().user(evil).call(f"t{evil}", {evil: evil}, f"Error: {evil}").say(evil).wire())
    write_lines("other.jsonl", Script().user("a").call("t", {}, "b").say("c").wire())
    shown = cli(*command.split(), "log.jsonl").stdout
    assert "\\x1b[2J" in shown and not set(evil) - set("[2J") & set(shown)


@pytest.mark.parametrize("command", ["show", "brief", "diff log.jsonl"])
def test_a_tokenizer_that_cannot_be_loaded_is_bad_usage(log, tmp_path, command):
    (tmp_path / "unsilent.toml").write_text('[tokenizers]\n"*" = "absent.json"')
    result = cli(*command.split(), log)
    assert result.exit_code == 2 and result.stderr.splitlines()[-1] == cli("check", log).stderr.splitlines()[-1]


def test_events_that_were_lost_make_a_recording_incomplete_and_not_damaged():
    keep([*agent_events("aaaa1111"), event("lost", "z", "aaaa1111", name="the disk was full", count=2)])
    for command in ("check", "check --format markdown", "check --format junit", "show", "brief"):
        shown = cli(*command.split()).stdout.lower()
        assert "incomplete recording" in shown and "2 events could not be recorded" in shown
        assert "damaged" not in shown and "left out" not in shown


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.text("ab 订单，。\n", max_size=80), st.integers(4, 30))
def test_folding_fits_and_loses_no_character(text, columns):
    lines = folded(text, columns, 200)
    assert all(width(line) <= columns for line in lines)
    assert "".join("".join(lines).split()) == "".join(text.split())


@pytest.mark.parametrize("line", [0, 50, 99])
def test_an_excerpt_of_a_result_holds_the_telling_part(line):
    text = "\n".join(f'"amount": {n}00,' if n == line else f"filler {n}" for n in range(100))
    part, is_whole = around(text, f"amount: {line}00", 6, 300)
    assert f'"amount": {line}00' in part and len(part.splitlines()) == 6 and not is_whole
