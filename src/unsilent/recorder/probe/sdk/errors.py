"""What the SDK raises: strict mode's refusal, and complaints about its own arguments."""

from __future__ import annotations


class RecordsLost(Exception):
    """Strict mode stopped a request that lacked declared records. The request was not sent."""

    __module__ = "unsilent"  # one name in tracebacks and pickles, whichever copy of the probe runs

    def __init__(self, message: str, source: str = "", missing: tuple[str, ...] = ()) -> None:
        super().__init__(message)
        self.source = source
        """The name given to `source` or `stage`."""
        self.missing = missing
        """The key, or another name, of each record that the request did not hold whole."""


def wrong_type(function: str, argument: str, expected: str, value: object) -> TypeError:
    return TypeError(f"unsilent.{function}: `{argument}` must be {expected}, not {type(value).__name__}")


def require_text(function: str, argument: str, value: object) -> None:
    if not isinstance(value, str):
        raise wrong_type(function, argument, "a string", value)
