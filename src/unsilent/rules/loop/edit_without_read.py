"""A file was changed that the model had never seen.

## What it finds

An edit to part of a file, or the overwriting of one that a listing had shown, with no earlier read of it. Lines of it
in a search result, a traceback or the user's message count as a read. Files that the agent made, and appending, do not
count. It needs the whole conversation.

## Severity

Note, once for a thread.

## What to do

Have the editing tool refuse a file that has not been read.
"""

from collections.abc import Iterator

from unsilent.ledger import Ledger
from unsilent.model import Finding
from unsilent.rules.loop._citing import cited
from unsilent.rules.loop._files import LISTING, edits_in, name_of, own_files
from unsilent.story import Action, Given, Story, stories_of
from unsilent.story.effects import Effect, effect_of
from unsilent.story.results import outcome_of
from unsilent.text.patterns import compiled
from unsilent.text.phrasing import counted, head

_PASTED = 300
_MOST_TRIED = 50
_A_LINE_FOLLOWS = compiled(r""":\S|: |-\d+-|", line |\(\d|["'], ?"\w+"|\n@@""")


def check(ledger: Ledger) -> Iterator[Finding]:
    for story in stories_of(ledger):
        suspects = [*_unopened(story)][:_MOST_TRIED] if story.is_whole and edits_in(story) else []
        if blind := [(action, path) for action, path in suspects if _is_blind(story, action, path)]:
            action, path = blind[0]
            more = f", nor {counted(len(blind) - 1, 'other file')} that it changed" if blind[1:] else ""
            yield Finding(
                severity="note",
                layer="model",
                step=action.asked_at.number,
                line=action.asked_at.line,
                message=f"{head(path, 80)} was changed without being read",
                cause=f"no earlier call opened it{more}",
                help="have the editing tool refuse a file that has not been read",
                tool=action.tool or None,
                evidence=cited([action for action, _ in blind]),
            )


def _unopened(story: Story) -> Iterator[tuple[Action, str]]:
    known: set[str] = set()
    edits = dict(edits_in(story))
    for action in story.actions:
        effect = effect_of(action)
        if effect.verb not in LISTING:
            known.update(map(name_of, effect.reads))
        if action in edits and action.by_model and _rewrites(effect):
            yield from ((action, path) for path in effect.edits if name_of(path) not in known and "$" not in path)
        known.update(map(name_of, (*effect.creates, *(effect.edits if action in edits else ()))))


def _rewrites(effect: Effect) -> bool:
    is_append = effect.verb == "append" or any(command.appends for command in effect.commands)
    return not is_append and not effect.verb.startswith("git ") and effect.verb not in ("cp", "mv")


def _is_blind(story: Story, edit: Action, path: str) -> bool:
    name, effect = name_of(path), effect_of(edit)
    olds = [change.old.strip() for change in effect.changes if change.path == path and len(change.old.strip()) > 8]
    if own_files(story).intersection(path.split("/")[:-1]):
        return False
    is_listed = False
    for moment in story.moments[: edit.position]:
        if isinstance(moment, Action):
            text, earlier = moment.result or "", effect_of(moment)
            if earlier.kind == "read" and earlier.verb in LISTING:
                is_listed |= path.lstrip("./") in text and outcome_of(moment).state == "ok"
            elif _quotes(text, name) or (name in moment.arguments and earlier.kind != "edit"):
                return False
        elif isinstance(moment, Given):
            text = moment.text
            if name in text and ("```" in text or len(text) > _PASTED):
                return False
        else:
            continue
        if any(old in text for old in olds):
            return False
    return "*" not in name and (is_listed or path not in effect.creates)


def _quotes(text: str, name: str) -> bool:
    """As a search, a traceback or a diff does."""
    return bool(name) and any(map(_A_LINE_FOLLOWS.match, text.split(name)[1:]))
