"""A span's attributes and events as bodies, laid out so that the store keeps a resent message once.

- Each long string is a body of its own, named after its key, which is how redaction knows a secret field.
- Where `input.value` repeats such a string as JSON, the body's name stands in its place.
- All else is in the body `details`, whose attributes are listed message by message, since the store cuts there.
"""

import json
import re
from typing import Any

import msgspec

from unsilent.protocols.values import Json, as_dict, dicts
from unsilent.text.jsontext import loads
from unsilent.text.patterns import compiled
from unsilent.text.pieces import MIN_BODY

DETAILS, RESOURCE = "details", "resource"
_WHOLE_REQUEST = "input.value"
_MARK = b'"\\u0000'
_REFERENCE = compiled(re.escape(_MARK) + rb'([\w.]+)"')
_MOST_MISSES = 8
_Path = list[str | int]


def bodies_of(attributes: Json, resource: Json, **rest: Any) -> dict[str, bytes]:
    """A long string leaves null behind. `moved` gives its place, unless it is an attribute with its body's name."""
    # Only a long body is shared, and every span of a process has the same resource.
    bodies = {DETAILS: b"", RESOURCE: _encoded(resource).ljust(MIN_BODY if resource else 0)}
    moved: dict[str, _Path] = {}
    fractions: list[Any] = []

    def shortened(value: Any, path: _Path) -> Any:
        if isinstance(value, dict):
            return {key: shortened(item, [*path, key]) for key, item in value.items()}
        if isinstance(value, list) and value and not isinstance(value[0], float):
            return [shortened(item, [*path, index]) for index, item in enumerate(value)]
        if value and isinstance(value, float | list):
            fractions.append(value)
        if not isinstance(value, str) or len(value) < MIN_BODY:
            return value
        name = f"{len(bodies)}.{next(part for part in reversed(path) if isinstance(part, str))}"
        while name in bodies or name in attributes:
            name = f"0{name}"
        moved[name], bodies[name] = path, value.encode("utf-8", "surrogatepass")
        return None

    groups: list[Json] = [{}]
    for key, value in attributes.items():
        if key.endswith(".role"):
            groups.append({})
        if type(value) is not str or key in bodies:
            value = shortened(value, ["attributes", key])
        elif len(value) >= MIN_BODY:
            bodies[key], value = value.encode("utf-8", "surrogatepass"), None
        groups[-1][key] = value
    details = {"messages": groups, **shortened(rest, []), "moved": moved}
    if len(groups) > 1 and _WHOLE_REQUEST in bodies and _MARK not in bodies[_WHOLE_REQUEST]:
        bodies[_WHOLE_REQUEST], details["refers"] = _with_references(bodies, attributes), True
    bodies[DETAILS] = _encoded(details) if fractions else _quickly_encoded(details)
    return bodies


def details_of(bodies: dict[str, bytes]) -> Json:
    """`attributes`, and the rest that `bodies_of` was given. What is damaged is passed over."""
    details = decoded(bodies.get(DETAILS))
    attributes = details["attributes"] = {}
    for group in dicts(details.get("messages")):
        attributes.update(group)
    moved = as_dict(details.get("moved"))
    for name, body in bodies.items():
        if name == _WHOLE_REQUEST and details.get("refers"):
            body = _REFERENCE.sub(lambda found: _quickly_encoded(_text(bodies.get(found[1].decode(), b""))), body)
        if name not in (DETAILS, RESOURCE):
            try:
                *parents, last = moved.get(name) or ("attributes", name)
                holder: Any = details
                for part in parents:
                    holder = holder[part]
                holder[last] = _text(body)
            except (LookupError, TypeError):
                attributes[name] = _text(body)
    return details


def decoded(body: bytes | None) -> Json:
    try:
        return as_dict(loads(body or b"{}"))
    except ValueError:
        return {}


def _with_references(bodies: dict[str, bytes], attributes: Json) -> bytes:
    """The messages come in the same order in both places, so the search goes one way."""
    whole, parts, position, misses = bodies[_WHOLE_REQUEST], [], 0, 0
    for name in bodies:
        if name.startswith("llm.input_messages.") and misses < _MOST_MISSES:
            reference, quoted = _MARK + name.encode("ascii", "replace") + b'"', _quickly_encoded(attributes[name])
            start = whole.find(quoted[:32], position)
            if start >= 0 and not whole.startswith(quoted, start):
                start = whole.find(quoted, start)
            if start < 0 or not _REFERENCE.fullmatch(reference):
                misses += 1
                continue
            parts += [whole[position:start], reference]
            position = start + len(quoted)
    return b"".join([*parts, whole[position:]])


def _quickly_encoded(value: object) -> bytes:
    """The same bytes as `_encoded`, for a value with no float in it."""
    try:
        return msgspec.json.encode(value)
    except (UnicodeEncodeError, OverflowError):
        return _encoded(value)


def _encoded(value: object) -> bytes:
    """The standard encoder keeps NaN, and the error handler writes a lone surrogate as JSON does."""
    return json.dumps(value, ensure_ascii=False, separators=(",", ":")).encode("utf-8", "backslashreplace")


def _text(body: bytes) -> str:
    try:
        return body.decode("utf-8", "surrogatepass")
    except UnicodeDecodeError:
        return body.decode("utf-8", "replace")
