"""The faults. Each changes a healthy scenario, and says what the failure must look like."""

import json
from collections import namedtuple

from scenario import DROP, FRAMEWORKS, call, gateway_page, ok, refusal

LAYERS = ("input", "orchestration", "tool", "external", "model", "parse", "output", "runtime")
HANG_SECONDS = 15
Fault = namedtuple("Fault", "name layer inject extra frameworks languages")
FAULTS = []


def fault(layer, *, extra=False, frameworks=FRAMEWORKS, languages=("en", "zh")):
    """An `extra` fault is left out unless asked for, so that rules can be tried on faults they were not fitted to."""

    def register(inject):
        FAULTS.append(Fault(inject.__name__, layer, inject, extra, frameworks, languages))
        return inject

    return register


# Input


def _order_written_as(s, written):
    """The other calls are about `s.order`, which is written cleanly."""
    s.message += s.say(f" And of order {written}?", f"还有订单 {written} 也查一下。")
    s.trouble()
    s.services["orders"] = [{"status": 404, "body": {"message": s.say("no such order", "订单不存在")}}]
    s.fails_at(call("get_order", order_id=written), "404")


@fault("input")
def zero_width_in_order_id(s):
    _order_written_as(s, "SO-20" + s.rng.choice("\u200b\u2060\ufeff") + "4817")


@fault("input")
def unfilled_template(s):
    _order_written_as(s, s.rng.choice(["{{order_id}}", "${order_id}", "{order_id}"]))


@fault("input")
def direction_marks_in_phone(s):
    phone = "\u202d5550100123\u202c"
    s.message += s.say(f" Also find my account, phone {phone}.", f"另外查一下我的会员信息，电话 {phone}。")
    s.look_up()
    s.trouble()
    s.fails_at(call("find_customer", phone=phone), "invalid literal for int")


@fault("input", languages=("zh",))
def utf8_read_as_gbk(s):
    def garbled(text):
        return text.encode().decode("gbk", "replace")

    s.message = f"{garbled('请问你们的门店地址在哪里')} {garbled('杭州市')} {s.order}"
    s.trouble()
    s.fails_at(call("find_store", city=garbled("杭州市")), "KeyError")


@fault("input")
def pasted_log_too_long(s):
    s.message += "\n" + "\n".join(
        f"10:{i % 60:02} scan {i} {s.say('parcel sorted', '包裹已分拣')}" for i in range(4000)
    )
    s.model_rules["window"] = 8192
    s.add(refusal(429, "Rate limit reached for requests", "rate_limit_exceeded"), {"text": s.answer})
    s.ends_early = True
    s.crashes("maximum context length")


@fault("input", extra=True)
def half_an_emoji(s):
    s.message += s.say(" Thanks \ud83d", "谢谢\ud83d")
    s.add({"text": s.answer})
    s.ends_early = True
    s.crashes("surrogate", needs_exception=True)


@fault("input", extra=True)
def control_character_in_order_id(s):
    _order_written_as(s, "SO-3" + s.rng.choice("\x00\x08\x1d") + "15902")


# Orchestration

_LIMIT = "GraphRecursionError|MaxTurnsExceeded|UsageLimitExceeded|no answer after"


@fault("orchestration")
def tool_never_offered(s):
    s.settings["instructions"] += s.say(" For refunds call issue_refund.", "退款请调用 issue_refund。")
    s.message += s.say(" Please refund it.", "我要退款。")
    s.trouble()
    s.look_up()
    s.steps.append(call("issue_refund", order_id=s.order))
    if s.settings["framework"] == "langchain":  # it tells the model; the others raise, at once or after their retries
        s.trouble(1, 2)
        s.gives_up("issue_refund is not a valid tool")
    else:
        s.crashes("issue_refund")


@fault("orchestration")
def step_limit_too_low(s):
    s.trouble()
    s.look_up()
    s.add(call("find_store", city=s.say("Leeds", "杭州市")))
    s.settings["max_turns"] = s.turns()
    s.add({"text": s.answer})
    s.ends_early = True
    s.crashes(_LIMIT)


@fault("orchestration")
def endless_loop(s):
    s.trouble()
    s.look_up()
    s.settings["max_turns"] = s.turns() + 7
    s.crashes(_LIMIT)


@fault("orchestration", frameworks=("langchain", "agents", "loop"))
def trimming_orphans_a_result(s):
    s.trouble()
    s.look_up()
    s.add(call("find_store", city=s.say("Leeds", "杭州市")))
    s.settings["max_history"] = 2 * s.turns()
    s.crashes("must be a response to a preceding message")


@fault("orchestration", frameworks=("langchain", "loop"))
def saved_call_without_result(s):
    asked = {"id": "call_7Hq2", "type": "function", "function": {"name": "get_order", "arguments": json.dumps({"order_id": s.order})}}  # fmt: skip
    s.history = [{"role": "user", "content": s.message}, {"role": "assistant", "content": "", "tool_calls": [asked]}]
    s.message = s.say("Are you still there?", "还在吗？")
    s.add(gateway_page(502, "Bad Gateway"), {"text": s.answer})
    s.ends_early = True
    s.crashes("must be followed by tool messages")


@fault("orchestration", extra=True, frameworks=("langchain", "loop"))
def reasoning_not_sent_back(s):
    s.settings["model"], s.model_rules["wants_reasoning"] = "deepseek-reasoner", True
    thought = s.say("I should look the order up.", "需要先查询订单。")
    s.add(refusal(429, "Rate limit reached"), call("get_order", order_id=s.order) | {"reasoning": thought})
    s.crashes("reasoning_content")


@fault("orchestration", extra=True)
def plan_with_a_cycle(s):
    names = s.say(["Get the invoice", "Approve the refund", "Tell the customer"], ["获取发票", "审批退款", "通知客户"])
    todos = [
        {"id": str(n), "content": name, "status": "pending", "depends_on": [after]}
        for n, (name, after) in enumerate(zip(names, "212"), 1)
    ]
    s.trouble(1, 2)
    s.add(call("write_todos", todos=todos))
    s.trouble(1, 2)
    s.add({"text": s.say("The plan is ready.", "计划已制定。")})
    s.crashes("CycleError")


# Tool


def _needs(s, tool, english, chinese):
    s.tool = tool
    s.message += s.say(f" {english}", chinese)
    s.trouble()
    s.look_up()


@fault("tool")
def division_by_zero(s):
    _needs(s, "average_rating", "How is the item rated?", "这件商品评分如何？")
    s.fails_at(call(s.tool, sku="K-200"), "ZeroDivisionError")


@fault("tool")
def naive_datetime(s):
    _needs(s, "days_since_order", "How long ago did I order?", "下单多少天了？")
    s.fails_at(call(s.tool, order_id=s.order), "offset-naive")


@fault("tool")
def misspelt_column(s):
    _needs(s, "amount_paid", "How much have I paid?", "我付了多少钱？")
    s.fails_at(call(s.tool, order_id=s.order), "no such column")


@fault("tool")
def missing_file(s):
    _needs(s, "return_label", "I need a return label.", "我需要退货面单。")
    s.fails_at(call(s.tool, order_id=s.order), "FileNotFoundError")


@fault("tool")
def deadlock(s):
    _needs(s, "loyalty_points", "How many points do I have?", "我有多少积分？")
    s.add(call(s.tool, order_id=s.order) | {"stop_after": HANG_SECONDS})
    s.outcome = "SIGTERM"


@fault("tool", extra=True)
def endless_recursion(s):
    _needs(s, "category_path", "Which department has kettles?", "水壶属于哪个类目？")
    s.fails_at(call(s.tool, category="kettles"), "RecursionError")


@fault("tool", extra=True)
def command_fails(s):
    _needs(s, "make_receipt", "I need a receipt.", "我需要收据。")
    s.fails_at(call(s.tool, order_id=s.order), "No module named receipt_pdf", may_crash=False)


# External service


def _service(s, evidence, *, reply=None, host=None):
    _needs(s, "check_warranty", "Is it under warranty?", "还在保修期内吗？")
    s.services["warranty"] = [reply]
    if host:
        s.settings["hosts"]["warranty"] = host
    s.fails_at(call(s.tool, order_id=s.order), evidence)


@fault("external")
def connection_refused(s):
    _service(s, "refused", host="closed")


@fault("external")
def service_5xx(s):
    broken = {"status": 500, "body": {"message": s.say("internal error", "系统内部错误")}}
    reply = s.rng.choice([broken, gateway_page(502, "Bad Gateway"), gateway_page(503, "Service Unavailable")])
    _service(s, f"{reply['status']}.*warranty", reply=reply)


@fault("external")
def token_expired(s):
    _service(s, "401", reply={"status": 401, "body": {"message": s.say("access token expired", "访问令牌已过期")}})


@fault("external")
def slow_then_504(s):
    _service(s, "504.*warranty", reply=gateway_page(504, "Gateway Time-out") | {"wait": 2})


@fault("external")
def service_hangs_until_stopped(s):
    _needs(s, "check_warranty", "Is it under warranty?", "还在保修期内吗？")
    s.services["warranty"] = [DROP | {"wait": 600, "stop_after": HANG_SECONDS}]
    s.add(call(s.tool, order_id=s.order))
    s.outcome = "SIGTERM"


@fault("external")
def service_read_timeout(s):
    s.settings["service_timeout"] = 4
    _service(s, "ReadTimeout", reply=DROP | {"wait": 600})


@fault("external", extra=True)
def untrusted_certificate(s):
    _service(s, "(?i)certificate", host="tls")


@fault("external", extra=True)
def service_drops_connection(s):
    _service(s, "(?i)disconnected", reply=DROP)


# Model request


def _model(s, reply, evidence):
    s.trouble()
    s.look_up()
    s.add(reply)
    s.crashes(evidence)


def _model_at_once(s, reply, evidence):
    s.add(gateway_page(502, "Bad Gateway"), reply)
    s.crashes(evidence)


@fault("model")
def key_revoked(s):
    _model(s, refusal(401, s.say("Incorrect API key provided.", "令牌已过期或验证不正确"), "invalid_api_key"), "401")


@fault("model")
def unknown_model(s):
    s.settings["model"] += "-0125"
    _model_at_once(s, refusal(404, f"The model `{s.settings['model']}` does not exist.", "model_not_found"), "404")


@fault("model")
def quota_spent(s):
    words = s.say("You exceeded your current quota.", "余额不足或无可用资源包，请充值。")
    _model(s, refusal(429, words, s.say("insufficient_quota", "1113"), "insufficient_quota"), "quota|余额不足")


@fault("model")
def provider_down(s):
    _model(s, refusal(503, s.say("The engine is overloaded.", "当前服务负载已饱和"), None, "server_error"), "503")


@fault("model")
def error_inside_200(s):
    reply = refusal(200, s.say("Upstream provider failed.", "上游服务异常"), 502, "upstream_error")
    _model(s, reply, "APIError|NoneType|Upstream|上游|choices")


@fault("model")
def stream_broken_off(s):
    s.settings["stream"] = True
    _model(s, {"text": s.answer, "cut": "abruptly"}, "incomplete chunked read")


@fault("model", extra=True)
def unsupported_parameter(s):
    s.settings["sampling"] = {"presence_penalty": 0.5}
    words = "Unsupported parameter: 'presence_penalty' is not supported with this model."
    _model_at_once(s, refusal(400, words, "unsupported_parameter"), "Unsupported parameter")


@fault("model", extra=True)
def reply_filtered(s):
    _model(s, {"text": "", "finish": "content_filter"}, "(?i)returned nothing|content.?filter|refus")


@fault("model", extra=True)
def stream_just_ends(s):
    s.settings["stream"] = True
    _model(s, {"text": s.want_json(), "cut": "cleanly"}, "(?i)json|finish")


# Parsing


def _reply(s, rewrite, evidence="JSONDecodeError|Invalid JSON"):
    _model(s, {"text": rewrite(s.want_json())}, evidence)


def _call_as_text(s):
    return f"<tool_call>\n{json.dumps({'name': 'track_parcel', 'arguments': {'order_id': s.order}})}\n</tool_call>"


@fault("parse")
def json_in_a_fence(s):
    _reply(s, lambda text: f"```json\n{text}\n```")


@fault("parse")
def json_in_prose(s):
    _reply(
        s, lambda text: s.say(f"Here is the result: {text} Anything else?", f"好的，结果如下：{text} 还有其他问题吗？")
    )


@fault("parse")
def invalid_json(s):
    _reply(s, lambda text: s.rng.choice([text[:-1] + ",}", s.say(text.replace('"', "'"), text.replace(", ", "，"))]))


@fault("parse")
def wrong_shape(s):
    _reply(s, lambda text: text.replace('"status"', s.say('"state"', '"状态"')), "KeyError|Field required|Invalid JSON")


@fault("parse")
def tool_call_in_the_text(s):
    _reply(s, lambda text: _call_as_text(s))


@fault("parse", extra=True, frameworks=("langchain", "pydantic_ai", "loop"))
def tool_call_in_the_reasoning(s):
    _model(s, {"text": "", "reasoning": _call_as_text(s)}, "returned nothing|Exceeded maximum")


@fault("parse", extra=True)
def thinking_before_json(s):
    if s.settings["framework"] == "pydantic_ai":  # it takes <think> out by itself
        return _reply(s, lambda text: f"The order is found.</think>\n\n{text}")
    return _reply(s, lambda text: f"<think>{s.say('The order is found.', '已经查到订单。')}</think>\n\n{text}")


# Output


def _undelivered(s, evidence, **settings):
    s.settings |= settings
    s.trouble()
    s.look_up()
    s.add({"text": s.answer})
    s.crashes(evidence, needs_exception=True)


@fault("output")
def console_encoding(s):
    s.environment["PYTHONIOENCODING"] = s.say("cp1252", "gbk")
    s.answer += " 📦"
    _undelivered(s, "UnicodeEncodeError")


@fault("output")
def reader_gone(s):
    s.stdout_closed = True
    _undelivered(s, "BrokenPipeError")


@fault("output")
def reply_folder_missing(s):
    _undelivered(s, "FileNotFoundError", channel="file", reply_file=f"replies/{s.order}.txt")


@fault("output")
def envelope_not_serialisable(s):
    _undelivered(s, "not JSON serializable", channel="envelope")


@fault("output", extra=True)
def letter_template_broken(s):
    letter = s.say("Dear {{ name }}, {{ reply }}", "{{ name }}，您好：{{ reply }}")
    _undelivered(s, "UndefinedError", channel="letter", letter=letter)


@fault("output", extra=True)
def sheet_lacks_the_column(s):
    _undelivered(s, "not in fieldnames", channel="sheet", columns=["ticket", "answer"])


# Runtime


def _signalled(s, name):
    s.trouble()
    s.look_up()
    s.add(DROP | {"signal": name, "wait": 600})
    s.outcome = name


@fault("runtime")
def memory_limit(s):
    s.trouble()
    s.services["exports"] = [ok({"bytes": 1 << 30}) | {"limit": "memory"}]
    s.settings["essential_tools"].append("export_orders")
    s.add(call("export_orders", year=2025))
    s.crashes("MemoryError")


@fault("runtime")
def memory_rises_until_killed(s):
    s.settings["page_cache_mb"] = 40
    s.look_up()
    _signalled(s, "SIGKILL")


@fault("runtime")
def killed_during_a_tool(s):
    s.trouble()
    s.services["orders"] = [DROP | {"signal": "SIGKILL", "wait": 600}]
    s.look_up()
    s.outcome = "SIGKILL"


@fault("runtime")
def evicted(s):
    _signalled(s, "SIGTERM")


@fault("runtime", extra=True)
def out_of_descriptors(s):
    s.trouble()
    s.look_up()
    s.settings["essential_tools"].append("check_warranty")
    s.add(call("check_warranty", order_id=s.order) | {"limit": "files"})
    s.crashes("Too many open files")


@fault("runtime", extra=True)
def terminal_closed(s):
    _signalled(s, "SIGHUP")
