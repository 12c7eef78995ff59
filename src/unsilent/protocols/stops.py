"""Why a reply ended. The APIs' words do not clash, and proxies and spans pass on any of them, so there is one table."""

from functools import lru_cache
from typing import Any

from unsilent.model import Stop
from unsilent.protocols.values import as_str

_REASONS: dict[Stop, str] = {
    "finished": """stop tool_calls tool_call function_call completed complete end_turn stop_sequence tool_use eos
        eos_token word""",
    "cut": "length max_output_tokens max_messages reasoning_deadline_exceeded max_tokens continuation repetition limit",
    "window_full": "model_context_window_exceeded model_length",
    "blocked": """content_filter refusal safety recitation language blocklist prohibited_content spii model_armor
        escalation pup_limited_disabled image_safety image_prohibited_content image_recitation guardrail_intervened
        content_filtered sensitive error_toxic""",
    "failed": """failed cancelled schema_enforcement_failed server_timeout malformed_function_call malformed_response
        unexpected_tool_call too_many_tool_calls missing_thought_signature no_image image_other other
        finish_reason_unspecified malformed_model_output malformed_tool_use abort error network_error
        insufficient_system_resource timeout""",
    "paused": "queued in_progress steered pause_turn compaction load unload none",
}
_STOPS = {reason: stop for stop, reasons in _REASONS.items() for reason in reasons.split()}


def raw_reason(value: Any) -> str | None:
    """DashScope sends the string "null" until the reply ends."""
    return None if value == "null" else as_str(value) or None


@lru_cache(maxsize=64)
def classify(reason: str | None) -> Stop:
    """Instrumentations may write an enum's name, as in `FinishReason.MAX_TOKENS`. The AI SDK writes hyphens."""
    return _STOPS.get((reason or "").rpartition(".")[2].lower().replace("-", "_"), "unknown")
