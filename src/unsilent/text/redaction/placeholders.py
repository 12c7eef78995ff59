"""What stands in for a secret: `~~~`, then noise of the same shape and length.

Each character is replaced by looking only at those before it, so the placeholder of a value that was cut short is the
start of the whole value's placeholder.
"""

import hashlib
import zlib
from collections.abc import Callable
from typing import Protocol

from unsilent.text.redaction.escapes import compiled
from unsilent.text.redaction.shapes import shown_prefix

_MARK_LENGTH = 3
_MARKS = "~×～🔒"  # by width in UTF-8, so that a limit in bytes also measures the same
_ALPHABETS = ((ord("a"), 26), (0x430, 32), (0x4E00, 20000), (0x1F600, 64))
_STRUCTURE = frozenset("/\"'\\\r\n\t\b\f")
"""Never replaced, or the JSON around the value would break."""
_SEPARATORS = frozenset(" -_.:@+=,()")
_UNIT = r"(?s)\\+(?:u[dD][89abAB][0-9a-fA-F]{2}\\+u[dD][c-fC-F][0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|x[0-9a-f]{2}|[nrtbf/])?|."
_REMEMBERED = 4096

Step = Callable[[str], int]
"""Takes the next character of a value, and says which member of its alphabet replaces it."""


class Noise(Protocol):
    def start(self) -> Step: ...


class Keyed:
    """The same in every process that has the key."""

    def __init__(self, key: bytes) -> None:
        self._hash = hashlib.blake2s(key=hashlib.blake2s(key).digest(), digest_size=4)

    def start(self) -> Step:
        state = self._hash.copy()

        def step(char: str) -> int:
            shift = int.from_bytes(state.digest(), "big")
            state.update(char.encode("utf-8", "surrogatepass"))
            return shift + ord(char)

        return step


class Numbered:
    """Depends only on the order in which values are met, so there is no key and nothing to test a guess against."""

    def __init__(self) -> None:
        self._nodes: dict[tuple[int, str], tuple[int, int]] = {}
        self._branches: dict[tuple[int, bool], int] = {}

    def start(self) -> Step:
        node = 0

        def step(char: str) -> int:
            nonlocal node
            if (known := self._nodes.get((node, char))) is None:
                fork = node, char.isdigit()
                branch = self._branches[fork] = self._branches.get(fork, -1) + 1
                known = len(self._nodes) + 1, zlib.crc32(b"%d" % node) + branch
                self._nodes[node, char] = known
            node = known[0]
            return known[1]

        return step


class Placeholders:
    def __init__(self, noise: Noise) -> None:
        self._noise = noise
        self._made: dict[bytes, bytes] = {}

    def of(self, value: bytes) -> bytes:
        """As many bytes as `value`, with each escape in its place. A placeholder is returned as it is."""
        if (made := self._made.get(value)) is None:
            if len(self._made) >= _REMEMBERED:
                self._made.clear()
            made = self._make(value)
            if len(value) < _REMEMBERED:
                self._made[value] = made
        return made

    def _make(self, value: bytes) -> bytes:
        try:
            errors, text = "surrogatepass", value.decode("utf-8", "surrogatepass")
        except UnicodeDecodeError:
            errors, text = "replace", value.decode("ascii", "replace").replace("\ufffd", "?")
        if "\\" not in text:
            return self._replaced(text).encode("utf-8", errors)
        units = compiled(_UNIT).findall(text)
        chars = "".join(map(_unescaped, units))
        return "".join(map(_escaped_like, units, chars, self._replaced(chars))).encode("utf-8", errors)

    def _replaced(self, value: str) -> str:
        shown = shown_prefix(value)
        out = [value[:shown]]
        step = self._noise.start()
        place, is_placeholder = 0, True
        for char in value[shown:]:
            if char in _STRUCTURE or (place >= _MARK_LENGTH and char in _SEPARATORS):
                out.append(char)
                continue
            if place == _MARK_LENGTH and is_placeholder:
                return value
            # The ledger ignores case, so values that differ only in it must go on matching.
            number = step(char.lower() if char < "\x80" else char)
            place += 1
            if place <= _MARK_LENGTH:
                is_placeholder = is_placeholder and char in _MARKS
                out.append(_MARKS[_width(char)])
            elif "0" <= char <= "9":
                # Without its mark a number must still be one in JSON, which allows no leading zero.
                out.append(str(1 + number % 9 if place == _MARK_LENGTH + 1 else number % 10))
            elif "A" <= char <= "Z":
                out.append(chr(ord("A") + number % 26))
            elif "\ud800" <= char <= "\udfff":
                out.append(char)
            else:
                first, size = _ALPHABETS[_width(char)]
                out.append(chr(first + number % size))
        return "".join(out)


def _width(char: str) -> int:
    return 0 if char < "\x80" else 1 if char < "\u0800" else 2 if char <= "\uffff" else 3


def _unescaped(unit: str) -> str:
    body = unit.lstrip("\\")
    if len(unit) == 1 or body == "/":
        return unit[-1]
    if len(body) < 5:
        return "\\"
    return bytes.fromhex(body.replace("\\", "").replace("u", "")).decode("utf-16-be", "surrogatepass")


def _escaped_like(unit: str, old: str, new: str) -> str:
    if new == old or len(unit) == 1:
        return unit if new == old else new
    digits = iter(compiled("....").findall(new.encode("utf-16-be", "surrogatepass").hex()))
    return compiled("(?<=u)....").sub(lambda _: next(digits), unit)
