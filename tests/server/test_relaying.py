"""What goes in comes out, and what is recorded of it."""

import gzip
import json
import threading
import zlib
from concurrent.futures import ThreadPoolExecutor

import brotli
import pytest
from server.wire_level import ASKED, CHAT, STREAM_HEAD, WAIT, chunk, event, read_head, relayed, whole

from unsilent.server import calls
from unsilent.text.compression import zstd

TRACE = "5b8efff798038103d269b633813fc60c"


def test_request_headers_keep_their_order_and_none_is_added():
    sent = ["x-b: 1", "Authorization: Bearer sesame", f"content-length: {len(ASKED)}", "X-A: 1", "x-b: 2", "X-C: 名"]
    dropped = [
        "Connection: keep-alive, X-Hop",
        "X-Hop: 1",
        "TE: trailers",
        "Proxy-Authorization: p",
        "X-Unsilent-Run: r",
    ]
    with relayed() as (client, server):
        client.call(CHAT + "?key=sesame&a=%2f+%E5&&", ASKED, *dropped, *sent, "X-B: 3")
    (request,) = server.requests
    assert request.line == "POST /v1/chat/completions?key=sesame&a=%2f+%E5&& HTTP/1.1"
    assert request.headers == [f"Host: {server.url[7:]}", *sent, "x-b: 3"]
    assert request.body == ASKED
    assert len(client.events) == 2
    assert "sesame" not in repr(client.events)


def test_response_headers_keep_their_order_and_cookies_are_not_kept():
    given = ["set-cookie: a=1", "Retry-After: 3", "set-cookie: b=2", "x-should-retry: false"]
    with relayed(whole(b"slow", *given, "Keep-Alive: timeout=9", status="429 Slow")) as (client, server):
        answers = [client.call(), client.call()]
        recorded = client.next_call()
    assert [(a.status, a.headers, a.body) for a in answers] == [(429, [*given, "Content-Length: 4"], b"slow")] * 2
    assert server.requests[0].headers == server.requests[1].headers
    assert (recorded.head["status"], recorded.head["headers"]) == (429, {"retry-after": "3", "x-should-retry": "false"})


@pytest.mark.parametrize(
    ("encoding", "pack"),
    [
        ("gzip", gzip.compress),
        ("gzip", lambda data: gzip.compress(data[:9]) + gzip.compress(data[9:])),
        ("deflate", zlib.compress),
        ("deflate", lambda data: zlib.compress(data)[2:-4]),
        ("zstd", zstd.compress),
        ("br", brotli.compress),
    ],
)
def test_bodies_pass_compressed_and_are_recorded_plain(encoding, pack):
    plain, header = b'{"choices": []}' + b" " * 300_000, f"Content-Encoding: {encoding}"
    request, response = pack(ASKED), pack(plain)
    with relayed(whole(response, header)) as (client, server):
        assert client.call(CHAT, request, header).body == response
        assert client.next_call().bodies == {"request": ASKED, "response": plain}
    assert server.requests[0].body == request


def test_a_body_that_cannot_be_kept_is_relayed_and_becomes_a_gap(monkeypatch):
    monkeypatch.setattr(calls, "MAX_BODY_BYTES", 10)
    with relayed(whole(b"junk", "Content-Encoding: gzip")) as (client, server):
        assert client.call().body == b"junk"
        recorded = client.next_call()
    assert (server.requests[0].body, recorded.bodies) == (ASKED, {})
    assert [gap["reason"] for gap in recorded.head["gaps"]] == [
        "the request has more than 10 bytes, which is the most that is recorded",
        "the response could not be decoded: the body is not valid gzip",
    ]


def test_each_chunk_reaches_the_client_before_the_next_is_sent():
    pieces, arrived = [event("你"), b"data: {", b'"choices": []}\n\n', b"data: [DONE]\n\n"], threading.Semaphore(0)

    def answer(connection):
        for data in (STREAM_HEAD, *map(chunk, pieces)):
            connection.wfile.write(data)
            assert arrived.acquire(timeout=WAIT)
        connection.wfile.write(chunk(b""))

    with relayed(answer) as (client, _), client.send() as response:
        assert [list(event.bodies) for event in client.events] == [["request"]]
        for piece in pieces:
            arrived.release()
            assert response.read(len(piece)) == piece
        arrived.release()
        assert response.read() == b""
        recorded = client.next_call()
    assert recorded.bodies["stream"] == b"".join(pieces)
    assert "outcome" not in recorded.head


def test_a_request_is_passed_on_as_it_comes_and_recorded_before_its_end():
    has_start, recorded_by_then = threading.Event(), []

    def answer(connection):
        start = connection.rfile.read(5)
        has_start.set()
        body = start + connection.rfile.read(len(ASKED) - 5)
        recorded_by_then.extend(client.events)
        connection.wfile.write(whole(body))

    with relayed(answer, reads_body=False) as (client, _), client.connect() as connection:
        connection.sendall(b"POST %s HTTP/1.1\r\nHost: localhost\r\n" % CHAT.encode())
        connection.sendall(b"Content-Length: %d\r\n\r\n%s" % (len(ASKED), ASKED[:5]))
        assert has_start.wait(WAIT)
        connection.sendall(ASKED[5:])
        assert client.next_call().bodies["response"] == ASKED
    assert [event.bodies for event in recorded_by_then] == [{"request": ASKED}]


@pytest.mark.parametrize("size", [0, 3_000_000])
@pytest.mark.parametrize("options", [{}, {"strict": True, "ask_usage": True}])
@pytest.mark.parametrize("is_chunked", [False, True])
def test_either_framing_of_a_request_is_kept(size, options, is_chunked):
    body = ASKED + b" " * size
    framing = "Transfer-Encoding: chunked" if is_chunked else f"Content-Length: {len(body)}"
    with relayed(**options) as (client, server):
        client.call(CHAT, chunk(body) + chunk(b"") if is_chunked else body, framing)
        assert client.next_call().bodies["request"] == body
    assert (server.requests[0].headers[1:], server.requests[0].body) == ([framing], body)


@pytest.mark.parametrize(
    "headers",
    [["Expect: 100-continue"], ["Connection: Upgrade, HTTP2-Settings", "Upgrade: h2c", "HTTP2-Settings: AAEAAEAA"]],
    ids=["curl", "java"],
)
def test_clients_that_negotiate(headers):
    with relayed() as (client, server):
        assert client.call(CHAT, ASKED, *headers).status == 200
    assert (server.requests[0].headers[1:], server.requests[0].body) == ([f"Content-Length: {len(ASKED)}"], ASKED)


def test_responses_without_a_body():
    for method, answer in (("HEAD", whole(b"12345")[:-5]), ("DELETE", b"HTTP/1.1 204 No Content\r\n\r\n")):
        with relayed(answer) as (client, _), client.connect() as connection, connection.makefile("rb") as file:
            for _ in range(2):
                connection.sendall(f"{method} /models HTTP/1.1\r\nHost: localhost\r\n\r\n".encode())
                assert read_head(file) == answer.decode().splitlines()[:-1]
        assert client.events == []


def test_run_trace_tags_and_library_come_from_headers(capsys):
    parent = f"traceparent: 00-{TRACE}-00000000000000aa-01"
    with relayed() as (client, server):
        client.call(
            CHAT, ASKED, "X-Unsilent-Run: 订单-7", parent, "X-User-Id: u", "User-Agent: AsyncOpenAI/Python 3.1.0"
        )
        named = client.next_call().head
        client.call(CHAT, ASKED, "X-Unsilent-Run: a b", "traceparent: 00-x", "User-Agent: OpenAI/JS 6.2.0")
        loose = client.next_call().head
    assert (named["run"], named["trace"], named["tags"]) == ("订单-7", TRACE, {"user": "u"})
    assert (named["url"], named["library"]) == (server.url + "/v1" + CHAT, "openai 3.1.0")
    assert (loose.keys() & {"run", "trace", "tags"}, loose["library"]) == (set(), "openai-js 6.2.0")
    assert parent in server.requests[0].headers
    assert "ignored an x-unsilent-run header" in capsys.readouterr().err


def test_mcp_keeps_its_session_and_only_tool_calls_are_recorded():
    def rpc(method):
        return json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": {"name": "rows"}}).encode()

    result, session = (
        b'event: message\ndata: {"jsonrpc":"2.0","id":1,"result":{"content":[]}}\n\n',
        "Mcp-Session-Id: s1",
    )
    with relayed(whole(result, session), base="/mcp") as (client, server):
        assert session in client.call("/", rpc("initialize")).headers
        assert client.call("/", rpc("tools/call"), session).body == result
        assert client.call("/", b"", session, "Last-Event-ID: 4", method="GET").body == result
        client.call("/", b"", session, method="DELETE")
        assert client.next_call().bodies == {"request": rpc("tools/call"), "stream": result}
    assert [request.line.split()[:2] for request in server.requests] == [
        [method, "/mcp"] for method in ("POST", "POST", "GET", "DELETE")
    ]
    assert all(session in request.headers for request in server.requests[1:])
    assert len(client.events) == 2


def test_more_calls_at_once_than_a_connection_pool_would_allow():
    together = threading.Barrier(120)

    def echo(connection):
        body = connection.rfile.read(8)
        together.wait(WAIT)
        connection.wfile.write(whole(body))

    bodies = [b"%08d" % number for number in range(together.parties)]
    with relayed(echo, reads_body=False) as (client, _), ThreadPoolExecutor(len(bodies)) as pool:
        assert list(pool.map(lambda body: client.call(CHAT, body).body, bodies)) == bodies
        recorded = [client.next_call().bodies for _ in bodies]
    assert sorted(call["request"] for call in recorded if call["response"] == call["request"]) == bodies


def test_usage_is_asked_for_and_hidden():
    usage = b'data: {"choices": [], "usage": {"prompt_tokens": 9, "completion_tokens": 1}}\n\n'
    answer, end = event("hi", "stop"), b"data: [DONE]\n\n"
    streamed = json.loads(ASKED) | {"stream": True}
    asking = streamed | {"stream_options": {"include_usage": True}}
    with relayed(whole(answer + usage + end, "Content-Type: text/event-stream"), ask_usage=True) as (client, server):
        assert client.call(CHAT, json.dumps(streamed).encode(), "Accept-Encoding: gzip").body == answer + end
        assert client.next_call().bodies["stream"] == answer + usage + end
        assert client.call(CHAT, json.dumps(asking).encode()).body == answer + usage + end
    assert [json.loads(request.body) for request in server.requests] == [asking, asking]
    assert "Accept-Encoding: identity" in server.requests[0].headers
