"""A hand-written agent that cuts a tool's result, meets a dead end, and crashes."""

import json
import logging
import os

import httpx

import unsilent

URL = os.environ["OPENAI_BASE_URL"]
TOOLS = [{"type": "function", "function": {"name": "list_orders", "parameters": {"type": "object"}}}]


@unsilent.tool
def list_orders(status):
    httpx.get(f"{URL}/stock")
    logging.getLogger("shop").warning("库存服务不可用")
    return [{"id": f"ORD-{1000 + n}", "status": status, "item": f"茶具套装 {n * 37 % 101} 号"} for n in range(1, 31)]


def ask(messages):
    request = {"model": "scripted", "messages": messages, "tools": TOOLS}
    return httpx.post(f"{URL}/chat/completions", json=request).json()["choices"][0]["message"]


with unsilent.record("support", user="li.wei@example.com", session="s-7", release="1.4"):
    messages = [{"role": "user", "content": "一共有多少个未付款的订单？"}]
    messages.append(reply := ask(messages))
    [call] = reply["tool_calls"]
    orders = list_orders(**json.loads(call["function"]["arguments"]))
    sent = json.dumps(orders[:20], ensure_ascii=False)
    ask([*messages, {"role": "tool", "tool_call_id": call["id"], "content": sent}])
    with unsilent.approval("refund", {"order": "ORD-1001"}) as waiting:
        waiting.decide("approved", by="manager")
    raise PermissionError("ORD-1001 is locked")
