"""LlamaIndex: what tools, retrievers and postprocessors returned, and the limits that cut."""
