"""Decoding, normalising and counting text: one of each for the whole product."""
