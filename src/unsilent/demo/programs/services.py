"""The other end: a scripted model, a search service and an order service, over real HTTP on loopback."""

import json
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any
from urllib.parse import unquote

from unsilent.text.tokens import estimate_tokens

HANG_SECONDS = 1.5
NOTES = 'Li said "ship on Friday"\nand Chen agreed.'


def _reply(messages: list[dict[str, Any]], tools: list[dict[str, Any]]) -> dict[str, Any]:
    """Calls each tool in turn. Like a real model, it copies an id from the question as it stands."""
    results = [message["content"] for message in messages if message["role"] == "tool"]
    if not tools:
        return {"content": "The team will ship on Friday."}
    if len(results) == len(tools):
        is_cached = '"fallback": true' in results[-1]
        gold = "The search failed, so this is a cached price: gold was 2,410 dollars yesterday."
        return {"content": gold if is_cached else "The order is on its way."}
    name = tools[len(results)]["function"]["name"]
    arguments = {"search_api": {"query": "gold price"}, "get_order": {"order_id": messages[0]["content"][15:-1]}}
    function = {"name": name, "arguments": json.dumps(arguments.get(name, {}), ensure_ascii=False)}
    return {"content": None, "tool_calls": [{"id": f"call_{len(results)}", "type": "function", "function": function}]}


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        try:
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        except json.JSONDecodeError as error:
            self._send(
                422, {"detail": [{"type": "json_invalid", "loc": ["body", error.pos], "msg": "JSON decode error"}]}
            )
            return
        message = {"role": "assistant", **_reply(request["messages"], request.get("tools", []))}
        choice = {"message": message, "finish_reason": "tool_calls" if "tool_calls" in message else "stop"}
        usage = {"prompt_tokens": estimate_tokens(json.dumps(request)), "completion_tokens": 20}
        self._send(200, {"object": "chat.completion", "model": "scripted", "choices": [choice], "usage": usage})

    def do_GET(self) -> None:
        path = unquote(self.path)
        if path.startswith("/search"):
            threading.Event().wait(HANG_SECONDS)
            self._send(504, {"error": "the upstream index timed out"})
        elif path == "/notes":
            self._send(200, {"text": NOTES})
        elif path == "/orders/A-1042":
            self._send(200, {"id": "A-1042", "status": "on its way"})
        else:
            self._send(404, {"error": "no such order"})

    def _send(self, status: int, body: object) -> None:
        data = json.dumps(body).encode()
        with suppress(ConnectionError):  # a guarded client has given up by now
            self.send_response(status)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(data)))
            self.end_headers()
            self.wfile.write(data)

    def log_message(self, format: str, *args: Any) -> None:
        pass


@contextmanager
def serving() -> Iterator[str]:
    """Gives the base URL."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
