"""What the program itself said about its records: which it has, and which it left out on purpose."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

from msgspec.structs import replace

from unsilent.ledger.match import MISSING, WHOLE, Account, Matcher, best_of
from unsilent.ledger.sources import Source
from unsilent.ledger.stages import MIN_ITEMS, data_of
from unsilent.model import Step
from unsilent.text.folding import fold_cached
from unsilent.text.jsontext import parsed

_SOURCES_TO_LOOK_BACK = 12
_MAX_TEXTS = 5000
_MIN_TEXT_CHARS = 16


def with_own_stages(steps: Sequence[Step], recorded: Sequence[Source]) -> list[Source]:
    """Adds declared sources; and the stages and nodes that bring new records, and do not just pass some on."""
    sources = list(recorded)
    last_call = max((step.number for step in steps if step.kind == "model"), default=0)
    for step in steps[:last_call]:
        if step.kind in ("source", "stage", "node") and step.output and not (step.has_gap("output") or step.failure):
            for source in _sources_in(step):
                if source.matchers and (step.kind == "source" or not _is_passed_on(source, sources)):
                    sources.append(source)
    return sorted(sources, key=lambda source: source.step.number) if len(sources) > len(recorded) else sources


def _sources_in(step: Step) -> Iterator[Source]:
    if step.kind == "node":
        yield from (Source("output", step, text=text) for text in data_of(step.output or ""))
    else:
        yield Source("declared", step, text=step.output or "")


def _is_passed_on(stage: Source, sources: Sequence[Source]) -> bool:
    """Half of its records are those of a source before it, or inside it."""
    end = stage.step.ended or 0
    earlier = [
        source
        for source in sources
        if source.kind != "index" and (source.step.number <= stage.step.number or (source.step.ended or end + 1) <= end)
    ]
    own = stage.matchers[0]
    for source in earlier[-_SOURCES_TO_LOOK_BACK:]:
        for matcher in source.matchers:
            fates = matcher.account(stage.text, fold_cached(stage.text)).fates
            if 2 * (len(fates) - fates.count(MISSING)) >= len(own.collection.records):
                return True
    texts = "\n".join(source.text for source in earlier[-_SOURCES_TO_LOOK_BACK:])
    return bool(texts) and 2 * own.account(texts, elsewhere=True).whole >= len(own.collection.records)


def declared_texts(steps: Sequence[Step]) -> list[str]:
    """The prose in declared records and nodes' lists. Where it stands in a prompt, it is not the user's question."""
    values = (parsed(step.output) for step in steps if step.kind in ("source", "stage", "node"))
    texts = (text for value in values for text in _listed_texts(value, False))
    return list(dict.fromkeys(islice(texts, _MAX_TEXTS)))


def _listed_texts(value: Any, in_list: bool) -> Iterator[str]:
    if isinstance(value, dict):
        yield from (text for item in value.values() for text in _listed_texts(item, in_list))
    elif isinstance(value, list) and (in_list or len(value) >= MIN_ITEMS):
        yield from (text for item in value for text in _listed_texts(item, True))
    elif isinstance(value, str) and in_list and len(value) >= _MIN_TEXT_CHARS:
        yield value


def excused(matcher: Matcher, account: Account, drops: Sequence[Step]) -> tuple[set[int], str]:
    """The records that did not arrive and were declared as dropped, and the reasons given."""
    accounts = {drop: matcher.account(drop.output or "") for drop in drops}
    named = best_of(len(account.fates), accounts.values()).fates
    numbers = {number for number, fate in enumerate(account.fates) if fate != WHOLE and named[number] != MISSING}
    reasons = (drop.remark for drop, found in accounts.items() if drop.remark and not found.empty)
    return numbers, "; ".join(dict.fromkeys(reasons))


def without(matcher: Matcher, numbers: set[int]) -> Matcher:
    records = [record for number, record in enumerate(matcher.collection.records) if number not in numbers]
    return Matcher(replace(matcher.collection, records=records))
