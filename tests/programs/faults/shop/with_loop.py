import json

from common import CLIENT, SETTINGS, for_the_model, recent
from openai import OpenAI
from pydantic import TypeAdapter
from tools import TOOLS

BY_NAME = {function.__name__: function for function in TOOLS}
OFFERED = [
    {
        "type": "function",
        "function": {"name": name, "description": f.__doc__, "parameters": TypeAdapter(f).json_schema()},
    }
    for name, f in BY_NAME.items()
]


def ask(client, messages):
    system = {"role": "system", "content": SETTINGS["instructions"]}
    request = {"model": SETTINGS["model"], "messages": [system, *messages], "tools": OFFERED, **SETTINGS["sampling"]}
    if not SETTINGS["stream"]:
        reply = client.chat.completions.create(**request).choices[0].message
        return reply.content, [(c.id, c.function.name, c.function.arguments) for c in reply.tool_calls or []]
    text, calls = "", {}
    for chunk in client.chat.completions.create(**request, stream=True):
        for choice in chunk.choices:
            text += choice.delta.content or ""
            for part in choice.delta.tool_calls or []:
                calls.setdefault(part.index, [part.id, part.function.name, ""])[2] += part.function.arguments or ""
    return text, list(calls.values())


def run(messages):
    client = OpenAI(**CLIENT)
    for _ in range(SETTINGS["max_turns"]):
        text, calls = ask(client, recent(messages))
        if not calls:
            return text
        asked = [{"id": i, "type": "function", "function": {"name": n, "arguments": a}} for i, n, a in calls]
        messages.append({"role": "assistant", "content": text or None, "tool_calls": asked})
        for call_id, name, arguments in calls:
            function = BY_NAME[name]
            try:
                result = json.dumps(function(**json.loads(arguments)), ensure_ascii=False)
            except Exception as error:
                result = for_the_model(name, error)
            messages.append({"role": "tool", "tool_call_id": call_id, "content": result})
    raise RuntimeError(f"no answer after {SETTINGS['max_turns']} turns")
