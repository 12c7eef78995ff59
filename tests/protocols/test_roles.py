import pytest

from unsilent.protocols import read_request


@pytest.mark.parametrize(
    ("written", "role"),
    [(" assistant ", "assistant"), ("Assistant.", "assistant"), ("ｓｙｓｔｅｍ", "system"), ("narrator", "user")],
)
def test_a_role_as_people_type_it(written, role):
    request = read_request({"model": "m", "messages": [{"role": written, "content": "Hello"}]})
    assert request.messages[0].role == role
