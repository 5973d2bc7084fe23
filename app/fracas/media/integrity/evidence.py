"""The signs of loss that a pass over a file gathers from its bytes and packets."""

from array import array

import av
from av.container import InputContainer
from av.stream import Stream

from fracas.media.demux.clock import StreamClock
from fracas.media.demux.container import claimed_seconds, format_name, packet_seconds, start_seconds
from fracas.media.demux.footage import Footage
from fracas.media.demux.tracks import Tracks
from fracas.media.integrity.layout import SLACK_BYTES, inspect_layout
from fracas.media.integrity.other_pictures import OtherPictures
from fracas.media.integrity.pauses import PictureLog
from fracas.settings import Settings
from fracas.timeline.gaps import MIN_GAP_SECONDS

BROADCAST_FORMATS = {"mpegts", "mpeg"}  # they have no length, and are silent about what they lose
SEQUENTIAL_FORMATS = {"matroska", "avi", "flv"}  # packets lie back to back, so unread bytes are a loss
MAX_EMPTY_PACKET_BYTES = 32  # some codecs send these to say that nothing has changed
MAX_ASF_PACKET_BYTES = 2**16  # all that is in one shares its position
ESCAPED_CODECS = {"h264", "hevc"}  # their data never has three zero bytes in a row
ZERO_RUN = bytes(8)
MAX_ZEROED_SHARE = 0.25


class Evidence:
    def __init__(self, footage: Footage, container: InputContainer, tracks: Tracks, settings: Settings) -> None:
        self.footage, self.file, self.tracks = footage, footage.file, tracks
        self._format = format_name(container)
        self.broadcast = self._format in BROADCAST_FORMATS
        self.states_holds = self._format == "gif"  # each frame says how long it stays
        self.layout = inspect_layout(self.file, self._format)
        self.clocks = {index: self._clock_for(container.streams[index]) for index in tracks.analysed}
        self.picture = StreamClock(0) if tracks.picture is None else self.clocks[tracks.picture]
        self.sounds = [self.clocks[index] for index in tracks.sound]
        self.log = PictureLog()
        self.origin = _origin(container, tracks)
        self.claimed = 0.0 if self.file.streamed else min(claimed_seconds(container), settings.max_video_hours * 3600)
        self.damage: list[float] = []  # the times of signs of damage
        self.picture_packets = array("d")  # their times
        self.others = OtherPictures(self.file, container, tracks.picture, settings)
        self.start_lost = self.end_lost = False
        self.is_spherical = False
        # A destroyed packet no longer says that it was a key frame, but the index does.
        entries = (
            entry
            for stream in container.streams.video
            if stream.index == tracks.picture
            for entry in stream.index_entries
        )
        self.key_packets = [each.timestamp * self.picture.unit - self.origin for each in entries if each.is_keyframe]
        self._read_to = self.layout.media_offset
        self._corrupt_packets: list[float] = []
        self._next_is_corrupt = False
        self._zeroed_packets: list[float] = []

    def _clock_for(self, stream: Stream) -> StreamClock:
        unit = float(stream.time_base or 0)
        indexed = self._format == "mov" and not self.layout.open_ended
        return StreamClock(unit, (stream.duration or 0) * unit if indexed else 0.0)

    @property
    def end(self) -> float:
        return max(clock.end for clock in self.clocks.values())

    @property
    def progress(self) -> float:
        return min((self._read_to or 0) / self.file.size, 1.0)

    def saw_packet(self, packet: av.Packet) -> None:
        clock, stamp = self.clocks.get(packet.stream_index), packet_seconds(packet)
        # In a broadcast, other streams that run on to the end may be the programme under new numbers.
        if packet.pos is not None and (clock or not self.broadcast):
            self._saw_bytes(packet.pos, packet.size)
        self.others.search_up_to(packet.pos or 0, self.picture.end)
        if clock and packet.is_corrupt:
            self.damage.append(clock.end)
        if stamp is None or packet.is_discard:
            return
        time = stamp - self.origin
        if clock:
            clock.saw_packet(time)
            if clock is self.picture:
                self._saw_picture(packet, clock.last_packet)
        elif packet.stream.type == "video":
            self.others.saw_picture(packet, time)

    def _saw_picture(self, packet: av.Packet, time: float) -> None:
        if packet.size > MAX_EMPTY_PACKET_BYTES:
            self.picture_packets.append(time)
        if packet.is_keyframe:
            self.key_packets.append(time)
        # FFmpeg hands on a broadcast's picture only once it has read the next, and with that one's mark of damage.
        if packet.is_corrupt or self._next_is_corrupt:
            self._corrupt_packets.append(time)
        self._next_is_corrupt = self.broadcast and packet.is_corrupt
        if packet.stream.codec_context.name in ESCAPED_CODECS and _has_zeroed_run(bytes(packet)):
            self._zeroed_packets.append(time)

    def broken_packets(self) -> list[float]:
        """The times of picture packets with damage that a decoder may take for picture."""
        padded = len(self._zeroed_packets) > MAX_ZEROED_SHARE * len(self.picture_packets)  # as in some masters
        return self._corrupt_packets if padded else self._corrupt_packets + self._zeroed_packets

    def _saw_bytes(self, position: int, size: int) -> None:
        if self._format not in SEQUENTIAL_FORMATS:
            self._read_to = max(self._read_to or 0, position + size)
            return
        if self._read_to is not None and position - self._read_to > SLACK_BYTES:
            self.damage.append(self.end)
            if self._read_to == self.layout.media_offset and self.origin >= MIN_GAP_SECONDS:
                self.origin, self.start_lost = 0.0, True
        self._read_to = max(self._read_to or 0, position) + size  # laced packets share one position

    def end_is_missing(self) -> bool:
        second_file_unread = (self._read_to or 0) <= (self.layout.second_file or -1)
        if self.layout.truncated or self.end_lost or second_file_unread:
            return True
        unread = self.file.size - (self._read_to or 0)
        if self.broadcast:
            last_picture_broken = any(span.end >= self.picture.last_packet for span in self.picture.refused)
            # More than a second's worth of bytes gave no packets.
            return last_picture_broken or unread > 16 * SLACK_BYTES + self.file.size / max(self.picture.length, 1.0)
        slack = MAX_ASF_PACKET_BYTES if self._format == "asf" else SLACK_BYTES
        left_over = self._format != "mov" and unread > slack + self.file.size / 500
        if not self.claimed or self._format == "flv":  # which keeps nothing after its packets
            return left_over
        # A header's duration proves nothing alone, but it does beside damage or bytes that gave no packets.
        return (left_over or bool(self.damage)) and self.claimed - max(self.origin, 0.0) >= self.end + MIN_GAP_SECONDS


def _has_zeroed_run(packet: bytes) -> bool:
    """Zeros may only pad a packet's end, or lead up to a start code."""
    return packet.partition(ZERO_RUN)[2].lstrip(b"\0")[:1] > b"\1"


def _origin(container: InputContainer, tracks: Tracks) -> float:
    """The timestamp at which the player's clock starts. Other programmes may keep clocks of their own."""
    own = (container.streams[index] for index in tracks.analysed if tracks.foreign)
    starts = (float(each.start_time * each.time_base) for each in own if each.start_time is not None and each.time_base)
    return min(starts, default=start_seconds(container))
