"""A request as plain values, and its answer: what can be done in any thread or process."""

from typing import Any

import msgspec
from msgspec import Struct

from unsilent.api import Project, ViewError
from unsilent.api.holding import Holder
from unsilent.entry_points import described
from unsilent.model import Settings
from unsilent.server.projects import Projects
from unsilent.server.web.routes import Route
from unsilent.server.web.safety import tag_of
from unsilent.store import BadCursor, StoreError
from unsilent.text.redaction import Redactor
from unsilent.text.tokens import TokenizerUnavailable

SLOW_THREADS = 2
LANES = (False, True)
"""By `Route.is_early`. Each has so many threads."""


class Question(Struct, frozen=True):
    route: Route
    arguments: dict[str, Any]
    project: str
    is_open: bool
    """Writing to the server needs no token."""


class Answer(Struct, frozen=True):
    body: bytes
    tag: str


class Refusal(Struct, frozen=True):
    code: str
    message: str
    notice: str = ""
    """For the server's terminal."""


class Desk:
    """Any thread may use it. `viewing` names the files that a temporary store was filled from."""

    def __init__(self, projects: Projects, settings: Settings, viewing: str = "") -> None:
        self._projects, self._settings, self._viewing, self._holder = projects, settings, viewing, Holder()

    def answer(self, question: Question) -> Answer | Refusal:
        try:
            reply = question.route.ask(self._project(question), dict(question.arguments))
            body = reply if isinstance(reply, bytes) else msgspec.json.encode(reply)
            return Answer(body, tag_of(body))
        except ViewError as error:
            return Refusal(error.code, str(error))
        except BadCursor as error:
            return Refusal("bad_request", str(error))
        except StoreError as error:
            return Refusal("store_failed", str(error))
        except TokenizerUnavailable as error:
            return Refusal("unreadable", str(error))
        except Exception as error:
            path = question.route.path
            crash = Redactor(None).text(f"unsilent crashed on {path}: {described(error)}")
            notice = f"the API crashed on {path} with {type(error).__name__}"
            return Refusal("crashed", f"{crash}; please report it", notice)

    def _project(self, question: Question) -> Project:
        is_own = question.project == self._projects.location.project
        # Where writing needs no token, the server is on the user's own machine, and its folder is their project.
        may_change = is_own and question.is_open
        store = self._projects.reader(question.project)
        return Project(store, self._settings, self._holder, is_own=is_own, may_change=may_change, viewing=self._viewing)
