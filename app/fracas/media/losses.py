"""Gathering the signs of loss during a pass, and judging at its end what was not analysed."""

from pathlib import Path

import av
from av.container import InputContainer

from fracas.media.container import claimed_seconds, start_seconds
from fracas.media.gaps import MIN_GAP_SECONDS, Gap, StreamClock, lost_spans
from fracas.media.layout import SLACK_BYTES, inspect_layout
from fracas.media.spans import Span, merge, subtract

BROADCAST_FORMATS = {"mpegts", "mpeg"}  # never variable-rate, and silent about what they lose
SEQUENTIAL_FORMATS = {"matroska", "avi", "flv"}  # packets lie back to back, so unread bytes are a loss
MAX_BROADCAST_OVERHANG_SECONDS = 3.0


class Losses:
    def __init__(self, path: Path, container: InputContainer, max_seconds: float) -> None:
        self.picture, self.sound = StreamClock(), StreamClock()
        self.origin = start_seconds(container)
        self.damage: list[float] = []  # the times of signs of damage
        self.end_lost = False
        self._format = container.format.name.partition(",")[0]
        self._layout = inspect_layout(path, self._format)
        self._size = path.stat().st_size
        self._claimed = min(claimed_seconds(container), max_seconds)
        self._read_to = self._layout.media_offset
        self._start_lost = False

    @property
    def end(self) -> float:
        return max(self.picture.end, self.sound.end)

    @property
    def progress(self) -> float:
        return min((self._read_to or 0) / self._size, 1.0)

    def saw_packet(self, packet: av.Packet, clock: StreamClock | None) -> None:
        """`clock` is None for a stream that is not played."""
        # In a broadcast, other streams that run on to the end may be the programme under new numbers.
        if packet.pos is not None and (clock or self._format not in BROADCAST_FORMATS):
            self._saw_bytes(packet.pos, packet.size)
        if clock:
            if packet.is_corrupt:
                self.damage.append(clock.end)
            ticks = packet.pts if packet.pts is not None else packet.dts
            if ticks is not None and not packet.is_discard:
                clock.saw_packet(ticks * clock.unit - self.origin, key=clock is self.picture and packet.is_keyframe)

    def _saw_bytes(self, position: int, size: int) -> None:
        if self._format not in SEQUENTIAL_FORMATS:
            self._read_to = max(self._read_to or 0, position + size)
            return
        if self._read_to is not None and position - self._read_to > SLACK_BYTES:
            self.damage.append(self.end)
            if self._read_to == self._layout.media_offset and self.origin >= MIN_GAP_SECONDS:
                self.origin, self._start_lost = 0.0, True
        self._read_to = max(self._read_to or 0, position) + size  # laced packets share one position

    def lost_picture(self) -> list[Span]:
        if self.picture.first is None:
            return []  # a sound file, or one that is refused
        lost = self._lost(self.picture, self.sound)
        if self._missing_end():
            lost.append(Span(self.picture.end, max(self._claimed, self.end + MIN_GAP_SECONDS)))
        if self._start_lost:
            lost.append(Span(0.0, max(self.picture.first, MIN_GAP_SECONDS)))
        return merge(lost)

    def gaps(self, unmixed: list[Span]) -> list[Gap]:
        """`unmixed` is sound that was decoded but could not be used."""
        picture = self.lost_picture()
        gaps = [Gap(*span, "The picture is damaged or missing here.") for span in picture]
        if gaps and self._missing_end():
            gaps[-1] = Gap(*picture[-1], "The file is cut short: the rest is missing or unreadable.")
        for span in subtract(merge(self._lost(self.sound, self.picture) + unmixed, within=0.1), picture):
            if span.seconds >= MIN_GAP_SECONDS:
                gaps.append(Gap(*span, "The sound could not be decoded here."))
        return sorted(gaps, key=lambda gap: gap.start)

    def _lost(self, clock: StreamClock, other: StreamClock) -> list[Span]:
        broadcast = self._format in BROADCAST_FORMATS
        lost = lost_spans(clock, other, sorted(self.damage), trust_jumps=not broadcast and not self._layout.truncated)
        if broadcast and clock.first is not None:  # a stream that starts late or stops early has changed its number
            edges = Span(0.0, clock.first), Span(clock.end, other.end)
            lost += [edge for edge in edges if edge.seconds > MAX_BROADCAST_OVERHANG_SECONDS]
        return lost

    def _missing_end(self) -> bool:
        if self._layout.truncated or self.end_lost:
            return True
        unread = self._size - (self._read_to or 0)
        if self._format in BROADCAST_FORMATS:
            return unread > 16 * SLACK_BYTES + self._size / max(self.end, 1.0)  # over a second's worth
        left_over = self._format != "mov" and unread > SLACK_BYTES + self._size / 500
        if not self._claimed:
            return left_over
        # A header's duration proves nothing alone, but it does beside damage or bytes that gave no packets.
        return (left_over or bool(self.damage)) and self._claimed - max(self.origin, 0.0) >= self.end + MIN_GAP_SECONDS
