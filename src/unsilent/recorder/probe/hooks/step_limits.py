"""A framework's step limit. Programs often catch its exception, and then nothing else says why the agent stopped."""

from __future__ import annotations

from .. import sites, steps
from ..patching import wrap
from ..safety import guard

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import ModuleType
    from typing import Any

_EXCEPTIONS = ("GraphRecursionError", "MaxTurnsExceeded", "UsageLimitExceeded")


def install(module: ModuleType) -> None:
    for name in _EXCEPTIONS:
        if name in vars(module):
            wrap(vars(module)[name], "__init__", _noting)


def _noting(original: Any) -> Any:
    def initialise(self: BaseException, *args: Any, **kwargs: Any) -> None:
        original(self, *args, **kwargs)
        with guard("noting a step limit"):
            step = steps.begin("step", "the agent", site=sites.caller(), layer="orchestration")
            step.end(self)

    return initialise
