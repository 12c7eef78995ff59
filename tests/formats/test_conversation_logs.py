"""Each format that tells a conversation: its exact calls, results, usage and order."""

import copy
import json

import conversation_logs as logs
import pytest
from click.testing import CliRunner
from conversation_logs import CHAT, DIFF, SAMPLES, completion, document, lines, read, says, told
from hypothesis import given, settings
from hypothesis import strategies as st

from unsilent.cli import unsilent
from unsilent.diagnosis import diagnose
from unsilent.formats import UnknownFormat, read_event_log
from unsilent.formats.choosing import built_in
from unsilent.formats.content import Content
from unsilent.model import Settings, UnreadableInput
from unsilent.threads import group_into_runs


def reply(text, *calls, usage=(None, None), stop="unknown"):
    return ("reply", text, list(calls), *usage, stop)


def result(tool, text, code=None, failed=False):
    return ("result", tool, text, code, failed)


def bash(command):
    return ("bash", {"command": command})


OSLO = ("weather", {"city": "Oslo"})
CHAT_TOLD = [
    ("system", "Be brief."),
    ("user", "北京 or Oslo?"),
    reply("", ("weather", {"city": "北京"}), OSLO),
    result("weather", "2 C"),
    result("weather", "30 C"),
    reply("北京 is warmer."),
]
EXPECTED = {
    "chat": CHAT_TOLD,
    "anthropic": [
        ("system", "Be brief."),
        ("user", "Oslo?"),
        reply("Looking.", OSLO, usage=(25, 7), stop="finished"),
        result("weather", "down", failed=True),
        reply("No answer."),
    ],
    "responses": [("user", "Oslo?"), reply("Looking.", OSLO), result("weather", "2 C"), reply("2 C.")],
    "calls": [
        *CHAT_TOLD[:2],
        reply("", ("weather", {"city": "北京"}), OSLO, usage=(20, 2), stop="finished"),
        *CHAT_TOLD[:2],
        ("assistant", ""),
        reply("北京 is warmer.", usage=(50, 5), stop="finished"),
    ],
    "tau": CHAT_TOLD * 2,
    "tau2": [
        ("system", "Be kind."),
        ("system", "Hello."),
        ("user", "No signal."),
        reply("", ("line", {"n": 7}), usage=(30, 4), stop="finished"),
        result("line", "no such line", failed=True),
        reply("Restart it.", stop="cut"),
        ("user", "Done."),
        reply("Good."),
    ],
    "mini": [
        ("system", "One command a reply."),
        ("user", "Fix sum."),
        reply("```bash\nls\n```\n```bash\npwd\n```"),
        ("system", "Give one command."),
        reply("Test.\n```bash\npytest\n```", bash("pytest"), usage=(40, 6), stop="finished"),
        result("bash", "<returncode>1</returncode>\n<output>\n1 failed\n</output>", 1),
        reply("```bash\ngit diff\n```", bash("git diff")),
        result("bash", DIFF),
    ],
    "mini2": [
        ("user", "Fix sum."),
        reply("Test.", bash("pytest")),
        result("bash", "1 failed", 1),
        reply("Done.", bash("git diff")),
        result("bash", DIFF),
    ],
    "swe-agent": [
        ("system", "An example."),
        ("user", "Fix sum."),
        reply("Look.", bash("open sum.py")),
        result("bash", "1: a - b\nbash-$"),
        reply("Edit.", ("edit", {"line": 1})),
        result("edit", "File updated."),
        reply("Done.", bash("submit")),
        result("bash", DIFF),
    ],
    "openhands": [
        ("user", "Fix sum."),
        reply(
            "Look.", ("execute_bash", {"command": "pytest"}), ("view", {"path": "x"}), usage=(40, 6), stop="finished"
        ),
        result("execute_bash", "1 failed\n[exit code 1]", 1),
        result("view", "no file x", failed=True),
        reply("Done.", ("finish", {"outputs": {}})),
    ],
    "openhands-sdk": [
        ("system", "Be brief."),
        ("user", "Fix sum."),
        reply("Look.", ("terminal", {"command": "pytest"}), ("view", {"path": "x"})),
        result("terminal", "1 failed", 1),
        result("view", "no file x", failed=True),
        reply("Stuck."),
    ],
    "atif": [
        ("user", "Oslo?"),
        ("system", "Said before."),
        reply("Looking.", OSLO, ("time", {}), usage=(40, 6)),
        result("weather", "2 C"),
        result("time", "noon"),
        ("system", "Summarised."),
        reply(logs.ATIF["steps"][-1]["message"], bash("ls\npwd"), usage=(12, 3)),
        result("bash", "/app"),
    ],
}
each_sample = pytest.mark.parametrize("name", SAMPLES)


def run_ids(data):
    return [run.id for run in group_into_runs(read(data))]


@each_sample
def test_calls_results_usage_and_order_in_any_layout(name):
    format, value = SAMPLES[name]
    layouts = [document(value), json.dumps(value).encode(), lines(value if isinstance(value, list) else [value])]
    for data in layouts:
        recording = read(data)
        assert (recording.format, told(recording.steps), recording.problems) == (format, EXPECTED[name], ())
        assert run_ids(data) == run_ids(layouts[0])
        assert "LABEL" not in repr(recording)


@each_sample
def test_one_format_alone_knows_it_unless_as_a_generic_shape(name):
    format, value = SAMPLES[name]
    knowing = [known for known in built_in() if known.recognises(Content(json.dumps(value)))]
    assert [known.name for known in knowing if known.name == format or not known.is_generic] == [format]


def test_run_ids_differ_between_runs_and_files():
    ids = [id for _, value in SAMPLES.values() for id in run_ids(document(value))]
    assert len(ids) == len(set(ids)) == len(SAMPLES) + 1


def test_results_go_to_their_calls_by_id():
    assert [step.input for step in read(document(CHAT)).steps[1:3]] == [
        '{"city": "Oslo"}',
        '{"city": "\\u5317\\u4eac"}',
    ]


@pytest.mark.parametrize(
    ("data", "starts"),
    [
        (lines([{"messages": CHAT}] * 2), [1, 2]),
        (lines([CHAT, CHAT]), [1, 2]),
        (json.dumps([CHAT, CHAT]).encode(), [None, None]),
        (lines(CHAT * 2), [3, 9]),
        (lines(message | {"session_id": session} for message in CHAT for session in "ab"), [5, 6]),
    ],
)
def test_conversations_stay_apart_though_they_are_the_same(data, starts):
    runs = group_into_runs(read(data))
    assert [told(run.steps) for run in runs] == [CHAT_TOLD] * 2
    assert [run.steps[0].line for run in runs] == starts
    assert runs[0].id != runs[1].id


def test_tools_and_system_prompt_come_from_the_holder():
    request = read(document(logs.ANTHROPIC)).steps[0].request
    assert ([tool.name for tool in request.tools], request.paths) == (["weather"], ("system", "messages[0]"))


def test_a_call_log_holds_real_requests():
    first, second = read(lines(logs.CALLS)).steps
    request = second.request
    assert (request.from_transcript, request.model, request.output_cap.value, len(request.tools)) == (False, "m", 50, 1)
    assert (first.line, second.line, second.ended, request.params) == (1, 2, 1700000005, {"max_tokens": 50})


def test_tools_that_the_harness_wrote_into_the_prompt_are_not_counted_again():
    assert read(document(logs.CALLS[0] | {"raw_messages": []})).steps[0].request.tools == ()


def test_lone_bodies_and_streams():
    request, response = {"model": "m", "messages": CHAT[:5]}, completion(says("assistant", "Bei"), 50, 1, "length")
    chunks = [
        {"id": "c", "object": "chat.completion.chunk", "choices": [{"delta": {"content": text}, "finish_reason": end}]}
        for text, end in (("B", None), ("ei", "length"))
    ]
    for bodies, messages, answer in [
        ([request], 5, None),
        ([response], 0, ("Bei", "cut")),
        ([request, response], 5, ("Bei", "cut")),
        (chunks, 0, ("Bei", "cut")),
        ([request, *chunks], 5, ("Bei", "cut")),
    ]:
        [step] = read(lines(bodies)).steps
        assert len(step.request.messages) == messages
        assert (step.reply and (step.reply.message.text, step.reply.stop)) == answer


@pytest.mark.parametrize(("written", "code"), [(b"1.0", 1), (b'"1"', 1), (b"-9", -9), (b"-1", None)])
def test_exit_codes_as_programs_write_them(written, code):
    assert read(lines(logs.OPENHANDS).replace(b'"exit_code": 1', b'"exit_code": ' + written)).steps[1].exit_code == code


def test_roles_read_the_same_on_a_line_as_in_a_request():
    assert told(read(lines(CHAT).replace(b'"assistant"', b'" Assistant"')).steps) == CHAT_TOLD


def test_swe_agent_without_history():
    assert told(read(document({"trajectory": logs.SWE_AGENT["trajectory"]})).steps) == [
        reply("Look.", bash("open sum.py")),
        result("bash", "1: a - b"),
        reply("Done.", bash("submit")),
        result("bash", DIFF),
    ]


def test_the_patch_of_an_openhands_evaluation_is_the_result_of_finishing():
    line = {"history": logs.OPENHANDS, "test_result": {"git_patch": DIFF, "report": "LABEL"}}
    assert told(read(lines([line])).steps) == [*EXPECTED["openhands"], result("finish", DIFF)]


@pytest.mark.parametrize(
    "data",
    [
        document({"name": "app", "version": "1.0.0", "scripts": {"test": "jest"}}),
        document([{"id": 1, "role": "admin"}, {"id": 2, "role": "assistant", "name": "Ann"}]),
        document([1, 2, 3]),
        document({"messages": [{"id": "greeting", "text": "Hello"}]}),
        document({"model": "embed", "input": "some text"}),
        lines([{"question": "2 + 2?", "choices": [{"text": "4"}]}] * 2),
        lines([{"messages": CHAT[:2]}] * 2),
        lines([{"model": "m", "messages": CHAT[:2]}] * 2),
        document(CHAT[:2]),
    ],
)
def test_not_a_trace(data):
    with pytest.raises(UnknownFormat) as raised:
        read(data)
    assert len(str(raised.value)) < 280


@pytest.mark.parametrize("layout", [document, lines, lambda chat: document({"messages": chat})])
def test_a_file_that_is_cut_off_is_read_as_far_as_it_goes(layout):
    data = layout(CHAT)
    recording = read(data[: data.index(b"is warmer")])
    assert told(recording.steps) == CHAT_TOLD[:-1]
    assert ["the JSON is cut off" in problem for problem in recording.problems] == [True]


def test_an_array_that_is_cut_between_messages_says_so():
    recording = read(json.dumps(CHAT[:5]).encode()[:-1])
    assert recording.problems == ("line 1: the JSON is cut off; expected more; what came before was read",)


def test_half_a_message_is_not_taken_for_a_whole_one():
    chat = [*CHAT, says("user", "Again?"), logs.ANTHROPIC["messages"][1]]
    data = document({"messages": chat})
    assert told(read(data[: data.index(b'"input"')]).steps) == CHAT_TOLD


def test_half_a_request_is_not_taken_for_a_trimmed_one():
    data = lines({"model": "m"} | line for line in logs.CALLS)
    recording = read(data[: data.rindex(b"2 C")])
    assert (len(recording.steps), len(recording.problems)) == (1, 1)


def test_a_torn_line_costs_no_other_conversation():
    whole = lines([CHAT])
    recording = read(whole + whole[:20] + b"\n" + whole)
    assert (told(recording.steps), len(recording.problems)) == (CHAT_TOLD * 2, 1)


def test_a_broken_document_is_named():
    with pytest.raises(UnreadableInput, match=r"^line 3, column 3: expected a key .*looks like an ATIF trajectory$"):
        read(document(logs.ATIF).replace(b'"session_id"', b"session_id"))


@each_sample
def test_import_gives_the_same_findings(name, tmp_path):
    marked = "".join(f"row {n}\\n" for n in range(30)) + "[... Observation truncated due to length ...]"
    text = json.dumps(SAMPLES[name][1])
    for original in ("30 C", "2 C", "down", "no such line", "1 failed", "File updated."):
        text = text.replace(original, marked)
    (file := tmp_path / "log.json").write_text(text)

    def findings(*arguments):
        output = CliRunner().invoke(unsilent, ["check", *arguments, "--format", "json"]).stdout
        keys = ("rule", "severity", "step", "line", "message", "evidence")
        runs = json.loads(output)["runs"]
        return [[[[found[key] for key in keys] for found in run["findings"]], run["skipped"]] for run in runs]

    store = ["--store", str(tmp_path / "store")]
    assert CliRunner().invoke(unsilent, ["import", str(file), *store]).exit_code == 0
    assert "result-capped" in repr(direct := findings(str(file)))
    assert findings("--all", *store) == direct


def _places(value):
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from _places(value[key])


ODD = [None, True, -1, 1e400, "", "\ud800", "assistant", "tool", [], {}, [None], [[]], [{}], {"type": []}, ["x"]]


@each_sample
@settings(max_examples=60, derandomize=True, deadline=None)
@given(data=st.data())
def test_no_mutation_crashes_a_reader_or_a_rule(name, data):
    value = copy.deepcopy(SAMPLES[name][1])
    for _ in range(data.draw(st.integers(1, 3))):
        places = list(_places(value))
        holder, key = places[data.draw(st.integers(0, len(places) - 1))]
        if data.draw(st.booleans()) or len(places) < 20 or len(holder) < 2:
            holder[key] = copy.deepcopy(data.draw(st.sampled_from(ODD)))
        else:
            del holder[key]
    text = json.dumps(value)
    text = text[: data.draw(st.none() | st.integers(0, len(text)))]
    try:
        recording = read(text.encode())
    except UnreadableInput:
        return
    assert len({step.id for step in recording.steps}) == len(read_event_log(text.encode()).events)
    assert sum(run.steps for run in diagnose(recording, Settings())) <= len(recording.steps)
