"""A user's tests of web apps. Each loses records, and all but one ask to be recorded."""

import socket
import threading

import flask
import httpx
import pytest
import uvicorn
from recorded_tests import lose
from starlette.applications import Starlette
from starlette.responses import PlainTextResponse
from starlette.routing import Route
from starlette.testclient import TestClient

app = Starlette(routes=[Route("/", lambda request: PlainTextResponse(lose() or "done"))])


@pytest.fixture(scope="session")
def client():
    with TestClient(app) as opened:
        yield opened


@pytest.fixture(scope="session")
def live_url():
    listening = socket.create_server(("127.0.0.1", 0))
    server = uvicorn.Server(uvicorn.Config(app, log_level="error", ws="none"))
    (thread := threading.Thread(target=server.run, args=([listening],))).start()
    yield f"http://127.0.0.1:{listening.getsockname()[1]}/"
    server.should_exit = True
    thread.join()


@pytest.mark.unsilent
def test_starlette(client):
    client.get("/")


def test_not_asking(client, live_url):
    client.get("/")
    httpx.get(live_url, trust_env=False, timeout=120)


@pytest.mark.unsilent
def test_live_server(live_url):
    httpx.get(live_url, trust_env=False, timeout=120)


@pytest.mark.unsilent
def test_flask():
    application = flask.Flask("reports")
    application.get("/")(lambda: lose() or "done")
    application.test_client().get("/")
