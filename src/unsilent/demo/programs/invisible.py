"""An order's id was pasted with a zero-width space in it."""

import asyncio
from urllib.parse import quote

import unsilent
from unsilent import guards
from unsilent.demo.programs.agent import IS_MENDED, answer, fetch

QUESTION = "Where is order A-\u200b1042?"


@unsilent.tool
async def get_customer() -> str:
    return "The customer is signed in."


@unsilent.tool
async def get_order(order_id: str) -> str:
    return str(await fetch(f"/orders/{quote(order_id)}"))


if __name__ == "__main__":
    print(asyncio.run(answer(guards.clean_input(QUESTION).text if IS_MENDED else QUESTION, get_customer, get_order)))
