"""The one point that every input passes."""

import json
from collections.abc import Collection, Iterable
from functools import cached_property
from typing import Any, TypeVar, cast

import msgspec

from unsilent.model import RedactSpec
from unsilent.text.jsontext import loads
from unsilent.text.redaction.documents import foreign_encoding, is_json, is_number, recoded, still_json
from unsilent.text.redaction.echoes import Echoes
from unsilent.text.redaction.escapes import Span
from unsilent.text.redaction.placeholders import Keyed, Numbered, Placeholders
from unsilent.text.redaction.scanner import Scanner, scanner_for
from unsilent.text.redaction.streams import mask_stream
from unsilent.text.redaction.stubs import Stubs
from unsilent.text.redaction.tokens import blank_tokens, has_logprobs, spells_a_secret

_Value = TypeVar("_Value")
_NO_RULES = RedactSpec()
_MOST_ROUNDS = 8


class Redactor:
    """Masks credentials, and with `personal` also personal data. What holds none is returned as it is.

    With no `key`, placeholders depend on the order in which this one redactor meets the values.
    """

    def __init__(
        self, key: bytes | None, rules: RedactSpec = _NO_RULES, *, personal: bool = False, known: tuple[bytes, ...] = ()
    ) -> None:
        """The `known` values are credentials wherever they stand."""
        self._known = known
        self._rules, self._personal = rules, personal or rules.personal
        self._placeholders = Placeholders(Numbered() if key is None else Keyed(key))
        self._stubs = Stubs()

    @cached_property
    def _scanner(self) -> Scanner:
        return scanner_for(self._rules, self._personal, self._known)

    def look_over(self, bodies: Iterable[bytes]) -> None:
        """So that a personal number in any of them is also masked where a cut has left only its start."""
        if self._personal:
            self._stubs = Stubs(bodies)

    def text(self, text: str) -> str:
        data = _utf8(text)
        masked = self._mask(data)
        return text if masked is data else masked.decode("utf-8", "surrogatepass")

    def texts(self, texts: Collection[str]) -> dict[str, str]:
        """Those that change, with their masked forms. A credential found in one is also masked in the others."""
        found = {text: spans for text in texts if (spans := self._scanner.spans_in_text(text))}
        credentials = scanner_for(self._rules, False, self._known)
        known: dict[bytes, None] = {}
        for text, spans in found.items():
            data = _utf8(text)
            known |= {data[start:end]: None for start, end in (credentials.spans(data) if self._personal else spans)}
        echoes = Echoes((value, self._placeholders.of(value)) for value in known)
        changed = {}
        for text in texts if known else found:
            data = _utf8(text)
            out = bytearray(data)
            for start, placeholder in echoes.find(data):
                out[start : start + len(placeholder)] = placeholder
            self._write(out, data, found.get(text, []))
            if out != data:
                changed[text] = out.decode("utf-8", "surrogatepass")
        return changed

    def body(self, data: bytes, name: str = "") -> bytes:
        """JSON, or text in any encoding. For a value cut out of a document, `name` is the key it stood under."""
        if encoding := foreign_encoding(data):
            return recoded(data, encoding, lambda utf8: self._document(utf8, name))
        return self._document(data, name)

    def stream(self, data: bytes) -> bytes:
        """A whole recorded stream: server-sent events, JSON Lines or a JSON array. It may end anywhere."""
        masked = mask_stream(data, self._mask)
        if masked is not data or (has_logprobs(data) and spells_a_secret(data, self._mask)):
            return blank_tokens(masked)
        return data

    def value(self, value: _Value) -> _Value:
        """A parsed JSON value. It is not changed: if it holds a secret, a copy is returned."""
        data = _encoded(value)
        masked = self.body(data)
        return value if masked is data else cast(_Value, loads(masked))

    def _document(self, data: bytes, name: str) -> bytes:
        if name and self._scanner.names.secrecy(name) != "none":
            opening = b'"%s":' % name.encode("utf-8", "replace") if is_json(data) else _utf8(f"{name}=")
            masked = self._mask(opening + data)[len(opening) :]
        else:
            masked = self._mask(data)
        if masked != data:
            masked = still_json(data, masked)
            return blank_tokens(masked) if has_logprobs(data) or b'"eval_count"' in data else masked
        return blank_tokens(data) if has_logprobs(data) and spells_a_secret(data, self._mask) else data

    def _mask(self, data: bytes) -> bytes:
        """Noise can give what stands beside it the look of a secret. Masking that now leaves nothing for next time."""
        for _ in range(_MOST_ROUNDS):
            if (masked := self._mask_once(data)) is data:
                break
            data = masked
        return data

    def _mask_once(self, data: bytes) -> bytes:
        spans, stubs = self._scanner.spans(data), list(self._stubs.find(data))
        if not (spans or stubs):
            return data
        out = bytearray(data)
        # What is left of a Chinese mobile may pass, with its +86, for a whole number of another country.
        abroad = {
            (start - len(code), end)
            for start, end, _ in stubs
            for code in (b"86", b"86 ")
            if data.endswith(b"+" + code, 0, start)
        }
        self._write(out, data, [span for span in spans if span not in abroad])
        for start, end, whole in stubs:
            out[start:end] = self._placeholders.of(whole)[: end - start]
        return data if out == data else bytes(out)

    def _write(self, out: bytearray, data: bytes, spans: list[Span]) -> None:
        for start, end in spans:
            placeholder = self._placeholders.of(data[start:end])
            out[start:end] = placeholder.replace(b"~", b" ") if is_number(data, (start, end)) else placeholder


def _utf8(text: str) -> bytes:
    return text.encode("utf-8", "surrogatepass")


def _encoded(value: Any) -> bytes:
    try:
        return msgspec.json.encode(value)
    except (TypeError, ValueError, OverflowError):
        return json.dumps(value, default=str, skipkeys=True).encode()
