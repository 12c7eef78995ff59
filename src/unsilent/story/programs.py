"""Which programs a call ran, so that what they printed can be told from what they only showed."""

import re

from unsilent.story.moments import Action

_COMMAND_KEYS = ("command", "cmd", "commands", "script", "keystrokes", "命令")
_EDITOR_KEYS = ("path", "file_path")
_HEREDOC = re.compile(r"""<<-?\s?['"]?(\w+)['"]?""")
_TOKEN = re.compile(r"""(?:[^\s'"|;&()\\]|\\.|'[^']*'|"(?:[^"\\]|\\.)*"|(?<=>)&)+|[|;&()\n]""", re.S)
_PREFIXES = frozenset(
    {"sudo", "time", "env", "nohup", "exec", "xargs", "timeout", "do", "then", "else", "if", "!", "{"}
)
_NEUTRAL = frozenset({"cd", "pushd", "popd", "export", "source", ".", "set", "true", "done", "fi", "for", "}", "sleep"})
_SHOWING = frozenset({
    "cat", "head", "tail", "less", "more", "sed", "awk", "nl", "grep", "egrep", "fgrep", "zgrep", "zcat", "rg", "ag",
    "ls", "find", "tree", "wc", "sort", "uniq", "cut", "tr", "diff", "echo", "printf", "jq", "bat", "type", "pwd",
    "journalctl", "dmesg", "strings", "get-content", "select-string", "findstr", "man",
})  # fmt: skip
_SHOWING_VERBS = frozenset({"log", "logs", "show", "diff", "grep", "blame", "status", "describe", "view"})
_WITH_VERBS = frozenset({"git", "hg", "svn", "docker", "podman", "kubectl", "gh", "heroku", "pm2", "systemctl"})
_MAX_CHARS = 4_000


def command_of(action: Action) -> str:
    """Empty where the call is no shell command. An editor's `command` is only the name of an operation."""
    value = next((action.args[key] for key in _COMMAND_KEYS if key in action.args), "")
    if isinstance(value, list):
        words = [word for word in value if isinstance(word, str)]
        value = words[2] if len(words) == 3 and words[1] in ("-c", "-lc") else " ".join(words)
    if not isinstance(value, str) or (value.isidentifier() and any(key in action.args for key in _EDITOR_KEYS)):
        return ""
    return value


def programs_of(action: Action) -> list[list[str]]:
    """The words of each simple command, in order, without here-documents, prefixes and changes of directory."""
    return action.fact(_programs)


def only_shows(action: Action) -> bool:
    """Its output is the content of files, logs or history."""
    programs = programs_of(action)
    return bool(programs) and all(map(shows, programs))


def shows(words: list[str]) -> bool:
    return words[0] in _SHOWING or (words[0] in _WITH_VERBS and not _SHOWING_VERBS.isdisjoint(words[1:4]))


def _programs(action: Action) -> list[list[str]]:
    found: list[list[str]] = [[]]
    for token in _TOKEN.findall(_without_heredocs(command_of(action))[:_MAX_CHARS].replace("\\\n", " ")):
        if token in "|;&()\n":
            found.append([])
        elif found[-1]:
            found[-1].append(token.strip("'\""))
        elif token not in _PREFIXES and "=" not in token and token[0] != "-" and not token[0].isdigit():
            found[-1].append(token.strip("'\"").rpartition("/")[2].lower() or token)
    return [words for words in found if words and words[0] not in _NEUTRAL and words[0][0] != "#"]


def _without_heredocs(command: str) -> str:
    kept, position = [], 0
    while (start := _HEREDOC.search(command, position)) and (body := command.find("\n", start.end())) >= 0:
        kept.append(command[position:body])
        end = command.find(f"\n{start[1]}", body)
        position = len(command) if end < 0 else end + 1 + len(start[1])
    return "".join([*kept, command[position:]])
