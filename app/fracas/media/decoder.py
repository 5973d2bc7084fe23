"""Decoding packet by packet, so that damage costs only the damaged part and is never passed over in silence."""

from collections.abc import Callable, Iterator
from pathlib import Path

import av
from av.container import InputContainer

from fracas.errors import EncryptedError, UndecodableError
from fracas.media import container as containers
from fracas.media.gaps import MIN_GAP_SECONDS, Gap, StreamClock, lost_spans
from fracas.media.layout import inspect_layout
from fracas.media.spans import Span, merge, subtract
from fracas.settings import Settings

BROADCAST_FORMATS = {"mpegts", "mpeg"}  # never variable-rate, and silent about what they lose
SEQUENTIAL_FORMATS = {"matroska", "avi", "flv"}  # packets lie back to back, so unread bytes are a loss
SLACK_BYTES = 4096
MAX_READ_ERRORS = 100
SMALL_PICTURE_PIXELS, LARGE_PICTURE_PIXELS = 640 * 480, 1280 * 700
MAX_THREADS = 12
ENCRYPTED = "The video is encrypted (DRM). Send the copy from before encryption."


class Decoder:
    def __init__(self, path: Path, container: InputContainer, settings: Settings) -> None:
        self.container = container
        self.settings = settings
        self.picture = containers.picture_stream(container)
        self.sound = containers.sound_stream(container)
        self.picture_clock, self.sound_clock = StreamClock(), StreamClock()
        self._format = container.format.name.partition(",")[0]
        self._layout = inspect_layout(path, self._format)
        self._size = path.stat().st_size
        self._origin = containers.start_seconds(container)
        self._damage: list[float] = []
        self._read_to = self._layout.media_offset
        self._played_to = 0
        self._start_lost = self._end_lost = False
        if self.picture:
            self._prepare_picture(self.picture)

    @property
    def progress(self) -> float:
        return min(self._played_to / self._size, 1.0)

    @property
    def end(self) -> float:
        return max(self.picture_clock.end, self.sound_clock.end)

    def frames(self, on_sound: Callable[[float, av.AudioFrame], None]) -> Iterator[tuple[float, av.VideoFrame]]:
        """Pictures with their times. Sound that lies between them goes to `on_sound`."""
        rate = self.picture and (self.picture.guessed_rate or self.picture.average_rate)
        usual_duration = 1 / float(rate or 25)
        for stream, packet in self._packets():
            clock = self.picture_clock if stream is self.picture else self.sound_clock
            unit = float(stream.time_base or 0)
            for frame in self._decode(stream, packet, clock):
                ticks = frame.best_effort_timestamp if frame.best_effort_timestamp is not None else frame.pts
                stamp = None if ticks is None else ticks * unit - self._origin
                if isinstance(frame, av.AudioFrame):
                    time = clock.place(stamp, frame.samples / frame.sample_rate)
                    containers.check_length(clock.end, self.settings)
                    on_sound(time, frame)
                    continue
                time = clock.place(stamp, frame.duration * unit if frame.duration > 0 else usual_duration)
                containers.check_length(clock.end, self.settings)
                containers.check_picture_size(frame.width, frame.height, self.settings)
                if frame.key_frame:
                    clock.key_times.append(time)
                yield time, frame

    def lost_picture(self) -> list[Span]:
        lost = self._lost(self.picture_clock, self.sound_clock)
        if self.picture and self._missing_end():
            lost.append(Span(self.picture_clock.end, self._claimed_end()))
        if self._start_lost:
            lost.append(Span(0.0, max(self.picture_clock.first or 0.0, MIN_GAP_SECONDS)))
        return merge(lost)

    def gaps(self) -> list[Gap]:
        picture = self.lost_picture()
        gaps = [Gap(*span, "The picture is damaged or missing here.") for span in picture]
        if gaps and self._missing_end():
            gaps[-1] = Gap(*picture[-1], "The file is cut short: the rest is missing or unreadable.")
        for span in self._lost(self.sound_clock, self.picture_clock):
            rest = [piece for piece in subtract([span], picture) if piece.seconds >= MIN_GAP_SECONDS]
            gaps += [Gap(*piece, "The sound could not be decoded here.") for piece in rest]
        return sorted(gaps, key=lambda gap: gap.start)

    def _lost(self, clock: StreamClock, other: StreamClock) -> list[Span]:
        trust_jumps = self._format not in BROADCAST_FORMATS and not self._layout.truncated
        return lost_spans(clock, other, sorted(self._damage), trust_jumps=trust_jumps)

    def _claimed_end(self) -> float:
        claimed = min(containers.claimed_seconds(self.container), self.settings.max_video_hours * 3600)
        return max(claimed, self.end + MIN_GAP_SECONDS)

    def _missing_end(self) -> bool:
        if self._layout.truncated or self._end_lost:
            return True
        unread = self._size - self._played_to
        if self._format in BROADCAST_FORMATS:
            return unread > 16 * SLACK_BYTES + self._size / max(self.end, 1.0)  # over a second's worth
        # A header's duration proves nothing alone, but it does beside damage or bytes that gave no packets.
        suspect = bool(self._damage) or (self._format != "mov" and unread > SLACK_BYTES + self._size / 500)
        claimed = containers.claimed_seconds(self.container) - max(self._origin, 0.0)
        return suspect and claimed >= self.end + MIN_GAP_SECONDS

    def _prepare_picture(self, stream: av.VideoStream) -> None:
        codec = stream.codec_context
        if "enc_key_id" in stream.metadata:
            raise EncryptedError(ENCRYPTED)
        if codec is None:
            raise UndecodableError("The picture is encrypted, or in a codec that Fracas cannot decode. Send H.264.")
        containers.check_picture_size(codec.width, codec.height, self.settings)
        codec.thread_type = "AUTO"
        # Frame threads mostly wait for each other, so it takes two a core to fill it. Small frames gain too little.
        threaded = self.settings.threads > 1 and codec.width * codec.height > SMALL_PICTURE_PIXELS
        codec.thread_count = min(2 * self.settings.threads + 1, MAX_THREADS) if threaded else 1
        codec.options = {"max_pixels": str(containers.decoder_pixel_limit(self.settings))}
        if codec.width * codec.height >= LARGE_PICTURE_PIXELS:
            codec.options["skip_loop_filter"] = "all"  # the blocks it would smooth vanish when the frame is shrunk

    def _packets(self) -> Iterator[tuple[av.VideoStream | av.AudioStream, av.Packet | None]]:
        """The chosen streams' packets, then None for each to flush its decoder."""
        chosen: dict[int, av.VideoStream | av.AudioStream] = {
            stream.index: stream for stream in (self.picture, self.sound) if stream
        }
        for _ in range(MAX_READ_ERRORS):
            try:
                for packet in self.container.demux():
                    if packet.size:
                        self._notice_unread_bytes(packet)
                        if stream := chosen.get(packet.stream_index):
                            self._notice_packet(
                                packet, self.picture_clock if stream is self.picture else self.sound_clock
                            )
                            yield stream, packet
                break
            except IndexError:  # PyAV's flush trips on streams that appeared after the header
                break
            except (av.FFmpegError, OSError):
                self._damage.append(self.end)
        else:
            self._end_lost = True
        for stream in chosen.values():
            yield stream, None

    def _notice_unread_bytes(self, packet: av.Packet) -> None:
        if packet.pos is None or self._format not in SEQUENTIAL_FORMATS:
            return
        if self._read_to is not None and packet.pos - self._read_to > SLACK_BYTES:
            self._damage.append(self.end)
            if self._read_to == self._layout.media_offset and self._origin >= MIN_GAP_SECONDS:
                self._origin, self._start_lost = 0.0, True
        self._read_to = max(self._read_to or 0, packet.pos) + packet.size  # laced packets share one position

    def _notice_packet(self, packet: av.Packet, clock: StreamClock) -> None:
        if packet.has_sidedata("encryption_info"):
            raise EncryptedError(ENCRYPTED)
        if packet.is_corrupt:
            self._damage.append(clock.end)
        if packet.pos is not None:
            self._played_to = max(self._played_to, packet.pos + packet.size)
        ticks = packet.pts if packet.pts is not None else packet.dts
        if ticks is not None and packet.time_base and not packet.is_discard:
            clock.saw_packet(ticks * float(packet.time_base) - self._origin)

    def _decode(
        self, stream: av.VideoStream | av.AudioStream, packet: av.Packet | None, clock: StreamClock
    ) -> list[av.VideoFrame | av.AudioFrame]:
        try:
            frames = stream.codec_context.decode(packet) if stream.codec_context else None
        except av.FFmpegError:
            frames = None
        whole = [frame for frame in frames or [] if not frame.is_corrupt]
        if frames is None or len(whole) < len(frames):
            self._damage.append(clock.end)
            clock.failures += packet is not None
        return whole
