"""Choose trials, run one, and see that it went as it was meant to."""

import itertools
import json
import os
import random
import re
import shutil
import signal
import subprocess
from collections import namedtuple
from pathlib import Path

from catalogue import FAULTS, LAYERS
from scenario import FRAMEWORKS, Scenario, healthy
from servers import World, serving

Trial = namedtuple("Trial", "seed fault framework language")
# The program takes the shell's place, with a standard error apart from the diagnosis.
_SHELL = ["sh", "-c", 'echo $$ > pid; exec "$0" app.py 2> stderr.txt']


def choose(seed, per_layer, twins, *, extra=False):
    """The faults of a layer take turns, the extra ones first. So do the frameworks."""
    rng, chosen = random.Random(seed), []
    for layer in LAYERS:
        faults = [fault for fault in FAULTS if fault.layer == layer and (extra or not fault.extra)]
        rng.shuffle(faults)
        faults.sort(key=lambda fault: not fault.extra)
        used = []
        for fault in itertools.islice(itertools.cycle(faults), per_layer):
            frameworks = rng.sample(fault.frameworks, len(fault.frameworks))
            framework = min(frameworks, key=lambda f: (used.count((fault, f)), sum(f == g for _, g in used)))
            used.append((fault, framework))
            chosen.append(Trial(rng.getrandbits(32), fault, framework, rng.choice(fault.languages)))
    frameworks = itertools.islice(itertools.cycle(FRAMEWORKS), twins)
    chosen += [Trial(rng.getrandbits(32), None, framework, rng.choice(["en", "zh"])) for framework in frameworks]
    rng.shuffle(chosen)
    return chosen


def launch(command, folder, environment, stdout_closed):
    """The exit status and the output. The standard error, where the diagnosis goes, is discarded."""
    streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, cwd=folder, env=environment, start_new_session=True, **streams) as process:
        if stdout_closed:
            process.stdout.close()
        try:
            status = process.wait(300)
        except subprocess.TimeoutExpired:
            os.killpg(process.pid, signal.SIGKILL)
            raise
        return status, "" if stdout_closed else process.stdout.read().decode("utf-8", "replace")


def perform(trial, folder, python, environment, recorder=()):
    """Runs the program in `folder`, and returns the truth. Its `surprise` is empty if all went as meant."""
    s = Scenario(trial.seed, trial.framework, trial.language)
    (trial.fault.inject if trial.fault else healthy)(s)
    shutil.copytree(Path(__file__).with_name("shop"), folder, ignore=shutil.ignore_patterns("__pycache__"))
    ticket = {"history": s.history, "message": {"role": "user", "content": s.message}}
    (folder / "ticket.json").write_text(json.dumps(ticket))
    world = World(s, folder)
    with serving(world) as addresses:
        (folder / "settings.json").write_text(json.dumps(s.settings | addresses, indent=1))
        environment = {**os.environ, "PYTHONIOENCODING": "utf-8", **environment, **s.environment}
        status, output = launch([*recorder, *_SHELL, str(python)], folder, environment, s.stdout_closed)
    return {
        "layer": trial.fault and trial.fault.layer,
        "tool": s.tool,
        "fault": trial.fault and trial.fault.name,
        "framework": trial.framework,
        "language": trial.language,
        "seed": trial.seed,
        "outcome": s.outcome,
        "on_error": s.settings["on_error"] if s.outcome == "crash" else None,
        "recovered": s.recovered,
        "status": status,
        "surprise": surprise(s, world, status, output),
    }


def surprise(s, world, status, output):
    """Judged from the program's exit status, output and debug file, and from what the servers saw."""
    debug = world.folder / "debug.txt"
    if not debug.exists():
        return "the program did not start"
    seen = debug.read_text("utf-8")
    if world.asked.get("model", 0) < len(s.steps) - s.ends_early:
        return "it ended before the end of its script"
    if s.outcome.startswith("SIG"):
        number = getattr(signal, s.outcome)
        return "" if world.signalled == s.outcome and status in (-number, 128 + number) else f"status {status}"
    if s.outcome == "crash":
        if status == 0 or s.answer in output:
            return "it did not fail"
    elif status != 0 or s.answer not in output:
        return f"no answer, and status {status}"
    if s.outcome == "gives up":
        seen += json.dumps([message for message in world.last_request["messages"] if message["role"] == "tool"])
    return "" if re.search(s.evidence, seen) else f"no sign of {s.evidence!r}"
