import pytest
from formats.agent_files import (
    FIRST_CALL,
    FOUND,
    INSPECT,
    INSPECT_HEAD,
    INSPECT_SAMPLE,
    SECOND_CALL,
    eval_archive,
    inspect_call,
    outline,
    read,
    runs_of,
    sent,
)

from unsilent.formats import UnknownFormat
from unsilent.formats.inspect_ai import archive
from unsilent.model import UnreadableInput

ASKED = INSPECT_SAMPLE["events"][0]


@pytest.mark.parametrize("file", [INSPECT, eval_archive(INSPECT_SAMPLE)], ids=["json", "eval"])
def test_a_sample_is_read_without_its_scoring(file):
    [run] = runs_of(file)
    assert outline(run.steps) == [FIRST_CALL, ("approval", "find", "approved", None), FOUND, SECOND_CALL]
    last = run.steps[3]
    assert sent(last) == [("user", "Find tea. " * 200), ("assistant", ""), ("tool", "2 teas")]
    assert (last.name, last.endpoint.server, last.request.output_cap.value, last.thread) == ("qwen", "ollama", 64, 1)
    assert run.steps[1].started <= run.steps[2].started
    assert "THE-TARGET" not in repr(run)


def test_epochs_with_the_same_prompt_are_runs_of_their_own():
    once = INSPECT_SAMPLE | {"events": [inspect_call(1, {"content": "No"}, None, input_refs=[[0, 1]])]}
    assert len({run.id for run in runs_of(eval_archive(once, once | {"epoch": 2}))}) == 2


def test_an_exception_that_the_model_never_saw():
    raised = {"event": "tool", "id": "a", "function": "find", "result": "", "failed": True}
    steps = read([INSPECT_SAMPLE | {"events": [ASKED, raised], "error": {"message": "KeyError(1)"}}]).steps
    assert outline(steps[1:]) == [
        ("tool", "find", None, "KeyError(1)"),
        ("exception", "sample error", None, "KeyError(1)"),
    ]


def test_an_agent_inside_a_tool():
    events = [
        ASKED,
        {"event": "span_begin", "id": "t", "type": "tool"},
        {"event": "tool", "id": "a", "function": "find", "result": "x", "truncated": [900, 100]},
        {"event": "span_begin", "id": "g", "parent_id": "t", "type": "agent"},
        ASKED | {"span_id": "g"},
    ]
    _, tool, inner = read([INSPECT_SAMPLE | {"events": events}]).steps
    assert (inner.parent, str(tool.limits[0])) == (tool.id, "max_tool_output=100")


def test_a_sample_without_events_is_a_transcript():
    failed = {"role": "tool", "tool_call_id": "a", "content": "", "error": {"type": "timeout", "message": "too slow"}}
    messages = [*INSPECT_SAMPLE["events_data"]["messages"][:2], failed]
    steps = read([INSPECT_HEAD | {"samples": [INSPECT_SAMPLE | {"events": [], "messages": messages}]}]).steps
    assert outline(steps) == [(*FIRST_CALL[:2], None, None), ("tool", "find", "too slow", "too slow")]
    assert steps[0].request.from_transcript


def test_an_archive_is_unpacked_only_up_to_the_limit(monkeypatch):
    monkeypatch.setattr(archive, "MAX_BYTES", 2**20)
    recording = read(eval_archive(INSPECT_SAMPLE, INSPECT_SAMPLE | {"input": "x" * 2**21}))
    assert len(recording.steps) == 4
    assert recording.problems == ("it unpacks to more than 1 MiB, so only 1 of 2 samples could be read",)


def test_damaged_and_foreign_archives():
    data = eval_archive(INSPECT_SAMPLE, INSPECT_SAMPLE)
    middle = data.index(b"samples/1_epoch_1.json") + 200
    recording = read(data[:middle] + b"\0\0\0\0" + data[middle + 4 :])
    assert (len(recording.steps), recording.problems) == (4, ("samples/1_epoch_1.json is damaged, and was skipped",))
    with pytest.raises(UnreadableInput, match="the archive is cut off"):
        read(data[:middle])
    with pytest.raises(UnknownFormat):
        read(data.replace(b"_journal/start", b"documents/memo"))
