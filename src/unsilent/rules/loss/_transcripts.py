"""What a log of the conversation cannot show, in one reason for all the rules that need requests."""

from collections.abc import Iterator

from unsilent.ledger import Ledger
from unsilent.model import Skipped
from unsilent.rules._calls import answered, reply_of
from unsilent.text.phrasing import listed
from unsilent.threads import is_told


def only_told(ledger: Ledger) -> Iterator[Skipped]:
    return iter(ledger.shared(_reasons))


def _reasons(ledger: Ledger) -> list[Skipped]:
    if not any(map(is_told, ledger.run.calls)):
        return []
    unseen = ["trimmed history", "a cut by the window", "an unmarked cut between a tool and the request"]
    if any(is_told(step) and reply_of(step).stop == "unknown" for step in answered(ledger)):
        unseen.append("a cut reply that has no stop reason")
    return [
        Skipped(
            reason=f"a transcript does not show what each request held, so it cannot show {listed(unseen, 'or')}",
            help="record the requests: start the program with `unsilent run`, or point it at `unsilent serve`",
        )
    ]
