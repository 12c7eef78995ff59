"""One pass for words that come with a secret, then a close look at each of them."""

from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache, partial

from ahocorasick_rs import BytesAhoCorasick, Implementation

from unsilent.model import RedactSpec
from unsilent.text.redaction import shapes
from unsilent.text.redaction.escapes import ASCII_ESCAPES, Span, Unescaped
from unsilent.text.redaction.fields import Fields
from unsilent.text.redaction.names import CHINESE, LONG_WORDS, SHORT_WORDS, Names

Finder = Callable[[bytes, int, int], Iterable[Span]]
_NAME_ENDS = ('"', "'", "\\", "=", ":", ">", " ", "：", "是", "为", "*")
_ESCAPED = -1


class Scanner:
    def __init__(self, rules: RedactSpec, personal: bool) -> None:
        self.names = Names(rules.fields, rules.keep_fields)
        self._fields = Fields(self.names)
        self._finders: list[tuple[Finder | None, str, int]] = []
        words: list[bytes] = []
        for word, finder, text, overhang in self._triggers():
            words.append(word.lower())
            self._finders.append((finder, text, overhang))
        self._search = BytesAhoCorasick(words, implementation=Implementation.DFA).find_matches_as_indexes

    def _triggers(self) -> Iterator[tuple[bytes, Finder | None, str, int]]:
        """A word, who looks at it (None for a name), its text if not ASCII, and how far it runs past the name."""
        for prefix in shapes.PREFIXES:
            yield prefix, partial(shapes.prefixed_key, prefix), "", 0
        for word, finder in (
            (b"private key", shapes.private_key),
            (b"://", shapes.url_password),
            (b":\\/\\/", shapes.url_password),
            (b"bearer ", shapes.bearer_token),
            (b"@tcp(", shapes.dsn_password),
            (b"hooks.slack.com/services/", shapes.webhook),
            (b"/bot/v2/hook/", shapes.webhook),
        ):
            yield word, finder, "", 0
        for digit in b"234567":
            yield b"\\u00%c" % digit, None, "", _ESCAPED
        for name in sorted({*LONG_WORDS, *CHINESE, *self.names.own_words()}):
            if name.isascii():
                yield name.encode(), None, "", 0
                continue
            escaped = name.encode("unicode_escape")
            for form in {name.encode(), *(escaped.replace(b"\\", b"\\" * n)[n - 1 :] for n in (1, 2, 4))}:
                yield form, None, name, 0
        for name in SHORT_WORDS:
            for end in _NAME_ENDS:
                yield (name + end).encode(), None, "", len(end.encode())

    def spans(self, data: bytes, unescape: bool = True) -> list[Span]:
        """In order, and apart from each other. Placeholders are among them."""
        found = list(shapes.zhipu_keys(data)) if len(data) > 36 else []
        kept: list[Span] = []
        reached = 0
        for index, start, end in self._search(data.lower(), overlapping=True):
            finder, text, overhang = self._finders[index]
            if overhang == _ESCAPED:
                if unescape:
                    view = Unescaped(data, ASCII_ESCAPES)
                    return list(map(view.original, self.spans(view.data, unescape=False)))
            elif start < reached:
                continue
            elif finder:
                for span in finder(data, start, end):
                    found.append(span)
                    reached = span[1]
            else:
                for span, secrecy in self._fields.find(data, start, end - overhang, text):
                    (kept if secrecy == "kept" else found).append(span)
                    reached = span[1]
        return _merged(found) if found else found


def _merged(spans: list[Span]) -> list[Span]:
    merged: list[Span] = []
    for start, end in sorted(spans):
        if merged and start < merged[-1][1]:
            merged[-1] = merged[-1][0], max(end, merged[-1][1])
        else:
            merged.append((start, end))
    return merged


scanner_for = lru_cache(maxsize=16)(Scanner)
