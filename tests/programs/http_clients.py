"""Makes the same calls through one HTTP client, and prints what it got: python http_clients.py CLIENT BASE_URL"""

import asyncio
import atexit
import gc
import importlib
import json
import os
import socket
import sys
import urllib.request
from contextlib import asynccontextmanager, nullcontext

import backports.zstd  # noqa: F401 - not every client imports it
import brotli  # noqa: F401

CLIENT, BASE = sys.argv[1:]
library = importlib.import_module(CLIENT.partition("-")[0])
ASK = {"model": "m", "messages": [{"role": "user", "content": "多少订单"}]}
BODY, STREAMED = (json.dumps(body, ensure_ascii=False).encode() for body in (ASK, {**ASK, "stream": True}))
HEADERS = {"content-type": "application/json", "authorization": "Bearer hush"}
IS_ASYNC = CLIENT.endswith("async")
kept, heard, results = [], [], {}


class Refused(Exception):
    pass


if RECORDED := "_unsilent_recorder" in sys.modules:
    calls, scope, steps = (
        importlib.import_module(f"_unsilent_recorder.{name}") for name in ("calls", "scope", "steps")
    )
    REFUSAL = Refused("records are missing")

    def before(call):
        if "/refused/" in call.url:
            raise calls.Refusal(REFUSAL)

    calls.before_request.append(before)
    calls.while_streaming.append(lambda call, data: b'"tool_calls"' in data and heard.append("streaming tool_calls"))
    calls.after_response.append(
        lambda call: heard.append(
            [call.url.split("/")[3], call.status, call.streamed, call.response.decode(errors="replace")]
        )
    )


async def asynchronous(pieces):
    for piece in pieces:
        yield piece


class Reply:
    def __init__(self, response):
        self.response = response

    async def chunks(self):
        response = self.response
        if CLIENT == "aiohttp-async":
            async for chunk in response.content.iter_any():
                yield chunk
        elif IS_ASYNC:
            async for chunk in response.aiter_bytes():
                yield chunk
        else:
            for chunk in response.iter_content(None) if CLIENT == "requests" else response.iter_bytes():
                yield chunk

    async def read(self):
        return b"".join([chunk async for chunk in self.chunks()]).decode(errors="replace")

    async def close(self):
        if hasattr(self.response, "aclose") and IS_ASYNC:
            await self.response.aclose()
        else:
            self.response.close()


async def send(name, body=BODY, path="/v1/chat/completions", method="POST", timeout=60, base=BASE, **more):
    url, headers = f"{base}/{name}{path}", {**HEADERS, **more}
    if isinstance(body, list):
        body = asynchronous(body) if IS_ASYNC else iter(body)
    if CLIENT == "aiohttp-async":
        limit = library.ClientTimeout(sock_read=timeout)
        return Reply(await session.request(method, url, data=body, headers=headers, timeout=limit))
    if CLIENT == "requests":
        return Reply(session.request(method, url, data=body, headers=headers, timeout=(60, timeout), stream=True))
    limit = library.Timeout(60, read=timeout)
    request = session.build_request(method, url, content=body, headers=headers, timeout=limit)
    response = session.send(request, stream=True, follow_redirects=True)
    return Reply(await response if IS_ASYNC else response)


@asynccontextmanager
async def opened(*args, **kwargs):
    reply = await send(*args, **kwargs)
    try:
        yield reply
    finally:
        await reply.close()


async def fetch(name, *args, **kwargs):
    try:
        async with opened(name, *args, **kwargs) as reply:
            results[name] = await reply.read()
    except Exception as error:
        results[name] = type(error).__name__


async def read_until(chunks, text):
    got = b""
    while text not in got:
        got += await anext(chunks)
    return got.decode()


def go(name):
    urllib.request.urlopen(f"{BASE}/go/{name}").close()


async def whole_bodies():
    for name in ("plain", "gzip", "deflate", "bare-deflate", "br", "zstd", "limited", "moved", "hung-up"):
        await fetch(name)
    await fetch("traced", traceparent=f"00-{'ab' * 16}-{'1' * 16}-01")
    await fetch("custom", path="/llm/infer")
    await fetch("uploaded", [BODY[:9], BODY[9:]])
    await fetch("vectors", b'{"model": "e", "input": ["a"]}', "/v1/embeddings")
    await fetch("silent", timeout=0.1)
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        await fetch("nobody", base=f"http://127.0.0.1:{unused.getsockname()[1]}")


async def streams():
    for name in ("sse", "sse-gzip", "usage", "usage-gzip", "usage-moved", "short"):
        await fetch(name, STREAMED)
    await fetch("ndjson", STREAMED, "/api/chat")
    await fetch("array", b'{"contents": []}', "/v1beta/models/g:streamGenerateContent")
    for name in ("stepwise", "usage-stepwise", "cut"):
        async with opened(name, STREAMED) as reply:
            chunks = reply.chunks()
            results[name] = await read_until(chunks, b"\n\n")
            go(name)
            try:
                async for chunk in chunks:
                    results[name] += chunk.decode()
            except Exception as error:
                results[name] += type(error).__name__
    for name, text in (("break", b"\n\n"), ("break-at-reason", b'"stop"')):
        async with opened(name, STREAMED) as reply:
            results[name] = await read_until(reply.chunks(), text)
    for name, text in (("never-closed", b"[DONE]"), ("tool-call", b'"tool_calls"'), ("at-exit", b"\n\n")):
        reply = await send(name, STREAMED)
        kept.extend([reply, chunks := reply.chunks()])
        results[name] = await read_until(chunks, text)
        heard.append(f"read {name}")
    await fetch("stalled", STREAMED, timeout=2)
    if CLIENT != "aiohttp-async":  # its connection keeps the response alive
        await send("forgotten", STREAMED)
        gc.collect()
        heard.append("collected")


async def cancellations():
    async def reading(name, has_begun):
        async with opened(name, STREAMED) as reply:
            async for _ in reply.chunks():
                has_begun.set()
                if name == "cancelled-elsewhere":
                    await asyncio.Event().wait()

    for name in ("cancelled", "cancelled-elsewhere"):
        task = asyncio.create_task(reading(name, has_begun := asyncio.Event()))
        await has_begun.wait()
        task.cancel()
        results[name] = type((await asyncio.gather(task, return_exceptions=True))[0]).__name__


async def other_calls():
    await fetch("outside", None, "/orders", "GET")
    await fetch("mcp-call", b'{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "t"}}', "/mcp")
    tool = steps.begin("tool", "lookup") if RECORDED else None
    with scope.within(tool.inside) if tool else nullcontext():
        await fetch("inside", b'{"order": 7}', "/orders")
        await fetch("mcp-ping", b'{"jsonrpc": "2.0", "id": 2, "method": "ping"}', "/mcp")
        await fetch("exporter", json.dumps({"post": [{"inputs": ASK}]}).encode(), "/runs/batch")
    if tool:
        tool.end()
        try:
            await send("refused")
        except Refused as error:
            heard.append(f"refused with the same error: {error is REFUSAL}")


async def main():
    global session
    names = {"aiohttp-async": "ClientSession", "requests": "Session"}
    session = getattr(library, names.get(CLIENT, "AsyncClient" if IS_ASYNC else "Client"))()
    await whole_bodies()
    await streams()
    if IS_ASYNC:
        await cancellations()
    await other_calls()
    if not (child := os.fork()):  # it must not end its parent's open calls
        atexit._run_exitfuncs()
        os._exit(0)
    os.waitpid(child, 0)
    if CLIENT == "aiohttp-async":
        await session.close()
    print(json.dumps({"results": results, "heard": heard}))


asyncio.run(main())
