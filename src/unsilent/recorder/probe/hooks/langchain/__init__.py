"""LangChain, LangGraph and Deep Agents: what tools, retrievers and nodes returned, and the limits that cut."""
