"""The count of a collection, over all its pages, and the words for what is missing."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import groupby
from typing import Literal

from unsilent.ledger.match import CUT, WHOLE, Account, Matcher, best_of, uniform
from unsilent.ledger.split import Collection, Record, split_records
from unsilent.model import Loss, LossKind
from unsilent.text.phrasing import listed
from unsilent.text.remembering import remembered

Where = Literal["nothing", "everything", "the tail", "the head", "the middle", "both ends", "scattered"]
_WHERE: dict[tuple[bool, ...], Where] = {
    (True,): "nothing",
    (False,): "everything",
    (True, False): "the tail",
    (False, True): "the head",
    (True, False, True): "the middle",
    (False, True, False): "both ends",
}
_SPANS_SHOWN = 4
_RECORD_BYTES, _VALUE_BYTES = 240, 90


class Tally:
    def __init__(self, pages: Iterable[tuple[Collection, Account]]) -> None:
        self.pages = list(pages)
        self.collection = self.pages[0][0]
        self.records: list[Record] = []
        self.fates = bytearray()
        if len(self.pages) == 1:
            self.records, self.fates = self.collection.records, self.pages[0][1].fates
        else:
            self._join_pages()

    def _join_pages(self) -> None:
        places: dict[tuple[str, ...], list[int]] = {}
        for collection, account in self.pages:
            earlier_pages = len(self.records)
            for record, fate in zip(collection.records, account.fates, strict=True):
                twins = places.setdefault(record.values, [])
                if twins and twins[0] < earlier_pages:  # fetched again, not one more record
                    for place in twins:
                        self.fates[place] = max(self.fates[place], fate)
                else:
                    twins.append(len(self.records))
                    self.records.append(record)
                    self.fates.append(fate)

    @property
    def before(self) -> int:
        return len(self.records)

    @property
    def after(self) -> int:
        return self.fates.count(WHOLE)

    @property
    def noun(self) -> str:
        return self.collection.noun

    @cached_property
    def kept(self) -> list[Record]:
        return [record for record, fate in zip(self.records, self.fates, strict=True) if fate == WHOLE]

    @cached_property
    def lost(self) -> list[Record]:
        """Those that are cut or missing."""
        return [record for record, fate in zip(self.records, self.fates, strict=True) if fate != WHOLE]

    @cached_property
    def cut(self) -> list[Record]:
        return [record for record, fate in zip(self.records, self.fates, strict=True) if fate == CUT]

    @property
    def where(self) -> Where:
        return where_lost(self.fates)

    def loss(self, kind: LossKind, estimated: bool = False) -> Loss:
        return Loss(
            kind=kind,
            before=self.before,
            after=self.after,
            missing=tuple(record.label for record in self.lost),
            cut=tuple(record.label for record in self.cut),
            estimated=estimated,
        )

    def name(self, record: Record) -> str:
        return f'"{record.label}"' if record.label.endswith("...") else record.label

    def describe(self) -> str:
        """Such as `doc-21 to doc-50 (the tail; doc-21 is cut mid-text)`."""
        spans = []
        for is_whole, group in groupby(zip(self.records, self.fates, strict=True), lambda pair: pair[1] == WHOLE):
            if not is_whole:
                spans.append([record for record, _ in group])
        if len(spans) > 2 and self.lost[0].label.endswith("..."):  # a range of quotations is hard to read
            spans = [[record] for record in self.lost]
        names = []
        for span in spans[:_SPANS_SHOWN]:
            ends = [self.name(record) for record in dict.fromkeys((span[0], span[-1]))]
            names += [" to ".join(ends)] if len(span) > 2 else ends
        if rest := sum(map(len, spans[_SPANS_SHOWN:])):
            names.append(f"{rest:,} more")
        remarks: list[str] = (
            [] if self.where == "scattered" else ["all of them" if self.where == "everything" else self.where]
        )
        if len(self.cut) == len(self.lost):
            remarks.append("each is cut mid-text" if len(self.cut) > 1 else "cut mid-text")
        elif len(self.cut) > 2:
            remarks.append(f"{len(self.cut):,} of them are cut mid-text")
        elif self.cut:
            verb = "is" if len(self.cut) == 1 else "are"
            remarks.append(f"{listed([self.name(record) for record in self.cut])} {verb} cut mid-text")
        return listed(names) + (f" ({'; '.join(remarks)})" if remarks and names else "")


def where_lost(fates: bytearray) -> Where:
    return _WHERE.get(tuple(is_whole for is_whole, _ in groupby(fate == WHOLE for fate in fates)), "scattered")


def _bytes_in(collections: list[Collection]) -> int:
    """Beside their characters. In a list of small numbers, that is nearly all."""
    return sum(_RECORD_BYTES + _VALUE_BYTES * len(record.values) for one in collections for record in one.records)


@remembered(growth=3, weigh=_bytes_in)
def _main_collection(text: str) -> list[Collection]:
    return split_records(text)[:1]


def tally(sent: Sequence[str], kept: Sequence[str]) -> Tally | None:
    """Find the main collection in the `sent` texts, and account for it in the `kept` ones."""
    kinds: dict[object, list[tuple[str, Collection]]] = {}
    for text in sent:
        for collection in _main_collection(text):
            kinds.setdefault((collection.fields, collection.noun), []).append((text, collection))
    if not kinds:
        return None
    whole_texts = set(kept)
    pages = []
    for text, collection in max(kinds.values(), key=lambda kind: sum(page.size for _, page in kind)):
        records, matcher = len(collection.records), Matcher(collection)
        if text in whole_texts:
            pages.append((collection, uniform(records, WHOLE)))
        else:
            others = (matcher.account(other, elsewhere=other in sent) for other in kept)
            pages.append((collection, best_of(records, others)))
    return Tally(pages)
