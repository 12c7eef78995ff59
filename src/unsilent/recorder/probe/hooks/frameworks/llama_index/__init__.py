"""LlamaIndex: what tools, retrievers and postprocessors returned, and the limits that cut."""

from __future__ import annotations

from ....patching import when_imported
from . import limits, retrieval, tools


def install() -> None:
    when_imported("llama_index.core.tools.types", tools.install)
    when_imported("llama_index.core.tools.function_tool", tools.function_tools)
    when_imported("llama_index.core.tools.calling", tools.selections)
    when_imported("llama_index.core.agent.workflow.base_agent", tools.agents)
    when_imported("llama_index.core.agent.workflow.multi_agent_workflow", tools.agents)
    when_imported("llama_index.core.base.base_retriever", retrieval.retrievers)
    when_imported("llama_index.core.vector_stores.types", retrieval.stores)
    when_imported("llama_index.core.postprocessor.types", retrieval.postprocessors)
    when_imported("llama_index.core.memory.chat_memory_buffer", limits.chat_buffer)
    when_imported("llama_index.core.memory.memory", limits.memory)
    when_imported("llama_index.core.storage.chat_store.sql", limits.chat_store)
    when_imported("llama_index.core.indices.prompt_helper", limits.prompts)
    when_imported("llama_index.core.utilities.sql_wrapper", limits.sql)
