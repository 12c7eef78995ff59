"""What users may rely on, as lines of text. `python tests/public_surface.py` writes them to `tests/surface/`."""

import inspect
import json
import os
import re
import shlex
import shutil
import sys
import tempfile
import typing
from importlib import import_module
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

import click
import msgspec
from click.testing import CliRunner

from unsilent.cli import unsilent as command_line

TESTS = Path(__file__).resolve().parent
PINS = TESTS / "surface"
MODULES = ("unsilent", "unsilent.context", "unsilent.experiments", "unsilent.guards", "unsilent.plugins")
PROTOCOL = ("__call__", "__iter__", "__len__", "__getitem__", "__enter__", "__aenter__", "__await__")
# In order, on a copy of the first store. Spaces after a command tell its forms apart.
JSON_COMMANDS = {
    "ls": "", "check": "86ff89b7", "show": "86ff89b7", "brief": "86ff89b7", "diff": "86ff89b7 lossy.jsonl",
    "check --baseline": "baseline.json lossy.jsonl", "explain": "records-dropped", "explain ": "",
    "explain  ": "'Error code: 429'", "budget": "app.py --window 2048 --max-tokens 500",
    "export": "86ff89b7 -o box.jsonl", "freeze": "86ff89b7 -o scene.jsonl", "import": "lossy.jsonl", "audit": "",
    "replay": "scene.jsonl -- {python} app.py", "replay --curl": "scene.jsonl", "replay --step": "1 scene.jsonl",
    "replay --step ": "2 scene.jsonl", "replay --step  ": "1 scene.jsonl -- {python} app.py",
    "replay --step   ": "2 scene.jsonl -- {python} app.py",
    "replay --live": "scene.jsonl --base-url {url} --model scripted --times 1 --set max_tokens=9 --expect 30 --yes",
    "audit --verify": "", "doctor": "", "recheck": "86ff89b7", "alerts": "--config alerts.toml",
    "alerts test": "--config alerts.toml", "project add": "shop", "project ls": "", "project token": "shop --read",
    "project revoke": "{token}", "migrate": "postgresql:///unused",
    "backup": "copy", "restore": "copy --store restored", "rm": "86ff89b7 --yes", "prune": "--max-size 1B --yes",
}  # fmt: skip
# Their keys are data.
MAPS = (".silenced", ".tags", ".arguments", ".params", ".rules")


def python_names():
    for module in map(import_module, MODULES):
        for name in sorted(module.__all__):
            value = getattr(module, name)
            if inspect.isclass(value):
                yield from _class(f"{module.__name__}.{name}", value)
                continue
            yield _function(f"{module.__name__}.{name}", value)
            if (made := _hints(value).get("return")) and _is_ours(made) and made.__name__ not in module.__all__:
                yield from _members(f"{module.__name__}.{name}()", made)
    points = import_module("unsilent.entry_points")
    yield from (f"entry points: {group}" for group in (points.FORMATS, points.RULES))
    yield from _pytest_plugin()


def _class(name, kind):
    bases = [base.__name__ for base in kind.__mro__[1:-2] if issubclass(kind, BaseException)]
    has_own_start = issubclass(kind, msgspec.Struct) or inspect.isfunction(kind.__init__)
    yield "class " + (_function(name, kind) if has_own_start else name) + f" is {', '.join(bases)}" * bool(bases)
    yield from _members(name, kind)


def _members(name, kind):
    own = {key: value for base in reversed(kind.__mro__) if _is_ours(base) for key, value in vars(base).items()}
    for key, value in sorted(own.items()):
        if not key.startswith("_") or key in PROTOCOL:
            is_method = inspect.isfunction(value) or isinstance(value, classmethod | staticmethod)
            yield _function(f"{name}.{key}", getattr(kind, key)) if is_method else f"{name}.{key}"


def _function(name, function):
    """Without annotations, which each Python prints its own way."""
    parameters = [
        each.replace(annotation=each.empty, default=each.default if _is_plain(each.default) else ...)
        for each in inspect.signature(function).parameters.values()
        if each.name != "self"
    ]
    signature = str(inspect.Signature(parameters)).replace("=Ellipsis", "=...")
    return "async " * inspect.iscoroutinefunction(function) + name + signature


def _is_plain(default):
    return default is inspect.Parameter.empty or isinstance(default, str | int | float | tuple | None)


def _is_ours(kind):
    return isinstance(kind, type) and not typing.get_args(kind) and kind.__module__.startswith("unsilent.")


def _hints(value):
    try:
        return typing.get_type_hints(value)
    except NameError:  # of a type that is imported only for the type checker
        return {}


def _pytest_plugin():
    plugin, lines = import_module("unsilent.pytest_plugin"), []
    asker = SimpleNamespace(
        getgroup=lambda name: asker,
        addoption=lambda flag, choices, help: lines.append(f"pytest {flag} {'|'.join(choices)}"),
        addini=lambda name, help, default: lines.append(f"pytest setting {name} = {default}"),
        addinivalue_line=lambda name, line: lines.append(f"pytest.mark.{line.partition(':')[0]}"),
    )
    plugin.pytest_addoption(asker)
    plugin.pytest_configure(asker)
    yield from lines
    yield from (f"pytest fixture {name}" for name in vars(plugin) if name.startswith("unsilent"))
    yield from _members("unsilent_run", import_module("unsilent.pytest_plugin.recorded").RecordedTest)


def commands(command=command_line, path="unsilent"):
    context = click.Context(command)
    arguments = [each for each in command.params if isinstance(each, click.Argument)]
    yield " ".join([path, *(("ARG" if a.required else "[ARG]") + "..." * (a.nargs != 1) for a in arguments)])
    options = (line for each in command.params if each not in arguments for line in _option(each))
    yield from (f"{path} {line}" for line in sorted(options))
    for name in sorted(command.list_commands(context)) if isinstance(command, click.Group) else ():
        yield from commands(command.get_command(context, name), f"{path} {name}")


def _option(option):
    """A line for each spelling and each choice, so that adding one removes no line."""
    marks = " (repeats)" * option.multiple + " (required)" * option.required
    values = [""] if option.is_flag else [f" {each}" for each in getattr(option.type, "choices", ["VALUE"])]
    yield from (flag + value + marks for flag in (*option.opts, *option.secondary_opts) for value in values)
    if isinstance(option.default, str | int | float) and not option.is_flag:
        yield f"{max(option.opts, key=len)} is {option.default} by default"
    if option.envvar:
        yield f"{max(option.opts, key=len)} reads {option.envvar}"


def printed_json():
    """What the commands print in an empty folder. The model is scripted, and `migrate` copies nothing."""
    from unsilent.demo.programs.services import serving
    from unsilent.store import migrating

    shutil.copytree(TESTS / "commands" / "version-1", ".", dirs_exist_ok=True)
    Path(".unsilent").mkdir()
    shutil.move("store.db", ".unsilent")
    Path("alerts.toml").write_text('[alerts.receivers.team]\nkind = "slack"\nurl_env = "A_VARIABLE_THAT_IS_NOT_SET"')
    shutil.copy(TESTS.parent / "docs" / "examples" / "trimmed.jsonl", "lossy.jsonl")
    Path("pyproject.toml").touch()
    found, known = set(), {"python": shlex.quote(sys.executable)}
    with serving() as url, mock.patch.object(migrating, "migrate", return_value=migrating.Migration()):
        runner = CliRunner(env={"OPENAI_BASE_URL": f"{url}/v1"})
        for command, arguments in JSON_COMMANDS.items():
            ours, dashes, program = arguments.format(url=f"{url}/v1", **known).partition(" -- ")
            done = runner.invoke(
                command_line, f"{command} {ours} --format json{dashes}{program}", catch_exceptions=False
            )
            assert done.stdout.startswith("{"), f"`unsilent {command} {arguments}` printed no JSON: {done.output}"
            document = json.loads(done.stdout)
            found |= {f"{command.strip()}: {path}" for path in _paths(document)}
            if command == "project token":
                known["token"] = document["tokens"][0]["id"]
    return sorted(found)


def _paths(value, path=""):
    if isinstance(value, list):
        yield from (each for item in value for each in _paths(item, f"{path}[]"))
    elif isinstance(value, dict) and not path.endswith(MAPS):
        for key, item in value.items():
            yield f"{path}.{key}"
            yield from _paths(item, f"{path}.{key}")


def typed_json(*more):
    """The fields of reports and of experiments' results, also those that a given run leaves empty."""
    experiments = import_module("unsilent.experiments")
    results = [getattr(experiments, name) for name in experiments.__all__ if name.endswith("Result")]
    waiting, seen = [import_module("unsilent").Report, *results, *more], set()
    while waiting:
        kind = waiting.pop()
        waiting += typing.get_args(kind)
        if _is_ours(kind) and issubclass(kind, msgspec.Struct) and kind not in seen:
            seen.add(kind)
            waiting += [field.type for field in msgspec.structs.fields(kind)]
    return sorted({f"{kind.__name__}.{name}" for kind in seen for name in kind.__struct_encode_fields__})


def routes():
    from unsilent.model import Settings
    from unsilent.server.options import Options
    from unsilent.server.serving import build_app
    from unsilent.server.site import open_site
    from unsilent.server.web.routes import ROUTES
    from unsilent.store import locate

    with open_site(Options(), Settings(), locate(Path("served"))) as site:
        found = {(route.resource.canonical, route.method) for route in build_app(site).router.routes()}
    for route in ROUTES:
        path = re.sub(r":[^}]*", "", route.pattern)
        found |= {(f"{path}?{name}", route.method) for name in route.takes.split()}
    return [f"{method} {path}" for path, method in sorted(found) if method != "HEAD"]


def json_types():
    from unsilent.monitor.alerts.history import History
    from unsilent.server.web.routes import ROUTES

    return typed_json(History, *(typing.get_type_hints(route.answer)["return"] for route in ROUTES))


def rules():
    return [f"{rule.family}/{rule.name}" for rule in import_module("unsilent.rules.registry").own_rules().values()]


LISTERS = {
    "python": python_names, "commands": commands, "json-printed": printed_json, "json-types": json_types,
    "routes": routes, "rules": rules,
}  # fmt: skip

if __name__ == "__main__":
    os.environ.pop("UNSILENT_STORE", None)
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for name in sys.argv[1:] or LISTERS:
            (PINS / f"{name}.txt").write_text("".join(f"{line}\n" for line in LISTERS[name]()), "utf-8")
        os.chdir(TESTS)
