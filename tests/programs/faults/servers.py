"""The scripted model and the shop's services, on loopback. An entry of a script may also act on the program."""

import json
import os
import resource
import signal
import socket
import ssl
import subprocess
import threading
import uuid
from contextlib import ExitStack, contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import urlsplit

from scenario import refusal


class World:
    def __init__(self, scenario, folder):
        self.scenario, self.folder, self.over = scenario, folder, threading.Event()
        self.asked, self.last_request, self.signalled = {}, {}, None

    def next_of(self, name, script):
        self.asked[name] = self.asked.get(name, 0) + 1
        return script[min(self.asked[name], len(script)) - 1]

    def pid(self):
        return int((self.folder / "pid").read_text())

    def send_signal(self, name, after=0):
        if not self.over.wait(after):
            self.signalled = name
            os.kill(self.pid(), getattr(signal, name))

    def act(self, entry):
        if "signal" in entry:
            self.send_signal(entry["signal"])
        if "stop_after" in entry:
            threading.Thread(target=self.send_signal, args=("SIGTERM", entry["stop_after"])).start()
        if entry.get("limit") == "memory":
            used = int(Path(f"/proc/{self.pid()}/statm").read_text().split()[0]) * resource.getpagesize()
            resource.prlimit(self.pid(), resource.RLIMIT_AS, (used + (400 << 20),) * 2)
        if entry.get("limit") == "files":
            resource.prlimit(self.pid(), resource.RLIMIT_NOFILE, (3, 3))
        self.over.wait(entry.get("wait", 0))


def objection(messages, rules):
    """What a strict provider refuses."""
    tokens, window = len(json.dumps(messages, ensure_ascii=False).encode()) // 4, rules.get("window", 10**9)
    if tokens > window:
        words = f"This model's maximum context length is {window} tokens. However, your messages resulted in {tokens} tokens."
        return refusal(400, words, "context_length_exceeded")
    waiting = set()
    for index, message in enumerate(messages):
        if message["role"] == "tool":
            if message["tool_call_id"] not in waiting:
                return refusal(400, "Messages with role 'tool' must be a response to a preceding message with 'tool_calls'")  # fmt: skip
            waiting.remove(message["tool_call_id"])
            continue
        if waiting:
            return refusal(400, "An assistant message with 'tool_calls' must be followed by tool messages responding to each 'tool_call_id'.")  # fmt: skip
        waiting = {call["id"] for call in message.get("tool_calls") or []}
        if waiting and rules.get("wants_reasoning") and not message.get("reasoning_content"):
            return refusal(400, f"Missing `reasoning_content` field in the assistant message at message index {index}.")
    return None


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *args):
        pass

    def handle(self):
        with suppress(OSError):  # the program may be dead
            super().handle()

    def send(self, status, text, kind="application/json", *, whole=True):
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.send_header("Transfer-Encoding", "chunked")
        if status >= 429 and self.command == "POST":
            self.send_header("retry-after-ms", "20")
        self.end_headers()
        data = text.encode()
        self.wfile.write(b"%x\r\n%s\r\n%s" % (len(data), data, b"0\r\n\r\n" * whole))
        self.close_connection |= not whole

    def send_events(self, events, *, whole=True):
        lines = [event if event == "[DONE]" else json.dumps(event, ensure_ascii=False) for event in events]
        self.send(200, "".join(f"data: {line}\n\n" for line in lines), "text/event-stream", whole=whole)

    def send_entry(self, entry):
        if "drop" in entry:
            self.close_connection = True
        elif isinstance(entry["body"], str):
            self.send(entry["status"], entry["body"], "text/html")
        else:
            self.send(entry["status"], json.dumps(entry["body"], ensure_ascii=False))

    def do_GET(self):
        world, name = self.server.world, urlsplit(self.path).path[1:]
        entry = world.next_of(name, world.scenario.services[name])
        world.act(entry)
        self.send_entry(entry)

    def do_POST(self):
        world = self.server.world
        world.last_request = request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        entry = world.next_of("model", world.scenario.steps)
        world.act(entry)
        if "tool" in entry or "text" in entry:
            entry = objection(request["messages"], world.scenario.model_rules) or entry
        if "tool" in entry or "text" in entry:
            self.complete(request, entry)
        elif entry.get("status") == 200 and request.get("stream"):
            self.send_events([entry["body"]])
        else:
            self.send_entry(entry)

    def complete(self, request, entry):
        message, finish = {"role": "assistant", "content": entry.get("text")}, entry.get("finish", "stop")
        if "reasoning" in entry:
            message["reasoning_content"] = entry["reasoning"]
        if "tool" in entry:
            function = {"name": entry["tool"], "arguments": json.dumps(entry["args"], ensure_ascii=False)}
            asked = {"index": 0, "id": f"call_{uuid.uuid4().hex[:16]}", "type": "function", "function": function}
            message["tool_calls"], finish = [asked], "tool_calls"
        read, written = (len(json.dumps(part, ensure_ascii=False).encode()) // 3 for part in (request, message))
        usage = {"prompt_tokens": read, "completion_tokens": written, "total_tokens": read + written}
        head = {"id": f"chatcmpl-{uuid.uuid4().hex}", "created": 1780000000, "model": request["model"]}
        if not request.get("stream"):
            choices = [{"index": 0, "message": message, "finish_reason": finish}]
            body = head | {"object": "chat.completion", "choices": choices, "usage": usage}
            return self.send_entry({"status": 200, "body": body})

        def chunk(delta, reason=None):
            choices = [{"index": 0, "delta": delta, "finish_reason": reason}]
            return head | {"object": "chat.completion.chunk", "choices": choices}

        text = message.pop("content") or ""
        events = [chunk(message)] + [chunk({"content": text[i : i + 6]}) for i in range(0, len(text), 6)]
        if "cut" in entry:
            return self.send_events(events[: len(events) // 2 + 1], whole=entry["cut"] == "cleanly")
        return self.send_events([*events, chunk({}, finish) | {"usage": usage}, "[DONE]"])


def self_signed(folder):
    key, certificate = folder / "server.key", folder / "server.crt"
    command = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=127.0.0.1 -days 2".split()
    subprocess.run([*command, "-keyout", key, "-out", certificate], check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    key.unlink()
    return context


@contextmanager
def serving(world):
    """Yields the addresses, as the program's settings name them."""
    with ExitStack() as stack:

        def start(tls=None):
            server = stack.enter_context(ThreadingHTTPServer(("127.0.0.1", 0), Handler))
            server.world = world
            if tls:
                server.socket = tls.wrap_socket(server.socket, server_side=True)
            threading.Thread(target=server.serve_forever, args=(0.1,)).start()
            stack.callback(server.shutdown)
            return f"{'https' if tls else 'http'}://127.0.0.1:{server.server_port}"

        closed = stack.enter_context(socket.socket())  # bound, so that it stays ours, but not listening
        closed.bind(("127.0.0.1", 0))
        hosts = {
            name: start(self_signed(world.folder)) if kind == "tls" else f"http://127.0.0.1:{closed.getsockname()[1]}"
            for name, kind in world.scenario.settings["hosts"].items()
        }
        addresses = {"model_url": start() + "/v1", "api": start(), "hosts": hosts}
        stack.callback(world.over.set)
        yield addresses
