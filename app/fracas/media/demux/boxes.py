"""The top-level boxes of an MP4, and its index of segments."""

import struct
from collections.abc import Iterator
from typing import NamedTuple

from fracas.media.demux.file import MediaFile

MAX_INDEX_BYTES = 2**20  # a sidx has at most 65,535 entries of 12 bytes


class Box(NamedTuple):
    kind: bytes
    start: int
    end: int | None  # None if it states no length, or one that the file does not reach
    claims_more: bool  # than the file holds


def boxes(file: MediaFile) -> Iterator[Box]:
    """Up to and including the first that has no end."""
    offset: int | None = 0
    while offset is not None and offset < file.size:
        header = file.read(offset, 16)
        length = int.from_bytes(header[8:] if header[:4] == b"\0\0\0\1" else header[:4])
        claims_more = offset + length > file.size
        end = None if len(header) < 8 or length < 8 or claims_more else offset + length
        yield Box(header[4:8], offset, end, claims_more)
        offset = end


class SegmentIndex(NamedTuple):
    start: float
    entries: list[tuple[float, int, int]]  # each segment's seconds, offset and size
    is_nested: bool  # some entries are further indices


def read_index(file: MediaFile, box: Box, shift: int = 0) -> SegmentIndex | None:
    """A `sidx` box; None if it is malformed. `shift` is added to its offsets."""
    if box.end is None:
        return None
    data = file.read(box.start, min(box.end - box.start, MAX_INDEX_BYTES))
    head = struct.Struct(">16xIQQ2xH" if data[8:9] == b"\1" else ">16xIII2xH")
    scale, start, skipped, count = head.unpack(data[: head.size].ljust(head.size, b"\0"))
    if len(data) < head.size + 12 * count or not count or not scale:
        return None
    entries, position, is_nested = [], shift + box.end + skipped, False
    for reference, ticks in struct.iter_unpack(">II4x", data[head.size : head.size + 12 * count]):
        is_index, size = divmod(reference, 2**31)
        entries.append((ticks / scale, position, size))
        position, is_nested = position + size, is_nested or bool(is_index)
    return SegmentIndex(start / scale, entries, is_nested)


def segment_index(data: bytes, offset: int) -> SegmentIndex | None:
    """Of the one `sidx` among boxes that lie at this offset. None unless it lists plain segments."""
    file = MediaFile.of(data)
    found = [box for box in boxes(file) if box.kind == b"sidx"]
    index = read_index(file, found[0], offset) if len(found) == 1 else None
    return index if index and not index.is_nested and all(size for *_, size in index.entries) else None
