import pytest
from protocols.http_calls import HELLO, call, completion

from unsilent.model import Document, Usage
from unsilent.protocols import read_request


@pytest.mark.parametrize(
    ("body", "response", "protocol"),
    [
        ({"messages": HELLO}, completion(), "openai-chat"),
        ({"messages": HELLO, "options": {"num_ctx": 9}}, completion(), "openai-chat"),
        ({"messages": HELLO}, {"type": "message", "content": []}, "anthropic"),
        ({"messages": HELLO, "system": "S"}, None, "anthropic"),
        ({"messages": HELLO}, {"message": {"content": "Hi"}, "done": True}, "ollama"),
        ({"prompt": "P"}, {"choices": [{"text": "Hi"}]}, "openai-completions"),
        ({"prompt": "P"}, {"content": "Hi", "stop": True}, "llama.cpp"),
        ({"input": "P"}, {"object": "response"}, "openai-responses"),
        ({"input": {"messages": HELLO}}, None, "dashscope"),
        ({"contents": [{"parts": [{"text": "P"}]}]}, completion(), "gemini"),
    ],
)
def test_protocol_without_a_url(body, response, protocol):
    step = call("", body, response)
    assert (step.endpoint.protocol, step.request.messages[-1].role) == (protocol, "user")


def test_an_apps_own_chat_route_is_not_ollama():
    step = call("https://app.example.com/api/chat", {"messages": HELLO}, completion())
    assert (step.endpoint.server, step.reply.message.text) == ("", "Hi")


@pytest.mark.parametrize(
    ("url", "body"),
    [
        ("/v1/messages/count_tokens", {"messages": HELLO}),
        ("/apply-template", {"messages": HELLO}),
        ("/v1/moderations", {"input": "P"}),
        ("/v1/images/generations", {"prompt": "P"}),
        ("/api/chat", {"model": "m", "messages": []}),
        ("/api/chat", {"messages": HELLO, "_debug_render_only": True}),
        ("/mcp", {"jsonrpc": "2.0", "method": "tools/list"}),
    ],
)
def test_exchanges_that_generate_nothing_are_spans(url, body):
    step = call(url, body, {"ok": 1}, method="post")
    assert (step.kind, step.name, step.output) == ("span", f"POST {url}", '{"ok": 1}')


@pytest.mark.parametrize(
    ("url", "body"),
    [
        ("/v1/embeddings", {"input": ["a", "b"]}),
        ("/api/embed", {"input": ["a", "b"]}),
        ("/models/e:batchEmbedContents", {"requests": [{"content": {"parts": [{"text": text}]}} for text in "ab"]}),
        ("/text-embedding/text-embedding", {"input": {"texts": ["a", "b"]}}),
        ("", {"input": ["a", "b"]}),
    ],
)
def test_embeddings(url, body):
    step = call(url, body, {"data": [{"embedding": [0.5]}], "usage": {"prompt_tokens": 2}})
    assert (step.kind, step.documents, step.reply.usage) == (
        "embedding",
        (Document("a"), Document("b")),
        Usage(input=2),
    )


@pytest.mark.parametrize("body", [None, [], "text", {}, {"id": 1}, {"messages": []}, {"input": 5}])
def test_not_a_request(body):
    assert read_request(body) is None
