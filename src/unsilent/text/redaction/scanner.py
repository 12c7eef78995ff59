"""One pass for words that come with a secret, then a close look at each of them."""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache, partial

from ahocorasick_rs import BytesAhoCorasick, Implementation

from unsilent.model import RedactSpec
from unsilent.text.redaction import hosts, personal, shapes
from unsilent.text.redaction.escapes import ASCII_ESCAPES, Span, Unescaped
from unsilent.text.redaction.fields import Fields
from unsilent.text.redaction.names import Names
from unsilent.text.redaction.patterns import Patterns
from unsilent.text.redaction.tables import Heading, columns
from unsilent.text.remembering import remembered

Finder = Callable[[bytes, int, int], Iterable[Span | Heading]]
"""Takes the data, and where its trigger word starts and ends."""

_CREDENTIALS: tuple[tuple[bytes, Finder], ...] = (
    *((prefix, partial(shapes.prefixed_key, prefix)) for prefix in shapes.PREFIXES),
    (b"private key-", shapes.private_key),
    (b"private key block-", shapes.private_key),
    (b"://", shapes.url_password),
    (b":\\/\\/", shapes.url_password),
    (b"bearer ", shapes.bearer_token),
    (b" -u ", shapes.login_option),
    (b" --user ", shapes.login_option),
    (b"@tcp(", shapes.dsn_password),
    (b"hooks.slack.com/services/", shapes.webhook),
    (b"/bot/v2/hook/", shapes.webhook),
    (b":AA", shapes.telegram_token),
    *((start + name + b"=", shapes.query_key) for start in (b"?", b"&") for name in (b"appid", b"ak", b"tk")),
)
_PERSONAL: tuple[tuple[bytes, Finder], ...] = (
    (b"@", personal.email),
    (b"://", hosts.in_url),
    *((suffix.encode(), partial(hosts.under, suffix not in (".local", ".svc", ".lan"))) for suffix in hosts.SUFFIXES),
    *((network.encode(), hosts.address) for network in hosts.NETWORKS),
)
_ESCAPED_ASCII = [b"\\u00%c" % digit for digit in b"234567"]
_SHORTEST_UNPREFIXED = 37


class Scanner:
    def __init__(self, rules: RedactSpec, with_personal: bool, known: tuple[bytes, ...] = ()) -> None:
        self.names = Names(rules.fields, rules.keep_fields)
        self._with_personal = with_personal
        self._patterns = Patterns(rules.patterns) if rules.patterns else None
        self._keeping = self._searcher(Fields(self.names, kept=True).triggers()) if rules.keep_fields else None
        triggers = [*_CREDENTIALS, *Fields(self.names).triggers(), *((value, _itself) for value in known)]
        if with_personal:
            triggers += [*_PERSONAL, *((host.lstrip("*.").encode(), hosts.own) for host in rules.hosts)]
        self._finding = self._searcher(triggers)
        self.spans_in_text = remembered()(lambda text: self.spans(text.encode("utf-8", "surrogatepass")))

    @staticmethod
    def _searcher(triggers: Iterable[tuple[bytes, Finder]]) -> tuple[BytesAhoCorasick, list[Finder]]:
        words, finders = zip(*triggers, strict=True)
        lowered = [word.lower() for word in words]
        return BytesAhoCorasick(lowered + _ESCAPED_ASCII, implementation=Implementation.DFA), list(finders)

    def spans(self, data: bytes) -> list[Span]:
        """In order, and apart from each other. Placeholders are among them."""
        found = self._found(data, self._finding, is_main=True)
        if self._patterns:
            found += self._patterns.find(data)
        if found and self._keeping:
            found = list(_outside(found, _merged(self._found(data, self._keeping, is_main=False))))
        return _merged(found) if found else found

    def _found(
        self, data: bytes, searcher: tuple[BytesAhoCorasick, list[Finder]], is_main: bool, is_plain: bool = False
    ) -> list[Span]:
        automaton, finders = searcher
        found: list[Span] = []
        headings: list[Heading] = []
        covered = 0, 0
        for index, start, end in automaton.find_matches_as_indexes(data.lower(), overlapping=True):
            if index >= len(finders):
                if not is_plain:
                    view = Unescaped(data, ASCII_ESCAPES)
                    return list(map(view.original, self._found(view.data, searcher, is_main, is_plain=True)))
            # Looking again inside a secret would take quadratic time.
            elif not covered[0] <= start < covered[1]:
                for span in finders[index](data, start, end):
                    if isinstance(span, Heading):
                        headings.append(span)
                    else:
                        found.append(span)
                        covered = span if span[1] > covered[1] else covered
        if headings:
            found += columns(data, headings)
        if is_main and len(data) >= _SHORTEST_UNPREFIXED:
            found += shapes.zhipu_keys(data)
        if is_main and self._with_personal:
            found += personal.numbers(data)
        return found


def _itself(data: bytes, start: int, after: int) -> Iterator[Span]:
    yield start, after


def _merged(spans: list[Span]) -> list[Span]:
    merged: list[Span] = []
    for start, end in sorted(spans):
        if merged and start < merged[-1][1]:
            merged[-1] = merged[-1][0], max(end, merged[-1][1])
        else:
            merged.append((start, end))
    return merged


def _outside(spans: list[Span], kept: list[Span]) -> Iterator[Span]:
    starts = [start for start, _ in kept]
    for start, end in spans:
        nearest = bisect_right(starts, start) - 1
        if nearest < 0 or end > kept[nearest][1]:
            yield start, end


scanner_for = lru_cache(maxsize=16)(Scanner)
