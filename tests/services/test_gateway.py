"""The gateway between real clients and real servers."""

import json
import os
import subprocess

import pytest
from frameworks import PROGRAMS, frameworks_environment, frameworks_python
from model_calls import order_lines
from server.wire_level import gateway

from unsilent.diagnosis import diagnose
from unsilent.formats.events import read_events, recording_of
from unsilent.model import Settings

pytestmark = pytest.mark.services

LONG = order_lines(50, 1)
SMALL = {"num_ctx": 512, "num_predict": 2}
CLIENTS = """
import sys, anthropic, ollama, openai

url, model, messages = sys.argv[1], sys.argv[2], [{"role": "user", "content": "Say hello."}]
chat = openai.OpenAI(base_url=url + "/v1", api_key="unused").chat.completions
chunks = list(chat.create(model=model, messages=messages, max_tokens=3, stream=True))
assert all(chunk.choices and not chunk.usage for chunk in chunks)
with anthropic.Anthropic(base_url=url, api_key="unused").messages.stream(
    model=model, messages=messages, max_tokens=3
) as stream:
    assert stream.get_final_text()
assert list(ollama.Client(url).chat(model, messages, options={"num_predict": 3}, stream=True))[-1].done
try:
    chat.create(model=model, messages=[{"role": "user", "content": "Say hello. " * 5000}], max_tokens=3)
except openai.BadRequestError as error:
    print(error.code)
"""
MCP_CLIENT = """
import asyncio, sys
from mcp import Client

async def main():
    for mode in ("legacy", "auto"):
        async with Client(sys.argv[1], mode=mode) as client:
            await client.list_tools()
            print((await client.call_tool("orders", {"city": mode})).content[0].text)

asyncio.run(main())
"""


def output_of(program, *arguments):
    command, environment = [frameworks_python(), "-c", program, *arguments], os.environ | frameworks_environment()
    done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=300)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout.split()


def rules(events):
    return {finding.rule for run in diagnose(recording_of("", events, "run"), Settings()) for finding in run.findings}


@pytest.mark.parametrize(
    ("path", "fields"),
    [
        ("/api/chat", {"messages": [{"role": "user", "content": LONG}]}),
        ("/api/chat", {"messages": [{"role": "user", "content": line} for line in LONG.splitlines()], "stream": True}),
        ("/api/generate", {"prompt": LONG}),
    ],
    ids=["one message", "history", "generate"],
)
def test_ollama_s_silent_cut_is_recorded_and_in_strict_mode_refused(ollama, path, fields, monkeypatch):
    def call(client, **changes):
        request = {"model": ollama.model, "stream": False, "options": SMALL, **fields, **changes}
        return client.call(path, json.dumps(request).encode())

    with gateway(ollama.base_url) as client:
        assert call(client).status == 200
    assert "window-cut" in rules(client.events)
    with gateway(ollama.base_url, strict=True) as client:
        assert call(client, messages=[{"role": "user", "content": "Hi"}], prompt="Hi").status == 200
        assert "Strict mode did not send it" in call(client, options=SMALL | {"num_ctx": 64}).json()["error"]
        monkeypatch.setattr("unsilent.server.gateway.overflow", lambda *_: None)
        refusal = call(client)
    assert (refusal.status, refusal.json()["error"]) == (400, "the input length exceeds the context length")


def test_the_real_clients(ollama):
    settings = Settings(windows={ollama.model: 4096})
    with gateway(ollama.base_url, settings, strict=True, ask_usage=True) as client:
        assert output_of(CLIENTS, client.url, ollama.model) == ["context_length_exceeded"]
    *calls, refused = read_events(client.events)[0]
    assert [call.library.split()[0] for call in calls] == ["openai", "anthropic", "ollama-python"]
    assert all(call.reply.usage.input and call.reply.message.text and not call.gaps for call in calls)
    assert refused.failure.status == 400
    assert not any("outcome" in event.head for event in client.events)


def test_mcp_with_and_without_a_session():
    command = [frameworks_python(), PROGRAMS / "agent_tools" / "mcp_server.py", "http"]
    with subprocess.Popen(command, env=os.environ | frameworks_environment(), stdout=subprocess.PIPE) as server:
        try:
            with gateway(f"http://127.0.0.1:{int(server.stdout.readline())}/mcp") as client:
                assert output_of(MCP_CLIENT, client.url) == ["legacy-1", "auto-1"]
        finally:
            server.kill()
    steps, _ = read_events(client.events)
    assert [(step.kind, step.name, step.gaps) for step in steps] == [("tool", "orders", ())] * 2
    assert "auto-2" in steps[1].output
