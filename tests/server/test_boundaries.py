"""Who may call, and where a call may go."""

import posixpath
from contextlib import suppress
from urllib.parse import unquote

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from server.wire_level import ASKED, CHAT, gateway, read_head, relayed, upstream, whole

from unsilent.server.upstreams import BadTarget, BadUpstream, parse_upstreams, resolve

KNOWN = ["http://127.0.0.1:1/base/", "a=http://127.0.0.1:2/base", "ab=http://127.0.0.1:3"]


@pytest.fixture(autouse=True)
def no_proxies(monkeypatch):
    for name in ("http_proxy", "https_proxy", "all_proxy", "no_proxy"):
        monkeypatch.delenv(name, raising=False)
        monkeypatch.delenv(name.upper(), raising=False)


@pytest.mark.parametrize(
    ("target", "address"),
    [
        ("/", "1/base/"),
        ("/x/?q=/../", "1/base/x/?q=/../"),
        ("/a", "2/base"),
        ("/a?x", "2/base?x"),
        ("/a/", "2/base/"),
        ("/ab/x%2Fy/..z", "3/x%2Fy/..z"),
        ("/abc", "1/base/abc"),
        ("/ab//x", "3//x"),
        ("/a/模型", "2/base/%E6%A8%A1%E5%9E%8B"),
    ],
)
def test_where_a_path_goes(target, address):
    assert str(resolve(parse_upstreams(KNOWN), target)[1]) == f"http://127.0.0.1:{address}"


PARTS = ["/", "//", "a", "ab", ".", "..", "%2e", "%2E%2e", "%252e", "%2f", "\\", "%5c", "@", ":", "#", "?", "\t", ";"]


@settings(derandomize=True, deadline=None, database=None, max_examples=500)
@given(st.lists(st.sampled_from(PARTS), max_size=8).map("".join))
def test_no_target_leaves_its_upstream(target):
    with suppress(BadTarget):
        chosen, url = resolve(parse_upstreams(KNOWN), "/" + target)
        assert url.origin() == chosen.url.origin()
        path = posixpath.normpath(unquote(unquote(url.raw_path)).replace("\\", "/"))
        assert f"{path}/".startswith(chosen.url.path.rstrip("/") + "/")


def test_a_request_cannot_name_another_server_or_climb():
    with upstream() as other, relayed() as (client, server):
        place = other.url.removeprefix("http://")
        for target in (f"{other.url}/x", "/../x", "/a/%2e%2e/%2e%2e/x", "/..%2fx", "/..;/x", "/..#", "/..\\x"):
            assert client.call(target).status == 400, target
        assert client.call(place, b"", method="CONNECT").status >= 400
        assert server.requests == []
        for target in (f"//{place}/x", f"/@{place}/x"):
            client.call(target, host=place)
            assert server.requests[-1].line == f"POST /v1{target} HTTP/1.1"
    assert other.requests == []


def test_a_redirect_is_the_client_s_to_follow():
    with upstream() as other, relayed(whole(b"", f"Location: {other.url}", status="307 Moved")) as (client, _):
        answer = client.call()
    assert (answer.status, answer.headers[0], other.requests) == (307, f"Location: {other.url}", [])


@pytest.mark.parametrize(
    ("host", "headers", "status"),
    [
        ("localhost:1", [], 200),
        ("[::1]:1", ["Sec-Fetch-Mode: cors"], 200),
        ("localhost:1", ["Origin: http://localhost:1", "Sec-Fetch-Site: same-origin"], 200),
        ("page.example", [], 403),
        ("localhost.page.example", ["Origin: http://localhost.page.example"], 403),
        ("localhost:1", ["Origin: https://page.example"], 403),
        ("localhost:1", ["Origin: http://localhost:2"], 403),
        ("localhost:1", ["Origin: null"], 403),
        ("localhost:1", ["Sec-Fetch-Site: cross-site"], 403),
    ],
)
def test_web_pages_and_foreign_names_are_refused(host, headers, status):
    with relayed() as (client, server):
        assert client.call(CHAT, ASKED, *headers, host=host).status == status
    assert len(server.requests) == (status == 200)


def test_a_malformed_request_is_not_logged_with_its_key(capfd):
    with relayed() as (client, _), client.connect() as connection, connection.makefile("rb") as file:
        connection.sendall(b"GET / HTTP/1.1\r\nAuthorization: sesame\x00\r\n\r\n")
        assert " 400 " in read_head(file)[0]
    assert (
        capfd.readouterr().err
        == "unsilent: refused a request that is not valid HTTP/1.1; gRPC and TLS are not served\n"
    )


def test_a_websocket_gets_a_clear_refusal():
    with relayed() as (client, _):
        answer = client.call("/realtime", b"", "Connection: Upgrade", "Upgrade: websocket", method="GET")
    assert (answer.status, answer.json()["error"]["message"]) == (
        501,
        "unsilent: the gateway does not relay WebSockets",
    )


@pytest.mark.parametrize(
    ("specs", "complaint"),
    [
        (["localhost:11434"], "must be a URL"),
        (["http://[x"], "must be a URL"),
        (["http://localhost:99999"], "must be a URL"),
        (["http://me:sesame@localhost"], "cannot have a password"),
        (["http://localhost/?key=sesame"], "a query"),
        (["v1=http://localhost"], "'v1' cannot name"),
        (["=http://localhost"], "'' cannot name"),
        (["a=http://localhost"] * 2, "two upstreams are named 'a'"),
        (["http://localhost"] * 2, "only one upstream may have no name"),
    ],
)
def test_a_bad_upstream(specs, complaint):
    with pytest.raises(BadUpstream, match=complaint) as raised:
        parse_upstreams(specs)
    assert "sesame" not in str(raised.value)


def test_the_proxy_variables_choose_a_proxy(monkeypatch):
    def proxy(url):
        return parse_upstreams([url])[0].proxy

    monkeypatch.setenv("HTTPS_PROXY", "127.0.0.1:1")
    monkeypatch.setenv("ALL_PROXY", "socks5://127.0.0.1:2")
    monkeypatch.setenv("NO_PROXY", ".inside.example")
    assert str(proxy("https://api.example")) == "http://127.0.0.1:1"
    assert proxy("https://localhost") is proxy("https://llm.inside.example") is None
    with pytest.raises(BadUpstream, match=r"ALL_PROXY is not an HTTP proxy.*set HTTP_PROXY"):
        proxy("http://api.example")


def test_a_call_goes_through_the_proxy_without_credentials_from_netrc(monkeypatch, tmp_path):
    (tmp_path / "netrc").write_text("default login me password sesame")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    monkeypatch.setattr("unsilent.remote.proxies.is_loopback", lambda host: False)
    with upstream() as proxy, upstream() as server:
        monkeypatch.setenv("HTTP_PROXY", proxy.url.replace("//", "//a:b@"))
        with gateway(server.url) as client:
            assert client.call().status == 200
    (request,) = proxy.requests
    assert (request.line, server.requests) == (f"POST {server.url}{CHAT} HTTP/1.1", [])
    assert [line for line in request.headers if "Authorization" in line] == ["Proxy-Authorization: Basic YTpi"]
