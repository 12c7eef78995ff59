"""The one engine behind every experiment. `engine.py` shows its use."""

from unsilent.experiments.engine.costs import Cost
from unsilent.experiments.engine.endpoint import Endpoint, Target
from unsilent.experiments.engine.engine import Engine
from unsilent.experiments.engine.options import Options
from unsilent.experiments.engine.trials import Answer, ExperimentError, Trial

__all__ = ["Answer", "Cost", "Endpoint", "Engine", "ExperimentError", "Options", "Target", "Trial"]
