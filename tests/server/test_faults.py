"""Either side breaks off, or the store fails."""

import http.client
import json
import socket
import threading
from contextlib import ExitStack
from functools import partial

import pytest
from server.wire_level import (
    ASKED,
    CHAT,
    STREAM_HEAD,
    WAIT,
    chunk,
    closed_port,
    event,
    gateway,
    relayed,
    upstream,
    whole,
)

from unsilent.formats.events import read_events
from unsilent.server import background, notices

PIECES = [event("一"), event("二"), event(stop="stop"), b"data: [DONE]\n\n"]


def read_until_broken(response):
    received = b""
    with pytest.raises((http.client.IncompleteRead, ConnectionResetError)):
        while True:
            piece = response.read1()
            if not piece and response.length:
                raise http.client.IncompleteRead(received)
            assert piece, "the client saw a clean end"
            received += piece
    return received


def then_waits(data, closed):
    def answer(connection):
        connection.wfile.write(data)
        try:
            connection.rfile.read()
        finally:
            closed.set()

    return answer


@pytest.mark.parametrize("ask_usage", [False, True])
@pytest.mark.parametrize("extra", [0, 9], ids=["between chunks", "inside a chunk"])
@pytest.mark.parametrize("count", range(len(PIECES) + 1))
def test_a_stream_that_is_cut_at_any_chunk_is_broken_for_the_client_too(count, extra, ask_usage):
    torn = b"40\r\n" + PIECES[0][:extra] if extra else b""
    sent = b"".join(PIECES[:count]) + PIECES[0][:extra]
    wire = STREAM_HEAD + b"".join(map(chunk, PIECES[:count])) + torn
    request = json.dumps(json.loads(ASKED) | {"stream": True}).encode()
    with relayed(lambda connection: connection.wfile.write(wire), ask_usage=ask_usage) as (client, _):
        with client.send(CHAT, request) as response:
            assert read_until_broken(response) == sent
        recorded = client.next_call()
    assert (recorded.head["outcome"], recorded.bodies.get("stream", b"")) == ("cut", sent)
    if count in (1, 2):
        assert read_events(client.events)[0][0].reply.ended_early


def test_what_came_before_a_cut_reaches_a_slow_client():
    body, is_cut = b"x" * 300_000, threading.Event()

    def answer(connection):
        connection.wfile.write(whole(body + b"more")[:-4])
        connection.connection.shutdown(socket.SHUT_WR)
        is_cut.set()

    with relayed(answer) as (client, _), client.send() as response:
        is_cut.wait(WAIT)
        assert read_until_broken(response) == body
        assert client.next_call().head["outcome"] == "cut"


def test_a_cut_is_no_clean_end_in_http_1_0():
    has_head = threading.Event()

    def answer(connection):
        connection.wfile.write(STREAM_HEAD + chunk(PIECES[0]))
        has_head.wait(WAIT)

    with relayed(answer) as (client, _), client.send(version="1.0") as response:
        has_head.set()
        read_until_broken(response)


@pytest.mark.parametrize("count", range(len(PIECES) + 1))
def test_a_client_that_leaves_at_any_chunk_closes_the_upstream_request(count):
    closed, sent = threading.Event(), b"".join(PIECES[:count])
    with relayed(then_waits(STREAM_HEAD + b"".join(map(chunk, PIECES[:count])), closed)) as (client, _):
        with client.send() as response:
            assert not sent or response.read(len(sent)) == sent
        recorded = client.next_call()
        assert closed.wait(WAIT)
    assert recorded.head.get("outcome") == ("disconnected" if count < 3 else None)
    assert recorded.bodies.get("stream", b"") == sent


@pytest.mark.parametrize("missing", [0, 5], ids=["waiting", "still sending"])
def test_a_client_that_leaves_before_any_answer(missing):
    arrived, closed = threading.Event(), threading.Event()

    def answer(connection):
        connection.rfile.read(len(ASKED) - missing)
        arrived.set()
        then_waits(b"", closed)(connection)

    with relayed(answer, reads_body=False) as (client, _):
        with client.connect() as connection:
            head = f"POST {CHAT} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {len(ASKED)}\r\n\r\n"
            connection.sendall(head.encode() + ASKED[: len(ASKED) - missing])
            assert arrived.wait(WAIT)
        recorded = client.next_call()
        assert closed.wait(WAIT)
    assert recorded.head["outcome"] == "disconnected"
    assert ("request" in recorded.bodies, "gaps" in recorded.head) == (not missing, bool(missing))


@pytest.mark.parametrize(
    ("path", "sent", "shape"),
    [
        (
            CHAT,
            ASKED + b" " * 1_000_000,
            {"error": {"message": "M", "type": "api_error", "param": None, "code": "upstream_unreachable"}},
        ),
        ("/v1/messages", ASKED, {"type": "error", "error": {"type": "api_error", "message": "M"}}),
        ("/models/g:generateContent", ASKED, {"error": {"code": 502, "message": "M", "status": "UNAVAILABLE"}}),
        ("/api/chat", ASKED, {"error": "M"}),
        (
            "/mcp",
            b'{"jsonrpc": "2.0", "id": 7, "method": "tools/call"}',
            {"jsonrpc": "2.0", "id": 7, "error": {"code": -32000, "message": "M"}},
        ),
    ],
    ids=["openai", "anthropic", "gemini", "ollama", "mcp"],
)
def test_an_unreachable_upstream_is_a_502_in_the_api_s_shape(path, sent, shape):
    with closed_port() as url, gateway(url) as client:
        answer = client.call(path + "?key=sesame", sent)
        recorded = client.next_call()
    message = f"unsilent: cannot reach {url}: connection refused"
    assert (answer.status, answer.json()) == (502, json.loads(json.dumps(shape).replace('"M"', f'"{message}"')))
    assert (recorded.bodies, recorded.head["error"]["message"]) == ({"request": sent}, "connection refused")
    assert "status" not in recorded.head


@pytest.mark.parametrize("wire", [b"", b"HTTP/1.1 200", b"not HTTP\r\n\r\n"])
def test_an_upstream_that_gives_no_response_is_asked_once(wire, capsys):
    with relayed(lambda connection: connection.wfile.write(wire)) as (client, server):
        answer = client.call(CHAT + "?key=sesame")
        assert client.next_call().head["outcome"] == "cut"
    assert (answer.status, len(server.requests)) == (502, 1)
    assert answer.json()["error"]["message"].startswith(f"unsilent: no answer from {server.url}/v1: ")
    assert "sesame" not in repr((answer.body, client.events, capsys.readouterr()))


def test_https_to_a_plain_server_names_the_cause():
    with socket.create_server(("127.0.0.1", 0)) as server:

        def answer():
            with server.accept()[0] as connection:
                connection.recv(4096)
                connection.sendall(whole())

        threading.Thread(target=answer, daemon=True).start()
        with gateway(f"https://127.0.0.1:{server.getsockname()[1]}") as client:
            assert "SSL" in client.call().json()["error"]["message"]


def test_a_failing_store_fails_no_call(capsys):
    def submit(events):
        raise OSError("disk full")

    with relayed(whole(b"fine"), submit=submit) as (client, _):
        assert [client.call().body for _ in range(2)] == [b"fine"] * 2
    assert capsys.readouterr().err.splitlines() == [
        "unsilent: events were not stored: disk full",
        "unsilent: events were not stored: disk full (4 in all)",
    ]


def test_a_notice_may_come_while_the_totals_are_shown(monkeypatch):
    said, counted = [], notices.Notices()
    counted.add("early", 2)
    monkeypatch.setattr(notices, "_say", lambda text: said.append(text) or counted.add("late"))
    counted.show_totals()
    assert said == ["early (2 in all)", "late"]


def test_stopping_records_the_calls_under_way(monkeypatch):
    monkeypatch.setattr(background, "listening", partial(background.listening, grace=0.02))
    with upstream(then_waits(STREAM_HEAD + chunk(PIECES[0]), threading.Event())) as server, ExitStack() as later:
        with gateway(server.url) as client:
            response = later.enter_context(client.send())
            assert response.read(len(PIECES[0])) == PIECES[0]
        assert read_until_broken(response) == b""
    ended = client.events[1]
    assert (ended.head["error"]["type"], ended.bodies) == ("GatewayStopped", {"stream": PIECES[0]})
