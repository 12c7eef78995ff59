"""The input holds characters that nobody can see.

## What it finds

Zero-width, bidirectional and control characters in the user's input, the prompt or a result, each by its code point,
name and position. It follows them into the arguments of a tool or a request that then fails or finds nothing, also
when they are escaped or percent-encoded on the way, or pass through another tool's result.

It leaves alone the joiners and selectors that emoji and some scripts need, direction marks near right-to-left text, a
leading byte order mark, and a terminal's colours and progress bars. It reads the first 200,000 characters of a text.

## Severity

Error when a call that was given the character failed, and warning when it found nothing. Otherwise a note, also when
a later call without the character worked.

## What to do

Strip them where the text comes in. They come with text that is copied from web pages, chat programs and spreadsheets.
"""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice

from unsilent.errors import kind_of_error
from unsilent.ledger import Ledger
from unsilent.model import Evidence, Finding, Layer
from unsilent.rules.input._misses import Miss, failure_evidence, mended_by, misses_of
from unsilent.rules.input._passages import Passage, around, passages_of, unescaped
from unsilent.story import Action
from unsilent.story.effects import effect_of
from unsilent.text.characters import Odd, each_odd, named
from unsilent.text.patterns import compiled
from unsilent.text.phrasing import counted, listed

_MAX_COUNTED = 1_000
_MAX_MISSES = 20
_NEIGHBOURS = 3
_HELP = "strip invisible characters where the text comes in, before it is used as an id, a path or a query"
_WORD_BEFORE, _WORD_AFTER = compiled(r"[\w.@-]{0,12}\Z"), compiled(r"[\w.@-]{0,12}")
_BLAMES_A_CHARACTER = compiled(
    r"(?i)(?:control|invalid|illegal|null?|unsupported) (?:char|byte|unicode)|\\u0000|非法字符"
)


def check(ledger: Ledger) -> Iterator[Finding]:
    harmed: dict[str, list[tuple[Miss, Odd]]] = {}
    for miss in misses_of(ledger):
        # The mark at the start of a file is no longer at a start once it is in an argument.
        if odd := next((odd for odd in each_odd(f" {miss.given}") if odd.kind != "surrogate"), None):
            harmed.setdefault(odd.char, []).append((miss, odd._replace(position=odd.position - 1)))
    findings = {char: found for char, misses in harmed.items() if (found := _harm(ledger, misses[:_MAX_MISSES]))}
    yield from findings.values()
    holders = [(passage, odds) for passage in passages_of(ledger) if (odds := _odd_in(passage))]
    if holders := [(passage, odds) for passage, odds in holders if any(odd.char not in findings for odd in odds)]:
        yield _presence(ledger, *min(holders, key=lambda pair: pair[0].role == "result"), others=len(holders) - 1)


def _odd_in(passage: Passage) -> list[Odd]:
    odds = islice(each_odd(passage.start, printed=passage.role == "result"), _MAX_COUNTED)
    found = [odd for odd in odds if odd.kind != "surrogate"]
    if found and isinstance(passage.moment, Action):
        # A command may print a binary file, or separate names by nulls. A header often stands before a file's mark.
        is_raw = bool(effect_of(passage.moment).command) or "\ufffd" in passage.start
        return [odd for odd in found if odd.char not in "\ufeff\xad" and not (is_raw and odd.kind == "control")]
    return found


def _presence(ledger: Ledger, passage: Passage, odds: list[Odd], others: int) -> Finding:
    first, counts = odds[0], Counter(odd.char for odd in odds)
    kinds = listed([f"{count:,} of {named(char)}" for char, count in counts.most_common(4)])
    opening = "among them are" if len(counts) > 4 or len(odds) == _MAX_COUNTED else "it has"
    cause = [f"{opening} {kinds}"] if odds[1:] else []
    cause += [f"{counted(others, 'more text')} of the run with such characters"] * bool(others)
    refused = [
        call for call in ledger.run.calls[-1:]
        if call.failure and first.kind == "control" and _BLAMES_A_CHARACTER.search(call.failure.message[:2000])
        and not ((kind := kind_of_error(call.failure.message)) and kind.name == "lone-surrogate")
    ]  # fmt: skip
    return Finding(
        severity="error" if refused else "note",
        layer=passage.layer,
        step=passage.step.number,
        line=passage.step.line,
        message=f"{passage.name} holds {named(first.char)} at character {first.position + 1:,}"
        + ", and the server refused the request" * bool(refused),
        cause="; ".join(cause),
        help=_HELP,
        tool=passage.tool,
        evidence=(passage.evidence(first.position), *map(failure_evidence, refused)),
    )


def _harm(ledger: Ledger, misses: list[tuple[Miss, Odd]]) -> Finding | None:
    graded = [(miss, odd, mended_by(ledger, miss, odd.char, _word_at(miss.given, odd))) for miss, odd in misses]
    if any(miss.action for miss, _ in misses):  # what fails inside or after a tool shares that tool's fate
        graded = [entry for entry in graded if entry[0].action]
    miss, odd, mended = next((entry for entry in graded if entry[2] is None), graded[0])
    trail = list(_trail(ledger, miss, odd))
    if not trail and not miss.action:
        return None
    source = trail[0][0] if trail else None
    layer: Layer = source.layer if source else "model" if miss.action and miss.action.by_model else "input"
    where = (
        f"it is character {trail[0][1] + 1:,} of {source.name}" if source else "no earlier text that is recorded has it"
    )
    through = [f"it passed through {listed([p.name for p, _, _ in trail[1:4]])}"] if trail[1:] else []
    line = miss.given[: odd.position].rpartition("\n")[2]
    value = around(line + miss.given[odd.position :].partition("\n")[0], len(line))
    after = [f"the call at step {mended.number} worked without it"] if mended else []
    first = source.step if source else miss.action.asked_at if miss.action else miss.step
    return Finding(
        severity="note" if mended else "error" if miss.is_error and source else "warning",
        layer=layer,
        step=first.number,
        line=first.line,
        message=f"{named(odd.char)}{f' in {source.name}' if source else ''} reached {miss.name}, which {miss.fate}",
        cause="; ".join([where, *through, f"{miss.name} was given `{value}`", *after]),
        help=_HELP,
        tool=miss.action.tool if miss.action else None,
        evidence=(
            *(evidence for _, _, evidence in trail[:4]),
            *dict.fromkeys(evidence for each in (miss, *(other for other, _ in misses)) for evidence in each.evidence),
        ),
    )


def _word_at(text: str, odd: Odd) -> str:
    """What was meant: the word around it, without it."""
    before = _WORD_BEFORE.search(text[max(0, odd.position - 40) : odd.position].replace(odd.char, ""))
    after = _WORD_AFTER.match(text[odd.position : odd.position + 40].replace(odd.char, ""))
    return (before[0] if before else "") + (after[0] if after else "")


def _trail(ledger: Ledger, miss: Miss, odd: Odd) -> Iterator[tuple[Passage, int, Evidence]]:
    """The earlier texts that have the same character beside the same letters."""
    before = miss.given[max(0, odd.position - _NEIGHBOURS) : odd.position].rpartition("\n")[2].lstrip("'\"=/ ")
    after = miss.given[odd.position + 1 : odd.position + 1 + _NEIGHBOURS].partition("\n")[0].rstrip("'\"&/ ")
    sides = [before + odd.char] * bool(before) + [odd.char + after] * bool(after)
    needle = re.compile("|".join(map(re.escape, sides or [odd.char])), re.IGNORECASE)
    for passage in passages_of(ledger):
        if passage.step.number > miss.step.number or (miss.action and passage.moment is miss.action):
            return
        text = passage.start if odd.char in passage.start else unescaped(passage.start)
        if odd.char in text and (found := needle.search(text)):
            position = text.index(odd.char, found.start())
            yield passage, position, passage.evidence(position, text)
