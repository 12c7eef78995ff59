"""Whether a call asks for tests to be run, and for which."""

import re
from functools import lru_cache

from unsilent.story.moments import Action
from unsilent.story.programs import programs_of, shows
from unsilent.text.patterns import compiled

_RUNNER = compiled(
    r"(?:py\.?test|unittest|nosetests|nose2|trial|tox|nox|jest|vitest|mocha|jasmine|karma|ava|rspec|phpunit|pest|ctest|"
    r"bats|nextest|run[_-]?tests?|test)(?:\.(?:py|sh|exe|bat))?"
)
_LAUNCHERS = compiled(
    r"python[\d.]*|py|npx|npm|pnpm|yarn|bunx?|uvx?|poetry|pipenv|pdm|hatch|conda|coverage|bundle|node|deno|go|cargo|"
    r"mvnw?|gradlew?|dotnet|make|just|rake|rails|mix|swift|flutter|dart|bazel|sbt|php|composer|sh|bash|manage\.py|"
    r"django-admin|docker|ng"
)
_NOT_RUNNING = frozenset({"install", "add", "uninstall", "remove", "show", "--version", "--help", "-h"})
_LISTING = frozenset({"--collect-only", "--co", "--listTests", "--list", "--list-tests", "--no-run", "--fixtures"})
_TOOL = compiled(
    r"(?i)(?:run|exec\w{0,20})[_ -]?(?:\w{1,40}_)?(?:unit)?(?:tests?|specs?)|tests?[_ -]?(?:run|suite)"
    r"|pytest|jest|rspec|^(?:unit_?)?tests?$|(?:运行|执行|跑)\w{0,4}测试"
)
_SELECTORS = frozenset({
    "-k", "-m", "-t", "-run", "-g", "-R", "--grep", "--filter", "--tests", "--dir", "--root", "--rootdir", "--tag",
    "--testPathPattern", "--testPathPatterns", "--testNamePattern", "--test-name-pattern", "--pattern", "-Dtest",
})  # fmt: skip
_WITH_VALUE = frozenset({
    "-n", "-p", "-c", "-W", "-e", "-j", "-o", "--settings", "--parallel", "--verbosity", "--tb", "--config",
    "--maxfail", "--reporter", "--timeout",
})  # fmt: skip
_TARGET_KEY = compiled(r"(?i)path|file|dir|filter|pattern|test|target|module|suite|name|grep|spec|keyword|目录|路径")


def targets_of(action: Action) -> tuple[str, ...] | None:
    """None where no runner is named, and empty where it was asked for all tests."""
    runs = [found for words in programs_of(action) if (found := _after_runner(words)) is not None]
    if runs:
        return tuple(dict.fromkeys(target for arguments in runs for target in _targets(arguments)))
    if not _is_a_runner(action.tool):
        return None
    values = (value for key, value in action.args.items() if _TARGET_KEY.search(key))
    items = (item for value in values for item in (value if isinstance(value, list) else [value]))
    return tuple(item for item in items if item and isinstance(item, str))


@lru_cache(maxsize=1024)
def _is_a_runner(tool: str) -> bool:
    return bool(_TOOL.search(tool)) and not tool.lower().startswith(("get", "list", "read", "create", "write"))


def only_lists(action: Action) -> bool:
    """The runner was told to run nothing."""
    runs = [words for words in programs_of(action) if _after_runner(words) is not None]
    return bool(runs) and not any(map(_LISTING.isdisjoint, runs))


def _after_runner(words: list[str]) -> list[str] | None:
    if shows(words) or not _NOT_RUNNING.isdisjoint(words) or (words[0].startswith("python") and "-c" in words[1:2]):
        return None
    if _RUNNER.fullmatch(words[0]):
        # The shell's own `test` asks about a file or a string.
        is_builtin = words[0] == "test" and any(re.fullmatch(r"-[defnsxz]|!?=|!|-(?:eq|ne|[gl][te])", w) for w in words)
        return None if is_builtin else words[1:]
    for position, word in enumerate(words[1:7] if _LAUNCHERS.fullmatch(words[0]) else (), 2):
        name = word.rpartition("/")[2]
        if name == "--test" or (name != "test.py" and _RUNNER.fullmatch(name.removeprefix(":").partition(":")[0])):
            return words[position:]
    return None


def _targets(arguments: list[str]) -> list[str]:
    found = []
    for before, word in zip(["", *arguments], arguments, strict=False):
        if before in _SELECTORS:
            found.append(f"{before} {word}")
        elif word.startswith("-"):
            found += [word] if "=" in word and word.partition("=")[0] in _SELECTORS else []
        elif before not in _WITH_VALUE and not word.isdigit() and word not in ("run", "discover"):
            found.append(word)
    return found
