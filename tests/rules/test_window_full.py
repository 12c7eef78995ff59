from model_calls import LLAMACPP, alarms, chat, claude, only, prose
from support import user

RULE = "window-full"
ASK = [user(prose(18))]


def test_prompt_and_reply_add_up_to_the_window():
    call = chat(ASK, 221, finish="length", spent=35, max_tokens=200, marks=LLAMACPP)
    finding = only(RULE, call)
    assert finding.message == "the answer was cut by a full window at 256 tokens"
    assert finding.help.startswith("start llama-server with -c 1024")
    assert finding.help.endswith("raising the output cap will not help")
    assert alarms(call) == [RULE]


def test_the_server_says_so():
    assert alarms(claude(ASK, 221, stop="model_context_window_exceeded")) == [RULE]


def test_a_configured_window_of_any_size():
    call = chat(ASK, 221, finish="length", spent=112)
    assert alarms(call, windows={"*": 333}) == [RULE]
    assert alarms(call) == ["output-cut"]


def test_a_reply_that_reached_its_cap_is_not_the_windows_doing():
    assert alarms(chat(ASK, 221, finish="length", spent=35, max_tokens=35, marks=LLAMACPP)) == ["output-cut"]


def test_nor_is_one_that_reached_the_servers_own_cap():
    assert alarms(chat(ASK, 221, finish="length", spent=128, max_tokens=900, marks=LLAMACPP)) == ["output-cut"]
