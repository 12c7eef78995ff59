"""A hand-written tool loop. LIMIT is how many characters of a result it sends on."""

import json
import os

import httpx

URL = os.environ["OPENAI_BASE_URL"] + "/chat/completions"
LIMIT = int(os.environ.get("LIMIT", "4000"))
TOOLS = [{"type": "function", "function": {"name": "search_docs", "parameters": {"type": "object"}}}]


def search_docs(query):
    return [{"id": f"doc-{n}", "text": f"Depot {n * 37} failed check {n * 7919}. " * 5} for n in range(1, 51)]


def answer(question):
    messages = [{"role": "user", "content": question}]
    while True:
        response = httpx.post(URL, json={"model": "m", "messages": messages, "tools": TOOLS}, trust_env=False)
        messages.append(reply := response.json()["choices"][0]["message"])
        if not reply.get("tool_calls"):
            return reply["content"]
        for call in reply["tool_calls"]:
            result = json.dumps(search_docs(**json.loads(call["function"]["arguments"])))
            messages.append({"role": "tool", "tool_call_id": call["id"], "content": result[:LIMIT]})


if __name__ == "__main__":
    print(answer("Summarise all the documents."))
