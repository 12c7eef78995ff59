import base64
import gzip
import json

import brotli
import pytest
from formats.agent_files import (
    ANSWER,
    FIRST_CALL,
    HAR,
    KEY,
    PACKED_REPLY,
    QUESTION,
    SECOND_CALL,
    START,
    URL,
    VCR,
    VCR_YAML,
    as_lines,
    cassette,
    completion,
    har,
    har_entry,
    interaction,
    outline,
    read,
    runs_of,
)

from unsilent.formats import read_event_log, traffic
from unsilent.model import UnreadableInput

REQUEST = {"model": "qwen", "messages": [QUESTION]}


def test_har_keeps_the_model_calls_and_counts_the_rest():
    [run] = runs_of(HAR)
    assert outline(run.steps) == [("span", "3 other requests to 1 host, left out", None, None), FIRST_CALL, SECOND_CALL]
    assert [(call.started - START, call.ended - START, call.thread) for call in run.calls] == [(1, 1.5, 1), (3, 3.5, 1)]


@pytest.mark.parametrize("file", [VCR, VCR_YAML], ids=["json", "yaml"])
def test_vcr(file):
    [run] = runs_of(file)
    assert outline(run.steps) == [FIRST_CALL, SECOND_CALL]


@pytest.mark.parametrize("data", [as_lines(HAR), VCR_YAML], ids=["har", "vcr"])
def test_credentials_are_not_read(data):
    assert KEY.encode() in data
    assert KEY not in repr(read(data)) + repr(read_event_log(data))


def test_har_pieces_of_polly():
    pieces = [base64.b64encode(piece).decode() for piece in (PACKED_REPLY[:10], PACKED_REPLY[10:])]
    file = har(har_entry(1, URL, REQUEST, {"encoding": "base64", "text": json.dumps(pieces)}))
    assert outline(read(file).steps) == [FIRST_CALL]


def test_a_body_that_the_browser_did_not_save_is_a_gap():
    [step] = read(har(har_entry(1, URL, REQUEST, {"size": 900, "text": ""}))).steps
    assert (step.reply, step.failure, [gap.part for gap in step.gaps]) == (None, None, ["output"])


@pytest.mark.parametrize("pack", [brotli.compress, bytes])
def test_a_body_may_or_may_not_be_as_its_header_says(pack):
    body = pack(json.dumps(completion(ANSWER, 120, 3)).encode())
    file = cassette(interaction(REQUEST, body={"string": body}, headers={"Content-Encoding": ["br"]}))
    assert outline(read(file).steps) == [SECOND_CALL]


def test_bodies_are_unpacked_only_up_to_the_limit(monkeypatch):
    monkeypatch.setattr(traffic, "MAX_UNPACKED_BYTES", 2**20)
    recording = read(cassette(*(interaction(REQUEST, body={"string": gzip.compress(b" " * 600_000)}) for _ in "ab")))
    expected = "interactions[1].response: the file's bodies unpack to more than 1 MiB; the body was skipped"
    assert recording.problems == (expected,)


def test_tags_make_no_objects(tmp_path):
    made = tmp_path / "made"
    recording = read(VCR_YAML + f"extra: !!python/object/apply:os.mkdir ['{made}']\n".encode())
    assert (len(recording.steps), made.exists()) == (2, False)


def test_aliases_and_nesting_are_bounded():
    doubling = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60))
    with pytest.raises(UnreadableInput, match="aliases"):
        read(VCR_YAML + doubling.encode())
    with pytest.raises(UnreadableInput, match="nested too deeply"):
        read(VCR_YAML + b"deep: " + b"[" * 500 + b"]" * 500)


def test_a_torn_cassette_gives_what_came_before():
    recording = read(VCR_YAML[: VCR_YAML.rindex(b"[DONE]")])
    assert outline(recording.steps)[0] == FIRST_CALL
    assert recording.steps[1].has_gap("output")
    assert recording.problems[0].endswith("; what came before was read")
