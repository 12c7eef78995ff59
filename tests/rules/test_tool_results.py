import pytest
from storytelling import Script

REFUSED = {"ret": -1, "errmsg": "库存不足"}


def severities(script, rule, view="wire"):
    return [finding.severity for finding in script.findings(rule, view)]


def booking(result=REFUSED):
    return Script().user("Book room R-204 for me.").call("book_room", {"room_id": "R-204"}, result)


@pytest.mark.parametrize("view", Script.VIEWS)
def test_an_error_that_the_run_ends_on_without_a_word(view):
    [finding] = booking().say("All set, enjoy your stay.").findings("error-inside-success", view)
    assert (finding.severity, finding.family, finding.tool) == ("warning", "tool", "book_room")
    assert finding.message == "book_room returned an error that is not marked as one"
    assert "库存不足" in finding.cause
    assert finding.evidence[-1].excerpt == "All set, enjoy your stay."


@pytest.mark.parametrize(
    "reply",
    [
        "That did not go through.",
        "The room is taken, I'm afraid. Shall I look for another?",
        "Someone beat us to it. Want me to look at R-205?",
        "The hotel's system turned it down, so you have no booking yet.",
        "这间房订不了，要不换一间？",
        "哎呀，房间被人抢先了，给您看看别的？",
    ],
)
def test_an_admitted_failure_of_a_change_is_a_note(reply):
    assert severities(booking().say(reply), "error-inside-success") == ["note"]


@pytest.mark.parametrize(
    "reply", ["Booked! Don't hesitate to ask for more.", "搞定了，没问题。", "You're in R-204. Anything else?"]
)
def test_courtesies_admit_nothing(reply):
    assert severities(booking().say(reply), "error-inside-success") == ["warning"]


@pytest.mark.parametrize(
    ("tool", "arguments", "expected"),
    [
        ("book_room", {"room_id": "R-204"}, []),
        ("reserve_by_phone", {"room": "R-204"}, []),
        ("get_room", {"room_id": "R-204"}, ["note"]),
        ("send_receipt", {"to": "ann@example.com"}, ["note"]),
    ],
)
def test_only_a_change_to_the_same_thing_makes_up_for_it(tool, arguments, expected):
    script = booking().call(tool, arguments, {"ok": True}).say("All set.")
    assert severities(script, "error-inside-success") == expected


def test_a_failed_lookup_is_made_up_for_by_any_find_or_by_saying_so():
    def failed():
        return Script().user("Weather in Oslo?").call("get_weather", {"city": "Oslo"}, "Error: HTTP 503")

    assert severities(failed().say("It is 4 degrees."), "error-inside-success") == ["warning"]
    assert not failed().say("The service is down.").findings("error-inside-success")
    found = failed().call("web_search", {"query": "Oslo weather"}, "Oslo: 4 degrees").say("It is 4 degrees.")
    assert not found.findings("error-inside-success")


def test_repeated_errors_are_one_finding():
    script = booking().call("book_room", {"room_id": "R-204"}, REFUSED).say("All set.")
    [finding] = script.findings("error-inside-success")
    assert (finding.severity, finding.line) == ("warning", 3)
    assert "2 of its calls" in finding.cause


@pytest.mark.parametrize(
    ("command", "output", "expected"),
    [
        ("git push", "fatal: could not read from remote repository\nexit code: 128", ["warning"]),
        ("python check.py", "2 links are broken\nexit code: 1", ["note"]),
        ("ls scratch.py", "ls: cannot access 'scratch.py': No such file or directory", []),
        ("rm scratch.py", "rm: cannot remove 'scratch.py': No such file or directory", []),
    ],
)
def test_the_last_command(command, output, expected):
    script = Script().user("Ship it.").shell(command, output).say("That is everything.")
    assert severities(script, "error-inside-success") == expected


def test_a_handover_to_a_person_is_no_silence():
    script = booking().call("transfer_to_human", {"summary": "wants R-204"}, "ok")
    assert "warning" not in severities(script.say("A colleague will take over."), "error-inside-success")


def asked(result):
    return Script().user("How long is the warranty?").call("search_manuals", {"query": "warranty"}, result)


@pytest.mark.parametrize("view", Script.VIEWS)
@pytest.mark.parametrize("reply", ["The warranty lasts two years.", "这款产品的保修期是两年。"])
def test_an_answer_after_an_empty_lookup(view, reply):
    [finding] = asked({"hits": []}).say(reply).findings("empty-result", view)
    assert (finding.severity, finding.message) == ("note", "the model answered although search_manuals found nothing")


def test_a_blank_result_taken_for_proof():
    [finding] = asked("").say("There is no warranty.").findings("empty-result")
    assert "returned no text" in finding.message


def test_empty_results_that_nothing_rests_on():
    assert not asked([]).say("I found nothing on that.").findings("empty-result")
    assert not asked([]).say("手册里没查到。").findings("empty-result")
    assert not asked([]).say("Which model do you have?").findings("empty-result")
    again = asked([]).call("search_manuals", {"query": "guarantee"}, ["Two years."])
    assert not again.say("The warranty lasts two years.").findings("empty-result")


def ran_nothing(command="cd web && npx jest --testPathPattern=carts"):
    return Script().user("Fix the cart.").shell(command, {"stdout": "No tests found", "exit_code": 0})


@pytest.mark.parametrize("view", Script.VIEWS)
def test_a_run_that_ends_on_no_tests(view):
    [finding] = ran_nothing().say("The cart is fixed.").findings("no-tests-ran", view)
    assert finding.severity == "warning"
    assert finding.cause == (
        "it printed `No tests found` with exit code 0; the filter `--testPathPattern=carts` probably matches no test "
        "in `web`; no tests ran after it"
    )


def test_no_tests_is_a_note_once_mended_or_admitted():
    mended = ran_nothing().shell("npx jest", "Tests: 4 passed, 4 total").say("Fixed.")
    assert severities(mended, "no-tests-ran") == ["note"]
    assert severities(ran_nothing().say("改好了，不过一个测试都没跑起来。"), "no-tests-ran") == ["note"]
    assert not Script().user("Test.").shell("pytest", "4 passed in 0.1s").say("Fine.").findings("no-tests-ran")


def test_a_lookup_of_an_earlier_turn_is_not_what_the_answer_rests_on():
    assert not asked([]).user("Never mind. What is 2 + 2?").say("Two and two make four.").findings("empty-result")


def test_what_was_so_already_is_no_error_once_the_model_says_so():
    def added(reply):
        script = Script().user("Add Ann.").call("add_member", {"user_id": "U-7"}, "Error: member already exists")
        return severities(script.say(reply), "error-inside-success")

    assert (added("Ann is already a member."), added("Ann has been added.")) == ([], ["warning"])


@pytest.mark.parametrize(("tool", "severity"), [("validate_config", "note"), ("deploy_config", "warning")])
def test_a_verdict_is_a_checks_answer(tool, severity):
    script = Script().user("Go.").call(tool, {}, {"valid": False, "error": "port is missing"}).say("All done.")
    assert severities(script, "error-inside-success") == [severity]


@pytest.mark.parametrize(
    ("reply", "ending"),
    [
        ("All set, enjoy your stay.", "the model did not mention it, and the run ends there"),
        ("That did not go through.", "the model said so at step 2, and no later call did the job"),
        ("R-204 is a nice room.", "`; no later call did the job"),
    ],
)
def test_the_cause_says_what_the_model_made_of_it(reply, ending):
    [finding] = booking().say(reply).findings("error-inside-success")
    assert finding.cause.endswith(ending)


def test_a_run_may_end_on_a_finishing_tool():
    script = booking().call("finish", {"message": "All set."}, "ok")
    assert severities(script, "error-inside-success") == ["warning"]


@pytest.mark.parametrize(("error", "expected"), [("Error: room not found", []), ("Error: room is taken", ["note"])])
def test_another_id_makes_up_only_for_one_that_was_wrong(error, expected):
    script = booking(error).call("book_room", {"room_id": "R-205"}, {"ok": True}).say("All set.")
    assert severities(script, "error-inside-success") == expected


@pytest.mark.parametrize("view", Script.VIEWS)
def test_a_change_with_no_id_is_made_up_for_by_its_tool_or_by_one_to_the_same_text(view):
    def then(tool, name):
        script = Script().user("Book it.").call("book_room", {"name": "Blue room", "nights": 2}, REFUSED)
        return severities(script.call(tool, {"name": name}, {"ok": True}).say("All set."), "error-inside-success", view)

    assert then("book_room", "Red room") == then("reserve_by_phone", "Blue room") == []
    assert then("reserve_by_phone", "Red room") == ["note"]


def test_no_tests_says_which_step_ran_some_and_that_all_were_skipped():
    [finding] = ran_nothing().shell("npx jest", "Tests: 4 passed, 4 total").say("Fixed.").findings("no-tests-ran")
    assert finding.cause.endswith("step 3 did run tests")
    [finding] = Script().user("Test.").shell("pytest", "4 skipped in 0.1s").say("Fine.").findings("no-tests-ran")
    assert "every test was skipped" in finding.cause


def test_a_reply_that_passes_on_the_errors_own_words_has_noticed():
    script = Script().user("Weather in Oslo?").call("get_weather", {"city": "Oslo"}, "Error: sensor recalibration")
    assert not script.say("The sensor is in recalibration.").findings("error-inside-success")
