"""Replies that the program could not read, and answers that it did not deliver."""
