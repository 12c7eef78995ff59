"""See the tools of a hand-written loop: when the model asks for `search_docs`, watch the function of that name.

`replies` reads what the model asks for, and `turns` keeps it until the program answers. `monitoring` (from Python 3.12)
or `profiling` sees functions start and end. `matching` says which are tools, and `running` records them.
"""

from __future__ import annotations

from functools import cache

from ... import calls, options

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import ModuleType


def install(_: ModuleType) -> None:
    """Most processes never call a model, and should not pay for loading the rest."""
    calls.before_request.append(_before_request)
    if options.current.watch:
        _listening().read_entries()


def _before_request(call: calls.ModelCall) -> None:
    _listening().before_request(call)


@cache
def _listening() -> ModuleType:
    from . import listening

    return listening
