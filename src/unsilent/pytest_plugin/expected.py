"""The records that a test expects in a prompt."""

from collections.abc import Callable, Iterator

from msgspec import Struct

from unsilent.ledger.match import MISSING, WHOLE, Account
from unsilent.ledger.sources import Source
from unsilent.model import Step
from unsilent.text.folding import fold, fold_cached, has_phrase
from unsilent.text.jsontext import parsed
from unsilent.text.phrasing import head

_FEW = 5
"""The ledger tells records by how they differ, and gives so few the benefit of the doubt. An assertion must not."""


class Expected(Struct, frozen=True):
    names: list[str]
    account: Callable[[str], Account]


def looking_for(copy: str, key: str) -> Expected:
    """`copy` is the recorder's copy of the records."""
    value = parsed(copy)
    if not isinstance(value, list) or (len(value) >= _FEW and all(isinstance(item, dict) for item in value)):
        source = Source("declared", Step(id="", kind="source", key=key), text=value if isinstance(value, str) else copy)
        for matcher in source.matchers[:1]:
            if not isinstance(value, list) or len(value) == len(matcher.collection.records):
                return Expected([record.label for record in matcher.collection.records], matcher.account)
    if not isinstance(value, list) or not value:
        raise ValueError("assert_all_reached: expected a list of one or more records, or a text that holds some")
    records = [list(filter(None, map(fold, _values(item)))) for item in value]
    if [] in records:
        raise ValueError(f"assert_all_reached: record {records.index([]) + 1} holds no word or number to look for")

    def account(text: str) -> Account:
        folded = fold_cached(text)
        found = (all(has_phrase(folded, phrase) for phrase in phrases) for phrases in records)
        return Account(fates=bytearray(WHOLE if is_there else MISSING for is_there in found))

    return Expected([_name(item, key or "id", number) for number, item in enumerate(value, 1)], account)


def _values(value: object) -> Iterator[str]:
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _values(item)
    elif value is not None:
        yield str(value)


def _name(record: object, key: str, number: int) -> str:
    if isinstance(record, dict | list):
        return str(record[key]) if isinstance(record, dict) and key in record else f"#{number}"
    return head(str(record), 30)
