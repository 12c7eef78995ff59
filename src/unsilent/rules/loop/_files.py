"""The files of a coding run: which are tests, which the agent made, and which it changed."""

import re

from unsilent.story import Action, Story
from unsilent.story.effects import Effect, effect_of
from unsilent.story.results import outcome_of
from unsilent.text.patterns import compiled

LISTING = ("ls", "find", "tree", "list")
"""Verbs that show the names of files, and nothing of what they hold."""
_TEST = compiled(r"(?:^|/)(?:(?:tests?|specs?|__tests__|testing)/|tests?[_.])|(?:[_.](?:test|spec)|Test)s?\.\w+$")
_ENDINGS = "py|[cm]?[jt]sx?|go|rs|rb|java|kt|php|cs|c|cc|cpp|h|swift|scala|vue|exs?"
FILE = compiled(rf"(?<![\w./\\@-])((?:[A-Za-z]:)?[\w./\\@-]{{1,250}}\.(?:{_ENDINGS}))\b", re.ASCII)


def is_test(path: str) -> bool:
    return bool(_TEST.search(path))


def name_of(path: str) -> str:
    return path.rpartition("/")[2]


def edits_in(story: Story) -> list[tuple[Action, Effect]]:
    """Those that went through. A shell command that also runs something may fail after its edit."""
    return story.fact(_edits)


def _edits(story: Story) -> list[tuple[Action, Effect]]:
    edits = ((action, effect) for action in story.actions if (effect := effect_of(action)).kind == "edit")
    return [(action, effect) for action, effect in edits if effect.runs or outcome_of(action).state != "error"]


def own_files(story: Story) -> frozenset[str]:
    """The names of the files that the agent wrote whole before it had read or changed them."""
    return story.fact(_own_files)


def _own_files(story: Story) -> frozenset[str]:
    own: set[str] = set()
    known: set[str] = set()
    for action in story.actions:
        effect = effect_of(action)
        own.update(name_of(path) for path in effect.creates if name_of(path) not in known)
        if effect.edits or (effect.reads and outcome_of(action).state != "error"):
            known.update(map(name_of, (*effect.reads, *effect.edits)))
    return frozenset(own)
