"""HTTP clients. Each client's module turns what it sees into calls on an `Exchange`."""
