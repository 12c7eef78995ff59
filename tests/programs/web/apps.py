"""The same small service in each framework. `mark` stands for a model call."""

import asyncio
import logging
import os
import time

log = logging.getLogger("shop")
log.addHandler(logging.NullHandler())


def mark(name):
    import importlib

    importlib.import_module(f"{os.environ.get('PROBE', '_unsilent_recorder')}.steps").emit("step", name)


def health():
    log.warning("no model here")
    return "ok"


def pieces():
    log.warning("before the first step")
    yield b"a"
    mark("streaming")
    yield b"b"


def endless():
    mark("endless")
    while True:
        yield b"x" * 1000
        time.sleep(0.005)


async def one_by_one(generator):
    for piece in generator:
        yield piece
        await asyncio.sleep(0)


def fail():
    mark("failing")
    raise KeyError("boom")


def fastapi():
    from fastapi import BackgroundTasks, FastAPI, WebSocket
    from fastapi.responses import StreamingResponse

    app, inner = FastAPI(), FastAPI()
    app.get("/health")(health)
    app.get("/fail")(fail)
    inner.post("/聊天")(lambda: StreamingResponse(pieces()))
    app.get("/endless")(lambda: StreamingResponse(endless()))
    app.mount("/v1", inner)

    @app.middleware("http")
    async def passing(request, call_next):
        return await call_next(request)

    @app.get("/later")
    def later(tasks: BackgroundTasks):
        mark("now")
        tasks.add_task(mark, "later")

    @app.websocket("/socket")
    async def socket(connection: WebSocket):
        await connection.accept()
        mark(await connection.receive_text())
        await connection.close()

    return app


def flask():
    from flask import Flask

    app = Flask(__name__)
    app.get("/health")(health)
    app.get("/fail")(fail)
    app.post("/v1/聊天", endpoint="chat")(lambda: pieces())
    app.get("/endless", endpoint="endless")(lambda: endless())
    return app


def django(kind):
    import importlib

    from django.conf import settings
    from django.http import HttpResponse, StreamingHttpResponse
    from django.urls import path

    stream = one_by_one if kind == "asgi" else iter
    globals()["urlpatterns"] = [
        path("health", lambda request: HttpResponse(health())),
        path("fail", lambda request: fail()),
        path("v1/聊天", lambda request: StreamingHttpResponse(stream(pieces()))),
        path("endless", lambda request: StreamingHttpResponse(stream(endless()))),
    ]
    settings.configure(ROOT_URLCONF=__name__, ALLOWED_HOSTS=["127.0.0.1"])
    return getattr(importlib.import_module(f"django.core.{kind}"), f"get_{kind}_application")()


def django_asgi():
    return django("asgi")


def bare_wsgi(environ, start_response):
    route = environ["PATH_INFO"]
    body = [health().encode()] if route == "/health" else fail() if route == "/fail" else None
    start_response("200 OK", [])
    return body or (endless() if route == "/endless" else pieces())


async def bare_asgi(scope, receive, send):
    route = scope["path"]
    body = [health().encode()] if route == "/health" else fail() if route == "/fail" else None
    await send({"type": "http.response.start", "status": 200})
    while (await receive()).get("more_body"):
        pass
    gone = asyncio.ensure_future(receive())
    async for piece in one_by_one(body or (endless() if route == "/endless" else pieces())):
        if gone.done():
            return
        await send({"type": "http.response.body", "body": piece, "more_body": True})
    await send({"type": "http.response.body"})


def aiohttp():
    from aiohttp import web

    async def handle(request):
        if request.path in ("/health", "/fail"):
            return web.Response(text=health() if request.path == "/health" else fail())
        response = web.StreamResponse()
        await response.prepare(request)
        async for piece in one_by_one(endless() if request.path == "/endless" else pieces()):
            await response.write(piece)
        return response

    app = web.Application()
    app.router.add_route("*", "/{path:.*}", handle)
    return app
