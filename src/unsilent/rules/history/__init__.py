"""The conversation was resent with a part missing that the rest depends on."""
