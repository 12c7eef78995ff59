"""What one source lost on its way into the requests of one task, how, and how much it matters."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Literal

from unsilent.ledger.caps import Cap, cap_of, context_in, is_about_tokens, value_cap, what_was_left
from unsilent.ledger.delivery import Delivery
from unsilent.ledger.markers import Marker, MarkerTable
from unsilent.ledger.match import CUT, MISSING, WHOLE, uniform
from unsilent.ledger.questions import admits_a_part
from unsilent.ledger.sources import Source
from unsilent.ledger.tally import Tally, where_lost
from unsilent.ledger.weighing import Aim, Proof, aim_of, marked_severity
from unsilent.model import Limit, Severity
from unsilent.text.folding import fold, has_phrase
from unsilent.text.jsontext import parsed
from unsilent.text.tokens import estimate_tokens

How = Literal["dropped", "shortened", "fitted", "unit", "ranked", "filtered", "covered", "code", "replaced"]

_SCORE_FIELD = re.compile(r"(?i)score|similarity|relevance|distance|^rank$|相似度|相关度")
_SEARCH = re.compile(r"(?i)search|retriev|rank|similar|recall|检索|召回|搜索")
_TOKEN_ARGUMENT = re.compile(r"(?i)token")
_SIZE_ARGUMENT = re.compile(r"(?i)char|byte|length|字")
MIN_PROSE_LOSS = 200
"""Characters. Wrappers strip a status line or a footer from text all the time."""


class Shortfall:
    def __init__(self, deliveries: Sequence[Delivery], whole_pages: Sequence[Source], markers: MarkerTable) -> None:
        self.deliveries, self._markers = deliveries, markers
        self.delivery = next((found for found in deliveries if not found.final.complete), deliveries[0])
        self.source, self.task, self.place = self.delivery.source, self.delivery.task, self.delivery.place
        self.collection = self.delivery.matcher.collection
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
    def marker(self) -> Marker | None:
        """Only one that the source did not have."""
        marker = self._markers.find(self.place.text)
        return marker if marker and marker.text not in self.source.text else None

    @cached_property
    def left(self) -> list[str]:
        """Guesses at the text that the limit left, the likeliest first."""
        if self.source.documents:
            return list(context_in(self.place.text, self.collection, self.delivery.first))
        return list(what_was_left(self.source.text, self.place.text, self.marker.text if self.marker else ""))

    @cached_property
    def breaks_off(self) -> bool:
        """The text stops inside a record."""
        if CUT in self.delivery.first.fates:
            return True
        if self.source.documents:
            return False
        opening = self.left[0]
        is_slice = 2 * len(opening) > len(self.place.text) > 0 and len(opening) < len(self.source.text)
        return (
            is_slice
            and "\n" not in self.source.text[len(opening) - 1 : len(opening) + 1]
            and not parsed(self.place.text)
        )

    @cached_property
    def cap(self) -> Cap | None:
        if self.marker and self.marker.limit and not self.confused_with:
            return Cap(self.marker.limit, self.marker.unit)
        return self._measured

    @cached_property
    def _measured(self) -> Cap | None:
        is_slice = self.place.text.strip() in self.source.text or self.marker or self.breaks_off
        if not is_slice and not self.source.documents:
            return None  # it was rebuilt from whole records, so a round size is chance
        cap = cap_of(self.left, self.breaks_off)
        return cap if cap and not (self.source.documents and cap.unit == "lines") else None

    @cached_property
    def value_cap(self) -> Cap | None:
        return value_cap(self.collection, self.delivery.first, self.place.text)

    @cached_property
    def confused_with(self) -> tuple[Limit, str] | None:
        """A limit in the trace that has the cut's number but another unit, and that unit."""
        cap = self._measured
        for limit, unit in self._stated_limits():
            if (
                cap
                and cap.value == limit.value
                and (cap.unit == "tokens") != (unit == "tokens")
                and cap.unit != "lines"
            ):
                return limit, unit
            is_longer = self.left and len(self.left[0]) > 1.3 * limit.value
            if (
                unit != "tokens"
                and not cap
                and self.breaks_off
                and is_longer
                and is_about_tokens(self.left[0], limit.value)
            ):
                return limit, unit
        return None

    def _stated_limits(self) -> Iterator[tuple[Limit, str]]:
        if self.marker and self.marker.limit and self.marker.unit != "lines":
            yield Limit(self.marker.limit, "the marker"), self.marker.unit
        arguments = parsed(self.source.arguments)
        for name, value in arguments.items() if isinstance(arguments, dict) else ():
            if type(value) is int and (_TOKEN_ARGUMENT.search(name) or _SIZE_ARGUMENT.search(name)):
                unit = "tokens" if _TOKEN_ARGUMENT.search(name) else "bytes" if "byte" in name else "characters"
                yield Limit(value, f"the argument {name}"), unit
        if request := self.place.step.request:
            yield from ((limit, "tokens") for limit in (request.window, request.output_cap) if limit)

    @cached_property
    def assumed_window(self) -> Limit | None:
        """The window that a framework was told the model has, if the request was filled up to it."""
        request = self.place.step.request
        if not request or not request.window or "num_ctx" in request.window.setting:
            return None
        # The framework counts with its own tokenizer, and keeps room for the reply.
        is_full = sum(estimate_tokens(message.text) for message in request.messages) > 0.5 * request.window.value
        return request.window if is_full and where_lost(self.delivery.first.fates) != "scattered" else None

    @cached_property
    def filter(self) -> tuple[str, str] | None:
        """A field and the value that every kept record has and no lost one does."""
        kept, lost = self.at_first.kept, self.at_first.lost
        for name, value in zip(kept[0].names, kept[0].values, strict=True) if len(kept) > 1 else ():
            if all((name, value) in zip(record.names, record.values, strict=True) for record in kept) and not any(
                (name, value) in zip(record.names, record.values, strict=True) for record in lost
            ):
                return name, value
        return None

    @cached_property
    def how(self) -> How:
        delivery, fates = self.delivery, self.delivery.first.fates
        if self.tally.after == self.tally.before:
            return "covered"
        if delivery.by_code and not self.marker:
            return "code"
        if delivery.first.empty:
            return self._how_nothing_arrived()
        if fates.count(CUT) > 2 or (MISSING not in fates and not self.marker and not self._measured):
            return "shortened"
        if self.confused_with:
            return "unit"
        if self.marker or self._measured:
            return "dropped"
        if self.assumed_window:
            return "fitted"
        if self.breaks_off:
            return "dropped"
        is_search = self.source.documents or (self.source.is_span and _SEARCH.search(self.source.name))
        has_scores = any(map(_SCORE_FIELD.search, self.collection.fields))
        if is_search or has_scores or delivery.chooser or delivery.first.reordered:
            return "ranked"
        is_text = self.collection.is_prose and self.collection.shape not in ("json", "list", "yaml", "xml")
        if where_lost(fates) in ("scattered", "both ends") or (self.filter and len(self.at_first.lost) > 1):
            return "filtered"
        if (
            is_text and sum(len(record.text) for record in self.tally.lost) < MIN_PROSE_LOSS
        ) or self._is_page_furniture:
            return "replaced"
        return "dropped"

    @property
    def _is_page_furniture(self) -> bool:
        return self.collection.shape == "html" and self.collection.name != "table"

    def _how_nothing_arrived(self) -> How:
        if self.source.documents:
            return "ranked"
        if not self.delivery.asked_for:
            return "replaced"
        sent = self.place.text.strip()
        is_stump = not self.source.arrival or self.marker or self.source.text.startswith(sent) or sent in ("[]", "{}")
        return "dropped" if is_stump else "replaced"

    @cached_property
    def aim(self) -> Aim:
        is_text = self.collection.is_prose and self.collection.shape != "json"
        proof: Proof = "any cue"
        if self.how == "ranked" or (self.how == "filtered" and is_text):
            proof = "named noun"
        elif self.how == "filtered":
            proof = "firm cue"
        return aim_of(self.task, self.tally, self.source.topic, proof)

    @property
    def filter_was_asked_for(self) -> bool:
        asked = fold(f"{self.task.question.text} {self.source.arguments}")
        if not self.filter:
            return False
        name, value = self.filter
        return has_phrase(asked, fold(name if value in ("true", "false") else value))

    @cached_property
    def severity(self) -> Severity:
        if self.how in ("covered", "code", "replaced") or self.aim == "kept":
            return "note"
        if self.how in ("ranked", "filtered"):
            is_harmless = self.aim == "other" or self.filter_was_asked_for or self._is_page_furniture
            return "note" if is_harmless or admits_a_part(self.task.answer or "") else "warning"
        if self.how == "shortened" and not self.value_cap and len(self.tally.cut) < 0.5 * self.tally.before:
            return "note"  # a few values differ, and no one length says that a limit did it
        if self.marker:
            return marked_severity(self.source, self.task, self.aim)
        return "error" if self.aim == "whole" and self.task.answer is not None else "warning"
