"""A scripted model, for the programs that test the watch.

It reports its calls as the HTTP hooks do, so that the programs need only the standard library.
"""

import itertools
import json
import sys

_ids = itertools.count()


def ask(*wanted, history=()):
    """The model asks for each `(name, arguments)`. Returns the calls' ids."""
    ids = [f"call_{next(_ids):016}" for _ in wanted]
    tool_calls = [
        {"id": id, "function": {"name": name, "arguments": json.dumps(arguments)}}
        for id, (name, arguments) in zip(ids, wanted)
    ]
    if "_unsilent_recorder" in sys.modules:
        from _unsilent_recorder import calls, scope

        request = json.dumps({"messages": list(history), **({"tools": []} if wanted else {})}).encode()
        call = calls.ModelCall("http://127.0.0.1/v1/chat/completions", request, scope.current(), None)
        calls.notify(calls.before_request, call)
        call.status, call.step_id = 200, " ".join(["asked", *ids])
        call.response = json.dumps({"choices": [{"message": {"tool_calls": tool_calls}}]}).encode()
        calls.notify(calls.after_response, call)
    return ids


def answer(ids):
    ask(history=ids)


def mark(name):
    if "_unsilent_recorder" in sys.modules:
        from _unsilent_recorder import steps

        steps.emit("step", name)
