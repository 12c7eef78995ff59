"""A scripted OpenAI-compatible server on loopback. It logs every exchange.

    python scripted_server.py CASE/script.json OUT_DIR [PORT]

script.json:
  steps           replies in order: {"tool": name, "args": {...}} or {"text": "..."}; the last one repeats
  no_tools_reply  optional reply for requests that offer no tools (summary calls); uses up no step
  count           strings; "{seen}" in a text becomes how many of them the model was given
  context_window  optional; SIMULATES a server that keeps only the last N prompt tokens and reports N in usage

Tokens are counted with tiktoken (o200k_base) when it loads, else as 4 characters each.
"""

import base64
import hashlib
import json
import math
import os
import re
import struct
import sys
import time
from datetime import datetime, timezone
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

try:
    os.environ["TIKTOKEN_CACHE_DIR"]  # without it, tiktoken would download its table
    import tiktoken

    _enc = tiktoken.get_encoding("o200k_base")
    encode, decode = _enc.encode_ordinary, _enc.decode
except Exception:
    encode, decode = (lambda s: [s[i : i + 4] for i in range(0, len(s), 4)]), "".join


def now():
    return datetime.now(timezone.utc).isoformat().replace("+00:00", "Z")


def prompt_text(body):
    out = [json.dumps(body["tools"], ensure_ascii=False)] if body.get("tools") else []
    for m in body["messages"]:
        c = m.get("content") or ""
        out.append(m["role"] + "\n" + (c if isinstance(c, str) else "\n".join(p.get("text", "") for p in c)))
        out += [t["function"]["name"] + t["function"]["arguments"] for t in m.get("tool_calls") or []]
    return "\n".join(out)


def unescape(text):
    return re.sub(r"\\+u([0-9a-fA-F]{4})", lambda m: chr(int(m[1], 16)), text)


def embed(text, size=16):
    v = [0.01] * size
    for word in re.findall(r"\w+", str(text).lower()):
        v[hashlib.sha256(word.encode()).digest()[0] % size] += 1
    norm = math.sqrt(sum(x * x for x in v))
    return [round(x / norm, 4) for x in v]


class Server(HTTPServer):
    def __init__(self, script, out, port=8000):
        super().__init__(("127.0.0.1", port), Handler)
        self.script, self.out, self.step, self.calls = script, Path(out), 0, 0
        self.out.mkdir(parents=True, exist_ok=True)

    def chat(self, body):
        s = self.script
        self.calls += 1
        if "no_tools_reply" in s and not body.get("tools"):
            step = {"text": s["no_tools_reply"]}
        else:
            step = s["steps"][min(self.step, len(s["steps"]) - 1)]
            self.step += 1
        prompt = encode(prompt_text(body))[-s.get("context_window", 10**9) :]
        tag = hashlib.sha256(f"{self.calls}{prompt}".encode()).hexdigest()
        if "tool" in step:
            fn = {"name": step["tool"], "arguments": json.dumps(step.get("args", {}), ensure_ascii=False)}
            msg = {
                "role": "assistant",
                "content": None,
                "tool_calls": [{"id": "call_" + tag[:16], "type": "function", "function": fn}],
            }
            finish, used = "tool_calls", len(encode(fn["name"] + fn["arguments"]))
        else:
            given = unescape(decode(prompt))
            tokens = encode(step["text"].replace("{seen}", str(sum(k in given for k in s.get("count", [])))))
            cap = body.get("max_completion_tokens") or body.get("max_tokens") or len(tokens)
            msg = {"role": "assistant", "content": decode(tokens[:cap])}
            finish, used = ("length" if len(tokens) > cap else "stop"), min(cap, len(tokens))
        return {
            "id": "chatcmpl-" + tag[16:40],
            "object": "chat.completion",
            "created": int(time.time()),
            "model": body["model"],
            "choices": [{"index": 0, "message": msg, "finish_reason": finish}],
            "usage": {"prompt_tokens": len(prompt), "completion_tokens": used, "total_tokens": len(prompt) + used},
        }

    def embeddings(self, body):
        texts = body["input"] if isinstance(body["input"], list) else [body["input"]]
        vectors = [embed(t) for t in texts]
        if body.get("encoding_format") == "base64":
            vectors = [base64.b64encode(struct.pack(f"<{len(v)}f", *v)).decode() for v in vectors]
        used = sum(len(encode(str(t))) for t in texts)
        return {
            "object": "list",
            "model": body["model"],
            "usage": {"prompt_tokens": used, "total_tokens": used},
            "data": [{"object": "embedding", "index": i, "embedding": v} for i, v in enumerate(vectors)],
        }


def as_sse(reply):
    head = {k: reply[k] for k in ("id", "created", "model")} | {"object": "chat.completion.chunk"}
    choice = reply["choices"][0]
    text = choice["message"]["content"] or ""
    deltas = [{"role": "assistant"}] + [{"content": text[i : i + 200]} for i in range(0, len(text), 200)]
    deltas += [{"tool_calls": [{"index": i, **t}]} for i, t in enumerate(choice["message"].get("tool_calls", []))]
    chunks = [head | {"choices": [{"index": 0, "delta": d, "finish_reason": None}]} for d in deltas]
    chunks.append(head | {"choices": [{"index": 0, "delta": {}, "finish_reason": choice["finish_reason"]}]})
    chunks.append(head | {"choices": [], "usage": reply["usage"]})
    return "".join(f"data: {json.dumps(c, ensure_ascii=False)}\n\n" for c in chunks) + "data: [DONE]\n\n"


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *args):
        pass

    def send(self, status, text, kind="application/json"):
        data = text.encode()
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    def do_POST(self):
        started, srv = now(), self.server
        raw = self.rfile.read(int(self.headers["Content-Length"]))
        body = json.loads(raw)
        route = {"/v1/chat/completions": srv.chat, "/v1/embeddings": srv.embeddings}.get(self.path)
        status, reply = (200, route(body)) if route else (404, {"error": {"message": "no such route"}})
        line = {
            "started": started,
            "ended": now(),
            "method": "POST",
            "url": f"http://{self.headers['Host']}{self.path}",
            "request": body,
            "status": status,
            "response": reply,
        }
        if route and body.get("stream"):
            line["response_sse"] = as_sse(reply)
        with open(srv.out / "wire.jsonl", "a", encoding="utf-8") as f:
            f.write(json.dumps(line, ensure_ascii=False) + "\n")
        if "response_sse" in line:
            return self.send(200, line["response_sse"], "text/event-stream")
        return self.send(status, json.dumps(reply, ensure_ascii=False))


if __name__ == "__main__":
    server = Server(json.loads(Path(sys.argv[1]).read_text("utf-8")), sys.argv[2], *map(int, sys.argv[3:4]))
    print(server.server_port, flush=True)
    server.serve_forever()
