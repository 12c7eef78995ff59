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
