from hypothesis import given, settings
from hypothesis import strategies as st

from unsilent.text.garbling import garbling_in

EVERYDAY = bytes(byte for first in range(0xB0, 0xD7) for second in range(0xA1, 0xFF) for byte in (first, second))
CHINESE = st.text(st.sampled_from(EVERYDAY.decode("gb2312")), min_size=2, max_size=20)


@settings(derandomize=True, deadline=None)
@given(CHINESE)
def test_chinese_is_sound_and_is_recovered_from_latin(text):
    assert garbling_in(text) is None
    assert garbling_in(f"a {text.encode().decode('latin-1')} b").repaired == text


def test_recovers_utf8_read_as_gbk():
    garbled = garbling_in("say 浣犲ソ")
    assert (garbled.position, garbled.sample, garbled.repaired) == (4, "浣犲ソ", "你好")


REPORT = "车辆追尾已定损，住院费用待补材料，房屋漏水已查勘，航班延误材料齐全，门店冷柜温度偏高，请尽快联系客户说明原因"


def test_what_ignored_errors_leave_of_gbk():
    assert garbling_in(REPORT.encode("gbk").decode(errors="ignore")).how == "GBK read as UTF-8, with errors ignored"


def test_real_scripts_side_by_side_are_sound():
    assert garbling_in("Русский Ελληνικά עברית العربية Հայերեն Čeština /ˈɪŋɡlɪʃ/") is None


def test_bytes_that_were_never_decoded():
    assert garbling_in(str("单号 7：车辆追尾".encode())).repaired == "：车辆追尾"
    assert garbling_in(str(b"\x00\x01" + REPORT.encode())) is None
    assert garbling_in(f"the constant is {REPORT.encode()}") is None
