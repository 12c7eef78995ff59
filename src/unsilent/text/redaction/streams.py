"""A model's stream, in which a secret may be spread over many chunks."""

from collections.abc import Callable, Iterator
from functools import cache
from itertools import pairwise, product

from ahocorasick_rs import BytesAhoCorasick, Implementation

from unsilent.text.redaction.escapes import Span, compiled

_TEXT_KEYS = (
    *(b"content", b"text", b"delta", b"arguments", b"partial_json", b"reasoning_content", b"reasoning", b"thinking"),
    *(b"response", b"refusal", b"input", b"transcript", b"summary", b"stringValue", b"tool_plan"),
)
_STRING = rb'[^"\\\n]*(?:\\.[^"\\\n]*)*'
Mask = Callable[[bytes], bytes]
"""Returns as many bytes as it is given, and the same object if they hold no secret."""


def mask_stream(data: bytes, mask: Mask) -> bytes:
    """Joins the pieces of each text, still escaped, masks the whole, and puts each piece back in its place."""
    texts = _texts(data)
    replaced = [piece for spans in texts for piece in _masked_pieces(data, spans, mask)]
    if mask(data) is data and not replaced:
        return data
    # A piece can look like anything on its own, so what is around the pieces is masked without them.
    pieces = [((start, end), data[start:end]) for spans in texts for start, end in spans]
    around = mask(_written(data, [(span, b" " * len(piece)) for span, piece in pieces]))
    masked = _written(around, pieces + replaced)
    return data if masked == data else masked


def _masked_pieces(data: bytes, spans: list[Span], mask: Mask) -> Iterator[tuple[Span, bytes]]:
    pieces = [data[start:end] for start, end in spans]
    # Some of DashScope's models repeat all the text so far in each chunk.
    grows = all(later.startswith(earlier) for earlier, later in pairwise(pieces)) and len(set(pieces)) > 2
    whole = pieces[-1] if grows else b"".join(pieces)
    if (masked := mask(whole)) is not whole:
        at = 0
        for start, end in spans:
            yield (start, end), masked[at : at + end - start]
            at += 0 if grows else end - start


def _written(data: bytes, pieces: list[tuple[Span, bytes]]) -> bytes:
    out = bytearray(data)
    for (start, end), piece in pieces:
        out[start:end] = piece
    return bytes(out)


@cache
def _openings() -> BytesAhoCorasick:
    keys = [b'"%s":%s"' % (key, gap) for key in _TEXT_KEYS for gap in (b"", b" ")]
    indexes = [b'"%s":%s%d' % parts for parts in product((b"index", b"output_index"), (b"", b" "), range(1, 10))]
    return BytesAhoCorasick(keys + indexes, implementation=Implementation.DFA)


def _texts(data: bytes) -> list[list[Span]]:
    """Choices and tool calls may take turns. The indexes in a chunk's line tell them apart."""
    hits = _openings().find_matches_as_indexes(data)
    first_index, string = 2 * len(_TEXT_KEYS), compiled(_STRING).match
    indexes: dict[int, bytes] = {}
    line_end = -1
    pieces = []
    for opening, start, end in hits:
        if start > line_end:
            line_end = data.find(b"\n", end) % (len(data) + 1)
        if opening >= first_index:
            number = data[end - 1 : end + 1] if data[end : end + 1].isdigit() else data[end - 1 : end]
            indexes[line_end] = indexes.get(line_end, b"")[-32:] + number
        elif (text := string(data, end)) and text.end() > end:
            pieces.append((opening // 2, line_end, text.span()))
    texts: dict[tuple[int, bytes | None], list[Span]] = {}
    for key, line, span in pieces:
        texts.setdefault((key, indexes.get(line)), []).append(span)
    return list(texts.values())
