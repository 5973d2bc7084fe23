"""Decoding packet by packet, so that damage costs only the damaged part and is never passed over in silence."""

from collections.abc import Callable, Iterator
from pathlib import Path

import av
from av.container import InputContainer

from fracas.errors import EncryptedError, UndecodableError
from fracas.media import container as containers
from fracas.media.gaps import StreamClock
from fracas.media.losses import Losses
from fracas.settings import Settings

Stream = av.VideoStream | av.AudioStream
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
        self.losses = Losses(path, container, settings.max_video_hours * 3600)
        self._played: dict[int, tuple[Stream, StreamClock]] = {}
        for stream, clock in ((self.picture, self.losses.picture), (self.sound, self.losses.sound)):
            if stream:
                clock.unit = float(stream.time_base or 0)
                self._played[stream.index] = stream, clock
        if self.picture:
            self._prepare_picture(self.picture)
            # A destroyed packet no longer says that it was a key frame, but the index does.
            keys = (entry.timestamp for entry in self.picture.index_entries if entry.is_keyframe)
            self.losses.picture.key_packet_times += [
                key * self.losses.picture.unit - self.losses.origin for key in keys
            ]

    def frames(self, on_sound: Callable[[float, av.AudioFrame], None]) -> Iterator[tuple[float, av.VideoFrame]]:
        """Pictures with their times. Sound that lies between them goes to `on_sound`."""
        rate = self.picture and (self.picture.guessed_rate or self.picture.average_rate)
        usual_duration = 1 / float(rate or 25)
        for stream, clock, packet in self._packets():
            for frame in self._decode(stream, clock, packet):
                ticks = frame.best_effort_timestamp if frame.best_effort_timestamp is not None else frame.pts
                stamp = None if ticks is None else ticks * clock.unit - self.losses.origin
                if isinstance(frame, av.AudioFrame):
                    time = clock.place(stamp, frame.samples / frame.sample_rate)
                    containers.check_length(clock.end, self.settings)
                    on_sound(time, frame)
                    continue
                time = clock.place(stamp, frame.duration * clock.unit if frame.duration > 0 else usual_duration)
                containers.check_length(clock.end, self.settings)
                containers.check_picture_size(frame.width, frame.height, self.settings)
                if frame.key_frame:
                    clock.key_times.append(time)
                yield time, frame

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

    def _packets(self) -> Iterator[tuple[Stream, StreamClock, av.Packet | None]]:
        """The played streams' packets, then None for each to flush its decoder."""
        for _ in range(MAX_READ_ERRORS):
            try:
                for packet in self.container.demux():
                    if not packet.size:
                        continue
                    played = self._played.get(packet.stream_index)
                    self.losses.saw_packet(packet, played[1] if played else None)
                    if played:
                        if packet.has_sidedata("encryption_info"):
                            raise EncryptedError(ENCRYPTED)
                        yield *played, packet
                break
            except IndexError:  # PyAV's flush trips on streams that appeared after the header
                break
            except (av.FFmpegError, OSError):
                self.losses.damage.append(self.losses.end)
        else:
            self.losses.end_lost = True
        for stream, clock in self._played.values():
            yield stream, clock, None

    def _decode(
        self, stream: Stream, clock: StreamClock, packet: av.Packet | None
    ) -> list[av.VideoFrame | av.AudioFrame]:
        try:
            frames = stream.codec_context.decode(packet) if stream.codec_context else None
        except av.FFmpegError:
            frames = None
        whole = [frame for frame in frames or [] if not frame.is_corrupt]
        if frames is None or len(whole) < len(frames):
            self.losses.damage.append(clock.end)
            clock.failed = True
        return whole
