"""The check before launch: tagged records go through a pipeline, and the model lists those that it got."""

from unsilent.experiments.smoking.result import SmokeResult
from unsilent.experiments.smoking.running import smoke

__all__ = ["SmokeResult", "smoke"]
