"""Text was read in the wrong encoding, and reached the model garbled.

## What it finds

GBK read as UTF-8 (runs of U+FFFD, 锟斤拷, or what `errors="ignore"` leaves), UTF-8 read as GBK (浣犲ソ), either
read as Latin-1 (ä½ å¥½), and Chinese bytes that were never decoded, in the user's input, the prompt or a result.
Where the bytes survive, it shows what the text said. One stray character and a binary file are left alone. It reads
the first 200,000 characters of a text.

## Severity

A warning when the garbled text went into a call that failed or found nothing. Also when a result or the prompt is
unreadable from start to end, or for a thousand characters, and nobody speaks of it or gives the right text.

Otherwise a note. A wrong decoding hits all of a text, so a garbled part may be a bad record that was rightly shown; and
users paste garbled text to ask what it says.

## What to do

Name the encoding wherever bytes become text: in `open`, in `subprocess` and for a response. Decode strictly as UTF-8,
and fall back to `gb18030` for the files and programs of Chinese Windows.
"""

from collections.abc import Iterator

from unsilent.ledger import Ledger
from unsilent.model import Finding
from unsilent.rules.input._misses import Miss, mended_by, misses_of
from unsilent.rules.input._passages import Passage, passages_of, unescaped
from unsilent.story import Action, Given, Speech
from unsilent.story.wording import phrases, plain
from unsilent.text.characters import revealed
from unsilent.text.garbling import Garbled, garbling_in
from unsilent.text.patterns import compiled
from unsilent.text.phrasing import counted, head

_MIN_LETTERS = 2
_FRAME_BYTES, _FRAME_SHARE = 12, 0.1
"""What may be sound at the ends of a text that was wrongly decoded: brackets, a key or a header."""
_MANY_LETTERS = 1_000
_SHORT_TEXT = 2_000
_NEAR = 6
_MIN_REPAIRED = 4
_MAX_JUDGED = 20
_FOREIGN = compiled(r"[^\x00-\x7f]{3,}")
_OF_BYTES = compiled(r"(?i)bytes?\b|utf-?8|encod|字节|编码")


def check(ledger: Ledger) -> Iterator[Finding]:
    causes: dict[tuple[str, str], list[tuple[Passage, str, Garbled]]] = {}
    for passage in passages_of(ledger):
        is_escaped = passage.text.lstrip()[:1] in ("{", "[") and "\\u" in passage.start
        text = unescaped(passage.start) if is_escaped else passage.start
        if garbled := garbling_in(text):
            # What a tool only echoes was garbled before.
            echoed = (key for key, found in causes.items() if found[0][2].sample in text and key[1] == garbled.how)
            causes.setdefault(next(echoed, (passage.name, garbled.how)), []).append((passage, text, garbled))
    for found in causes.values():
        judged = [finding for each in found[:_MAX_JUDGED] if (finding := _finding(ledger, *each, len(found)))]
        yield from sorted(judged, key=lambda finding: finding.severity == "note")[:1]


def _finding(ledger: Ledger, passage: Passage, text: str, garbled: Garbled, times: int) -> Finding | None:
    miss = _harmed(ledger, passage, garbled)
    if not miss and (garbled.letters < _MIN_LETTERS + (not garbled.hides_words) or _is_the_subject(passage)):
        return None
    is_noticed = _is_noticed(passage, are_bytes=garbled.sample.startswith("\\x"))
    is_harmless = is_noticed or _is_repaired(passage, text, garbled)
    sample = head(revealed(garbled.sample), 40)
    said = (
        f"`{sample}` was `{head(garbled.repaired, 40)}`" if garbled.repaired else "the bytes that did not fit are gone"
    )
    cause = [said, f"about {counted(garbled.letters, 'character')} cannot be read"]
    cause += [f"it went on to {miss.name}, which {miss.fate}"] if miss else []
    cause += ["this was noticed"] * is_noticed + [f"{times:,} texts are garbled so"] * (times > 1)
    encoding = "UTF-8" if garbled.how.startswith("UTF-8") else "gb18030" if "GBK" in garbled.how else "what it is in"
    return Finding(
        severity="warning" if miss or (_is_unreadable(passage, text, garbled) and not is_harmless) else "note",
        layer=passage.layer,
        step=passage.step.number,
        line=passage.step.line,
        message=f"{passage.name} is garbled: {garbled.how}",
        cause="; ".join(cause),
        help=f"decode it as {encoding} where the bytes are first read, and strictly, so that a wrong guess is an error",
        tool=miss.action.tool if miss and miss.action else passage.tool,
        evidence=(passage.evidence(garbled.position, text), *(miss.evidence if miss else ())),
    )


def _is_unreadable(passage: Passage, text: str, garbled: Garbled) -> bool:
    is_throughout = garbled.outside <= _FRAME_BYTES + _FRAME_SHARE * len(text) or garbled.letters >= _MANY_LETTERS
    return garbled.hides_words and is_throughout and passage.role != "user"


def _harmed(ledger: Ledger, passage: Passage, garbled: Garbled) -> Miss | None:
    for miss in misses_of(ledger):
        is_later = miss.step.number >= passage.step.number and (not miss.action or miss.action is not passage.moment)
        given = garbling_in(miss.given) if is_later else None
        if given and given.chars > 1 and given.sample in passage.start and not mended_by(ledger, miss, given.sample):
            return miss
        # One word is too short to be told as garbled by itself.
        words = _FOREIGN.findall(unescaped(miss.given)) if is_later else []
        copied = [word for word in words if word in passage.start and ("\ufffd" in word or word in garbled.sample)]
        if copied and not mended_by(ledger, miss, copied[0]):
            return miss
    return None


def _speaks_of_it(text: str) -> bool:
    return bool(phrases("inputs", "garbling").search(plain(text[:_SHORT_TEXT])))


def _is_the_subject(passage: Passage) -> bool:
    return passage.role != "result" and _speaks_of_it(passage.text)


def _is_repaired(passage: Passage, text: str, garbled: Garbled) -> bool:
    """As in the diff or the call that mends it, or in a reply that reads through it."""
    later = passage.later_moments()[:_NEAR]
    texts = [moment.text for moment in later if isinstance(moment, Speech)]
    texts += [f"{unescaped(moment.arguments)} {moment.result}" for moment in later if isinstance(moment, Action)]
    return len(garbled.repaired) >= _MIN_REPAIRED and any(garbled.repaired in other for other in (text, *texts))


def _is_noticed(passage: Passage, *, are_bytes: bool) -> bool:
    earlier = passage.story.moments[: passage.moment.position] if passage.story and passage.moment else ()
    said = [moment.text for moment in earlier if isinstance(moment, Given) and moment.by_user][-1:]
    later = passage.later_moments()
    for moment in (*later[:_NEAR], *later[_NEAR:][-1:]):
        said += (
            [moment.text] if isinstance(moment, Speech) else [moment.arguments] if isinstance(moment, Action) else []
        )
    return any(_speaks_of_it(text) or (are_bytes and _OF_BYTES.search(text[:_SHORT_TEXT])) for text in said)
