import json

import pytest

from unsilent.recorder.probe.routes import EMBEDDING, MCP, MODEL, NOISE, OTHER, RERANK, kind_of

MESSAGES = [{"role": "user", "content": "hi"}]
ASK = {"model": "m", "messages": MESSAGES}


@pytest.mark.parametrize(
    ("kind", "path", "body"),
    [
        (MODEL, "/openai/deployments/d/chat/completions", {"messages": MESSAGES}),
        (MODEL, "/api/paas/v4/chat/completions/", ASK),
        (MODEL, "/v1/completions", {"prompt": "a"}),
        (MODEL, "/v1/responses", {"model": "m", "input": "a"}),
        (MODEL, "/v1/messages", ASK),
        (MODEL, "/v1/projects/p/locations/l/publishers/anthropic/models/c:streamRawPredict", {}),
        (MODEL, "/v1beta/models/g:generateContent", {}),
        (MODEL, "/api/chat", ASK),
        (MODEL, "/completion", {"prompt": "a"}),
        (MODEL, "/api/v1/services/aigc/text-generation/generation", {}),
        (MODEL, "/v1/text/chatcompletion_v2", ASK),
        (MODEL, "/gateway/qwen", {"model": "m", "input": {"messages": MESSAGES}}),
        (MODEL, "/model/c/invoke", {"anthropic_version": "1", "messages": MESSAGES}),
        (MODEL, "/model/us.amazon.nova-pro-v1%3A0/converse-stream", {"messages": MESSAGES}),
        (MODEL, "/v2/chat", ASK),
        (MODEL, "/proxy", {"contents": [{"parts": []}]}),
        (EMBEDDING, "/v1/embeddings", {"input": "a"}),
        (EMBEDDING, "/api/embed", {"model": "m"}),
        (EMBEDDING, "/v1beta/models/g:batchEmbedContents", {}),
        (EMBEDDING, "/api/v1/services/embeddings/text-embedding/text-embedding", {}),
        (RERANK, "/v2/rerank", {"query": "q", "documents": []}),
        (RERANK, "/api/v1/services/rerank/text-rerank/text-rerank", {"input": {"query": "q"}}),
        (RERANK, "/score", {"model": "m", "query": "q", "documents": []}),
        (MCP, "/anything", {"jsonrpc": "2.0", "method": "tools/call"}),
        (NOISE, "/mcp", {"jsonrpc": "2.0", "method": "initialize"}),
        (NOISE, "/mcp", {"jsonrpc": "2.0", "method": "tools/list"}),
        (NOISE, "/v1/traces", {"resourceSpans": [ASK]}),
        (NOISE, "/v1/traces/ingest", {"data": [ASK]}),
        (NOISE, "/api/v1/runs/batch", {"post": [{"inputs": ASK}]}),
        (NOISE, "/api/public/ingestion", {"batch": [{"body": ASK}]}),
        (OTHER, "/runs", {"inputs": ASK, "run_type": "llm"}),
        (OTHER, "/api/public/generations", {"model": "m", "input": MESSAGES, "traceId": "t"}),
        (OTHER, "/audit", {**ASK, "response": "hello"}),
        (OTHER, "/v1/messages/count_tokens", ASK),
        (OTHER, "/tokenize", ASK),
        (OTHER, "/rpc", {"jsonrpc": "2.0", "method": "eth_call"}),
        (OTHER, "/api/chat", {"messages": MESSAGES}),
        (OTHER, "/v1/messages", {"to": "+1555", "text": "hi"}),
        (OTHER, "/surveys/1/responses", {"answers": []}),
        (OTHER, "/cars", {"model": "T", "messages": ["sold"]}),
        (OTHER, "/cars", [ASK]),
    ],
)
def test_what_a_post_is(kind, path, body):
    assert kind_of("POST", path, json.dumps(body).encode(), {}.get) == kind


@pytest.mark.parametrize("body", [b"", b'{"model": ', b'{"model": "\xff"}', b'{"model":' + b"[" * 100_000, None])
def test_a_body_that_cannot_be_read_is_no_model_call(body):
    assert kind_of("POST", "/infer", body, {}.get) == OTHER


def test_only_a_post_is_a_model_call():
    assert kind_of("GET", "/v1/chat/completions", b"", {}.get) == OTHER


def test_the_listening_stream_of_mcp_is_noise():
    assert kind_of("GET", "/sse", b"", {"accept": "text/event-stream"}.get) == NOISE
    assert kind_of("DELETE", "/x", b"", {"mcp-session-id": "1"}.get) == NOISE
