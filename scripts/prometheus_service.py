"""A throwaway Prometheus and Alertmanager on loopback, with the shipped alert rules.

`pytest -m services` uses this. Run it by hand, with the address of an `unsilent serve`, to try the rules on:

    python scripts/prometheus_service.py 127.0.0.1:4318
"""

import json
import os
import runpy
import shutil
import signal
import subprocess
import sys
import tempfile
import time
import urllib.error
import urllib.parse
import urllib.request
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from importlib.resources import files
from pathlib import Path
from typing import Any

RULES = files("unsilent.monitor").joinpath("prometheus_rules.yml")
START_SECONDS = 120
_PACKAGES = ("prometheus", "prometheus-alertmanager")
_NAMES = {"alertmanager": ("prometheus-alertmanager", "alertmanager")}
_LOOPBACK = urllib.request.build_opener(urllib.request.ProxyHandler({}))
held_port = runpy.run_path(str(Path(__file__).with_name("ports.py")))["held_port"]


class SetupFailed(Exception):
    pass


def program(name: str) -> str:
    """`prometheus`, `promtool` or `alertmanager`. Debian's packages are installed if it is missing and we are root."""
    if not _installed(name) and os.geteuid() == 0 and shutil.which("apt-get"):
        _run("apt-get", "update")
        with _no_service_starts():
            _run("apt-get", "install", "-y", "--no-install-recommends", *_PACKAGES)
        if shutil.which("systemctl"):  # nor at the next boot
            subprocess.run(["systemctl", "disable", *_PACKAGES], capture_output=True)
    if not (found := _installed(name)):
        raise SetupFailed(f"{name} is not installed; on Debian, run `sudo apt-get install {' '.join(_PACKAGES)}`")
    return found


def _installed(name: str) -> str | None:
    return next(filter(None, map(shutil.which, _NAMES.get(name, [name]))), None)


@contextmanager
def _no_service_starts(policy: Path = Path("/usr/sbin/policy-rc.d")) -> Iterator[None]:
    """Debian's packages ask this script before they start a service. The machine's own is put back."""
    aside = policy.with_name(f"{policy.name}.set-aside")
    if os.path.lexists(policy):
        policy.rename(aside)
    try:
        policy.write_text("#!/bin/sh\nexit 101\n")
        policy.chmod(0o755)
        yield
    finally:
        policy.unlink(missing_ok=True)
        if os.path.lexists(aside):
            aside.rename(policy)


def _run(*command: str) -> None:
    environment = os.environ | {"DEBIAN_FRONTEND": "noninteractive"}
    done = subprocess.run(command, env=environment, capture_output=True, text=True, errors="replace")
    if done.returncode:
        raise SetupFailed(f"{' '.join(command)} failed:\n{(done.stdout + done.stderr)[-2000:]}")


def _get(address: str, path: str) -> bytes:
    with _LOOPBACK.open(f"http://{address}{path}", timeout=30) as response:
        return response.read()


class Monitoring:
    def __init__(self, targets: Sequence[str], token: str | None = None) -> None:
        """`targets`: each node's host and port. `token`: one that may read."""
        self._job: dict[str, object] = {"job_name": "unsilent", "metrics_path": "/_metrics"}
        self._job["static_configs"] = [{"targets": list(targets)}]
        self._job |= {"authorization": {"credentials": token}} if token else {}

    def __enter__(self) -> "Monitoring":
        with ExitStack() as stack:
            self._folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="unsilent-prometheus-")))
            ports = [stack.enter_context(held_port()) for _ in range(2)]
            routing = {"route": {"receiver": "nobody"}, "receivers": [{"name": "nobody"}]}
            options = ("--storage.path=alerts", "--cluster.listen-address=")
            self.alertmanager = stack.enter_context(self._started("alertmanager", ports[0], routing, *options))
            config = {
                "global": {"scrape_interval": "1s", "evaluation_interval": "1s"},
                "rule_files": [str(RULES)],
                "alerting": {"alertmanagers": [{"static_configs": [{"targets": [self.alertmanager]}]}]},
                "scrape_configs": [self._job],
            }
            options = ("--storage.tsdb.path=data", "--rules.alert.resend-delay=1s")
            self.prometheus = stack.enter_context(self._started("prometheus", ports[1], config, *options))
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def query(self, expression: str) -> list[float]:
        found = json.loads(_get(self.prometheus, f"/api/v1/query?{urllib.parse.urlencode({'query': expression})}"))
        return [float(series["value"][1]) for series in found["data"]["result"]]

    def alerts(self) -> Any:
        """Those that Alertmanager has been sent."""
        return json.loads(_get(self.alertmanager, "/api/v2/alerts"))

    @contextmanager
    def _started(self, name: str, port: int, config: object, *options: str) -> Iterator[str]:
        executable, log = program(name), self._folder / f"{name}.log"
        address = f"127.0.0.1:{port}"
        (self._folder / f"{name}.yml").write_text(json.dumps(config))
        command = [executable, f"--config.file={name}.yml", f"--web.listen-address={address}", *options]
        with log.open("wb") as file, subprocess.Popen(command, cwd=self._folder, stdout=file, stderr=file) as process:
            try:
                deadline = time.monotonic() + START_SECONDS
                while not _is_ready(address):
                    if process.poll() is not None or time.monotonic() > deadline:
                        raise SetupFailed(f"{name} did not start:\n{log.read_text(errors='replace')[-2000:]}")
                    time.sleep(0.1)
                yield address
            finally:
                process.kill()


def _is_ready(address: str) -> bool:
    try:
        _get(address, "/-/ready")
    except urllib.error.HTTPError as refusal:
        refusal.close()
        return False
    except OSError:
        return False
    return True


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    nodes = sys.argv[1:] or ["127.0.0.1:4318"]
    with suppress(KeyboardInterrupt), Monitoring(nodes, os.environ.get("UNSILENT_READ_TOKEN")) as running:
        print(
            f"Prometheus: http://{running.prometheus}/alerts\nAlertmanager: http://{running.alertmanager}", flush=True
        )
        signal.pause()
