"""One account, in a span, of a model call's input or output. A span may hold several."""

from msgspec import Struct

from unsilent.formats.spans.span import Span
from unsilent.model import Reply, Request
from unsilent.protocols.pool import Placed
from unsilent.protocols.values import Json


class Account(Struct, kw_only=True):
    placed: list[Placed] = []
    values: Json = {}
    """The attributes that it was read from."""
    broken: bool = False
    """The instrumentation wrote JSON there, and it does not parse."""
    has_blanks: bool = False
    """A user's message has no parts, which is how some instrumentations write content that is not a plain string."""
    indices: list[int] | None = None
    """Where each message has attributes of its own: the numbers that are there."""
    from_events: bool = False
    stop: str | None = None
    protocol: str = ""
    request: Request | None = None
    reply: Reply | None = None
    """This and `request` are set where the span holds the API's own body."""


def flattened(span: Span, prefix: str, groups: dict[int, Json], placed: list[Placed]) -> Account | None:
    return Account(placed=placed, values=span.under(prefix + "."), indices=list(groups)) if groups else None
