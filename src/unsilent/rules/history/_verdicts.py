"""What the server made of a request with a broken history, and how much that weighs."""

from collections.abc import Collection, Sequence

from msgspec import Struct

from unsilent.ledger import Ledger
from unsilent.model import Evidence, Severity, Step
from unsilent.rules._calls import calls_after, last_user_message, point_at, recurrence
from unsilent.story.course import kind_name
from unsilent.text.phrasing import head
from unsilent.threads import is_told

_NO_REASON_GIVEN = ("", "bad-request", "unprocessable", "malformed-request", "model-request-failed")


class Verdict(Struct, frozen=True):
    call: Step
    """The request to report: the first that was refused for good, else the first."""
    severity: Severity
    words: str
    evidence: tuple[Evidence, ...] = ()


def is_whole(call: Step) -> bool:
    return call.request is not None and not is_told(call) and not call.has_gap("input")


def is_verbatim(call: Step) -> bool:
    """The API's own body. An instrumentation's account of it may leave out calls, ids or results."""
    return bool(call.endpoint.protocol)


def was_refused(call: Step, complaints: Collection[str], *, or_vaguely: bool = True) -> bool:
    if call.failure is None:
        return False
    said = kind_name(call)
    return said in complaints or (or_vaguely and call.failure.status in (400, 422) and said in _NO_REASON_GIVEN)


def verdict_on(ledger: Ledger, calls: Sequence[Step], refused: Sequence[Step]) -> Verdict:
    """`calls` all have one fault, and `refused` are those of them that failed for it."""
    accepted = [call for call in calls if call.failure is None and call.reply]
    lasting = next((call for call in refused if _went_through(ledger, call) is None), None)
    if (call := lasting or next(iter(() if accepted else refused), None)) and call.failure:
        said = (point_at(call, "error", head(call.failure.message, 200)),)
        mended = _went_through(ledger, call)
        words = "; the server refused it" + (f", and step {mended.number} then went through" if mended else "")
        # The chain starts from the last try, which must be cited too.
        again = [point_at(other, "error", "refused again") for other in refused[-1:] if other is not call]
        return Verdict(call, "note" if mended else "error", words + recurrence(calls), (*said, *again))
    words = "; the server accepted it" if accepted else ""
    return Verdict((accepted or calls)[0], "warning", words + recurrence(calls))


def _went_through(ledger: Ledger, call: Step) -> Step | None:
    question = last_user_message(call)
    for later in calls_after(ledger, call):
        if later.reply and not later.failure and last_user_message(later) == question:
            return later
    return None
