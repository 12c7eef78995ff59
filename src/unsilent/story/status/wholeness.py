"""An answer that speaks of all the records, set against what is known to have been lost on the way."""

import re
from collections.abc import Iterator
from functools import partial

from unsilent.ledger import Ledger
from unsilent.ledger.markers import MarkerTable
from unsilent.ledger.paging import paging_of
from unsilent.ledger.questions import admits_a_part
from unsilent.ledger.split import Collection, split_records
from unsilent.story.effects import effect_of
from unsilent.story.moments import Action
from unsilent.story.results import outcome_of
from unsilent.story.status.telling import Telling
from unsilent.story.verdicts import Claim
from unsilent.story.wording import phrases
from unsilent.text.patterns import compiled

KIND = "all"
_MAY_BE_PAGED = compiled(r"(?i)total|more|next|page|[总共页]")
_EDGE = 600


def claims_of_wholeness(telling: Telling, ledger: Ledger | None) -> Iterator[Claim]:
    if not telling.is_answer or not telling.fresh or "everything" not in telling.may_say:
        return
    about_tests = phrases("status", "tests").search
    mentions = (found for found in telling.mentions("everything") if not about_tests(found.clause.lower()))
    mention = next((found for found in mentions if found.mode == "asserted"), None)
    looks = [action for action in telling.fresh if effect_of(action).kind in ("read", "unknown")]
    if mention is None or not looks or admits_a_part(telling.words):
        return
    claim = partial(Claim, speech=telling.speech, words=mention.sentence, kind=KIND)
    for action in reversed(looks):
        is_last = action is looks[-1]
        if lost := _counted_loss(action, ledger) or (is_last and _stated_loss(action, looks, ledger)):
            total, excerpt = lost
            if (
                total is None
                or not re.search(rf"(?<!\d){total}(?!\d)", mention.clause)
                or mention.sentence.endswith((":", "："))
            ):
                yield claim(verdict="contradicted", action=action, excerpt=excerpt, reason="the model saw only a part")
                return
    yield claim(verdict="guess", action=looks[-1], reason="no loss is known, and the records are not compared")


def _counted_loss(action: Action, ledger: Ledger | None) -> tuple[int | None, str] | None:
    for found in ledger.shortfalls if ledger else ():
        is_its = found.source.step is action.ran or (action.arrival and found.source.arrival is action.arrival)
        if is_its and found.how in ("dropped", "fitted", "unit"):
            return None, f"{found.tally.after:,} of {found.tally.before:,} records arrived"
    return None


def _stated_loss(action: Action, looks: list[Action], ledger: Ledger | None) -> tuple[int | None, str] | None:
    """Of the last look only: after an earlier one the model may have fetched the rest."""
    text = action.result or ""
    if (marker := (ledger.markers if ledger else MarkerTable()).find(text)) and marker.spec.kind == "cut":
        return marker.total, marker.text
    if outcome_of(action).state != "ok" or not _MAY_BE_PAGED.search(text[:_EDGE] + text[-_EDGE:]):
        return None
    pages = [page for look in looks if look.tool == action.tool and (page := _records(look, ledger))]
    if not pages or not _records(action, ledger):
        return None
    paging, fetched = paging_of(text, pages[-1]), sum(len(page.records) for page in pages)
    is_short = fetched < paging.total if paging.total else paging.more and len(pages) == 1
    return (paging.total, ", ".join(paging.said)) if is_short else None


def _records(action: Action, ledger: Ledger | None) -> Collection | None:
    """The ledger has split the result already."""
    if ledger and action.arrival:
        return next((matcher.collection for matcher in ledger.source_of(action.arrival).matchers), None)
    return next(iter(split_records(action.result or "")), None)
