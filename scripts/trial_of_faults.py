"""Inject a fault at each layer in turn, and count how often the chain names the right root.

tests/programs/faults/README.md describes the trials. Recording needs Linux.
"""

import argparse
import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

TESTS = Path(__file__).parents[1] / "tests"
sys.path[:0] = [str(TESTS), str(TESTS / "programs" / "faults")]

from catalogue import LAYERS  # noqa: E402
from frameworks import QUIET, frameworks_python  # noqa: E402
from running import UNSILENT  # noqa: E402
from trials import choose, perform  # noqa: E402

TARGET = 0.95


def record(options):
    home, python = options.folder.resolve(), frameworks_python()
    if home.exists() and any(home.iterdir()):
        sys.exit(f"{home} is not empty")
    trials = {
        home / f"{seed}-{number:03}": trial
        for seed in options.seeds
        for number, trial in enumerate(choose(seed, options.per_layer, options.twins, extra=options.extra))
    }

    def record_one(folder):
        recorder = [] if options.bare else [*UNSILENT, "run", "--store", str(folder / "store"), "--"]
        truth = perform(trials[folder], folder / "shop", python, QUIET, recorder)
        (folder / "truth.json").write_text(json.dumps(truth, indent=1))
        if truth["surprise"]:
            print(f"{folder.name}: {truth['fault']} in {truth['framework']}: {truth['surprise']}", flush=True)
        return not truth["surprise"]

    with ThreadPoolExecutor(options.jobs) as pool:
        as_meant = sum(pool.map(record_one, trials))
    print(f"{as_meant} of {len(trials)} trials went as they were meant to")
    return as_meant == len(trials)


def miss(truth, report):
    """Why the report is wrong, or nothing. All the runs of a trial count together."""
    if not report["runs"]:
        return "no run was recorded"
    roots = [chain["links"][0] for run in report["runs"] for chain in run.get("chains", [])]
    found = "; ".join(f"{r['layer']}, tool {r.get('tool')}, step {r['step']}: {r['message']}" for r in roots)
    if truth["layer"] is None:
        errors = [f["rule"] for run in report["runs"] for f in run["findings"] if f["severity"] == "error"]
        return found or ", ".join(f"error[{rule}]" for rule in errors)
    if len(roots) != 1:
        return f"{len(roots)} chains: {found}" if roots else "no chain"
    return "" if roots[0]["layer"] == truth["layer"] and truth["tool"] in (None, roots[0].get("tool")) else found


def judge(truth_file):
    truth, store = json.loads(truth_file.read_text()), truth_file.with_name("store")
    if truth["surprise"]:
        sys.exit(f"{truth_file.parent} did not go as it was meant to: {truth['surprise']}")
    command = [*UNSILENT, "check", "--all", "--format", "json", "--fail-on", "never", "--store", store]
    done = subprocess.run(command, cwd=store.parent, capture_output=True, encoding="utf-8")
    why = f"check failed: {done.stderr[-300:]}" if done.returncode else miss(truth, json.loads(done.stdout))
    return truth | {"name": store.parent.name, "miss": why}


def table(results):
    frameworks = sorted({result["framework"] for result in results})

    def row(title, layers):
        cells = []
        for wanted in [*([name] for name in frameworks), frameworks]:
            chosen = [r for r in results if r["layer"] in layers and r["framework"] in wanted]
            cells.append(f"{sum(not r['miss'] for r in chosen)} of {len(chosen)}")
        return f"| {title} | {' | '.join(cells)} |"

    head = [f"| Layer | {' | '.join(frameworks)} | All |", "|---" + "|--:" * (len(frameworks) + 1) + "|"]
    rows = [row(layer, [layer]) for layer in LAYERS]
    return "\n".join([*head, *rows, row("All faults", LAYERS), row("Healthy twins", [None])])


def score(options):
    if not (truth_files := sorted(options.folder.resolve().glob("*/truth.json"))):
        sys.exit(f"no trials in {options.folder}")
    with ThreadPoolExecutor(options.jobs) as pool:
        results = list(pool.map(judge, truth_files))
    print(table(results))
    for r in results:
        if options.verbose and r["miss"]:
            truth = " ".join(filter(None, [r["layer"] or "healthy", r["tool"], r["fault"]]))
            print(f"{r['name']} ({r['framework']}, {r['on_error'] or r['outcome']}): {truth} -> {r['miss']}")
    faulty = [not r["miss"] for r in results if r["layer"]]
    return sum(faulty) >= TARGET * len(faulty) and not any(r["miss"] for r in results if not r["layer"])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(required=True)
    recording, scoring = commands.add_parser("record"), commands.add_parser("score")
    for command, action in ((recording, record), (scoring, score)):
        command.set_defaults(action=action)
        command.add_argument("folder", type=Path)
        command.add_argument("-j", "--jobs", type=int, default=2)
    recording.add_argument("--seeds", type=int, nargs="+", default=[1])
    recording.add_argument("--per-layer", type=int, default=15, help="faulty trials for each layer and seed")
    recording.add_argument("--twins", type=int, default=20, help="healthy trials for each seed")
    recording.add_argument("--extra", action="store_true", help="also use the faults that are kept back")
    recording.add_argument("--bare", action="store_true", help="only see that the programs fail as they should")
    scoring.add_argument("-v", "--verbose", action="store_true", help="list each miss")
    options = parser.parse_args()
    return 0 if options.action(options) else 1


if __name__ == "__main__":
    sys.exit(main())
