import json
import runpy
import urllib.error
import urllib.request
from pathlib import Path

import pytest

SERVICE = runpy.run_path(str(Path(__file__).parents[2] / "scripts" / "ollama_service.py"))


class Ollama:
    """Sends real requests and keeps them as a wire log."""

    model = SERVICE["MODEL"]

    def __init__(self, base_url):
        self.base_url = base_url
        self.exchanges = []
        self._log_start = SERVICE["LOG"].stat().st_size

    def post(self, path, body):
        url = self.base_url + path
        request = urllib.request.Request(url, json.dumps(body).encode(), {"Content-Type": "application/json"})
        try:
            response = SERVICE["LOOPBACK"].open(request, timeout=120)
        except urllib.error.HTTPError as refusal:
            response = refusal
        with response:
            text = response.read().decode()
        answer = {"response_stream": text} if body.get("stream") else {"response": json.loads(text)}
        return {"method": "POST", "url": url, "request": body, "status": response.status, **answer}

    def native(self, messages, *, window, cap=4, **fields):
        options = {"num_ctx": window, "num_predict": cap, "temperature": 0}
        body = {"model": self.model, "messages": messages, "stream": False, "options": options, **fields}
        self.exchanges.append(self.post("/api/chat", body))

    def compatible(self, messages, *, window, cap=4, path="/v1/chat/completions", **fields):
        """The compatible routes take no window, so it is built into a copy of the model."""
        copy = f"{self.model}-{window}"
        self.post(
            "/api/create", {"model": copy, "from": self.model, "parameters": {"num_ctx": window}, "stream": False}
        )
        body = {"model": copy, "messages": messages, "max_tokens": cap, "temperature": 0, **fields}
        self.exchanges.append(self.post(path, body))

    def wire_log(self):
        return "".join(json.dumps(exchange) + "\n" for exchange in self.exchanges).encode()

    def logged_a_cut(self):
        """The truth, which the wire does not carry."""
        return b"truncating input" in SERVICE["LOG"].read_bytes()[self._log_start :]


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if Path(__file__).parent in item.path.parents and "base_url" in item.fixturenames:
            item.add_marker("ollama")


@pytest.fixture(scope="session")
def base_url():
    with SERVICE["running"]() as url:
        yield url


@pytest.fixture
def ollama(base_url):
    return Ollama(base_url)
