"""Calls to a model, for the parts of the probe that act on them."""

from __future__ import annotations

from .safety import guard

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from .hooks.watch.turns import Turn
    from .scope import Scope


class ModelCall:
    def __init__(self, url: str, request: bytes, scope: Scope, site: str | None) -> None:
        self.url, self.request, self.scope, self.site = url, request, scope, site
        self.step_id: str | None = None
        self.status: int | None = None
        self.response = b""
        """Decoded. For a stream, all that the program has read."""
        self.streamed = False
        self.turn: Turn | None = None
        """What the watch keeps until the response is over."""


class Refusal(BaseException):
    """Stops a request from leaving. It is no `Exception`, so neither our guards nor a client's retries catch it."""

    def __init__(self, error: Exception) -> None:
        self.error = error


before_request: list[Callable[[ModelCall], None]] = []
"""Called in the caller's thread and context, before anything is sent. May raise `Refusal`."""
while_streaming: list[Callable[[ModelCall, bytes], None]] = []
"""Called with whole lines of a stream, before the program gets them: at least those that hold one of `TOOL_CUES`."""
TOOL_CUES = (b"all", b"tool", b"json")
"""Of `tool_calls`, `function_call`, `functionCall`, `tool_use`, `toolUse` and `partial_json`."""
after_response: list[Callable[[ModelCall], None]] = []
"""Called once, when the response is whole, has failed or is given up. The context may be another by then."""


def notify(listeners: list[Callable[[ModelCall], None]], call: ModelCall) -> None:
    for listener in listeners:
        with guard("reading a model call"):
            listener(call)
