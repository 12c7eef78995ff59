"""Checking a JSON value against a JSON Schema or a type."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import msgspec

from unsilent.text.phrasing import head, tail

Shaped = tuple[Any, list[str]]
"""The value, and what is wrong with it."""

_MAX_CHARS = 200


def shaper(schema: Any) -> Callable[[Any, str], Shaped]:
    """What it returns takes a value and its JSON text."""
    if schema is None:
        return lambda value, _: (value, [])
    if isinstance(schema, Mapping):
        return partial(_by_schema, _validator(dict(schema)))
    if hasattr(schema, "model_validate_json"):
        return partial(_by_pydantic, schema)
    return partial(_by_msgspec, msgspec.json.Decoder(schema, dec_hook=_nested_model))


def _validator(schema: dict[str, Any]) -> Any:
    from jsonschema import Draft202012Validator, SchemaError, validators
    from referencing import Registry

    kind = validators.validator_for(schema, Draft202012Validator)
    try:
        kind.check_schema(schema)
    except SchemaError as error:
        raise ValueError(f"guards.parse_json: the schema is not valid at {error.json_path}: {error.message}") from None
    return kind(schema, registry=Registry())  # the default registry would fetch a `$ref`


def _by_schema(validator: Any, value: Any, _: str) -> Shaped:
    from referencing.exceptions import Unresolvable

    try:
        return value, [f"{error.json_path}: {_short(error.message)}" for error in validator.iter_errors(value)]
    except Unresolvable as error:
        raise ValueError(f"guards.parse_json: the schema lacks {error.ref}, and a $ref is never fetched") from None
    except RecursionError:
        return value, ["it is nested too deeply"]


def _short(message: str) -> str:
    """It starts with the whole value, and ends with what is wrong."""
    return message if len(message) <= _MAX_CHARS else f"{head(message)} {tail(message).removeprefix('...')}"


def _by_pydantic(model: Any, value: Any, text: str) -> Shaped:
    try:
        return model.model_validate_json(text), []
    except ValueError as error:
        listed: list[Any] = getattr(error, "errors", list)()
        return value, [f"{'.'.join(map(str, ('$', *one['loc'])))}: {one['msg']}" for one in listed] or [str(error)]


def _by_msgspec(decoder: msgspec.json.Decoder[Any], value: Any, text: str) -> Shaped:
    try:
        return decoder.decode(text), []
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        return value, [str(error)]


def _nested_model(kind: Any, value: Any) -> Any:
    if not hasattr(kind, "model_validate"):
        raise NotImplementedError(f"guards.parse_json cannot make a {kind.__name__} from JSON")
    return kind.model_validate(value)
