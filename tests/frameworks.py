"""A virtual environment with real frameworks and no `unsilent`, and the scripted model that its programs talk to."""

import fcntl
import json
import os
import runpy
import shutil
import subprocess
import sys
import threading
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from running import report_of, run

PROGRAMS = Path(__file__).with_name("programs")
SERVICES = Path(__file__).parents[1] / ".services"
QUIET = {
    "DO_NOT_TRACK": "1",
    "ANONYMIZED_TELEMETRY": "False",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "HF_HUB_OFFLINE": "1",
    "HAYSTACK_TELEMETRY_ENABLED": "False",
    "LANGSMITH_TRACING": "false",
    "OPENAI_AGENTS_DISABLE_TRACING": "1",
    "NO_PROXY": "127.0.0.1,localhost",
}


@cache
def frameworks_python():
    """Installs `programs/requirements.txt` if it has changed."""
    home, wanted = SERVICES / "frameworks", PROGRAMS / "requirements.txt"
    python, installed = home / "bin" / "python", home / "requirements.txt"
    SERVICES.mkdir(exist_ok=True)
    with open(SERVICES / "frameworks.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not python.exists():
            subprocess.run([sys.executable, "-m", "venv", home], check=True)
        if not installed.exists() or installed.read_text() != wanted.read_text():
            uv = [sys.executable, "-m", "uv", "pip", "install", "-q", "--python", python]
            if subprocess.run([*uv, "-r", wanted]).returncode:  # uv does not read pip's configuration
                subprocess.run([python, "-m", "pip", "install", "-q", "--no-compile", "-r", wanted], check=True)
            installed.write_text(wanted.read_text())
    return python


def frameworks_environment(base_url=""):
    """Telemetry off, and tiktoken's tables from the copy that LlamaIndex ships."""
    [tables] = frameworks_python().parents[1].glob("lib/*/site-packages/llama_index/core/_static/tiktoken_cache")
    endpoint = {"OPENAI_BASE_URL": base_url, "OPENAI_API_KEY": "unused"} if base_url else {}
    # The frameworks are compiled as they are first imported: most of their 20,000 files never are.
    return {**QUIET, "TIKTOKEN_CACHE_DIR": str(tables), "PYTHONDONTWRITEBYTECODE": "", **endpoint}


@contextmanager
def scripted_model(script, folder, *, real_tokens=False):
    """Yields its base URL. `programs/scripted_server.py` describes the script. The wire log goes to `folder`."""
    server_file = PROGRAMS / "scripted_server.py"
    if real_tokens:
        (script_file := Path(folder) / "script.json").write_text(json.dumps(script))
        command = [frameworks_python(), server_file, script_file, folder, "0"]
        with subprocess.Popen(command, env={**os.environ, **frameworks_environment()}, stdout=subprocess.PIPE) as child:
            try:
                yield f"http://127.0.0.1:{int(child.stdout.readline())}/v1"
            finally:
                child.terminate()
        return
    with runpy.run_path(str(server_file))["Server"](script, folder, 0) as server:
        thread = threading.Thread(target=server.serve_forever, args=(0.01,))
        thread.start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/v1"
        finally:
            server.shutdown()
            thread.join()


def run_framework_program(name, folder):
    """One of `programs/frameworks` under `unsilent run`: the finished process, and the report of what was stored."""
    case = PROGRAMS / "frameworks" / name
    shutil.copy(case / "app.py", folder)
    with scripted_model(json.loads((case / "script.json").read_text("utf-8")), folder, real_tokens=True) as url:
        done = run(folder, frameworks_python(), "app.py", env=frameworks_environment(url))
    return done, report_of(folder)
