"""Any sound track as timed chunks of 16 kHz mono."""

from collections.abc import Callable
from dataclasses import dataclass

import av
import numpy as np

from fracas.media.spans import Span

SAMPLE_RATE = 16_000
CHUNK_SECONDS = 8.0
MAX_DRIFT_SECONDS = 0.1


@dataclass(frozen=True)
class SoundChunk:
    start: float
    samples: np.ndarray  # (n,) float32
    continues: bool  # directly follows the chunk before


class SoundMixer:
    """Mixes down with FFmpeg's standard matrix, which keeps the centre channel."""

    def __init__(self, on_chunk: Callable[[SoundChunk], None]) -> None:
        self.unmixed: list[Span] = []  # such as more channels than FFmpeg has a matrix for
        self._on_chunk = on_chunk
        self._form: tuple[str, str, int] | None = None
        self._resampler: av.AudioResampler | None = None
        self._start = self._expected = 0.0
        self._continues = False

    def add(self, time: float, frame: av.AudioFrame) -> None:
        form = (frame.format.name, frame.layout.name, frame.sample_rate)
        if self._resampler is None or form != self._form or abs(time - self._expected) > MAX_DRIFT_SECONDS:
            self.flush()
            self._resampler = av.AudioResampler("flt", "mono", SAMPLE_RATE, frame_size=int(CHUNK_SECONDS * SAMPLE_RATE))
            self._form, self._start, self._expected, self._continues = form, time, time, False
        self._expected += frame.samples / frame.sample_rate
        frame.pts = None
        try:
            mixed = self._resampler.resample(frame)
        except av.FFmpegError:
            self._resampler = None
            self.unmixed.append(Span(time, time + frame.samples / frame.sample_rate))
        else:
            self._emit(mixed)

    def flush(self) -> None:
        if resampler := self._resampler:
            self._resampler = None
            self._emit(resampler.resample(None))

    def _emit(self, frames: list[av.AudioFrame]) -> None:
        for frame in frames:
            samples = np.nan_to_num(frame.to_ndarray()[0]).clip(-100, 100)
            self._on_chunk(SoundChunk(self._start, samples, self._continues))
            self._start += len(samples) / SAMPLE_RATE
            self._continues = True
