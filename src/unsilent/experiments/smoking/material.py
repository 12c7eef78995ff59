"""The tagged records, and the question."""

import json
import random
from collections.abc import Mapping, Sequence
from typing import Any, Literal

from msgspec import Struct

from unsilent.text.record_ids import ids_for

Language = Literal["en", "zh"]
MAX_RECORDS = 10_000
QUESTIONS = {
    "en": "Each record has a six-character id in square brackets. List the ids of all the records, in order, one on "
    "each line, and nothing else.",
    "zh": "每条记录的方括号里都有一个六位编号。请按顺序列出全部记录的编号，每行一个，不要写其他内容。",
}
_TEXTS = {
    "en": (
        "The {0} branch received {2} boxes of {1} and checked them the same day, under receipt {3}.",
        ("harbour", "airport", "old town", "riverside", "station", "market", "hillside"),
        ("paper", "cables", "lamps", "gloves", "filters", "paint", "tiles", "bolts"),
    ),
    "zh": (
        "{0}分店收到{1}共{2}箱，已于当天完成验收，收货单号为{3}。",
        ("港口", "机场", "老城", "河畔", "车站", "市场", "山坡"),
        ("纸张", "电缆", "灯具", "手套", "滤芯", "油漆", "瓷砖", "螺栓"),
    ),
}


class Material(Struct, frozen=True):
    records: list[Any]
    texts: dict[str, str]
    """By id: the text that the id was put in front of."""
    question: str

    @property
    def prompt(self) -> str:
        """For an endpoint with no pipeline."""
        return "\n".join(map(self._line, self.records, self.texts)) + f"\n\n{self.question}"

    def _line(self, record: Any, name: str) -> str:
        if isinstance(record, dict) and record.get("id") == name:
            return str(record["text"])
        return record if isinstance(record, str) else json.dumps(record, ensure_ascii=False, default=str)


def made_up(count: int, language: Language, seed: str) -> Material:
    sentence, places, goods = _TEXTS[language]
    chance = random.Random(seed)
    texts = {
        name: sentence.format(chance.choice(places), chance.choice(goods), chance.randint(2, 99), receipt)
        for name, receipt in zip(_ids(count, seed), chance.sample(range(10_000, 100_000), count), strict=True)
    }
    return Material(
        [{"id": name, "text": f"[{name}] {text}"} for name, text in texts.items()], texts, QUESTIONS[language]
    )


def tagged(records: Sequence[Any], text_field: str | None, language: Language, seed: str) -> Material:
    """The id goes inside a text, since a pipeline may pass on only some fields. The user's records are not changed."""
    copies, texts = list[Any](), {}
    for number, (name, record) in enumerate(zip(_ids(len(records), seed), records, strict=True), 1):
        if isinstance(record, str):
            texts[name] = record
            copies.append(f"[{name}] {record}")
            continue
        text_field = text_field or longest_field(records)
        if not isinstance(record, Mapping) or not isinstance(record.get(text_field), str):
            raise ValueError(f"record {number} is neither a string nor a dict with a text in {text_field or 'a field'}")
        texts[name] = record[text_field]
        copies.append({**record, text_field: f"[{name}] {record[text_field]}"})
    return Material(copies, texts, QUESTIONS[language])


def _ids(count: int, seed: str) -> list[str]:
    return ids_for(f"{seed} {number}" for number in range(count))


def longest_field(records: Sequence[Any]) -> str:
    sizes: dict[str, int] = {}
    for record in records:
        for name, value in record.items() if isinstance(record, Mapping) else ():
            if isinstance(value, str):
                sizes[name] = sizes.get(name, 0) + len(value)
    return max(sizes, key=sizes.__getitem__, default="")
