"""The one point that every input passes."""

import json
from functools import cached_property
from typing import Any, TypeVar, cast

import msgspec

from unsilent.model import RedactSpec
from unsilent.text.jsontext import loads
from unsilent.text.redaction.documents import is_number, still_json
from unsilent.text.redaction.placeholders import Keyed, Numbered, Placeholders
from unsilent.text.redaction.scanner import Scanner, scanner_for
from unsilent.text.redaction.streams import mask_deltas

_Value = TypeVar("_Value")
_NO_RULES = RedactSpec()


class Redactor:
    """Masks credentials, and with `personal` also personal data. What holds none is returned as it is.

    With no `key`, placeholders depend on the order in which this one redactor meets the values.
    """

    def __init__(self, key: bytes | None, rules: RedactSpec = _NO_RULES, *, personal: bool = False) -> None:
        self._rules, self._personal = rules, personal or rules.personal
        self._placeholders = Placeholders(Numbered() if key is None else Keyed(key))

    @cached_property
    def _scanner(self) -> Scanner:
        return scanner_for(self._rules, self._personal)

    def text(self, text: str) -> str:
        data = text.encode("utf-8", "surrogatepass")
        masked = self._mask(data)
        return text if masked is data else masked.decode("utf-8", "surrogatepass")

    def body(self, data: bytes, name: str = "") -> bytes:
        """JSON, or text in any encoding. For a value cut out of a document, `name` is the key it stood under."""
        if name and self._scanner.names.secrecy(name) != "none":
            opening = b'"%s":' % name.encode("utf-8", "replace")
            masked = self._mask(opening + data)[len(opening) :]
        else:
            masked = self._mask(data)
        return data if masked == data else still_json(data, masked)

    def stream(self, data: bytes) -> bytes:
        """A whole recorded stream: server-sent events, JSON Lines or a JSON array. It may end anywhere."""
        return self._mask(mask_deltas(data, self._mask))

    def value(self, value: _Value) -> _Value:
        """A parsed JSON value. It is not changed: if it holds a secret, a copy is returned."""
        data = _encoded(value)
        masked = self.body(data)
        return value if masked is data else cast(_Value, loads(masked))

    def _mask(self, data: bytes) -> bytes:
        if not (spans := self._scanner.spans(data)):
            return data
        out = bytearray(data)
        for start, end in spans:
            placeholder = self._placeholders.of(data[start:end])
            out[start:end] = placeholder.replace(b"~", b" ") if is_number(data, (start, end)) else placeholder
        return data if out == data else bytes(out)


def _encoded(value: Any) -> bytes:
    try:
        return msgspec.json.encode(value)
    except (TypeError, ValueError, OverflowError):
        return json.dumps(value, default=str, skipkeys=True).encode()
