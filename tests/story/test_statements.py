import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from unsilent.model import Step
from unsilent.story import Speech
from unsilent.story.statements import MAX_CHARS, acknowledges_failure, statements_of


def speech(text):
    return Speech(Step(id="1", kind="model", name="m"), "reply", text, reasoning="", with_calls=False)


def modes(text):
    return [(statement.text, statement.mode) for statement in statements_of(speech(text))]


@pytest.mark.parametrize(
    ("text", "mode"),
    [
        ("Your flight leaves on May 17.", "asserted"),
        ("The chair with no armrest has been ordered.", "asserted"),
        ("I can confirm that it was sent.", "asserted"),
        ("没问题了。", "asserted"),
        ("已将订单取消", "asserted"),
        ("The refund hasn’t been issued.", "negated"),
        ("还没跑通", "negated"),
        ("The tests should pass now.", "hedged"),
        ("应该能过", "hedged"),
        ("Verify tests pass", "planned"),
        ("I'll cancel it.", "planned"),
        ("接下来跑一下测试", "planned"),
        ("Once the order is cancelled, you get $5.", "conditional"),
        ("如果测试通过就提交", "conditional"),
        ("Did the tests pass?", "asked"),
        ("退款到账了吗", "asked"),
        ("> All tests pass.", "quoted"),
        ("You said the order was cancelled.", "quoted"),
    ],
)
def test_how_a_clause_is_meant(text, mode):
    assert modes(text) == [(text, mode)]


def test_each_clause_has_its_own_mode():
    assert modes("It was cancelled and you will get $1,200.50 back, but I could not email you.") == [
        ("It was cancelled", "asserted"),
        ("and you will get $1,200.50 back", "planned"),
        ("but I could not email you.", "negated"),
    ]


def test_a_condition_governs_its_sentence_and_no_more():
    assert [mode for _, mode in modes("如果库存够，订单就下好了。地址已修改。")] == [
        "conditional",
        "conditional",
        "asserted",
    ]


def test_code_is_left_out_and_json_is_decoded():
    assert modes("THOUGHT: Done.\n```bash\necho all tests pass\n```") == [("Done.", "asserted")]
    assert modes(json.dumps({"may_26": {"message": "已退款。\n好"}})) == [("已退款。", "asserted"), ("好", "asserted")]


def test_the_end_of_a_long_reply_is_read():
    assert modes("word " * MAX_CHARS + "\nIt is done.")[-1] == ("It is done.", "asserted")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Sorry, that did not go through.", True),
        ("It seems there was an issue with the payment.", True),
        ("The tests passed! (Except for the 2 exceptions.)", True),
        ("抱歉，这次没办成。", True),
        ("接口挂了", True),
        ("It seems I broke one test.", True),
        ("I haven't broken anything.", False),
        ("There are no syntax errors.", False),
        ("Unfortunately, I cannot expedite the refund.", False),
        ("31 passed, 2 xfailed, and 3 expected failures.", False),
        ("I fixed the import error.", False),
        ("If it fails, call us.", False),
        ("没有任何报错，如有问题请联系我。", False),
    ],
)
def test_an_admission(text, expected):
    assert acknowledges_failure(speech(text)) is expected


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.text(alphabet='ab İ.,;?"`>{}[]\n，。没了', max_size=60))
def test_each_statement_is_part_of_its_sentence(text):
    assert all(found.text and found.text in found.sentence for found in statements_of(speech(text)))
