import bz2
import gzip
import io
import lzma
import tarfile
import zipfile

import pytest

from unsilent.formats import UnknownFormat, read_event_log, read_recording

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
    "compressed with gzip twice": gzip.compress(gzip.compress(LOG)),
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
