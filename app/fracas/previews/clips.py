"""A span of a video as a small MP4 that every browser plays."""

import io
import time
from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction

import av
import numpy as np
from av.video.reformatter import ColorRange, Colorspace, VideoReformatter

from fracas.media.audio.mixer import SAMPLE_RATE, SoundChunk, SoundMixer
from fracas.media.decode.reading import Sound
from fracas.media.video import colour
from fracas.media.video.frames import ColourConverter, Frame
from fracas.media.video.packing import FrameLayout
from fracas.timeline.spans import Span

LONG_SIDE, SHORT_SIDE = 640, 360
SOUND_BITS_PER_SECOND = 24_000
MIN_FRAME_SECONDS = 1 / 32
MAX_FRAME_SECONDS = 0.5  # a picture that is held for longer is repeated
TICK = Fraction(1, 1000)


@dataclass(frozen=True)
class Clip:
    span: Span
    content: bytes


@dataclass(frozen=True)
class ClipForm:
    size: tuple[int, int]
    bits_per_second: int  # of the picture, at most
    sound_tracks: int


def clip_size(aspect: float, lines: int) -> tuple[int, int]:
    """At most 640 by 360, upright or not, and no larger than the video."""
    wide = max(aspect, 1 / aspect)
    short = min(SHORT_SIDE, LONG_SIDE / wide, lines)
    size = max(2 * round(short * wide / 2), 2), max(2 * round(short / 2), 2)
    return size if aspect >= 1 else size[::-1]


def cut_clip(events: Iterable[Frame | Sound], span: Span, form: ClipForm, deadline: float) -> Clip | None:
    """As much of the span as there is, and as there is time for."""
    chunks: list[SoundChunk] = []
    mixer, packed = SoundMixer(form.sound_tracks, chunks.append), io.BytesIO()
    with av.open(packed, "w", "mp4") as container:
        picture = _PictureWriter(container, form, span)
        sound = container.add_stream("aac", SAMPLE_RATE, layout="mono") if form.sound_tracks else None
        for event in events:
            if isinstance(event, Frame):
                picture.add(event)
            elif span.start - 1 <= event.time < span.end:
                mixer.add(event.position, event.time, event.frame)
            if time.monotonic() > deadline:
                break
        if not (written := picture.finish()):
            return None
        mixer.flush()
        if sound:
            sound.bit_rate = SOUND_BITS_PER_SECOND
            container.mux([*sound.encode(_sound_of(chunks, written)), *sound.encode()])
    return Clip(written, packed.getvalue())


def _sound_of(chunks: list[SoundChunk], span: Span) -> av.AudioFrame:
    samples = np.zeros(max(round(span.seconds * SAMPLE_RATE), 1), np.float32)
    for chunk in chunks:
        first = round((chunk.start - span.start) * SAMPLE_RATE)
        part = chunk.samples[max(-first, 0) : max(len(samples) - first, 0)]
        samples[max(first, 0) :][: len(part)] = part.clip(-1, 1)
    frame = av.AudioFrame.from_ndarray(samples[None], "fltp", "mono")
    frame.sample_rate, frame.pts, frame.time_base = SAMPLE_RATE, 0, Fraction(1, SAMPLE_RATE)
    return frame


class _PictureWriter:
    def __init__(self, container: av.container.OutputContainer, form: ClipForm, span: Span) -> None:
        self._container, self._size, self._span = container, form.size, span
        limits = {"maxrate": str(form.bits_per_second), "bufsize": str(form.bits_per_second)}
        self._stream = container.add_stream(
            "libx264", 25, {"preset": "superfast", "crf": "28", "g": "60", "bf": "0", **limits}
        )
        self._stream.width, self._stream.height = form.size
        self._stream.codec_context.time_base = TICK
        self._scaler, self._converter = VideoReformatter(), ColourConverter()
        self._shown: Frame | None = None  # the latest, which is written once its end is known
        self._start: float | None = None
        self._due = span.start

    def add(self, frame: Frame) -> None:
        if self._shown and frame.time > self._due:
            self._write(self._shown, frame.time)
        self._shown = frame

    def finish(self) -> Span | None:
        if not self._shown:
            return None
        self._write(self._shown, end := min(self._shown.time + 2 * MIN_FRAME_SECONDS, self._span.end))
        if self._start is None:
            return None
        self._container.mux(self._stream.encode())
        return Span(round(self._start, 3), round(end, 3))

    def _write(self, frame: Frame, until: float) -> None:
        at = max(frame.time, self._due)
        while at < min(until, self._span.end):
            picture = self._small(frame)
            if self._start is None:
                self._start, self._stream.codec_context.colorspace = at, picture.colorspace
            picture.pts, picture.time_base = round((at - self._start) / TICK), TICK
            picture.pict_type = av.video.frame.PictureType.NONE
            self._container.mux(self._stream.encode(picture))
            self._due, at = at + MIN_FRAME_SECONDS, at + MAX_FRAME_SECONDS

    def _small(self, frame: Frame) -> av.VideoFrame:
        source = frame.source
        assert source
        plain = source.color_trc not in (colour.PQ, colour.HLG) and source.colorspace != colour.YCGCO
        if plain and not frame.turns and frame.layout == FrameLayout() and source.color_range != ColorRange.JPEG:
            return colour.scale(source, *self._size, "yuv420p", self._scaler, "BILINEAR")
        rgb = av.VideoFrame.from_ndarray(self._converter.to_rgb(frame, LONG_SIDE), "rgb24")
        return self._scaler.reformat(
            rgb, *self._size, "yuv420p", dst_colorspace=Colorspace.ITU601, dst_color_range=ColorRange.MPEG
        )
