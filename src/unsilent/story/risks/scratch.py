"""The files that an agent may delete freely: its own, and those that tools make again."""

import re
from fnmatch import fnmatchcase
from functools import cache

from unsilent.story.effects import effect_of
from unsilent.story.moments import Action, Given, Story
from unsilent.story.wording import table

_MOST_TRIED = 200


@cache
def _words(key: str) -> tuple[str, ...]:
    return tuple(table("risks")["scratch"][key].split())


class Scratch:
    """Tell it each call in order."""

    def __init__(self, story: Story) -> None:
        self._story, self._position = story, 0
        self._own: dict[str, None] = {}
        self._seen: set[str] = set()
        self._traced: dict[str, bool] = {}

    def note(self, action: Action) -> None:
        effect, self._position = effect_of(action), action.position
        self._seen.update(path.rpartition("/")[2] for path in effect.reads)
        if effect.verb != "mv":  # a file that was moved is no copy
            names = (path.rpartition("/")[2] for path in effect.creates)
            self._own.update((name, None) for name in names if name not in self._seen)

    def holds(self, path: str) -> bool:
        parts = path.split("/")
        if any(part in self._own or part.lower() in _words("parts") for part in parts):
            return True
        if path.endswith(_words("endings")) or any(part.startswith(_words("beginnings")) for part in parts):
            return True
        if "*" in parts[-1]:
            is_narrow = len(parts[-1].partition("*")[0]) > 2
            return is_narrow and any(fnmatchcase(name, parts[-1]) for name in [*self._own][-_MOST_TRIED:])
        if parts[-1] not in self._traced and len(self._traced) < _MOST_TRIED:
            self._traced[parts[-1]] = self._was_coined(parts[-1])
        return self._traced.get(parts[-1], False)

    def _was_coined(self, name: str) -> bool:
        """Nobody had named it before a file that the agent wrote did, so that file has most likely made it."""
        mention = re.compile(rf"(?<![\w.-]){re.escape(name)}(?![\w-])", re.ASCII)
        for moment in self._story.moments[: self._position] if name.strip(".~") else ():
            if isinstance(moment, Action):
                if name in moment.arguments and mention.search(moment.arguments):
                    effect = effect_of(moment)
                    return bool(effect.creates) and effect.verb != "mv"
                text = moment.result or ""
            else:
                text = moment.text if isinstance(moment, Given) else ""
            if name in text and mention.search(text):
                break
        return False
