"""Strict mode's judgement of one request. The probe imports it by its absolute name, and only once it is needed.

A refusal breaks the user's program, so every doubt lets the request go.
"""

from collections.abc import Sequence

from msgspec import Struct

from unsilent.recorder.strict.declared import Declared
from unsilent.recorder.strict.prompts import Prompt, read_prompt
from unsilent.recorder.strict.wording import Loss, describe_loss

__all__ = ["Declared", "Verdict", "judge"]


class Verdict(Struct, frozen=True):
    delivered: Sequence[Declared] = ()
    loss: Loss | None = None


def judge(
    url: str, body: bytes, site: str | None, lane: str, due: Sequence[Declared], known: Sequence[Declared]
) -> Verdict:
    """`due` are the declarations that no request has carried yet, and `known` all of them; both oldest first."""
    if not (prompt := read_prompt(url, body)):
        return Verdict()
    delivered = []
    # The newest source first: an older one of the same records may be left over from work that was given up.
    for declared in reversed(sorted(due, key=lambda declared: declared.kind == "source")):  # noqa: C413 - for ties
        if not prompt.carries(declared):
            continue
        if not prompt.lacks(declared):
            delivered.append(declared)
            continue
        rivals = [other for other in known if _is_rival(other, declared, other in due, lane)]
        if not _is_overlap(declared, rivals, prompt):
            stages = [other for other in known[known.index(declared) + 1 :] if other.kind == "stage"]
            return Verdict(loss=describe_loss(declared, prompt, stages, site))
    return Verdict(delivered)


def _is_rival(other: Declared, declared: Declared, is_due: bool, lane: str) -> bool:
    """Whether a request could be about `other` instead. A stage is what a source was cut to, and no excuse for that."""
    is_alike = (other.kind, other.name) == (declared.kind, declared.name)
    is_last_turn = is_alike and not is_due and other.lane == declared.lane == lane
    return other is not declared and (other.kind == "source" or is_alike) and not is_last_turn


def _is_overlap(declared: Declared, rivals: Sequence[Declared], prompt: Prompt) -> bool:
    """Two searches may find the same records. A request that is whole for one is not a cut of the other."""
    unexplained = prompt.brought(declared)
    for other in reversed(rivals):
        if prompt.holds(other):
            unexplained = unexplained - declared.found_in(other)
            if not unexplained:
                return True
    return False
