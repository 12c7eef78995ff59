"""Settings, and what the four agents share."""

import json
import os
import traceback
from pathlib import Path

from pydantic import BaseModel

SETTINGS = json.loads(Path("settings.json").read_text("utf-8"))
CLIENT = {"base_url": SETTINGS["model_url"], "api_key": "unused", "timeout": SETTINGS["model_timeout"]}
_debug = os.open("debug.txt", os.O_WRONLY | os.O_CREAT | os.O_APPEND)


class Answer(BaseModel):
    order_id: str
    status: str
    summary: str


def keep(error):
    os.write(_debug, "".join(traceback.format_exception(error)).encode("utf-8", "backslashreplace"))


def for_the_model(tool, error):
    """The agent cannot go on without an essential tool. Of the others, the model is told."""
    if tool in SETTINGS["essential_tools"]:
        raise error
    keep(error)
    return SETTINGS["error_format"].format(kind=type(error).__name__, error=error)


def recent(messages):
    return messages if len(messages) <= SETTINGS["max_history"] else [messages[0], *messages[-3:]]
