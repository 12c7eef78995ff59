"""What `unsilent run` puts on PYTHONPATH. Any Python may import it, so it keeps to syntax that all of them know."""

import os
import sys

_HERE = os.path.dirname(os.path.abspath(__file__))
_PROBE = "_unsilent_recorder"
_OLDEST = (3, 10)


def _start_probe():  # type: ignore[no-untyped-def]
    """Under a name of its own: the program may have no `unsilent`, or another version of it."""
    from importlib.machinery import ModuleSpec, SourceFileLoader

    folder = os.path.join(os.path.dirname(_HERE), "probe")
    path = os.path.join(folder, "__init__.py")
    loader = SourceFileLoader(_PROBE, path)
    probe = sys.modules[_PROBE] = type(sys)(_PROBE)
    probe.__spec__ = ModuleSpec(_PROBE, loader, origin=path, is_package=True)
    probe.__spec__.submodule_search_locations = probe.__path__ = [folder]
    probe.__package__, probe.__file__ = _PROBE, path
    loader.exec_module(probe)
    probe.start()
    probe.link.leave_a_mark()


def _hand_over():  # type: ignore[no-untyped-def]
    """Leave the path as the program would have had it, and import the `sitecustomize` that this one hid."""
    sys.path[:] = [entry for entry in sys.path if os.path.abspath(entry) != _HERE]
    this = sys.modules.pop(__name__)
    try:
        __import__(__name__)
    except ImportError as error:
        if getattr(error, "name", __name__) != __name__:
            raise
    finally:
        sys.modules.setdefault(__name__, this)


if sys.version_info >= _OLDEST and os.environ.get("UNSILENT_COLLECTOR") and _PROBE not in sys.modules:
    try:
        _start_probe()  # type: ignore[no-untyped-call]
    except Exception as error:
        sys.modules.pop(_PROBE, None)
        sys.stderr.write("unsilent: this process is not recorded: " + repr(error) + "\n")
_hand_over()  # type: ignore[no-untyped-call]
