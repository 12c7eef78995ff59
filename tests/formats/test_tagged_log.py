import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from probing import write_program
from running import environment

from unsilent.chains import Scene, chains_of
from unsilent.diagnosis import ledgers_of
from unsilent.formats import UnknownFormat, read_recording
from unsilent.model import Settings

LOG = """\
2026-03-01 10:00:00,100 INFO starting
2026-03-01 10:00:00,200 INFO [LAYER=INPUT] 用户提问：查一下订单
2026-03-01 10:00:01,000 WARNING [LAYER=MODEL] request failed: HTTP 429
2026-03-01 10:00:02,000 INFO [LAYER=MODEL] request ok, no errors
2026-03-01 10:00:03,000 INFO [LAYER=TOOL] [TOOL_CALL=c1] calling read_file path=a.txt
2026-03-01 10:00:03,500 INFO [LAYER=TOOL] [TOOL_CALL=c1] returned 3 lines
2026-03-01 10:00:04,000 INFO [LAYER=TOOL] [TOOL_CALL=c2] start tool=search_api
2026-03-01 10:00:34,000 ERROR [LAYER=EXTERNAL] [TOOL_CALL=c2] GET /search: HTTP 504
Traceback (most recent call last):
HTTPError: 504
2026-03-01 10:00:35,000 ERROR Agent execution terminated due to error
"""


def roots(data):
    ledgers = ledgers_of(read_recording("log", data), Settings())
    return [
        [(link.line, link.layer) for link in chain.links]
        for ledger in ledgers
        for chain in chains_of(Scene(ledger, ()))
    ]


def test_a_log_copied_from_a_web_page_keeps_its_times():
    copied, plain = (read_recording("log", text.encode()).steps for text in (LOG.replace(" ", "\xa0"), LOG))
    assert [(s.name, s.started, s.failure) for s in copied] == [(s.name, s.started, s.failure) for s in plain]
    assert copied[-1].started == 1772359235


@pytest.mark.parametrize(
    "data", [LOG.encode(), LOG.replace("\n", "\r\n").encode("gbk"), LOG.replace("INFO", "\x1b[32mINFO\x1b[0m").encode()]
)
def test_its_calls_errors_and_order(data):
    steps = read_recording("log", data).steps
    assert [(s.line, s.kind, s.name, s.outcome, s.failure and s.failure.status) for s in steps] == [
        (2, "log", "input", None, None),
        (3, "span", "the model layer", None, 429),
        (4, "span", "the model layer", None, None),
        (5, "tool", "read_file", None, None),
        (7, "tool", "search_api", "unfinished", None),
        (8, "external", "the external layer", None, 504),
        (11, "span", "the program", None, None),
    ]
    assert steps[0].output == "用户提问：查一下订单" and steps[3].ended - steps[3].started == 0.5
    assert steps[5].failure.stack.endswith("HTTPError: 504")


def test_its_chain_starts_at_the_service_and_not_at_the_error_that_passed():
    [chain] = roots(LOG.encode())
    assert chain[:2] == [(8, "external"), (7, "tool")] and chain[-1][0] == 11


def test_a_page_that_only_quotes_the_tags_is_no_log():
    with pytest.raises(UnknownFormat):
        read_recording("notes", b"Write `[LAYER=TOOL]` before each line.\n")


@settings(derandomize=True, max_examples=100, deadline=None)
@given(
    st.lists(
        st.sampled_from([*LOG.split("\n"), "[RUN=a] [LAYER=?]", "[TOOL_CALL=c1]", "9999-99-99 10:00:00 [LAYER=x]"])
    )
)
def test_any_order_of_lines_gives_steps_with_their_own_ids(lines):
    steps = read_recording("log", "\n".join(["[LAYER=INPUT] hello", *lines]).encode()).steps
    assert len({step.id for step in steps}) == len(steps) >= 1


def test_the_filter_writes_what_the_reader_reads(tmp_path):
    source = """
        import logging, unsilent
        logging.basicConfig(filename="app.log", level="INFO", format="%(asctime)s %(levelname)s %(message)s")
        logging.root.handlers[0].addFilter(unsilent.LogTags())
        logging.info("100% untagged")

        @unsilent.tool
        def search(query):
            logging.info("calling with %s", query)
            logging.error("HTTP %d", 504, extra={"layer": "external"})

        with unsilent.record():
            search("50%")
            with unsilent.step("reply", layer="output"):
                logging.info("sent")
    """
    subprocess.run(
        [sys.executable, write_program(tmp_path, source)], cwd=tmp_path, env=environment(tmp_path), check=True
    )
    log = (tmp_path / "app.log").read_bytes()
    call, failed, sent = read_recording("log", log).steps
    assert b"INFO 100% untagged\n" in log
    assert (call.name, call.input, failed.parent, failed.layer, sent.layer) == (
        "search",
        "calling with 50%",
        call.id,
        "external",
        "output",
    )
