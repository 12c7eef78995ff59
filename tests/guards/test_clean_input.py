import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from unsilent.guards import InputError, clean_input


def test_it_says_what_it_removed_and_where():
    cleaned = clean_input("订单\u200bA-17\u202e\x00\ud83d")
    assert cleaned.text == "订单A-17"
    assert cleaned.removed == ((2, "\u200b"), (7, "\u202e"), (8, "\x00"), (9, "\ud83d"))
    assert cleaned.notes[0] == "removed U+200B ZERO WIDTH SPACE at position 2"


@pytest.mark.parametrize("text", ["", "a\tb\r\n", "👩\u200d💻 ❤\ufe0f", "می\u200cخواهم", "क्\u200dष", "café，你好"])
def test_what_a_script_or_an_emoji_needs_is_kept(text):
    cleaned = clean_input(text)
    assert (cleaned.text, cleaned.removed, cleaned.notes) == (text, (), ())


def test_a_pair_of_surrogates_becomes_its_character():
    assert clean_input("\ud83d\ude00").text == "😀"


@pytest.mark.parametrize("encoding", ["gbk", "latin-1"])
def test_a_wrong_encoding_is_reported(encoding):
    assert "probably said 你好世界" in clean_input("你好世界".encode().decode(encoding)).notes[0]


def test_a_long_text_is_refused_and_not_cut():
    assert clean_input("a" * 5, max_chars=5).text == "aaaaa"
    with pytest.raises(InputError, match=r"has 6 characters, and may have 5 \[input-too-long, input layer\]"):
        clean_input("a" * 6, max_chars=5)


@settings(derandomize=True, deadline=None, database=None)
@given(
    st.lists(st.sampled_from(["a", "中", "👩", "\u200d", "\u200b", "\ud83d", "\x1b", "\ufeff", "\u202e"])).map("".join)
)
def test_every_character_is_kept_or_accounted_for(text):
    cleaned = clean_input(text)
    restored = list(cleaned.text.encode().decode())
    for position, char in cleaned.removed:
        restored.insert(position, char)
    assert "".join(restored) == text
