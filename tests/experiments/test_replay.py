"""`freeze` and `replay`, on programs that were recorded against a scripted model."""

import json
import os
import subprocess
import sys

import pytest
from frameworks import scripted_model
from replaying import (
    ANSWERING,
    COUNTING,
    LOOP,
    OWN_TOOLS,
    SEARCH,
    asking_for,
    cli,
    freeze,
    here,
    many_tools,
    recorded_loop,
    scene,
)

from unsilent.experiments import Endpoint, ReplayError, replay, replay_live
from unsilent.experiments.scenes import load_scene
from unsilent.experiments.scenes.comparing import Shape, differences, strictest
from unsilent.experiments.scenes.curl import curl_command
from unsilent.model import RedactSpec

__all__ = ["here", "recorded_loop", "scene"]


def test_a_scene_is_the_same_each_time_and_is_read_by_check_and_show(recorded_loop, scene):
    cli("freeze", "--store", recorded_loop / ".unsilent", "-o", "again.jsonl")
    assert scene.with_name("again.jsonl").read_bytes() == scene.read_bytes()
    assert "22 of the 50" in cli("check", scene).output
    assert "search_docs" in cli("show", scene).output


def test_an_unchanged_program_gives_the_same_answer_and_the_same_loss(scene):
    result = cli("replay", scene, "--format", "json", "--fail-on", "error", "--", *LOOP)
    told = json.loads(result.stdout)
    assert (result.exit_code, told["output"], told["tools_frozen"]) == (1, "I read 22.\n", [2])
    assert [call["stale"] for call in told["calls"]] == [False, False]
    assert [(change["before"], change["now"]) for change in told["changes"]] == [(22, 22)]


def test_a_mended_program_is_counted_again_and_can_be_frozen_again(scene, monkeypatch):
    monkeypatch.setenv("LIMIT", "100000")
    result = cli("replay", scene, "--update", "--fail-on", "warning", "--", *LOOP)
    assert result.exit_code == 0
    assert "step 3: the request differs, so the frozen reply is stale" in result.stderr
    assert "messages[2].content: 4,000 characters before" in result.stderr
    assert "22 of 50 before, 50 of 50 now" in result.stderr
    again = replay(scene, LOOP)
    assert (again.stale, again.served[1].differences, again.changes) == ([3], (), [])


def test_a_result_can_be_swapped(scene):
    replayed = replay(scene, LOOP, results={"search_docs": [{"id": "另一个"}]})
    assert json.loads(replayed.scene.calls[1].step.request.messages[2].text) == [{"id": "另一个"}]
    with pytest.raises(ReplayError, match="not the step, name or id"):
        replay(scene, LOOP, results={"search": []})


def test_no_tool_of_the_programs_own_runs_and_times_ids_and_masking_are_no_difference(tmp_path):
    done = freeze(tmp_path, many_tools("loop"), asking_for(*OWN_TOOLS))
    assert "fastmail" not in (tmp_path / "scene.jsonl").read_text("utf-8")
    replayed = replay("scene.jsonl", many_tools("loop"))
    assert (replayed.output, replayed.errors, replayed.stale) == (done.stdout, "", [])
    assert "replayed 7 model calls and 6 results" in str(replayed)
    assert not (tmp_path / "ran").exists()


def test_it_stops_before_a_tool_that_it_cannot_stand_in_for(tmp_path):
    done = freeze(tmp_path, many_tools("loop"), asking_for("marked", "pay"))
    before = (tmp_path / "scene.jsonl").read_bytes()
    result = cli("replay", "scene.jsonl", "--update", "--", *many_tools("loop"))
    assert result.exit_code == 2
    assert "stopped before the tool pay: it returns Receipt" in result.stderr
    assert not (tmp_path / "ran").exists()
    assert (tmp_path / "scene.jsonl").read_bytes() == before
    assert replay("scene.jsonl", many_tools("loop"), run_tools=True).output == done.stdout
    assert (tmp_path / "ran").read_text() == "pay\n"


def test_a_tool_that_was_never_seen_is_not_asked_for(tmp_path):
    freeze(tmp_path, many_tools("loop"), asking_for("unseen"))
    assert "the reply that asks for unseen" in replay("scene.jsonl", many_tools("loop")).stopped
    assert not (tmp_path / "ran").exists()


def test_a_tool_that_is_found_in_a_table_is_stood_in_for(tmp_path):
    done = freeze(tmp_path, many_tools("loop"), asking_for("listed", "listed"))
    replayed = replay("scene.jsonl", many_tools("loop"))
    assert (replayed.output, "replayed 3 model calls and 2 results" in str(replayed)) == (done.stdout, True)
    assert not (tmp_path / "ran").exists()


def test_streams_are_matched_in_any_order_and_nothing_else_gets_out(tmp_path):
    script = {"steps": [{"text": f"answer {number}"} for number in range(4)]}
    done = freeze(tmp_path, many_tools("clients"), script, {"ORDER": "123"})
    replayed = replay("scene.jsonl", many_tools("clients"), env={"ORDER": "321"})
    assert (replayed.output, replayed.stale) == (done.stdout, [])
    other = replay("scene.jsonl", many_tools("elsewhere"))
    assert other.output.count("unsilent replay is offline") == 2
    assert "model call 2, which has no frozen reply" in other.stopped


def test_one_tool_runs_alone(scene):
    source = scene.with_name("loop.py")
    source.write_text(source.read_text().replace("range(1, 51)", "range(1, 50)"))
    told = json.loads(cli("replay", scene, "--step", 2, "--format", "json", "--", *LOOP).stdout)
    assert (told["differences"][0], told["output"]) == ("[49].id: gone, was 'doc-50'", "")
    assert "it answered: I read 22." in cli("replay", scene, "--step", 3).stdout


def test_the_parser_alone_and_a_cap_that_is_confirmed(tmp_path):
    script = {"steps": [{"text": json.dumps({"depots": ["Ashford", "Clayton", "Dunwick"]})}]}
    freeze(tmp_path, many_tools("parser"), script)
    result = cli("replay", "scene.jsonl", "--step", 1, "--", *many_tools("parser"))
    assert result.exit_code == 1
    assert "the program raised" in result.stderr
    with scripted_model(script, tmp_path) as url:
        live = ("replay", "scene.jsonl", "--live", "--base-url", url, "--format", "json", "--set")
        assert json.loads(cli(*live, "max_tokens=500").stdout)["confirmed"] is True
        assert json.loads(cli(*live, "max_tokens=4").stdout)["confirmed"] is False


def test_restoring_the_records_is_confirmed_only_if_the_answer_changes(scene, tmp_path):
    with scripted_model(ANSWERING, tmp_path) as url:
        endpoint = Endpoint(url, "other")
        assert "the fault comes every time" in str(replay_live(scene, endpoint))
        verdict = replay_live(scene, endpoint, restore=True, expect="50")
        assert [each.answer for each in (*verdict.control, *verdict.changed)] == ["I read 22."] * 3 + ["I read 50."] * 3
        assert verdict.confirmed is True
        assert replay_live(scene, endpoint, restore=True, expect="read", times=1).confirmed is False
        assert replay_live(scene, endpoint, restore=True, expect="51", times=1).confirmed is False


def test_a_mended_program_meets_a_live_model(scene, tmp_path, monkeypatch):
    monkeypatch.setenv("LIMIT", "100000")
    script = {**COUNTING, "steps": [{**SEARCH, "args": {"query": "other words"}}, COUNTING["steps"][1]]}
    with scripted_model(script, tmp_path / "live") as url:
        verdict = replay_live(scene, Endpoint(url, "other"), LOOP, times=1)
    assert [(each.answer, each.shows) for each in verdict.control] == [("I read 50.\n", False)]
    assert "22 of 50 before, 50 of 50 now" in str(verdict)
    [log] = (tmp_path / "live").iterdir()
    assert all(f in log.read_text().replace('\\"', '"') for f in ('"model": "other"', '"temperature": 0', '"seed": 1'))


@pytest.mark.skipif(os.name != "posix", reason="it is a command for a POSIX shell")
def test_curl_gets_the_text_as_it_is_and_the_key_from_a_variable(scene):
    body = {"messages": [{"content": "it's $HOME `date` \\ 中文\nEND_OF_REQUEST\n"}]}
    command = curl_command("http://127.0.0.1/a'$b/v1/messages?key=secret", body, "API_KEY")
    shell = ["sh", "-c", f'curl() {{ printf "%s\\n" "$@"; cat; }}\n{command}']
    done = subprocess.run(shell, env={**os.environ, "API_KEY": "mine"}, capture_output=True, encoding="utf-8")
    *words, sent = done.stdout.splitlines()
    assert json.loads(sent) == body
    assert {"http://127.0.0.1/a'$b/v1/messages", "x-api-key: mine"} <= set(words)
    printed = cli("replay", scene, "--step", 1, "--curl").stdout
    assert json.loads(printed.splitlines()[-2]) == json.loads(load_scene(scene).calls[0].request)


@pytest.mark.parametrize(
    ("old", "new", "is_same"),
    [
        ("今天是2025年3月4日", "今天是2026年11月24日", True),
        ("at 2025-03-04T10:00:01Z", "at 2026-01-02T11:30:00.123+08:00", True),
        ("<Desk at 0x7f3a1c2b4d90>", "<Desk at 0x7f0000aaaa10>", True),
        ("order 1234", "order 1235", False),
        ("use call_customer", "use call_supplier", False),
    ],
)
def test_what_counts_as_a_difference(old, new, is_same):
    shapes = [Shape(json.dumps({"prompt": text}).encode(), strictest(RedactSpec())) for text in (old, new)]
    assert (not differences(*shapes)) == is_same


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["--live"], "needs --base-url"),
        (["--set", "max_tokens=9", "--", *LOOP], "need --live"),
        (["--step", 9], "steps 1 to 3"),
        (["--", sys.executable, "-I", "loop.py"], "no hook is loaded"),
        (["--", "./absent"], "cannot run"),
    ],
)
def test_refusals(scene, words, said):
    result = cli("replay", scene, *words)
    assert (result.exit_code, said in result.stderr) == (2, True), result.stderr


def test_half_a_scene_is_refused(scene):
    scene.write_bytes(b"".join(scene.read_bytes().splitlines(keepends=True)[:-3]))
    assert "is damaged" in cli("replay", scene, "--", *LOOP).stderr


@pytest.mark.parametrize(("fence", "encoding"), [("```", "utf-8"), ("````", "utf-16")])
def test_a_scene_that_was_pasted_with_its_fence_reads_like_a_clean_one(recorded_loop, scene, fence, encoding):
    cli("freeze", "--store", recorded_loop / ".unsilent", "--no-mask", "-o", "clean.jsonl")
    clean = load_scene("clean.jsonl")
    text = scene.with_name("clean.jsonl").read_text("utf-8")
    scene.write_text(f"\n{fence}jsonl\n{text}{fence}\n", encoding, newline="\r\n")
    pasted = load_scene(scene)
    assert (pasted.runs, pasted.is_personal) == (clean.runs, False)
    assert json.loads(cli("check", scene, "--format", "json").stdout)["damaged"] == []
