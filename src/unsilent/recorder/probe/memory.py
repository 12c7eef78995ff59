"""The process's resident memory, a few times a second at most."""

from __future__ import annotations

import os
import sys

# Bound now, because test tools replace them to fake a file system or a clock.
from os import close, read
from os import open as open_file
from time import monotonic

PAUSE_SECONDS = 0.25
_next = 0.0


def sample() -> int | None:
    """In bytes; None if it is too soon, or the system does not say."""
    global _next
    if (now := monotonic()) < _next:
        return None
    _next = now + PAUSE_SECONDS
    try:
        return _resident()
    except (OSError, ValueError, IndexError):
        return None


def _resident() -> int | None:
    if sys.platform == "linux":
        descriptor = open_file("/proc/self/statm", os.O_RDONLY)
        try:
            return int(read(descriptor, 128).split()[1]) * os.sysconf("SC_PAGE_SIZE")
        finally:
            close(descriptor)
    elif sys.platform == "darwin":
        import resource

        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss  # the most so far, which is all that it offers
    else:
        return None
