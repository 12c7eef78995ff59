"""Which record of the results each sentence of a reply is about."""

from collections.abc import Iterator
from functools import cached_property

from unsilent.story.facts.data import Field, fields_in, fields_of, results_before
from unsilent.story.facts.numerals import figures_in, number_in
from unsilent.story.facts.provenance import place_of
from unsilent.story.facts.words import is_field
from unsilent.story.moments import Action, Speech, Story
from unsilent.story.statements import prose_of, sentences_of
from unsilent.text.patterns import compiled

_JOINED = compiled(r"(?<![A-Za-z0-9])[A-Za-z0-9]+(?:[-_][A-Za-z0-9]+)+")
_MAX_NAMES = 2000
_MAX_NAME = 60
_MAX_NAMESAKES = 50
_MAX_LINES_BELOW = 5
_MAX_FIELD_LINE = 60


class Subject:
    """An object in a result, and the field that names it."""

    def __init__(self, action: Action, key: Field) -> None:
        self.action, self.key, self.name = action, key, str(key.value)

    @cached_property
    def numbers(self) -> list[Field]:
        return [field for field in fields_in(self.key.owner, self.key.path[:-1]) if number_in(field.value) is not None]

    def owner_of(self, field: Field) -> str:
        """The name of the record beside this one that has `field`."""
        keys = (key for key in fields_of(self.action) if key.name == self.key.name)
        owners = (key for key in keys if key.owner is field.owner or any(v is field.owner for v in key.owner.values()))
        return next((str(key.value) for key in owners), "another record")


def subjects_of(story: Story, speech: Speech) -> Iterator[tuple[str, list[Subject]]]:
    """Each sentence, with the one record that it names as each result has it, the latest first.

    Lines of `name: value` go with the record named above them. Nothing is yielded for a reply that names no record.
    """
    named: dict[str, list[Subject]] = {}
    prose = prose_of(speech)
    for action in results_before(story, speech):
        names = action.fact(_names)
        for name in filter(prose.__contains__, names):
            named.setdefault(name, []).extend(names[name])
    current: list[Subject] = []
    below = 0
    for sentence in sentences_of(speech) if named else ():
        here = [name for name in named if name in sentence and _is_named(name, sentence)]
        here = [name for name in here if not any(name != other and name in other for other in here)]
        if current and _is_a_field_line(sentence) and all(name in current[0].key.owner.values() for name in here):
            below, here = below + 1, []
            current = current if below <= _MAX_LINES_BELOW else []
        elif here and set.intersection(*({id(subject.key.owner) for subject in named[name]} for name in here)):
            current, below = min((named[name] for name in here), key=len), 0
        else:
            current = []
        yield sentence, current if len(current) <= _MAX_NAMESAKES else []
        if here and any(figure.is_money for figure in figures_in(sentence)):
            current = []  # a line that has its own price is no heading for the next


def _is_named(name: str, sentence: str) -> bool:
    """`api` is not named by `api-gateway`, nor by `old_api`."""
    if "-" in sentence or "_" in sentence:
        sentence = _JOINED.sub(lambda found: " " if name in found[0] and found[0] != name else found[0], sentence)
    return place_of(name, sentence) >= 0


def _is_a_field_line(sentence: str) -> bool:
    return len(sentence) <= _MAX_FIELD_LINE and (":" in sentence[:-1] or "：" in sentence[:-1])


def _names(action: Action) -> dict[str, list[Subject]]:
    found: dict[str, list[Subject]] = {}
    for field in fields_of(action):
        if type(value := field.value) is str and _is_key(field) and len(found) < _MAX_NAMES:
            shortest = 2 if not value.isascii() else 5 if value.isdigit() else 3
            if shortest <= len(value) <= _MAX_NAME:
                found.setdefault(value, []).append(Subject(action, field))
    return found


def _is_key(field: Field) -> bool:
    """An id or a name. A row with neither is known by its first cell."""
    if is_field(field.path[-1], "key"):
        return True
    is_first = field.value.istitle() and field.name == next(iter(field.owner)) and not is_field(field.name, "state")
    return is_first and not any(is_field(str(name), "key") for name in field.owner)
