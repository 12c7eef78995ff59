import time

import pytest

from unsilent.text.retry_after import seconds_in


@pytest.fixture
def in_beijing():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TZ", "CST-8")
        time.tzset()
        yield
    time.tzset()


@pytest.mark.parametrize(
    "date", ["Sun, 06 Nov 1994 08:49:37 GMT", "Sunday, 06-Nov-94 08:49:37 GMT", "Sun Nov  6 08:49:37 1994"]
)
def test_each_form_of_date_is_in_utc(in_beijing, monkeypatch, date):
    monkeypatch.setattr(time, "time", lambda: 784111777 - 30)
    assert seconds_in(date) == 30
