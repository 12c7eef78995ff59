"""The way out of the program: frames, the socket, and copies of values."""

import collections
import dataclasses
import datetime
import decimal
import enum
import json
import os
import socket
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from probing import probed, write_program

from unsilent.model import Event
from unsilent.recorder.environment import with_probe
from unsilent.recorder.probe import frames, values
from unsilent.recorder.redirection import redirected
from unsilent.recorder.unpacking import Unpacker

EVENTS = st.builds(
    Event, st.dictionaries(st.sampled_from(["id", "中"]), st.text()), st.dictionaries(st.text(), st.binary())
)
PROBE = "from _unsilent_recorder import steps\n"


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.lists(EVENTS, max_size=4), st.integers(1, 40))
def test_frames_are_read_back_however_the_bytes_arrive(events, size):
    data, unpacker = b"".join(frames.pack(event.head, event.bodies) for event in events), Unpacker()
    assert [event for n in range(0, len(data), size) for event in unpacker.feed(data[n : n + size])] == events


@pytest.mark.parametrize("data", [b"GET / HTTP/1.1\r\n", b"\0\0\0\2\0\0\0\0[]", frames.pack({"bodies": {"a": 5}})])
def test_what_is_no_frame_is_refused(data):
    with pytest.raises(ValueError, match="frame"):
        list(Unpacker().feed(data))


def test_threads_forks_and_signal_handlers_all_get_their_steps_out_whole(tmp_path):
    source = """
import os, signal, threading
from _unsilent_recorder import link
link.MAX_WAIT = 60
def work(name):
    for n in range(100):
        steps.emit("source", name, output="x" * 20_000)
steps.emit("source", "before", output="x" * 20_000)
threads = [threading.Thread(target=work, args=("thread",)) for _ in range(3)]
[thread.start() for thread in threads]
if not (child := os.fork()):
    work("child")
    os._exit(0)
ticks = []
def tick(*_):
    ticks.append(1)
    steps.emit("source", "handler", output="x" * 20_000)
    signal.setitimer(signal.ITIMER_REAL, pause)  # only now, or handlers would pile up while one waits for the lock
pause = 0.002
signal.signal(signal.SIGALRM, tick)
tick()
work("main")
pause = 0
signal.setitimer(signal.ITIMER_REAL, 0)
signal.signal(signal.SIGALRM, lambda *_: None)
[thread.join() for thread in threads]
os.waitpid(child, 0)
print(len(ticks))
"""
    done = probed(tmp_path, PROBE + source)
    sent = done.steps("source")
    counts = collections.Counter(before=1, thread=300, child=100, main=100, handler=done.json())
    assert collections.Counter(step["name"] for step in sent) == counts
    assert {len(step["output"]) for step in sent} == {20_000}


def test_a_program_that_closes_every_descriptor_gets_no_event_in_its_own_file(tmp_path):
    source = """
import os
steps.emit("log", "one")
os.closerange(3, 100)
files = [open(f"own-{n}", "w") for n in range(5)]
steps.emit("log", "two")
[file.close() for file in files]
"""
    assert [step["name"] for step in probed(tmp_path, PROBE + source).steps("log")] == ["one", "two"]
    assert {path.read_text() for path in tmp_path.glob("own-*")} == {""}


@pytest.mark.parametrize(("listens", "reason"), [(True, "could not keep up"), (False, "could not be reached")])
def test_a_collector_that_is_stuck_or_gone_costs_one_wait_and_the_drops_are_told(tmp_path, listens, reason):
    """With a wait for each event, this would take 2,000 seconds."""
    source = PROBE + "for n in range(2000): steps.emit('source', 's', output='x' * 100_000)\nprint('done')"
    with tempfile.TemporaryDirectory() as folder, socket.socket(socket.AF_UNIX) as stuck:
        stuck.bind(address := os.path.join(folder, "s"))
        if listens:
            stuck.listen(2)
        command = [sys.executable, write_program(tmp_path, source)]
        done = subprocess.run(
            command, env=with_probe(os.environ, address, {}), capture_output=True, text=True, timeout=120
        )
    assert (done.returncode, done.stdout) == (0, "done\n")
    assert "events were not recorded" in done.stderr and reason in done.stderr


def test_a_fault_of_ours_is_counted_and_an_interrupt_passes(tmp_path):
    source = """
from _unsilent_recorder.safety import guard
with guard("testing"):
    1 / 0
try:
    with guard("testing"):
        raise KeyboardInterrupt
except KeyboardInterrupt:
    print("interrupted")
"""
    done = probed(tmp_path, source, faults=True)
    assert done.stdout == "interrupted\n"
    assert [(step["name"], step["count"]) for step in done.steps("lost")] == [
        ("ZeroDivisionError in the recorder, while testing", 1)
    ]


def test_what_a_signal_handler_raises_reaches_the_program(tmp_path):
    source = """
import signal, unsilent
from _unsilent_recorder import link, values
def ring(*_):
    signal.signal(signal.SIGALRM, signal.SIG_DFL)
    raise TimeoutError("too slow")
def interrupted(work):
    signal.signal(signal.SIGALRM, ring)
    try:
        work()
    except TimeoutError as error:
        print(error)
alarm = lambda *_: signal.raise_signal(signal.SIGALRM)
interrupted(lambda: unsilent.source("rows", [1], key=alarm))
for owner, name in ((values._Copier, "copy"), (link._Link, "_write")):
    original = getattr(owner, name)
    setattr(owner, name, alarm)
    interrupted(lambda: unsilent.source("rows", [1]))
    setattr(owner, name, original)
steps.emit("step", "after")
"""
    done = probed(tmp_path, PROBE + source, faults=True)
    assert done.stdout == "too slow\n" * 3
    assert [step["name"] for step in done.steps()] == ["a signal interrupted the recorder", "after"]


def test_ctrl_c_as_the_lock_is_taken_does_not_leave_it_held(tmp_path):
    source = """
import sys
def press(frame, event, function):
    if event == "c_return" and function.__name__ == "acquire":
        raise KeyboardInterrupt
sys.setprofile(press)
try:
    steps.emit("step", "interrupted")
except KeyboardInterrupt:
    steps.emit("step", "after")
"""
    assert [step["name"] for step in probed(tmp_path, PROBE + source).steps()] == ["after"]


def test_a_step_ends_though_its_result_cannot_be_copied(tmp_path):
    [step] = probed(tmp_path, "import unsilent; unsilent.tool(lambda: [10**5000])()").steps()
    assert ("ended" in step, step["gaps"][0]["reason"]) == (True, "the value raised ValueError when copied")


class Lazy:
    def __init__(self):
        self.query = "SELECT 1"

    def __iter__(self):
        raise AssertionError("it was used")

    __repr__ = __len__ = __iter__
    __class__ = property(__iter__)  # as in Django's lazy objects


class Plain:
    def __init__(self):
        self.name, self._hidden = "a", 1

    @property
    def costly(self):
        raise AssertionError("it was read")


@dataclasses.dataclass(slots=True)
class Slotted:
    day: datetime.date
    price: decimal.Decimal


def test_values_become_json():
    with closing(sqlite3.connect(":memory:")) as database:
        database.row_factory = sqlite3.Row
        row = database.execute("SELECT 1 AS id").fetchone()
    loop = []
    loop.append(loop)
    pair = collections.namedtuple("Pair", "x y")(1, {2})
    value = [
        Plain(),
        Slotted(datetime.date(2026, 1, 2), decimal.Decimal("1.50")),
        row,
        pair,
        {(1, 2): enum.Enum("E", "A").A},
        loop,
    ]
    text, problem = values.snapshot(value)
    assert problem == "" and json.loads(text) == [
        {"name": "a"},
        {"day": "2026-01-02", "price": "1.50"},
        {"id": 1},
        {"x": 1, "y": [2]},
        {"[1, 2]": 1},
        ["<list>"],
    ]


def test_a_lazy_value_is_not_used_and_the_gap_is_stated():
    numbers = iter([1, 2])
    assert "list_iterator" in values.snapshot(numbers)[1] and list(numbers) == [1, 2]
    assert "is a Lazy" in values.snapshot(Lazy())[1]


@pytest.mark.parametrize(
    ("environment", "upstream", "named", "changed"),
    [
        ({}, "http://localhost:8000/v1", [], {"OPENAI_BASE_URL": "G"}),
        ({}, "https://api.anthropic.com", [], {"ANTHROPIC_BASE_URL": "G"}),
        ({}, "http://localhost:11434", [], {"OLLAMA_HOST": "G"}),
        (
            {"QWEN_API_BASE": "https://q.example/v1", "OPENAI_BASE_URL": "https://q.example.org"},
            "https://q.example/",
            [],
            {"QWEN_API_BASE": "G/v1"},
        ),
        ({"OPENAI_BASE_URL": "https://other.example/v1"}, "https://q.example/v1", [], {}),
        ({}, "https://q.example/v1", ["LLM_URL"], {"LLM_URL": "G"}),
    ],
)
def test_only_a_variable_that_means_the_upstream_is_pointed_at_the_gateway(environment, upstream, named, changed):
    assert redirected(environment, upstream, "G", named) == changed


def test_a_cause_that_was_hidden_is_kept():
    with pytest.raises(RuntimeError) as raised:
        try:
            {}["status"]
        except KeyError:
            raise RuntimeError("terminated") from None
    assert "KeyError: 'status'\n\nThe above exception was hidden" in values.describe_error(raised.value)["traceback"]
