"""What holds for every format in `agent_files`."""

import contextlib
import json

import pytest
from formats.agent_files import FILES, INSPECT_SAMPLE, VCR_YAML, as_lines, eval_archive, outline, read
from formats.test_bad_input import ANY_JSON, places
from hypothesis import given, settings
from hypothesis import strategies as st

from unsilent.formats import read_event_log
from unsilent.formats.events import read_events
from unsilent.model import UnreadableInput
from unsilent.threads import group_into_runs

RAW_FILES = [*map(as_lines, FILES.values()), VCR_YAML, eval_archive(INSPECT_SAMPLE)]


@pytest.mark.parametrize("name", FILES)
def test_a_file_is_known_by_its_content_and_reads_the_same_from_the_store(name):
    recording = read(FILES[name])
    assert (recording.format, recording.problems) == (name, ())
    stored, _ = read_events(read_event_log(as_lines(FILES[name])).events)
    assert outline(stored) == outline(recording.steps)


@pytest.mark.parametrize("name", FILES)
def test_run_ids_do_not_depend_on_the_layout(name):
    indented = json.dumps(FILES[name], indent=1).encode()
    assert [run.id for run in group_into_runs(read(indented))] == [run.id for run in group_into_runs(read(FILES[name]))]


def read_or_refuse(data):
    with contextlib.suppress(UnreadableInput):
        for run in group_into_runs(read(data)):
            assert all(isinstance(message.text, str) for call in run.calls for message in call.request.messages)
        read_events(read_event_log(data).events)


@pytest.mark.parametrize("name", FILES)
@settings(derandomize=True, max_examples=80, deadline=None)
@given(st.lists(st.tuples(st.integers(0, 9999), ANY_JSON), min_size=1, max_size=6))
def test_any_json_in_any_place_never_crashes(name, changes):
    records = json.loads(json.dumps(FILES[name]))
    spots = list(places(records))
    for number, value in changes:
        holder, key = spots[number % len(spots)]
        holder[key] = value
    read_or_refuse("\n".join(map(json.dumps, records)).encode())


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.sampled_from(RAW_FILES), st.integers(0, 9999), st.binary(max_size=8), st.booleans())
def test_any_bytes_never_crash(data, position, noise, keeps_rest):
    position %= len(data)
    read_or_refuse(data[:position] + noise + data[position + len(noise) :] * keeps_rest)
