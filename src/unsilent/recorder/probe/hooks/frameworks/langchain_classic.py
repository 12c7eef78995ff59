"""LangChain's window memory, when it has left messages out."""

from __future__ import annotations

from ...patching import library, when_imported
from ..agent_steps import limit, note_cut
from ..observing import fields, observe

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import ModuleType

    from ..observing import Arguments


def install() -> None:
    when_imported("langchain_classic.memory.buffer_window", window_memory)


def window_memory(module: ModuleType) -> None:
    observe(module.ConversationBufferWindowMemory, ["load_memory_variables"], _load_window)


def _load_window(arguments: Arguments) -> None:
    memory = arguments[0]
    messages = fields(memory.chat_memory).get("messages")  # a history kept elsewhere is not fetched again
    if isinstance(messages, list) and len(messages) > 2 * memory.k:
        limits = limit("ConversationBufferWindowMemory's 2*k", 2 * memory.k, "messages")
        note_cut("ConversationBufferWindowMemory", library("langchain-core", "langchain_core"), limits)
