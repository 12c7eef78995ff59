"""Calls that are hard to undo, and who allowed them."""
