"""`unsilent view`."""

import glob
import html
import os
import secrets
import signal
import sys
import tempfile
import threading
import webbrowser
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from urllib.parse import urlencode

import click

from unsilent.cli.naming import one_run
from unsilent.cli.opening import file_and_run
from unsilent.cli.output import emit, progress, tell
from unsilent.cli.places import settings_from, store_options
from unsilent.cli.refusals import NoSuchRun, Refusal
from unsilent.cli.selecting import Choice
from unsilent.cli.stores import HOW_TO_RECORD
from unsilent.formats import UnknownFormat, find_inputs
from unsilent.formats.inputs import STANDARD_INPUT
from unsilent.model import Settings, UnreadableInput
from unsilent.report import InputProblem
from unsilent.store import DEFAULT_PROJECT, Location, NoStore, Selection, Store, StoreError, open_store
from unsilent.store.importing import add_file, prepare
from unsilent.store.opening import located
from unsilent.store.windows import with_measured_windows
from unsilent.text.terminal import printable


@click.command()
@click.argument("name", required=False, metavar="[FILE | RUN]")
@click.option("--port", type=click.IntRange(0, 65535), default=0, metavar="N", help="By default a free one.")
@click.option("--no-browser", is_flag=True, help="Only print the link.")
@store_options
def view(name: str | None, port: int, no_browser: bool, store: Path | None, config: Path | None) -> None:
    """Open a trace file, a stored run or all stored runs in the browser.

    \b
      unsilent view
      unsilent view last
      unsilent view trace.json --no-browser --port 8080

    A FILE is any that check reads, a folder, a glob, FILE#RUN, or - for standard input; it is not added to the store.
    A RUN is an id, its first 4 characters or more, or `last`. The page is served to this machine until Ctrl-C.
    """
    settings = with_measured_windows(settings_from(config), store)
    path, run = _file_and_run(name)
    try:
        with ExitStack() as stack:
            stack.enter_context(_signals_interrupting())
            if path:
                location = Location(Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="unsilent-"))))
                run = _filled(location, settings, path, run)
            else:
                location = located(store)
                run = _stored(location, settings, run, is_named=store is not None)
            _serve(location, settings, path or "", run, port, no_browser)
    except StoreError as error:
        raise Refusal(error) from None


@contextmanager
def _signals_interrupting() -> Iterator[None]:
    """So that closing the terminal removes the temporary files too."""
    numbers = [getattr(signal, name) for name in ("SIGHUP", "SIGTERM") if hasattr(signal, name)]
    heeded = [number for number in numbers if signal.getsignal(number) == signal.SIG_DFL]
    for number in heeded:
        signal.signal(number, signal.default_int_handler)
    try:
        yield
    finally:
        for number in heeded:
            signal.signal(number, signal.SIG_DFL)


def _has_browser() -> bool:
    """With no display, `webbrowser` would start one that takes over the terminal and cannot run the page."""
    return sys.platform != "linux" or any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER")))


@contextmanager
def _page_leading_to(link: str) -> Iterator[str]:
    """Other users of the machine can read a browser's command line, but not this folder. The link holds the token."""
    with tempfile.TemporaryDirectory(prefix="unsilent-") as folder:
        page, link = Path(folder, "open.html"), html.escape(link)
        refresh = f'<meta http-equiv="refresh" content="0;url={link}">'
        page.write_text(f'<!doctype html>{refresh}<title>unsilent</title><a href="{link}">Open the runs</a>', "ascii")
        yield page.as_uri()


def _file_and_run(name: str | None) -> tuple[str | None, str | None]:
    """A path that exists outranks a run, and outranks `FILE#RUN`."""
    if not name or name == STANDARD_INPUT or os.path.lexists(name) or glob.glob(name, recursive=True):
        return name, None
    return file_and_run(name) or (None, name)


def _filled(location: Location, settings: Settings, path: str, run: str | None) -> str | None:
    """Returns the run to land on: the one that was named, or the only one."""
    problems = []
    with open_store(location, settings) as store, progress(list(find_inputs([path])), "reading") as pending:
        for found in pending:
            try:
                add_file(store, file := prepare(found))
                problems += [("damaged", InputProblem(found.source, problem)) for problem in file.log.problems]
            except UnreadableInput as error:
                if found.named or not isinstance(error, UnknownFormat):
                    problems.append(("unreadable", InputProblem(found.source, str(error))))
        runs = store.runs(Selection(limit=2)) or store.runs(Selection(limit=1, inactive_too=True))
        if not runs:
            reasons = [f"{problem.source}: {problem.reason}" for _, problem in problems[:3]]
            raise Refusal("; ".join(reasons) or f"{path} holds no trace in a known format")
        landing = _within(store, path, run) if run else runs[0].id if len(runs) == 1 else None
    for label, problem in problems:
        tell(f"{label}: {problem.source}: {problem.reason}")
    return landing


def _within(store: Store, path: str, run: str) -> str:
    if len(found := store.find(run)) != 1:
        raise Refusal(
            f"{path} has {'several runs' if found else 'no run'} with the id {run!r}; leave it out for a list"
        )
    return found[0].id


def _stored(location: Location, settings: Settings, run: str | None, *, is_named: bool) -> str | None:
    """With nothing named and nothing recorded yet, the project's store is made, so that runs appear as they come."""
    try:
        with open_store(location, settings, create=False) as store:
            return one_run(store, run, Choice(Selection(), None, settings)).id if run else None
    except (NoStore, NoSuchRun) as error:
        reason = error.message if isinstance(error, NoSuchRun) else f"{error}; {HOW_TO_RECORD}"
        if run or is_named or location.url or location.project != DEFAULT_PROJECT:
            raise Refusal(f"there is no file {run!r}, and {reason}" if run else reason) from None
    open_store(location, settings).close()
    return None


def _serve(location: Location, settings: Settings, path: str, run: str | None, port: int, no_browser: bool) -> None:
    # aiohttp is slow to import, and neither --help nor completion needs it.
    from unsilent.server.listening import CannotListen
    from unsilent.server.options import Options
    from unsilent.server.site import open_site
    from unsilent.server.web.viewing import view_until_signal

    token, viewing = secrets.token_urlsafe(16), "standard input" if path == STANDARD_INPUT else path

    def on_ready(url: str) -> None:
        link = f"{url}/_ui/#{urlencode({'token': token} | ({'run': run} if run else {}))}"
        emit(f"{printable(f'viewing {viewing or location}; Ctrl-C stops it')}\n{link}")
        if not no_browser and _has_browser():
            with suppress(OSError):  # the link has been printed
                address = stack.enter_context(_page_leading_to(link))
                # It may wait for the browser to close.
                threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()

    try:
        options = Options(port=port, read_token=token, grace=1)
        with ExitStack() as stack, open_site(options, settings, location, create=False) as site:
            view_until_signal(site, viewing, on_ready, run)
    except CannotListen as error:
        raise Refusal(error) from None
