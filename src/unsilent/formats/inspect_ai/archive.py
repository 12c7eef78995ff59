"""An `.eval` file is a zip archive with a head and one member for each sample."""

import io
import struct
import zipfile
import zlib

from unsilent.model import UnreadableInput
from unsilent.text.compression import TooLarge, decoded
from unsilent.text.phrasing import counted

MAX_BYTES = 256 * 2**20
_HEADS = ("header.json", "_journal/start.json")
_ENCODINGS = {0: "identity", 8: "deflate", 93: "zstd"}
_LOCAL_HEADER = struct.Struct("<26xHH")


def unpack(data: bytes) -> tuple[bytes, str | None]:
    """The head and the samples as JSON, and what was left out. Any other archive comes back as it is."""
    try:
        members = {member.filename: member for member in zipfile.ZipFile(io.BytesIO(data)).infolist()}
    except (zipfile.BadZipFile, ValueError, NotImplementedError, OverflowError):
        if _HEADS[1].encode() in data[:100]:
            raise UnreadableInput(
                "the archive is cut off or damaged; expected its list of members at the end"
            ) from None
        return data, None
    head = next((members[name] for name in _HEADS if name in members), None)
    if head is None:
        return data, None
    samples = [member for name, member in members.items() if name.startswith("samples/") and name.count("/") == 1]
    samples = [member for member in samples if not member.is_dir()]
    chunked = sum(name.startswith("samples/") and name.endswith("/sample.json") for name in members)
    problems = [f"{counted(chunked, 'sample')} in the chunked layout cannot be read"] if chunked else []
    texts, room = [], MAX_BYTES
    for number, member in enumerate([head, *samples]):
        try:
            texts.append(_member(data, member, room).strip())
            room -= len(texts[-1])
        except TooLarge:
            read = f"{max(number - 1, 0):,} of {counted(len(samples), 'sample')}"
            problems.append(f"it unpacks to more than {MAX_BYTES >> 20} MiB, so only {read} could be read")
            break
        except (ValueError, struct.error):
            problems.append(f"{member.filename} is damaged, and was skipped")
    return b"\n".join(texts), ", ".join(problems) or None


def _member(data: bytes, member: zipfile.ZipInfo, room: int) -> bytes:
    """Not through `zipfile`, which knows zstd only from Python 3.14, and then only its first frame."""
    start = member.header_offset + _LOCAL_HEADER.size + sum(_LOCAL_HEADER.unpack_from(data, member.header_offset))
    content, is_whole = decoded(
        data[start : start + member.compress_size], _ENCODINGS.get(member.compress_type, "?"), room
    )
    if len(content) > room:
        raise TooLarge
    if not is_whole or zlib.crc32(content) != member.CRC:
        raise ValueError
    return content
