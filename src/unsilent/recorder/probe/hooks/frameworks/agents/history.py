"""Which session a run belongs to, and the settings that cut its history."""

from __future__ import annotations

from .... import scope
from ....safety import guard
from ...agent_steps import argument, limit, loaded, note_cut, tagged, wrap_function, wrap_if_there
from .tools import sdk

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import ModuleType
    from typing import Any


def install() -> None:
    runner = loaded("agents.run", "AgentRunner")
    wrap_if_there(runner, "run", _running)  # `run_sync` calls it
    wrap_if_there(runner, "run_streamed", _streaming)
    wrap_function("agents.run_internal.session_persistence", "_session_get_items", _loading)


def install_trimmer(module: ModuleType) -> None:
    wrap_if_there(vars(module).get("ToolOutputTrimmer"), "__call__", _trimming)


def _running(original: Any) -> Any:
    async def run(*args: Any, **kwargs: Any) -> Any:
        if (inside := _session_scope(kwargs)) is scope.current():
            return await original(*args, **kwargs)
        with scope.within(inside):
            return await original(*args, **kwargs)

    return run


def _streaming(original: Any) -> Any:
    def run_streamed(*args: Any, **kwargs: Any) -> Any:
        with scope.within(_session_scope(kwargs)):  # the task that it starts keeps the scope
            return original(*args, **kwargs)

    return run_streamed


def _session_scope(options: dict[str, Any]) -> scope.Scope:
    with guard("reading a session's id"):
        config, current_trace = options.get("run_config"), loaded("agents.tracing", "get_current_trace")
        session = (
            getattr(options.get("session"), "__dict__", {}).get("session_id")  # as a property, it may raise
            or (config.get("group_id") if isinstance(config, dict) else getattr(config, "group_id", None))
            or options.get("conversation_id")
            or (current_trace and getattr(current_trace(), "group_id", None))
        )
        return tagged({"session": session})
    return scope.current()


def _loading(original: Any) -> Any:
    """Whether older items lie behind a full window could be learnt only by a read that the program did not make."""

    async def get_items(*args: Any, **kwargs: Any) -> Any:
        items = await original(*args, **kwargs)
        with guard("reading a session's limit"):
            most = kwargs.get("limit")
            is_for_the_model = kwargs.get("capture_compaction_generation")  # other reads check what was saved
            if is_for_the_model and isinstance(most, int) and len(items) == most:
                note_cut("SessionSettings", sdk(), limit("SessionSettings(limit=)", most, "messages"))
        return items

    return get_items


def _trimming(original: Any) -> Any:
    def trim(self: Any, *args: Any, **kwargs: Any) -> Any:
        trimmed = original(self, *args, **kwargs)
        with guard("reading a trimmer's limit"):
            before = argument(args, kwargs, 0, "data").model_data.input
            if any(old is not new for old, new in zip(before, trimmed.input, strict=False)):
                limits = [
                    *limit("ToolOutputTrimmer(max_output_chars=)", self.max_output_chars, "characters"),
                    *limit("ToolOutputTrimmer(preview_chars=)", self.preview_chars, "characters"),
                ]
                note_cut("ToolOutputTrimmer", sdk(), limits)
        return trimmed

    return trim
