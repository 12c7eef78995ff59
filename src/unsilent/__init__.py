"""Says which records an LLM agent lost, where, and why."""
