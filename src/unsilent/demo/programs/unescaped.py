"""A plan step sets no output format, so a tool's raw text goes into a request that is put together by hand."""

import asyncio
import json

import unsilent
from unsilent.demo.programs.agent import IS_MENDED, ask, fetch


@unsilent.tool
async def read_notes(meeting: str, format: str = "raw") -> str:
    text = str((await fetch("/notes"))["text"])
    return json.dumps(text)[1:-1] if format == "escaped" else text


async def main() -> None:
    arguments = {"meeting": "release", **({"format": "escaped"} if IS_MENDED else {})}
    unsilent.plan(
        [
            {"id": "read", "description": "read the meeting notes", "tool": "read_notes", "arguments": arguments},
            {"id": "sum-up", "description": "sum them up", "depends_on": ["read"]},
        ]
    )
    notes = await read_notes(**arguments)
    reply = await ask('{"model": "scripted", "messages": [{"role": "user", "content": "Sum up: ' + notes + '"}]}')
    print(reply["content"])


if __name__ == "__main__":
    asyncio.run(main())
