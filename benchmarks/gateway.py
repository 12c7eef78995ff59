"""The gateway's CPU time for a request, with redaction and storing on, beside LiteLLM's proxy with no database.

It installs LiteLLM under .services/ (550 MB) and needs Linux. Exit status 1 means that a target was missed.
Arguments go to `unsilent serve`.
"""

import http.client
import json
import random
import string
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

from peers import cpu_seconds, installed, isolate, judged, running

from unsilent.model import Settings
from unsilent.store import open_store

UPSTREAM, OURS, LITELLM = 9000, 4318, 4000
KEY = "sk-local-only"
WARM_UPS, ROUNDS, REQUESTS_A_ROUND = 10, 4, 100
LITELLM_CONFIG = f"""
model_list:
  - model_name: m
    litellm_params: {{model: openai/gpt-4o-mini, api_base: "http://127.0.0.1:{UPSTREAM}/v1", api_key: x}}
general_settings: {{master_key: {KEY}}}
"""
OFFLINE = ("MODEL_COST_MAP", "ANTHROPIC_BETA_HEADERS", "AUTOROUTER_PRESETS", "BLOG_POSTS", "POLICY_TEMPLATES")

chance = random.Random(1)
VOCABULARY = ["".join(chance.choices(string.ascii_lowercase, k=chance.randint(2, 10))) for _ in range(5000)]


def messages(count, size):
    roles = ("assistant", "user")
    texts = (" ".join(chance.choices(VOCABULARY, k=size // 6))[:size] for _ in range(count))
    return [{"role": roles[(count - number) % 2], "content": text} for number, text in enumerate(texts)]


HISTORY = messages(99, 4000)
CASES = (
    ("10 KB, all new", lambda: {"messages": messages(4, 2500)}, 1 / 10),
    ("10 KB, all new, streamed", lambda: {"messages": messages(4, 2500), "stream": True}, 1 / 10),
    ("400 KB, one new message", lambda: {"messages": HISTORY + messages(1, 4000)}, 1 / 4),
)


def send(port, bodies):
    with closing(http.client.HTTPConnection("127.0.0.1", port)) as connection:
        for body in bodies:
            headers = {"Authorization": f"Bearer {KEY}", "Content-Type": "application/json"}
            connection.request("POST", "/v1/chat/completions", body, headers)
            response = connection.getresponse()
            if b'"stop"' not in (answer := response.read()) or response.status != 200:
                sys.exit(f"port {port} answered {response.status}: {answer[:500]!r}")


def cpu_for(process, port, bodies):
    before = cpu_seconds(process.pid)
    send(port, bodies)
    time.sleep(0.3)  # both finish their work after they answer
    return cpu_seconds(process.pid) - before


def measured(servers, name, fields, target):
    """The two take turns with the same requests, so that a busy machine slows both."""
    totals = dict.fromkeys(servers, 0.0)
    for count in (WARM_UPS, *[REQUESTS_A_ROUND] * ROUNDS):
        bodies = [json.dumps({"model": "m", **fields()}).encode() for _ in range(count)]
        for port, process in servers.items():
            seconds = cpu_for(process, port, bodies)
            totals[port] += 0 if count == WARM_UPS else 1000 * seconds / (ROUNDS * REQUESTS_A_ROUND)
    return f"CPU ms a request: {name}", totals[OURS], totals[LITELLM], target


def main():
    litellm = installed("litellm", "litellm[proxy]==1.108.22") / "litellm"
    isolate()
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "litellm.yaml").write_text(LITELLM_CONFIG)
        upstream = [sys.executable, Path(__file__).resolve().with_name("scripted_upstream.py"), str(UPSTREAM)]
        serve = [sys.executable, "-m", "unsilent", "serve", "--store", "store", *sys.argv[1:]]
        with (
            running(upstream, f"http://127.0.0.1:{UPSTREAM}", folder),
            running([*serve, "--upstream", f"http://127.0.0.1:{UPSTREAM}"], f"http://127.0.0.1:{OURS}", folder) as ours,
            running(
                [litellm, "--config", "litellm.yaml", "--host", "127.0.0.1", "--port", str(LITELLM)],
                f"http://127.0.0.1:{LITELLM}/health/liveliness",
                folder,
                **{f"LITELLM_LOCAL_{name}": "True" for name in OFFLINE},
            ) as peer,
        ):
            rows = [measured({OURS: ours, LITELLM: peer}, *case) for case in CASES]
        started = time.process_time()
        with open_store(Path(folder, "store"), Settings()) as store:
            stored = sum(run.calls for run in store.runs())
        sorting = time.process_time() - started
    if stored != (sent := len(CASES) * (WARM_UPS + ROUNDS * REQUESTS_A_ROUND)):
        sys.exit(f"only {stored} of {sent} calls were stored")
    status = judged(rows, "LiteLLM")
    print(f"not in these figures: the first reader sorts the calls into runs, at {1000 * sorting / sent:.2f} ms a call")
    return status


if __name__ == "__main__":
    sys.exit(main())
