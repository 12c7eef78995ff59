"""The effect of a shell command line, from what is known of each program in it."""

import re
from collections.abc import Callable, Iterable
from functools import cache
from itertools import pairwise

from unsilent.story.effects.code import effect_of_code
from unsilent.story.effects.effect import Change, Effect, Kind, combined, placed
from unsilent.story.effects.patches import effect_of_patch
from unsilent.story.effects.shell import Command, commands_in
from unsilent.story.wording import table
from unsilent.text.patterns import compiled

_PATH = compiled(r"(?=.*[./]|[A-Z]\w+file\Z)[^\s|<>=(){}^,;]{1,300}\Z")
_SUBSTITUTION = compiled(r"s([/|#@])((?:(?!\1)[^\\]|\\.)*)\1((?:(?!\1)[^\\]|\\.)*)\1\w*\s*\Z")
_ADDRESS = compiled(r"[\d,$ ]*(?:/[^/]*/ ?)?")
_INTERPRETER = compiled(r"python[\d.]*|py|node")
_HANDS_IN = "SUBMIT_FINAL_OUTPUT", "AGENT_FINAL_OUTPUT"


@cache
def _kinds() -> dict[str, Kind]:
    programs = table("effects")["programs"]
    return {name.replace("+", " "): kind for kind, names in programs.items() for name in names.split()}


def effect_of_line(line: str) -> Effect:
    is_edit_block = line.startswith("edit ") and line.rstrip().endswith("end_of_edit")  # SWE-agent's own command
    commands = commands_in(line.partition("\n")[0] if is_edit_block else line)
    effects = [effect for command in commands for effect in (_of_program(command), _of_redirects(command)) if effect]
    return combined(effects, line, commands)


def subcommand_of(command: Command) -> str:
    words = command.words
    follows_option = ("-C", "-c", "-n", "--namespace", "--context") if command.program in ("git", "kubectl") else ()
    pairs = pairwise(words)
    return next((word for before, word in pairs if word[:1] != "-" and before not in follows_option), "")


def _of_program(command: Command) -> Effect | None:
    program = command.program
    if not program:
        return None
    if special := _SPECIAL.get(program):
        return special(command)
    if _INTERPRETER.fullmatch(program):
        return _interpreter(command)
    return _by_table(command)


def _by_table(command: Command) -> Effect:
    verb = f"{command.program} {subcommand_of(command)}"
    verb = verb if verb in _kinds() else command.program
    kind = _kinds().get(verb, "run")
    paths = _paths(command, (*command.operands, *command.sources)) if kind in ("read", "edit") else ()
    if kind == "edit":
        return Effect(kind=kind, verb=verb, edits=tuple(path for path in paths if path != "."))
    return Effect(kind=kind, verb=verb, reads=paths, runs=kind == "run")


def _of_redirects(command: Command) -> Effect | None:
    """Keeping a program's output in a file is no edit."""
    if not (command.overwrites or command.appends):
        return None
    if command.program not in ("", "cat", "echo", "printf", "sed", "awk", "head", "tail"):
        return Effect(kind="idle", creates=_placed(command, command.overwrites))
    return _written(command, command.overwrites, command.appends)


def _written(command: Command, overwritten: Iterable[str], appended: Iterable[str]) -> Effect:
    text = command.document or (" ".join(command.operands) if command.program in ("echo", "printf") else "")
    creates = _placed(command, overwritten)
    edits = creates + _placed(command, appended)
    changes = tuple(Change(path, "", text) for path in edits)
    return Effect(kind="edit", verb="write", edits=edits, creates=creates, changes=changes)


def _placed(command: Command, words: Iterable[str]) -> tuple[str, ...]:
    return tuple(placed(word, command.folder) for word in words if word)


def _paths(command: Command, words: Iterable[str]) -> tuple[str, ...]:
    return _placed(command, (word for word in words if len(word) < 300 and _PATH.match(word)))


def _echo(command: Command) -> Effect:
    return Effect(kind="finish" if command.words[-1].endswith(_HANDS_IN) else "idle", verb=command.program)


def _search(command: Command) -> Effect:
    words = command.words
    operands = [
        word
        for before, word in pairwise(words)
        if word[:1] != "-" and before not in ("-A", "-B", "-C", "-m", "-F" if command.program == "awk" else "-g")
    ]
    return Effect(kind="read", verb=command.program, reads=_paths(command, (*operands[1:], *command.sources)))


def _stream_editor(command: Command) -> Effect:
    words, operands = command.words, [word for word in command.operands if word]
    pairs = pairwise(words)
    given = [word for before, word in pairs if re.fullmatch(r"-\w*[ef]", before)]
    scripts = given or operands[:1]
    paths = _placed(command, (word for word in operands if word not in scripts))
    if not any(re.match(r"-[a-zA-Z0]{0,3}i|--in-place", word) for word in words):
        is_sed = command.program == "sed"
        return Effect(kind="read" if is_sed else "run", verb=command.program, reads=paths, runs=not is_sed)
    found = (_SUBSTITUTION.match(script, _ADDRESS.match(script).end()) for script in scripts)  # type: ignore[union-attr]
    texts = [(each[2].replace("\\", ""), each[3].replace("\\", "")) for each in found if each]
    changes = tuple(Change(path, old, new) for path in paths for old, new in texts)
    return Effect(kind="edit", verb=command.program, edits=paths, changes=changes)


def _tee(command: Command) -> Effect:
    files = [word for word in command.operands if not word.startswith("/dev/")]
    if not command.document or not files:
        return Effect(kind="idle", verb="tee", creates=_placed(command, files))
    return _written(command, (), files) if command.has_flag("a", "--append") else _written(command, files, ())


def _copy(command: Command) -> Effect:
    paths = _placed(command, command.operands)
    return Effect(kind="edit", verb=command.program, edits=paths[-1:], creates=paths[-1:])


def _make(command: Command) -> Effect:
    return Effect(kind="write", verb=command.program, creates=_placed(command, command.operands))


def _remove(command: Command) -> Effect:
    return Effect(kind="write", verb="delete", removes=_placed(command, command.operands))


def _find(command: Command) -> Effect:
    words = command.words
    if "-delete" in words or ("-exec" in words and "rm" in words):
        return Effect(kind="write", verb="delete")
    if "-exec" in words and "sed" in words and "-i" in words:
        return Effect(kind="edit", verb="sed")
    return Effect(kind="read", verb="find")


def _patch(command: Command) -> Effect:
    if command.has_flag("", "--check", "--dry-run", "--stat"):
        return Effect(kind="read", verb="patch")
    return effect_of_patch(command.document or "\n".join(command.operands), command.folder)


def _git(command: Command) -> Effect:
    action, words = subcommand_of(command), command.words
    if action == "apply":
        return _patch(command)
    if action == "clone":
        name = words[-1].rstrip("/").rpartition("/")[2].removesuffix(".git") if ":" in words[-1] else words[-1]
        return Effect(kind="write", verb="git clone", creates=_placed(command, [name]))
    if action in ("stash", "branch", "remote", "tag") and ("list" in words or "show" in words):
        return Effect(kind="read", verb=f"git {action}")
    if action in ("branch", "remote", "tag") and len(command.operands) == 1:
        return Effect(kind="read", verb=f"git {action}")
    if (action in ("checkout", "switch") and command.has_flag("bc")) or (action == "reset" and "--hard" not in words):
        return Effect(kind="write", verb=f"git {action}")
    effect = _by_table(command)
    return Effect(kind="write", verb=f"git {action}") if effect.kind == "run" else effect


def _curl(command: Command) -> Effect:
    methods = {word.upper().removeprefix("-X") for word in command.words} & {"POST", "PUT", "PATCH", "DELETE"}
    sends = any(word in ("-d", "-F", "-T", "--json") or word.startswith("--data") for word in command.words)
    if methods or (sends and "-G" not in command.words):
        return Effect(kind="write", verb="delete" if "DELETE" in methods else "post")
    return Effect(kind="read", verb="get")


def _interpreter(command: Command) -> Effect:
    words, operands = command.words, command.operands
    if words[1:3] == ("-m", "pip"):
        return _by_table(Command(words[2:]))
    if operands and words[words.index(operands[0]) - 1] in ("-c", "-e"):
        return effect_of_code(operands[0], command.program, command.folder)
    if command.document and (not operands or "-" in words):
        return effect_of_code(command.document, command.program, command.folder)
    return Effect(kind="run", verb=command.program, runs=True)


_SPECIAL: dict[str, Callable[[Command], Effect]] = {
    **dict.fromkeys(("echo", "printf"), _echo),
    **dict.fromkeys(("grep", "egrep", "fgrep", "rg", "ag", "awk", "jq"), _search),
    **dict.fromkeys(("sed", "perl"), _stream_editor),
    **dict.fromkeys(("cp", "mv"), _copy),
    **dict.fromkeys(("mkdir", "touch", "create"), _make),
    **dict.fromkeys(("rm", "rmdir", "unlink", "shred", "del", "Remove-Item"), _remove),
    **dict.fromkeys(("patch", "apply_patch", "applypatch"), _patch),
    **{"tee": _tee, "find": _find, "git": _git, "curl": _curl},  # noqa: PIE800
}
