"""The effect of a tool call: a shell, an editor, code, SQL, an HTTP request or a business tool."""

import re
import shlex
from collections.abc import Iterator, Mapping
from typing import Any

from unsilent.story.effects.code import effect_of_code
from unsilent.story.effects.effect import Change, Effect, Kind, distinct, placed
from unsilent.story.effects.names import hint, meaning_of_description, meaning_of_name, name_parts
from unsilent.story.effects.patches import effect_of_patch, is_patch
from unsilent.story.effects.programs import effect_of_line
from unsilent.story.moments import Action
from unsilent.text.patterns import compiled

_COMMAND = ("command", "cmd", "commands", "commandline", "shellcommand", "keystrokes", "命令")
_OPERATION = ("command", "action", "operation", "op", "method", "httpmethod", "操作")
_PATH = (
    "path", "filepath", "file", "filename", "targetfile", "absolutepath", "relativepath", "notebookpath",
    "路径", "文件", "文件路径", "文件名",
)  # fmt: skip
_OLD = ("oldstr", "oldstring", "oldtext", "old", "search", "find", "original", "oldcontent", "原内容", "旧内容")
_NEW = ("newstr", "newstring", "newtext", "new", "replace", "replacement", "newcontent", "newsource", "新内容")
_WHOLE = ("content", "contents", "filetext", "text", "code", "内容")
_SHELL_NAMES = frozenset({"bash", "shell", "sh", "terminal", "powershell", "cmd", "zsh", "终端"})
_DATABASE_NAMES = frozenset({"sql", "db", "database", "sqlite", "postgres", "mysql", "execute", "run"})
_ID_KEY = compiled(r"(?:(?:\b|_)(?i:ids?|no|number|numbers|sku|key|uuid|ref|code)|[a-z]I[dD]s?|号|编码)\Z")
_ID_VALUE = compiled(r"(?=.*\d)(?=.*[A-Za-z])(?!\d{4}-\d\d-)#?[A-Za-z0-9][\w-]{3,63}\Z", re.ASCII)
_SQL = compiled(
    r"(?i)(?:\A|;)\s*(?:(select\b|with \w+ as\b|show tables|explain select|pragma )"
    r"|(insert(?= into)|update(?= \S+\s+set\b)|delete(?= from)|truncate\b|(?:drop|alter|create)(?= \w+ \S)))"
)
_OPERATIONS = ("read", "edit", "write")
_MOST_IDS = 100


def effect_of(action: Action) -> Effect:
    return action.fact(_effect)


def _effect(action: Action) -> Effect:
    args = {key.lower().replace("_", ""): value for key, value in action.args.items()}
    parts = name_parts(action.tool)
    kind, verb = meaning_of_name(action.tool)
    if kind == "unknown" and action.definition:
        kind, verb = meaning_of_description(action.definition)
    if kind == "finish" and "transfer" in parts and "amount" in args:
        kind, verb = "write", "transfer"  # of money, and not of the conversation
    if kind in ("idle", "finish"):
        return Effect(kind=kind, verb=verb)
    is_shell = bool(_SHELL_NAMES.intersection(parts)) and kind not in ("read", "wait")
    if line := _line(args) or (action.arguments if is_shell and not args else ""):
        return effect_of_line(line)
    if "command" in args and is_shell:
        return Effect(kind="wait", verb="wait")  # an empty command asks a running one for more output
    patch = _text(args, ("patch", "diff", "input", "patchtext")) if args else action.arguments
    if kind != "read" and is_patch(patch):
        return effect_of_patch(patch)
    if (operation := _text(args, _OPERATION)) and (meant := meaning_of_name(operation[:40]))[0] in _OPERATIONS:
        kind, verb = meant if kind in ("unknown", "run", "edit") or "method" not in args else (kind, verb)
    if path := _text(args, _PATH):
        is_file = {"file", "editor", "notebook"} & {*parts} or not path.startswith("/") or "." in path
        if is_file and (effect := _on_file(placed(path), args, kind, verb)):
            return effect
    if kind in ("run", "unknown") and (code := _text(args, ("code", "代码", "script")) if args else ""):
        return effect_of_code(code, verb or "run")
    if (sql := sql_of(action)) and (statements := _SQL.findall(sql)):
        written = next((write.lower() for _, write in statements if write), "")
        kind, verb = ("write", written) if written else ("read", "select")
    elif (is_read_only := hint(action.definition, "readOnlyHint")) is not None:
        kind = ("wait" if kind == "wait" else "read") if is_read_only else ("run" if kind == "run" else "write")
    elif hint(action.definition, "destructiveHint") and kind == "unknown":
        kind = "write"
    kind = "write" if kind == "edit" else kind
    return Effect(kind=kind, verb=verb, runs=kind == "run", ids=distinct(_ids(action.args))[:_MOST_IDS])


def sql_of(action: Action) -> str:
    """The argument that may be SQL. A search's query is not."""
    is_database = not _DATABASE_NAMES.isdisjoint(name_parts(action.tool))
    keys = ("sql", "statement", "query", "q") if is_database or action.tool.endswith("query") else ("sql", "statement")
    return _text(action.args, keys)[:20_000] if action.args else ""


def _text(args: Mapping[str, Any], keys: tuple[str, ...]) -> str:
    for key in keys:
        if key in args and (value := args[key]) and isinstance(value, str):
            return value
    return ""


def _line(args: Mapping[str, Any]) -> str:
    """An editor's `command` is one word that comes with a path."""
    for key in _COMMAND:
        value = args.get(key)
        if isinstance(value, list) and value and all(isinstance(word, str) for word in value):
            return "\n".join(value) if key == "commands" else shlex.join(value)
        if isinstance(value, str) and value.strip() and not (value.isidentifier() and _text(args, _PATH)):
            return value
    return ""


def _on_file(path: str, args: Mapping[str, Any], kind: Kind, verb: str) -> Effect | None:
    if kind == "read":
        return Effect(kind=kind, verb=verb, reads=(path,))
    if verb == "delete":
        return Effect(kind="write", verb=verb, removes=(path,))
    listed = args.get("edits")
    pieces = [
        {key.lower().replace("_", ""): value for key, value in piece.items()}
        for piece in (listed if isinstance(listed, list) else [args])
        if isinstance(piece, dict)
    ]
    changes = tuple(Change(path, _text(piece, _OLD), _text(piece, _NEW) or _text(piece, _WHOLE)) for piece in pieces)
    has_old = any(change.old for change in changes)
    if not (kind == "edit" or (kind == "write" and verb in ("create", "update", "save", "add")) or has_old):
        return None
    is_whole = verb in ("create", "write", "save") and not has_old and not args.get("append")
    return Effect(kind="edit", verb=verb or "edit", edits=(path,), creates=(path,) if is_whole else (), changes=changes)


def _ids(value: object, key: str = "", depth: int = 0) -> Iterator[str]:
    if isinstance(value, dict | list) and depth < 6:
        for name, item in value.items() if isinstance(value, dict) else ((key, item) for item in value):
            yield from _ids(item, name, depth + 1)
    elif isinstance(value, str | int) and not isinstance(value, bool) and 0 < len(text := str(value)) <= 128:
        is_named = _ID_KEY.search(key[-40:]) and not (key == "code" and " " in text)
        if is_named or _ID_VALUE.match(text):
            yield text
