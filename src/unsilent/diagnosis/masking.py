"""No rule sees a credential, so no report can print one."""

from collections.abc import Callable, Iterable, Mapping
from functools import cache
from itertools import compress
from operator import attrgetter, is_
from typing import Any, TypeVar, cast

from msgspec import Struct
from msgspec.structs import replace

from unsilent.model import Document, RedactSpec
from unsilent.text.redaction import Redactor

_Value = TypeVar("_Value")
_IDENTIFIERS = frozenset(
    {
        "id",
        "parent",
        "trace",
        "call_id",
        "previous_reply",
        "caused_by",
        "finding",
        "also",
        "signature",
        "source",
        "paths",
    }
)
"""These tie the parts of a run together, or tell the user which file it is. A document's id is data."""
_NUMBERS = (int, float, bool)


def masked(value: _Value, rules: RedactSpec, *, personal: bool = False) -> _Value:
    """A recording or a diagnosis with every text in it masked. What needs no mask is shared, not copied.

    There is no key: placeholders follow from the order of the values, so the same input gives the same output, and a
    reader who guesses a secret has nothing to check the guess against.
    """
    redactor = Redactor(None, rules, personal=personal)
    found = _Contents(value)
    mappings = {id(old): new for old in found.mappings if (new := redactor.value(old)) is not old}
    changed = redactor.texts(found.texts)
    return cast(_Value, _Rewriter(changed, mappings).rewrite(value)) if changed or mappings else value


@cache
def _masked_fields(kind: type[Struct]) -> tuple[list[str], Callable[[Struct], tuple[Any, ...]]]:
    """Their names, and what gives their values. All but identifiers count, so that a new one cannot be forgotten."""
    fields = () if kind is RedactSpec else kind.__struct_fields__
    names = [name for name in fields if name not in _IDENTIFIERS or kind is Document]
    return names, attrgetter(*names) if len(names) > 1 else lambda value: tuple(getattr(value, n) for n in names)


class _Contents:
    """The texts and mappings inside a value, in order."""

    def __init__(self, value: Any) -> None:
        self.texts: dict[str, None] = {}
        self.mappings: list[Mapping[str, Any]] = []
        self._seen: set[int] = set()
        self._take([value])

    def _take(self, values: Iterable[Any]) -> None:
        for value in filter(None, values):
            if isinstance(value, str):
                self.texts[value] = None
            elif id(value) in self._seen or type(value) in _NUMBERS:
                continue
            elif isinstance(value, (tuple, list)):
                self._take(value)
            elif isinstance(value, Struct):
                self._seen.add(id(value))  # a message that is resent is one object
                self._take(_masked_fields(type(value))[1](value))
            elif isinstance(value, Mapping):
                self.mappings.append(value)


class _Rewriter:
    def __init__(self, texts: Mapping[str, str], mappings: Mapping[int, Any]) -> None:
        self._texts, self._done = texts, dict(mappings)

    def rewrite(self, value: Any) -> Any:
        if isinstance(value, str):
            return self._texts.get(value, value)
        if id(value) in self._done:
            return self._done[id(value)]
        if isinstance(value, (tuple, list)):
            items = list(map(self.rewrite, value))
            return value if all(map(is_, items, value)) else type(value)(items)
        if isinstance(value, Struct):
            names, values_of = _masked_fields(type(value))
            filled = compress(zip(names, values := values_of(value), strict=True), values)
            changes = {name: new for name, old in filled if (new := self.rewrite(old)) is not old}
            return self._done.setdefault(id(value), replace(value, **changes) if changes else value)
        return value
