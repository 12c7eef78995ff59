"""Lists of characters, tokens and signs, which folding erases in part."""

import string

import pytest
from support import Agent, findings

CHARACTERS = list("本合同自双方签字之日起生效。乙应于三十内交付全部货物，逾期按万分五支违约金！")
TOKENS = ["Hello", ",", "world", "!", "How", "are", "you", "today", "?", "Fine", "."]
LISTS = {
    "characters": CHARACTERS,
    "tokens": TOKENS,
    "signs": list(string.punctuation),
    "letters": list(string.ascii_letters + ".,!?- "),
    "operators": ["+", "-", "==", "!=", "and", "or", "not", "<=", "in"],
    "blanks": ["red", "", "green", "-", "blue", "black", "white", "null"],
    "ids": ["ORD-1001", "ORD-1002", "-", "ORD-1003", "ORD-1004", "???", "ORD-1005"],
}


def sent(returned, text):
    return findings(Agent().ask("List all of them.").call("get_list", returned, text).answer().otlp, "records-dropped")


@pytest.mark.parametrize("separator", [", ", "、", " ", "\n", ""])
@pytest.mark.parametrize("name", LISTS)
def test_a_joined_list_loses_nothing(name, separator):
    assert sent(LISTS[name], separator.join(LISTS[name])) == []


def test_nor_does_one_that_is_sorted_too():
    assert sent(CHARACTERS, ", ".join(sorted(CHARACTERS))) == []


@pytest.mark.parametrize(("values", "kept"), [(CHARACTERS, 19), (TOKENS, 5)])
def test_signs_count_on_both_sides_of_a_cut(values, kept):
    [finding] = sent(values, ", ".join(values[:kept]))
    assert (finding.severity, finding.loss.before, finding.loss.after) == ("error", len(values), kept)


def test_the_punctuation_of_another_text_is_not_the_list():
    [finding] = sent(TOKENS, "Nothing to add, thanks.")
    assert finding.message.startswith("the model saw none of the 11 records")
