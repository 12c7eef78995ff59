"""A scripted OpenAI-style server that answers at once. A stream is 50 chunks. Usage: scripted_upstream.py PORT"""

import json
import os
import sys

from aiohttp import web

WORDS = 50
USAGE = {"prompt_tokens": 2500, "completion_tokens": WORDS, "total_tokens": 2500 + WORDS}


async def chat(request):
    body = await request.read()
    reply = {"id": f"chatcmpl-{os.urandom(12).hex()}", "created": 1, "model": "gpt-4o-mini"}
    words = [f"{os.urandom(3).hex()} " for _ in range(WORDS)]
    if not json.loads(body).get("stream"):
        choice = {"index": 0, "message": {"role": "assistant", "content": "".join(words)}, "finish_reason": "stop"}
        return web.json_response({**reply, "object": "chat.completion", "choices": [choice], "usage": USAGE})
    response = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
    await response.prepare(request)
    for word in [*words, None]:
        choice = {"index": 0, "delta": {"content": word} if word else {}, "finish_reason": None if word else "stop"}
        chunk = json.dumps({**reply, "object": "chat.completion.chunk", "choices": [choice]})
        await response.write(f"data: {chunk}\n\n".encode())
    await response.write_eof(b"data: [DONE]\n\n")
    return response


app = web.Application(client_max_size=2**24)
app.router.add_post("/v1/chat/completions", chat)
web.run_app(app, host="127.0.0.1", port=int(sys.argv[1]), access_log=None)
