"""Which hooks a program loads. The packages here only have the frameworks' names."""

import json
import subprocess
import sys
import zipfile
from pathlib import Path

from probing import probed, write_program

from unsilent.recorder import probe

QDRANT = """
class QdrantClient:
    def search(self, collection_name, query_vector):
        return []
"""


def test_only_the_hooks_of_what_is_imported_are_loaded(tmp_path):
    write_program(tmp_path, QDRANT, "qdrant_client.py")
    write_program(tmp_path, "", "pymilvus.py")
    (tmp_path / "llama_index" / "core").mkdir(parents=True)  # a namespace package, as the real one is
    write_program(tmp_path, "", "llama_index/core/__init__.py")
    source = """
        import importlib.util, json, sys
        loaded = lambda: sorted({name.split(".")[3] for name in sys.modules if ".hooks.frameworks." in name})
        importlib.util.find_spec("pymilvus")
        seen = [loaded()]
        import qdrant_client
        seen.append(loaded())
        import llama_index.core
        qdrant_client.QdrantClient().search("orders", [1.0])
        print(json.dumps([*seen, loaded()]))
    """
    done = probed(tmp_path, source)
    assert done.json() == [[], ["qdrant_client"], ["llama_index", "qdrant_client"]]
    assert [step["name"] for step in done.steps("retrieval")] == ["orders"]


def test_a_framework_is_hooked_after_its_import_and_from_a_zip_file(tmp_path):
    write_program(tmp_path, QDRANT, "qdrant_client.py")
    folder = Path(probe.__file__).parent
    with zipfile.ZipFile(tmp_path / "probe.zip", "w") as archive:
        for path in folder.rglob("*.py"):
            archive.write(path, path.relative_to(folder.parent))
    source = """
        import json, sys, qdrant_client
        sys.path.append("probe.zip")
        import probe
        probe.start()
        print(json.dumps(hasattr(qdrant_client.QdrantClient.search, "__wrapped__")))
    """
    assert json.loads(subprocess.check_output([sys.executable, write_program(tmp_path, source)], cwd=tmp_path))


def test_a_warning_names_the_programs_line_and_not_ours(tmp_path):
    library = """
        import warnings
        warnings.warn("on import", DeprecationWarning, stacklevel=2)

        class Flask:
            __call__ = handle_exception = lambda self: warnings.warn("on a call", DeprecationWarning, stacklevel=2)
    """
    (tmp_path / "flask").mkdir()
    write_program(tmp_path, library, "flask/app.py")
    done = probed(tmp_path, "import flask.app\nflask.app.Flask().handle_exception()")
    assert "app.py:1: DeprecationWarning: on import" in done.stderr
    assert "app.py:2: DeprecationWarning: on a call" in done.stderr


def test_a_module_is_hooked_that_one_thread_imports_while_another_loads_the_hooks(tmp_path):
    slow = """
        import __main__
        __main__.is_halfway.set()
        __main__.may_go_on.wait(60)

        class SQLDatabase:
            run = _execute = lambda self: None
    """
    (tmp_path / "langchain_community" / "utilities").mkdir(parents=True)
    write_program(tmp_path, "", "langchain_community/__init__.py")
    write_program(tmp_path, slow, "langchain_community/utilities/sql_database.py")
    source = """
        import importlib, json, sys, threading
        name = "langchain_community.utilities.sql_database"
        is_halfway, may_go_on = threading.Event(), threading.Event()
        other = threading.Thread(target=importlib.import_module, args=[name])

        def as_the_hooks_load(event, arguments):
            if event == "exec" and getattr(arguments[0], "co_filename", "").endswith("langchain_community.py"):
                other.start()
                is_halfway.wait(60)

        sys.addaudithook(as_the_hooks_load)
        import langchain_community
        may_go_on.set()
        other.join()
        print(json.dumps(hasattr(sys.modules[name].SQLDatabase.run, "__wrapped__")))
    """
    assert probed(tmp_path, source).json()


def test_a_module_that_is_run_from_a_folder_with_a_frameworks_name_has_its_own_loader(tmp_path):
    (tmp_path / "agents").mkdir()
    write_program(tmp_path, "print(type(__loader__).__name__, __spec__.loader is __loader__)", "agents/main.py")
    assert probed(tmp_path, command=[sys.executable, "-m", "agents.main"]).stdout == "SourceFileLoader True\n"
