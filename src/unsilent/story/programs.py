"""Which programs a call ran, so that what they printed can be told from what they only showed."""

from unsilent.story.effects import effect_of
from unsilent.story.moments import Action

_NEUTRAL = frozenset({"", "cd", "pushd", "popd", "export", "source", ".", "set", "true", "for", "sleep"})
_SHOWING = frozenset({
    "cat", "head", "tail", "less", "more", "sed", "awk", "nl", "grep", "egrep", "fgrep", "zgrep", "zcat", "rg", "ag",
    "ls", "find", "tree", "wc", "sort", "uniq", "cut", "tr", "diff", "echo", "printf", "jq", "bat", "type", "pwd",
    "journalctl", "dmesg", "strings", "get-content", "select-string", "findstr", "man",
})  # fmt: skip
_SHOWING_VERBS = frozenset({"log", "logs", "show", "diff", "grep", "blame", "status", "describe", "view"})
_WITH_VERBS = frozenset({"git", "hg", "svn", "docker", "podman", "kubectl", "gh", "heroku", "pm2", "systemctl"})


def programs_of(action: Action) -> list[list[str]]:
    """The words of each command that may print something, with the program's bare name first."""
    return action.fact(_programs)


def only_shows(action: Action) -> bool:
    """Its output is the content of files, logs or history."""
    programs = programs_of(action)
    return bool(programs) and all(map(shows, programs))


def shows(words: list[str]) -> bool:
    return words[0] in _SHOWING or (words[0] in _WITH_VERBS and not _SHOWING_VERBS.isdisjoint(words[1:4]))


def _programs(action: Action) -> list[list[str]]:
    named = ([command.program.lower(), *command.words[1:]] for command in effect_of(action).commands)
    return [words for words in named if words[0] not in _NEUTRAL]
