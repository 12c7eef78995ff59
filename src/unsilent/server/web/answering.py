"""From a request to its reply. All that blocks is done elsewhere, so that the gateway never waits."""

import asyncio
import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial

import msgspec
from aiohttp import web
from msgspec.structs import replace

from unsilent.api import Project, ViewError
from unsilent.api.files import MAX_FILE_BYTES
from unsilent.api.replies import ErrorReply, FixRequest, Refused
from unsilent.report.views.readable import tidied
from unsilent.server.access import grant_of
from unsilent.server.site import Site
from unsilent.server.web.questions import LANES, SLOW_THREADS, Answer, Desk, Question, Refusal
from unsilent.server.web.routes import PREPARE, ROUTES, Route
from unsilent.server.web.safety import tagged
from unsilent.server.web.viewer import Viewer

MAX_FIX_BYTES = 64 << 10
MOST_WAITING, MOST_UPLOADS = 64, 2
UPLOAD_SECONDS = 120
_DRAWING_SECONDS = 1.0
_STATUS = {
    "bad_request": 400, "forbidden": 403, "not_found": 404, "too_large": 413, "unreadable": 422, "crashed": 500,
    "busy": 503, "store_failed": 503,
}  # fmt: skip


class Answerer:
    def __init__(self, site: Site, desk: Desk) -> None:
        self._site, self._desk = site, desk
        # What reads whole runs has threads or a process of its own, so that lists never wait behind a large run.
        self._slow = {lane: ThreadPoolExecutor(SLOW_THREADS, "unsilent-viewer") for lane in LANES}
        self._viewer = Viewer(site.projects.location, site.settings) if site.options.upstreams else None
        self._under_way = {"GET": 0, "POST": 0}
        self._opened: Question | None = None
        self._preparing: asyncio.Task[None] | None = None

    def add_to(self, app: web.Application) -> None:
        for route in ROUTES:
            app.router.add_route(route.method, route.pattern, partial(self._handle, route))
        app.on_cleanup.append(self._close)

    async def _close(self, app: web.Application) -> None:
        if self._preparing:
            self._preparing.cancel()
        for threads in self._slow.values():
            threads.shutdown(wait=False, cancel_futures=True)
        if self._viewer:
            await self._viewer.close()

    async def _handle(self, route: Route, request: web.Request) -> web.Response:
        self._under_way[route.method] += route.is_slow
        try:
            most = MOST_WAITING if route.method == "GET" else MOST_UPLOADS
            if route.is_slow and self._under_way[route.method] > most:
                raise ViewError("busy", "the server is busy with other requests; try again")
            question = await self._question(route, request)
            answer = await self._answer(question)
        except ViewError as error:
            return _refusal(error.code, str(error))
        finally:
            self._under_way[route.method] -= route.is_slow
        if isinstance(answer, Refusal):
            if answer.notice:
                self._site.notices.add(answer.notice)
            return _refusal(answer.code, answer.message)
        await self._look_ahead(question)
        return _reply(route, request, answer)

    async def _question(self, route: Route, request: web.Request) -> Question:
        arguments = route.arguments(request.query) | dict(request.match_info)
        if route.answer is Project.check_file:
            arguments["body"] = await _body(request, MAX_FILE_BYTES, "; open it with `unsilent view FILE`")
        elif route.answer is Project.learn:
            arguments["body"] = _fix_in(await _body(request, MAX_FIX_BYTES))
        return Question(route, arguments, grant_of(request).project, self._site.keys.is_open)

    async def _answer(self, question: Question) -> Answer | Refusal:
        if not question.route.is_slow:
            return await self._site.in_thread(partial(self._desk.answer, question))
        if self._viewer:
            return await self._viewer.answer(question)
        return await asyncio.wrap_future(self._slow[question.route.is_early].submit(self._desk.answer, question))

    async def _look_ahead(self, asked: Question) -> None:
        """Begins what the page will want next. If that fails, so will the view that needs it."""
        if asked.route.answer is Project.about and self._viewer:
            with suppress(OSError):
                await self._viewer.started()
        elif asked.route.answer in (Project.run_view, Project.early_run):  # the run may still be unread
            self._opened = replace(asked, route=PREPARE)
            if not self._preparing or self._preparing.done():
                self._preparing = asyncio.create_task(self._prepare())

    async def _prepare(self) -> None:
        """The run that was opened last. One at a time, which leaves a thread for what is asked."""
        while self._opened:
            await asyncio.sleep(_DRAWING_SECONDS)
            opened, self._opened = self._opened, None
            await self._answer(opened)


def _reply(route: Route, request: web.Request, answer: Answer) -> web.Response:
    if not route.download:
        return tagged(request, answer.body, answer.tag, "application/json")
    reply = tagged(request, answer.body, answer.tag, "application/octet-stream")
    name = re.sub(r"[^0-9A-Za-z-]", "_", request.match_info["run"])[:16]
    reply.headers["Content-Disposition"] = f'attachment; filename="run-{name}.{route.download}"'
    return reply


async def _body(request: web.Request, most: int, advice: str = "") -> bytes:
    size = f"{most >> 20} MiB" if most >> 20 else f"{most >> 10} KiB"
    too_large = ViewError("too_large", f"it is larger than {size}, the limit here{advice}")
    if (request.content_length or 0) > most:
        raise too_large

    async def read() -> bytes:
        body = bytearray()
        async for piece in request.content.iter_any():
            body += piece
            if len(body) > most:
                raise too_large
        return bytes(body)

    try:
        return await asyncio.wait_for(read(), UPLOAD_SECONDS)
    except (asyncio.TimeoutError, ConnectionError, web.RequestPayloadError):
        raise ViewError("bad_request", f"the body broke off, or took over {UPLOAD_SECONDS} seconds") from None


def _fix_in(body: bytes) -> FixRequest:
    try:
        return msgspec.json.decode(body, type=FixRequest)
    except (msgspec.DecodeError, ValueError, RecursionError) as error:
        raise ViewError("bad_request", f"expected JSON with `signature`, `cause` and `fix`: {error}") from None


def _refusal(code: str, message: str) -> web.Response:
    body = msgspec.json.encode(ErrorReply(Refused(code=code, message=tidied(message))))
    headers = {"Retry-After": "1"} if _STATUS[code] == 503 else {}
    return web.Response(status=_STATUS[code], body=body, headers=headers, content_type="application/json")
