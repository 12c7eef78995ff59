"""Searches and rerankers as steps, and the clients of vector stores that programs use without a framework."""
