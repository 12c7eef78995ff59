"""`unsilent doctor`, against scripted servers on loopback."""

import json
import socket
import ssl
import subprocess
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from click.testing import CliRunner

from unsilent.cli import unsilent

KEY = "right-key-0123456789"


def anthropic_models(key):
    if key == KEY:
        return 200, {"data": [{"type": "model", "id": "claude-sonnet-4-5-20250929"}], "has_more": False}
    return 401, {"type": "error", "error": {"type": "authentication_error", "message": "invalid x-api-key"}}


def gemini_models(key):
    if key == KEY:
        return 200, {"models": [{"name": "models/gemini-2.5-flash"}]}
    code, words = (400, "API key not valid.") if key else (403, "Method doesn't allow unregistered callers.")
    return code, {"error": {"code": code, "message": words}}


class Models(BaseHTTPRequestHandler):
    def do_GET(self):
        sent = self.headers.get("Authorization", "").removeprefix("Bearer ")
        self.server.seen.append((self.path, sent))
        status, body = 404, {"error": "no such route"}
        if self.path == "/v1/models":
            status, body = (200, {"data": [{"id": "qwen3-8b"}]}) if sent == KEY else (401, {"error": f"bad key {sent}"})
        elif self.path == "/v1/models?limit=1000" and self.headers.get("anthropic-version"):
            status, body = anthropic_models(self.headers.get("x-api-key"))
        elif self.path == "/v1beta/models?pageSize=1000":
            status, body = gemini_models(self.headers.get("x-goog-api-key"))
        elif self.path == "/api/tags":
            status, body = 200, {"models": [{"name": "qwen3:latest"}]}
        self.send_response(307 if self.path.startswith("/moved") else status)
        self.send_header("Location", "/v1/models")
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *_):
        pass


@contextmanager
def serving(context=None):
    with ThreadingHTTPServer(("127.0.0.1", 0), Models) as server:
        server.seen, server.url = [], f"http{'s' * bool(context)}://127.0.0.1:{server.server_port}"
        server.socket = context.wrap_socket(server.socket, server_side=True) if context else server.socket
        server.handle_error = lambda *_: None
        thread = threading.Thread(target=server.serve_forever, args=(0.01,))
        thread.start()
        yield server
        server.shutdown()
        thread.join()


@pytest.fixture
def server():
    with serving() as running:
        yield running


@pytest.fixture(autouse=True)
def clean(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("no_proxy", "127.0.0.1,nowhere.invalid")
    monkeypatch.setenv("UNSILENT_STORE", str(tmp_path / "store"))
    monkeypatch.delenv("OPENAI_BASE_URL", raising=False)


def doctor(*arguments, **env):
    done = CliRunner().invoke(unsilent, ["doctor", "--format", "json", *arguments], env=env, catch_exceptions=False)
    checks = {check["name"]: check for check in json.loads(done.stdout)["checks"]}
    failed = {
        name: f"{check['detail']}; {check['help']}" for name, check in checks.items() if check["state"] == "failed"
    }
    assert done.exit_code == bool(failed)
    return failed, {name: check["state"] for name, check in checks.items()}


def test_the_set_up_is_checked_without_creating_anything(tmp_path):
    assert doctor() == ({}, dict.fromkeys(("unsilent", "configuration", "store", "recorder"), "ok"))
    assert not list(tmp_path.iterdir())


def test_a_broken_set_up(tmp_path):
    (tmp_path / "unsilent.toml").write_text("rulez = 1")
    failed, _ = doctor("--store", "unsilent.toml/s", "--python", "no-such-python")
    assert list(failed) == ["configuration", "store", "recorder"] and "did you mean 'rules'" in failed["configuration"]


def test_a_working_endpoint(server):
    failed, states = doctor("--base-url", f"{server.url}/v1/", "--key-env", "K", "--model", "qwen3-8b", K=KEY)
    assert not failed and [states[name] for name in ("DNS", "port", "API", "key", "model")] == ["ok"] * 5


@pytest.mark.parametrize(
    ("path", "key", "model", "check", "words"),
    [
        ("/v1", "wrong-key-9876", "qwen3-8b", "key", "K is refused: 401 bad key [the key]"),
        ("/v1", KEY + "\n", "qwen3-8b", "key", "holds a space"),
        ("/v1", "", "qwen3-8b", "key", "K is not set"),
        ("/v1", KEY, "qwen3:8b", "model", "did you mean qwen3-8b?"),
        ("", KEY, "qwen3-8b", "API", "/v1"),
        ("/moved", KEY, "qwen3-8b", "API", "307 it redirects to /v1/models"),
    ],
)
def test_each_fault_is_named(server, path, key, model, check, words):
    failed, _ = doctor("--base-url", server.url + path, "--key-env", "K", "--model", model, K=key)
    assert list(failed) == [check] and words in failed[check]
    assert path != "/moved" or len(server.seen) == 1


def test_an_address_with_a_password_is_refused(server):
    failed, _ = doctor("--base-url", server.url.replace("//", "//:hunter22@"))
    assert "no user, password or query" in failed["address"] and server.seen == []


def test_a_providers_key_goes_only_where_its_own_client_would_send_it(server):
    assert "wants one" in doctor("--base-url", f"{server.url}/v1", OPENAI_API_KEY=KEY)[0]["key"]
    assert server.seen == [("/v1/models", "")]
    assert doctor("--base-url", f"{server.url}/v1", OPENAI_API_KEY=KEY, OPENAI_BASE_URL=f"{server.url}/v1")[0] == {}


def test_no_address_is_contacted_unless_it_is_named(server, tmp_path):
    line = {"url": f"{server.url}/v1/chat/completions", "request": {"model": "m", "messages": []}, "status": 500}
    assert CliRunner().invoke(unsilent, ["import", "-"], input=json.dumps(line)).exit_code == 0
    doctor(OPENAI_BASE_URL=server.url)
    assert server.seen == []


def test_ollamas_own_list_and_its_default_tag(server):
    failed, states = doctor("--base-url", server.url, "--api", "ollama", "--model", "qwen3")
    assert (failed, states["model"], states["key"]) == ({}, "ok", "not checked")


def test_a_closed_port_a_bad_address_and_a_name_that_does_not_resolve(monkeypatch):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        assert list(doctor("--base-url", f"http://127.0.0.1:{closed.getsockname()[1]}")[0]) == ["port"]
    assert list(doctor("--base-url", "localhost:8000")[0]) == ["address"]

    def unknown(*_, **__):
        raise socket.gaierror(-2, "Name or service not known")

    monkeypatch.setattr(socket, "getaddrinfo", unknown)
    assert list(doctor("--base-url", "https://nowhere.invalid")[0]) == ["DNS"]


def test_a_local_address_that_would_go_to_a_proxy(server):
    failed, states = doctor("--base-url", server.url, "--api", "ollama", http_proxy=server.url, no_proxy="other")
    assert list(failed) == ["proxy"] and states["API"] == "ok"


def test_tls(server, tmp_path):
    make = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-keyout", "key.pem", "-out", "cert.pem"]
    subprocess.run(
        [*make, "-subj", "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1"], check=True, capture_output=True
    )
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain("cert.pem", "key.pem")
    with serving(context) as secure:
        assert "not trusted" in doctor("--base-url", secure.url, "--api", "ollama")[0]["TLS"]
        failed, states = doctor("--base-url", secure.url, "--api", "ollama", SSL_CERT_FILE=str(tmp_path / "cert.pem"))
    assert (failed, states["TLS"], states["API"]) == ({}, "ok", "ok")
    assert "use http://" in doctor("--base-url", server.url.replace("http", "https"), "--timeout", "2")[0]["TLS"]


@pytest.mark.parametrize(
    ("api", "base", "variable", "model", "state"),
    [
        ("anthropic", "ANTHROPIC_BASE_URL", "ANTHROPIC_API_KEY", "claude-sonnet-4-5", "not checked"),
        ("anthropic", "ANTHROPIC_BASE_URL", "ANTHROPIC_API_KEY", "claude-sonnet-4-5-20250929", "ok"),
        ("gemini", "GOOGLE_GEMINI_BASE_URL", "GOOGLE_API_KEY", "gemini-2.5-flash", "ok"),
    ],
)
def test_anthropic_and_gemini(server, api, base, variable, model, state):
    def tried(key, path=""):
        env = {base: server.url, "GEMINI_API_KEY": "outranked" if key else None, variable: key}
        return doctor("--base-url", server.url + path, "--api", api, "--model", model, **env)

    failed, states = tried(KEY)
    assert (failed, states["key"], states["model"]) == ({}, "ok", state)
    assert tried("wrong")[0]["key"].startswith(f"{variable} is refused")
    assert tried(None)[0]["key"].startswith("the server wants one")
    assert tried(KEY, "/v1beta" if api == "gemini" else "/v1")[0]["API"].endswith(f"the base URL is {server.url}")
