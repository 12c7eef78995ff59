"""`@tool`: a time-out, retries, a validator, a fallback, and an error that a model can act on."""

from __future__ import annotations

import math
import os
from collections.abc import Callable, Coroutine
from dataclasses import dataclass
from functools import partial
from time import monotonic
from typing import TYPE_CHECKING, Any, ParamSpec, Protocol, TypeVar, overload

from unsilent.guards import answers, recording
from unsilent.guards.control_flow import is_control_flow
from unsilent.guards.errors import ToolError
from unsilent.guards.failures import failure_of, timed_out
from unsilent.guards.running import Function, Runner, as_raised, is_refusal, name_of, wrapped
from unsilent.guards.wording import presentable, words_of

if TYPE_CHECKING:
    from tenacity import RetryCallState

P = ParamSpec("P")
R = TypeVar("R")

MAX_PAUSE_SECONDS = 60
# After any other error that may pass, nobody knows whether the work was done.
_TURNED_AWAY = ("rate-limited", "overloaded", "connection-refused", "dns")
_CHECK_FIRST = "it may have taken effect all the same: check that before you call it again"


class _Decorator(Protocol):
    @overload
    def __call__(
        self, function: Callable[P, Coroutine[Any, Any, R]], /
    ) -> Callable[P, Coroutine[Any, Any, R | str]]: ...
    @overload
    def __call__(self, function: Callable[P, R], /) -> Callable[P, R | str]: ...


@overload
def tool(name: Callable[P, Coroutine[Any, Any, R]], /) -> Callable[P, Coroutine[Any, Any, R | str]]: ...
@overload
def tool(name: Callable[P, R], /) -> Callable[P, R | str]: ...
@overload
def tool(
    name: str | None = None,
    *,
    timeout: float | None = None,
    retries: int = 0,
    idempotent: bool = False,
    backoff: float = 0.5,
    deadline: float | None = None,
    validate: Callable[[Any], object] | None = None,
    fallback: Function | None = None,
    raises: bool = False,
) -> _Decorator: ...
def tool(name: Any = None, **options: Any) -> Any:
    """Guard a tool. If it fails, it returns a `Fallback` or a `Failure`; with `raises`, a `ToolError` for the latter.

    `timeout` is for each attempt, and `deadline` for all of them with their pauses, in seconds. `retries` need
    `idempotent=True`. `validate` gets the result, and `fallback` the call's arguments.
    """
    policy = _Policy(**options)

    def decorate(function: Function, name: str | None = None) -> Function:
        def logic(runner: Runner, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Coroutine[Any, Any, Any]:
            return _Call(name or function.__name__, function, policy, runner, args, kwargs).answer()

        return wrapped("tool", function, logic, policy.validate, policy.fallback)

    return partial(decorate, name=name) if name is None or isinstance(name, str) else decorate(name)


@dataclass(frozen=True)
class _Policy:
    timeout: float | None = None
    retries: int = 0
    idempotent: bool = False
    backoff: float = 0.5
    deadline: float | None = None
    validate: Function | None = None
    fallback: Function | None = None
    raises: bool = False

    def __post_init__(self) -> None:
        for name in ("timeout", "deadline"):
            if (value := getattr(self, name)) is not None and not 0 < value < math.inf:
                raise ValueError(f"guards.tool: {name} must be a positive number of seconds, not {value!r}")
        for name in ("retries", "backoff"):
            if not (value := getattr(self, name)) >= 0:
                raise ValueError(f"guards.tool: {name} must be 0 or more, not {value!r}")
        for name in ("validate", "fallback"):
            if (value := getattr(self, name)) is not None and not callable(value):
                raise TypeError(f"guards.tool: {name} must be a function, not {type(value).__name__}")
        if self.retries and not self.idempotent:
            raise ValueError(
                "guards.tool: a call that failed or timed out may have taken effect, so retries need idempotent=True"
            )


class _Call:
    def __init__(
        self,
        name: str,
        function: Function,
        policy: _Policy,
        runner: Runner,
        args: tuple[Any, ...],
        kwargs: dict[str, Any],
    ) -> None:
        self._name, self._function, self._policy, self._runner = name, function, policy, runner
        self._args, self._kwargs = args, kwargs
        self._ends = math.inf
        self._attempts = 0
        self._why: str | None = None

    async def answer(self) -> Any:
        with recording.tool_call(self._name, self._function, self._args, self._kwargs) as call:
            try:
                result = await (self._with_retries() if self._policy.retries else self._attempt())
            except ToolError as last:
                result = await self._instead(self._final(last))
                if isinstance(result, answers.Failure):
                    if self._policy.raises:
                        raise result.error from result.error.__cause__
                    call.end(result.error, output=result)
            call.end(output=result)
            return result

    async def _with_retries(self) -> Any:
        import tenacity

        retrying = tenacity.AsyncRetrying(
            sleep=self._runner.sleep,
            retry=tenacity.retry_if_exception(lambda error: isinstance(error, ToolError) and error.retryable),
            wait=self._pause,
            stop=self._gives_up,
            reraise=True,
        )
        return await retrying(self._attempt)

    def _pause(self, state: RetryCallState) -> float:
        import tenacity

        error: Any = state.outcome.exception() if state.outcome else None
        longest = tenacity.wait_exponential(self._policy.backoff, max=MAX_PAUSE_SECONDS)(state)
        # Not tenacity's jitter, which draws from the program's `random`.
        pause: float = max(longest * (1 - os.urandom(1)[0] / 510), error.retry_after or 0)
        self._why = f"a retry, {pause:.2f} s after the {error.kind} error"
        return pause

    def _gives_up(self, state: RetryCallState) -> bool:
        room = self._ends - monotonic() if self._policy.deadline else MAX_PAUSE_SECONDS
        return self._attempts > self._policy.retries or state.upcoming_sleep > room

    async def _attempt(self) -> Any:
        self._attempts += 1
        if self._attempts == 1 and self._policy.deadline:  # only now, so that our own imports do not use it up
            self._ends = monotonic() + self._policy.deadline
        name = f"attempt {self._attempts}" + (f" of {self._policy.retries + 1}" if self._policy.retries else "")
        seconds = min(self._policy.timeout or math.inf, self._ends - monotonic())
        if seconds <= 0:
            raise timed_out(self._policy.deadline or 0)
        return await self._checked(name, self._function, seconds if seconds < math.inf else None)

    async def _checked(self, name: str, function: Function, seconds: float | None) -> Any:
        """Every failure comes out as a `ToolError`."""
        with recording.step(name, layer="tool", reason=self._why) as step:
            try:
                result = await self._runner.call(partial(function, *self._args, **self._kwargs), seconds)
                await self._validate(result, step)
            except Exception as error:
                if is_control_flow(error):
                    raise
                failure = failure_of(cause := as_raised(error))
                verdict = f"{failure.kind}, which {'may pass' if failure.retryable else 'a retry cannot mend'}"
                step.end(cause, layer=failure.layer, reason=self._why or verdict)
                raise failure from failure.__cause__
            return result

    async def _validate(self, result: Any, step: recording.Recorded) -> None:
        if not (validate := self._policy.validate):
            return
        cause = None
        try:
            if not is_refusal(await self._runner.call(partial(validate, result))):
                return
        except Exception as error:
            if is_control_flow(error):
                raise
            cause = as_raised(error)
        why = presentable(words_of(cause)) if cause else f"{name_of(validate)} refused it"
        advice = "do not report this as done: change the arguments, use another tool, or tell the user"
        if isinstance(cause, ToolError):
            refusal = cause
        else:
            refusal = ToolError(f"the result is not valid: {why}", kind="invalid-result", advice=advice)
            refusal.__cause__ = cause
        step.end(refusal, output=result)
        raise refusal

    def _final(self, last: ToolError) -> ToolError:
        tries = f" after {self._attempts} attempts" if self._attempts > 1 else ""
        error = ToolError(f"{self._name} failed{tries}: {last.message}")
        vars(error).update(vars(last), message=error.message)
        error.__cause__ = last.__cause__
        if last.retryable and not self._policy.idempotent and last.kind not in _TURNED_AWAY:
            error.retryable, error.retry_after, error.advice = False, None, _CHECK_FIRST
        return error

    async def _instead(self, error: ToolError) -> answers.Fallback | answers.Failure:
        if fallback := self._policy.fallback:
            self._why, source = f"{self._name} failed ({error.kind})", name_of(fallback)
            try:
                value = await self._checked(
                    f"fallback to {source}", fallback, self._policy.timeout or self._policy.deadline
                )
            except ToolError as second:
                error.message += f"; its fallback failed too: {second.message}"
            else:
                return answers.fallback(value, error, self._name, source)
        return answers.failure(error)
