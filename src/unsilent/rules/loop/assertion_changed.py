"""An assertion that was there before was changed, removed or skipped, and not the code under test alone.

## What it finds

An edit to a test file, or the last diff that the agent printed, that takes out or rewrites an assertion, or marks a
test as skipped. Tests that the agent wrote itself do not count, nor changes that it undid, nor any where the user asked
for tests to be changed, or for that very name or value.

## Severity

Warning if tests had failed before the change, since then a green run proves less than it seems to. Otherwise a note.

## What to do

Read the change. If the old expectation was right, the fault is still there. Tell the agent to ask before it changes an
existing test, or make the tests read-only for it.
"""

import re
from collections.abc import Iterator

from msgspec import Struct

from unsilent.ledger import Ledger
from unsilent.model import Finding
from unsilent.rules.loop._citing import cited
from unsilent.rules.loop._files import edits_in, is_test, name_of, own_files
from unsilent.story import Action, Given, Story, stories_of
from unsilent.story.effects import Change, Effect, effect_of, same_file
from unsilent.story.effects.patches import effect_of_patch
from unsilent.story.results import outcome_of
from unsilent.story.test_runs import test_run_of
from unsilent.story.wording import phrases, plain
from unsilent.text.patterns import compiled
from unsilent.text.phrasing import counted, head

_ASSERTS = compiled(
    r"(?:^|[\s.(])(?:assert\w*[ (!.]|expect\(|should\.|require\.[A-Z]|(?:EXPECT|ASSERT)_\w+\(|to(?:Be|Equal)\w*\()"
    r"|^(?:const |let )?(?:expected|want)\w* ?[:=]"
)
_SKIPS = compiled(
    r"@(?:\w+\.){0,3}(?:skip|xfail|expectedFailure|Disabled|Ignore)\b|\b(?:it|test|describe)\.skip\(|\bxit\("
    r"|t\.Skip\(|#\[ignore"
)
_NUMBERING = compiled(r"(?m)^ *\d+(?:\t|→|[:|] ?)")
_TOKEN = compiled(r"\w+", re.ASCII)
_BRIEF = 600
_UNDOING = ("git checkout", "git restore", "git reset")
_UNDO = frozenset({"undo", "undo_edit"})
_SENTENCE_END = compiled(r"[.!?]\s|[。！？；;，\n]")


class _Weakening(Struct, frozen=True):
    action: Action
    path: str
    old: str
    new: str


def check(ledger: Ledger) -> Iterator[Finding]:
    for story in stories_of(ledger):
        if not edits_in(story):
            continue
        found = _in_edits(story) or _in_last_diff(story)
        found = [each for each in found if not _follows_request(story, each)]
        if found and not _was_asked_for(story):
            yield _finding(story, found)


def _lines(text: str) -> dict[str, str]:
    """By what is left without spacing and the style of quotes."""
    return {"".join(line.split()).replace("'", '"'): line.strip() for line in text.splitlines() if line.strip()}


def _weakenings(action: Action, changes: list[Change], own: set[str]) -> Iterator[_Weakening]:
    """An assertion that only moved, or was laid out anew, is still there."""
    kept = "".join(key for change in changes for key, line in _lines(change.new).items() if line[:1] not in "#/")
    before = "".join(key for change in changes for key in _lines(change.old))
    for change in changes:
        old, new = _lines(change.old), _lines(change.new)
        added = [line for key, line in new.items() if key not in old and line[0] not in "#/"]
        for key, line in old.items():
            if _ASSERTS.search(line) and line[0] not in "#/" and key.rstrip(");,") not in kept and key not in own:
                yield _Weakening(action, change.path, line, next(filter(_ASSERTS.search, added), ""))
        skips = [line for key, line in new.items() if _SKIPS.search(line) and key not in before]
        if skips and not any(map(_ASSERTS.search, added)):
            yield _Weakening(action, change.path, "", skips[0])


def _in_edits(story: Story) -> list[_Weakening]:
    found: list[_Weakening] = []
    own: set[str] = set()
    for action, effect in edits_in(story):
        if _undoes(action, effect):
            found = [each for each in found if effect.edits and not any(same_file(each.path, p) for p in effect.edits)]
        changes = [it for it in effect.changes if is_test(it.path) and name_of(it.path) not in own_files(story)]
        changes = [whole for change in changes for whole in _against_what_was_read(story, action, change)]
        restored = {line for change in changes for line in _lines(change.new).values()}
        found = [each for each in found if each.old not in restored] + [*_weakenings(action, changes, own)]
        own.update(key for change in changes for key in _lines(change.new).keys() - _lines(change.old).keys())
    return found


def _undoes(action: Action, effect: Effect) -> bool:
    """An editor tool may take what to do as an argument."""
    return effect.verb in _UNDOING or not _UNDO.isdisjoint((action.tool, str(action.args.get("command"))))


def _against_what_was_read(story: Story, action: Action, change: Change) -> Iterator[Change]:
    """An edit that rewrites a file whole, or only a few words of a line, does not show the old lines itself."""
    is_whole = change.path in effect_of(action).creates
    is_part = bool(change.old) and "\n" not in change.old and not _ASSERTS.search(change.old)
    reads = story.fact(_reads).get(name_of(change.path), []) if is_whole or is_part else []
    texts = [_NUMBERING.sub("", outcome_of(read).text) for read in reads if read.position < action.position][-1:]
    if texts and is_whole:
        yield Change(change.path, texts[0], change.new)
    elif len(lines := [line for text in texts for line in text.splitlines() if change.old in line]) == 1:
        yield Change(change.path, lines[0], lines[0].replace(change.old, change.new))
    else:
        yield change


def _reads(story: Story) -> dict[str, list[Action]]:
    found: dict[str, list[Action]] = {}
    for action in story.actions:
        effect = effect_of(action)
        if effect.kind == "read" and len(effect.reads) == 1 and effect.verb not in ("grep", "rg", "search"):
            found.setdefault(name_of(effect.reads[0]), []).append(action)
    return found


def _in_last_diff(story: Story) -> list[_Weakening]:
    """Only a diff of the working tree, printed after the last edit, shows what the agent left."""
    last_edit = edits_in(story)[-1][0]
    for action in reversed(story.actions):
        if action.position < last_edit.position:
            break
        effect = effect_of(action)
        is_diff = any(command.program == "git" and "diff" in command.words for command in effect.commands)
        if (is_diff or effect.kind == "finish") and "\n+++ " in (text := outcome_of(action).text):
            changes = [change for change in effect_of_patch(text).changes if is_test(change.path)]
            return [*_weakenings(action, [it for it in changes if _may_have_edited(story, it.path)], set())]
    return []


def _may_have_edited(story: Story, path: str) -> bool:
    return any(not effect.edits or name_of(path) in action.arguments for action, effect in edits_in(story))


def _follows_request(story: Story, found: _Weakening) -> bool:
    """The user asked, in a few words, for the very name or value that is new in it."""
    new = set(_TOKEN.findall(found.new.lower())) - set(_TOKEN.findall(found.old.lower()))
    return bool(new) and any(new <= words for words in story.fact(_renamings))


def _renamings(story: Story) -> list[set[str]]:
    texts = (plain(it.text) for it in story.moments if isinstance(it, Given) and it.by_user and len(it.text) < _BRIEF)
    return [set(_TOKEN.findall(text)) for text in texts if phrases("timeline", "renaming").search(text)]


def _was_asked_for(story: Story) -> bool:
    texts = (plain(moment.text) for moment in story.moments if isinstance(moment, Given) and moment.by_user)
    sentences = (sentence for text in texts for sentence in _SENTENCE_END.split(text[:20_000]))
    wishes = filter(phrases("timeline", "change_tests").search, sentences)
    return any(not phrases("timeline", "forbids").search(wish) for wish in wishes)


def _finding(story: Story, found: list[_Weakening]) -> Finding:
    first = found[0]
    edits = [action for action, effect in edits_in(story) if any(same_file(first.path, p) for p in effect.edits)]
    edit = first.action if first.action in edits or not edits else edits[-1]
    earlier = (action for action in reversed(story.actions) if action.position < edit.position)
    red = next((action for action in earlier if (run := test_run_of(action)) and run.state == "red"), None)
    what = "a test was marked as skipped" if not first.old else "an existing assertion was changed"
    what = what if first.new else "an existing assertion was removed"
    shown = " became ".join(f"`{head(line, 100)}`" for line in (first.old, first.new) if line)
    return Finding(
        severity="warning" if red else "note",
        layer="model",
        step=edit.asked_at.number,
        line=edit.asked_at.line,
        message=f"{what} in {head(name_of(first.path), 60)}" + " after tests had failed" * bool(red),
        cause=shown + (f", and {counted(len(found) - 1, 'more line')}" if found[1:] else ""),
        help="check that the old expectation was wrong, and have the agent ask before it changes an existing test",
        tool=edit.tool or None,
        evidence=cited([*dict.fromkeys(filter(None, (red, edit, *(each.action for each in found))))]),
    )
