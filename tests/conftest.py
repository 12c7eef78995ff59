"""No result may depend on chance, on the machine's load, or on how pytest was started."""

import os
import signal
from random import Random
from types import SimpleNamespace

import pytest
from hypothesis import settings

from unsilent.store.listing import Listing

# The same examples each time, and no deadline.
settings.load_profile("ci")

# A shell's background job ignores Ctrl-C, and so would each program that a test starts.
if signal.getsignal(signal.SIGINT) == signal.SIG_IGN:
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(autouse=True, scope="session")
def unhurried():
    """These give a partial answer when their time is up. A test of that sets a time of its own."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(Listing.page.__kwdefaults__, "seconds", 120)
        for name in ("api.auditing._CATCH_UP_SECONDS", "audit.updating.BRIEF_SECONDS", "mcp.sources.CATCH_UP_SECONDS"):
            patch.setattr(f"unsilent.{name}", 120)
        yield


@pytest.fixture(autouse=True)
def seeded_experiments():
    """Each experiment of a test has a seed of its own, and the same one every time."""
    with pytest.MonkeyPatch.context() as patch:
        seeded = SimpleNamespace(**vars(os) | {"urandom": Random(0).randbytes})
        patch.setattr("unsilent.experiments.engine.journal.os", seeded)
        yield
