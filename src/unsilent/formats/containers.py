"""Archives, compressions and databases that are not opened, known by their first bytes."""

_THEN = "and check what comes out"
_BY_START = {
    b"\xfd7zXZ\x00": f"it is compressed with xz; unpack it with `tar -xf` or `xz -d`, {_THEN}",
    b"\x28\xb5\x2f\xfd": f"it is compressed twice; unpack it, then with `zstd -d`, {_THEN}",
    b"\x04\x22\x4d\x18": f"it is compressed with LZ4; unpack it with `lz4 -d`, {_THEN}",
    b"\x1f\x8b\x08": f"it is compressed twice; unpack it, then with `gzip -d`, {_THEN}",
    b"PK\x03\x04": f"it is a zip archive, and not an Inspect log; unpack it {_THEN}",
    b"7z\xbc\xaf\x27\x1c": f"it is a 7z archive; unpack it {_THEN}",
    b"Rar!\x1a\x07": f"it is a RAR archive; unpack it {_THEN}",
    b"PAR1\x15": "it is a Parquet file; export the traces as JSON or JSON Lines",
    b"SQLite format 3\x00": "it is a SQLite database; if it is a store, run `unsilent check --store` with its folder",
}
_TAR_MARKS, _TAR_MARK_AT = (b"ustar\x00", b"ustar  \x00"), 257

# All of this is ASCII, and a text may start with `BZh`: so the block size and the first block's mark must follow.
_BZIP2_STARTS = tuple(b"BZh%d%s" % (size, mark) for size in range(1, 10) for mark in (b"1AY&SY", b"\x17rE8P\x90"))


def container_in(data: bytes) -> str | None:
    """What the file is, and what to do with it."""
    if data.startswith(_TAR_MARKS, _TAR_MARK_AT):
        return f"it is a tar archive; unpack it with `tar -xf`, {_THEN}"
    if data.startswith(_BZIP2_STARTS):
        return f"it is compressed with bzip2; unpack it with `tar -xf` or `bzip2 -d`, {_THEN}"
    return next((words for start, words in _BY_START.items() if data.startswith(start)), None)
