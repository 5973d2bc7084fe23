"""The top-level boxes of an MP4 that is in memory, and its index of segments."""

import struct
from collections.abc import Iterator
from typing import NamedTuple


class Box(NamedTuple):
    kind: bytes
    start: int
    end: int  # beyond the data if it is cut short


def boxes(data: bytes) -> Iterator[Box]:
    offset = 0
    while offset < len(data):
        length = int.from_bytes(data[offset : offset + 4])
        if length == 1:
            length = int.from_bytes(data[offset + 8 : offset + 16])
        end = offset + length if length >= 8 else len(data) + 1
        yield Box(data[offset + 4 : offset + 8], offset, end)
        offset = end


class SegmentIndex(NamedTuple):
    start: float
    entries: list[tuple[float, int, int]]  # each segment's seconds, offset and size


def segment_index(data: bytes, offset: int) -> SegmentIndex | None:
    """Of the one `sidx` among boxes that lie at this offset. None if there is no such plain index."""
    found = [box for box in boxes(data) if box.kind == b"sidx"]
    if len(found) != 1 or found[0].end > len(data):
        return None
    box = data[found[0].start : found[0].end]
    head = struct.Struct(">16xIQQ2xH" if box[8:9] == b"\1" else ">16xIII2xH")
    scale, start, skipped, count = head.unpack(box[: head.size].ljust(head.size, b"\0"))
    if len(box) < head.size + 12 * count or not count or not scale:
        return None
    entries, position = [], offset + found[0].end + skipped
    for size, ticks in struct.iter_unpack(">II4x", box[head.size : head.size + 12 * count]):
        if size >> 31 or not size:  # it points to another index
            return None
        entries.append((ticks / scale, position, size))
        position += size
    return SegmentIndex(start / scale, entries)
