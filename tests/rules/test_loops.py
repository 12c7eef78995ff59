import pytest
from storytelling import Script

views = pytest.mark.parametrize("view", Script.VIEWS)
RED = "FAILED tests/test_cart.py::test_total - assert 9 == 10\n=== 1 failed, 4 passed in {}s ==="


def repeated(times, tool, arguments, result, between=lambda script: script):
    script = Script().user("Please see to it.")
    for _ in range(times):
        between(script.call(tool, arguments, result))
    return script


def messages(script, rule="call-repeated", view="wire"):
    return [finding.message for finding in script.say("That is all.").findings(rule, view)]


def think(script):
    return script.call("think", {"thought": f"hm {len(script.messages)}"}, "")


@views
def test_one_call_with_one_result_is_one_finding_that_cites_each_call(view):
    [finding] = repeated(5, "查询库存", {"sku": "A1"}, "[]", think).say("没有。").findings("call-repeated", view)
    assert finding.message == "查询库存 was called 5 times with the same arguments and the same empty result"
    assert (finding.severity, finding.family, finding.tool) == ("warning", "loop", "查询库存")
    assert sum(evidence.path != "tool_calls" for evidence in finding.evidence) == 5


@pytest.mark.parametrize(
    ("times", "tool", "result", "is_loop"),
    [
        (2, "get_order", {"id": "A-1"}, False),
        (3, "get_order", {"id": "A-1"}, True),
        (4, "get_order", {"id": "A-1", "status": "pending", "items": ["a desk lamp with a green shade"] * 5}, True),
        (2, "cancel_order", "Error: order has already shipped", True),
        (2, "提交报销", {"code": 400, "msg": "发票号不存在"}, True),
        (2, "get_order", "Error: 503 Service Unavailable", False),
        (3, "get_order", "Error: 503 Service Unavailable", True),
        (3, "send_email", {"sent": True}, True),
        (8, "get_export", {"state": "running"}, False),
        (8, "deployment_status", "PENDING", False),
        (8, "查询任务", {"状态": "处理中"}, False),
        (4, "query_video_task", {"task_status": "submitted"}, False),
        (4, "web_search", "The best running shoes of the year", True),
        (3, "add_to_cart", "added", False),
        (5, "scroll_down", "ok", False),
        (5, "wait", "ok", False),
    ],
)
def test_how_often_is_too_often(times, tool, result, is_loop):
    assert bool(messages(repeated(times, tool, {"id": "A-1"}, result))) == is_loop


def test_a_cycle_is_one_finding():
    script = Script().user("Find the manual.")
    for _ in range(3):
        script.call("search", {"q": "manual"}, "see page 4").call("open_page", {"n": 4}, "see the search")
    [finding] = script.say("No luck.").findings("call-repeated")
    assert finding.cause == "each time: see page 4; it took turns with open_page"


def test_a_cycle_of_an_edit_that_changes_nothing_and_a_red_run():
    script = Script().user("Fix the total.")
    for n in range(4):
        script.shell("sed -i 's/totl/total/' cart.py", "").shell("pytest", RED.format(f"0.{n}1"))
    assert messages(script) == ["`pytest` was called 4 times with the same arguments and the same error"]


def test_the_order_of_arguments_and_a_request_id_make_no_difference():
    script = Script().user("Pay it.").call("pay", {"a": 1, "b": 2}, {"error": "card declined", "request_id": "r1"})
    assert messages(script.call("pay", {"b": 2, "a": 1}, {"error": "card declined", "request_id": "r2"}))


@pytest.mark.parametrize(
    "between",
    [
        lambda script: script.shell("sleep 10", ""),
        lambda script: script.shell(f"sed -i 's/a/b{len(script.messages)}/' cart.py", ""),
        lambda script: script.shell(f"pip install lib{len(script.messages)}", "Successfully installed"),
        lambda script: script.say("It fails.").user("And now?"),
    ],
)
@views
def test_a_rerun_after_something_happened_is_no_loop(between, view):
    assert not messages(repeated(4, "run_command", {"command": "pytest"}, RED.format(1), between), view=view)


def test_an_answer_that_changes_by_itself_was_polled():
    assert not messages(repeated(5, "get_job", {}, {"phase": 1}).call("get_job", {}, {"phase": 2}))
    assert not messages(repeated(3, "get_job", {}, "Error: timed out").call("get_job", {}, {"phase": 2}))


@pytest.mark.parametrize(
    ("words", "is_loop"), [("Hm. Book it.", True), ("I topped up, try again", False), ("充好了，再试一次", False)]
)
def test_a_refused_write_is_sent_again_after_the_user_spoke(words, is_loop):
    refusal = ("book_room", {"room": 7}, "Error: balance is not enough")
    script = Script().user("Book room 7.").call(*refusal).say("It failed.").user(words).call(*refusal)
    assert bool(messages(script)) == is_loop


def guesses(*amounts, order=lambda n: "A-1"):
    script = Script().user("Settle my order.")
    for n, amount in enumerate(amounts):
        result = f"Error: amount {amount} does not match the total" if amount else {"paid": True}
        think(script.call("pay_order", {"order_id": order(n), "amount": amount}, result))
    return script.say("That is all.")


@views
def test_a_write_that_is_refused_whatever_its_arguments(view):
    script = guesses(10, 12, 12, 15)
    [finding] = script.findings("write-refused", view)
    assert finding.message == "pay_order was refused 4 times for one reason, with varying arguments"
    assert finding.cause.endswith("the model varied amount")
    assert not script.findings("call-repeated", view)


def test_refusals_that_are_no_guessing():
    assert not guesses(10, 12, 0).findings("write-refused")
    assert not guesses(10, 12, 0, 15).findings("write-refused")
    assert not guesses(10, 12, 15, order=lambda n: f"A-{n}").findings("write-refused")


@pytest.mark.parametrize(
    ("error", "is_guessing"),
    [('Error: priority "{}" is not valid', True), ("错误：格式不正确: {}", True), ("Error: {} already exists", False)],
)
def test_an_error_that_repeats_the_argument(error, is_guessing):
    script = Script().user("File it.")
    for word in ("high", "urgent", "紧急"):
        script.call("create_issue", {"priority": word}, error.format(word))
    assert bool(messages(script, "write-refused")) == is_guessing


def attempts(*errors):
    script = Script().user("Make the importer work.")
    for n, error in enumerate(errors):
        crash = f'Traceback (most recent call last):\n  File "load.py", line {n + 3}, in <module>\n{error}'
        script.shell(f"sed -i '{n + 1}d' load.py", "").shell("python load.py", crash if error else "loaded 3 rows")
    return script.say("That is all.")


@views
def test_an_exception_that_survives_its_fixes(view):
    [finding] = attempts(*["KeyError: 'sku'"] * 4).findings("exception-repeated", view)
    assert finding.message == "4 runs raised the same KeyError, and the agent never got past it"
    assert (finding.severity, finding.cause) == ("warning", "KeyError: 'sku'; 3 edits in between did not change it")


def test_an_exception_that_was_mended_in_the_end_is_a_note():
    assert [it.severity for it in attempts(*["KeyError: 'sku'"] * 4, "").findings("exception-repeated")] == ["note"]


def test_exceptions_that_show_progress():
    assert not attempts(*(f"KeyError: '{key}'" for key in "abcd")).findings("exception-repeated")
    assert not attempts(*["KeyError: 'a'", "KeyError: 'a'", ""] * 2).findings("exception-repeated")


@pytest.mark.parametrize(
    ("command", "is_guessing"),
    [
        ("git commit -m try{}", True),
        ("rm build/try{}", False),
        ("sed -i 's/a/b{}/' cart.py", False),
        ("pip install lib && python check.py {}", False),
    ],
)
def test_a_shell_line_counts_only_where_the_error_is_its_writes(command, is_guessing):
    script = Script().user("Ship it.")
    for n in range(3):
        script.shell(command.format(n), "fatal: permission denied\nexit code: 1")
    assert bool(messages(script, "write-refused")) == is_guessing


def test_a_command_in_another_folder_is_another_call():
    script = Script().user("Look around.")
    for folder in ("web", "api", "docs"):
        script.call("run_command", {"command": "ls", "cwd": folder}, "README.md")
    assert not messages(script)


def test_an_exception_counts_once_for_each_command_that_is_tried_with_no_edit():
    def runs(*commands):
        script = Script().user("Make the importer work.")
        for command in commands:
            script.shell(command, 'Traceback (most recent call last):\n  File "load.py", line 3\nKeyError: sku')
        return messages(script, "exception-repeated")

    assert runs(*(f"python load.py --batch {n}" for n in range(4)))
    assert not runs(*["python load.py"] * 4)


def test_an_exception_is_past_only_if_the_same_program_then_ends_otherwise():
    def severity(script):
        return [finding.severity for finding in script.say("There.").findings("exception-repeated")]

    stuck = ["KeyError: 'sku'"] * 4
    assert severity(attempts(*stuck, "ValueError: bad row")) == ["note"]
    assert severity(attempts(*stuck).shell("python other.py", "fine")) == ["warning"]
    assert severity(attempts(*stuck).shell("python load.py | tail -3", "loaded 3 rows")) == ["note"]


def test_an_argument_of_blanks_alone_is_no_part_of_the_reason():
    script = Script().user("File it.")
    for blanks in (70, 71, 72):
        script.call("create_issue", {"title": " " * blanks}, "Error: a title is needed")
    assert messages(script, "write-refused")


def test_an_edit_that_is_made_again_after_another_changes_something():
    script = Script().user("Fix the total.")
    for edit in ("s/a/b/", "s/b/a/") * 3:
        script.shell(f"sed -i '{edit}' cart.py", "").shell("pytest", RED.format(1))
    assert not messages(script)
