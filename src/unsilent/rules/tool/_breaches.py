"""Words for how a value breaks a schema."""

from collections.abc import Iterable
from typing import Any

from unsilent.protocols.values import one_or_many
from unsilent.rules.tool._arguments import shown
from unsilent.text.phrasing import head, listed

_LIMITS = {
    "minimum": "at least {}", "maximum": "at most {}", "exclusiveMinimum": "more than {}",
    "exclusiveMaximum": "less than {}", "minLength": "a length of at least {}", "maxLength": "a length of at most {}",
    "minItems": "a length of at least {}", "maxItems": "a length of at most {}", "pattern": "a match of {}",
    "const": "{}",
}  # fmt: skip


def most_telling(error: Any) -> Any:
    """Of a choice between something and null, the error that is about the something."""
    while error.context:
        real = [inner for inner in error.context if inner.validator != "type" or inner.validator_value != "null"]
        if len({inner.relative_schema_path[0] for inner in real if inner.relative_schema_path}) != 1:
            break
        error = real[0]
    return error


def field_at(path: Iterable[str | int]) -> str:
    return "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in path)


def breach_in_words(keyword: str, wanted: Any, value: Any, field: str, schema: Any) -> str:
    holder = f"`{field}`" if field else "the call"
    if keyword == "required":
        return f"{holder} lacks {_names([name for name in wanted if name not in value])}, which the schema requires"
    if keyword == "additionalProperties":
        extra = [name for name in value if name not in schema.get("properties", {})]
        return f"{holder} has {_names(extra)}, which the schema does not allow"
    if keyword == "enum":
        wants = listed([*map(shown, wanted[:8]), *(["others"] if len(wanted) > 8 else [])], "or")
    elif keyword == "type":
        wants = "the type " + listed([str(name).lower() for name in one_or_many(wanted)], "or")
    else:
        wants = _LIMITS.get(keyword, "another form").format(shown(wanted))
    return f"{holder} is {shown(value)}, and the schema wants {wants}"


def _names(names: list[Any]) -> str:
    return listed([f"`{head(str(name))}`" for name in names[:5]])
