"""Calls to a model that failed, loudly or not."""
