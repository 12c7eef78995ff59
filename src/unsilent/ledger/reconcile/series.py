"""The calls to one model on one endpoint, and whether a question about them needs an exact count."""

from collections.abc import Mapping, Sequence
from functools import cached_property

from unsilent.ledger.reconcile import servers
from unsilent.ledger.reconcile.counting import CeilingCounter, RequestCounter
from unsilent.ledger.reconcile.judging import Judge
from unsilent.ledger.reconcile.reading import AGREES, DISAGREES, Known, Verdict
from unsilent.ledger.reconcile.servers import request_of
from unsilent.ledger.reconcile.signs import is_round
from unsilent.model import Limit, Settings, Step
from unsilent.text.tokens import by_model, exact_counter, tokenizer_for

_LOWEST_PLAIN_SHARE = 0.85
"""Of the estimate. The exact count would have to be a fifth over the estimate, to disagree with a report this high."""
_TEMPLATE_TOKENS = 150
_MOST_CALIBRATED = 3
"""Tokens for a byte: a calibration follows whatever the server reports, up to about this."""


class Series:
    def __init__(self, calls: Sequence[Step], previous: Mapping[Step, Step], settings: Settings) -> None:
        """`previous` gives the call before each one in its thread. Raises `TokenizerUnavailable`."""
        self._first, self._previous = calls[0], previous
        model = request_of(self._first).model
        self._tokenizers = settings.tokenizers
        self._ceiling = CeilingCounter()
        self._configured = by_model(settings.tokenizers, model)
        if self._configured:
            exact_counter(self._configured)  # a wrong name is an error, whether or not this run needs it
        listed = None if servers.is_local(self._first) else servers.listed_window(model)
        self.known = {step: _known(step, settings, listed) for step in calls}

    def verdict(self, step: Step) -> Verdict:
        return self._best.verdict(step)

    def is_in_doubt(self, step: Step) -> bool:
        """Whether our best count may show a cut or a miscount. A vocabulary costs more than the rest of a check."""
        known = self.known[step]
        if not known.countable:
            return known.limit is not None and self._rough.verdict(step).cut is not None
        return not self._is_implied or self._estimate_leaves_doubt

    def may_reach(self, step: Step, tokens: float) -> bool:
        ceiling = self._ceiling.request(request_of(step)).likely
        if (ceiling if self._tokenizer else _MOST_CALIBRATED * ceiling) < tokens:
            return False
        return not self._is_implied or self._rough.verdict(step).count.most >= _LOWEST_PLAIN_SHARE * tokens

    @cached_property
    def _tokenizer(self) -> str | None:
        is_local = self._first.endpoint.server in servers.LOCAL_SERVERS
        return tokenizer_for(request_of(self._first).model, self._tokenizers, local=is_local)

    @property
    def _is_implied(self) -> bool:
        """Only the model's name says which tokenizer it has."""
        return not self._configured and self._tokenizer is not None

    @cached_property
    def _is_trusted(self) -> bool:
        is_local = self._first.endpoint.server in servers.LOCAL_SERVERS
        return self._tokenizer in self._tokenizers.values() or is_local or servers.is_provider(self._first)

    @cached_property
    def _rough(self) -> Judge:
        return Judge(self.known, self._previous, None)

    @cached_property
    def _best(self) -> Judge:
        if self._tokenizer is None:
            return self._rough
        return Judge(self.known, self._previous, RequestCounter(self._tokenizer, trusted=self._is_trusted))

    @cached_property
    def _estimate_leaves_doubt(self) -> bool:
        reports = ((step, known.reported) for step, known in self.known.items() if known.countable and known.reported)
        return not all(self._is_plainly_whole(step, reported) for step, reported in reports)

    def _is_plainly_whole(self, step: Step, reported: int) -> bool:
        if servers.may_cut(step) or is_round(reported):
            return False
        verdict = self._rough.verdict(step)
        count = verdict.count
        # A higher count is never a loss, and behind an unknown server the tokenizer may well be another.
        highest = (1 + AGREES) * count.likely if self._is_trusted else (1 + DISAGREES) * count.most
        is_near = _LOWEST_PLAIN_SHARE * (count.likely + count.digits) <= reported <= highest + _TEMPLATE_TOKENS
        return is_near and not (verdict.cut or verdict.miscount)


def _known(step: Step, settings: Settings, listed: Limit | None) -> Known:
    request, reply = request_of(step), step.reply
    # Some gateways write 0 for a count that they do not have.
    reported = reply.usage.input if reply and (reply.usage.input or 0) > 0 else None
    stated = servers.stated_window(step, settings) or servers.measured_window(step, settings)
    window = stated or listed
    window = window if window and window.value >= (reported or 0) else None
    kept = request.params.get("truncate_prompt_tokens")
    if not (isinstance(kept, int) and kept > 0 and step.endpoint.server != "ollama"):
        kept = window.value if window and stated else None
    is_hidden = request.server_history or step.has_gap("input") or any(m.attachments for m in request.messages)
    return Known(
        reported=reported,
        window=window,
        window_is_hint=stated is None,
        countable=bool(request.messages) and not is_hidden and not (reply and reply.edits),
        limit=kept,
    )
