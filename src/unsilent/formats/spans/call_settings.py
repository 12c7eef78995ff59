"""What a span says about a model call besides its messages: parameters, tools, endpoint and usage."""

from typing import Any

from unsilent.formats.spans.span import Span, structured
from unsilent.model import Endpoint, Request, Usage
from unsilent.protocols.api import find_limit, find_window
from unsilent.protocols.pool import Pool
from unsilent.protocols.servers import clean_url, server_at, server_behind, server_named
from unsilent.protocols.usage import plus, reported
from unsilent.protocols.values import Json, as_count, as_dict, as_id, as_str, dicts, first, present

_CAPS = (
    "max_completion_tokens",
    "max_tokens",
    "max_output_tokens",
    "maxOutputTokens",
    "max_new_tokens",
    "num_predict",
    "options.num_predict",
    "generation_config.max_output_tokens",
)
_MODEL = (
    "gen_ai.request.model",
    "llm.request.model_name",
    "llm.model_name",
    "embedding.model_name",
    "gen_ai.response.model",
)
_URL = ("gen_ai.openai.api_base", "openai.api_base", "llm.openai.api_base", "url.full")
_REQUEST_PREFIX = "gen_ai.request."


def read_settings(span: Span, pool: Pool) -> Request:
    """A request with everything but its messages."""
    given = {name.removeprefix(_REQUEST_PREFIX): value for name, value in span.under(_REQUEST_PREFIX).items()}
    params = present(given | as_dict(span.structured("llm.invocation_parameters", "embedding.invocation_parameters")))
    # LangChain keeps the cap in its metadata, whatever the provider calls it.
    cap = as_count(as_dict(span.structured("metadata")).get("ls_max_tokens"))
    previous = as_id(first(params, "previous_response_id", "previous_response.id"))
    models = (params.get("model"), *(span.get(name) for name in _MODEL))
    return Request(
        model=next((name for name in map(as_str, models) if name not in ("", "None", "unknown")), ""),
        tools=pool.tools(_tools(span) or params.get("tools")),
        output_cap=find_limit(params, _CAPS) or find_limit({"max_tokens": cap}, _CAPS),
        window=find_window(params),
        server_history=bool(previous or params.get("conversation")),
        previous_reply=previous,
        streamed=params.get("stream") is True or span.get("llm.is_streaming", "gen_ai.is_streaming") is True,
        params={name: value for name, value in params.items() if name not in ("model", "tools", "messages")},
    )


def read_endpoint(span: Span, request: Request, protocol: str = "") -> Endpoint:
    host, port = as_str(span.get("server.address")), as_count(span.get("server.port"))
    url = as_str(span.get(*_URL) or first(request.params, "base_url", "api_base")) or host + (
        f":{port}" if host and port else ""
    )
    fingerprint = span.get(
        "gen_ai.openai.system_fingerprint",
        "openai.response.system_fingerprint",
        "gen_ai.openai.response.system_fingerprint",
    )
    providers = [span.get(name) for name in ("gen_ai.provider.name", "gen_ai.system", "llm.provider", "llm.system")]
    # Last come LangChain's class name and the prefix of a LiteLLM model name.
    route, slash, _ = request.model.partition("/")
    providers += [request.params.get("_type"), route if slash and route.startswith(("ollama", "hosted_vllm")) else None]
    named = next(filter(None, (server_named(as_str(name)) for name in providers)), "")
    server = server_behind({"system_fingerprint": fingerprint}) or server_at(url) or named
    return Endpoint(protocol=protocol, server=server, url=clean_url(url))


def read_usage(span: Span) -> Usage:
    def tokens(*names: str) -> int | None:
        return as_count(span.get(*names))

    prompt = tokens("gen_ai.usage.input_tokens", "gen_ai.usage.prompt_tokens", "llm.token_count.prompt")
    read = tokens(
        "gen_ai.usage.cache_read.input_tokens",
        "gen_ai.usage.cache_read_input_tokens",
        "llm.token_count.prompt_details.cache_read",
    )
    written = tokens(
        "gen_ai.usage.cache_creation.input_tokens",
        "gen_ai.usage.cache_write.input_tokens",
        "gen_ai.usage.cache_creation_input_tokens",
        "llm.token_count.prompt_details.cache_write",
    )
    # The conventions include cached tokens in the input, but some instrumentations copy Anthropic's count.
    are_apart = (read or 0) + (written or 0) > (prompt or 0)
    return reported(
        plus(prompt, read, written) if are_apart else prompt,
        tokens("gen_ai.usage.output_tokens", "gen_ai.usage.completion_tokens", "llm.token_count.completion"),
        read,
        tokens(
            "gen_ai.usage.reasoning.output_tokens",
            "gen_ai.usage.reasoning_tokens",
            "llm.usage.reasoning_tokens",
            "llm.token_count.completion_details.reasoning",
        ),
    )


def _tools(span: Span) -> list[Any]:
    def with_schema(function: Json) -> Json:
        return function | {"parameters": structured(function.get("parameters"))}

    return (
        dicts(span.structured("gen_ai.tool.definitions"))
        or [structured(tool.get("tool.json_schema")) for tool in span.indexed("llm.tools").values()]
        or [with_schema(function) for function in span.indexed("llm.request.functions").values()]
        or _pydantic_ai_tools(as_dict(span.structured("model_request_parameters")))
    )


def _pydantic_ai_tools(parameters: Json) -> list[Json]:
    """Older releases list them only here."""
    return [
        {"name": tool.get("name"), "description": tool.get("description"), "parameters": schema}
        for tool in (*dicts(parameters.get("function_tools")), *dicts(parameters.get("output_tools")))
        if (schema := tool.get("parameters_json_schema"))
    ]
