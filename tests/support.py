"""Builders for traces, as a gateway or an exporter would record them. The model in them is scripted."""

import itertools
import json
from pathlib import Path

import unsilent

TRACES = Path(__file__).parent / "traces"
URL = "https://llm.example.com/v1/chat/completions"
_call_ids = itertools.count(1)


def system(text):
    return {"role": "system", "content": text}


def user(text):
    return {"role": "user", "content": text}


def assistant(text):
    return {"role": "assistant", "content": text}


def orders(count, start=1):
    customers = ["Acme Ltd", "Borealis", "Cobalt & Sons", "Dunmore"]
    return [
        {
            "id": f"ORD-{1000 + n}",
            "customer": customers[n * n % 4],
            "status": ["paid", "overdue", "shipped"][n % 3],
            "amount": round(20 + n * 13.37 % 700, 2),
            "tracking": f"ZX{n * 7919 % 100000:05d}",
        }
        for n in range(start, start + count)
    ]


def as_text(value):
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def exchange(messages, reply, finish=None, usage=None, url=URL, **params):
    finish = finish or ("tool_calls" if reply.get("tool_calls") else "stop")
    response = {"choices": [{"index": 0, "message": reply, "finish_reason": finish}]}
    if usage:
        response["usage"] = {"prompt_tokens": usage[0], "completion_tokens": usage[1]}
    return {
        "url": url,
        "request": {"model": "test", "messages": messages, **params},
        "status": 200,
        "response": response,
    }


class Agent:
    """A conversation that is recorded both as a wire log and as OpenInference spans.

    `history` edits the messages of each request, as a framework's memory would.
    """

    def __init__(self, prompt=None, history=list, library="", **params):
        self.messages = [system(prompt)] if prompt else []
        self.history, self.library, self.params = history, library, params
        self.wire, self.spans = [], []

    def ask(self, text):
        self.messages.append(user(text))
        return self

    def reply(self, message):
        self.wire.append(exchange(self.history(list(self.messages)), message, **self.params))
        request, response = self.wire[-1]["request"], self.wire[-1]["response"]
        self.span("chat", "LLM", {"input.value": json.dumps(request), "output.value": json.dumps(response)})
        self.messages.append(message)
        return self

    def answer(self, text="Here you are."):
        return self.reply(assistant(text))

    def call(self, tool, returned, sent=None, **arguments):
        """The model calls `tool`, which returns `returned`. The model gets `sent`, by default the same."""
        call_id = f"call_{next(_call_ids):016x}"
        function = {"name": tool, "arguments": json.dumps(arguments, ensure_ascii=False)}
        self.reply({"role": "assistant", "content": None, "tool_calls": [{"id": call_id, "function": function}]})
        self.tool(tool, returned, function["arguments"])
        self.messages.append(
            {"role": "tool", "tool_call_id": call_id, "content": as_text(returned if sent is None else sent)}
        )
        return self

    def tool(self, name, returned, arguments="{}"):
        return self.span(name, "TOOL", {"tool.name": name, "input.value": arguments, "output.value": as_text(returned)})

    def retrieve(self, texts, name="retriever"):
        return self.span(name, "RETRIEVER", _numbered("retrieval.documents.{}.document.content", texts))

    def rerank(self, given, kept):
        attributes = _numbered("reranker.input_documents.{}.document.content", given)
        return self.span(
            "reranker", "RERANKER", attributes | _numbered("reranker.output_documents.{}.document.content", kept)
        )

    def index(self, texts):
        request = {"model": "embedder", "input": texts}
        self.wire.append(
            {"url": "https://llm.example.com/v1/embeddings", "request": request, "status": 200, "response": {}}
        )
        return self.span("embed", "EMBEDDING", _numbered("embedding.embeddings.{}.embedding.text", texts))

    def span(self, name, kind, attributes):
        started = (1_767_225_600 + 2 * len(self.spans)) * 10**9
        attributes = {"openinference.span.kind": kind, **attributes}
        self.spans.append(
            {
                "traceId": "ab" * 16,
                "spanId": f"{len(self.spans) + 1:016x}",
                "name": name,
                "startTimeUnixNano": str(started),
                "endTimeUnixNano": str(started + 10**9),
                "attributes": [{"key": key, "value": {"stringValue": value}} for key, value in attributes.items()],
            }
        )
        return self

    @property
    def otlp(self):
        return {"resourceSpans": [{"scopeSpans": [{"scope": {"name": self.library}, "spans": self.spans}]}]}


def _numbered(key, texts):
    return {key.format(number): text for number, text in enumerate(texts)}


def last(count):
    """A window over the history that keeps the system prompt and never opens on a tool result."""

    def window(messages):
        kept = [message for message in messages if message["role"] != "system"][-count:]
        kept = list(itertools.dropwhile(lambda message: message["role"] == "tool", kept))
        return [message for message in messages if message["role"] == "system"] + kept

    return window


def findings(trace, rule=None, **config):
    found = unsilent.check(trace, config=config).findings
    return [finding for finding in found if rule in (None, finding.rule)]


def alarms(trace, **config):
    return [finding for finding in findings(trace, **config) if finding.severity != "note"]


def only(trace, rule, **config):
    """The one finding of `rule`, where no other rule raises an alarm."""
    found = findings(trace, **config)
    assert [
        other.rule for other in found if other.severity != "note" and other.rule != rule and not other.caused_by
    ] == []
    (finding,) = [finding for finding in found if finding.rule == rule]
    return finding
