import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from frameworks import PROGRAMS, QUIET, frameworks_python

import unsilent
from unsilent.model import Settings
from unsilent.store import open_store

pytestmark = pytest.mark.services


def test_requests_to_web_apps_belong_to_the_test(tmp_path):
    for name in ("recorded_tests.py", "recorded_web_tests.py"):
        shutil.copy(PROGRAMS / name, tmp_path)
    (tmp_path / "pyproject.toml").touch()
    # The frameworks' environment has neither pytest nor unsilent, so its packages are lent to this one.
    [packages] = frameworks_python().parents[1].glob("lib/*/site-packages")
    if packages.parent.name != "python{}.{}".format(*sys.version_info):
        pytest.skip("the frameworks are installed for another Python")
    path = os.pathsep.join([str(Path(unsilent.__file__).parents[1]), str(packages)])
    variables = {**os.environ, **QUIET, "PYTHONPATH": path, "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "COLUMNS": "200"}
    command = [sys.executable, "-m", "pytest", "-p", "unsilent.pytest_plugin", "--tb=no", "recorded_web_tests.py"]
    done = subprocess.run(command, cwd=tmp_path, env=variables, capture_output=True, text=True, timeout=300)
    failed = re.findall(r"::test_(\w+) - Failed: error\[records-dropped\]", done.stdout)
    assert failed == ["starlette", "live_server", "flask"], done.stdout
    with open_store(tmp_path / ".unsilent", Settings(), create=False) as store:
        assert len(store.runs()) == 3
