"""An agent's next request is mostly its last one with more messages. Only what is new needs parsing."""

from typing import Any

from unsilent.protocols.values import Json, as_dict, as_list
from unsilent.text.folding import shared_prefix
from unsilent.text.jsontext import parsed
from unsilent.text.patterns import compiled

_HISTORY = compiled(r'"(messages|contents|input)": ?\[')
_WORTH_IT_CHARS = 8000


class GrowingBodies:
    """Successive bodies share the objects of their common messages, so nothing may change those."""

    def __init__(self) -> None:
        self._text, self._body = "", Json()

    def parsed(self, text: str) -> Any:
        """As `jsontext.parsed`."""
        if len(text) < _WORTH_IT_CHARS:
            return parsed(text)
        body = self._continued(text) or parsed(text)
        self._text, self._body = text, as_dict(body)
        return body

    def _continued(self, text: str) -> Json | None:
        end = shared_prefix(self._text, text)
        if self._text[end : end + 1] + text[end : end + 1] != "]," or not (opening := _HISTORY.search(text, 0, end)):
            return None
        field, head = opening[1], text[: opening.end()]
        earlier = as_list(self._body.get(field))
        # The bracket is the one that closed the history only if all else is still there without the stretch before it.
        if not earlier or parsed(head + self._text[end:]) != self._body | {field: []}:
            return None
        rest = as_dict(parsed(head + text[end + 1 :]))
        return rest | {field: earlier + added} if (added := as_list(rest.get(field))) else None
