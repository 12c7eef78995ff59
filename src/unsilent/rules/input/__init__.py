"""Faults in the text that the agent was given."""
