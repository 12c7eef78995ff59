"""A top-k, a reranker or a filter chose some records, and the question is about them all.

## What it finds
Whole records were selected between an index, a retriever or a tool and the request. That is how retrieval works, and
it cannot answer "how many" or "list all". The size of the index is known when it was built in the same recording,
or when `unsilent run` can read it from a local store.

## Severity
A note. A warning when the question counts or lists the very things that the records are, or names one that went.
A filter on a value that the question asks for stays a note.

## What to do
Send questions about the whole to something that sees the whole: a query, a count, or every record in batches.
Raising `k` helps only while it stays above the number of records.
"""

from collections.abc import Iterator

from unsilent.ledger import Ledger
from unsilent.ledger.shortfalls import Shortfall
from unsilent.ledger.sources import Source
from unsilent.model import Finding, Skipped
from unsilent.rules.loss import _totals
from unsilent.rules.loss._scatter import pattern_of
from unsilent.rules.loss._settings import placed, set_to
from unsilent.rules.loss._shortfalls import also_in, between, finding, saw, worst_of_each
from unsilent.text.phrasing import counted, head, listed

_WHY = {"whole": ", and the question is about all of them", "lost": ", but not the one that the question names"}


def check(ledger: Ledger) -> Iterator[Finding | Skipped]:
    has_index = any(source.kind == "index" for source in ledger.sources)
    of_a_known_size = [] if has_index else list(_of_a_known_size(ledger))
    yield from of_a_known_size
    told = {(known.step, known.severity) for known in of_a_known_size}
    for found, more in worst_of_each(ledger, "ranked", "filtered"):
        if (found.place.step.number, found.severity) in told:
            continue  # the same selection, counted from a search inside it
        matters = found.severity != "note"
        cause, help = _explained(ledger, found)
        cause += also_in(more, "more task")
        yield finding(
            ledger,
            found,
            "top_k",
            message=saw(found) + (_WHY[found.aim] if matters else ""),
            cause=cause + (f'; asked: "{head(found.task.question.text, 60)}"' if matters else ""),
            help=help if matters else "",
        )
    is_explained = any(found.source.documents and found.severity != "note" for found in ledger.shortfalls)
    if not is_explained and not has_index:
        yield from _index_unknown(ledger, [s for s in ledger.sources if s.kind == "retrieval" and not s.step.total])


def _of_a_known_size(ledger: Ledger) -> Iterator[Finding]:
    for part in _totals.parts_of_wholes(ledger, "retrieval"):
        step, kept = part.source.step, len(part.source.documents)
        setting = set_to(ledger, kept, "records") or f"k or top_k of {placed(part.source.name, step)}"
        yield _totals.finding(ledger, part, "top_k", cause=f"retrieval kept the top {kept:,}", help=_raise(setting))


def _raise(setting: str) -> str:
    return f"the limit is {setting}; raise it, or answer questions about the whole without ranking"


def _explained(ledger: Ledger, found: Shortfall) -> tuple[str, str]:
    if not found.filter and (pattern := pattern_of(found.tally)):
        return f"{pattern[0]}, {between(ledger, found)}", pattern[1]
    return _cause(ledger, found), _help(ledger, found)


def _cause(ledger: Ledger, found: Shortfall) -> str:
    kept = found.delivery.first.whole
    if found.how == "filtered":
        chosen = found.filter.kept if found.filter else f"{kept:,} of them"
        return f"a filter kept {chosen}, {between(ledger, found)}"
    if found.source.kind == "index":
        return f"retrieval kept the top {kept:,}"
    if _is_in_batches(found):
        return f"the first request had {kept:,} and later ones had more, but the rest were in none"
    return f"the top {kept:,} were kept, {between(ledger, found)}"


def _is_in_batches(found: Shortfall) -> bool:
    delivery = found.delivery
    is_later_read = delivery.final.whole >= 2 * delivery.first.whole > 0 and not delivery.chooser
    return found.source.kind != "index" and delivery.place.step.kind == "model" and is_later_read


def _help(ledger: Ledger, found: Shortfall) -> str:
    kept = found.delivery.first.whole
    if found.how == "filtered":
        return "check that the filter suits the question, or tell the model that it has a selection"
    if _is_in_batches(found):
        return "look at the loop over the batches: it may leave out the last, shorter one, or stop early"
    if setting := set_to(ledger, kept, "records"):
        return _raise(setting)
    known = ledger.known_limits.with_default("retrieval", "records", kept) if found.source.kind == "index" else []
    setting = f"{kept} is the default of {listed([limit.setting for limit in known], 'and of')}"
    search = f"look for k, top_k, top_n or a slice of {kept}" if kept else "look for a score threshold"
    return f"{setting if known else search}; raise it, or answer questions about the whole without ranking"


def _index_unknown(ledger: Ledger, retrievals: list[Source]) -> Iterator[Skipped]:
    for source in retrievals:
        task = ledger.task_after(source.step)
        records = source.matchers[0].collection.records if task and task.question.cues else []
        if task and records and task.question.quantifies(records, frozenset()):
            yield Skipped(
                reason=f"the question is about the whole, and {source.name} returned "
                f"{counted(len(records), 'document')} out of a number that is not recorded",
                help=f"compare {len(records)} with the size of the index; "
                f"if k or top_k is {len(records)}, it cut the rest",
                steps=(source.step.number,),
            )
            return
