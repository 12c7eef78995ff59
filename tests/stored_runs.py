"""Runs in a store, and the commands as a user runs them."""

import json
import time
from contextlib import contextmanager
from pathlib import Path

from click.testing import CliRunner
from support import Agent, orders

from unsilent.cli import unsilent
from unsilent.model import Event, Settings
from unsilent.store import open_store

ROWS = orders(30)


def cli(*arguments, **options):
    return CliRunner().invoke(unsilent, [str(argument) for argument in arguments], catch_exceptions=False, **options)


def as_json(*arguments, **options):
    return json.loads(cli(*arguments, "--format", "json", **options).stdout)


def listed(*arguments):
    return [run["id"] for run in as_json("ls", *arguments)["runs"]]


def the_store():
    return open_store(Path(".unsilent"), Settings())


def event(kind, id, run, bodies=None, **head):
    encoded = {name: as_bytes(body) for name, body in (bodies or {}).items()}
    return Event({"kind": kind, "id": id, "run": run, "lane": "1-1", **head}, encoded)


def as_bytes(body):
    if isinstance(body, bytes):
        return body
    return (body if isinstance(body, str) else json.dumps(body, ensure_ascii=False)).encode()


def agent_events(run, *, at=None, question="How many orders are there?", rows=ROWS, sent=None, name="", **tags):
    """A scripted model calls a tool that returns `rows`, gets `sent`, and answers. It takes 4 seconds."""
    at = time.time() - 10 if at is None else at
    asking, answering = Agent().ask(question).call("list_orders", rows, sent=sent).answer().wire

    def call(number, line, started):
        bodies = {"request": line["request"], "response": line["response"]}
        head = {"url": line["url"], "status": 200, "started": started, "ended": started + 1, "site": "app.py:9"}
        return event("http", f"{run}-{number}", run, bodies, **head)

    tool = {"name": "list_orders", "started": at + 1, "ended": at + 1.25, "site": "app.py:4"}
    return [
        event("run", run, run, name=name, started=at, tags=tags),
        call(1, asking, at),
        event("tool", f"{run}-2", run, {"input": "{}", "output": rows}, **tool),
        call(3, answering, at + 3),
        event("run", run, run, ended=at + 4),
    ]


def keep(events, origin="python app.py #1"):
    with the_store() as store:
        store.add(events, origin)


def write_lines(path, lines):
    Path(path).write_text("".join(json.dumps(line) + "\n" for line in lines))
    return path


def gist(report, *, without=("id", "caused_by")):
    """What a JSON report says, apart from where it was read."""
    runs = [
        {
            **{name: run[name] for name in ("steps", "user", "session", "skipped")},
            "findings": [{name: found[name] for name in found if name not in without} for found in run["findings"]],
        }
        for run in report["runs"]
    ]
    return sorted(runs, key=json.dumps)


@contextmanager
def in_zone(monkeypatch, zone):
    """`zone` is a POSIX rule, which needs no zone database."""
    with monkeypatch.context() as patch:
        patch.setenv("TZ", zone)
        time.tzset()
        yield
    time.tzset()
