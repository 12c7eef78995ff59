"""Pipelines for `unsilent smoke`, as functions and as a command."""

import asyncio
import json
import os
import sys

import httpx


def ask(texts, question):
    body = {"model": "m", "messages": [{"role": "user", "content": "\n".join([*texts, question])}]}
    reply = httpx.post(os.environ["MODEL_URL"] + "/chat/completions", json=body, trust_env=False)
    return reply.json()["choices"][0]["message"]["content"]


def sliced(records, question):
    print("the pipeline's own output", file=sys.stderr if __name__ == "__main__" else None)
    return ask([record["text"] for record in records[:20]], question)


async def batched(records, question):
    """It shortens the first record, and drops the last line of the answer."""
    texts = [records[0]["body"][:15], *(record["body"] for record in records[1:])]
    parts = [await asyncio.to_thread(ask, batch, question) for batch in (texts[:6], texts[6:])]
    return "\n".join(parts).rpartition("\n")[0]


def offline(records, question):
    return str(records)


if __name__ == "__main__":
    print(sliced(**json.load(sys.stdin)))
