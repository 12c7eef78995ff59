"""A scripted server that speaks the four APIs of the experiment engine, with a function in place of a model."""

import json
import threading
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from unsilent.experiments import Endpoint

APIS = ("openai", "anthropic", "gemini", "ollama")


@dataclass
class Said:
    text: str = "ok"
    tokens: int | None = 7


@dataclass
class Raw:
    status: int
    body: object
    headers: dict = field(default_factory=dict)


def refusal(status, message, **headers):
    return Raw(status, {"error": {"message": message}}, {k.replace("_", "-"): v for k, v in headers.items()})


def _reply(path, said):
    counted = said.tokens is not None
    if path.endswith("/chat/completions"):
        usage = {"usage": {"prompt_tokens": said.tokens, "completion_tokens": 1}} if counted else {}
        return {"choices": [{"message": {"role": "assistant", "content": said.text}, "finish_reason": "stop"}], **usage}
    if path == "/v1/messages":
        usage = {"usage": {"input_tokens": said.tokens, "output_tokens": 1}} if counted else {}
        content = [{"type": "text", "text": said.text}]
        return {"type": "message", "role": "assistant", "content": content, "stop_reason": "end_turn", **usage}
    if path.endswith(":generateContent"):
        usage = {"usageMetadata": {"promptTokenCount": said.tokens, "candidatesTokenCount": 1}} if counted else {}
        content = {"role": "model", "parts": [{"text": said.text}]}
        return {"candidates": [{"content": content, "finishReason": "STOP"}], **usage}
    assert path == "/api/chat"
    usage = {"prompt_eval_count": said.tokens, "eval_count": 1} if counted else {}
    return {"message": {"role": "assistant", "content": said.text}, "done": True, "done_reason": "stop", **usage}


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.seen.append((self.path, self.headers, body))
        texts = [m["content"] for m in body.get("messages", [])] + [
            c["parts"][0]["text"] for c in body.get("contents", [])
        ]
        answer = self.server.model(texts)
        answer = answer if isinstance(answer, Raw) else Raw(200, _reply(self.path, answer))
        data = answer.body if isinstance(answer.body, bytes) else json.dumps(answer.body).encode()
        with suppress(ConnectionError):
            self.send_response(answer.status)
            for header in {"Content-Length": len(data), **answer.headers}.items():
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(data)

    def log_message(self, *_):
        pass


@contextmanager
def serving(model=lambda texts: Said(texts[-1].upper()), api="openai", **more):
    """`model` gets the messages' texts. The server has `endpoint`, and `seen`: each path, headers and body."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.model, server.seen = model, []
        url = f"http://127.0.0.1:{server.server_port}" + "/v1" * (api == "openai")
        server.endpoint = Endpoint(url, "m", api=api, **more)
        thread = threading.Thread(target=server.serve_forever, args=(0.01,))
        thread.start()
        try:
            yield server
        finally:
            server.shutdown()
            thread.join()
