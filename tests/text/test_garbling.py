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
