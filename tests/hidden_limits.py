"""Seeded pipelines with a hidden limit, and their true thresholds by brute force.

    python tests/hidden_limits.py FIRST_SEED COUNT [--named]

scores `bisect` on them. With `--named` it is told the tokenizer.
"""

import json
import random
import sys
from collections import Counter
from dataclasses import dataclass
from functools import cache, partial
from operator import add
from tempfile import TemporaryDirectory

import splintr

from unsilent.experiments.bisecting import bisect

WORDS = {
    "English": "the a pump valve leak was found near bay door crew shift late cold room 14 kg audit passed failed",
    "Chinese": "订单 已经 发货 用户 投诉 价格 太高 退款 申请 审核 通过 北京 上海 门店 库存 不足 ， 。 3 件",
}
LAYOUTS = {
    "json": (lambda row: json.dumps(row, ensure_ascii=False), ", "),
    "lines": (lambda row: " | ".join(map(str, row.values())), "\n"),
    "blocks": (lambda row: "\n".join(f"{name}: {value}" for name, value in row.items()), "\n\n"),
}


@cache
def tokenizer(name):
    return splintr.Tokenizer.from_pretrained(name)


@dataclass
class Pipeline:
    rows: list
    unit: str
    end: str
    language: str
    layout: str
    tokenizer: str
    by_whole_records: bool
    note: str
    limit: int = 0

    def __call__(self, rows):
        return f"Answer from these reports.\n\n{self.kept(rows)}\n\nWhich sites need a visit?"

    def written(self, rows):
        write, separator = LAYOUTS[self.layout]
        return separator.join(map(write, rows))

    def encode(self, text):
        if self.unit == "tokens":
            return tokenizer(self.tokenizer).encode_ordinary(text)
        return text.encode() if self.unit == "bytes" else text

    def decode(self, units):
        if self.unit == "tokens":
            units = bytes(tokenizer(self.tokenizer).decode_bytes(units))
        return units if isinstance(units, str) else units.decode(errors="ignore")

    def parts(self, items, size):
        front = {"tail": size, "head": 0, "middle": (size + 1) // 2}[self.end]
        return items[:front], items[len(items) - (size - front) :]

    def kept(self, rows):
        units = rows if self.unit == "records" else self.encode(self.written(rows))
        if len(units) <= self.limit:
            return self.written(rows)
        if self.unit != "records" and not self.by_whole_records:
            return self.note.join(map(self.decode, self.parts(units, self.limit)))
        size = self.limit
        if self.unit != "records":
            size = min(len(rows) - 1, 2 * self.limit * len(rows) // len(units) + 2)
            while len(self.encode(self.written(add(*self.parts(rows, size))))) > self.limit:
                size -= 1
        return self.written(add(*self.parts(rows, size)))

    def threshold(self):
        """The values in `rows` are unique and end in a letter or a digit."""
        for count in range(1, len(self.rows) + 1):
            text = self.kept(self.rows[:count])
            if not all(value in text for row in self.rows[:count] for value in row.values()):
                return count - 1
        raise AssertionError("the limit is never reached")


def pipeline(seed, most=120):
    rng = random.Random(seed)
    language, length = rng.choice(list(WORDS)), rng.choice([6, 15, 40])
    fitting = round(4 * (most / 4) ** rng.random())
    names = rng.sample(["id", "text", "owner"], 3)

    def row(number):
        words = rng.choices(WORDS[language].split(), k=rng.randint(length // 2, length * 3 // 2))
        text = (" " if language == "English" else "").join([f"S{number:04}", *words, f"R{number:04}"])
        values = {"id": f"K{rng.randrange(1000):03}{number:04}", "text": text, "owner": f"u{number:04}x"}
        return {name: values[name] for name in names}

    made = Pipeline(
        rows=[row(number) for number in range(fitting + 2 + rng.randrange(3 * fitting))],
        unit=rng.choice(["records", "characters", "bytes", "tokens"]),
        end=rng.choice(["head", "tail", "middle"]),
        language=language,
        layout=rng.choice(list(LAYOUTS)),
        tokenizer=rng.choice(["o200k_base", "cl100k_base", "qwen3"]),
        by_whole_records=rng.random() < 0.5,
        note=rng.choice(["", "\n[...]\n"]),
    )
    sizes = [len(made.encode(made.written(made.rows[:count]))) for count in (fitting, fitting + 1)]
    made.limit = fitting if made.unit == "records" else rng.randrange(*sizes)
    return made


def score(search, seeds, *, named=False, most=120):
    """How many were right in each respect, and the trials that each took."""
    right, trials = Counter(), []
    for seed in seeds:
        hidden = pipeline(seed, most)
        name = hidden.tokenizer if named else None
        found = search(hidden, hidden.rows, tokenizer=name)
        threshold, unit = found.records == hidden.threshold(), found.unit == hidden.unit
        right.update(threshold=threshold, unit=unit, both=threshold and unit, end=found.lost == hidden.end)
        right.update(wrong_unit=found.unit not in (None, hidden.unit))
        trials.append(found.trials)
    return right, trials


if __name__ == "__main__":
    first, count = map(int, sys.argv[1:3])
    with TemporaryDirectory() as store:
        search = partial(bisect, store=store, quiet=True)
        right, trials = score(search, range(first, first + count), named="--named" in sys.argv)
    print(dict(right), f"of {count}; trials: median {sorted(trials)[count // 2]}, most {max(trials)}")
