"""A shop's support assistant: it reads a ticket, runs an agent, reads its reply and delivers it."""

import csv
import graphlib
import importlib
import json
import logging
import sys
from datetime import datetime
from pathlib import Path

import tools
from common import SETTINGS, Answer, keep

logging.basicConfig(level=logging.WARNING)
log = logging.getLogger("shop")


def housekeeping(jobs):
    for job in jobs:
        if "warn" in job:
            log.warning(job["warn"])
            continue
        try:
            tools.fetch(job["call"])
        except Exception:
            log.exception("%s is unavailable; carrying on", job["call"])


def read(reply):
    if not reply:
        raise ValueError("the agent returned nothing")
    if SETTINGS["answer"] == "text":
        return reply
    if SETTINGS["answer"] == "json":
        fields = json.loads(reply)
        return f"{fields['order_id']} ({fields['status']}): {fields['summary']}"
    return (reply if isinstance(reply, Answer) else Answer.model_validate_json(reply)).summary


def deliver(answer):
    channel = SETTINGS["channel"]
    if channel == "console":
        print(answer, flush=True)
    elif channel == "file":
        Path(SETTINGS["reply_file"]).write_text(answer, "utf-8")
    elif channel == "envelope":
        print(json.dumps({"reply": answer, "sent": datetime.now()}, ensure_ascii=False), flush=True)
    elif channel == "letter":
        import jinja2

        print(jinja2.Template(SETTINGS["letter"], undefined=jinja2.StrictUndefined).render(reply=answer), flush=True)
    elif channel == "sheet":
        csv.DictWriter(sys.stdout, SETTINGS["columns"]).writerow({"ticket": "T-1", "reply": answer})


def handle_ticket():
    ticket = json.loads(Path("ticket.json").read_text("utf-8"))
    reply = importlib.import_module(f"with_{SETTINGS['framework']}").run([*ticket["history"], ticket["message"]])
    for item in graphlib.TopologicalSorter({todo["id"]: todo["depends_on"] for todo in tools.PLAN}).static_order():
        log.info("queued %s", item)
    deliver(read(reply))


housekeeping(SETTINGS["before"])
try:
    handle_ticket()
except Exception as error:
    keep(error)
    style, message = SETTINGS["on_error"], SETTINGS["error_message"]
    if style == "raise":
        raise
    if style == "wrap":
        raise RuntimeError(message) from error
    if style == "replace":
        raise RuntimeError(message) from None
    if style == "log":
        log.exception(message)
        sys.exit(1)
    sys.exit(message)
finally:
    housekeeping(SETTINGS["after"])
