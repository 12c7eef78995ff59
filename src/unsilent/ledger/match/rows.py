"""Where no one value sets records apart, split the text too and compare rows."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache

from unsilent.ledger.match.fates import CUT, WHOLE, Account, uniform
from unsilent.ledger.split import Record, lone_row, split_records
from unsilent.text.folding import fold
from unsilent.text.patterns import compiled

Row = tuple[str, ...]
Pairing = dict[int, int]
"""For each column of the text, the source's field."""

_NUMBER = compiled(r"[$¥€£]?([-+]?(?:\d{1,3}(?:,\d{3})+|\d+)(?:\.\d*)?(?:e[-+]?\d{1,3})?)")
_WORD = compiled(r"(?<![\w.])-?\d+(?:\.\d+)?(?![A-Za-z\d])|[A-Za-z\d]+|[^\W_]")
_NOTHING = frozenset({"none", "null", "nan"})
_LEADER = compiled(r"^\s*(?:\d+[.)]|[-*•]) ")
_SAMPLE = 200
_SEARCH_BUDGET = 300
_MAX_PHRASE_WORDS = 12
_MAX_COMPARISONS = 200_000


class Table:
    def __init__(self, names: Sequence[str], rows: Sequence[Row]) -> None:
        self.names, self.rows = names, rows

    @classmethod
    def of(cls, records: Sequence[Record]) -> "Table":
        layouts = {names: _column_names(names) for names in {record.names: None for record in records}}
        names = list(dict.fromkeys(name for layout in layouts.values() for name in layout))[:_SAMPLE]
        cells: dict[str, str] = {}
        rows = []
        for record in records:
            row = dict(zip(layouts[record.names], record.values, strict=True))
            values = [row.get(name, "") for name in names]
            rows.append(tuple(cells.get(value) or cells.setdefault(value, _cell(value)) for value in values))
        return cls([fold(name.rpartition(".")[2]).decode(errors="replace") for name in names], rows)

    @cached_property
    def domains(self) -> list[set[str]]:
        return [set(column) for column in zip(*self.rows, strict=True)]

    @cached_property
    def phrases(self) -> dict[Row, str]:
        """Each short value, as the words that a sentence would hold."""
        return {_phrase(value): value for domain in self.domains for value in domain if 0 < len(value) <= 100}

    def cut_to(self, columns: Sequence[int]) -> list[Row]:
        return [tuple([row[column] for column in columns]) for row in self.rows]


def _column_names(names: Sequence[str]) -> list[str]:
    seen: Counter[str] = Counter()
    columns = []
    for name in names:
        columns.append(f"{name} {seen[name]}" if seen[name] else name)
        seen[name] += 1
    return columns


def _cell(value: str) -> str:
    value = value.strip()
    if number := _NUMBER.fullmatch(value):
        digits = number[1].replace(",", "")
        return digits.lstrip("+") if len(digits) > 15 and digits[1:].isdigit() else f"{float(digits) + 0:.15g}"
    words = fold(value).decode("utf-8", "surrogatepass") or value
    return "" if words in _NOTHING else words


_word = lru_cache(maxsize=4096)(_cell)


def is_wordless(value: str) -> bool:
    """Signs alone, or a word for nothing. Such a value cannot be looked for among words."""
    return value.lower() in _NOTHING or not any(map(str.isalnum, value))


def compare_rows(source: Table, text: str, in_substance: bool) -> Account | None:
    """None when the text has no rows that line up with the source's."""
    records = len(source.rows)
    for targets in (_tables_in(text), () if in_substance else _lines_as_tables(source, text)):
        paired = [(target, _pair_despite_a_cut(source, target)) for target in targets]
        paired = [(target, pairing) for target, pairing in paired if _sets_rows_apart(source, pairing)]
        most = max((len(pairing) for _, pairing in paired), default=0)
        if not most or (in_substance and 4 * most < 3 * len(source.names)):
            continue
        account = Account(fates=bytearray(records))
        for target, pairing in paired:
            if _is_pivoted(source, target, pairing):
                return uniform(records, WHOLE, certain=False)
            if len(pairing) == most:
                _mark(account, source, target, pairing)
        return account
    return None


def _pair_despite_a_cut(source: Table, target: Table) -> Pairing:
    pairing = _pair_columns(source, target)
    if len(pairing) < len(target.names) and len(target.rows) > 1:
        return max(pairing, _pair_columns(source, Table(target.names, target.rows[:-1])), key=len)
    return pairing


@lru_cache(maxsize=8)
def _tables_in(text: str) -> list[Table]:
    found = split_records(text)
    groups = [collection.records for collection in found]
    # A row of words with no header above it looks like a header.
    groups += [[Record(c.records[0].names, c.records[0].names, None)] for c in found if c.shape == "table"]
    if all(collection.is_prose for collection in found) and (row := lone_row(text)):
        groups.append([row])
    return [Table.of(records) for records in groups]


def _lines_as_tables(source: Table, text: str) -> Iterator[Table]:
    """Rows written into sentences: of each line, the source's values that it holds, in order."""
    phrases = source.phrases
    longest = min(_MAX_PHRASE_WORDS, max(map(len, phrases), default=0))
    by_width: dict[int, list[Row]] = {}
    for line in text.split("\n"):
        words, cells, at = _phrase(_LEADER.sub("", line)), [], 0
        while at < len(words):
            size = next((n for n in range(longest, 0, -1) if words[at : at + n] in phrases), 0)
            if size:
                cells.append(phrases[words[at : at + size]])
            at += size or 1
        if len(source.names) == 1:
            by_width.setdefault(1, []).extend((cell,) for cell in cells)
        elif len(cells) > 1:
            by_width.setdefault(len(cells), []).append(tuple(cells))
    for columns, rows in by_width.items():
        # One or two stray words are chance.
        if len(rows) >= min(3, len(source.rows)) or columns == len(source.names) > 1:
            yield Table([""] * columns, rows)


def _phrase(text: str) -> Row:
    return tuple(map(_word, _WORD.findall(text)))


def _pair_columns(source: Table, target: Table) -> Pairing:
    """Columns may be renamed, reordered, added or left out. Find the pairing under which the most columns agree."""
    sample = Table(target.names, target.rows[:: max(1, len(target.rows) // _SAMPLE)])
    allowed_misses = len(sample.rows) // 10
    options = []
    for column, name in enumerate(target.names):
        fields = [
            field
            for field, domain in enumerate(source.domains)
            if sum(row[column] not in domain for row in sample.rows) <= allowed_misses
        ]
        namesakes = [field for field in fields if name and not name.isdigit() and source.names[field] == name]
        if fields:
            options.append((not namesakes, column, namesakes or sorted(fields, key=lambda f, c=column: abs(f - c))))  # type: ignore[misc]
    options.sort(key=lambda option: option[:2])
    best: tuple[tuple[int, int], Pairing] = ((0, 0), {})
    most = min(len(options), len(source.names))
    stack: list[tuple[int, Pairing]] = [(0, {})]
    for _ in range(_SEARCH_BUDGET):
        if not stack or best[0] == (most, 0):
            break
        depth, pairing = stack.pop()
        known = set(source.cut_to(list(pairing.values())))
        misses = sum(row not in known for row in sample.cut_to(list(pairing)))
        if misses > allowed_misses or len(pairing) + len(options) - depth < best[0][0]:
            continue
        if (len(pairing), -misses) > best[0]:
            best = ((len(pairing), -misses), pairing)
        if depth < len(options):
            _, column, fields = options[depth]
            stack.append((depth + 1, pairing))
            stack += [(depth + 1, {**pairing, column: f}) for f in reversed(fields) if f not in pairing.values()]
    return best[1]


def _sets_rows_apart(source: Table, pairing: Pairing) -> bool:
    return bool(pairing) and 2 * len(set(source.cut_to(list(pairing.values())))) > len(source.rows)


def _is_pivoted(source: Table, target: Table, pairing: Pairing) -> bool:
    """Whether the text's column names are values of the source, so that one of its rows holds many records."""
    unpaired = set(range(len(source.names))) - set(pairing.values())
    names = {name for position, name in enumerate(target.names) if name and name != str(position)}
    return len(pairing) < len(names) and any(len(names & source.domains[field]) > 1 for field in unpaired)


def _mark(account: Account, source: Table, target: Table, pairing: Pairing) -> None:
    expected, arrived = source.cut_to(list(pairing.values())), target.cut_to(list(pairing))
    places = {row: place for place, row in enumerate(arrived)}
    order = []
    for number, row in enumerate(expected):
        if row in places:
            account.fates[number] = WHOLE
            order.append(places[row])
            if len(pairing) < len(source.names):
                account.inexact.add(number)
    account.reordered = account.reordered or order != sorted(order)
    # A row that matches none exactly was cut, or rounded: it stands for the missing record that it is most like.
    known = set(expected)
    strays = [row for row in places if row not in known]
    missing = [number for number, fate in enumerate(account.fates) if not fate]
    if order and strays[-1:] == arrived[-1:] and not account.reordered:
        # The text breaks off in the record that follows the last whole one.
        following = account.fates.rindex(WHOLE) + 1
        if following in missing and all(map(str.startswith, expected[following], strays[-1])):
            account.fates[following] = CUT
            del strays[-1]
    if len(strays) * len(missing) <= _MAX_COMPARISONS:
        for row in strays:
            likeness = {n: sum(map(str.__eq__, row, expected[n])) for n in missing if not account.fates[n]}
            if likeness and 2 * max(likeness.values()) >= len(row):
                number = max(likeness, key=likeness.__getitem__)
                account.fates[number] = WHOLE
                account.inexact.add(number)
