"""One module for each thing that is hooked. None is imported until the program imports what it hooks."""

from __future__ import annotations

from functools import partial
from importlib import import_module

from .. import options
from ..patching import when_imported

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import ModuleType

# The module that the program imports, and the function of ours that is then called with it. `sys` is always there.
_HOOKS: tuple[tuple[str, str], ...] = (
    # HTTP clients
    ("httpx", "http.httpx_client:install"),
    ("httpx2", "http.httpx_client:install"),
    ("aiohttp", "http.aiohttp_client:install"),
    ("requests", "http.requests_client:install"),
    ("openai._base_client", "http.refusals:install"),
    ("anthropic._base_client", "http.refusals:install"),
    # The program's own functions
    ("sys", "watch:install"),
    # Threads, logs and exceptions
    ("threading", "threads:install"),
    ("concurrent.futures.thread", "threads:install_executor"),
    ("concurrent.futures.process", "threads:install_process_executor"),
    ("multiprocessing.pool", "threads:install_pool"),
    ("logging", "logs:install"),
    ("loguru._handler", "logs:install_loguru"),
    ("sys", "crashes:install"),
    ("threading", "crashes:install_threads"),
    ("subprocess", "crashes:install_subprocess"),
    ("asyncio.base_subprocess", "crashes:install_asyncio_subprocess"),
    ("multiprocessing.process", "crashes:install_processes"),
    ("multiprocessing.popen_fork", "crashes:install_multiprocessing"),
    ("multiprocessing.popen_forkserver", "crashes:install_multiprocessing"),
    # Web services
    ("uvicorn.protocols.http.h11_impl", "web.asgi:install_uvicorn"),
    ("uvicorn.protocols.http.httptools_impl", "web.asgi:install_uvicorn"),
    ("uvicorn.middleware.proxy_headers", "web.asgi:install_uvicorn_middleware"),
    ("starlette.applications", "web.asgi:install_starlette"),
    ("starlette.background", "web.asgi:install_background_tasks"),
    ("django.core.handlers.asgi", "web.asgi:install_django"),
    ("quart.app", "web.asgi:install_quart"),
    ("gunicorn.workers.sync", "web.wsgi:install_gunicorn"),
    ("gunicorn.workers.gthread", "web.wsgi:install_gunicorn"),
    ("gunicorn.workers.base_async", "web.wsgi:install_gunicorn"),
    ("flask.app", "web.wsgi:install_flask"),
    ("django.core.handlers.wsgi", "web.wsgi:install_django"),
    ("django.core.handlers.exception", "web.wsgi:install_django_errors"),
    ("aiohttp.web_protocol", "web.aiohttp_server:install"),
    # LangChain and LangGraph
    ("langchain_core.tools.base", "langchain.tools:install"),
    ("langchain_core.retrievers", "langchain.retrieval:retrievers"),
    ("langchain_core.vectorstores.base", "langchain.retrieval:stores"),
    ("langchain_core.documents.compressor", "langchain.retrieval:compressors"),
    ("langchain_core.messages.utils", "langchain.limits:trimming"),
    ("langchain.agents.middleware.summarization", "langchain.limits:summarization"),
    ("langchain.agents.middleware.context_editing", "langchain.limits:context_editing"),
    ("langchain.memory.buffer_window", "langchain.limits:window_memory"),
    ("langchain_classic.memory.buffer_window", "langchain.limits:window_memory"),
    ("langchain_community.utilities.sql_database", "langchain.limits:sql"),
    ("deepagents.middleware.filesystem", "langchain.limits:eviction"),
    ("langgraph.errors", "step_limits:install"),
    ("agents.exceptions", "step_limits:install"),
    ("pydantic_ai.exceptions", "step_limits:install"),
    ("langgraph.types", "langchain.graphs:interrupts"),
    ("langgraph.pregel._runner", "langchain.graphs:tasks"),
    ("langgraph.pregel.runner", "langchain.graphs:tasks"),
    ("langgraph.pregel._loop", "langchain.graphs:breakpoints"),
    ("langgraph.pregel.loop", "langchain.graphs:breakpoints"),
    # LlamaIndex
    ("llama_index.core.tools.types", "llamaindex.tools:install"),
    ("llama_index.core.tools.function_tool", "llamaindex.tools:function_tools"),
    ("llama_index.core.tools.calling", "llamaindex.tools:selections"),
    ("llama_index.core.agent.workflow.base_agent", "llamaindex.tools:agents"),
    ("llama_index.core.agent.workflow.multi_agent_workflow", "llamaindex.tools:agents"),
    ("llama_index.core.base.base_retriever", "llamaindex.retrieval:retrievers"),
    ("llama_index.core.vector_stores.types", "llamaindex.retrieval:stores"),
    ("llama_index.core.postprocessor.types", "llamaindex.retrieval:postprocessors"),
    ("llama_index.core.memory.chat_memory_buffer", "llamaindex.limits:chat_buffer"),
    ("llama_index.core.memory.memory", "llamaindex.limits:memory"),
    ("llama_index.core.storage.chat_store.sql", "llamaindex.limits:chat_store"),
    ("llama_index.core.indices.prompt_helper", "llamaindex.limits:prompts"),
    ("llama_index.core.utilities.sql_wrapper", "llamaindex.limits:sql"),
    # Vector stores and rerankers
    ("chromadb.api.models.Collection", "vectorstores.clients:chroma"),
    ("chromadb.api.models.AsyncCollection", "vectorstores.clients:chroma"),
    ("qdrant_client", "vectorstores.clients:qdrant"),
    ("pymilvus", "vectorstores.clients:milvus"),
    # Other frameworks, and MCP
    ("agents", "openai_agents:install"),
    ("agents.extensions.tool_output_trimmer", "openai_agents.history:install_trimmer"),
    ("pydantic_ai.agent", "pydantic_ai:install"),
    ("pydantic_ai.capabilities.process_history", "pydantic_ai.history:install_processors"),
    ("smolagents", "smolagents:install"),
    ("mcp.client.session", "mcp:install_session"),
    ("mcp.client.client", "mcp:install_client"),
    # Strict mode and the log of calls
    ("sys", "on_request:install"),
)


def install() -> None:
    if options.current.replay:
        import_module(".replay", __name__).install()
    for trigger, hook in _HOOKS:
        when_imported(trigger, partial(_run, hook))


def _run(hook: str, module: ModuleType) -> None:
    home, _, function = hook.partition(":")
    getattr(import_module(f".{home}", __name__), function)(module)
