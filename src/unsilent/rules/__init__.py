"""One file per rule, in a folder per family. `registry` says how to write one."""
