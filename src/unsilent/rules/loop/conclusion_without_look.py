"""The model named the cause of a problem without having looked at anything that could show it.

## What it finds

An answer that asserts a cause, such as "the bug is in" or "问题出在", when the model had tools for looking and used
none, or when it blames a source file that it never opened and that no result quotes. A guess that is put as a
guess does not count, nor does an answer about something that the user pasted. It needs the whole conversation.

## Severity

Note, once for a thread.

## What to do

Ask for the line or the record behind each conclusion, and require a look before the answer.
"""

from collections.abc import Iterator

from unsilent.ledger import Ledger
from unsilent.model import Finding
from unsilent.rules.loop._files import FILE, LISTING, name_of
from unsilent.story import Action, Given, Speech, Story, stories_of
from unsilent.story.effects import effect_of
from unsilent.story.effects.names import meaning_of_name
from unsilent.story.statements import prose_of, sentences_of, statements_in
from unsilent.story.wording import phrases, plain
from unsilent.text.patterns import compiled
from unsilent.text.phrasing import head

_PASTED = 400
_MOST_TRIED = 20
_ABOUT_THEIRS = compiled(r"(?i)\b(?:my|our|this|fail\w*|crash\w*|broken|bugs?|errors?)\b|我|咱|这|线上|失败|报错|挂了")


def check(ledger: Ledger) -> Iterator[Finding]:
    for story in stories_of(ledger):
        given = [moment for moment in story.moments if isinstance(moment, Given)]
        if not story.is_whole or any(it.by_user and ("```" in it.text or len(it.text) > _PASTED) for it in given):
            continue
        answers = [speech for speech in story.speeches if not speech.with_calls and _could_look(story, speech)]
        found = (_judged(story, speech, given) for speech in answers[:_MOST_TRIED])
        if finding := next(filter(None, found), None):
            yield finding


def _could_look(story: Story, speech: Speech) -> bool:
    offered = speech.step.request.tools if speech.step.request else ()
    return bool(story.actions) or any(meaning_of_name(tool.name)[0] in ("read", "run") for tool in offered)


def _judged(story: Story, speech: Speech, given: list[Given]) -> Finding | None:
    names_cause = phrases("timeline", "diagnosis").search
    if not names_cause(plain(prose_of(speech))):
        return None
    before = [action for action in story.actions if action.position < speech.position]
    has_looked = any(effect_of(action).kind not in ("idle", "finish") for action in before)
    for sentence in sentences_of(speech):
        if not names_cause(plain(sentence)) or statements_in(sentence)[0].mode not in ("asserted", "negated"):
            continue
        if any(it.mode == "hedged" for it in statements_in(sentence)):
            continue
        files = [name_of(path) for path in FILE.findall(sentence)]
        if files and not any(_was_seen(name, before, given) for name in files):
            return _finding(speech, sentence, f"the answer blames {head(files[0], 60)}, which the model never opened")
        is_informed = any(len(it.text) > 4 * _PASTED for it in given)
        if not (has_looked or is_informed) and any(it.by_user and _ABOUT_THEIRS.search(it.text) for it in given):
            return _finding(speech, sentence, "the answer names a cause, and the model had looked at nothing")
    return None


def _was_seen(name: str, before: list[Action], given: list[Given]) -> bool:
    """A name in a listing shows nothing of the file."""
    for action in before:
        is_listing = effect_of(action).verb in LISTING
        if name in action.arguments or (not is_listing and name in (action.result or "")):
            return True
    return any(name in it.text and len(it.text) > _PASTED for it in given)


def _finding(speech: Speech, sentence: str, message: str) -> Finding:
    return Finding(
        severity="note",
        layer="model",
        step=speech.step.number,
        line=speech.step.line,
        message=message,
        cause=f'it says "{head(sentence, 160)}"',
        help="require a look before the answer, and ask for the line or the record that shows the cause",
        evidence=(speech.evidence(sentence),),
    )
