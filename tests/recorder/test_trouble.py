"""What is recorded of failures, through real clients against a scripted server."""

import json
import subprocess
import sys

import pytest
from probing import probed, write_program
from scripted_http import Answer, scripted_http

from unsilent.recorder import process

LOOPBACK = {"NO_PROXY": "127.0.0.1"}
SCRIPT = {
    "fine": Answer(b"private"),
    "down": Answer("服务繁忙".encode(), 503),
    "huge": Answer([b"x" * 50_000] * 4, 500),
    "binary": Answer(b"\0\1\2", 500),
}
CLIENTS = """
    import asyncio, contextlib, json, sys
    import aiohttp, httpx, requests

    def tool():
        if "_unsilent_recorder" not in sys.modules:
            return contextlib.nullcontext()
        from _unsilent_recorder import scope, steps
        return scope.within(steps.begin("tool", "fetch").inside)

    async def with_aiohttp(url, data, seconds):
        async with aiohttp.ClientSession(timeout=aiohttp.ClientTimeout(total=seconds)) as session:
            return await (await session.post(url, data=data)).read()

    clients = {
        "httpx": lambda url, data, seconds: httpx.post(url, content=data, timeout=seconds).content,
        "requests": lambda url, data, seconds: requests.post(url, data, timeout=(9, seconds)).content,
        "aiohttp": lambda *given: asyncio.run(with_aiohttp(*given)),
    }
    calls = ("fine", b"q", 70), ("down", b"q", None), ("huge", b"y" * 200_000, 70), ("binary", b"\\0", 70)
    with tool():
        got = [post(f"{sys.argv[1]}/{path}/{name}", *rest) for name, post in clients.items() for path, *rest in calls]
    print(json.dumps([body.decode() for body in got]))
"""


@pytest.fixture(scope="module")
def both(tmp_path_factory):
    folder = tmp_path_factory.mktemp("trouble")
    with scripted_http(SCRIPT) as server:
        command = [sys.executable, write_program(folder, CLIENTS), server.url]
        bare = subprocess.run(command, env=LOOPBACK, capture_output=True, text=True, check=True)
        return bare, probed(folder, command=command, env=LOOPBACK)


def test_the_program_gets_the_same(both):
    bare, recorded = both
    assert (recorded.stdout, recorded.stderr) == (bare.stdout, bare.stderr)
    assert len(json.loads(bare.stdout)[2]) == 200_000


@pytest.mark.parametrize("client", ["httpx", "requests", "aiohttp"])
def test_only_failed_calls_keep_their_bodies_and_all_their_time_outs(both, client):
    fine, down, huge, binary = (step for step in both[1].steps("http") if step["url"].endswith(client))
    assert (fine.keys() & {"request", "response"}, fine["timeout"]) == (set(), 70)
    assert (down["request"], down["response"], down["timeout"]) == ("q", "服务繁忙", 0)
    assert (len(huge["request"]), len(huge["response"]), len(huge["gaps"])) == (65_536, 65_536, 2)
    assert (binary.keys() & {"request", "response"}, len(binary["gaps"])) == (set(), 2)


@pytest.mark.skipif(sys.platform != "linux", reason="other systems give the peak, or nothing")
def test_memory_is_sampled_now_and_then(tmp_path):
    source = """
        from _unsilent_recorder import memory, steps
        clock = [0.0]
        memory.monotonic = lambda: clock[0]
        steps.emit("step", "before")
        kept = b"x" * (40 << 20)
        steps.emit("step", "too soon")
        clock[0] = 1
        steps.emit("step", "after")
    """
    before, too_soon, after = probed(tmp_path, source).steps("step")
    assert ("memory" in too_soon, round((after["memory"] - before["memory"]) / (10 << 20))) == (False, 4)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux counts its kills")
@pytest.mark.parametrize(
    ("group", "counter"),
    [
        ("0::/pod", "pod/memory.events"),
        ("4:memory:/pod", "memory/pod/memory.oom_control"),
        ("0::/host", "memory.events"),
    ],
)
@pytest.mark.parametrize("kills", [3, 4])
def test_a_kill_is_for_lack_of_memory_if_the_kernels_count_rose(tmp_path, monkeypatch, group, counter, kills):
    counts = tmp_path / "sys/fs/cgroup" / counter
    for path, text in ((tmp_path / "proc/self/cgroup", group), (counts, "oom_kill_disable 0\noom_kill 3\n")):
        path.parent.mkdir(parents=True)
        path.write_text(text)
    monkeypatch.setattr(process, "Path", lambda first, *rest: tmp_path.joinpath(first[1:], *rest))
    ending = process.run_to_end(["/bin/sh", "-c", f"echo oom_kill {kills} > {counts}; kill -9 $$"], {}, lambda: None)
    assert (ending.signal, ending.out_of_memory) == ("SIGKILL", kills == 4)
