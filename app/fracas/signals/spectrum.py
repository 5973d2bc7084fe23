"""The signal behind every sound cue: mel-band levels of 40 ms frames, and MFCCs from them.

These match librosa's, which is not imported because it costs seconds of start-up.
"""

from functools import cache

import numpy as np
from pydantic import PositiveFloat

from fracas.media.audio.mixer import SAMPLE_RATE, SoundChunk
from fracas.settings import Settings
from fracas.signals.base import Meter, Signal

FRAME_SECONDS = 0.04
FRAME_SAMPLES = round(FRAME_SECONDS * SAMPLE_RATE)
BANDS = 40
COEFFICIENTS = 13
POWER_FLOOR = 1e-12  # fixed, so that levels do not depend on what else is in the chunk
MFCC_FLOOR_DECIBELS = -80.0  # below this lies only what a codec did or did not keep


@cache
def _mel_filters() -> np.ndarray:
    """(frequencies, BANDS): Slaney's triangles, linear below 1 kHz and logarithmic above."""
    step = np.log(6.4) / 27
    mels = np.linspace(0, 15 + np.log(SAMPLE_RATE / 2000) / step, BANDS + 2)
    edges = np.where(mels < 15, mels * 200 / 3, 1000 * np.exp((mels - 15) * step))
    frequencies = np.fft.rfftfreq(FRAME_SAMPLES, 1 / SAMPLE_RATE)
    triangles = [np.interp(frequencies, edges[band : band + 3], [0, 1, 0]) for band in range(BANDS)]
    return (np.transpose(triangles) * 2 / (edges[2:] - edges[:-2])).astype(np.float32)


@cache
def _cosine_basis() -> np.ndarray:
    basis = np.cos(np.pi / BANDS * np.outer(np.arange(BANDS) + 0.5, np.arange(COEFFICIENTS)))
    return (basis / np.linalg.norm(basis, axis=0)).astype(np.float32)


def mfcc(decibels: np.ndarray) -> np.ndarray:
    """(frames, BANDS) to (frames, COEFFICIENTS)."""
    return np.maximum(decibels.astype(np.float32), MFCC_FLOOR_DECIBELS) @ _cosine_basis()


def levelled(decibels: np.ndarray, depth: float = 60.0) -> np.ndarray:
    """Levels against the window's loudest, down to `depth` below it, so that volume does not matter."""
    return np.maximum(decibels.astype(np.float32) - decibels.max(), -depth)


class Spectrum(Signal):
    """Rows are (BANDS,) decibels. Digital silence gives no rows: it is no input, not calm."""

    name = "spectrum"
    from_sound = True
    silence: PositiveFloat = 1e-5  # below the last bit of 16-bit sound

    def meter(self, settings: Settings) -> Meter:
        return SpectrumMeter(self.silence)


class SpectrumMeter(Meter):
    def __init__(self, silence: float) -> None:
        super().__init__()
        self._silence = silence
        self._taper = np.hanning(FRAME_SAMPLES + 1)[:-1].astype(np.float32)
        self._left_over = np.empty(0, np.float32)

    def hear(self, chunk: SoundChunk) -> None:
        samples = np.concatenate([self._left_over, chunk.samples]) if chunk.continues else chunk.samples
        start = chunk.start - (len(samples) - len(chunk.samples)) / SAMPLE_RATE
        count = len(samples) // FRAME_SAMPLES
        frames = samples[: count * FRAME_SAMPLES].reshape(count, FRAME_SAMPLES)
        self._left_over = samples[count * FRAME_SAMPLES :]
        audible = np.flatnonzero(np.abs(frames).max(axis=1) > self._silence)
        power = np.abs(np.fft.rfft(frames[audible] * self._taper)) ** 2 @ _mel_filters()
        decibels = 10 * np.log10(np.maximum(power, POWER_FLOOR))
        self.keep(start + (audible[:, None] + np.array([0, 1])) * FRAME_SECONDS, decibels.astype(np.float16))
