"""A model's stream, in which a secret may be spread over many chunks."""

from collections.abc import Callable, Iterator
from itertools import pairwise

from unsilent.text.redaction.escapes import Span, compiled

_TEXT_KEYS = (
    b"content|text|delta|arguments|partial_json|reasoning_content|reasoning|thinking|response|refusal|input|transcript"
    b"|summary|stringValue"
)
_PIECE = rb'"(?:(%s)": ?"([^"\\\n]*(?:\\.[^"\\\n]*)*)|(?:\w+_)?index": ?([0-9]+))' % _TEXT_KEYS


def mask_deltas(data: bytes, mask: Callable[[bytes], bytes]) -> bytes:
    """Joins the pieces of each text, still escaped, masks the whole, and puts each piece back in its place."""
    out = None
    for spans in _texts(data):
        pieces = [data[start:end] for start, end in spans]
        # Some of DashScope's models repeat all the text so far in each chunk.
        grows = len(set(pieces)) > 2 and all(later.startswith(earlier) for earlier, later in pairwise(pieces))
        whole = pieces[-1] if grows else b"".join(pieces)
        if (masked := mask(whole)) == whole:
            continue
        out = out or bytearray(data)
        at = 0
        for start, end in spans:
            out[start:end] = masked[at : at + end - start]
            at += 0 if grows else end - start
    return data if out is None else bytes(out)


def _texts(data: bytes) -> Iterator[list[Span]]:
    """Choices and tool calls may take turns. The indexes in a chunk's line tell them apart."""
    texts: dict[tuple[bytes, ...], list[Span]] = {}
    pending: list[tuple[bytes, Span]] = []
    indexes: list[bytes] = []
    line_end = -1
    for piece in compiled(_PIECE).finditer(data):
        if piece.start() > line_end:
            for key, span in pending:
                texts.setdefault((key, *indexes), []).append(span)
            pending, indexes = [], []
            line_end = data.find(b"\n", piece.end()) % (len(data) + 1)
        if piece[2]:
            pending.append((piece[1], piece.span(2)))
        elif piece[3] and piece[3] != b"0":
            indexes.append(piece[3])
    for key, span in pending:
        texts.setdefault((key, *indexes), []).append(span)
    return iter(texts.values())
