"""Following the program's calls to models. Importing this module starts it."""

from __future__ import annotations

import atexit
import os
import sys

from ... import calls, link, options, scope, steps
from ...safety import guard
from .. import threads
from . import matching, running, tables, turns
from .entries import Entry

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping
    from typing import Any

if TYPE_CHECKING or sys.version_info < (3, 12):
    from . import profiling as engine
else:
    from . import monitoring as engine

MAX_NAMES = 10_000
_has_called_a_model = False


def read_entries() -> None:
    for text in options.current.watch:
        if all(entry.text != text for entry in matching.entries):
            matching.entries.append(entry := Entry(text))
            engine.wanted(entry.key, is_new=True)


def review() -> None:
    engine.review()


def before_request(call: calls.ModelCall) -> None:
    global _has_called_a_model
    _has_called_a_model = True
    if options.current.watch:
        read_entries()
    for turn in turns.answered_by(call.request, call.scope):
        for key in turn.close():
            if key in matching.keys:
                matching.misses[key] = matching.misses.get(key, 0) + 1
    if running.by_frame:
        _end_generators(_is_left_behind)
    call.turn = turns.Turn(call.scope)
    turns.latest.set(call.turn)
    engine.review()


def _while_streaming(call: calls.ModelCall, lines: bytes) -> None:
    """Programs call a tool as soon as they have read its arguments."""
    if turn := call.turn:
        turn.reply.feed(lines)
        if turn.reply.asked:
            _expect(turn, call)


def _after_response(call: calls.ModelCall) -> None:
    turn, call.turn = call.turn, None
    if turn and call.status == 200:
        turn.reply.finish(call.request, call.response, streamed=call.streamed)
        if turn.reply.asked:
            _expect(turn, call)
        engine.review()


def _expect(turn: turns.Turn, call: calls.ModelCall) -> None:
    turn.step_id = call.step_id
    for asked in turn.take_in():
        key = turns.key_of(asked.name)
        is_new = key not in matching.keys
        if is_new and len(matching.keys) >= MAX_NAMES:
            link.count_loss(None, f"models asked for more than {MAX_NAMES:,} different tools")
        else:
            if is_new:
                tables.look_up(asked.name)
            matching.keys.add(key)
            engine.wanted(key, is_new)


def _observe(step: steps.Step, head: Mapping[str, Any], _bodies: Mapping[str, bytes]) -> None:
    """A call that another hook has recorded is no longer awaited."""
    if step.kind != "tool" or "started" not in head or head.get("watched"):
        return
    key, call_id = turns.key_of(step.name), head.get("call_id")
    reach, own = turns.within_reach(scope.Scope(step.run, step.parent)), turns.own()
    for turn in sorted(reach, key=lambda turn: turn not in own):
        for asked, its_key in list(turn.waiting.items()):
            if its_key == key and (asked.id == call_id or not (asked.id and call_id)) and turn.claim(asked):
                matching.seen_by_others.add(key)
                engine.review()
                return


def _is_left_behind(one: running.Running) -> bool:
    return bool((one.call and one.call[0].is_answered) or (one.step.run and one.step.run.ended))


def _end_generators(is_over: Callable[[running.Running], bool]) -> None:
    """Those that the program stopped reading, and still holds."""
    for one in list(running.by_frame.values()):
        if one.is_generator and not one.is_inside and is_over(one):
            one.vanished()


def _finish() -> None:
    with guard("ending the watch"):
        _end_generators(lambda _: True)
        engine.stop()
        running.by_frame.clear()  # what still runs has not returned, and is shown as such
        # A supervisor or a helper process has no reason to hold the function.
        for entry in matching.entries if _has_called_a_model else ():
            if problem := entry.problem():
                link.count_loss(None, f"--watch {entry.text} saw nothing: {problem}")


calls.while_streaming.append(_while_streaming)
calls.after_response.append(_after_response)
steps.observers.append(_observe)
threads.variables.append(turns.latest)
atexit.register(_finish)
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=running.by_frame.clear)
