"""Many users of one service at once, under `unsilent run`."""

import json
import os
import runpy
import shutil
import subprocess
import sys
import threading
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from frameworks import PROGRAMS, frameworks_environment, frameworks_python
from running import held_port

from unsilent.model import Settings
from unsilent.store import Selection, open_store

pytestmark = pytest.mark.services

USERS = [f"customer-{number:03}" for number in range(200)]
IN_THREADS, LOSSY = USERS[::5], USERS[137]
PATIENCE = 180
as_sse = runpy.run_path(str(PROGRAMS / "scripted_server.py"))["as_sse"]


class Scripted(BaseHTTPRequestHandler):
    """The model and the shop. Nobody gets a reply until everybody is waiting for one."""

    def log_message(self, *args):
        pass

    def send(self, kind, text):
        self.send_response(200)
        self.send_header("Content-Type", kind)
        self.end_headers()
        self.wfile.write(text.encode())

    def do_GET(self):
        user = self.path.rpartition("/")[2]
        orders = [{"id": f"{user}-order-{n:02}", "total": 1000 + 37 * n} for n in range(80 if user == LOSSY else 4)]
        self.send("application/json", json.dumps(orders))
        self.server.has_shopped[user].set()

    def do_POST(self):
        messages = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["messages"]
        user, is_first = messages[0]["content"].split()[-1], len(messages) == 1
        function = {"name": "list_orders", "arguments": json.dumps({"customer": user})}
        asking = {"content": None, "tool_calls": [{"id": "call_0", "type": "function", "function": function}]}
        choice = {"message": asking, "finish_reason": "tool_calls"}
        if is_first:
            self.server.everybody.wait(PATIENCE)
        else:
            choice = {"message": {"content": f"Those are all the orders of {user}."}, "finish_reason": "stop"}
        usage = {"prompt_tokens": len(json.dumps(messages)) // 2, "completion_tokens": 9}
        stream = as_sse({"id": user, "created": 0, "model": "scripted", "choices": [choice], "usage": usage})
        start, usage_chunk, done, _ = stream.rsplit("\n\n", 3)
        self.send("text/event-stream", start + "\n\n")
        if is_first and user in IN_THREADS:
            self.server.has_shopped[user].wait(PATIENCE)
        self.wfile.write(f"{usage_chunk}\n\n{done}\n\n".encode())


@contextmanager
def scripted():
    class Server(ThreadingHTTPServer):
        request_queue_size = 512
        everybody = threading.Barrier(len(USERS))

    with Server(("127.0.0.1", 0), Scripted) as server:
        server.has_shopped = {user: threading.Event() for user in USERS}
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/v1"
        finally:
            server.everybody.abort()
            server.shutdown()


def connections_to_both_workers(port, cleanup):
    by_worker, deadline = defaultdict(list), time.monotonic() + PATIENCE
    while sum(map(len, by_worker.values())) < len(USERS):
        assert time.monotonic() < deadline, "one worker takes no connections"
        connection = HTTPConnection("127.0.0.1", port, timeout=PATIENCE)
        connection.request("GET", "/worker")
        taken = by_worker[connection.getresponse().read()]
        if len(taken) < len(USERS) * 3 // 4:
            taken.append(cleanup.enter_context(closing(connection)))
        else:
            connection.close()
            time.sleep(0.02)
    return [connection for taken in by_worker.values() for connection in taken]


def chat(connection, user):
    connection.request("POST", f"/chat?customer={user}&threads={user in IN_THREADS}", headers={"x-user-id": user})
    return connection.getresponse().read().decode()


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


@pytest.fixture
def port():
    with held_port() as port:
        yield port


def test_two_hundred_users_on_two_workers(tmp_path, port):
    shutil.copy(PROGRAMS / "web" / "support_desk.py", tmp_path)
    uvicorn = f"-m uvicorn support_desk:app --port {port} --workers 2 --timeout-keep-alive 600 --no-access-log"
    uvicorn += " --timeout-worker-healthcheck 120"
    command = [sys.executable, "-m", "unsilent", "run", "--store", "store", "--", frameworks_python(), *uvicorn.split()]
    log = tmp_path / "stderr"
    with ExitStack() as cleanup:
        environment = {**os.environ, **frameworks_environment(cleanup.enter_context(scripted())), "UNSILENT_DEBUG": "1"}
        stderr = cleanup.enter_context(log.open("w"))
        service = cleanup.enter_context(subprocess.Popen(command, cwd=tmp_path, env=environment, stderr=stderr))
        cleanup.callback(service.terminate)
        wait_until(lambda: log.read_text().count("startup complete") == 2 or service.poll() is not None)
        with ThreadPoolExecutor(len(USERS)) as pool:
            answers = list(pool.map(chat, connections_to_both_workers(port, cleanup), USERS))
        assert answers == [f"Those are all the orders of {user}." for user in USERS]
        wait_until(lambda: "[records-dropped]" in log.read_text())
        assert service.poll() is None

    report = log.read_text()
    assert (report.count("error["), report.count("warning[")) == (1, 0), report
    assert [user for user in USERS if user in report] == [LOSSY]
    with open_store(tmp_path / "store", Settings()) as store:
        entries = store.runs(Selection(inactive_too=True))
        runs = {entry.user: store.recording(entry.id).steps for entry in entries}
    assert (len(entries), sorted(runs)) == (len(USERS), USERS)
    for user, steps in runs.items():
        first, tool, shopping, second = (step for step in steps if step.kind in ("model", "tool", "external"))
        assert (tool.name, tool.call_id, json.loads(tool.input)) == ("list_orders", "call_0", {"customer": user})
        assert (shopping.parent, shopping.name.rpartition("/")[2]) == (tool.id, user)
        assert all(user in repr(call.request.messages) for call in (first, second))
    assert len({step.lane.partition("-")[0] for steps in runs.values() for step in steps if step.lane}) == 2
