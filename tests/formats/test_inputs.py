import io
import os
import sys
from pathlib import Path

import pytest

from unsilent.formats import find_inputs
from unsilent.model import UnreadableInput


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("logs/b.json", "logs/a/c.json", "logs/.git/d.json", "odd[1].json"):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(name)
    Path("empty").mkdir()


def found(*patterns):
    return [(item.source.replace(os.sep, "/"), item.named) for item in find_inputs(patterns)]


@pytest.mark.parametrize("pattern", ["logs", "logs/**/*.json", "l*"])
def test_folders_and_globs(pattern):
    assert found(pattern) == [("logs/a/c.json", False), ("logs/b.json", False)]


def test_no_file_twice_and_naming_it_wins():
    assert found("logs", "./logs/b.json", "logs/b.json") == [("logs/a/c.json", False), ("./logs/b.json", True)]


def test_a_files_own_name_outranks_a_pattern():
    assert [item.read() for item in find_inputs(["odd[1].json"])] == [b"odd[1].json"]


def test_standard_input(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"\xff")))
    assert [item.read() for item in find_inputs(["-", "-"])] == [b"\xff"]


@pytest.mark.parametrize(
    ("pattern", "reason"),
    [
        ("nope", "no such file or folder"),
        ("a\0b", "no such file or folder"),
        ("*.har", "no file matches this pattern"),
        ("empty", "the folder holds no files"),
    ],
)
def test_nothing_to_read(pattern, reason):
    (item,) = find_inputs([pattern])
    assert (item.source, item.named) == (pattern, True)
    with pytest.raises(UnreadableInput, match=f"^{reason}$"):
        item.read()


@pytest.mark.skipif(sys.platform == "win32", reason="needs links and named pipes")
def test_walking_avoids_loops_and_pipes():
    os.symlink("..", "logs/a/up")
    os.mkfifo("logs/pipe")
    assert found("logs") == [("logs/a/c.json", False), ("logs/b.json", False)]


@pytest.mark.skipif(sys.platform == "win32" or os.geteuid() == 0, reason="needs file modes that bind")
def test_permission():
    Path("logs/b.json").chmod(0)
    with pytest.raises(UnreadableInput, match=r"^permission denied$"):
        next(find_inputs(["logs/b.json"])).read()
