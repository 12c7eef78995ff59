"""The search itself, with no engine around it."""

import itertools
import json

import pytest
from hidden_limits import score
from hypothesis import given, settings
from hypothesis import strategies as st

from unsilent.experiments.bisecting.arrival import Seen
from unsilent.experiments.bisecting.material import default_records
from unsilent.experiments.bisecting.measuring import Bisection
from unsilent.experiments.bisecting.search import BisectError, Search, Trial, most_decisions
from unsilent.experiments.bisecting.shapes import shape_of

ROWS = [{"id": 100 + n, "text": f"Depot {n:02} failed its check.", "owner": f"user{n:02}"} for n in range(50)]


def search(function, records=ROWS, maximum=2000, **options):
    return Bisection(lambda some: Seen([function(some)]), records, maximum=maximum, **options).run()


def test_hidden_limits_are_found_with_their_unit():
    right, trials = score(search, range(100), most=30)
    assert right["both"] >= 95
    assert right["end"] >= 95
    assert right["wrong_unit"] == 0
    assert max(trials) <= 50


@pytest.mark.parametrize("survivors", [lambda limit: 0, lambda limit: 1, lambda limit: limit // 2, lambda limit: limit])
@pytest.mark.parametrize("limit", [0, 1, 7, 100, 1023, 1024, 9999])
def test_trials_grow_with_the_logarithm_whatever_survives(limit, survivors):
    def attempt(count):
        return Trial(sent=count, arrived=frozenset(range(count if count <= limit else min(survivors(limit), limit))))

    finder = Search(attempt, 20_000)
    assert finder.threshold(1) == limit
    assert len(finder.decided) <= most_decisions(limit + 1)


def test_a_cut_in_the_last_field_loses_the_record():
    three = json.dumps(ROWS[:3], ensure_ascii=False)
    assert search(lambda rows: json.dumps(rows, ensure_ascii=False)[: len(three) - len('"}]')]).records == 3
    assert search(lambda rows: json.dumps(rows, ensure_ascii=False)[: len(three) - len('2"}]')]).records == 2


def test_characters_taken_for_tokens_are_exposed():
    found = search(lambda rows: json.dumps(rows, ensure_ascii=False)[:2000])
    assert (found.unit, found.limit, found.lost) == ("characters", (2000, 2000), "tail")
    assert "the limit is in characters, not tokens: 2,000" in str(found)


def test_escaped_text_does_not_separate_characters_from_bytes():
    found = search(lambda rows: json.dumps(rows)[-2000:])
    assert (found.unit, found.possible_units, found.lost) == (None, ("characters", "bytes"), "head")
    assert "characters or bytes, not tokens: 2,000 (only ASCII is sent" in str(found)


def test_characters_are_told_from_tokens_where_only_a_few_records_fit():
    rows = [{**row, "text": f"ZX{9000417 * row['id']}", "status": "refunded", "amount": 120.5} for row in ROWS]
    found = search(lambda some: text if len(text := json.dumps(some, ensure_ascii=False)) <= 430 else "", rows)
    assert (found.records, found.unit, found.lost) == (4, "characters", "all")


def test_a_limit_in_words_is_given_no_unit():
    found = search(lambda rows: " ".join(" ".join(row["text"] for row in rows).split()[:200]))
    assert (found.records, found.possible_units) == (40, ())
    assert "no one unit fits" in str(found)


def test_no_limit_is_said_so():
    found = search(str, maximum=300)
    assert (found.limited, found.records, found.unit, found.lost) == (False, 300, None, None)
    assert str(found).startswith("no limit found: all 300 records get through")


def test_ids_of_made_up_records_do_not_repeat():
    assert not search(lambda rows: str({row["id"]: row for row in rows}), default_records(), maximum=100).limited


def test_a_field_that_is_never_sent_is_not_a_loss():
    found = search(lambda rows: "\n".join(row["owner"] for row in rows[:9]))
    assert (found.records, found.unit) == (9, "records")


def test_a_fate_that_varies_is_voted_on():
    limits = itertools.cycle([20, 20, 12, 20])
    found = search(lambda rows: str(rows[: next(limits)]))
    assert found.varied
    assert found.records == 20


def test_a_failed_control_is_no_threshold():
    with pytest.raises(BisectError, match="not even one record arrives"):
        search(lambda rows: f"{len(rows)} rows")


@pytest.mark.parametrize("records", [[], "text", [1, 2], [{"n": 1}], {"a": "b"}])
def test_records_that_cannot_carry_text_are_refused(records):
    with pytest.raises(BisectError, match="the records"):
        search(str, records)


@pytest.mark.parametrize(
    "text",
    [
        json.dumps(ROWS),
        json.dumps({"total": 50, "data": {"tags": ["a"], "rows": ROWS}}, indent=2),
        json.dumps([{"名": f"仓库{n}"} for n in range(50)], separators=(",", ":")),
        repr(ROWS),
        "\n".join(map(json.dumps, ROWS)),
        "\n".join(["id,text", *(f'{n},"a, b"' for n in range(50))]),
        "\n\n".join(f"Report {n}, in\ntwo lines" for n in range(50)),
        "\n".join(f"09:{n:02} INFO, ok" for n in range(50)),
    ],
    ids=range(8),
)
def test_a_result_is_written_again_as_it_was(text):
    shape = shape_of(text)
    assert len(shape.records) == 50
    assert shape.write(shape.records) == text
    assert shape_of(shape.write(shape.records[:3])).records == shape.records[:3]


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.text("[]{}\",:\n\r\t\0 a1\\'"))
def test_any_text_is_a_shape_or_none(text):
    shape = shape_of(text)
    assert shape is None or isinstance(shape.write(shape.records), str)
