"""Finding `OTEL_ATTRIBUTE_VALUE_LENGTH_LIMIT`, which cuts values and leaves no flag.

Programs cut text to round lengths too, and that is a real loss. The difference is that the SDK's limit holds for every
value, so nothing in the trace is longer, and that it also cuts JSON which the instrumentation wrote.
"""

from collections.abc import Iterator, Sequence

from unsilent.formats.spans.span import Span, strings_in
from unsilent.formats.spans.wrapping import unwrap
from unsilent.text.jsontext import parsed
from unsilent.text.patterns import compiled

_SHORTEST_LIMIT = 50
_ALWAYS_JSON = compiled(
    r"gen_ai\.(?:(?:input|output)\.messages|tool\.definitions|system_instructions|retrieval\.documents)"
    r"|llm\.invocation_parameters|llm\.tools\.\d+\.tool\.json_schema|gcp\.vertex\.agent\.\w+|metadata"
)
_Value = tuple[Span, str, str]


def find_length_limits(spans: Sequence[Span]) -> dict[str | None, int]:
    """The limit in force in each trace that reaches it."""
    longest: dict[str | None, list[_Value]] = {}
    for span in spans:
        top = longest.setdefault(span.trace, [])
        for name, text in _texts(span, len(top[0][2]) if top else _SHORTEST_LIMIT):
            if top and len(text) > len(top[0][2]):
                top.clear()
            if not top or len(text) == len(top[0][2]):
                top.append((span, name, text))
    lengths = {trace: len(top[0][2]) for trace, top in longest.items() if top}
    # One process writes many traces, and a limit that one of them proves holds for the rest.
    proven = {length for trace, length in lengths.items() if _is_limit(length, longest[trace])}
    return {trace: length for trace, length in lengths.items() if length in proven}


def _texts(span: Span, shortest: int) -> Iterator[tuple[str, str]]:
    for attributes in (span.attributes, *(event.attributes for event in span.events)):
        for name, value in attributes.items():
            if not isinstance(value, str):
                yield from ((f"{name}[]", text) for text in strings_in(value) if len(text) >= shortest)
            elif len(value) >= shortest:
                yield name, value


def _is_limit(length: int, values: list[_Value]) -> bool:
    if any(_is_broken_dump(*value) for value in values):
        return True
    # Texts made from one template can be equally long by chance, but then hardly at a round length.
    is_round = length % 50 == 0 or length % 64 == 0 or length & (length + 1) == 0
    different = {text for _, _, text in values}
    return is_round and len(different) > 1 and sum(parsed(text) is None for text in different) > 1


def _is_broken_dump(span: Span, name: str, text: str) -> bool:
    """JSON that the instrumentation made itself, and that no longer parses."""
    if not text.startswith(("{", "[")):
        return False
    is_model_input = name == "input.value" and span.get("openinference.span.kind") == "LLM"
    if _ALWAYS_JSON.fullmatch(name) or (is_model_input and text.startswith(('{"', '[{"'))):
        return parsed(text) is None
    if name.startswith("traceloop.entity.") and text.startswith(('{"output', '{"input', '{"args"')):
        return parsed(text) is None
    return name in ("output.value", "gen_ai.tool.call.result") and unwrap(text).broken
