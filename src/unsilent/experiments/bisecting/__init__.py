"""How many records get through, in which unit the limit is, and the smallest request that still fails."""

from unsilent.experiments.bisecting.api import bisect, bisect_program, shrink
from unsilent.experiments.bisecting.shrinking import ShrinkResult
from unsilent.experiments.bisecting.threshold import BisectResult

__all__ = ["BisectResult", "ShrinkResult", "bisect", "bisect_program", "shrink"]
