"""The service behind a tool hangs, and then answers 504."""

from urllib.parse import quote

import unsilent
from unsilent import guards
from unsilent.demo.programs.agent import IS_MENDED, answer, fetch


def search_api(query: str) -> str:
    return str(fetch(f"/search?q={quote(query)}"))


def cached(query: str) -> str:
    return "Gold was 2,410 dollars yesterday."


def main() -> None:
    guard = guards.tool(timeout=0.3, retries=2, idempotent=True, backoff=0.05, fallback=cached)
    print(answer("What does gold cost today?", guard(search_api) if IS_MENDED else unsilent.tool(search_api)))


if __name__ == "__main__":
    main()
