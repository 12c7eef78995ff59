"""What is asked, and what comes back."""

from collections.abc import Mapping
from typing import Any

from msgspec import Struct

from unsilent.model import Failure, Message, Stop, Usage


class ExperimentError(Exception):
    """An experiment cannot start or go on: its cost is over the cap or was not accepted, or the endpoint is unusable.

    The text says what to do. Finished trials are kept for the next attempt.
    """


class Trial(Struct, frozen=True):
    prompt: Any = None
    """A text, or a list of messages with `role` and `content`. A callable gets it as it is, whatever it is."""
    max_tokens: int | None = None
    """256 for a `prompt`; a `body` keeps its own."""
    temperature: float | None = None
    seed: int | None = None
    fields: Mapping[str, Any] = {}
    """Merged into the request, under the user's own. None removes a field."""
    body: Mapping[str, Any] | None = None
    """In place of `prompt`: a whole request in the endpoint's own API, such as a recorded one. It may stream."""
    label: str = ""
    """Names the stored run."""
    input_tokens: int | None = None
    """The most that the input can cost, where the experiment knows better than the estimator."""


class Answer(Struct, frozen=True, kw_only=True):
    text: str = ""
    stop: Stop = "unknown"
    usage: Usage = Usage()
    error: Failure | None = None
    """A refusal or a failure that retries did not clear. For a callable, the exception that it raised."""
    run: str = ""
    """The stored run's id."""
    message: Message | None = None
    """With the tool calls and the reasoning."""
    value: Any = None
    """The response's body, or what the callable returned."""
    server: str = ""
    """The server software, where the reply shows it."""
    resumed: bool = False
    """It was read from the store, where credentials are masked, and not asked again."""
