import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from unsilent.text.decoding import decode

TEXT = '{"city": "杭州", "note": "物流很快，第二天就到了"}\r\n'
UNICODE = ["utf-8", "utf-16-le", "utf-16-be"]


@pytest.mark.parametrize("encoding", [*UNICODE, "utf-8-sig", "utf-16", "utf-32", "gbk", "gb18030"])
def test_encodings(encoding):
    assert decode(TEXT.encode(encoding)) == TEXT


def test_western_windows():
    assert decode('{"name": "Hélène Müller"}'.encode("cp1252")) == '{"name": "Hélène Müller"}'


@pytest.mark.parametrize("encoding", [*UNICODE, "gbk"])
def test_torn_last_character_is_left_out(encoding):
    assert decode((TEXT + "订").encode(encoding)[:-1]) == TEXT


def test_torn_character_in_the_middle_does_not_make_it_gbk():
    assert decode("订".encode()[:2] + b"\n" + TEXT.encode()) == "\ufffd\n" + TEXT


@pytest.mark.parametrize("encoding", UNICODE)
def test_raw_lone_surrogate(encoding):
    assert decode('"half \ud83d"'.encode(encoding, "surrogatepass")) == '"half \ud83d"'


def test_zeros_left_by_a_crash_do_not_make_it_utf16():
    assert decode(b"{}\n" + bytes(101)) == "{}\n" + "\0" * 101


@settings(derandomize=True, max_examples=300)
@given(st.sampled_from([b"", b"\xff\xfe", b"\xfe\xff", b"\xef\xbb\xbf", b"\xff\xfe\0\0"]), st.binary())
def test_any_bytes_decode(mark, data):
    assert len(decode(mark + data)) <= len(mark + data)
