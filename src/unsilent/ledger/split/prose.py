"""Plain text as records: sections, list items, paragraphs, lines or, failing those, sentences."""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise, takewhile

from unsilent.ledger.split.collection import Collection, Record, collect, text_record
from unsilent.text.patterns import compiled

MIN_ITEMS = 3
_MAX_FRAME = 6
_LEADER = compiled(r"( {0,8})(#{1,6}(?= )|[-*•+](?= )|\d{1,6}(?:[.)](?= )|、)|[\[(（【]\d{1,6}[\])）】]) *")
_DIGITS = compiled(r"\d+")
_BREAK = compiled(r"\n[ \t\r]*(?:(?:-{3,}|={3,}|\*{3,})[ \t\r]*)?\n\s*")
_FIELD = compiled(r"\s*(?:[-*] )?\**([^\W\d][\w ()/.-]{0,30}?)\**(?:: |：| ?= ?)\**\s*(.*)")
_INLINE_FIELDS = compiled(r", (?=[\w ]{1,30}(?:: |=))|[，；](?=\w{1,12}[：=])|; | \| | (?=\w{1,30}=\S)")
_OPENING_WORD = compiled(r"\S{1,40}")
_RUNS = compiled(r"[0-9A-Za-z]+|[^\W0-9A-Za-z]+")
_SENTENCE_END = compiled(r"([.!?。！？；])(?:(?<![.!?])|\s+)")
_FULL_STOP = compiled(r"[。！？]|[.!?] ")
_ASKS = (":", "：", "?", "？")
_ITEM_GAP = compiled(r"[,;，、；]")


def split_prose(text: str) -> Collection | None:
    text = text.strip("\r\n")
    lines = [line.rstrip() for line in text.split("\n")]
    filled = [line for line in lines if line.strip(" .…")]
    if items := _led_items(filled):
        return _collection(items, "list")
    paragraphs = [paragraph for paragraph in map(str.strip, _BREAK.split(text)) if paragraph]
    if len(paragraphs) > 1 and 2 * max(paragraph.count("\n") for paragraph in paragraphs) < len(filled):
        return _collection(paragraphs, "paragraphs")
    if len(filled) > 1:
        return _collection(_blocks_of_fields(filled), "lines")
    run_on = text.rpartition(": ")[2].rpartition("：")[2].rstrip(".。")
    items = [item for item in map(str.strip, _ITEM_GAP.split(run_on)) if item]
    if len(items) >= 2 * MIN_ITEMS and max(map(len, items)) <= 40 and not any(map(_FULL_STOP.search, items)):
        return _collection(items, "list")
    sentences = _sentences(text)
    return _collection(sentences, "sentences") if len(sentences) >= MIN_ITEMS else None


def _sentences(text: str) -> list[str]:
    *parts, rest = _SENTENCE_END.split(text)
    sentences = [words + mark for words, mark in zip(parts[::2], parts[1::2], strict=True)]
    return [*sentences, rest] if rest else sentences


def _led_items(lines: Sequence[str]) -> list[str]:
    """Items that open with a heading, a bullet or a number, each with the lines under it."""
    leaders = list(map(_LEADER.match, lines))
    if not any(leaders):
        return []
    kinds = [(len(leader[1]), _DIGITS.sub("9", leader[2])) if leader else None for leader in leaders]
    counts = Counter(kind for kind in kinds if kind)
    repeated = [kind for kind, count in counts.items() if count >= MIN_ITEMS or count == len(lines)]
    if not repeated:
        return []
    outermost = min(repeated, key=lambda kind: (kind[1][0] != "#", kind[0], len(kind[1]) * (kind[1][0] == "#")))
    starts = [number for number, kind in enumerate(kinds) if kind == outermost]
    spans = [after - start for start, after in pairwise(starts)]
    end = min(len(lines), starts[-1] + max(spans, default=1))
    if 2 * (end - starts[0]) < len(lines):
        return []
    items = []
    for start, after in zip(starts, [*starts[1:], end], strict=True):
        leader = leaders[start]
        items.append("\n".join([lines[start][leader.end() if leader else 0 :], *lines[start + 1 : after]]))
    return items


def _blocks_of_fields(lines: list[str]) -> list[str]:
    """`id: 1`, `name: a`, `id: 2`, ... with no blank line between the records."""
    fields = [_FIELD.match(line) for line in lines[:3]]
    if len(fields) < MIN_ITEMS or not fields[0] or not fields[1] or fields[0][1] == fields[1][1]:
        return lines
    opening = lines[0][: fields[0].end(1) + 1]
    starts = [number for number, line in enumerate(lines) if line.startswith(opening)]
    if len(starts) < 2:
        return lines
    return ["\n".join(lines[start:end]) for start, end in zip(starts, [*starts[1:], len(lines)], strict=True)]


def _without_frame(items: list[str]) -> list[str]:
    """Drop a title, a footer or a marker from items that otherwise open alike."""
    if any("9" in _opening_shape(item) for item in items[: _MAX_FRAME + 1]):
        shapes = list(map(_opening_shape, items))
        usual, count = Counter(shapes).most_common(1)[0]
        if count >= max(MIN_ITEMS, 0.7 * len(items), len(items) - _MAX_FRAME) and "9" in usual:
            return [item for item, shape in zip(items, shapes, strict=True) if shape == usual]
    lengths = sorted(map(len, items[1:-1]))
    cells = {len(item.split()) for item in items[1:-1][:50]}

    def is_frame(item: str) -> bool:
        is_short = len(lengths) >= MIN_ITEMS and 2 * len(item) < lengths[0]
        is_odd = (
            len(lengths) >= MIN_ITEMS and len(cells) == 1 and min(cells) > 2 and abs(len(item.split()) - min(cells)) > 1
        )
        return len(items) > 2 and (
            is_short or is_odd or (item.endswith(_ASKS) and not items[len(items) // 2].endswith(_ASKS))
        )

    return items[is_frame(items[0]) : len(items) - is_frame(items[-1])]


def _opening_shape(item: str) -> str:
    word = _OPENING_WORD.search(item)
    if word and word[0].isascii() and word[0].isalnum():
        return "a" if word[0].isalpha() else "9"
    return _RUNS.sub(lambda run: "a" if run[0].isalpha() else "9", word[0])[:3] if word else ""


def _collection(items: list[str], shape: str) -> Collection:
    if records := with_fields(items):
        return collect(records, "list")
    return collect(list(map(text_record, _without_frame(items) if shape in ("lines", "paragraphs") else items)), shape)


def with_fields(items: list[str]) -> list[Record]:
    """Items written as `key: value`, when nearly all have the same keys."""
    records: list[Record] = []
    failures = 0
    for item in items:
        parts = item.split("\n") if "\n" in item else _INLINE_FIELDS.split(item)
        fields = list(takewhile(bool, map(_FIELD.match, parts[1:])))
        if fields and len(fields) == len(parts) - 1:
            first = _FIELD.match(parts[0])
            pairs = [(field[1].strip(), field[2].strip()) for field in (first, *fields) if field]
            names, values = zip(*(pairs if first else [("title", parts[0]), *pairs]), strict=True)
            records.append(Record(names, values, item))
        elif (failures := failures + 1) > 2:
            return []
    usual = Counter(record.names for record in records).most_common(1)
    return records if usual and usual[0][1] >= max(min(2, len(items)), 0.7 * len(items)) else []
