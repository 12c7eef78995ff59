"""A file out of its one layer of compression."""

from unsilent.formats.gunzip import MAX_BYTES, gunzip, is_gzip
from unsilent.model import UnreadableInput

ZSTD = b"\x28\xb5\x2f\xfd"


def unpacked(data: bytes) -> tuple[bytes, str | None]:
    """What can be read, and why that is not all."""
    if data.startswith(b"PK\x03\x04"):
        from unsilent.formats.inspect_ai.archive import unpack  # slow to import

        return unpack(data)
    if data.startswith(ZSTD):
        return _out_of_zstd(data)
    return gunzip(data) if is_gzip(data) else (data, None)


def _out_of_zstd(data: bytes) -> tuple[bytes, str | None]:
    from unsilent.text.compression import TooLarge, decoded  # slow to import

    try:
        content, is_whole = decoded(data, "zstd", MAX_BYTES)
    except TooLarge:
        limit = f"{MAX_BYTES / 2**20:g} MiB"
        raise UnreadableInput(f"it unpacks to more than {limit}, the limit for zstd; unpack or split it") from None
    except ValueError:
        raise UnreadableInput("the zstd data is damaged; `zstd -dc` gives what comes before the damage") from None
    return content, None if is_whole else f"the zstd data ends early, at byte {len(data):,}; what came before was read"
