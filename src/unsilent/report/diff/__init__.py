"""Where two runs part."""

from unsilent.report.diff.comparing import Comparison, compare
from unsilent.report.diff.text import DiffText

__all__ = ["Comparison", "DiffText", "compare"]
