import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from unsilent.text.characters import Odd, named, odd_characters, revealed


@pytest.mark.parametrize(
    ("text", "position", "kind"),
    [
        ("ORD-\u200b1042", 4, "zero_width"),
        ("订单\u200d号", 2, "zero_width"),
        ("a\ufeffb", 1, "zero_width"),
        ("co\xadop", 2, "zero_width"),
        ("a\ufe0f", 1, "zero_width"),
        ("hi\U000e0041", 2, "zero_width"),
        ("\u202afile.txt", 0, "bidirectional"),
        ("a\x00b", 1, "control"),
        ("a\x08b", 1, "control"),
        ("a\x1b", 1, "control"),
        ("done \ud83d", 5, "surrogate"),
        ("\udcff.txt", 0, "surrogate"),
    ],
)
def test_finds_what_cannot_be_seen(text, position, kind):
    assert odd_characters(text) == [Odd(position, text[position], kind)]


@pytest.mark.parametrize(
    "text",
    [
        "plain\ttext\r\n\x0c",
        "👨\u200d👩\u200d👧 ❤\ufe0f\u200d🔥 1\ufe0f\u20e3 🧑🏽\u200d⚕\ufe0f",
        "\U0001f3f4\U000e0067\U000e0062\U000e0073\U000e0063\U000e0074\U000e007f",
        "می\u200cخواهم",
        "क्\u200dष and ന്\u200d",
        "ภาษา\u200bไทย",
        "葛\U000e0100城",
        "\ufeffid,name",
        "שלום \u200e(ABC)\u200f",
        "\x1b[31mFAILED\x1b[0m\x1b[2K\x1b(B\x1b]0;title\x07",
        "\ud83d\ude00",
    ],
)
def test_leaves_what_is_needed(text):
    assert odd_characters(text) == []


def test_a_progress_bar_may_go_back():
    assert odd_characters("10%\x08\x08\x0820%\x07", printed=True) == []


def test_names_and_reveals():
    assert [named(char) for char in "\u200b\x00\ud83d"] == [
        "U+200B ZERO WIDTH SPACE", "U+0000 NULL", "U+D83D LONE SURROGATE",
    ]  # fmt: skip
    assert revealed("a\u200bb") == "a<U+200B>b"


@settings(derandomize=True, deadline=None)
@given(st.text(st.sampled_from("a中ب😀\x00\x1b[m\u200b\u200d\u202e\ufe0f\ufeff\ud83d\ude00\U0001f3f4\U000e0067")))
def test_positions_are_true_and_in_order(text):
    found = odd_characters(text)
    assert all(text[odd.position] == odd.char for odd in found)
    assert [odd.position for odd in found] == sorted({odd.position for odd in found})
    assert sum(odd.char == "\x00" for odd in found) == text.count("\x00")
