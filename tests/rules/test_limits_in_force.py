from model_calls import OLLAMA_V1, chat, estimated, found, native, only, turns
from recorded import call, checked, event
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


def test_a_setting_that_the_recorder_read_is_named_once():
    limits = [
        {"setting": "k", "value": 4, "unit": "records"},
        {"setting": "context_window", "value": 3900, "unit": "tokens"},
    ]
    search = event("retrieval", "Store", top_k=4, limits=limits)
    [finding] = [found for found in checked(search, call("Hi")).findings if found.rule == RULE]
    assert finding.message == "limits in force: k=4, an assumed window of 3,900 tokens (context_window)"
