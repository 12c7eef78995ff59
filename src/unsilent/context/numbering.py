"""The self-check of a prompt: give each record an id, ask for citations, and see which records the answer cites."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field, is_dataclass
from typing import Any, Literal

from unsilent.text.phrasing import counted
from unsilent.text.record_ids import ids_for, ids_in

MAX_RECORDS = 100_000
_INSTRUCTIONS = {
    "en": "Each record starts with its id in square brackets. Cite the id of every record that you use, in brackets.",
    "zh": "每条记录开头的方括号里是它的编号。凡是用到的记录，都请用方括号标出它的编号。",
}


@dataclass(frozen=True)
class Coverage:
    """A record that is not cited may still have been read."""

    cited: tuple[Any, ...]
    uncited: tuple[Any, ...]
    """This and `cited` are the records themselves, in their order."""
    unknown: tuple[str, ...]
    """Ids in the answer that no record has."""

    @property
    def share(self) -> float:
        return len(self.cited) / (len(self.cited) + len(self.uncited)) if self.uncited else 1.0

    def __str__(self) -> str:
        text = f"the answer cites {len(self.cited):,} of {counted(len(self.cited) + len(self.uncited), 'record')}"
        return text + (f", and {counted(len(self.unknown), 'id')} that no record has" if self.unknown else "")


@dataclass(frozen=True)
class Numbered:
    records: Mapping[str, Any]
    """By id."""
    text: str = field(repr=False)
    instruction: str = field(repr=False)

    def coverage(self, answer: str) -> Coverage:
        if not isinstance(answer, str):
            raise TypeError(f"coverage: expected the answer's text, not {type(answer).__name__}")
        named, quoted = ids_in(answer), ids_in(self.text)
        return Coverage(
            tuple(record for name, record in self.records.items() if name in named),
            tuple(record for name, record in self.records.items() if name not in named),
            tuple(name for name in named if name not in quoted),
        )

    def __str__(self) -> str:
        return f"{self.text}\n\n{self.instruction}"


def numbered(records: Iterable[Any], *, language: Literal["en", "zh"] = "en") -> Numbered:
    """`str` of the result goes into the prompt. An id follows from its record, so a prompt cache still works."""
    if isinstance(records, str | bytes | Mapping) or hasattr(records, "columns"):
        raise TypeError(f"numbered: expected a list of records, not {type(records).__name__}")
    if language not in _INSTRUCTIONS:
        raise ValueError(f"numbered: the language is en or zh, not {language!r}")
    if len(given := list(records)) > MAX_RECORDS:
        raise ValueError(f"numbered: at most {MAX_RECORDS:,} records can be numbered, not {len(given):,}")
    texts = [r if isinstance(r, str) else json.dumps(r, ensure_ascii=False, default=_plain) for r in given]
    ids = ids_for(texts)
    lines = (f"[{name}] {text}" for name, text in zip(ids, texts, strict=True))
    return Numbered(dict(zip(ids, given, strict=True)), "\n".join(lines), _INSTRUCTIONS[language])


def _plain(value: Any) -> Any:
    if is_dataclass(value) and not isinstance(value, type):
        return asdict(value)
    if hasattr(value, "model_dump"):
        return value.model_dump()
    if isinstance(value, Mapping):
        return dict(value)
    if str(value) == object.__repr__(value):
        raise TypeError(f"numbered: a {type(value).__name__} has no text; pass strings or dicts")
    return str(value)
