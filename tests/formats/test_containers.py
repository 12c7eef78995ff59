import bz2
import gzip
import io
import lzma
import tarfile
import zipfile

import pytest

from unsilent.formats import UnknownFormat, read_event_log, read_recording, unpacking
from unsilent.model import UnreadableInput
from unsilent.text.compression import zstd

LOG = b'{"request": {"model": "m", "messages": []}, "response": {}}\n' * 9


def tarred(mode):
    with tarfile.open(fileobj=(file := io.BytesIO()), mode=mode) as archive:
        (member := tarfile.TarInfo("log.jsonl")).size = len(LOG)
        archive.addfile(member, io.BytesIO(LOG))
    return file.getvalue()


def zipped():
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr("log.jsonl", LOG)
    return file.getvalue()


FILES = {
    "compressed with xz; unpack it with `tar -xf` or `xz -d`": lzma.compress(tarred("w")),
    "compressed with bzip2": bz2.compress(LOG),
    "compressed with bzip2; unpack": bz2.compress(b"", 1),
    "compressed twice": gzip.compress(gzip.compress(LOG)),
    "a tar archive;": tarred("w"),
    "a tar archive; unpack": tarred("w:gz"),
    "a zip archive, and not an Inspect log": zipped(),
}


@pytest.mark.parametrize("words", FILES)
def test_an_archive_is_named_and_not_read_in_part(words):
    with pytest.raises(UnknownFormat, match=f"^it is {words}.*check what comes out$"):
        read_recording("file", FILES[words])
    with pytest.raises(UnknownFormat, match=words):
        read_event_log(FILES[words])


@pytest.mark.parametrize("start", ["BZh", "BZh9", "PK", "7z", "Rar!", "PAR1", "SQLite format 3", "." * 257 + "ustar  "])
def test_a_log_whose_first_line_starts_like_an_archive_is_read(start):
    assert len(read_recording("file", f"{start} worker started\n".encode() + LOG).steps) == 9


def test_zstd_is_read_as_far_as_it_goes():
    packed = zstd.compress(LOG)
    assert len(read_recording("file", packed * 2).steps) == 18
    torn = read_recording("file", packed + packed[:20])
    assert len(torn.steps) == 9
    assert torn.problems == (f"the zstd data ends early, at byte {len(packed) + 20}; what came before was read",)
    with pytest.raises(UnreadableInput, match=r"^the zstd data is damaged"):
        read_recording("file", packed + b"no frame")


def test_zstd_over_the_limit(monkeypatch):
    monkeypatch.setattr(unpacking, "MAX_BYTES", 2**20)
    with pytest.raises(UnreadableInput, match=r"^it unpacks to more than 1 MiB, the limit for zstd"):
        read_recording("file", zstd.compress(bytes(2**20 + 1)))
