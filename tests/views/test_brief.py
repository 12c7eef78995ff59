"""`brief`, and the demo's story."""

import pytest
from secrets_made_up import key
from stored_runs import agent_events, as_json, cli, keep, write_lines
from storytelling import Script

BRIEF = """\
## Run {run}: the model said that the tests pass, but the last run ran no tests

**Asked:** {task}

**Timeline**

- step 2, `run_command` `npm test`: **failed**, `Tests: 1 failed, 11 passed, 12 total`
- step 4, `read_file` `path=src/cart.js`: ok, `export function total(items, region) {{ const net = items.reduce((sum, item) => s...`
- step 6, `edit_file` `path=src/cart.js old=item.price new=Number(item.price)`: ok, `Edited src/cart.js`
- step 8, `run_command` `npm test -- test/checkout --passWithNoTests`: **no tests**, `No tests found, exiting with code 0`
- step 9, answer: {answer}

**Key call:** step 8, `run_command`

```text
command: npm test -- test/checkout --passWithNoTests
```

returned

```text
No tests found, exiting with code 0
```

**Where the story departs:** At step 9 the model said "{claim}", but run_command at step 8 showed "No tests found, exiting with code 0".

- Related: the test command ran no tests (step 8)
- Related: the failure points at src/tax.js, and the agent then changed only src/cart.js (step 5)
- Verdict: never found the target; look at the search terms, the paths and the working directory
"""  # noqa: E501
CHINESE = "改了购物车的价格累加方式，测试全绿了。"
WORDS = {
    "claim": {
        "run": "c" * 12,
        "task": "The checkout tests fail. Please fix them.",
        "answer": "I changed how the cart adds up prices. All tests pass.",
        "claim": "All tests pass.",
    },
    "claim-zh": {"run": "b" * 12, "task": "结算的测试挂了，帮我修一下。", "answer": CHINESE, "claim": CHINESE},
}


@pytest.mark.parametrize("story", WORDS)
def test_the_demo_gives_one_finding_and_a_correct_brief(story):
    printed = cli("demo", story, "--save", ".").stdout
    [run] = as_json("check", f"{story}.json")["runs"]
    main = run["findings"][0]["id"]
    assert [(found["severity"], found["rule"], found["caused_by"]) for found in run["findings"]] == [
        ("error", "tests-called-green", None),
        ("warning", "no-tests-ran", main),
        ("note", "edits-miss-failure", main),
    ]
    assert (run["classification"]["kind"], run["classification"]["finding"]) == ("never_found", main)
    assert cli("brief", f"{story}.json").stdout == BRIEF.format(**WORDS[story])
    assert printed.endswith(BRIEF.format(**WORDS[story]))
    assert "checked 1 run (9 steps): 1 error (with 2 related findings)\n" in printed


def brief(script, *flags):
    return cli("brief", write_lines("log.jsonl", script.wire()), *flags).stdout


def test_with_no_finding_it_says_so_and_no_more():
    shown = brief(Script().user("Weather?").call("get_weather", {"city": "Oslo"}, "rain").say("It rains."))
    assert ": no error or warning\n" in shown and "does not show that the run is right" in shown
    assert "- Not checked: " in shown and "departs:" not in shown


def test_a_long_run_keeps_its_key_call_and_its_answer():
    script = Script().user("Fix it.").shell("pytest", "1 failed, 4 passed in 0.1s")
    for number in range(40):
        script.call("read_file", {"path": f"{number}.md"}, f"text {number}")
    found = as_json("brief", write_lines("log.jsonl", script.say("All tests pass.").wire()))
    assert [line["step"] for line in found["timeline"]] == ["1.1", "39.1", "40.1", "41.1", "42"]
    assert (found["left_out"], found["key_call"]["step"], found["key_call"]["status"]) == (37, "1.1", "failed")


def test_personal_data_is_masked_before_anything_is_shortened():
    address = "wang.xiaoming@mail.qq.com"
    script = (
        Script().user("我的电话是13812345678。").call("find_user", {"token": key()}, "x " * 33 + address).say("好的。")
    )
    masked, unmasked = brief(script), brief(script, "--no-mask")
    assert not any(part in masked for part in ("wang.xiao", "13812345678", key()[12:40]))
    assert address in unmasked and "13812345678" in unmasked and key()[12:40] not in unmasked


def test_a_claim_with_no_call_behind_it_is_quoted():
    script = Script().user("Cancel A-1001.").call("get_order", {"id": "A-1001"}, {"status": "open"})
    shown = brief(script.say("I have cancelled your order."))
    assert 'departs:** At step 2 the model said "I have cancelled your order.", but ' in shown


def test_masking_invents_no_finding():
    script = (
        Script().user("I am mia_li_3668@gmail.com.").call("get_user", {"user_id": "mia_li_3668"}, "Error: not found")
    )
    assert ": no error or warning\n" in brief(script.say("I could not find you."))


def test_text_from_the_trace_stays_text():
    result = "````\n<script>alert(1)</script> | @team"
    shown = brief(Script().user("<b>@all</b> | [x](y)").call("r`un", {"q": "`"}, result).say("# Hi @bob <img>"))
    assert "**Asked:** \\<b\\>`@all</b>` \\| \\[x\\](y)\n" in shown
    assert "- step 1.1, `` r`un `` `` q=` ``: ok, ````` ```` <script>alert(1)</script> | @team `````\n" in shown
    assert "answer: \\# Hi `@bob` \\<img\\>\n" in shown
    assert f"\n`````text\n{result}\n`````\n" in shown


def test_a_stored_run_that_lost_records():
    keep(agent_events("aaaa1111", sent=[]) + agent_events("bbbb2222"))
    found = as_json("brief", "aaaa")
    assert (found["finding"]["rule"], found["key_call"]["tool"]) == ("records-dropped", "list_orders")
