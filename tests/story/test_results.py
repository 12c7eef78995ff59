import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import as_text

from unsilent.model import Step
from unsilent.story import Action
from unsilent.story.results import outcome_of

TRACEBACK = (
    "Traceback (most recent call last):\n  File \"sync.py\", line 4, in <module>\n    push()\nKeyError: 'region'"
)


def outcome(tool, result, arguments=None, flagged=False):
    action = Action(Step(id="1", kind="model"), tool, json.dumps(arguments or {"order_id": "A-17"}), "call")
    action.shown, action.is_flagged = result if result is None else as_text(result), flagged
    return outcome_of(action)


def shell(command, result):
    return outcome("terminal", result, {"command": command})


@pytest.mark.parametrize(
    ("result", "kind"),
    [
        ({"ok": False, "error": "channel_not_found"}, "not_found"),
        ({"success": "false"}, "other"),
        ({"status": "FAILED", "refund_id": "R-1", "amount": 5}, "other"),
        ({"status": "declined", "reason": "card was reported stolen"}, "other"),
        ({"statusCode": 429, "body": "slow down"}, "transient"),
        ({"status": 403, "title": "You shall not"}, "denied"),
        ({"error": {"code": 504, "message": "gateway timeout"}}, "transient"),
        ({"errors": [{"message": "Variable $id is never used"}], "data": None}, "other"),
        ({"ret": -1, "errmsg": "库存不足"}, "other"),
        ({"errcode": 40001, "errmsg": "invalid credential"}, "denied"),
        ({"code": 500, "msg": "系统繁忙，操作失败"}, "transient"),
        ({"code": "E1002", "message": "账户已被冻结", "data": None}, "other"),
        ({"code": 40302, "msg": "该订单正在配送中"}, "other"),
        ({"Code": "isv.BUSINESS_LIMIT_CONTROL", "Message": "触发分钟级流控"}, "other"),
        ({"base_resp": {"status_code": 1004, "status_msg": "鉴权失败"}}, "denied"),
        ({"code": 200, "data": {"success": False, "reason": "超出退款期限"}}, "other"),
        ({"detail": "Not authenticated"}, "denied"),
        ({"detail": [{"loc": ["body", "qty"], "msg": "field required", "type": "missing"}]}, "invalid"),
        ({"updated": 0}, "other"),
        ({"ok": 0}, "other"),
        ({"state": "ROLLED_BACK"}, "other"),
        ("Timeout", "transient"),
        ("订单状态不对，改不了", "other"),
        ({"acknowledged": True, "matchedCount": 0, "modifiedCount": 0}, "other"),
        ({"rows_affected": 0}, "other"),
        ({"sent": False, "reason": "mailbox full"}, "other"),
        ({"content": [{"type": "text", "text": "nope"}], "isError": True}, "other"),
        ([{"type": "text", "text": '{"error": "no such order"}'}], "not_found"),
        ("{'status': 'error', 'message': 'Access denied'}", "denied"),
        ('"Error: quota used up"', "other"),
        ("false", "other"),
        ("UPDATE 0", "other"),
        (TRACEBACK, "other"),
        ("psycopg2.errors.DeadlockDetected", "transient"),
        ("java.sql.SQLIntegrityConstraintViolationException: Duplicate entry '7'", "other"),
        ("ReadTimeout(HTTPSConnectionPool(host='x', port=443))", "transient"),
        ("rpc error: code = Unavailable desc = transport is closing", "transient"),
        ("<html><head><title>502 Bad Gateway</title></head><body>nginx</body></html>", "transient"),
        ("<?xml version='1.0'?><Error><Code>AccessDenied</Code></Error>", "denied"),
        ("HTTP 409: version mismatch", "other"),
        ("[ERROR] ledger is closed for March", "other"),
        ("The order is locked by another user.", "other"),
        ("Sorry, this fare is non-refundable.", "other"),
        ("Payment was declined by the issuing bank.", "other"),
        ("Your request could not be completed at this time.", "other"),
        ("Only pending orders can be changed.", "other"),
        ("Quota exhausted for this billing period", "other"),
        ("The user doesn't want to proceed with this tool use.", "denied"),
        ("订单已发货，无法取消", "other"),
        ("您没有权限执行此操作", "denied"),
        ("余额不够啦，请先充值", "other"),
        ("下游服务无响应", "transient"),
        ("该时段已约满", "other"),
        ("错误：手机号格式不正确", "invalid"),
    ],
)
def test_a_change_that_failed(result, kind):
    found = outcome("update_order", result)
    assert (found.state, found.kind) == ("error", kind)
    assert found.excerpt


@pytest.mark.parametrize(
    "result",
    [
        {"error": None, "id": 7},
        {"errors": [], "updated": 3},
        {"code": 0, "msg": "ok"},
        {"code": 200, "message": "操作成功"},
        {"code": 1, "msg": "成功"},
        {"code": "10000", "msg": "Success"},
        {"errcode": 0, "errmsg": "ok"},
        {"code": 482913, "phone": "555-0100", "expires_in": 300},
        {"status": "cancelled", "order_id": "A-17"},
        {"status": 3, "order_id": "A-17"},
        {"matchedCount": 1, "modifiedCount": 0},
        {"updated": 0, "inserted": 4},
        {"success": True, "message": "Ticket about the failed payment was filed"},
        {"id": 9, "title": "Login failed on Safari", "state": "open"},
        {"error_count": 0, "imported": 12},
        {"order_id": "A-17", "status": "cancelled", "reason": "item is out of stock"},
        {"order_id": "A-17", "deleted": False, "note": "gift", "total": 30},
        "Order cancelled. This cannot be undone.",
        "Successfully updated. The old address is no longer used.",
        "Ticket #88 created: 'Checkout failed with error 500'",
        "Imported 40 rows, 0 failed.",
        "Finished with no errors",
        "Your card is now locked.",
        "Refund of $20 is on its way; it cannot be sped up.",
        "退款成功，该操作无法撤销",
        "已为您登记“登录失败”问题，工单号 88",
        "导入完成，失败 0 条",
        "Booking changed. Note: tickets cannot be transferred.",
        "Subscription will no longer renew.",
        "Retried 4 failed payments: all succeeded",
        "已将超时时间设置为 30 秒",
    ],
)
def test_a_change_that_worked(result):
    assert outcome("update_order", result).state == "ok"


@pytest.mark.parametrize(
    ("tool", "result", "state"),
    [
        ("get_order", {"order_id": "A-17", "status": "failed"}, "ok"),
        ("get_job", {"id": 4, "state": "error", "error": "out of memory", "attempts": 3}, "ok"),
        ("查询订单", {"code": 0, "data": {"订单号": "A-17", "状态": "失败"}}, "ok"),
        ("get_payment_status", "failed", "ok"),
        ("get_payment_status", {"status": "failed"}, "ok"),
        ("get_order", {"order_id": "A-17", "error": "not found"}, "error"),
        ("get_order", {"success": False, "error": "boom", "service": "orders", "region": "eu"}, "error"),
        ("get_order", "Order A-17 does not exist", "error"),
        ("get_order", "未找到该订单", "error"),
        ("read_log", "ERROR: disk full\nWARN: retrying\nERROR: disk full\nINFO: done", "ok"),
        ("read_log", "2026-01-05 10:00:01 ERROR connection refused", "ok"),
        ("read_file", TRACEBACK, "ok"),
        ("read_file", "Error: ENOENT: no such file or directory, open 'a.txt'", "error"),
        ("search_docs", "Error handling: wrap each call in a try block, and log what failed.", "ok"),
        ("search_docs", "Error 502 means that the gateway timed out. Ask the customer to try again later today.", "ok"),
        ("refund_policy", "Sale items cannot be returned.", "ok"),
        ("check_stock", "Out of stock", "ok"),
        ("fetch_page", "<html><title>500 ways to cook rice</title></html>", "ok"),
        ("fetch_page", "<!DOCTYPE html><html><title>404 Not Found</title></html>", "error"),
        ("search", [], "empty"),
        ("search", "", "empty"),
        ("search", "null", "empty"),
        ("search", {"results": [], "total": 0, "page": 1}, "empty"),
        ("search", {"code": 0, "msg": "success", "data": {"list": [], "total": 0}}, "empty"),
        ("search", "No matching documents were found.", "empty"),
        ("search", "未找到相关结果", "empty"),
        ("get_balance", {"balance": 0}, "ok"),
        ("search", None, "unknown"),
    ],
)
def test_what_a_lookup_found_is_not_how_it_went(tool, result, state):
    assert outcome(tool, result).state == state


@pytest.mark.parametrize(
    ("command", "result", "state", "code"),
    [
        ("make", "<returncode>2</returncode>\n<output>\nno rule\n</output>", "error", 2),
        ("make", "no rule\n[Command finished with exit code 2]", "error", 2),
        ("make", "Exit code: 2\nWall time: 0.1 seconds\nOutput:\nno rule", "error", 2),
        ("make", {"output": "no rule", "metadata": {"exit_code": 2}}, "error", 2),
        (
            "make",
            "Command: make\nDirectory: (root)\nOutput: no rule\nError: (none)\nExit Code: 2\nSignal: (none)",
            "error",
            2,
        ),
        ("make", "no rule\n退出码：2", "error", 2),
        ("python sync.py | tee log", {"stdout": "", "stderr": TRACEBACK, "returncode": 0}, "error", 0),
        ("node a.js", "TypeError: x is not a function\n    at main (a.js:1:1)\n\nNode.js v20.1.0", "error", None),
        ("git push", "fatal: unable to access the remote", "error", None),
        ("git push", {"stdout": "", "stderr": "To origin\n   a1..b2  main -> main", "exit_code": 0}, "ok", 0),
        ("pip install x", {"stdout": "done", "stderr": "WARNING: cannot write cache", "exit_code": 0}, "ok", 0),
        ("frob", "bash: line 1: frob: command not found", "error", None),
        ("cat a.txt", "cat: a.txt: No such file or directory", "error", None),
        ("cat app.log", TRACEBACK, "ok", None),
        ("cat last.json", {"status": "error", "error": "boom"}, "ok", None),
        ("docker logs web | tail", "Error: connection refused", "ok", None),
        ("grep -rn needle .", {"stdout": "", "exit_code": 1}, "empty", 1),
        ("cd src && grep -rn needle . | head", "Exit code 1", "empty", 1),
        ("grep needle gone", {"stderr": "grep: gone: No such file or directory", "exit_code": 2}, "error", 2),
        ("diff a b", {"stdout": "1c1\n< a\n---\n> b", "exit_code": 1}, "ok", 1),
        ("pytest | tail -1", {"stdout": "1 failed in 0.1s", "exit_code": 0}, "error", 0),
        ("mkdir out", "<returncode>0</returncode>\n<output>\n</output>", "empty", 0),
    ],
)
def test_commands(command, result, state, code):
    found = shell(command, result)
    assert (found.state, found.exit_code) == (state, code)


@pytest.mark.parametrize(
    ("tool", "arguments", "result", "state"),
    [
        ("suspend_account", None, "The account has been suspended.", "ok"),
        ("charge_account", None, "The account has been suspended.", "error"),
        ("驳回申请", None, "已驳回该申请", "ok"),
        ("reject_request", None, {"result": "rejected"}, "ok"),
        ("reject_request", None, "Permission denied", "error"),
        ("lock_order", None, "The order is locked by another user.", "error"),
        ("set_job_status", {"status": "failed"}, {"id": 4, "status": "failed"}, "ok"),
        ("set_job_status", {"status": "failed"}, "Failed to save", "error"),
        ("set_job_status", {"status": "failed"}, {"status": "failed", "error": "no such job"}, "error"),
    ],
)
def test_a_word_of_failure_that_the_call_asked_for(tool, arguments, result, state):
    assert outcome(tool, result, arguments).state == state


def test_the_text_is_out_of_its_wrapping():
    assert shell("ls", {"stdout": "\x1b[34m目录\x1b[0m\r\nb\n", "exit_code": 0}).text == "目录\nb"
    assert outcome("get_order", '{"city": "\\u5317\\u4eac"}').text == '{"city": "北京"}'
    assert shell("python sync.py", f"working\n{TRACEBACK}").excerpt == "KeyError: 'region'"


def test_a_flag_makes_any_result_an_error():
    assert outcome("get_order", "hm", flagged=True).is_flagged
    assert not outcome("get_order", "Error: hm").is_flagged


KEYS = st.sampled_from(["error", "status", "code", "data", "content", "stdout", "exit_code", "passed", "text", "type"])
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=12),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=4),
    max_leaves=8,
)


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.sampled_from(["get_order", "update_order", "run_tests"]), VALUES, st.sampled_from([json.dumps, str]))
def test_an_error_always_has_a_kind_and_an_excerpt(tool, value, written):
    found = outcome(tool, written(value))
    assert (found.state == "error") == bool(found.kind and found.excerpt)
