"""`unsilent serve`: all routes on one port, until a signal ends it."""

import asyncio
import signal
import sys
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from functools import partial

from aiohttp import web
from msgspec import Struct

from unsilent.model import Event, Settings
from unsilent.server.gateway import Gateway
from unsilent.server.listening import address, listening, new_app
from unsilent.server.notices import Notices
from unsilent.server.receiver import Receiver
from unsilent.server.upstreams import Upstream
from unsilent.store import Writer


class Options(Struct, frozen=True, kw_only=True):
    host: str = "127.0.0.1"
    port: int = 4318
    token: str | None = None
    upstreams: Sequence[Upstream] = ()
    strict: bool = False
    ask_usage: bool = False


def build_app(options: Options, settings: Settings, writer: Writer, notices: Notices) -> web.Application:
    def note_failure(stored: Future[None]) -> None:
        if error := stored.exception():
            notices.add(f"events were not stored: {error}")

    def record(events: Sequence[Event]) -> None:
        writer.submit(events).add_done_callback(note_failure)

    app = new_app(options.token)
    Receiver(partial(writer.submit, will_be_resent=True), notices).add_to(app)
    Gateway(
        options.upstreams, record, notices, settings=settings, strict=options.strict, ask_usage=options.ask_usage
    ).add_to(app)
    return app


def serve_until_signal(
    app: web.Application, options: Options, notices: Notices, on_ready: Callable[[str], None]
) -> None:
    """`on_ready` is given the server's URL. Raises `CannotListen`."""

    async def serve() -> None:
        loop, stop = asyncio.get_running_loop(), asyncio.Event()

        for number in (signal.SIGINT, signal.SIGTERM):
            if sys.platform == "win32":
                signal.signal(number, lambda *_: loop.call_soon_threadsafe(stop.set))
            else:
                loop.add_signal_handler(number, stop.set)
        async with listening(app, options.host, options.port, notices) as port:
            on_ready(f"http://{address(options.host, port)}")
            await stop.wait()

    asyncio.run(serve())
