"""Calls that were made again to no purpose."""

import json
from collections.abc import Iterator

from unsilent.story import Action, Given, Story
from unsilent.story.effects import effect_of, name_parts
from unsilent.story.results import outcome_of
from unsilent.story.status.ties import has_failed
from unsilent.story.wording import phrases, plain
from unsilent.text.patterns import compiled
from unsilent.text.sieves import sieved

_SAME_RESULT, _SAME_ADDITION = 3, 5
_SAME_ERROR, _SAME_BLIP, _LONG_BLIP = 2, 3, 6
_LONGEST_ERROR = 20_000
_STATUS_CHARS = 600
_VOLATILE = compiled(
    r"(?i)\b(?:\d+(?:\.\d+)? ?(?:m?s|sec\w*)\b|\d\d:\d\d:\d\d[.,\d]*|\d{4}-\d\d-\d\dT[\d:.]+|0x[0-9a-f]+|1\d{9,12}\b"
    r"|(?:request|trace|req|log)[_ -]?id\W{1,4}[\w-]+)"
)
_TIMING = sieved(
    r'(?i)"(?:\w{0,12}(?:request|trace)_?id|took|elapsed\w{0,9}|latency\w{0,9}|duration_ms|timestamp|ts)": ?[^,}]{1,80}'
)
_REMARKS = ("explanation", "thought", "reasoning", "justification")
_STEPPING = frozenset({"scroll", "press", "key", "click", "tap", "swipe", "next", "step", "roll", "tick", "computer"})
_WATCHING = frozenset({"status", "state", "poll", "progress", "job", "task", "check", "zhuangtai"})
_WATCHING_HAN = compiled("状态|进度|任务|结果")
Key = tuple[str, str]


def key_of(action: Action) -> Key:
    return action.fact(_key)


def _key(action: Action) -> Key:
    """The order of the arguments, and the model's note on why it calls, make no other call."""
    if (command := effect_of(action).command) and len(action.args) == 1:
        return action.tool, command
    remarks = (*_REMARKS, "description") if command else _REMARKS
    args = {name: value for name, value in action.args.items() if name not in remarks}
    return action.tool, json.dumps(args, sort_keys=True) if args else action.arguments.strip()


def _result(action: Action) -> str:
    outcome = outcome_of(action)
    if len(outcome.text) > _LONGEST_ERROR:
        return outcome.text
    text = _TIMING.sub("", outcome.text)
    return f"{outcome.exit_code} {_VOLATILE.sub('', text) if outcome.state == 'error' else text}"


def _is_same(one: Action, other: Action) -> bool:
    return one.result == other.result or one.fact(_result) == other.fact(_result)


def stuck_calls(story: Story) -> list[list[Action]]:
    """Each is one call, as often as it gave one result while nothing happened that could have changed it."""
    return story.fact(_stuck_calls)


def _stuck_calls(story: Story) -> list[list[Action]]:
    latest: dict[Key, Action] = {}
    recurring: set[Action] = set()
    for action in story.actions:
        if (earlier := latest.get(key_of(action))) and _is_same(earlier, action):
            recurring.update((earlier, action))
        latest[key_of(action)] = action
    return sorted(_Walk(recurring).through(story), key=lambda calls: calls[0].position) if recurring else []


class _Walk:
    def __init__(self, recurring: set[Action]) -> None:
        self._recurring = recurring
        self._streaks: dict[Key, list[Action]] = {}
        # The position at which each of these last happened.
        self._changed = self._learned = self._waited = self._spoke = self._urged = -1

    def through(self, story: Story) -> Iterator[list[Action]]:
        for moment in story.moments:
            if isinstance(moment, Given) and moment.by_user:
                self._spoke = moment.position
                if phrases("timeline", "try_again").search(plain(moment.text[:2000])):
                    self._urged = moment.position
            elif isinstance(moment, Action) and moment.result is not None:
                yield from self._take(moment)
        yield from (calls for calls in self._streaks.values() if _is_stuck(calls, has_cleared=False))

    def _take(self, action: Action) -> Iterator[list[Action]]:
        effect = effect_of(action)
        if effect.kind == "wait" or any(command.program == "sleep" for command in effect.commands):
            self._waited = action.position
        calls = self._streaks.get(key_of(action), []) if action.by_model else []
        is_same = bool(calls) and _is_same(calls[-1], action)
        is_undisturbed = bool(calls) and not self._was_disturbed(calls[-1])
        if is_same and is_undisturbed:
            calls.append(action)
            return
        if calls and _is_stuck(calls, has_cleared=not is_same and self._changed <= calls[-1].position):
            yield calls
        if action.by_model:
            self._streaks[key_of(action)] = [action]
        if effect.kind != "idle" and action not in self._recurring:  # the other calls of a cycle are no news
            self._learned = action.position
        if effect.kind in ("edit", "write", "run", "unknown") and self._may_change(action, calls, is_same):
            self._changed = action.position

    def _may_change(self, action: Action, calls: list[Action], is_same: bool) -> bool:
        effect = effect_of(action)
        if has_failed(action) and not (effect.command and effect.kind in ("edit", "write")):
            return False
        return not is_same or self._changed > calls[-1].position

    def _was_disturbed(self, last: Action) -> bool:
        since = last.position
        if max(self._changed, self._waited) > since:
            return True
        if not has_failed(last):
            return max(self._learned, self._spoke) > since
        is_refused = effect_of(last).kind == "write" and outcome_of(last).kind not in ("transient", "denied")
        return (self._urged if is_refused else self._spoke) > since


def _is_stuck(calls: list[Action], *, has_cleared: bool) -> bool:
    """`has_cleared`: the result then changed by itself, so trying again was right."""
    if len(calls) < _SAME_ERROR:
        return False
    outcome = outcome_of(calls[0])
    if outcome.state == "error":
        if has_cleared:
            return len(calls) >= _LONG_BLIP
        is_rerun = effect_of(calls[0]).runs  # once more, to see whether it is flaky
        return len(calls) >= (_SAME_BLIP if outcome.kind == "transient" or is_rerun else _SAME_ERROR)
    is_adding = effect_of(calls[0]).verb == "add"  # three of one thing are three calls
    if len(calls) < (_SAME_ADDITION if is_adding else _SAME_RESULT) or has_cleared or outcome.state == "unknown":
        return False
    return not (_is_polling(calls[0]) or _STEPPING.intersection(name_parts(calls[0].tool)))


def _is_polling(action: Action) -> bool:
    """What a search or a file holds is no status, whatever its words."""
    text, effect = outcome_of(action).text, effect_of(action)
    is_watching = bool(_WATCHING.intersection(name_parts(action.tool))) or bool(_WATCHING_HAN.search(action.tool))
    is_content = not (is_watching or effect.command) and (effect.verb == "search" or bool(effect.reads))
    if is_content or len(text) > _STATUS_CHARS * (10 if is_watching else 1):
        return False
    words = plain(text)
    if (is_watching or len(text) < _STATUS_CHARS // 5) and phrases("timeline", "not_begun").search(words):
        return True
    return bool(phrases("timeline", "under_way").search(words))
