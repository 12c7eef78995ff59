from model_calls import OLLAMA_V1, chat, estimated, found, native, only, turns
from support import user

RULE = "limits-in-force"


def test_one_note_for_a_run():
    finding = only(
        RULE, *(native(messages, estimated(messages), num_ctx=4096, num_predict=256) for messages in turns(3))
    )
    assert finding.severity == "note"
    assert finding.message == (
        "limits in force: a window of 4,096 tokens (options.num_ctx), output up to 256 tokens (options.num_predict)"
    )


def test_a_window_that_is_ignored_is_not_in_force():
    assert "Ollama ignores it on /v1" in only(RULE, chat([user("Hi")], 9, url=OLLAMA_V1, num_ctx=8192)).message


def test_nothing_when_no_limit_is_known():
    assert found(RULE, chat([user("Hi")], 9)) == []
    assert found(RULE, native([user("Hi")], 9, num_predict=-1)) == []
