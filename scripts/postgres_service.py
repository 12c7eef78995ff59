"""A throwaway PostgreSQL cluster on loopback.

`pytest -m services` uses this. Run it by hand to get a server to try things on; Ctrl-C stops it and deletes it.

    with Postgres() as server:
        url = server.new_database()
        server.kill()
        server.start()
"""

import itertools
import os
import runpy
import secrets
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, suppress
from pathlib import Path

import psycopg

ROLE = "unsilent"
START_SECONDS = 60
held_port = runpy.run_path(str(Path(__file__).with_name("ports.py")))["held_port"]


class SetupFailed(Exception):
    pass


def programs() -> Path:
    """The folder of `initdb` and `postgres`. Debian's package is installed if they are missing and we are root."""
    if not _installed() and os.geteuid() == 0 and shutil.which("apt-get"):
        # The package must not make and start a cluster of its own.
        own = Path("/etc/postgresql-common/createcluster.d/no-cluster.conf")
        _run("apt-get", "update")
        _run("apt-get", "install", "-y", "--no-install-recommends", "postgresql-common")
        own.parent.mkdir(parents=True, exist_ok=True)
        own.write_text("create_main_cluster = false\n")
        try:
            _run("apt-get", "install", "-y", "--no-install-recommends", "postgresql")
        finally:
            own.unlink()
    if not (folder := _installed()):
        raise SetupFailed("PostgreSQL is not installed; on Debian, run `sudo apt-get install postgresql`")
    return folder


def _installed() -> Path | None:
    debians = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"), key=lambda path: float(path.parts[-3]))
    found = debians[-1] if debians else shutil.which("initdb")
    return Path(found).resolve().parent if found else None


def _run(*command: str | Path, **options: object) -> None:
    environment = os.environ | {"DEBIAN_FRONTEND": "noninteractive"}
    done = subprocess.run(command, env=environment, capture_output=True, text=True, errors="replace", **options)
    if done.returncode:
        raise SetupFailed(f"{' '.join(map(str, command))} failed:\n{(done.stdout + done.stderr)[-2000:]}")


class Postgres:
    def __init__(self, *, fsync: bool = False) -> None:
        """Without `fsync` it is quicker, and still loses nothing to `kill`: only to a crash of the machine."""
        self._programs, self._fsync = programs(), fsync
        self._names = itertools.count(1)
        self._server: subprocess.Popen[bytes] | None = None
        self.password = secrets.token_hex(12)
        self.folder = Path(tempfile.mkdtemp(prefix="unsilent-postgres-"))
        self._as_owner: dict[str, object] = {"cwd": self.folder}
        if os.geteuid() == 0:  # it refuses to run as root
            import pwd

            nobody = pwd.getpwnam("nobody")
            os.chown(self.folder, nobody.pw_uid, nobody.pw_gid)
            self._as_owner |= {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
        self._holding = ExitStack()
        self.port = self._holding.enter_context(held_port())

    def __enter__(self) -> "Postgres":
        try:
            (self.folder / "password").write_text(self.password)
            (self.folder / "password").chmod(0o644)
            options = ("-U", ROLE, "--pwfile=password", "-A", "scram-sha-256", "-E", "UTF8", "--locale=C", "--no-sync")
            _run(self._programs / "initdb", "-D", "data", *options, **self._as_owner)
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self._signal(signal.SIGQUIT)
        self._holding.close()
        shutil.rmtree(self.folder, ignore_errors=True)

    def url(self, database: str = "postgres") -> str:
        return f"postgresql://{ROLE}:{self.password}@127.0.0.1:{self.port}/{database}"

    def new_database(self) -> str:
        """The URL of an empty one."""
        name = f"test_{next(self._names)}"
        with psycopg.connect(self.url(), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return self.url(name)

    def start(self) -> None:
        """On the same port and data as before. Returns once it answers."""
        settings = {"listen_addresses": "127.0.0.1", "port": self.port, "unix_socket_directories": ""}
        settings |= {"fsync": "on" if self._fsync else "off"}
        command = [self._programs / "postgres", "-D", "data", *(f"--{name}={to}" for name, to in settings.items())]
        deadline = time.monotonic() + START_SECONDS
        while time.monotonic() < deadline:
            if self._server is None or self._server.poll() is not None:  # a killed one's memory may still be held
                with open(self.folder / "log", "ab") as log:
                    options = {"stdout": log, "stderr": log, "start_new_session": True, **self._as_owner}
                    self._server = subprocess.Popen(command, stdin=subprocess.DEVNULL, **options)
            with suppress(psycopg.OperationalError):
                psycopg.connect(self.url(), connect_timeout=5).close()
                return
            time.sleep(0.1)
        raise SetupFailed(f"PostgreSQL did not start:\n{(self.folder / 'log').read_text(errors='replace')[-2000:]}")

    def stop(self) -> None:
        """Cleanly, without waiting for its clients."""
        self._signal(signal.SIGINT)

    def kill(self) -> None:
        """`kill -9`, of the server and of each of its processes."""
        if self._server and self._server.poll() is None:
            pid = self._server.pid
            self._server.send_signal(signal.SIGSTOP)  # so that it starts no more of them
            with suppress(OSError):  # without this list, they end by themselves once the server has gone
                for child in Path(f"/proc/{pid}/task/{pid}/children").read_text().split():
                    with suppress(ProcessLookupError):
                        os.kill(int(child), signal.SIGKILL)
            self._signal(signal.SIGKILL)

    def restart(self) -> None:
        self.stop()
        self.start()

    def _signal(self, number: int) -> None:
        if self._server:
            self._server.send_signal(number)
            self._server.wait()
            self._server = None


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    with suppress(KeyboardInterrupt), Postgres(fsync=True) as running:
        print(f"export UNSILENT_STORE={running.new_database()}", flush=True)
        signal.pause()
