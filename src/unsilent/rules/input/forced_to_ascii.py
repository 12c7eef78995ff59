"""A result's Chinese was dropped, or turned into question marks.

## What it finds

A tool returned Chinese, and the model was sent the same text without it. Or many of a result's quoted values are rows
of question marks, as from a database connection in Latin-1. One `???` that stands for any unknown value is left alone.

## Severity

A warning. Dropped Chinese is a note when anything else changed with it, as with a mask or a column that was picked out.
Rows of question marks are a note when they have only two lengths, when the user and the prompt write only ASCII, or
when the reply speaks of them or of the encoding. Both are notes when the conversation speaks of masked values.

## What to do

Look for `encode("ascii")` with `ignore` or `replace`, and for a pattern that keeps only ASCII letters. Give a database
connection and its tables a character set that has Chinese, such as MySQL's `utf8mb4`.
"""

from collections.abc import Iterator

from unsilent.ledger import Ledger
from unsilent.model import Finding, Layer, Severity
from unsilent.rules.loss._shortfalls import once_per_tool
from unsilent.rules.tool._sequel import sequel_of
from unsilent.story import Action, Given, Story, stories_of
from unsilent.story.effects import effect_of
from unsilent.story.wording import phrases, plain
from unsilent.text.folding import fold, unescape
from unsilent.text.jsontext import parsed
from unsilent.text.patterns import compiled
from unsilent.text.phrasing import counted

_CHINESE = compiled("[\u4e00-\u9fff]")
_MARKS_FOR_A_VALUE = compiled(r"""(?<=["'])[\d ,.]{0,10}\?\?[?\d ,.]{0,200}(?=["'])""")
_UNKNOWN_YEAR = compiled(r"[12]\d\?\?")
_SPEAKS_OF_MARKS = compiled(r"(?i)question marks?|问号")
_MIN_CHARACTERS, _MIN_VALUES = 20, 5
_SEARCHED_CHARS = 200_000


def check(ledger: Ledger) -> Iterator[Finding]:
    yield from once_per_tool(
        found
        for story in stories_of(ledger)
        for action in story.actions
        if action.shown
        and action.shown.isascii()
        and (found := _on_the_way(story, action) or _at_the_source(story, action))
    )


def _on_the_way(story: Story, action: Action) -> Finding | None:
    returned, shown = (action.ran.output or "") if action.ran else "", action.shown or ""
    if returned == shown or "\\u" in shown or (returned.isascii() and "\\u" not in returned):
        return None
    returned = unescape(returned)
    lost = len(_CHINESE.findall(returned))
    if lost < _MIN_CHARACTERS or _letters(_in_ascii(returned)) != _letters(shown):
        return None
    fate = "turned into question marks" if shown.count("?") >= lost else "dropped"
    mixed = (line for line in returned.splitlines() if _CHINESE.search(line) and fold(_in_ascii(line)))
    if fate == "dropped" and not any(mixed):  # whole lines went, as when one of two languages is chosen
        return None
    may_be_meant = (fate == "dropped" and not _is_all_that_changed(returned, shown)) or story.fact(_speaks_of_masking)
    return _finding(
        action,
        "note" if may_be_meant else "warning",
        "orchestration",
        message=f"the Chinese in the result of {action.tool} was {fate}",
        cause=f"it returned {counted(lost, 'Chinese character')}, and the model was sent the same text without them",
        help='look for `encode("ascii")` with `ignore` or `replace`, or a pattern that keeps only ASCII',
    )


def _is_all_that_changed(returned: str, shown: str) -> bool:
    """A mask puts something in its place, and code that picks out a part tidies up after it."""
    left = _in_ascii(returned)
    if shown.isalnum():  # a code or a number that was picked out of a message
        return False
    return left.strip() == shown.strip() or (parsed(shown) is not None and parsed(left) == parsed(shown))


def _at_the_source(story: Story, action: Action) -> Finding | None:
    shown = action.shown or ""
    values = _MARKS_FOR_A_VALUE.findall(shown, 0, _SEARCHED_CHARS) if shown.count("??") >= _MIN_VALUES else []
    values = [value for value in values if not _UNKNOWN_YEAR.fullmatch(value)]
    lengths = len({value.count("?") for value in values})
    if len(values) < _MIN_VALUES or lengths < 2:
        return None
    effect = effect_of(action)
    if effect.command or effect.reads:  # source code has such strings, as for `??` and for patterns of file names
        return None
    said = plain(" ".join(reply.text for reply in sequel_of(story).replies_to(action)))
    is_told = _SPEAKS_OF_MARKS.search(said) or phrases("inputs", "garbling").search(said)
    is_concealed = phrases("inputs", "concealed").search(f"{plain(story.asked_before(action))} {said}")
    may_be_meant = lengths == 2 or is_concealed or story.fact(_is_in_ascii) or story.fact(_speaks_of_masking)
    return _finding(
        action,
        "note" if is_told or may_be_meant else "warning",
        "tool",
        message=f"{len(values):,} values in the result of {action.tool} are rows of question marks",
        cause="text was written in an encoding that lacks its characters, and they are gone",
        help="give the database connection and its tables a character set that has them, such as MySQL's utf8mb4",
    )


def _speaks_of_masking(story: Story) -> bool:
    given = (moment.text for moment in story.moments if isinstance(moment, Given))
    return any(phrases("inputs", "masking").search(plain(text)) for text in given)


def _is_in_ascii(story: Story) -> bool:
    return all(moment.text.isascii() for moment in story.moments if isinstance(moment, Given))


def _in_ascii(text: str) -> str:
    return text.encode("ascii", "ignore").decode()


def _letters(text: str) -> bytes:
    return fold(text).replace(b" ", b"")


def _finding(action: Action, severity: Severity, layer: Layer, *, message: str, cause: str, help: str) -> Finding:
    return Finding(
        severity=severity,
        layer=layer,
        step=action.step.number,
        line=action.step.line,
        message=message,
        cause=cause,
        help=help,
        tool=action.tool,
        evidence=(action.evidence(action.shown or ""),),
    )
