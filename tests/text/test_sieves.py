import re
from importlib import import_module
from pathlib import Path

import pytest

import unsilent
from unsilent.story.results.words import words
from unsilent.story.wording import phrases, table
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


def test_every_list_of_phrases_fits_a_sieve():
    lists = [
        phrases(path.stem, name)
        for path in (Path(unsilent.__file__).parent / "data").glob("*.toml")
        for name, entry in table(path.stem).items()
        if isinstance(entry, dict) and isinstance(entry.get("en"), list) and path.stem != "scoring"
    ]
    lists += [words(name) for group in ("kinds", "words") for name in table("results")[group]]
    assert len(lists) > 100
    assert not any(pattern.search("") for pattern in lists)


def test_every_sieved_constant_of_the_package_fits_its_sieve():
    package, kind = Path(unsilent.__file__).parent, type(sieved(""))
    paths = (path for path in package.rglob("*.py") if "text.sieves import" in path.read_text("utf-8"))
    names = (".".join(path.relative_to(package.parent).with_suffix("").parts) for path in paths)
    modules = (import_module(name.removesuffix(".__init__")) for name in names)
    patterns = [value for module in modules for value in vars(module).values() if type(value) is kind]
    assert len(patterns) > 10
    assert not any(pattern.search("") for pattern in patterns)
