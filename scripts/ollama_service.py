"""Install and run a real Ollama with SmolLM2-135M, all under `.services/`.

`pytest -m services` uses this. Run it by hand to get a server to try things on; Ctrl-C stops it.
"""

import os
import runpy
import shutil
import subprocess
import sys
import time
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

SERVICES = Path(__file__).resolve().parent.parent / ".services"
LOG = SERVICES / "ollama.log"
MODEL = "smol"
WEIGHTS = "HuggingFaceTB/SmolLM2-135M-Instruct"
WEIGHT_FILES = (
    "config.json",
    "tokenizer.json",
    "tokenizer_config.json",
    "special_tokens_map.json",
    "model.safetensors",
)
# One thread, since two spin while they wait for each other on a busy machine.
MODELFILE = '''FROM .
TEMPLATE """{{- range .Messages }}<|im_start|>{{ .Role }}
{{ .Content }}<|im_end|>
{{ end }}<|im_start|>assistant
"""
PARAMETER stop <|im_end|>
PARAMETER num_thread 1
'''
START_SECONDS = 60
# Loopback must not go through a proxy that the environment names.
LOOPBACK = urllib.request.build_opener(urllib.request.ProxyHandler({}))
held_port = runpy.run_path(str(Path(__file__).with_name("ports.py")))["held_port"]


class SetupFailed(Exception):
    pass


def _run(*command: str | Path, env: dict[str, str] | None = None) -> None:
    done = subprocess.run(command, env=os.environ | (env or {}), capture_output=True, text=True, errors="replace")
    if done.returncode:
        raise SetupFailed(f"{' '.join(map(str, command))} failed:\n{(done.stdout + done.stderr)[-2000:]}")


def _ollama() -> Path:
    installed = SERVICES / "ollama" / "bin" / "ollama"
    if on_path := shutil.which("ollama"):
        return Path(on_path)
    if not installed.exists():
        if not shutil.which("micromamba"):
            raise SetupFailed("these tests need `ollama` on PATH, or `micromamba` to install it from conda-forge")
        _run("micromamba", "create", "-y", "-p", SERVICES / "ollama", "-c", "conda-forge", "ollama=0.24.0=cpu*")
    return installed


def _weights() -> Path:
    folder, client = SERVICES / "weights", SERVICES / "hub-client"
    if not all((folder / name).exists() for name in WEIGHT_FILES):
        programs = client / ("Scripts" if os.name == "nt" else "bin")
        _run(sys.executable, "-m", "venv", client)
        _run(programs / "python", "-m", "pip", "install", "--quiet", "huggingface_hub>=0.34")
        private = {"HF_HOME": str(SERVICES / "hub"), "HF_HUB_DISABLE_TELEMETRY": "1"}
        for name in WEIGHT_FILES:  # for several at once the client lists the repository, which a mirror may not serve
            _run(programs / "hf", "download", WEIGHTS, name, "--local-dir", folder, env=private)
    (folder / "Modelfile").write_text(MODELFILE, encoding="utf-8")
    return folder


def _wait_for(url: str, server: subprocess.Popen) -> None:
    deadline = time.monotonic() + START_SECONDS
    while server.poll() is None and time.monotonic() < deadline:
        with suppress(OSError), LOOPBACK.open(f"{url}/api/version", timeout=2):
            return
        time.sleep(0.2)
    raise SetupFailed(f"Ollama did not start; see {LOG}")


@contextmanager
def running() -> Iterator[str]:
    """Yield the base URL of a private server that has `MODEL`. Its debug log is `LOG`."""
    with held_port() as port:
        yield from _serving(f"127.0.0.1:{port}")


def _serving(address: str) -> Iterator[str]:
    ollama, home = _ollama(), SERVICES / "home"
    home.mkdir(parents=True, exist_ok=True)
    own = {
        "HOME": str(home),
        "USERPROFILE": str(home),
        "OLLAMA_HOST": address,
        "OLLAMA_MODELS": str(SERVICES / "models"),
        "OLLAMA_NO_CLOUD": "1",
        "OLLAMA_DEBUG": "1",
        "OLLAMA_MAX_LOADED_MODELS": "1",
    }
    with LOG.open("wb") as log:
        server = subprocess.Popen([ollama, "serve"], env=os.environ | own, stdout=log, stderr=log)
    try:
        _wait_for(f"http://{address}", server)
        if not any((SERVICES / "models").glob(f"manifests/*/*/{MODEL}/latest")):
            _run(ollama, "create", MODEL, "-q", "q8_0", "-f", _weights() / "Modelfile", env=own)
        yield f"http://{address}"
    finally:
        server.terminate()
        try:
            server.wait(timeout=15)
        except subprocess.TimeoutExpired:
            server.kill()
            server.wait()


if __name__ == "__main__":
    try:
        with suppress(KeyboardInterrupt), running() as base_url:
            print(f"Ollama serves the model {MODEL!r} at {base_url}", flush=True)
            while True:
                time.sleep(60)
    except SetupFailed as failure:
        sys.exit(str(failure))
