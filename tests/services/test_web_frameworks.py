import os
import socket
import subprocess
import time
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import quote

import pytest
from frameworks import PROGRAMS, QUIET, frameworks_python
from probing import Probed, listening, probed

import unsilent
from unsilent.recorder.environment import with_probe

pytestmark = pytest.mark.services

TRACE = "4bf92f3577b34da6a3ce929d0e0e4736"
HEADERS = {"X-User-Id": "张三".encode(), "x-request-id": "r1", "traceparent": f"00-{TRACE}-00f067aa0ba902b7-01"}
UVICORN = ["-m", "uvicorn", "--fd", "{fd}", "--lifespan", "off", "--timeout-keep-alive", "600"]
GUNICORN = ["-m", "gunicorn", "--bind", "fd://{fd}", "--keep-alive", "600", "--timeout", "600"]
WERKZEUG = (
    "import apps, werkzeug.serving as s; s.make_server('127.0.0.1', 0, apps.flask(), True, fd={fd}).serve_forever()"
)
AIOHTTP = "import apps, socket, aiohttp.web as w; w.run_app(apps.aiohttp(), sock=socket.socket(fileno={fd}))"
SERVERS = {
    "fastapi": [*UVICORN, "--factory", "apps:fastapi"],
    "django asgi": [*UVICORN, "--factory", "apps:django_asgi"],
    "late asgi": [*UVICORN, "late:asgi"],
    "flask": [*GUNICORN, "--threads", "2", "apps:flask()"],
    "flask alone": ["-c", WERKZEUG],
    "django wsgi": [*GUNICORN, "apps:django('wsgi')"],
    "late wsgi": [*GUNICORN, "late:wsgi"],
    "aiohttp": ["-c", AIOHTTP],
}


@contextmanager
def serving(name, folder):
    """Yields the port, and a function that waits for a number of runs to end."""
    with listening() as (address, events), socket.create_server(("127.0.0.1", 0)) as listener:
        environment = {**os.environ, **QUIET, "UNSILENT_DEBUG": "1", "PYTHONPATH": str(PROGRAMS / "web")}
        environment |= {"HOME": str(folder), "XDG_RUNTIME_DIR": str(folder)}  # for gunicorn's control socket
        if name.startswith("late"):
            environment["PYTHONPATH"] += os.pathsep + str(Path(unsilent.__file__).parents[1])
            environment |= {"UNSILENT_COLLECTOR": address, "PROBE": "unsilent.recorder.probe"}
        else:
            environment = with_probe(environment, address, {})
        command = [frameworks_python(), *(part.format(fd=listener.fileno()) for part in SERVERS[name])]
        result = Probed(0, "", "", events)

        def wait_for(count):
            deadline = time.monotonic() + 60
            while sum("ended" in run for run in result.steps("run")) < count:
                assert time.monotonic() < deadline, result.steps()
                time.sleep(0.01)
            return result

        with subprocess.Popen(command, cwd=folder, env=environment, pass_fds=[listener.fileno()]) as server:
            try:
                yield listener.getsockname()[1], wait_for
            finally:
                server.terminate()
                try:
                    server.wait(60)
                finally:
                    server.kill()


def fetch(connection, method, path, **options):
    connection.request(method, path, **options)
    response = connection.getresponse()
    return response.status, response.read()


def contents(result, run):
    return [step["name"] for step in result.steps("step", "log") if step.get("run") == run["id"]]


@pytest.mark.parametrize("name", SERVERS)
def test_each_request_with_a_step_is_one_run(name, tmp_path):
    with serving(name, tmp_path) as (port, wait_for), closing(HTTPConnection("127.0.0.1", port, timeout=60)) as client:
        assert fetch(client, "GET", "/health")[0] == 200
        # A large body makes the event loop pause and resume reading, within the request's context.
        large = b"x" * 300_000 if name == "late asgi" else b""
        assert fetch(client, "POST", quote("/v1/聊天") + "?key=1", body=large, headers=HEADERS) == (200, b"ab")
        assert fetch(client, "POST", quote("/v1/聊天")) == (200, b"ab")
        assert fetch(client, "GET", "/fail")[0] == 500
        client.close()
        client.request("GET", "/endless")
        with client.getresponse() as response:
            assert response.read(1) == b"x"
        client.close()
        result = wait_for(4)
    first, second, failed, left = result.steps("run")
    assert (first["name"], first["status"], first["trace"]) == ("POST /v1/聊天", 200, TRACE)
    assert (first["tags"], second["tags"]) == ({"user": "张三", "request_id": "r1"}, {})
    assert contents(result, first) == contents(result, second) == ["streaming", "shop"]
    assert not {"error", "outcome"} & {*first, *second}
    assert (failed["status"], failed["error"]["type"]) == (500, "KeyError")
    assert (left.get("outcome"), left.get("error")) == ("disconnected", None)
    assert "no model here" not in [log["output"] for log in result.steps("log")]
    assert result.steps("lost") == []


def test_background_tasks_and_websockets(tmp_path):
    talk = """
import sys
from websockets.sync.client import connect
with connect(f"ws://127.0.0.1:{sys.argv[1]}/socket", additional_headers={"x-session-id": "s"}, proxy=None) as socket:
    socket.send("said")
    list(socket)
"""
    with serving("fastapi", tmp_path) as (port, wait_for), closing(HTTPConnection("127.0.0.1", port)) as client:
        subprocess.run([frameworks_python(), "-c", talk, str(port)], check=True, timeout=60)
        fetch(client, "GET", "/later", headers={"x-user-id": "u"})
        result = wait_for(2)
    assert [(run["name"], run["tags"], contents(result, run)) for run in result.steps("run")] == [
        ("GET /later", {"user": "u"}, ["now"]),
        ("GET /later (background)", {"user": "u"}, ["later"]),
    ]
    said = result.steps("step")[0]
    assert (said["name"], said.get("run"), said["tags"]) == ("said", None, {"session": "s"})


def test_test_clients_and_loguru(tmp_path):
    source = """
        import logging, sys
        import apps
        from loguru import logger
        from _unsilent_recorder import scope

        client = apps.flask().test_client()
        client.post("/v1/聊天").get_data()
        with scope.within(scope.Scope(scope.Run("a test"))):
            client.post("/v1/聊天").get_data()

        class Intercept(logging.Handler):
            def emit(self, record):
                logger.log(record.levelname, record.getMessage())

        logger.add(sys.stdout, format="{file}:{line} {message}")
        logger.info("fine")
        logger.warning("只有 {} 条", 20)
        logging.getLogger("piped").addHandler(Intercept())
        logging.getLogger("piped").error("once")
        """
    result = probed(tmp_path, source, python=frameworks_python(), env={"PYTHONPATH": str(PROGRAMS / "web")})
    assert [run["name"] for run in result.steps("run")] == ["POST /v1/聊天", "a test"]
    assert result.stdout == "app.py:16 fine\napp.py:17 只有 20 条\napp.py:13 once\n"
    assert [(log["name"], log["site"], log["output"]) for log in result.steps("log") if "run" not in log] == [
        ("__main__", "app.py:17", "只有 20 条"),
        ("piped", "app.py:19", "once"),
    ]
