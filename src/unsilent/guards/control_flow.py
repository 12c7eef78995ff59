"""Exceptions that are no failure: a framework pauses, jumps or stops by them."""

# By name, so that no framework is imported.
_NAMES = frozenset({
    "CancelledError",  # that of concurrent.futures is an `Exception`
    "GraphBubbleUp", "GraphInterrupt",  # LangGraph
    "ModelRetry", "ApprovalRequired", "CallDeferred",  # Pydantic AI
    "WaitingForEvent",  # LlamaIndex
    "InputGuardrailTripwireTriggered", "OutputGuardrailTripwireTriggered",  # OpenAI Agents SDK
    "RecordsLost", "StepLimitError",  # ours, which are meant to stop the run
})  # fmt: skip


def is_control_flow(error: BaseException) -> bool:
    names = {base.__name__ for base in type(error).__mro__}
    if "BaseExceptionGroup" in names and any(map(is_control_flow, getattr(error, "exceptions", ()))):
        return True
    return not isinstance(error, Exception) or not _NAMES.isdisjoint(names)
