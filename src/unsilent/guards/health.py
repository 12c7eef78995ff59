"""Health checks that stand before a stage."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from functools import partial
from typing import Any, Literal, TypeVar, cast, get_args

from unsilent.guards import recording
from unsilent.guards.control_flow import is_control_flow
from unsilent.guards.errors import HealthError
from unsilent.guards.running import Function, Runner, as_raised, is_refusal, name_of, wrapped
from unsilent.guards.wording import presentable, words_of

F = TypeVar("F", bound=Callable[..., Any])
Stage = Literal["tool", "model", "parse"]


def before(stage: Stage, *checks: Callable[..., object]) -> Callable[[F], F]:
    """Run `checks` before each call, and raise `HealthError` in its place if one raises or returns False.

    A check that needs arguments gets the call's.
    """
    if stage not in get_args(Stage):
        raise ValueError(f"guards.before: unknown stage {stage!r}; expected tool, model or parse")
    if not checks or not all(map(callable, checks)):
        raise TypeError("guards.before needs at least one check, and each must be a function")
    needs = [(check, _needs_arguments(check)) for check in checks]

    def decorate(function: F) -> F:
        async def logic(runner: Runner, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
            for check, needs_arguments in needs:
                await _run(stage, partial(check, *args, **kwargs) if needs_arguments else check, runner)
            return await runner.call(partial(function, *args, **kwargs))

        return cast(F, wrapped("before", function, logic, *checks))

    return decorate


async def _run(stage: Stage, check: Function, runner: Runner) -> None:
    name, cause = name_of(check), None
    with recording.step(f"health check {name}", layer=stage):
        try:
            if not is_refusal(await runner.call(check)):
                return
        except Exception as error:
            if is_control_flow(error):
                raise
            cause = as_raised(error)
        why = f": {presentable(words_of(cause))}" if cause else ""
        message = f"the {stage} stage was not started, because the check {name} failed{why}"
        raise HealthError(
            message, kind="unhealthy", layer=stage, advice="tell the user that it is unavailable"
        ) from cause


def _needs_arguments(check: Function) -> bool:
    try:
        parameters = inspect.signature(check).parameters.values()
    except (TypeError, ValueError):  # a built-in
        return False
    return any(parameter.default is parameter.empty for parameter in parameters)
