"""What form a request asks its reply to have."""

from typing import Any

from msgspec import Struct

from unsilent.model import Request
from unsilent.protocols.values import as_dict, dig
from unsilent.rules.tool._schemas import schema_of
from unsilent.story.wording import phrases, plain
from unsilent.text.jsontext import dumps, parsed

_EDGE = 3_000
_FORMATS = (
    "response_format", "text.format", "output_config.format", "output_format", "parameters.response_format",
)  # fmt: skip
_SCHEMAS = ("format", "guided_json", "structured_outputs.json", "json_schema")
_GEMINI = ("generationConfig", "generation_config", "config")
_GEMINI_SCHEMAS = ("responseSchema", "responseJsonSchema", "response_schema", "response_json_schema")


class Wish(Struct, frozen=True):
    setting: str
    """The field of the request that asks for JSON."""
    schema: Any = None

    def checkable(self) -> tuple[dict[str, Any], bool]:
        """The schema, and whether the value must be put under `reply` to be checked, as an array must."""
        schema = as_dict(parsed(self.schema) if isinstance(self.schema, str) else self.schema)
        if not schema or (own := schema_of(dumps(schema))):
            return (own if schema else {}), False
        shared = {key: schema[key] for key in ("$defs", "definitions") if key in schema}
        return schema_of(dumps({"properties": {"reply": schema}, **shared})), True


def wish_of(request: Request) -> Wish | None:
    params = request.params
    for setting in _FORMATS:
        form = as_dict(dig(params, setting))
        if form.get("type") in ("json_object", "json_schema"):
            return Wish(setting, as_dict(form.get("json_schema")).get("schema") or form.get("schema"))
    for setting in _SCHEMAS:
        if (form := dig(params, setting)) and (form == "json" or isinstance(form, dict)):
            return Wish(setting, form if isinstance(form, dict) else None)
    for config in (as_dict(params.get(name)) for name in _GEMINI):
        if "application/json" in (config.get("responseMimeType"), config.get("response_mime_type")):
            setting = next((name for name in _GEMINI_SCHEMAS if config.get(name)), "responseMimeType")
            return Wish(setting, as_dict(config.get(setting)))
    return None


def forces_a_tool(request: Request) -> bool:
    choice = request.params.get("tool_choice")
    config = as_dict(dig(request.params, "toolConfig.functionCallingConfig"))
    kind = choice.get("type") if isinstance(choice, dict) else choice
    is_named = isinstance(request.params.get("function_call"), dict)
    return kind in ("function", "tool", "any", "required") or config.get("mode") == "ANY" or is_named


def instructions_of(request: Request) -> str:
    """The two ends of the prompt and of the user's last messages, in lower case."""
    system = [message.text for message in request.messages[:2] if message.role == "system"]
    user = [message.text for message in request.messages[-4:] if message.role == "user"][-2:]
    return plain("\n".join(t if len(t) <= 2 * _EDGE else f"{t[:_EDGE]}\n{t[-_EDGE:]}" for t in (*system, *user)))


def words_asking_for_json(request: Request) -> str:
    """The words around the wish; empty where there is none."""
    words = instructions_of(request)
    found = phrases("inputs", "asking_for_json").search(words) if "json" in words else None
    return words[max(0, found.start() - 20) : found.end() + 60] if found else ""
