"""Two slips in turning records into text: iterating over a record, and joining a string."""

from collections import Counter
from itertools import islice
from typing import Literal

from unsilent.ledger.delivery import Delivery
from unsilent.text.folding import fold
from unsilent.text.jsontext import parsed
from unsilent.text.patterns import compiled

Mangling = Literal["keys of each", "keys", "characters"]
"""The fields' names for each record; those names once, or on request; a separator after every character."""

_SPREAD = compiled(r"(?s)(\n\n|\n---\n|\n- |[,;] |[ \n,;|，；、])(?:.\1){30}")
_OF_FIELDS = compiled(r"field|column|keys|header|schema|mapping|template|字段|列名|表头|哪些列|结构|映射|模板")
_MAX_RUNS = 50
_MIN_DISTINCT = 6
_OPENING, _COMPARED = 1_000, 80
_SAMPLED = 50


def mangling_of(delivery: Delivery) -> Mangling | None:
    if not delivery.first.empty:
        return None
    return "characters" if _is_spread(delivery) else _keys_alone(delivery)


def speaks_of_fields(question: str, tool: str) -> bool:
    """Then their names may be just what was wanted."""
    return _OF_FIELDS.search(f"{question[:_OPENING]} {tool}".lower()) is not None


def _is_spread(delivery: Delivery) -> bool:
    sent, opening = delivery.place.text, fold(delivery.source.text[:_OPENING])[:_COMPARED]
    runs = (run for run in _SPREAD.finditer(sent) if len(set(run[0])) >= _MIN_DISTINCT)
    for run in islice(runs, _MAX_RUNS):
        step = len(run[1]) + 1
        start = run.start() - 1 if run.start() else len(run[1])
        if len(opening) == _COMPARED and opening in fold(sent[start : start + step * _OPENING : step]):
            return True
    return False


def _keys_alone(delivery: Delivery) -> Mangling | None:
    collection = delivery.matcher.collection
    if collection.is_prose:
        return None
    rows = [record.raw if isinstance(record.raw, dict) else record.names for record in collection.records[:_SAMPLED]]
    keys = set(fold(" ".join(str(key) for row in rows for key in row)).split())
    words = Counter(fold(delivery.place.text).split())
    own = fold(" ".join(map(str, rows[0]))).split()
    if not words or not keys.issuperset(words) or not set(words).issuperset(own) or _keeps_its_rows(delivery):
        return None
    is_repeated = min((words[word] for word in own), default=0) >= len(collection.records) > 2
    is_wanted = speaks_of_fields(delivery.task.question.text, delivery.source.name)
    return "keys of each" if is_repeated and not is_wanted else "keys"


def _keeps_its_rows(delivery: Delivery) -> bool:
    """Each value was blanked or masked, and is not its key."""
    sent = parsed(delivery.place.text)
    row = sent[0] if isinstance(sent, list) and sent else sent
    return isinstance(row, dict) and any(value != key for key, value in row.items())
