"""LangChain: what tools and retrievers returned, and what `trim_messages` cut."""

from __future__ import annotations

from ....patching import when_imported
from . import retrieval, tools, trimming


def install() -> None:
    when_imported("langchain_core.tools.base", tools.install)
    when_imported("langchain_core.retrievers", retrieval.retrievers)
    when_imported("langchain_core.vectorstores.base", retrieval.stores)
    when_imported("langchain_core.documents.compressor", retrieval.compressors)
    when_imported("langchain_core.messages.utils", trimming.install)
