"""Any sound track, or the mono tracks of one mix, as timed chunks of 16 kHz mono."""

from collections.abc import Callable
from dataclasses import dataclass, field

import av
import numpy as np

from fracas.media.audio.downmix import MonoMixer, stereo_gains
from fracas.media.demux.clock import MAX_DRIFT_SECONDS
from fracas.timeline.spans import Span

SAMPLE_RATE = 16_000
CHUNK_SAMPLES = 8 * SAMPLE_RATE
PIECE_SAMPLES = SAMPLE_RATE


@dataclass(frozen=True)
class SoundChunk:
    start: float
    samples: np.ndarray  # (n,) float32
    continues: bool  # directly follows the chunk before


@dataclass
class _Block:
    """A chunk in the making, which tracks add to."""

    stereo: np.ndarray = field(default_factory=lambda: np.zeros((CHUNK_SAMPLES, 2), np.float32))
    first: int = CHUNK_SAMPLES
    last: int = 0


class _Track:
    """One track as timed pieces of 16 kHz stereo."""

    def __init__(self, position: int, count: int, on_piece: Callable[[float, np.ndarray], None]) -> None:
        self._position, self._count = position, count
        self._on_piece = on_piece
        self._form: tuple[str, str, int] | None = None
        self._resampler: av.AudioResampler | None = None
        self._start = self._expected = 0.0

    def add(self, time: float, frame: av.AudioFrame) -> None:
        form = (frame.format.name, frame.layout.name, frame.sample_rate)
        if self._resampler is None or form != self._form or abs(time - self._expected) > MAX_DRIFT_SECONDS:
            self.flush()
            self._resampler = av.AudioResampler("flt", rate=SAMPLE_RATE, frame_size=PIECE_SAMPLES)
            self._form, self._start, self._expected = form, time, time
        self._expected += frame.samples / frame.sample_rate
        frame.pts = None
        resampler, self._resampler = self._resampler, None  # one that fails is not used again
        self._emit(resampler.resample(frame))
        self._resampler = resampler

    def flush(self) -> None:
        if resampler := self._resampler:
            self._resampler = None
            self._emit(resampler.resample(None))

    def _emit(self, frames: list[av.AudioFrame]) -> None:
        for frame in frames:
            channels = np.nan_to_num(frame.to_ndarray().reshape(frame.samples, -1)).clip(-100, 100)
            names = tuple(channel.name for channel in frame.layout.channels)
            self._on_piece(self._start, channels @ stereo_gains(names, self._position, self._count))
            self._start += frame.samples / SAMPLE_RATE


class SoundMixer:
    def __init__(self, track_count: int, on_chunk: Callable[[SoundChunk], None]) -> None:
        self.unmixed: list[Span] = []  # sound that was decoded but could not be used
        self._on_chunk = on_chunk
        self._tracks = [_Track(position, track_count, self._add_piece) for position in range(track_count)]
        self._mono = MonoMixer(SAMPLE_RATE)
        self._blocks: dict[int, _Block] = {}
        self._origin: float | None = None  # the time of sample 0
        self._emitted: int | None = None  # the sample that the last chunk ended before

    def add(self, position: int, time: float, frame: av.AudioFrame) -> None:
        """`position` is that of the frame's track in the mix."""
        if self._origin is None:
            self._origin = time
        try:
            self._tracks[position].add(time, frame)
        except av.FFmpegError:
            self.unmixed.append(Span(time, time + frame.samples / frame.sample_rate))
        # Tracks lie a little apart in the file, so a block waits for a chunk's length.
        self._emit_before(self._sample_at(time) // CHUNK_SAMPLES - 1)

    def flush(self) -> None:
        for track in self._tracks:
            track.flush()
        self._emit_before(max(self._blocks, default=0) + 1)

    def _sample_at(self, time: float) -> int:
        return round((time - (self._origin or 0)) * SAMPLE_RATE)

    def _add_piece(self, time: float, stereo: np.ndarray) -> None:
        sample = self._sample_at(time)
        if self._emitted is not None and sample < self._emitted:
            self.unmixed.append(Span(time, time + len(stereo) / SAMPLE_RATE))
            return
        while len(stereo):
            number, first = divmod(sample, CHUNK_SAMPLES)
            last = min(first + len(stereo), CHUNK_SAMPLES)
            block = self._blocks[number] = self._blocks.get(number) or _Block()
            block.stereo[first:last] += stereo[: last - first]
            block.first, block.last = min(block.first, first), max(block.last, last)
            sample, stereo = sample + last - first, stereo[last - first :]

    def _emit_before(self, limit: int) -> None:
        while (number := min(self._blocks, default=limit)) < limit:
            block = self._blocks.pop(number)
            first = number * CHUNK_SAMPLES + block.first
            samples = self._mono.mix(block.stereo[block.first : block.last])
            self._on_chunk(SoundChunk((self._origin or 0) + first / SAMPLE_RATE, samples, first == self._emitted))
            self._emitted = first + len(samples)
