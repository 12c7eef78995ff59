"""What became of each record, from the requests, the server's counts and the replies."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from itertools import groupby
from typing import Literal

from unsilent.experiments.smoking.material import Material
from unsilent.ledger import Ledger
from unsilent.model import Step
from unsilent.rules.loss._dropped import dropped
from unsilent.text.folding import fold
from unsilent.text.record_ids import ids_in

Fate = Literal[
    "listed",
    "never_sent",
    "shortened",
    "request_failed",
    "cut_by_server",
    "not_listed",
    "output_cut",
    "lost_afterwards",
]
_ENDING_BYTES = 24
_CHARS_PER_ID = 24
"""A reply that spends more on each id is no plain list."""


class Call:
    def __init__(self, ledger: Ledger, step: Step) -> None:
        self.step, self.reading = step, ledger.reading(step)
        messages = step.request.messages if step.request else ()
        self.text = "\n".join(part for m in messages for part in (m.text, *(c.arguments for c in m.tool_calls)))
        self.sent = ids_in(self.text)
        said = step.reply.message if step.reply else None
        self.said = "\n".join([said.text, *(call.arguments for call in said.tool_calls)]).strip() if said else ""
        self.listed = {name: end for name, end in ids_in(self.said).items() if name in self.sent}
        self.has_failed = bool(step.failure) or not step.reply
        self.hit_the_limit = step.reply is not None and step.reply.stop in ("cut", "window_full")

    @property
    def was_cut(self) -> bool:
        """A shift comes after the model has read the prompt."""
        return bool(self.reading.cut and self.reading.cut.sign != "shifted")

    def fates(self, model_can: bool) -> dict[str, Fate]:
        """Of the ids in its request."""
        if self.has_failed:
            return dict.fromkeys(self.sent, "request_failed")
        fates: dict[str, Fate] = dict.fromkeys(self.sent, "not_listed")
        fates.update(dict.fromkeys(self._beyond_the_limit(model_can), "output_cut"))
        fates.update(dict.fromkeys(self._cut_by_the_server(model_can), "cut_by_server"))
        fates.update(dict.fromkeys(self.listed, "listed"))
        return fates

    def _cut_by_the_server(self, model_can: bool) -> list[str]:
        """Token counts give a rough place. The list of a model that can list gives the exact one."""
        if not self.was_cut or not self.reading.cut:
            return []
        kept = ids_in(
            "\n".join(dropped(self.step, self.reading, self.reading.cut, self.reading.reported or 0).kept_texts())
        )
        gone = {name for name in self.sent if name not in kept}
        gaps = [list(names) for is_listed, names in groupby(self.sent, self.listed.__contains__) if not is_listed]
        if not (model_can and self.listed):
            return list(gone)
        touched = [gap for gap in gaps if gone.intersection(gap)] or ([] if self.hit_the_limit else gaps)
        return [name for gap in touched for name in gap]

    def _beyond_the_limit(self, model_can: bool) -> list[str]:
        """A model that rambles reaches any limit. The limit is to blame only if it ended a list, or came before one."""
        if not self.hit_the_limit:
            return []
        names = list(self.sent)
        if not self.listed:
            return names if len(self.said) <= _CHARS_PER_ID else []
        first, last = min(self.listed.values()), max(self.listed.values())
        pace = (last - first) / max(1, len(self.listed) - 1)
        is_a_list = model_can or (pace <= _CHARS_PER_ID and len(self.listed) > 1)
        if not is_a_list or len(self.said) - last > max(_CHARS_PER_ID, 2 * pace):
            return []
        places = [names.index(name) for name in self.listed]
        return names[places[-1] :] if places == sorted(places) else names


def fates_of(
    material: Material, calls: Sequence[Call], answer: str | None, masked: Callable[[str], str], *, model_can: bool
) -> dict[str, Fate]:
    """The last call that was given a record decides. `answer` is None where the pipeline returned nothing."""
    fates: dict[str, Fate] = dict.fromkeys(material.texts, "never_sent")
    for call in calls:
        for name, fate in call.fates(model_can).items():
            # A later call may name a record only because its history holds the list.
            if name in fates and not (fates[name] == "listed" and answer and name in answer):
                fates[name] = fate
    sent, endings = _bare("\n".join(dict.fromkeys(call.text for call in calls))), _endings(material.texts)
    returned = None if answer is None else ids_in(answer)
    for name, text in material.texts.items():
        if fates[name] == "listed" and returned is not None and name not in returned:
            fates[name] = "lost_afterwards"
        # What the recording masks cannot be compared.
        if fates[name] in ("listed", "not_listed") and endings[name] not in sent and masked(text) == text:
            fates[name] = "shortened"
    return fates


def _bare(text: str) -> bytes:
    return fold(text).replace(b" ", b"")


def _endings(texts: Mapping[str, str]) -> dict[str, bytes]:
    """A pipeline may split a long text, so only its end is looked for; all of it, where another text has that end."""
    bare = {name: _bare(text) for name, text in texts.items()}
    uses = Counter(text[-_ENDING_BYTES:] for text in bare.values())
    return {name: text[-_ENDING_BYTES:] if uses[text[-_ENDING_BYTES:]] == 1 else text for name, text in bare.items()}
