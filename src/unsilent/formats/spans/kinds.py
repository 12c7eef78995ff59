"""What a span stands for, judged by its attributes and never by the library that wrote it."""

from unsilent.formats.spans.span import CHOICE_EVENT, DETAILS_EVENT, Span
from unsilent.model import StepKind
from unsilent.protocols.values import as_str

_KIND_ATTRIBUTES = ("openinference.span.kind", "gen_ai.operation.name", "llm.request.type", "traceloop.span.kind")
_NAMES: dict[StepKind, str] = {
    "model": "llm chat generate_content text_completion completion responses call_llm",
    "tool": "tool execute_tool",
    "retrieval": "retriever retrieval vector_db_retrieve",
    "rerank": "reranker rerank",
    "embedding": "embedding embeddings",
}
_KINDS = {name: kind for kind, names in _NAMES.items() for name in names.split()}
_NO_KIND = ("", "unknown")
# For spans that do not say, perhaps because the attribute limit took the one that did.
_TELLING_PREFIXES: tuple[tuple[StepKind, tuple[str, ...]], ...] = (
    ("rerank", ("reranker.",)),
    ("retrieval", ("retrieval.documents.", "gen_ai.retrieval.documents")),
    ("embedding", ("embedding.embeddings.",)),
    ("tool", ("tool.name", "gen_ai.tool.name")),
    ("model", ("llm.input_messages.", "llm.output_messages.", "gen_ai.prompt.0.", "gen_ai.completion")),
    ("model", ("gen_ai.input.messages", "gcp.vertex.agent.llm_request")),
)


def kind_of(span: Span) -> StepKind:
    declared = [name for key in _KIND_ATTRIBUTES if (name := as_str(span.get(key)).lower()) not in _NO_KIND]
    if declared:
        # OpenInference's word is final: its AGENT and CHAIN spans repeat the attributes of the calls inside them.
        kinds = [_KINDS.get(name) for name in (declared[:1] if span.get(_KIND_ATTRIBUTES[0]) else declared)]
        kind: StepKind = next((kind for kind in kinds if kind), "span")
        return "span" if kind == "model" and _only_prepares(span) else kind
    for kind, prefixes in _TELLING_PREFIXES:
        if any(name.startswith(prefixes) for name in span.attributes):
            return kind
    has_call_events = any(event.name in (CHOICE_EVENT, DETAILS_EVENT, "gen_ai.user.message") for event in span.events)
    has_usage = span.get("gen_ai.usage.input_tokens", "gen_ai.usage.prompt_tokens") is not None
    return "model" if has_call_events or (has_usage and span.get("gen_ai.request.model")) else "span"


def _only_prepares(span: Span) -> bool:
    """LlamaIndex marks every method of a model's class as a model call."""
    return span.name.rpartition(".")[2].startswith(("_prepare", "_validate"))
