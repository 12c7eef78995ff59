"""One module for each thing that is hooked. None is imported until the program imports what it hooks."""

from __future__ import annotations

import os
from functools import partial
from importlib import import_module

from .. import options
from ..patching import before_importing, when_imported

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import ModuleType

# What every program is seen through; frameworks are found by their files. Each row has the module that the program
# imports, and the function of ours that is then called with it. `sys` is always there.
_HOOKS: tuple[tuple[str, str], ...] = (
    # HTTP clients
    ("httpx", "http.httpx_client:install"),
    ("httpx2", "http.httpx_client:install"),
    ("aiohttp", "http.aiohttp_client:install"),
    ("requests", "http.requests_client:install"),
    ("openai._base_client", "http.refusals:install"),
    ("anthropic._base_client", "http.refusals:install"),
    # The program's own functions
    ("sys", "watch:install"),
    # Threads, logs and exceptions
    ("threading", "threads:install"),
    ("concurrent.futures.thread", "threads:install_executor"),
    ("concurrent.futures.process", "threads:install_process_executor"),
    ("multiprocessing.pool", "threads:install_pool"),
    ("logging", "logs:install"),
    ("loguru._handler", "logs:install_loguru"),
    ("sys", "crashes:install"),
    ("threading", "crashes:install_threads"),
    ("subprocess", "crashes:install_subprocess"),
    ("asyncio.base_subprocess", "crashes:install_asyncio_subprocess"),
    ("multiprocessing.process", "crashes:install_processes"),
    ("multiprocessing.popen_fork", "crashes:install_multiprocessing"),
    ("multiprocessing.popen_forkserver", "crashes:install_multiprocessing"),
    # Web services
    ("uvicorn.protocols.http.h11_impl", "web.asgi:install_uvicorn"),
    ("uvicorn.protocols.http.httptools_impl", "web.asgi:install_uvicorn"),
    ("uvicorn.middleware.proxy_headers", "web.asgi:install_uvicorn_middleware"),
    ("starlette.applications", "web.asgi:install_starlette"),
    ("starlette.background", "web.asgi:install_background_tasks"),
    ("django.core.handlers.asgi", "web.asgi:install_django"),
    ("quart.app", "web.asgi:install_quart"),
    ("gunicorn.workers.sync", "web.wsgi:install_gunicorn"),
    ("gunicorn.workers.gthread", "web.wsgi:install_gunicorn"),
    ("gunicorn.workers.base_async", "web.wsgi:install_gunicorn"),
    ("flask.app", "web.wsgi:install_flask"),
    ("django.core.handlers.wsgi", "web.wsgi:install_django"),
    ("django.core.handlers.exception", "web.wsgi:install_django_errors"),
    ("aiohttp.web_protocol", "web.aiohttp_server:install"),
    # Strict mode and the log of calls
    ("sys", "on_request:install"),
)


def install() -> None:
    if options.current.replay:
        import_module(".replay", __name__).install()
    for trigger, hook in _HOOKS:
        when_imported(trigger, partial(_run, hook))
    for package in _frameworks():
        before_importing(package, partial(_run, f"frameworks.{package}:install"))


def _frameworks() -> list[str]:
    folder = os.path.join(__path__[0], "frameworks")
    try:
        names = [name.partition(".")[0] for name in os.listdir(folder)]
    except OSError:  # in a zip file
        from pkgutil import iter_modules  # too slow to import for every start

        names = [module.name for module in iter_modules([folder])]
    return [name for name in names if name[:1].isalpha()]


def _run(hook: str, *module: ModuleType) -> None:
    home, _, function = hook.partition(":")
    getattr(import_module(f".{home}", __name__), function)(*module)
