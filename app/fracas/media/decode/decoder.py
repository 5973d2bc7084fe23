"""Decoding packet by packet, so that damage costs only the damaged part and is never passed over in silence."""

from collections.abc import Iterator
from contextlib import suppress

import av
from av.container import InputContainer

from fracas.errors import EncryptedError, UndecodableError
from fracas.media.decode.skipping import FrameSkipper
from fracas.media.demux.limits import check_length, check_picture_size, limit_decoder
from fracas.media.integrity.evidence import Evidence
from fracas.settings import Settings
from fracas.timeline.spans import Span

MAX_READ_ERRORS = 100
SMALL_PICTURE_PIXELS, LARGE_PICTURE_PIXELS = 640 * 480, 1280 * 700
MAX_THREADS = 12
USUAL_PACKET_SECONDS = 0.02
MIN_GIF_DELAY, BRIEF_GIF_DELAY = 0.015, 0.1
ENCRYPTED = "The video is encrypted (DRM). Send the copy from before encryption."


class Decoder:
    def __init__(self, container: InputContainer, evidence: Evidence, settings: Settings) -> None:
        self._container, self._evidence, self._settings = container, evidence, settings
        streams: list[av.VideoStream | av.AudioStream] = [*container.streams.video, *container.streams.audio]
        self._codecs = {stream.index: stream.codec_context for stream in streams}
        self.picture = next((each for each in container.streams.video if each.index == evidence.tracks.picture), None)
        rate = self.picture and (self.picture.guessed_rate or self.picture.average_rate)
        self._frame_seconds = 1 / float(rate or 25)
        self._skipper = None
        if self.picture:
            prepare_picture(self.picture, settings)
            if _is_large(self.picture) and FrameSkipper.suits(self.picture):
                self._skipper = FrameSkipper(self.picture, self._frame_seconds)

    def frames(self) -> Iterator[tuple[int, float, av.VideoFrame | av.AudioFrame | None]]:
        """In the file's order, each after its stream's index and its time. None is a picture that was skipped."""
        last_picture: list[av.VideoFrame] = []
        first_ticks: dict[int, int | None] = {}
        for index, packet in self._packets():
            clock, repeat = self._evidence.clocks[index], packet if packet is not None and not packet.size else None
            for frame in self._decode(index, packet) if repeat is None else last_picture:
                ticks = frame.best_effort_timestamp if frame.best_effort_timestamp is not None else frame.pts
                ticks = ticks if repeat is None else repeat.pts
                # In a TS that it cannot wind back, FFmpeg gives the first sound's timestamp again, up to a second on.
                again = isinstance(frame, av.AudioFrame) and index in first_ticks and first_ticks[index] == ticks
                first_ticks.setdefault(index, ticks)
                unknown = again and self._evidence.file.streamed
                stamp = None if ticks is None or unknown else ticks * clock.unit - self._evidence.origin
                if isinstance(frame, av.AudioFrame):
                    duration = frame.samples / frame.sample_rate
                else:
                    duration = frame.duration * clock.unit if frame.duration > 0 else self._frame_seconds
                    if self._evidence.states_holds:  # times follow from a GIF's delays, as browsers take those
                        is_too_brief = duration < MIN_GIF_DELAY
                        stamp, duration = None, BRIEF_GIF_DELAY if is_too_brief else duration
                        clock.restarted |= is_too_brief  # its timestamps no longer find a frame
                    check_picture_size(frame.width, frame.height, self._settings)
                    for skipped in self._skipper.skipped_before(ticks) if self._skipper else []:
                        yield index, clock.place(skipped * clock.unit - self._evidence.origin, duration), None
                time = clock.place(stamp, duration)
                check_length(clock.length, self._settings)
                if frame.is_corrupt:
                    self._refuse(index, Span(time, time + duration if isinstance(frame, av.AudioFrame) else time))
                if isinstance(frame, av.VideoFrame):
                    last_picture = [frame]
                yield index, time, frame

    def _packets(self) -> Iterator[tuple[int, av.Packet | None]]:
        """The analysed streams' packets with their index, then None for each to flush its decoder."""
        evidence = self._evidence
        for _ in range(MAX_READ_ERRORS):
            try:
                for packet in self._container.demux():
                    if not packet.size and not _repeats_picture(packet):
                        continue
                    evidence.saw_packet(packet)
                    if packet.stream_index in evidence.clocks:
                        if packet.has_sidedata("encryption_info"):
                            raise EncryptedError(ENCRYPTED)
                        yield packet.stream_index, packet
                break
            except IndexError:  # PyAV's flush trips on streams that appeared after the header
                break
            except (av.FFmpegError, OSError):
                evidence.damage.append(evidence.end)
        else:
            evidence.end_lost = True
        for index in evidence.clocks:
            yield index, None
        evidence.others.search_up_to(evidence.file.size, evidence.picture.end)

    def _decode(self, index: int, packet: av.Packet | None) -> list[av.VideoFrame] | list[av.AudioFrame]:
        if self._skipper and packet and index == self._evidence.tracks.picture:
            self._skipper.before_decoding(packet, damaged=bool(self._evidence.damage))
        if codec := self._codecs[index]:
            with suppress(av.FFmpegError):
                return codec.decode(packet)
        clock = self._evidence.clocks[index]
        if clock is self._evidence.picture:  # it belongs somewhere between the last picture out and the last one in
            self._refuse(index, Span(clock.end, max(clock.last_packet, clock.end)))
        elif packet:
            seconds = (packet.duration or 0) * clock.unit or USUAL_PACKET_SECONDS
            self._refuse(index, Span(max(clock.last_packet, 0.0), clock.last_packet + seconds))
        return []

    def _refuse(self, index: int, span: Span) -> None:
        self._evidence.clocks[index].refused.append(span)
        self._evidence.damage.append(span.start)


def prepare_picture(stream: av.VideoStream, settings: Settings) -> None:
    codec = stream.codec_context
    if "enc_key_id" in stream.metadata:
        raise EncryptedError(ENCRYPTED)
    if codec is None:
        raise UndecodableError("The picture is encrypted, or in a codec that Fracas cannot decode. Send H.264.")
    check_picture_size(codec.width, codec.height, settings)
    codec.thread_type = "AUTO"
    # Frame threads mostly wait for each other, so it takes four a core to fill it. Small frames gain too little.
    threaded = settings.threads > 1 and codec.width * codec.height > SMALL_PICTURE_PIXELS
    codec.thread_count = min(4 * settings.threads + 1, MAX_THREADS) if threaded else 1
    limit_decoder(codec, settings)
    if codec.name == "hevc":
        codec.options["err_detect"] = "explode"  # it would otherwise pass damaged frames on as whole
    if _is_large(stream):
        codec.options["skip_loop_filter"] = "all"  # the blocks it would smooth vanish when the frame is shrunk


def _is_large(stream: av.VideoStream) -> bool:
    return stream.codec_context.width * stream.codec_context.height >= LARGE_PICTURE_PIXELS


def _repeats_picture(packet: av.Packet) -> bool:
    """Theora says so with an empty packet."""
    codec = packet.stream.codec_context
    return packet.pts is not None and codec is not None and codec.name == "theora"
