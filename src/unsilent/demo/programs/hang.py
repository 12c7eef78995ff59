"""The service behind a tool hangs, and then answers 504."""

import asyncio
from urllib.parse import quote

import unsilent
from unsilent import guards
from unsilent.demo.programs.agent import IS_MENDED, answer, fetch


@unsilent.tool
async def get_currency() -> str:
    return "dollars"


@unsilent.tool
async def get_market() -> str:
    return "London"


async def search_api(query: str) -> str:
    return str(await fetch(f"/search?q={quote(query)}"))


async def cached(query: str) -> str:
    return "Gold was 2,410 dollars yesterday."


async def main() -> None:
    guard = guards.tool(timeout=0.3, retries=2, idempotent=True, backoff=0.05, fallback=cached)
    search = guard(search_api) if IS_MENDED else unsilent.tool(search_api)
    unsilent.plan([{"tool": "get_currency"}, {"tool": "get_market"}, {"tool": "search_api"}])
    print(await answer("What does gold cost today?", get_currency, get_market, search))


if __name__ == "__main__":
    asyncio.run(main())
