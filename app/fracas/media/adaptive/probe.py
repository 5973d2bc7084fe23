"""A fetched segment, looked at before it is decoded: is it whole, and what time does it hold?"""

import hashlib
from dataclasses import dataclass

import av

from fracas.errors import NotVideoError
from fracas.media.adaptive.ladder import MissingPartError
from fracas.media.demux.boxes import boxes
from fracas.media.demux.broadcast import PACKET_BYTES
from fracas.media.demux.container import format_name, open_container, packet_seconds, readable_packets
from fracas.media.demux.file import MediaFile
from fracas.settings import Settings

ID3_HEADER_BYTES = 10
PACKED_TIMESTAMP = b"com.apple.streaming.transportStreamTimestamp\0"  # RFC 8216, section 3.4
TS_TICKS_PER_SECOND = 90_000


@dataclass(frozen=True)
class ProbedSegment:
    header: bytes
    content: bytes
    streams: tuple[tuple[object, ...], ...]
    first: float  # the earliest timestamp of its picture, or of its sound if that is what it is for
    seconds: float  # of that
    lead: float  # by which another stream starts earlier
    longest: float  # of any stream
    stamp: float | None  # that moment on the clock that it shares with other renditions
    may_hold_picture: bool  # for longer than its timestamps show
    lacks_picture: bool  # so its times are its sound's

    @property
    def digest(self) -> bytes:
        return hashlib.sha256(self.content).digest()


def probe(header: bytes, content: bytes, kind: str, settings: Settings, *, with_sound: bool) -> ProbedSegment:
    """Raises MissingPartError if it is of no use, or would derail the segments after it."""
    tags, content = split_tags(content)
    extents: dict[int, tuple[float, float]] = {}
    try:
        with open_container(MediaFile.of(header + content), settings, decodes=False) as container:
            format, streams = format_name(container), [*container.streams.video, *container.streams.audio]
            kinds = {stream.index: stream.type for stream in streams}
            listed = tuple((each.id, each.type, each.codec_context and each.codec_context.name) for each in streams)
            for packet in readable_packets(container):
                if packet.stream_index in kinds and (time := packet_seconds(packet)) is not None:
                    first, last = extents.get(packet.stream_index, (time, time))
                    extents[packet.stream_index] = min(first, time), max(last, time + _seconds(packet))
    except NotVideoError:
        raise MissingPartError("it is not video or sound") from None
    if _is_cut(content, format):
        raise MissingPartError("it is cut short")
    own = [extents[index] for index in extents if kinds[index] == kind]
    if not own and not (with_sound and extents):
        raise MissingPartError(f"it holds no {'picture' if kind == 'video' else 'sound'}")
    first, last = max(own or extents.values(), key=lambda extent: extent[1] - extent[0])
    lead, longest = first - min(a for a, _ in extents.values()), max(b - a for a, b in extents.values())
    stamp = first if format in ("mov", "mpegts", "matroska") else _packed_stamp(tags)
    may_hold = kind == "video" and format == "mpegts"
    return ProbedSegment(header, content, listed, first, last - first, lead, longest, stamp, may_hold, not own)


def _seconds(packet: av.Packet) -> float:
    return float((packet.duration or 0) * (packet.time_base or 0))


def _is_cut(content: bytes, format: str) -> bool:
    if format == "mov":
        parts = list(boxes(MediaFile.of(content)))
        media = [box.kind for box in parts if box.kind in (b"moof", b"mdat")]
        return not media or parts[-1].end != len(content) or media[-1] == b"moof"
    return format == "mpegts" and len(content) % PACKET_BYTES != 0


def split_tags(content: bytes) -> tuple[bytes, bytes]:
    """Packed audio opens with ID3 tags, which a demuxer expects only at a file's start."""
    end = 0
    while content[end : end + 3] == b"ID3":
        size = content[end + 6 : end + ID3_HEADER_BYTES]
        end += ID3_HEADER_BYTES + sum((byte & 0x7F) << 7 * place for place, byte in enumerate(reversed(size)))
    return content[:end], content[end:]


def _packed_stamp(tags: bytes) -> float | None:
    ticks = tags.partition(PACKED_TIMESTAMP)[2][:8]
    return int.from_bytes(ticks) % 2**33 / TS_TICKS_PER_SECOND if ticks else None
