"""Every regular expression of the package, found by reading its source and its data files."""

import ast
import builtins
import hashlib
import re
from collections import defaultdict
from contextlib import suppress
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

import msgspec

PACKAGE = Path(__file__).resolve().parents[2] / "src" / "unsilent"
_FLAGS_AT = {"compile": 1, "match": 2, "fullmatch": 2, "search": 2, "findall": 2, "finditer": 2, "split": 3, "sub": 4}
_FLAGS_AT["subn"] = 4
_USES_PATTERNS = re.compile(r"^\s*(?:import|from) re(?:gex)?\b|\b(?:compiled|sieved)\(", re.MULTILINE)
_HAS_REPEAT = re.compile(r"[*+]|\{\d*,\d*\}")
_OTHER_IMPORT = re.compile(r"^\s*(?:import re as|from re import|import regex|from regex import).*", re.MULTILINE)


class _Unknown(str):
    """For what is known only at run time, such as a tool's name."""

    def __getattr__(self, name):
        if name.startswith("_"):
            raise AttributeError(name)
        return self


_STAND_IN = _Unknown("ab")


class Found(NamedTuple):
    place: str
    """The file, and the constant, function or key."""
    pattern: str | bytes
    flags: int = 0
    method: str = "search"
    is_known: bool = True
    """If not, `pattern` is the code that makes it."""

    @property
    def digest(self):
        return hashlib.sha256(ascii(self[1:] if self.is_known else self).encode()).hexdigest()[:10]


def all_patterns():
    """Those with a repeat. The others take linear time by their form."""
    sources = {path.relative_to(PACKAGE): path.read_text(encoding="utf-8") for path in sorted(PACKAGE.rglob("*.py"))}
    found = [item for name, source in sources.items() for item in in_source(name, source, sources.values())]
    for name, table in _tables().items():
        found += _in_data(table, f"data/{name}.toml:")
    return [item for item in dict.fromkeys(found) if not item.is_known or _HAS_REPEAT.search(str(item.pattern))]


def in_source(name, source, others=()):
    if not _USES_PATTERNS.search(source):
        return
    yield from (Found(name.as_posix(), line, is_known=False) for line in _OTHER_IMPORT.findall(source))
    module = vars(import_module(".".join(("unsilent", *name.with_suffix("").parts)).removesuffix(".__init__")))
    tree = ast.parse(source)
    for top in (inner for node in tree.body for inner in (node.body if isinstance(node, ast.ClassDef) else [node])):
        place = f"{name.as_posix()}:{getattr(top, 'name', '') or _target(top)}"
        calls = [(parent, node) for parent in ast.walk(top) for node in ast.iter_child_nodes(parent) if _function(node)]
        made = _made_from_tables(top, module) if calls else []
        yield from (Found(place, pattern.pattern, pattern.flags) for pattern in made)
        for parent, call in [] if made else calls:
            given = [word.value for word in call.keywords if word.arg == "flags"]
            given += call.args[_FLAGS_AT[_function(call)] :]
            flags = sum(value for flag in given for value in _values(flag, top, module)[:1] if isinstance(value, int))
            uses = _uses(call, parent, source, others if parent is top else ())
            method = min(uses) if uses and uses <= {"match", "fullmatch"} else "search"
            values = _values(call.args[0], top, module)
            patterns = [value for value in values if type(value) in (str, bytes)]
            yield from (Found(place, pattern, flags, method) for pattern in patterns)
            if not patterns:
                yield Found(place, ast.unparse(call.args[0]), is_known=False)


@cache
def _tables():
    return {path.stem: msgspec.toml.decode(path.read_bytes()) for path in sorted(PACKAGE.glob("data/*.toml"))}


def _made_from_tables(top, module):
    """A function that joins a table's words into a pattern is called with each key that it accepts."""
    if not isinstance(top, ast.FunctionDef) or not top.returns or ast.unparse(top.returns) != "re.Pattern[str]":
        return []
    pairs = [(name, key) for name, table in _tables().items() for key in _keys(table)]
    options = {
        0: [()],
        1: dict.fromkeys(pair[1:] for pair in pairs),
        2: pairs + [(key, _STAND_IN) for _, key in pairs],
    }.get(count := len(top.args.args), ())
    with suppress(Exception):
        if count and module[top.name](*[_STAND_IN] * count):
            return []
    made = []
    for arguments in options:
        with suppress(Exception):
            made.append(module[top.name](*arguments))
    return made


def _keys(table):
    for key, value in table.items():
        yield key
        yield from _keys(value) if isinstance(value, dict) else ()


def _in_data(value, place):
    """Any text that compiles is taken for a pattern."""
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _in_data(inner, f"{place}{key}" if place.endswith(":") else f"{place}.{key}")
    elif isinstance(value, list):
        for inner in value:
            yield from _in_data(inner, place)
    elif isinstance(value, str) and _HAS_REPEAT.search(value):
        with suppress(re.error, Warning):
            is_english = place.endswith(".en")  # which `story.wording` matches only as whole words
            yield Found(place, re.compile(rf"(?a)\b(?:{value})(?!\w)" if is_english else value).pattern)


def _target(node):
    return getattr(getattr(node, "target", None) or getattr(node, "targets", [None])[0], "id", "")


def _function(node):
    """Which function of `re` it calls."""
    name = ast.unparse(node.func) if isinstance(node, ast.Call) and node.args else ""
    if name in ("compiled", "sieved"):
        return "compile"
    return name[3:] if name[:3] == "re." and name[3:] in _FLAGS_AT else None


def _uses(call, parent, source, others):
    """The methods that are called on it. One that is only ever matched is not tried at every place in a text."""
    if _function(call) != "compile":
        return {_function(call)}
    if isinstance(parent, ast.Attribute):
        return {parent.attr}
    if not (name := _target(parent)):
        return set()
    texts = [source, *(other for other in others if name[0] != "_" and name in other)]
    return {use for text in texts for use in re.findall(rf"\b{name}\b(?! = )(?:\.(\w+))?", text)} - {"pattern"}


def _values(expression, top, module, outer=()):
    """What the expression may come to, going by the assignments and loops of its function."""
    inner = {
        id(name)
        for part in ast.walk(expression)
        if isinstance(part, ast.comprehension)
        for name in ast.walk(part.target)
    }
    names = {node.id for node in ast.walk(expression) if isinstance(node, ast.Name)}
    names -= {node.id for node in ast.walk(expression) if id(node) in inner and isinstance(node, ast.Name)}
    options = defaultdict(list)
    for name in sorted(names - module.keys() - vars(builtins).keys()):
        options[name] = ([] if name in outer else _assigned(name, top, module, (*outer, name))) or [_STAND_IN]
    code, values = compile(ast.Expression(expression), "pattern", "eval"), []
    for nth in range(max(map(len, options.values()), default=1)):
        with suppress(Exception):
            values.append(eval(code, {**module, **{name: given[nth % len(given)] for name, given in options.items()}}))
    return values


def _assigned(name, top, module, outer):
    values = []
    for node in ast.walk(top):
        is_loop = isinstance(node, ast.For | ast.comprehension)
        target = node.target if is_loop else node.targets[0] if isinstance(node, ast.Assign) else None
        parts = [getattr(part, "id", "") for part in getattr(target, "elts", [target])]
        if name in parts:
            for value in _values(node.iter if is_loop else node.value, top, module, outer):
                with suppress(Exception):
                    for item in value if is_loop else [value]:
                        values.append([*item][parts.index(name)] if len(parts) > 1 else item)
    return values
