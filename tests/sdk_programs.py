"""Programs that use the SDK, and a scripted model for them."""

import json
import os
import subprocess
import sys
import textwrap
from contextlib import contextmanager
from pathlib import Path

from frameworks import QUIET, scripted_model
from probing import write_program

PRELUDE = """\
import asyncio, json, os, sys, threading
import httpx
import unsilent

URL = os.environ["MODEL_URL"]
DOCS = [{"id": f"doc-{n}", "text": f"Store {n} passed inspection {n * 13}."} for n in range(1, 51)]
client = httpx.Client()

def ask(prompt, **more):
    body = {"model": "m", "messages": [{"role": "user", "content": f"Count them all: {prompt}"}], **more}
    return client.post(URL + "/chat/completions", json=body)

def refusal(prompt):
    try:
        ask(prompt)
    except unsilent.RecordsLost as error:
        return len(error.missing)
"""


def program(source):
    return PRELUDE + textwrap.dedent(source)


@contextmanager
def model(folder):
    """Yields the environment of a program that talks to it."""
    with scripted_model({"steps": [{"text": "There are 20 in all."}]}, folder) as url:
        yield {**QUIET, "MODEL_URL": url}


def requests_received(folder):
    log = Path(folder) / "wire.jsonl"
    return [json.loads(line)["request"] for line in log.read_text("utf-8").splitlines()] if log.exists() else []


def run_alone(folder, source, *, through=(), **variables):
    """With no collector but the one that it starts itself, or that the command `through` does."""
    with model(folder) as environment:
        done = subprocess.run(
            [*through, sys.executable, write_program(folder, source).name],
            cwd=folder,
            env={**os.environ, "UNSILENT_DEBUG": "1", **environment, **variables},
            capture_output=True,
            text=True,
            timeout=120,
        )
    assert done.returncode == 0, done.stderr
    return done
