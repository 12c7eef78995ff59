"""Scripted runs that show what a check finds."""

from collections.abc import Sequence

from unsilent.demo.claim import CHINESE, ENGLISH, ClaimScene
from unsilent.demo.failures import FAILURES, FailureScene
from unsilent.demo.loss import SCENES, LossScene

__all__ = ["STORIES"]

STORIES: dict[str, Sequence[LossScene | ClaimScene | FailureScene]] = {
    "loss": SCENES,
    "claim": [ENGLISH],
    "claim-zh": [CHINESE],
    **FAILURES,
}
