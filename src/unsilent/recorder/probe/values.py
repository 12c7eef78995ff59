"""A copy of a program's value as text, taken without running the program's code.

No property is read and no `__repr__` or `__iter__` is called, except those of well-known libraries: on a lazy query or
a stream they would do work, or use it up.
"""

from __future__ import annotations

import json
import sys

from .interruptions import is_interruption

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any

REMEDY = "return plain data such as a list of dicts, or declare the records with `unsilent.source`"
MAX_DEPTH = 24
MAX_OBJECT_DEPTH = 4
"""Objects that are not plain data may lead to the whole program."""
MAX_ITEMS = 2_000_000
MAX_TRACEBACK_CHARS = 20_000
_SCALARS = frozenset({str, int, float, bool, type(None)})
_PRINTABLE = ("datetime", "decimal", "uuid", "pathlib", "fractions", "ipaddress", "bson", "pydantic_core")
_NOT_DATA = ("Client", "Session", "Connection", "Cursor", "Engine", "Context", "Runtime", "Manager", "Agent", "Lock")


class _NotPlain(Exception):
    pass


def _refuse(value: object) -> None:
    raise _NotPlain


_encode_plain = json.JSONEncoder(ensure_ascii=False, default=_refuse).encode


def snapshot(value: object) -> tuple[bytes, str]:
    """Text as it is, anything else as JSON; and, if that does not show what the value holds, why not."""
    return typed_snapshot(value)[:2]


def typed_snapshot(value: object) -> tuple[bytes, str, str | None, bool]:
    """Also whether the copy is `text` or `json`, and whether the value held more than lists, dicts and scalars."""
    try:
        return _typed_snapshot(value)
    except Exception as error:  # the step must end all the same, or it would seem to hang
        if is_interruption(error):
            raise
        why = "changed while it was being" if type(error) is RuntimeError else f"raised {type(error).__name__} when"
        return b"", f"the value {why} copied", None, False


def _typed_snapshot(value: Any) -> tuple[bytes, str, str | None, bool]:
    kind = type(value)  # `isinstance` would ask a lazy proxy for its `__class__`, and so load it
    if issubclass(kind, str):
        return _utf8(value), "", "text", kind is not str
    if issubclass(kind, bytes | bytearray):
        return bytes(memoryview(value)), "", None, False
    copier = _Copier()
    copy = copier.copy(value, 0, 0)
    if copier.budget < 0:
        return b"", f"the value has more than {MAX_ITEMS:,} items, and was not copied", None, False
    if isinstance(copy, _Opaque):
        return _utf8(copy), f"the value is a {kind.__name__}, which cannot be read without using it", None, False
    if isinstance(copy, str):
        return _utf8(copy), "", "text", True
    return _utf8(_encode_plain(copy)), "", "json", copier.met_classes


def public_attributes(value: object) -> dict[str, Any]:
    """Those that a copy has."""
    kind = type(value)
    return _attributes(value, kind, hasattr(kind, "__dataclass_fields__") or hasattr(kind, "__pydantic_fields__"))


def plain(value: object) -> Any:
    """A copy made of dicts, lists and scalars."""
    return _Copier().copy(value, 0, 0)


def documents(pairs: Iterable[tuple[str, object]]) -> bytes:
    """The body for what a retriever or reranker returned, from each document's text and id."""
    return _utf8(_encode_plain([{"text": text, "id": None if key is None else str(key)} for text, key in pairs]))


def describe_error(error: BaseException) -> dict[str, str]:
    import traceback

    try:
        message = str(error)
    except Exception:
        message = ""
    text = "".join(traceback.format_exception(error))
    if error.__suppress_context__ and error.__cause__ is None and (hidden := error.__context__) is not None:
        cause = "".join(traceback.format_exception(hidden))
        text = f"{cause}\nThe above exception was hidden by `raise ... from None`:\n\n{text}"
    if len(text) > MAX_TRACEBACK_CHARS:
        half = MAX_TRACEBACK_CHARS // 2
        text = f"{text[:half]}\n[{len(text) - 2 * half:,} characters not recorded]\n{text[-half:]}"
    return {"type": type(error).__name__, "message": message, "traceback": text}


def _utf8(text: str) -> bytes:
    return str.encode(text, "utf-8", "backslashreplace")


class _Opaque(str):
    __slots__ = ()


class _Copier:
    def __init__(self) -> None:
        self.budget = MAX_ITEMS
        self.met_classes = False
        self._open: set[int] = set()

    def copy(self, value: Any, depth: int, objects: int) -> Any:
        kind = type(value)
        if kind in _SCALARS:
            return value
        if depth > MAX_DEPTH or self.budget < 0 or id(value) in self._open:
            return _Opaque(f"<{kind.__name__}>")
        self._open.add(id(value))
        try:
            return self._contents(value, kind, depth + 1, objects)
        finally:
            self._open.discard(id(value))

    def _contents(self, value: Any, kind: type, depth: int, objects: int) -> Any:
        if kind is not dict and kind is not list:
            self.met_classes = True
        if issubclass(kind, dict):
            return self._mapping(dict.items(value), depth, objects)
        if issubclass(kind, tuple) and isinstance(names := getattr(kind, "_fields", None), tuple):
            return self._mapping(zip(names, tuple.__iter__(value), strict=False), depth, objects)
        for base in (list, tuple, set, frozenset):
            if issubclass(kind, base):
                self.budget -= base.__len__(value)
                items = list(base.__iter__(value)) if self.budget >= 0 else []
                return [item if type(item) in _SCALARS else self.copy(item, depth, objects) for item in items]
        if (known := _library_value(value, kind, self.budget)) is not None:
            return self.copy(known, depth, objects)
        is_record = hasattr(kind, "__dataclass_fields__") or hasattr(kind, "__pydantic_fields__")
        if (is_record or objects < MAX_OBJECT_DEPTH) and (fields := _attributes(value, kind, is_record)):
            return self._mapping(fields.items(), depth, objects + (not is_record))
        return _Opaque(f"<{kind.__name__}>")

    def _mapping(self, pairs: Iterable[tuple[Any, Any]], depth: int, objects: int) -> dict[str, Any]:
        copy = {
            key if type(key) is str else self._key(key, depth, objects): (
                item if type(item) in _SCALARS else self.copy(item, depth, objects)
            )
            for key, item in list(pairs)
        }
        self.budget -= len(copy)
        return copy

    def _key(self, key: Any, depth: int, objects: int) -> str:
        self.met_classes = True
        return str(self.copy(key, depth, objects))


def _library_value(value: Any, kind: type, budget: int) -> Any:
    """Simpler data for the types that are known to be safe to read, else None."""
    package, name = str(kind.__module__).partition(".")[0], kind.__name__
    if (enum := sys.modules.get("enum")) and issubclass(kind, enum.Enum):
        return value._value_
    for scalar, convert in ((str, str.__str__), (int, int.__int__), (float, float.__float__)):
        if issubclass(kind, scalar):
            return convert(value)
    if issubclass(kind, bytes | bytearray):
        return f"<{len(value):,} bytes>"
    if package in _PRINTABLE or (package == "pandas" and name in ("Timestamp", "Timedelta", "NaTType", "NAType")):
        return str(value)
    if package == "pandas" and name in ("DataFrame", "Series") and value.size <= budget:
        frame = value.to_frame() if name == "Series" else value
        frame = frame if type(frame.index).__name__ == "RangeIndex" else frame.reset_index(allow_duplicates=True)
        return [dict(zip(frame.columns, row, strict=True)) for row in frame.itertuples(index=False, name=None)]
    if package == "polars" and name == "DataFrame" and value.height * value.width <= budget:
        return value.to_dicts()
    if package == "numpy" and hasattr(kind, "tolist") and value.size <= budget:
        return value.tolist()
    if (package, name) in (("sqlite3", "Row"), ("asyncpg", "Record"), ("sqlalchemy", "RowMapping")):
        return dict(value)
    if (package, name) == ("sqlalchemy", "Row"):
        return value._asdict()
    if (package, name) in (("collections", "deque"), ("builtins", "dict_values"), ("builtins", "dict_keys")):
        return list(value)
    return None


def _attributes(value: Any, kind: type, is_record: bool) -> dict[str, Any]:
    is_lazy = any(hasattr(kind, method) for method in ("__iter__", "__aiter__", "__await__", "__enter__"))
    if not is_record and (is_lazy or callable(value) or kind.__name__.endswith(_NOT_DATA) or kind is type(sys)):
        return {}
    try:
        fields = dict(object.__getattribute__(value, "__dict__"))
    except (AttributeError, TypeError):
        fields = {}
    for base in kind.__mro__:
        for name, slot in vars(base).items():
            if type(slot).__name__ == "member_descriptor" and (name[0] != "_" or name == "__pydantic_extra__"):
                try:
                    fields[name] = slot.__get__(value)
                except AttributeError:
                    continue
    fields.update(fields.pop("__pydantic_extra__", None) or {})
    return {name: item for name, item in fields.items() if not str(name).startswith("_")}
