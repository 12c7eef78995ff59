"""Break the rules on purpose, and list each break that no test notices. Exits 1 if there is one.

    python scripts/break_rules.py [--sample N] [--seed N] [RULE]...

A rule is silenced, and then the conditions in its file and in its family's helpers are negated, one at a time.
The rules are changed in memory only, so a test that checks in another process does not count. It needs `fork`.
"""

import argparse
import ast
import gc
import os
import random
import re
import signal
import sys
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from importlib.machinery import PathFinder, SourceFileLoader
from pathlib import Path

import pytest
from _pytest.runner import runtestprotocol

ROOT = Path(__file__).resolve().parents[1]
RULES, TESTS = ROOT / "src" / "unsilent" / "rules", ROOT / "tests"
SEVERITIES = {"error", "warning", "note"}
ENDLESS_CPU_SECONDS = 20
PYTEST_OPTIONS = (
    *("-qq", "--tb=no", "--capture=sys", "-pno:cacheprovider"),
    "--assert=plain",  # or pytest would import the rules itself
    "-Wignore:This process:DeprecationWarning",  # of a fork beside a thread that a test left
)


@dataclass(eq=False)
class Mutant:
    file: Path
    line: int = 0
    condition: str = ""
    """Without one, the rule never fires."""
    reached_by: dict = field(default_factory=dict)
    """Tests, in order."""

    def __str__(self):
        change = f"{self.line}: not ({self.condition})" if self.condition else " never fires"
        return f"{self.file.relative_to(RULES)}:{change}"


class Switches:
    """Each file is compiled once, with a switch at each condition. At most one is on."""

    def __init__(self):
        self.mutants, self.on, self.reached, self.fired = [], None, set(), set()
        self.caches = []

    def passes(self, test):
        for cache in self.caches:  # or an answer from before the break would hide it
            cache.cache_clear()
        return not any(report.failed for report in runtestprotocol(test, log=False))

    def condition(self, number, value):
        self.reached.add(number)
        return not value if self.mutants[number] is self.on else value

    def silenceable(self, number, check):
        def switched(ledger):
            for result in check(ledger):
                if type(result).__name__ == "Finding":
                    self.reached.add(number)
                    self.fired.add(self.mutants[number].file)
                    if self.mutants[number] is self.on:
                        continue
                yield result

        return switched

    def find_spec(self, name, path, target=None):
        spec = PathFinder.find_spec(name, path) if name.startswith("unsilent.rules.") else None
        if spec and Path(spec.origin).resolve().parent.parent == RULES:
            spec.loader = Loader(name, spec.origin, self)
        return spec


class Loader(SourceFileLoader):
    def __init__(self, name, path, switches):
        super().__init__(name, path)
        self.switches, self.file = switches, Path(path).resolve()

    def exec_module(self, module):
        tree = ast.parse(source := self.file.read_bytes())
        self.lines = source.splitlines()
        for node, name in list(deciding(tree)):
            value = getattr(node, name)
            setattr(node, name, [*map(self.switched, value)] if isinstance(value, list) else self.switched(value))
        module._switches = self.switches
        exec(compile(ast.fix_missing_locations(tree), self.path, "exec"), vars(module))
        own = (value for value in vars(module).values() if getattr(value, "__module__", "") == module.__name__)
        self.switches.caches += [value for value in own if hasattr(value, "cache_clear")]
        if not self.file.name.startswith("_"):
            module.check = self.switches.silenceable(self.number(Mutant(self.file)), module.check)

    def switched(self, node):
        if isinstance(node, ast.BoolOp):
            node.values = [*map(self.switched, node.values)]
            return node
        number = self.number(Mutant(self.file, node.lineno, self.text_of(node)))
        switch = ast.Attribute(ast.Name("_switches", ast.Load()), "condition", ast.Load())
        return ast.copy_location(ast.Call(switch, [ast.Constant(number), node], []), node)

    def text_of(self, node):
        end = node.end_col_offset if node.end_lineno == node.lineno else None
        return self.lines[node.lineno - 1][node.col_offset : end].decode() + " ..." * (end is None)

    def number(self, mutant):
        self.switches.mutants.append(mutant)
        return len(self.switches.mutants) - 1


def deciding(tree):
    """The fields that hold a condition. Of `a if b else c` only severities count: the rest is mostly wording."""
    for node in reversed([*ast.walk(tree)]):
        if isinstance(node, ast.If) or (isinstance(node, ast.IfExp) and getattr(node.body, "value", 0) in SEVERITIES):
            yield node, "test"
        elif isinstance(node, ast.comprehension):
            yield node, "ifs"
        elif isinstance(node, ast.FunctionDef) and getattr(node.returns, "id", "") == "bool":
            yield from ((last, "value") for last in node.body if isinstance(last, ast.Return))


def name_of(rule):
    return rule.stem.replace("_", "-")


def files_of(rule):
    """With the common helpers and those of its family that it imports, itself or through one another."""
    importing = re.compile(rf"from unsilent\.rules(?:\.({rule.parent.name}))?(?:\.| import )(_\w+)")
    files = [rule]
    for file in files:
        found = importing.findall(file.read_text("utf-8"))
        helpers = dict.fromkeys(RULES / family / f"{name}.py" for family, name in found)
        files += [helper for helper in helpers if helper not in files]
    return files


def tests_of(rules):
    """For each, the files that name it: those in tests/rules, if there are any."""
    texts = {path: path.read_text("utf-8") for path in sorted(TESTS.rglob("test_*.py"))}
    naming = {rule: [path for path, text in texts.items() if f'"{name_of(rule)}"' in text] for rule in rules}
    return {rule: [path for path in paths if path.parent.name == "rules"] or paths for rule, paths in naming.items()}


class Trial:
    """A pytest plugin, in place of the loop that runs each test once."""

    def __init__(self, switches, rules, sample, seed):
        self.switches, self.sample, self.seed, self.tests = switches, sample, seed, tests_of(rules)
        self.fired, self.tried, self.killed, self.served = {}, Counter(), Counter(), defaultdict(list)
        for rule in rules:
            for file in files_of(rule):
                self.served[file].append(rule)

    def pytest_runtestloop(self, session):
        from unsilent.rules.registry import own_rules

        own_rules()
        gc.freeze()  # so that a fork copies less
        for file in self.served:
            self.break_file(file, session.items)
        for kind, tried in self.tried.items():
            print(f"{kind}: {self.killed[kind]} killed of {tried} tried")
        return True

    def break_file(self, file, tests):
        paths = {path for rule in self.served[file] for path in self.tests[rule]}
        for test in tests:
            if test.path in paths and test not in self.fired:
                self.observe(test)
        own = [mutant for mutant in self.switches.mutants if mutant.file == file]
        negations = [mutant for mutant in own if mutant.condition]
        chosen = random.Random(f"{self.seed} {file.name}").sample(negations, min(self.sample, len(negations)))
        for mutant in (mutant for mutant in own if mutant in chosen or not mutant.condition):
            concerned = [test for test in mutant.reached_by if test.path in paths]
            concerned.sort(key=lambda test: self.fired[test].isdisjoint(self.served[file]))
            kind = "negated" if mutant.condition else "silenced"
            self.tried[kind] += 1
            self.killed[kind] += (is_killed := self.is_killed(mutant, concerned))
            print("killed  " if is_killed else "SURVIVED", mutant, f"({len(concerned)} tests)", flush=True)

    def observe(self, test):
        """Unbroken. A test that fails even so can kill nothing."""
        switches = self.switches
        switches.reached, switches.fired = set(), self.fired.setdefault(test, set())
        if not switches.passes(test):
            print("left out, since it fails:", test.nodeid, flush=True)
            return
        for number in switches.reached:
            switches.mutants[number].reached_by[test] = None

    def is_killed(self, mutant, tests):
        if child := os.fork():
            return os.waitpid(child, 0)[1] != 0
        self.switches.on = mutant
        for test in tests:
            signal.setitimer(signal.ITIMER_VIRTUAL, ENDLESS_CPU_SECONDS)
            if not self.switches.passes(test):
                os._exit(1)
        os._exit(0)


def main():
    known = {name_of(path): path for path in sorted(RULES.glob("*/[!_]*.py"))}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("rules", nargs="*", metavar="RULE", help="all, if none is named")
    parser.add_argument("--sample", type=int, default=sys.maxsize, help="negate at most N conditions of each file")
    parser.add_argument("--seed", type=int, default=0)
    given = parser.parse_args()
    if unknown := set(given.rules) - set(known):
        parser.error(f"there is no rule {min(unknown)}; `unsilent explain` lists them")
    sys.meta_path.insert(0, switches := Switches())
    trial = Trial(switches, [known[name] for name in given.rules or known], given.sample, given.seed)
    files = sorted({str(path) for paths in trial.tests.values() for path in paths})
    status = pytest.main([*PYTEST_OPTIONS, *files], plugins=[trial])
    sys.exit(int(status) or int(not trial.tried or trial.killed != trial.tried))


if __name__ == "__main__":
    main()
