import re

import pytest

from unsilent.text.sieves import Sieve, sieved


@pytest.mark.parametrize(
    ("pattern", "flags", "text"),
    [
        (r"(?<![(\w])time(?!(?:s|[)]))out", 0, "a timeout"),
        (r"^killed\s*$", re.MULTILINE, "a\nkilled\u3000\nb"),
        (r"a\sb", re.ASCII, "a\vb"),
        (r"a\w\d[^\W\d]", 0, "a中３文"),
        (r"中\b", 0, "中，"),
        (r"\b(?:ok)(?!\w)|(?=[^\0-\x7f])(?:好)", re.ASCII, "都ok了"),
        (r"[\u3400-\u9fff]\u4e2d\\u0041", 0, r"文中\u0041"),
        (r"[]^$(]\$\Z", 0, "^$"),
        (r"error.here", re.IGNORECASE | re.DOTALL, "ERROR\nHere"),
        (r"\Aa\d{6,9}?b{2}", 0, "a1234567bb"),
        (r"a.b", 0, "a\ud800b"),
    ],
)
def test_what_re_finds_is_found(pattern, flags, text):
    expected = re.search(pattern, text, flags)
    behind = sieved(pattern, flags)
    assert behind.search(text).span() == next(behind.finditer(text)).span() == expected.span()
    assert behind.findall(text) == [expected[0]]
    assert behind.sub("", text) == text.replace(expected[0], "")


def test_what_passes_the_sieve_must_still_match():
    behind = sieved(r"(?<!no )errors?")
    assert behind.search("no errors") is behind.search("all is well") is None
    assert behind.search("an error", 0, 6) is None
    assert behind.fullmatch("error")


def test_a_sieve_names_the_patterns_that_may_match():
    sieve = Sieve(["^done", "fail(?!ed)", "gone"])
    assert sorted(sieve.passed("Well. done, and it failed")) == [0, 1]
    assert not sieve.passed("nothing")
