"""Run a program under the probe alone, and keep the events that it sends."""

import json
import os
import selectors
import socket
import subprocess
import sys
import tempfile
import textwrap
import threading
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from unsilent.recorder.environment import with_probe
from unsilent.recorder.unpacking import Unpacker


@dataclass
class Probed:
    status: int
    stdout: str
    stderr: str
    events: list

    def steps(self, *kinds):
        """Each step's events as one dict, with its bodies as text."""
        merged = {}
        for event in self.events:
            bodies = {name: body.decode(errors="replace") for name, body in event.bodies.items()}
            merged.setdefault(event.head["id"], {}).update(event.head, **bodies)
        return [step for step in merged.values() if not kinds or step["kind"] in kinds]

    def json(self):
        return json.loads(self.stdout)


@contextmanager
def listening():
    """Yields a socket's path and the list that its events go to, which is complete once the block has ended."""
    events, over = [], threading.Event()
    with tempfile.TemporaryDirectory() as folder, socket.socket(socket.AF_UNIX) as server:
        server.bind(path := os.path.join(folder, "s"))
        server.listen(256)
        thread = threading.Thread(target=_collect, args=(server, events, over))
        thread.start()
        try:
            yield path, events
        finally:
            over.set()
            thread.join()


def _collect(server, events, over):
    with selectors.DefaultSelector() as selector:
        selector.register(server, selectors.EVENT_READ)
        while True:
            was_over = over.is_set()
            ready = selector.select(0 if was_over else 0.02)
            if was_over and not ready:
                break
            for key, _ in ready:
                if key.fileobj is server:
                    selector.register(server.accept()[0], selectors.EVENT_READ, Unpacker())
                elif data := key.fileobj.recv(1 << 20):
                    events += key.data.feed(data)
                else:
                    selector.unregister(key.fileobj).fileobj.close()
        for key in list(selector.get_map().values()):
            key.fileobj.close()


def write_program(folder, source, name="app.py"):
    path = Path(folder) / name
    path.write_text(textwrap.dedent(source).lstrip("\n"), encoding="utf-8")
    return path


def probed(folder, source=None, *, command=None, python=sys.executable, env=None, faults=False, timeout=120, **options):
    """Run `source` as `app.py` in `folder`. A fault in the recorder fails the test, unless `faults` are expected."""
    command = command or [str(python), write_program(folder, source).name]
    with listening() as (address, events):
        base = {**os.environ, "UNSILENT_DEBUG": "1", **(env or {})}
        environment = with_probe(base, address, {"root": str(folder), **options})
        done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True, timeout=timeout)
    result = Probed(done.returncode, done.stdout, done.stderr, events)
    assert faults or not result.steps("lost"), (result.steps("lost"), done.stderr)
    return result
