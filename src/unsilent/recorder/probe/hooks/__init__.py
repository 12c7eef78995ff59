"""One module for each thing that is hooked. None is imported until the program imports what it hooks."""

from __future__ import annotations

from functools import partial
from importlib import import_module

from ..patching import when_imported

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import ModuleType

# The module that the program imports, and the function of ours that is then called with it. `sys` is always there.
_HOOKS: tuple[tuple[str, str], ...] = (
    # HTTP clients
    ("httpx", "http.httpx_client:install"),
    ("httpx2", "http.httpx_client:install"),
    ("openai._base_client", "http.refusals:install"),
    ("anthropic._base_client", "http.refusals:install"),
    # The program's own functions
    # Threads, logs and exceptions
    # Web services
    # LangChain and LangGraph
    # LlamaIndex
    # Vector stores and rerankers
    # Other frameworks, and MCP
    ("agents", "openai_agents:install"),
    ("agents.extensions.tool_output_trimmer", "openai_agents.history:install_trimmer"),
    ("pydantic_ai.agent", "pydantic_ai:install"),
    ("pydantic_ai.capabilities.process_history", "pydantic_ai.history:install_processors"),
    ("smolagents", "smolagents:install"),
    ("mcp.client.session", "mcp:install_session"),
    ("mcp.client.client", "mcp:install_client"),
    # Strict mode and the log of calls
)


def install() -> None:
    for trigger, hook in _HOOKS:
        when_imported(trigger, partial(_run, hook))


def _run(hook: str, module: ModuleType) -> None:
    home, _, function = hook.partition(":")
    getattr(import_module(f".{home}", __name__), function)(module)
