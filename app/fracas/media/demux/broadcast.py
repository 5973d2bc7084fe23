"""What FFmpeg does not tell about MPEG transport and program streams: programmes, late streams, a broken end."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from fracas.media.demux.file import MediaFile

SYNC = b"\x47"
PACKET_BYTES = 188
STRIDES = {188: 0, 192: 4, 204: 0}  # plain, Blu-ray and with error correction: the bytes before each sync byte
SYNCED_PACKETS = 8
TABLE_SEARCH_BYTES = 5_000_000  # as far as FFmpeg looks
TAIL_BYTES = 2**17  # more than any packet of a program stream
PROGRAMME_MAP = 2  # its table id
START_CODE, PACK, PROGRAM_END = b"\0\0\1", 0xBA, 0xB9
PICTURE_START = re.compile(rb"\x00\x00\x01[\xe0-\xef]")
SCAN_BYTES = 2**18
MAX_PADDING_BYTES = 2048  # a disc's sector


@dataclass(frozen=True)
class _Grid:
    first: int  # the offset of a sync byte
    stride: int


def programmes(file: MediaFile) -> list[set[int]]:
    """The stream ids of each programme of a transport stream, in the order of their numbers."""
    found: dict[int, set[int]] = {}
    for section in _sections(file.read(0, TABLE_SEARCH_BYTES)):
        streams = found.setdefault(int.from_bytes(section[3:5]), set())
        offset = 12 + (int.from_bytes(section[10:12]) & 0xFFF)
        while offset + 5 <= len(section) - 4:  # a checksum follows
            streams.add(int.from_bytes(section[offset + 1 : offset + 3]) & 0x1FFF)
            offset += 5 + (int.from_bytes(section[offset + 3 : offset + 5]) & 0xFFF)
    return [found[number] for number in sorted(found)]


def picture_starts(file: MediaFile, start: int, end: int) -> Iterator[int]:
    """The stream id of each picture that begins between these offsets of a transport stream."""
    for offset in range(start, end, SCAN_BYTES):
        data = file.read(offset, min(SCAN_BYTES, end - offset))
        for payload in (match.start() for match in PICTURE_START.finditer(data)):
            for at in range(payload - 4, max(payload - PACKET_BYTES, -1), -1):
                header_bytes = 5 + data[at + 4] if data[at + 3] & 0x20 else 4
                if data[at] == SYNC[0] and data[at + 1] & 0x40 and at + header_bytes == payload and _on_grid(data, at):
                    yield int.from_bytes(data[at + 1 : at + 3]) & 0x1FFF
                    break


def _on_grid(data: bytes, offset: int) -> bool:
    """A clock reference can look like a packet's header, but has no others around it."""
    runs = (data[max(offset - 2 * stride, offset % stride) : offset + 2 * stride + 1 : stride] for stride in STRIDES)
    return any(run == SYNC * len(run) for run in runs)


def transport_stream_is_cut(file: MediaFile) -> bool:
    """A whole one ends with a whole packet that is not filled up with zeros."""
    tail = file.read(file.size - TAIL_BYTES, TAIL_BYTES)
    for stride, lead in STRIDES.items():
        syncs = tail[lead - stride :: -stride][:SYNCED_PACKETS]
        if syncs and syncs == SYNC * len(syncs):
            return not any(tail[lead - stride + 4 :][: PACKET_BYTES - 4])
    return True


def program_stream_is_cut(file: MediaFile) -> bool:
    """A whole one's last pack is a chain of packets that ends with the file."""
    tail = file.read(file.size - TAIL_BYTES, TAIL_BYTES)
    offset = tail.rfind(START_CODE + bytes([PACK]))
    if offset < 0:
        return not any(tail[-MAX_PADDING_BYTES:])
    while len(header := tail[offset : offset + 14]) >= 4 and header.startswith(START_CODE):
        if header[3] == PACK:
            offset += 14 + (header[-1] & 7) if header[4:5] >= b"\x40" else 12  # MPEG-2's, or MPEG-1's
        else:
            offset += 4 if header[3] == PROGRAM_END else 6 + int.from_bytes(header[4:6])
    return not 0 <= len(tail) - offset < MAX_PADDING_BYTES


def _sections(data: bytes) -> Iterator[bytes]:
    """The programme maps among these packets."""
    grid = _find_grid(data)
    partial: dict[int, bytes] = {}
    for offset in range(grid.first, len(data) - PACKET_BYTES + 1, grid.stride) if grid else ():
        packet = data[offset : offset + PACKET_BYTES]
        stream, starts = int.from_bytes(packet[1:3]) & 0x1FFF, packet[1] & 0x40
        payload = packet[5 + packet[4] :] if packet[3] & 0x20 else packet[4:]
        if starts and payload:
            partial[stream] = payload[1 + payload[0] :]
        elif stream in partial:
            partial[stream] += payload
        section = partial.get(stream, b"")
        length = 3 + (int.from_bytes(section[1:3]) & 0xFFF)
        if section[:1] != bytes([PROGRAMME_MAP]):
            partial.pop(stream, None)
        elif len(section) >= length:
            yield partial.pop(stream)[:length]


def _find_grid(data: bytes) -> _Grid | None:
    for first in range(min(len(data), TAIL_BYTES)):
        for stride in STRIDES:
            if data[first : first + stride * SYNCED_PACKETS : stride] == SYNC * SYNCED_PACKETS:
                return _Grid(first, stride)
    return None
