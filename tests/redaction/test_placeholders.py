"""What masking preserves."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from secrets_made_up import KEYS, PERSONAL, email, key, mobile

from unsilent.model import RedactSpec
from unsilent.text.estimator import estimate
from unsilent.text.folding import fold
from unsilent.text.redaction import Redactor

STORING, SHARING = Redactor(b"one"), Redactor(b"two", personal=True)
QUICK = settings(derandomize=True, max_examples=300, deadline=None, database=None)
FRAGMENTS = [*KEYS.values(), *PERSONAL.values(), "password", "token", "密码", "Cookie: a=", "Bearer ", "://", "..."]
FRAGMENTS += [*"\"'\\\n\t:=,@|{}[] /", '": "', "hunter22", "123456", "é", "中", "🔑", "\ud83d", "\\u0041", ".corp"]
TEXTS = st.lists(st.sampled_from(FRAGMENTS) | st.text(max_size=3), max_size=12).map("".join)
NAMES = st.sampled_from(["password", "api_key", "Authorization", "token", "note", "密码"])
VALUES = st.recursive(
    TEXTS | st.sampled_from([None, True, 1.5, 123456, int(mobile()), -int(mobile())]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(NAMES, inner, max_size=3) | inner.map(json.dumps),
    max_leaves=6,
)


def outline(value):
    if isinstance(value, dict):
        return [(len(name), outline(item)) for name, item in value.items()]
    if isinstance(value, list):
        return [outline(item) for item in value]
    return len(value) if isinstance(value, str) else type(value)


@QUICK
@given(TEXTS)
def test_text_keeps_its_length_in_characters_and_bytes(text):
    masked = SHARING.text(text)
    assert len(masked) == len(text)
    assert len(masked.encode("utf-8", "surrogatepass")) == len(text.encode("utf-8", "surrogatepass"))


@QUICK
@given(VALUES, st.booleans(), st.sampled_from([None, 2]))
def test_json_stays_json_and_each_string_keeps_its_length(value, ensure_ascii, indent):
    data = json.dumps(value, ensure_ascii=ensure_ascii, indent=indent).encode("utf-8", "surrogatepass")
    assert outline(json.loads(SHARING.body(data))) == outline(json.loads(data))


@QUICK
@given(st.lists(st.sampled_from([*KEYS.values(), *PERSONAL.values()]), max_size=4), TEXTS, NAMES)
def test_masking_again_under_another_key_changes_nothing(secrets, text, name):
    data = json.dumps({"found": ", ".join(secrets), name: "hunter22" + text.replace(".", "")[:8]}).encode()
    once = Redactor(b"one", personal=True).body(data)
    assert SHARING.body(once) == once


def test_a_vague_name_does_not_claim_a_value_for_the_placeholder_in_it():
    once = SHARING.text("<token>from,192.168.1.7</token>")
    assert once.startswith("<token>from,~~~.")
    assert SHARING.text(once) == once


def test_a_masked_number_at_the_end_of_a_line_is_no_stump_of_a_phone_number():
    once = SHARING.text('{\n  "tel": 13800138000\n}')
    assert len(str(json.loads(once)["tel"])) == 8
    assert SHARING.text(once) == once


@pytest.mark.parametrize("text", ["Authorization:B=r ://:e", "bce-v3/UvuRSFU8Ny/b750cd4lk@", "password=://\u2028s@"])
def test_what_only_masking_made_look_secret_is_masked_at_once(text):
    once = SHARING.text(text)
    assert text != once == SHARING.text(once)


@QUICK
@given(st.binary(max_size=20), st.binary(max_size=20))
def test_bytes_in_no_encoding_are_masked_too(before, after):
    data = before + f" {key()} ".encode() + after
    assert key()[-20:].encode() not in STORING.body(data) + STORING.stream(data)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be", "utf-32", "gb18030"])
def test_a_body_keeps_its_encoding(encoding):
    text = f"数据库的密码是hunter22，密钥 {key()} 请保密"
    assert STORING.body(text.encode(encoding)).decode(encoding) == STORING.text(text) != text


@pytest.mark.parametrize("inside", [b"\xff", "한ñ".encode("gb18030")])
def test_a_body_in_gb18030_keeps_its_length(inside):
    data = '{"密码": "hunter22'.encode("gb18030") + inside + b'x"}'
    masked = STORING.body(data)
    assert len(masked) == len(data)
    assert b"hunter22" not in masked


def test_a_body_that_is_only_taken_for_gb18030_keeps_its_length():
    data = b'met\xef\xbfz;1B;2147\\u{"api_key": \'"\xef\xbc\x8c'
    assert STORING.body(data) == data[:-3] + "～~".encode("gb18030")


def test_escapes_hide_nothing():
    escaped = "".join(f"\\u{ord(char):04x}" for char in key())
    assert json.loads(STORING.body(f'"{escaped}"'.encode())) == STORING.text(key())
    dotnet = rb'{"arguments": "{\u0022pass\u0077ord\u0022:\u0022hunter22\u0022,\u0022n\u0022:1}"}'
    assert json.loads(json.loads(STORING.body(dotnet))["arguments"]) == STORING.value({"password": "hunter22", "n": 1})


def test_a_value_cut_out_of_a_document_is_judged_by_its_name():
    placeholder = STORING.value({"password": "hunter22"})["password"]
    assert STORING.body(b'"hunter22"', "password") == f'"{placeholder}"'.encode()
    assert STORING.body(b"hunter22", "password") == placeholder.encode()
    assert STORING.body(b'"hunter22"', "model") == b'"hunter22"'


def test_a_value_is_copied_and_not_changed():
    headers = {"Authorization": "Bearer abc123xyz", "x-ratelimit-remaining-tokens": "149984"}
    assert STORING.value(headers)["Authorization"].startswith("Bearer ~~~")
    assert STORING.value(headers)["x-ratelimit-remaining-tokens"] == "149984"
    assert headers["Authorization"] == "Bearer abc123xyz"


def test_a_number_stays_a_number_and_matches_the_same_in_a_string():
    masked = SHARING.value({"number": int(mobile()), "list": [1, int(mobile())], "text": mobile()})
    assert masked["number"] == masked["list"][1] != int(mobile())
    assert fold(str(masked["number"])) == fold(masked["text"])


def test_a_pattern_that_runs_over_structure_leaves_json_valid():
    redactor = Redactor(b"key", RedactSpec(patterns=("badge.*",)))
    masked = json.loads(redactor.body(b'{"a": "badge 4471", "b": [true, 17], "c": "end"}'))
    assert outline(masked) == outline({"a": "badge 4471", "b": [True, 17], "c": "end"})
    assert "4471" not in str(masked)


@pytest.mark.parametrize("ending", ["", "...", "\n[output truncated]", "…（已截断）"])
@pytest.mark.parametrize(
    "template",
    [
        f"use {key()}",
        f"use {KEYS['google']}",
        '{"password": "Tr0ub4dor&3xyz',
        "Authorization: Basic dXNlcjpw",
        "<password>hunter22",
        "<tr><th>password</th></tr><tr><td>hunter22",
    ],
)
def test_a_secret_that_was_cut_matches_the_start_of_the_whole(template, ending):
    whole = STORING.text(template + '"}')
    for length in range(whole.index("~") + 1, len(template) + 1):
        assert STORING.text(template[:length] + ending) == whole[:length] + ending


@pytest.mark.parametrize("redactor", [SHARING, Redactor(None, personal=True)], ids=["keyed", "numbered"])
@pytest.mark.parametrize(
    "make", [email, key, mobile, lambda n: f"1380013{n:04}", lambda n: f"10.0.{n // 250}.{n % 250}"]
)
def test_distinct_values_stay_distinct(redactor, make):
    assert len({fold(redactor.text(make(n))) for n in range(200)}) == 200


def test_the_key_decides_the_placeholder():
    assert Redactor(b"one").text(key()) == STORING.text(key()) != Redactor(b"other").text(key())


def test_without_a_key_a_placeholder_says_nothing_of_the_value():
    assert Redactor(None).text("password=abcd1234") == Redactor(None).text("password=wxyz9876")


def test_token_estimates_barely_move():
    text = json.dumps([{"email": email(n), "phone": mobile(n), "api_key": key(n)} for n in range(50)])
    assert estimate(SHARING.text(text)).likely == pytest.approx(estimate(text).likely, rel=0.08)
