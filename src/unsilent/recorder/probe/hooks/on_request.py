"""The hooks that are loaded only when an option asks for them."""

from __future__ import annotations

from .. import options


def install(_: object = None) -> None:
    """It may be called again, when `init` has set more options."""
    if options.current.strict:
        from . import strict

        strict.install()
    if options.current.log_calls:
        from . import call_log

        call_log.install()
