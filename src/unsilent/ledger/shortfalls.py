"""What one source lost on its way into the requests of one task, how, and how much it matters."""

from collections.abc import Sequence
from functools import cached_property
from typing import Literal

from unsilent.ledger.delivery import Delivery
from unsilent.ledger.figures import numbers_in, states_a_sum
from unsilent.ledger.filters import Filter, filter_of
from unsilent.ledger.mangling import Mangling, mangling_of
from unsilent.ledger.markers import MarkerTable
from unsilent.ledger.match import CUT, MISSING, WHOLE, uniform
from unsilent.ledger.questions import admits_a_part
from unsilent.ledger.remnant import Remnant
from unsilent.ledger.sources import Source
from unsilent.ledger.tally import Tally, where_lost
from unsilent.ledger.weighing import Aim, Proof, aim_of, marked_severity, opened_one
from unsilent.model import Severity
from unsilent.text.patterns import compiled

How = Literal["dropped", "shortened", "fitted", "unit", "ranked", "filtered", "covered", "code", "replaced", "declared"]

_SCORE_FIELD = compiled(r"(?i)score|similarity|relevance|distance|^rank$|相似度|相关度")
_SEARCH = compiled(r"(?i)search|retriev|rank|similar|recall|检索|召回|搜索")
_NO_CONTENT = compiled(r"\[object \w+\]|<[\w. <>]{1,120} at 0x|(?:None|null|undefined|\[\]|\{\})$")
_FOLDED = ("{...}", "{…}", "[Object]", "[Array]")
"""What a printer with a limit on depth writes for each record."""
MIN_PROSE_LOSS = 200
"""Characters. Wrappers strip a status line or a footer from text all the time."""


class Shortfall:
    def __init__(self, deliveries: Sequence[Delivery], whole_pages: Sequence[Source], markers: MarkerTable) -> None:
        self.deliveries = deliveries
        self.delivery = next(
            (found for found in deliveries if not (found.final.complete or found.is_all_excused)), deliveries[0]
        )
        self.source, self.task, self.place = self.delivery.source, self.delivery.task, self.delivery.place
        self.collection = self.delivery.matcher.collection
        self.remnant = Remnant(self.delivery, markers)
        pages = [(found.source, found.matcher.collection, found.first, found.final) for found in deliveries]
        for source in whole_pages:
            for collection in (matcher.collection for matcher in source.matchers):
                if collection.fields == self.collection.fields:
                    account = uniform(len(collection.records), WHOLE)
                    pages.append((source, collection, account, account))
        pages.sort(key=lambda page: page[0].step.number)
        self.sources = [source for source, *_ in pages]
        self.at_first = Tally((collection, first) for _, collection, first, _ in pages)
        self.tally = Tally((collection, final) for _, collection, _, final in pages)

    @cached_property
    def filter(self) -> Filter | None:
        if self.remnant.breaks_off:
            return None
        return filter_of(self.at_first, self.task.question.text, self.source.arguments)

    @cached_property
    def mangling(self) -> Mangling | None:
        return mangling_of(self.delivery)

    @cached_property
    def how(self) -> How:
        remnant = self.remnant
        if self.tally.after == self.tally.before:
            return "covered"
        if all(found.is_all_excused or found.final.complete for found in self.deliveries):
            return "declared"
        if self.delivery.by_code and not remnant.marker:
            return "code"
        may_be_spelled_out = self.collection.is_prose and not self.source.documents
        if self.mangling in ("characters", "keys of each") and not may_be_spelled_out:
            return "dropped"
        if self.delivery.first.empty:
            return self._how_nothing_arrived()
        is_summed_up = remnant.states_total and states_a_sum(self.place.text, self.tally.records)
        if is_summed_up or remnant.is_masked or remnant.is_reworded:
            return "replaced"
        if self.source.step.declared:
            return self._how_it_was_cut() or "dropped"
        if self.filter and self.filter.is_wanted:
            return "filtered"
        return self._how_it_was_cut() or self._how_whole_records_went()

    def _how_nothing_arrived(self) -> How:
        if self.source.documents:
            return "ranked"
        if self.source.step.declared and not self.delivery.is_reworked:
            return "dropped"
        if not self.delivery.asked_for:
            return "replaced"
        sent = self.place.text.strip()
        is_stump = not self.source.arrival or self.remnant.marker or self.source.text.startswith(sent)
        # A placeholder stands for nothing when the tool's other results arrived as they were.
        is_placeholder = len(sent) < 60 and not numbers_in(sent) and self.tally.after > 0
        is_folded = sum(map(sent.count, _FOLDED)) > 2
        return "dropped" if is_stump or is_placeholder or is_folded or _NO_CONTENT.match(sent) else "replaced"

    def _how_it_was_cut(self) -> How | None:
        remnant, fates = self.remnant, self.delivery.first.fates
        has_limit = remnant.marker or remnant.measured
        if fates.count(CUT) > 2 or (MISSING not in fates and not has_limit):
            return "shortened"
        if remnant.confused_with:
            return "unit"
        if not has_limit and remnant.assumed_window:
            return "fitted"
        return "dropped" if has_limit or remnant.breaks_off else None

    def _how_whole_records_went(self) -> How:
        if self._is_search or self.delivery.chooser or self.delivery.first.reordered:
            return "ranked"
        if self.filter or where_lost(self.delivery.first.fates) in ("scattered", "both ends"):
            return "filtered"
        is_text = self.collection.is_prose and self.collection.shape not in ("json", "list", "yaml", "xml")
        is_a_footer = is_text and sum(len(record.text) for record in self.tally.lost) < MIN_PROSE_LOSS
        return "replaced" if is_a_footer or self._is_page_furniture else "dropped"

    @property
    def _is_search(self) -> bool:
        is_search_span = self.source.is_span and _SEARCH.search(self.source.name)
        return bool(self.source.documents or is_search_span or any(map(_SCORE_FIELD.search, self.collection.fields)))

    @property
    def _is_page_furniture(self) -> bool:
        return self.collection.shape == "html" and self.collection.name != "table"

    @cached_property
    def aim(self) -> Aim:
        proof: Proof = "any cue"
        if self.how in ("ranked", "filtered"):
            is_text = self.collection.is_prose and self.collection.shape != "json"
            proof = "named noun" if is_text or self._is_search or self.source.is_span else "firm cue"
        return aim_of(self.task, self.tally, self.source.topic, proof)

    @cached_property
    def severity(self) -> Severity:
        if self.how in ("covered", "code", "replaced", "declared") or self.aim == "kept":
            return "note"
        if self.mangling == "characters":
            return "warning"  # all of it was sent, and a model may make some of it out
        if self.how in ("ranked", "filtered"):
            is_harmless = self.aim == "other" or (self.filter and self.filter.is_wanted) or self._is_page_furniture
            return "note" if is_harmless or admits_a_part(self.task.answer or "") else "warning"
        if self.how == "shortened" and not self.remnant.value_cap and len(self.tally.cut) < 0.5 * self.tally.before:
            return "note"  # a few values differ, and no one length says that a limit did it
        if self.how == "shortened" and opened_one(self.task, self.place.step, self.tally):
            return "note"
        if self.remnant.marker or self.remnant.states_total:
            return marked_severity(self.source, self.task, self.aim)
        return "error" if self.aim == "whole" and self.task.answer is not None else "warning"
