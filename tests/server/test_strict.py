import json

import pytest
from server.wire_level import CHAT, relayed

from unsilent.diagnosis import diagnose
from unsilent.formats.events import recording_of
from unsilent.ledger.reconcile.counting import RequestCounter
from unsilent.model import Settings
from unsilent.protocols import read_request
from unsilent.server.strict import overflow

TEXT = "订单已经发货，请注意查收。" * 300
MESSAGES = [{"role": "user", "content": TEXT}]
SMALL = Settings(windows={"m": 100})
HOSTED, LOCAL = "https://api.example/v1", "http://localhost:8000/v1"


def body(**fields):
    return json.dumps({"model": "m", "messages": MESSAGES, **fields}).encode()


@pytest.mark.parametrize(
    ("path", "sent", "keys"),
    [
        (CHAT, body(), {"message", "type", "param", "code"}),
        ("/v1/messages", body(), {"message", "type"}),
        (
            "/models/m:generateContent",
            json.dumps({"contents": [{"parts": [{"text": TEXT}]}]}).encode(),
            {"message", "code", "status"},
        ),
        ("/api/chat", body(), None),
    ],
    ids=["openai", "anthropic", "gemini", "ollama"],
)
def test_a_known_overflow_is_refused_and_recorded_as_one(path, sent, keys):
    with relayed(base="", strict=True, settings=SMALL) as (client, server):
        answer = client.call(path, sent)
    error = answer.json()["error"]
    assert (answer.status, server.requests) == (400, [])
    assert (set(error) if isinstance(error, dict) else None) == keys
    assert "The window is from `windows` in the configuration" in str(error)
    (run,) = diagnose(recording_of("run", client.events, "run"), Settings())
    assert [(finding.rule, "100" in finding.message) for finding in run.findings if not finding.caused_by] == [
        ("window-refused", True)
    ]


def test_only_the_lowest_count_refuses():
    count = RequestCounter().request(read_request(json.loads(body())))
    assert count.least < count.likely
    assert overflow(LOCAL + CHAT, body(), Settings(windows={"m": count.least})) is None
    assert f"at least {count.least} " in overflow(LOCAL + CHAT, body(), Settings(windows={"m": count.least - 1}))


def test_the_table_holds_only_for_hosted_models():
    huge = body(model="gpt-4", messages=MESSAGES * 20)
    assert "the model table" in overflow(HOSTED + CHAT, huge, Settings())
    assert overflow(LOCAL + CHAT, huge, Settings()) is None
    assert overflow(HOSTED + CHAT, huge, Settings(), beta="context-1m-2025-08-07") is None
    assert overflow(HOSTED + CHAT, huge, Settings(windows={"gpt-4": 10**6})) is None


def test_num_ctx_counts_only_where_ollama_honours_it():
    sent = body(options={"num_ctx": 100})
    assert "options.num_ctx" in overflow("http://localhost:11434/api/chat", sent, Settings())
    assert overflow("http://localhost:11434/v1" + CHAT, sent, Settings()) is None


@pytest.mark.parametrize(
    ("path", "sent"),
    [
        (CHAT, body(model="unknown")),
        (CHAT, body()[:-1]),
        (CHAT, b"[]"),
        ("/v1/messages", body(context_management={"edits": []})),
        ("/v1/messages/count_tokens", body()),
        ("/api/chat", body(model="unknown", truncate=False)),
        ("/api/embeddings", b'{"model": "m", "prompt": "x"}'),
    ],
    ids=range(7),
)
def test_what_is_not_known_to_overflow_passes_unchanged(path, sent):
    with relayed(base="", strict=True, settings=SMALL) as (client, server):
        assert client.call(path, sent).status == 200
    assert server.requests[0].body == sent


def test_nothing_is_refused_or_changed_unasked():
    with relayed(base="", settings=SMALL) as (client, server):
        assert client.call("/api/chat", body()).status == 200
    assert server.requests[0].body == body()


@pytest.mark.parametrize("path", ["/api/chat", "/api/generate", "/api/embed"])
def test_ollama_is_told_not_to_truncate(path):
    sent = body(system="half an emoji: \ud83d", truncate=True)
    with relayed(base="", strict=True) as (client, server):
        client.call(path, sent)
        assert client.next_call().bodies["request"] == server.requests[0].body
    assert json.loads(server.requests[0].body) == json.loads(sent) | {"truncate": False}


def test_a_tokenizer_that_cannot_be_loaded_refuses_nothing(capsys):
    with relayed(strict=True, settings=Settings(windows={"m": 100}, tokenizers={"m": "nonesuch"})) as (client, _):
        assert client.call(CHAT, body()).status == 200
    assert "relayed without the check of --strict: " in capsys.readouterr().err
