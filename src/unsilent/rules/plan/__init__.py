"""What was planned or called does not fit the tools, or was not carried through."""
