"""Guards that stop a failure from recurring. `docs/guards.md` describes them. Only the names here are public."""

from unsilent.guards.answers import Failure, Fallback
from unsilent.guards.errors import (
    GuardError,
    HealthError,
    InputError,
    ParseError,
    PlanError,
    RequestError,
    StepLimitError,
    ToolError,
)
from unsilent.guards.health import before
from unsilent.guards.inputs import CleanedInput, clean_input
from unsilent.guards.parsing import parse_json
from unsilent.guards.planning import StepLimit, check_plan
from unsilent.guards.requests import check_request
from unsilent.guards.tools import tool
from unsilent.guards.validators import require_tests

__all__ = [
    "CleanedInput",
    "Failure",
    "Fallback",
    "GuardError",
    "HealthError",
    "InputError",
    "ParseError",
    "PlanError",
    "RequestError",
    "StepLimit",
    "StepLimitError",
    "ToolError",
    "before",
    "check_plan",
    "check_request",
    "clean_input",
    "parse_json",
    "require_tests",
    "tool",
]
