"""A project's runs as they are stored, for commands that were given --server."""

import json
from collections.abc import Callable, Mapping
from functools import partial

import msgspec
from aiohttp import web

from unsilent.audit import bring_up_to_date, log_of
from unsilent.model import Settings
from unsilent.monitor.alerts.history import Asked, History, history_of
from unsilent.remote import batches, digest_key
from unsilent.remote.address import PROJECT_HEADER
from unsilent.remote.reading import PREFIX, About, AuditFiles
from unsilent.server.access import grant_of
from unsilent.server.errors import api_error
from unsilent.server.site import Site
from unsilent.store import Selection, Store, StoreError

_Query = Mapping[str, str]
_Route = Callable[[Store, _Query], object]
_MAX_NUMBER = 2**63 - 1


class _BadQuery(Exception):
    pass


def add_store_routes(app: web.Application, site: Site) -> None:
    routes: dict[str, _Route] = {
        "about": lambda store, query: About(store.location.project, digest_key(store)),
        "runs": lambda store, query: store.runs(_selection(query)),
        "find": lambda store, query: store.find(_required(query, "name")),
        "events": lambda store, query: batches.Batch("", store.events(_required(query, "run"))),
        "audit": partial(_audit, site.settings),
        "audit/masked": _as_logged,
        "alerts": partial(_alerts, site.settings),
    }
    for name, route in routes.items():
        app.router.add_get(PREFIX + name, partial(_answer, site, route), allow_head=False)


def other_project(request: web.Request) -> web.Response | None:
    """The refusal of a client that names another project than its token's."""
    project = grant_of(request).project
    if request.headers.get(PROJECT_HEADER, project) == project:
        return None
    advice = f"this token is for the project {project}; each project has tokens of its own"
    return api_error(403, "wrong_project", advice, request.path)


async def _answer(site: Site, route: _Route, request: web.Request) -> web.Response:
    if (mismatch := other_project(request)) is not None:
        return mismatch
    takes_zstd = batches.ENCODING in request.headers.get("Accept-Encoding", "")

    def reply(store: Store) -> tuple[bytes, str]:
        found = route(store, dict(request.query))
        if isinstance(found, batches.Batch):
            body, kind = batches.encoded(found), batches.CONTENT_TYPE
        else:
            body, kind = msgspec.json.encode(found), "application/json"
        return batches.compressed(body) if takes_zstd else body, kind

    try:
        body, kind = await site.read(grant_of(request).project, reply)
    except _BadQuery as error:
        return api_error(400, "bad_query", str(error), request.path)
    except StoreError as error:
        return api_error(503, "store_down", str(error), request.path)
    headers = {"Cache-Control": "no-store", "X-Content-Type-Options": "nosniff"}
    headers |= {"Content-Encoding": batches.ENCODING} if takes_zstd else {}
    return web.Response(body=body, content_type=kind, headers=headers)


def _required(query: _Query, name: str) -> str:
    if name not in query:
        raise _BadQuery(f"the query needs `{name}`")
    return query[name]


def _selection(query: _Query) -> Selection:
    """A condition that is not understood must not select everything."""
    if unknown := query.keys() - set(Selection.__struct_fields__):
        raise _BadQuery(f"there is no condition {min(unknown)[:40]!r}")
    try:
        selection = msgspec.convert(query, Selection, strict=False)
    except msgspec.ValidationError as error:
        raise _BadQuery(str(error)) from None
    if max(abs(selection.changed_after), abs(selection.limit or 0)) > _MAX_NUMBER:
        raise _BadQuery("a number is too large")
    return selection


def _alerts(settings: Settings, store: Store, query: _Query) -> History:
    try:
        return history_of(store, settings.alerts, msgspec.convert(query, Asked, strict=False))
    except msgspec.ValidationError as error:
        raise _BadQuery(str(error)) from None


def _audit(settings: Settings, store: Store, query: _Query) -> AuditFiles:
    log, problem = log_of(store), ""
    try:
        if query.get("update") == "1":
            bring_up_to_date(store, settings)
    except StoreError as error:
        problem = str(error)
    head = log.head()  # before the lines, since another process may be adding to both
    return AuditFiles(msgspec.json.encode(head) if head else b"", [line for line, _ in log.lines()], problem)


def _as_logged(store: Store, query: _Query) -> str:
    """Masking any text on request would let a reader guess a secret bit by bit, so only whole values count."""
    text = _required(query, "text")
    if (masked := store.masked(text)) == text:
        return text
    whole = json.dumps(masked, ensure_ascii=False).encode(), json.dumps(masked).encode()
    is_logged = any(value in line for line, _ in log_of(store).lines() for value in whole)
    return masked if is_logged else text
